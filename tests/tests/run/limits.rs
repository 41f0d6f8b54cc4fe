//! Limits, interrupts and counters fall at exact instruction counts.

use nml_machine::Outcome;

use crate::guest::{BASE, Guest, PAGE, run, x};
use crate::instructions::*;

/// A loop that counts in `a0` with every instruction but its last.
fn counting_loop(length: u64) -> Guest {
    let mut guest = Guest::default();
    for _ in 1..length {
        guest.code(&[addi(A0, A0, 1)]);
    }
    guest.code(&[beq(ZERO, ZERO, guest.distance(BASE))]);
    guest
}

#[test]
fn a_run_stops_at_each_limit_and_goes_on_from_it() {
    for length in [1, 2, 7, 127, 128, 129, 1025] {
        let mut machine = counting_loop(length).machine("rv64gc");
        let mut limit = 0;
        for stride in (0..300).chain([10_000, 1, 5_000_000]) {
            limit += stride;
            assert_eq!(run(&mut machine, Some(limit)).outcome, Outcome::Limit);
            let hart = machine.hart();
            assert_eq!(
                (hart.retired(), hart.pc(), x(hart, A0)),
                (limit, BASE + limit % length * 4, limit - limit / length)
            );
        }
    }
}

#[test]
fn a_loop_that_changes_nothing_reaches_a_distant_limit_at_once() {
    let mut guest = Guest::default();
    guest.code(&[addi(A0, ZERO, 1), wfi(), wfi(), jal(ZERO, -8)]);
    let mut machine = guest.machine("rv64gc");
    let limit = 1 + 3_000_000_000_000_000 + 2;
    assert_eq!(run(&mut machine, Some(limit)).outcome, Outcome::Limit);
    let hart = machine.hart();
    assert_eq!((hart.retired(), hart.pc()), (limit, BASE + 12));
}

#[test]
fn the_counter_is_exact_inside_linked_blocks() {
    let mut guest = Guest::default();
    guest.constant(S0, 10_000);
    let start = guest.here();
    guest.code(&[addi(T1, T1, 1), csrr(T0, MINSTRET), add(A0, A0, T0)]);
    guest.repeat(S0, start).exit();
    let sum = (0..10_000).map(|turn| 3 + 5 * turn).sum();
    assert_eq!(guest.outcome("rv64gc"), Outcome::Exited(sum));
}

#[test]
fn an_interrupt_comes_right_after_the_instruction_that_enables_it() {
    const SOFTWARE: u32 = 1 << 1;
    const ENABLE: u32 = 1 << 3;
    let handler = BASE + PAGE;
    let mut guest = Guest::default();
    guest.address(T0, handler).code(&[csrw(MTVEC, T0)]);
    guest.constant(T0, SOFTWARE);
    guest.code(&[csrw(MIP, T0), csrw(MIE, T0)]);
    guest.constant(T0, ENABLE).code(&[csrw(MSTATUS, T0)]);
    let interrupted = guest.here();
    guest.code(&[addi(A0, A0, 1), jal(ZERO, -4)]);
    guest.at(handler);
    guest.code(&[csrr(S0, MINSTRET), csrr(S1, MEPC)]).exit();

    let mut machine = guest.machine("rv64gc");
    assert_eq!(run(&mut machine, None).outcome, Outcome::Exited(0));
    let hart = machine.hart();
    assert_eq!(x(hart, S0), (interrupted - BASE) / 4);
    assert_eq!(x(hart, S1), interrupted);
}
