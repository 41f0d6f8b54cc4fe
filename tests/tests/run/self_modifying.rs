//! Fetches see earlier stores and mappings, with no fence for the stores.

use nml_machine::Outcome;

use crate::guest::{BASE, Guest, PAGE, encode, run, word};
use crate::instructions::*;

const FAR: u64 = BASE + 2 * PAGE;

/// Adding this to an `addi` adds 1 to its immediate.
const IMMEDIATE_STEP: u32 = 1 << 20;

fn check(guest: &Guest, code: u64) {
    for isa in ["rv32gc", "rv64gc"] {
        assert_eq!(guest.outcome(isa), Outcome::Exited(code), "{isa}");
    }
}

#[test]
fn a_store_changes_the_very_next_instruction() {
    let mut guest = Guest::default();
    guest.constant(T0, word(addi(A0, ZERO, 7)));
    guest.code(&[auipc(T1, 0), sw(T0, T1, 8), addi(A0, ZERO, 1)]);
    check(guest.exit(), 7);
}

#[test]
fn an_atomic_update_changes_its_own_loop() {
    let mut guest = Guest::default();
    guest.constant(T0, IMMEDIATE_STEP).constant(S0, 100);
    let start = guest.here();
    guest.code(&[addi(A0, A0, 0)]).address(T1, start);
    guest.code(&[amoadd_w(ZERO, T0, T1)]).repeat(S0, start);
    check(guest.exit(), (0..100).sum());
}

/// Calls the `addi` at `function` 50 times, and after each call adds 1 to its immediate.
fn patch_between_calls(function: u64, call: impl Fn(&mut Guest)) {
    let mut guest = Guest::default();
    guest.address(T1, function).constant(S0, 50);
    let start = guest.here();
    call(&mut guest);
    guest.code(&[lhu(T0, T1, 2), addi(T0, T0, 16), sh(T0, T1, 2)]);
    guest.repeat(S0, start).exit();
    guest.at(function).code(&[addi(A0, A0, 0), ret()]);
    check(&guest, (0..50).sum());
}

#[test]
fn a_linked_call_sees_a_change_in_another_page() {
    patch_between_calls(FAR, |guest| {
        guest.code(&[jal(RA, guest.distance(FAR))]);
    });
}

#[test]
fn a_computed_call_sees_a_change() {
    patch_between_calls(FAR, |guest| {
        guest.code(&[jalr(RA, T1, 0)]);
    });
}

#[test]
fn an_instruction_sees_a_change_to_its_half_in_the_next_page() {
    patch_between_calls(FAR - 2, |guest| {
        guest.code(&[jal(RA, guest.distance(FAR - 2))]);
    });
}

#[test]
fn a_page_that_took_direct_stores_becomes_code() {
    let mut guest = Guest::default();
    guest.address(T1, FAR);
    for (offset, instruction) in [(4, ret()), (0, addi(A0, A0, 1)), (0, addi(A0, A0, 8))] {
        guest.constant(T0, word(instruction));
        guest.code(&[sw(T0, T1, offset)]);
        if offset == 0 {
            guest.code(&[jalr(RA, T1, 0)]);
        }
    }
    check(guest.exit(), 9);
}

#[test]
fn the_host_can_change_code_between_runs() {
    let mut guest = Guest::default();
    guest.code(&[addi(A0, ZERO, 3), jal(ZERO, 0)]).exit();
    let mut machine = guest.machine("rv64gc");
    assert_eq!(run(&mut machine, Some(1000)).outcome, Outcome::Limit);
    let patch = encode(&[addi(A0, A0, 1)]);
    machine.system_mut().poke(BASE + 4, &patch).unwrap();
    assert_eq!(run(&mut machine, None).outcome, Outcome::Exited(4));
}

