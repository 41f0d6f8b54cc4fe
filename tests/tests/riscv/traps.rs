//! Where traps go, and what they record.

use nml_runtime::Model;

use crate::hart::*;

for_both_models!(
    traps_record_their_values,
    machine_mode_never_delegates,
    interrupts_for_machine_mode_come_first,
    status_bits_forbid_supervisor_instructions,
);

const STVEC: u32 = 0x105;
const MEDELEG: u32 = 0x302;
const MIDELEG: u32 = 0x303;
const MIE: u32 = 0x304;
const MTVEC: u32 = 0x305;
const MIP: u32 = 0x344;

const NOP: u32 = 0x0000_0013;
const EBREAK: u32 = 0x0010_0073;
const BREAKPOINT: u64 = 3;

fn traps_record_their_values<M: Model>() {
    let mut hart = Hart::<M>::new();
    assert_eq!(hart.run(EBREAK), Err((BREAKPOINT, CODE)));
    // `c.fld` with the float unit off reports its own bits, not those of `fld` or what follows.
    assert_eq!(hart.run(0x2000), Err((ILLEGAL_INSTRUCTION, 0x2000)));
    // `lw zero, 0(a1)` faults although it has no result.
    assert_eq!(hart.apply(0x0005_a003, DATA + 1), Err((4, DATA + 1)));
    // `jalr a0, 0(a1)` traps before it links.
    let mut hart = Hart::<M>::without(&["has_c"]);
    assert_eq!(hart.apply(0x0005_8567, DATA + 3), Err((0, DATA + 2)));
    assert_eq!([hart.get("mepc", 0), hart.get("XREG", A0)], [CODE, 0]);
}

fn machine_mode_never_delegates<M: Model>() {
    for (from, to) in [
        (USER, SUPERVISOR),
        (SUPERVISOR, SUPERVISOR),
        (MACHINE, MACHINE),
    ] {
        let mut hart = Hart::<M>::new();
        hart.write(MEDELEG, 1 << BREAKPOINT);
        hart.enter(from, 0);
        assert_eq!(hart.run(EBREAK), Err((BREAKPOINT, CODE)));
        assert_eq!(hart.privilege(), to);
    }
}

fn interrupts_for_machine_mode_come_first<M: Model>() {
    // Of the three supervisor interrupts, external (9) outranks software (1), and that the timer (5).
    for (delegated, line, handler) in [(0, 9, 0x100), (0x202, 5, 0x100), (0x222, 9, 0x200)] {
        let mut hart = Hart::<M>::new();
        let writes = [(MTVEC, 0x101), (STVEC, 0x201), (MIE, 0x222), (MIP, 0x222)];
        for (csr, value) in writes.into_iter().chain([(MIDELEG, delegated)]) {
            hart.write(csr, value);
        }
        hart.enter(USER, 0);
        assert_eq!(hart.run(NOP), Err((Hart::<M>::TOP_BIT | line, 0)));
        assert_eq!(hart.cpu.pc(), handler + 4 * line);
    }
}

fn status_bits_forbid_supervisor_instructions<M: Model>() {
    // TVM against `sfence.vma` and `csrr a0, satp`, TW against `wfi`, and TSR against `sret`.
    for (bit, word) in [
        (20, 0x1200_0073),
        (20, 0x1800_2573),
        (21, 0x1050_0073),
        (22, 0x1020_0073),
    ] {
        let run = |privilege, status| {
            let mut hart = Hart::<M>::new();
            hart.enter(privilege, status);
            hart.run(word)
        };
        let illegal = Err((ILLEGAL_INSTRUCTION, word.into()));
        assert_eq!([run(MACHINE, 1 << bit), run(SUPERVISOR, 0)], [Ok(()); 2]);
        assert_eq!([run(SUPERVISOR, 1 << bit), run(USER, 0)], [illegal; 2]);
    }
}
