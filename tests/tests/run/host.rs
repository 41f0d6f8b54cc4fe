//! Printing and exiting through `tohost` and `fromhost`.

use nml_machine::Outcome;

use crate::guest::{BASE, FROMHOST, Guest, PAGE, Run, TOHOST, run};
use crate::instructions::*;

const PUT_CHARACTER: u32 = 0x0101_0000;
const ARGUMENTS: u64 = BASE + PAGE;
const TEXT: u64 = BASE + 2 * PAGE;

/// A program that has the address of `tohost` in `s0`.
fn guest() -> Guest {
    let mut guest = Guest::default();
    guest.address(S0, TOHOST);
    guest
}

#[test]
fn the_halves_of_a_request_may_come_in_either_order() {
    let mut guest = guest();
    guest.constant(T1, PUT_CHARACTER);
    // An odd character would be an exit if the low half were served alone.
    guest.code(&[addi(T0, ZERO, 'o' as i32), sw(T0, S0, 0), sw(T1, S0, 4)]);
    guest.code(&[addi(T0, ZERO, 'k' as i32), sw(T1, S0, 4), sw(T0, S0, 0)]);
    guest.code(&[lw(A0, S0, 0)]).exit();
    let run = run(&mut guest.machine("rv32i"), None);
    assert_eq!((run.outcome, &*run.output), (Outcome::Exited(0), "ok"));
}

#[test]
fn a_whole_request_is_served_at_once() {
    let mut guest = guest();
    guest.code(&[addi(T0, ZERO, 2 * 9 + 1), sd(T0, S0, 0), jal(ZERO, 0)]);
    let mut machine = guest.machine("rv64i");
    assert_eq!(run(&mut machine, Some(4)).outcome, Outcome::Exited(9));
}

#[test]
fn the_low_half_alone_exits() {
    for afterwards in [jal(ZERO, 0), jal(ZERO, -4), ecall()] {
        let mut guest = guest();
        guest.code(&[addi(T0, ZERO, 2 * 3 + 1), sw(T0, S0, 0), afterwards]);
        assert_eq!(guest.outcome("rv32i"), Outcome::Exited(3));
    }
}

/// Makes a system call, waits for it, and exits with its result plus 100.
fn system_call(arguments: [u64; 4]) -> Run {
    let mut guest = guest();
    guest.address(T0, ARGUMENTS).address(T1, FROMHOST);
    guest.code(&[sd(T0, S0, 0), lw(T2, T1, 0), beq(T2, ZERO, -4)]);
    guest.code(&[lw(A0, T0, 0), addi(A0, A0, 100)]).exit();
    let arguments = arguments.map(u64::to_le_bytes);
    guest.at(ARGUMENTS).bytes(arguments.as_flattened());
    run(&mut guest.at(TEXT).bytes(b"hello").machine("rv64i"), None)
}

#[test]
fn system_calls_write_and_exit() {
    let check = |arguments, code, output: &str, errors: &str| {
        let run = system_call(arguments);
        assert_eq!(run.outcome, Outcome::Exited(code));
        assert_eq!((&*run.output, &*run.errors), (output, errors));
    };
    check([64, 1, TEXT, 5], 100 + 5, "hello", "");
    check([64, 2, TEXT, 4], 100 + 4, "", "hell");
    check([93, 42, 0, 0], 42, "", "");
    check([64, 3, TEXT, 5], 100 - 9, "", "");
    check([64, 1, u64::MAX, 5], 100 - 14, "", "");
    check([64, 1, 0xffff_ffff, u64::MAX], 100 - 14, "", "");
    check([56, 0, TEXT, 0], 100 - 38, "", "");
}

#[test]
fn an_even_request_outside_ram_is_explained() {
    let mut guest = guest();
    guest.code(&[addi(T0, ZERO, 2), sd(T0, S0, 0), jal(ZERO, 0)]);
    let Outcome::Stuck(stuck) = guest.outcome("rv64i") else {
        panic!("it should be stuck");
    };
    let cause = "a system call whose arguments at 0x2 are not in RAM";
    assert_eq!(stuck.cause, cause);
}
