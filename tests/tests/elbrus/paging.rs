//! The page walk. No outside tool has one, so these follow Linux's headers and our own model.

use nml_machine::Machine;

use crate::support::*;

const PRESENT: u64 = 1;
const WRITABLE: u64 = 1 << 1;
const PWT: u64 = 1 << 3;
const UNCACHED: u64 = 1 << 4 | 1 << 9;
const ACCESSED: u64 = 1 << 5;
const DIRTY: u64 = 1 << 6;
const LARGE: u64 = 1 << 7;
const PRIVILEGED: u64 = 1 << 41;
const NOT_EXECUTABLE: u64 = 1 << 43;

const ROOT: u64 = 0x10_0000;
/// It has the indices 3, 5, 7 and 9.
const VIRTUAL: u64 = 3 << 39 | 5 << 30 | 7 << 21 | 9 << 12 | 0x18;
const FRAME: u64 = 0x60_1000;
/// Where its entry lies at each level.
const PATH: [u64; 4] = [
    ROOT + 8 * 3,
    0x20_1000 + 8 * 5,
    0x20_2000 + 8 * 7,
    0x20_3000 + 8 * 9,
];
const VALUE: u64 = 0x1122_3344_5566_7788;

const LOAD: &str = "ldd,0 %dr7, 0, %dr0";
const STORE: &str = "std,2 %dr7, 0, %dr7";
const JUMP: &str = "movtd,0 %dr7, %ctpr1\n ct %ctpr1";
const TO_USER: &str = "rwd,0 0, %psr";

fn poke(machine: &mut Machine, address: u64, value: u64) {
    machine
        .system_mut()
        .poke(address, &value.to_le_bytes())
        .unwrap();
}

fn peek(machine: &Machine, address: u64) -> u64 {
    u64::from_le_bytes(
        machine
            .system()
            .peek(address, 8)
            .unwrap()
            .try_into()
            .unwrap(),
    )
}

/// Turns paging on and runs `text`, with `VIRTUAL` in `%dr7`. Its page has these bits, and holds `VALUE`.
fn paged(text: &str, bits: u64) -> Machine {
    let start = format!(
        "{{ addd,0 0, {ROOT}, %dr5; addd,1 0, 1, %dr6; addd,2 0, {VIRTUAL}, %dr7 }}
         mmurw,2 %dr5, %root_ptb
         mmurw,2 %dr6, %mmu_cr"
    );
    let mut machine = machine(&format!("{start}\n{text}\n{FINISH}"), "bare", 1);
    // The program lies in a large page that maps itself.
    poke(&mut machine, ROOT, 0x10_1000 | PRESENT);
    poke(&mut machine, 0x10_1000, 0x10_2000 | PRESENT);
    poke(&mut machine, 0x10_2000, LARGE | PRESENT);
    for level in 0..3 {
        poke(
            &mut machine,
            PATH[level],
            PATH[level + 1] & !0xfff | PRESENT,
        );
    }
    poke(&mut machine, PATH[3], FRAME | bits);
    poke(&mut machine, FRAME + 0x18, VALUE);
    machine
}

fn refusal(access: &str, reason: &str) -> String {
    format!("a {access} at {VIRTUAL:#x} that {reason}")
}

#[test]
fn four_levels_lead_to_a_page_and_only_the_last_is_marked() {
    let mut machine = paged(LOAD, PRESENT);
    assert_eq!(window_after(&mut machine), [VALUE]);
    assert_eq!(
        PATH.map(|it| peek(&machine, it) & (ACCESSED | DIRTY)),
        [0, 0, 0, ACCESSED]
    );

    let mut machine = paged(&format!("{LOAD}\n{STORE}"), PRESENT | WRITABLE);
    window_after::<0>(&mut machine);
    assert_eq!(peek(&machine, FRAME + 0x18), VIRTUAL);
    assert_eq!(
        peek(&machine, PATH[3]) & (ACCESSED | DIRTY),
        ACCESSED | DIRTY
    );
}

#[test]
fn an_entry_that_is_not_present_faults_at_each_level() {
    for entry in PATH {
        for (text, access) in [(LOAD, "load"), (STORE, "store"), (JUMP, "fetch")] {
            let mut machine = paged(text, PRESENT | WRITABLE);
            let absent = peek(&machine, entry) & !PRESENT;
            poke(&mut machine, entry, absent);
            assert_eq!(cause(&mut machine), refusal(access, "finds no page"));
        }
    }
}

