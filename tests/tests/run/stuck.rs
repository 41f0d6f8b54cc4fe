//! A program that can never go on ends with its first cause.

use nml_machine::Outcome;

use crate::guest::{BASE, Guest, PAGE};
use crate::instructions::*;

fn check(guest: &Guest, expected: &str, note: Option<&str>) {
    match guest.outcome("rv64gc") {
        Outcome::Stuck(stuck) => {
            assert_eq!(stuck.to_string(), expected);
            assert_eq!(stuck.note.as_deref(), note);
        }
        other => panic!("{other:?}"),
    }
}

/// A program whose traps go to the next page.
fn with_handler() -> Guest {
    let mut guest = Guest::default();
    guest.address(T0, BASE + PAGE).code(&[csrw(MTVEC, T0)]);
    guest
}

#[test]
fn a_trap_with_no_handler() {
    check(
        Guest::default().code(&[addi(A0, ZERO, 16), lw(A1, A0, 4)]),
        "load access fault (value 0x14) at pc 0x80000004: lw a1, 4(a0)",
        Some("no handler can run, because of instruction access fault (value 0x0) at pc 0x0"),
    );
}

#[test]
fn a_handler_that_traps() {
    check(
        with_handler().code(&[ecall()]),
        "environment call from M-mode (value 0x0) at pc 0x8000000c: ecall",
        Some(
            "no handler can run, because of illegal instruction (value 0x0) at pc 0x80001000: c.unimp",
        ),
    );
}

#[test]
fn a_handler_that_returns_to_its_trap() {
    let mut guest = with_handler();
    guest.bytes(&[0xff; 4]).at(BASE + PAGE).code(&[mret()]);
    check(
        &guest,
        "a loop that nothing can end at pc 0x8000000c: 0xffffffff",
        Some(
            "the last trap was illegal instruction (value 0xffffffff) at pc 0x8000000c: 0xffffffff",
        ),
    );
}

#[test]
fn a_jump_to_itself() {
    check(
        Guest::default().code(&[jal(ZERO, 0)]),
        "a loop that nothing can end at pc 0x80000000: jal zero, 0x80000000",
        None,
    );
}

#[test]
fn a_wait_for_an_interrupt() {
    check(
        Guest::default().code(&[addi(A0, A0, 1), wfi(), jal(ZERO, -4)]),
        "a loop that nothing can end at pc 0x80000004: wfi",
        None,
    );
}

#[test]
fn a_wait_for_memory_to_change() {
    check(
        Guest::default().code(&[auipc(A0, 1), lw(A1, A0, 0), beq(A1, ZERO, -4)]),
        "a loop that nothing can end at pc 0x80000004: lw a1, 0(a0)",
        None,
    );
}

#[test]
fn a_wait_for_the_counter_ends() {
    // The hart's state is the same on every turn but the last.
    let mut guest = Guest::default();
    guest.constant(T1, 10_000_000);
    guest.code(&[csrr(T0, MINSTRET), sltu(T2, T0, T1), addi(T0, ZERO, 0)]);
    guest.code(&[beq(T2, ZERO, 12), addi(T2, ZERO, 0), jal(ZERO, -20)]);
    assert_eq!(guest.exit().outcome("rv64gc"), Outcome::Exited(0));
}

#[test]
fn a_count_in_memory_beside_the_code_ends() {
    let mut guest = Guest::default();
    guest.address(T1, BASE + 0x100).constant(T2, 2_000_000);
    guest.code(&[lw(T0, T1, 0), addi(T0, T0, 1), sw(T0, T1, 0)]);
    guest.code(&[beq(T0, T2, 12), addi(T0, ZERO, 0), jal(ZERO, -20)]);
    assert_eq!(guest.exit().outcome("rv64gc"), Outcome::Exited(0));
}
