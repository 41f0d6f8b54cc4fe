//! Several harts on one memory.

use nml_asm::{Assembler, Program};
use nml_machine::{Console, Machine, Outcome, Platform, System};
use nml_riscv::RiscV;

/// Each of four harts adds its number plus one to a counter 100 times. The last to finish exits
/// with the counter.
const COUNTING: &str = "
    csrrs a0, mhartid, zero
    auipc a1, 1
    andi a1, a1, -64
    addi a2, zero, 100
1:  lr.d t0, (a1)
    add t0, t0, a0
    addi t0, t0, 1
    sc.d t1, t0, (a1)
    bne t1, zero, 1b
    addi a2, a2, -1
    bne a2, zero, 1b
    addi a3, a1, 8
    addi t0, zero, 1
    amoadd.d t0, t0, (a3)
    addi t1, zero, 3
2:  bne t0, t1, 2b
    ld t0, 0(a1)
    slli t0, t0, 1
    addi t0, t0, 1
    sd t0, 16(a1)
3:  jal zero, 3b
    .balign 4096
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
