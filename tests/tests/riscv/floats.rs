//! NaN boxing, and the state that float instructions leave.

use nml_runtime::Model;

use crate::hart::*;

for_both_models!(
    an_unboxed_single_is_a_nan_except_to_moves,
    only_a_change_makes_the_state_dirty,
    a_reserved_dynamic_rounding_mode_is_illegal,
    infinity_times_zero_is_invalid_whatever_is_added,
);

const FFLAGS: u32 = 0x001;
const FRM: u32 = 0x002;
const INVALID: u64 = 0x10;

const CLEAN: u64 = 2;
const DIRTY: u64 = 3;

const BOX: u64 = 0xffff_ffff << 32;
const ONE: u64 = 0x3f80_0000;
const INFINITY: u64 = 0x7f80_0000;
const NAN: u64 = 0x7fc0_0000;

/// A hart whose float state is clean, with these values from `f1` up.
fn holding<M: Model>(values: &[u64]) -> Hart<M> {
    let mut hart = Hart::<M>::new();
    hart.write(MSTATUS, CLEAN << 13);
    for (register, &value) in (1..).zip(values) {
        hart.set("FREG", register, value);
    }
    hart
}

fn an_unboxed_single_is_a_nan_except_to_moves<M: Model>() {
    let mut hart = holding::<M>(&[ONE]);
    // `fmv.x.w a0, f1` and `fclass.s a0, f1`.
    assert_eq!(hart.apply(0xe000_8553, 0), Ok(ONE));
    assert_eq!(hart.apply(0xe000_9553, 0), Ok(1 << 9));
    // `fsgnjn.s f0, f1, f1`.
    hart.run(0x2010_9053).unwrap();
    assert_eq!(hart.get("FREG", 0), BOX | 1 << 31 | NAN);
    assert_eq!(hart.read(FFLAGS), Ok(0));
}

fn only_a_change_makes_the_state_dirty<M: Model>() {
    for (text, word, state, flags) in [
        ("feq.s a0, f1, f1", 0xa010_a553, CLEAN, 0),
        ("fsw f1, 0(a1)", 0x0015_a027, CLEAN, 0),
        ("csrr a0, fcsr", 0x0030_2573, CLEAN, 0),
        ("flw f0, 0(a1)", 0x0005_a007, DIRTY, 0),
        ("csrw frm, zero", 0x0020_1073, DIRTY, 0),
        ("flt.s zero, f1, f1", 0xa010_9053, DIRTY, INVALID),
        ("fcvt.w.s zero, f1", 0xc000_f053, DIRTY, INVALID),
    ] {
        let mut hart = holding::<M>(&[BOX | NAN]);
        hart.apply(word, DATA).unwrap();
        let status = hart.read(SSTATUS).unwrap();
        assert_eq!(status >> 13 & 3, state, "{text}");
        assert_eq!(status >= Hart::<M>::TOP_BIT, state == DIRTY, "{text}");
        assert_eq!(hart.read(FFLAGS), Ok(flags), "{text}");
    }
}

fn a_reserved_dynamic_rounding_mode_is_illegal<M: Model>() {
    // `fadd.s f0, f0, f0`, rounding to nearest and as `frm` says.
    let (nearest, dynamic) = (0x0053, 0x7053);
    for mode in 5..8 {
        let mut hart = holding::<M>(&[]);
        hart.write(FRM, mode);
        assert_eq!(hart.run(nearest), Ok(()));
        assert_eq!(
            hart.run(dynamic),
            Err((ILLEGAL_INSTRUCTION, dynamic.into()))
        );
    }
}

fn infinity_times_zero_is_invalid_whatever_is_added<M: Model>() {
    let mut hart = holding::<M>(&[BOX | INFINITY, BOX, BOX | NAN]);
    // `fmadd.s f0, f1, f2, f3`.
    hart.run(0x1820_f043).unwrap();
    assert_eq!(hart.get("FREG", 0), BOX | NAN);
    assert_eq!(hart.read(FFLAGS), Ok(INVALID));
}
