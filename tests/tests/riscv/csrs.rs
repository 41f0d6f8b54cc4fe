//! Which CSRs exist, who may reach them, and what they keep of a write.

use nml_runtime::Model;
use nml_tests::riscv::Xlen;

use crate::hart::*;

for_both_models!(
    only_the_manuals_csrs_exist,
    writes_keep_only_legal_bits,
    missing_modes_leave_no_trace,
    impossible_configurations_are_refused,
    supervisor_sees_only_delegated_interrupts,
    counters_need_each_enable,
);

const SIE: u32 = 0x104;
const SCOUNTEREN: u32 = 0x106;
const SIP: u32 = 0x144;
const MIDELEG: u32 = 0x303;
const MIE: u32 = 0x304;
const MCOUNTEREN: u32 = 0x306;
const MEDELEGH: u32 = 0x312;
const MIP: u32 = 0x344;
const INSTRET: u32 = 0xc02;

/// Whether a hart with every extension and mode has this CSR.
pub fn exists(csr: u32, xlen: Xlen) -> bool {
    let is_rv32 = xlen == Xlen::Rv32;
    match csr {
        // The board has no timer.
        0xb01 | 0xb81 | 0xc01 | 0xc81 => false,
        0x001..=0x003 | 0xc00..=0xc1f => true,
        0x100 | 0x104..=0x106 | 0x10a | 0x140..=0x144 | 0x180 => true,
        0x300..=0x306 | 0x30a | 0x320 | 0x323..=0x344 | 0xb00..=0xb1f | 0xf11..=0xf15 => true,
        0x3a0..=0x3af => is_rv32 || csr.is_multiple_of(2),
        0x3b0..=0x3ef => true,
        // The upper halves of 64-bit registers.
        0x310 | MEDELEGH | 0x31a | 0xb80..=0xb9f | 0xc80..=0xc9f => is_rv32,
        _ => false,
    }
}

fn only_the_manuals_csrs_exist<M: Model>() {
    let mut hart = Hart::<M>::new();
    hart.write(MSTATUS, 1 << 13);
    for csr in 0..1 << 12 {
        let expected = exists(csr, Xlen::of::<M>());
        assert_eq!(hart.read(csr).is_ok(), expected, "{csr:#x}");
    }
}

fn writes_keep_only_legal_bits<M: Model>() {
    let (ones, sd) = (Hart::<M>::ONES, Hart::<M>::TOP_BIT);
    for (csr, kept) in [
        (SSTATUS, sd | 0x2_000c_6122),
        (MSTATUS, sd | 0xa_007e_79aa),
        // `medeleg`, `mtvec` and `mcountinhibit`.
        (0x302, 0x8_b3fe),
        (0x305, !2),
        (0x320, 0xffff_fffd),
        (MIDELEG, 0x222),
        (MIE, 0xaaa),
        (MIP, 0x222),
        (MEPC, !1),
        (PMPCFG0, 0x9f9f_9f9f_9f9f_9f9f),
        (PMPADDR0, (1 << 54) - 1),
        (PMPADDR0 + 16, 0),
    ] {
        let mut hart = Hart::<M>::new();
        hart.write(csr, ones);
        assert_eq!(hart.read(csr), Ok(kept & ones), "{csr:#x}");
    }
    let mut hart = Hart::<M>::without(&["has_c"]);
    hart.write(MEPC, ones);
    assert_eq!(hart.read(MEPC), Ok(ones - 3));
}

fn missing_modes_leave_no_trace<M: Model>() {
    let mut hart = Hart::<M>::without(&["has_supervisor"]);
    for csr in [SSTATUS, MIDELEG, MEDELEGH] {
        assert!(hart.read(csr).is_err(), "{csr:#x}");
    }
    hart.enter(SUPERVISOR, 0);
    assert_eq!(hart.privilege(), USER);

    let mut hart = Hart::<M>::without(&["has_supervisor", "has_user", "has_d", "has_f"]);
    hart.write(MSTATUS, Hart::<M>::ONES - (MACHINE << 11));
    assert_eq!(hart.read(MSTATUS), Ok(0x1888));
}

fn impossible_configurations_are_refused<M: Model>() {
    for (setting, message) in [
        ("has_f", "`has_d` needs `has_f`"),
        ("has_user", "`has_supervisor` needs `has_user`"),
    ] {
        let config = config_without::<M>(&[setting]);
        let stop = M::new(config, 0, CODE, &mut nml_runtime::Ram::default()).unwrap_err();
        assert!(stop.to_string().starts_with(message), "{stop}");
    }
}

fn supervisor_sees_only_delegated_interrupts<M: Model>() {
    let mut hart = Hart::<M>::new();
    hart.write(MIDELEG, 0x022);
    hart.write(SIE, 0xfff);
    hart.write(SIP, 0xfff);
    assert_eq!([MIE, MIP].map(|it| hart.read(it)), [Ok(0x022), Ok(0x002)]);
    hart.write(MIE, 0xfff);
    hart.write(MIP, 0xfff);
    assert_eq!([SIE, SIP].map(|it| hart.read(it)), [Ok(0x022); 2]);
}

fn counters_need_each_enable<M: Model>() {
    for (privilege, machine, supervisor, is_allowed) in [
        (SUPERVISOR, 0, 4, false),
        (SUPERVISOR, 4, 0, true),
        (USER, 4, 0, false),
        (USER, 0, 4, false),
        (USER, 4, 4, true),
    ] {
        let mut hart = Hart::<M>::new();
        hart.write(MCOUNTEREN, machine);
        hart.write(SCOUNTEREN, supervisor);
        hart.enter(privilege, 0);
        assert_eq!(hart.read(INSTRET).ok(), is_allowed.then_some(4));
    }
}