#[test]
fn only_the_third_level_has_large_pages() {
    let mut machine = paged(LOAD, PRESENT);
    poke(&mut machine, PATH[2], 0x80_0000 | LARGE | PRESENT);
    poke(&mut machine, 0x80_0000 + (VIRTUAL & 0x1f_ffff), 42);
    assert_eq!(window_after(&mut machine), [42]);
    assert_eq!(peek(&machine, PATH[2]) & ACCESSED, ACCESSED);

    for level in [0, 1, 3] {
        let mut machine = paged(LOAD, PRESENT);
        let large = peek(&machine, PATH[level]) | LARGE;
        poke(&mut machine, PATH[level], large);
        assert_eq!(window_after(&mut machine), [VALUE]);
    }
}

#[test]
fn the_last_entry_decides_what_is_allowed() {
    let as_user = format!("{LOAD}\n{TO_USER}\n{LOAD}");
    for (text, bits, access, reason) in [
        (STORE, 0, "store", "finds a read-only page"),
        (
            JUMP,
            NOT_EXECUTABLE,
            "fetch",
            "finds a page that is not executable",
        ),
        (&as_user, PRIVILEGED, "load", "finds a privileged page"),
    ] {
        let mut machine = paged(text, PRESENT | bits);
        assert_eq!(cause(&mut machine), refusal(access, reason));
        assert_eq!(peek(&machine, PATH[3]) & DIRTY, 0);
    }
}

#[test]
fn a_table_or_a_page_outside_ram_faults() {
    for entry in [PATH[1], PATH[3]] {
        let mut machine = paged(LOAD, PRESENT);
        poke(&mut machine, entry, 0x80_0000_0000 | PRESENT);
        assert_eq!(cause(&mut machine), refusal("load", "reaches no memory"));
    }
}

#[test]
fn an_address_has_48_bits() {
    let mut machine = paged("ldd,0 %dr7, 1 << 48, %dr0", PRESENT);
    assert!(cause(&mut machine).ends_with("finds no page"));
}

#[test]
fn an_access_that_crosses_into_a_missing_page_stores_nothing() {
    let mut machine = paged("std,2 %dr7, 0xfe4, %dr7", PRESENT | WRITABLE);
    assert!(cause(&mut machine).ends_with("finds no page"));
    assert_eq!(peek(&machine, FRAME + 0xff8), 0);
}

#[test]
fn a_changed_entry_counts_after_a_flush() {
    let text = format!(
        "{LOAD}
         addd,0 0, {}, %dr4
         std,2 0, {}, %dr4, mas = 0x1
         std,2 %dr7, 0, %dr0, mas = 0x17
         ldd,0 %dr7, 0, %dr1
         mmurr,2 %root_ptb, %dr2",
        (FRAME + 0x1000) | PRESENT,
        PATH[3]
    );
    let mut machine = paged(&text, PRESENT);
    poke(&mut machine, FRAME + 0x1018, 42);
    assert_eq!(window_after(&mut machine), [VALUE, 42, ROOT]);
}

#[test]
fn a_speculative_load_gives_poison_for_a_missing_page_or_a_device() {
    let text = "ldd,0,sm %dr7, 0, %dr1\n gettagd,2 %dr1, %r0";
    for (bits, wanted) in [
        (PRESENT, [0, VALUE]),
        (PRESENT | PWT, [0, VALUE]),
        (PRESENT | UNCACHED, [0, VALUE]),
        (PRESENT | UNCACHED | PWT, [5, 0]),
        (0, [5, 0]),
    ] {
        assert_eq!(window_after(&mut paged(text, bits)), wanted, "{bits:x}");
    }
}

#[test]
fn a_call_whose_stack_faults_leaves_its_instruction_undone() {
    let text = "rwd,0 %dr7, %psp.lo
        disp %ctpr1, callee
        { addd,0 0, 9, %dr0; call %ctpr1, wbs = 4 }
        callee:";
    let mut machine = paged(text, PRESENT);
    assert_eq!(
        cause(&mut machine),
        refusal("store", "finds a read-only page")
    );
    let state = ["R", "wsz"].map(|name| get(machine.hart(), name, 0));
    assert_eq!(state, [0, 8]);
}