#[test]
fn more_code_than_the_cache_holds_runs_twice() {
    const LENGTH: usize = 1_100_000;
    let mut guest = Guest::default();
    guest.constant(S0, 2).address(T1, BASE + 16 * PAGE);
    let start = guest.here();
    guest.code(&[jalr(RA, T1, 0)]).repeat(S0, start).exit();
    let additions = encode(&[addi(A0, A0, 1)]).repeat(LENGTH);
    guest.at(BASE + 16 * PAGE).bytes(&additions).code(&[ret()]);
    assert_eq!(guest.outcome("rv64gc"), Outcome::Exited(2 * LENGTH as u64));
}

/// The megapage of Sv32 that holds the program is mapped at its own address and at this one.
const ALIAS: u32 = 0x40_0000;
/// Its page table, and that of the single pages from address 0 up.
const ROOT: u64 = BASE + 4 * PAGE;
const LEAVES: u64 = BASE + 5 * PAGE;

fn leaf(frame: u64) -> u32 {
    (frame >> 2) as u32 | 0b1100_1111
}

/// A program that goes on in supervisor mode under Sv32.
fn paged() -> Guest {
    let mut guest = Guest::default();
    let mut put = |index: u64, entry: u32| {
        guest.at(ROOT + 4 * index).bytes(&entry.to_le_bytes());
    };
    put(0, (LEAVES >> 2) as u32 | 1);
    put(u64::from(ALIAS) >> 22, leaf(BASE));
    put(BASE >> 22, leaf(BASE));
    guest.at(BASE).constant(T0, 1 << 31 | (ROOT >> 12) as u32);
    guest.code(&[csrw(SATP, T0)]).constant(T0, 1 << 11);
    guest.code(&[csrw(MSTATUS, T0), auipc(T0, 0), addi(T0, T0, 16)]);
    guest.code(&[csrw(MEPC, T0), mret()]);
    guest
}

#[test]
fn a_store_through_another_mapping_changes_code() {
    let mut guest = paged();
    guest.constant(T1, ALIAS + (FAR - BASE) as u32);
    guest.constant(T0, word(addi(A0, A0, 1))).constant(S0, 10);
    guest.constant(T2, IMMEDIATE_STEP);
    let start = guest.here();
    guest.code(&[sw(T0, T1, 0), add(T0, T0, T2)]);
    guest.code(&[jal(RA, guest.distance(FAR))]);
    guest.repeat(S0, start).exit().at(FAR + 4).code(&[ret()]);
    assert_eq!(guest.outcome("rv32gc"), Outcome::Exited((1..=10).sum()));
}

#[test]
fn code_follows_a_page_that_is_mapped_anew() {
    // The function runs from one page into the next, which is one of two frames in turn.
    let frames = [FAR, FAR + PAGE];
    for start in [PAGE - 2, PAGE - 4] {
        let mut guest = paged();
        guest.constant(S0, 10).address(T1, LEAVES);
        guest.constant(T0, leaf(frames[0]));
        guest.constant(T2, leaf(frames[0]) ^ leaf(frames[1]));
        guest.constant(S1, start as u32);
        let again = guest.here();
        guest.code(&[sw(T0, T1, 4), sfence_vma(), xor(T0, T0, T2)]);
        guest.code(&[jalr(RA, S1, 0), jalr(RA, S1, 0)]);
        guest.repeat(S0, again).exit();
        guest.at(LEAVES).bytes(&leaf(BASE + PAGE).to_le_bytes());
        for (frame, amount) in frames.into_iter().zip([1, 100]) {
            let mut function = encode(&[addi(A0, A0, amount), ret()]);
            if start % 4 == 0 {
                function.splice(..0, encode(&[addi(T3, T3, 1)]));
            }
            let (head, tail) = function.split_at((PAGE - start) as usize);
            guest.at(BASE + PAGE + start).bytes(head);
            guest.at(frame).bytes(tail);
        }
        assert_eq!(guest.outcome("rv32gc"), Outcome::Exited(1010));
    }
}
