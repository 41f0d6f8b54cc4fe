//! Several harts on one memory.

use nml_asm::{Assembler, Program};
use nml_machine::{Console, Machine, Outcome, Platform, System};
use nml_riscv::RiscV;

/// Each of four harts adds its number plus one to a counter 100 times. The last to finish exits
/// with the counter.
const COUNTING: &str = "
    csrr a0, mhartid
    la a1, counter
    li a2, 100
1:  lr.d t0, (a1)
    add t0, t0, a0
    addi t0, t0, 1
    sc.d t1, t0, (a1)
    bnez t1, 1b
    addi a2, a2, -1
    bnez a2, 1b
    la a3, finished
    li t0, 1
    amoadd.d t0, t0, (a3)
    li t1, 3
2:  bne t0, t1, 2b
    ld t0, (a1)
    slli t0, t0, 1
    addi t0, t0, 1
    sd t0, tohost, t1
3:  j 3b
    .data
counter: .dword 0
finished: .dword 0
tohost: .dword 0
";

#[test]
fn reservations_hold_across_turns_of_any_length() {
    let processor = RiscV.processor("rv64gc").unwrap().unwrap();
    let assembler = Assembler::new(&*processor, RiscV.dialect(&*processor));
    let elf = assembler.assemble("test.s", COUNTING).unwrap().to_elf();
    for quantum in [1, 2, 3, 5, 13, 1000] {
        let system = System::new(&[RiscV.ram()]).unwrap();
        let machine = Machine::new(&*processor, system, &Program::from_elf(&elf).unwrap());
        let mut machine = machine.unwrap().with_harts(4).unwrap();
        machine.harts_mut().set_quantum(quantum);
        let mut console = Console {
            input: &mut std::io::empty(),
            output: &mut std::io::sink(),
            errors: &mut std::io::sink(),
        };
        let outcome = machine.run(Some(1_000_000), &mut console).unwrap();
        assert_eq!(outcome, Outcome::Exited(1000), "{quantum}");
    }
}
