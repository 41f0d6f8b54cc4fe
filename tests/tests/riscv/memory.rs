//! Page permissions, PMP and reservations.

use nml_runtime::Model;
use nml_tests::riscv::Xlen;

use crate::hart::*;

for_both_models!(
    pages_grant_what_their_flags_say,
    leaving_machine_mode_clears_mprv,
    the_first_pmp_entry_has_to_cover_the_access,
    locked_pmp_entries_bind_machine_mode,
    a_failed_sc_ends_the_reservation,
);

// Each has its address in `a1` and its result in `a0`.
const LW: u32 = 0x0005_a503;
const SW: u32 = 0x0005_a023;
const FLD: u32 = 0x0005_b007;
const LR_W: u32 = 0x1005_a52f;
const SC_W: u32 = 0x1805_a52f;
const AMOADD_W: u32 = 0x0005_a52f;

const LOAD_ACCESS_FAULT: u64 = 5;
const STORE_ACCESS_FAULT: u64 = 7;
const LOAD_PAGE_FAULT: u64 = 13;
const STORE_PAGE_FAULT: u64 = 15;

const MPRV: u64 = 1 << 17;
const SUM: u64 = 1 << 18;
const MXR: u64 = 1 << 19;

/// A hart whose root table maps the lowest superpage with these flags.
fn paged<M: Model>(flags: &str) -> Hart<M> {
    let bit = |flag| 1u64 << "vrwxugad".find(flag).unwrap();
    let entry = CODE >> 2 | flags.chars().map(bit).sum::<u64>();
    let mode = match Xlen::of::<M>() {
        Xlen::Rv32 => 1 << 31,
        Xlen::Rv64 => 8 << 60,
    };
    let mut hart = Hart::<M>::new();
    hart.ram.set(DATA, &entry.to_le_bytes());
    hart.write(0x180, mode | DATA >> 12);
    hart
}

/// The accesses are made from machine mode, so this also shows that `MPRV` leaves fetches alone.
fn pages_grant_what_their_flags_say<M: Model>() {
    for (flags, privilege, status, word, cause) in [
        ("vra", SUPERVISOR, 0, LW, None),
        ("ra", SUPERVISOR, 0, LW, Some(LOAD_PAGE_FAULT)),
        ("vr", SUPERVISOR, 0, LW, Some(LOAD_PAGE_FAULT)),
        ("vra", USER, 0, LW, Some(LOAD_PAGE_FAULT)),
        ("vrua", USER, 0, LW, None),
        ("vrua", SUPERVISOR, 0, LW, Some(LOAD_PAGE_FAULT)),
        ("vrua", SUPERVISOR, SUM, LW, None),
        ("vxa", SUPERVISOR, 0, LW, Some(LOAD_PAGE_FAULT)),
        ("vxa", SUPERVISOR, MXR, LW, None),
        ("vrwad", SUPERVISOR, 0, SW, None),
        ("vrwa", SUPERVISOR, 0, SW, Some(STORE_PAGE_FAULT)),
        ("vwxad", SUPERVISOR, 0, SW, Some(STORE_PAGE_FAULT)),
        ("vrad", SUPERVISOR, 0, LR_W, None),
        ("vrad", SUPERVISOR, 0, SC_W, Some(STORE_PAGE_FAULT)),
        ("", SUPERVISOR, 0, AMOADD_W, Some(STORE_PAGE_FAULT)),
        ("", MACHINE, 0, SW, None),
    ] {
        let mut hart = paged::<M>(flags);
        hart.write(MSTATUS, MPRV | privilege << 11 | status);
        let trap = hart.apply(word, 0x100).err();
        assert_eq!(trap, cause.map(|it| (it, 0x100)), "{word:#x} on {flags}");
    }
}

fn leaving_machine_mode_clears_mprv<M: Model>() {
    for (privilege, kept) in [(MACHINE, MPRV), (SUPERVISOR, 0), (USER, 0)] {
        let mut hart = Hart::<M>::new();
        hart.enter(privilege, MPRV);
        assert_eq!(hart.get("mstatus", 0) & MPRV, kept);
    }
}

fn the_first_pmp_entry_has_to_cover_the_access<M: Model>() {
    let mut hart = Hart::<M>::new();
    // Four readable bytes, and then all of memory.
    hart.write(PMPADDR0, DATA >> 2);
    hart.write(PMPADDR0 + 1, Hart::<M>::ONES);
    hart.write(PMPCFG0, 0x1f11);
    hart.enter(USER, 1 << 13);
    let trap = |word, address| hart.clone().apply(word, address).err();
    assert_eq!([trap(LW, DATA), trap(SW, DATA + 4)], [None; 2]);
    assert_eq!(trap(SW, DATA), Some((STORE_ACCESS_FAULT, DATA)));
    assert_eq!(trap(AMOADD_W, DATA), Some((STORE_ACCESS_FAULT, DATA)));
    assert_eq!(trap(FLD, DATA), Some((LOAD_ACCESS_FAULT, DATA)));
}

fn locked_pmp_entries_bind_machine_mode<M: Model>() {
    let mut hart = Hart::<M>::new();
    // A readable range from one address up to the next.
    hart.write(PMPADDR0, DATA >> 2);
    hart.write(PMPADDR0 + 1, (DATA + 8) >> 2);
    hart.write(PMPCFG0, 0x0900);
    assert!(hart.apply(SW, DATA).is_ok());
    hart.write(PMPCFG0, 0x8900);
    for csr in [PMPCFG0, PMPADDR0, PMPADDR0 + 1] {
        let old = hart.read(csr);
        hart.write(csr, 0);
        assert_eq!(hart.read(csr), old, "{csr:#x}");
    }
    assert_eq!(hart.apply(SW, DATA), Err((STORE_ACCESS_FAULT, DATA)));
    assert!(hart.apply(SW, DATA + 8).is_ok());
}

fn a_failed_sc_ends_the_reservation<M: Model>() {
    let mut hart = Hart::<M>::new();
    let steps = [
        (LR_W, 0),
        (SC_W, 64),
        (SC_W, 0),
        (LR_W, 0),
        (SC_W, 0),
        (SC_W, 0),
    ];
    let results = steps.map(|(word, offset)| hart.apply(word, DATA + offset).unwrap());
    assert_eq!(results, [0, 1, 1, 0, 0, 1]);
}
