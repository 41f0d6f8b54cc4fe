//! Rounds exact results into a format.

use super::encoding::{Class, Number, infinity_rank, pack, quiet_nan};
use super::significand::Significand;
use super::{
    DOWN, Flagged, Format, INEXACT, INVALID, NEAREST_AWAY, OVERFLOW, TOWARD_ZERO, UNDERFLOW, UP,
};

/// Rounds and encodes a result. A signalling NaN stands for an invalid operation.
///
/// A significand that ends in a sticky bit must be at least two bits longer than the precision.
#[inline(always)]
pub fn encode<F: Format>(rounding: u8, result: Class<impl Significand>) -> Flagged<F::Bits> {
    match result {
        Class::Zero { negative } => (pack::<F>(negative, 0), 0),
        Class::Finite(number) => encode_finite::<F>(rounding, number),
        Class::Infinite { negative } => (pack::<F>(negative, infinity_rank::<F>()), 0),
        Class::Nan { signaling } => (quiet_nan::<F>(), if signaling { INVALID } else { 0 }),
    }
}

#[inline]
fn encode_finite<F: Format>(rounding: u8, number: Number<impl Significand>) -> Flagged<F::Bits> {
    let point = F::PRECISION as i32 - 1;
    let top = number.top();
    let binade = top.max(F::MIN_EXPONENT);
    let (significand, mut raised) = count_units(rounding, number, binade - point);

    // The integer bit of a normal significand adds the last one to the exponent field.
    let field = (binade - F::MIN_EXPONENT).min(1 << F::EXPONENT) as u128;
    let mut rank = (field << point) + significand;
    if rank >= infinity_rank::<F>() {
        let stays_finite = truncates(rounding, number.negative);
        rank = infinity_rank::<F>() - u128::from(stays_finite);
        raised = OVERFLOW | INEXACT;
    } else if top < F::MIN_EXPONENT && raised != 0 {
        let (unbounded, _) = count_units(rounding, number, top - point);
        let carry = (unbounded >> F::PRECISION) as i32;
        if top + carry < F::MIN_EXPONENT {
            raised |= UNDERFLOW;
        }
    }
    (pack::<F>(number.negative, rank), raised)
}

/// The magnitude as a rounded count of `2^unit`, which must be below `2^126`.
#[inline(always)]
pub fn count_units(rounding: u8, number: Number<impl Significand>, unit: i32) -> Flagged<u128> {
    let quarters = match unit - 2 - number.exponent {
        shift @ 0.. => number
            .significand
            .shift_right_sticky(shift as u32)
            .to_u128(),
        shift => number.significand.to_u128() << -shift,
    };
    let bias = match rounding {
        _ if truncates(rounding, number.negative) => 0,
        UP | DOWN => 3,
        NEAREST_AWAY => 2,
        _ => 1 + (quarters >> 2 & 1),
    };
    let raised = if quarters & 3 == 0 { 0 } else { INEXACT };
    ((quarters + bias) >> 2, raised)
}

#[inline]
fn truncates(rounding: u8, negative: bool) -> bool {
    rounding == TOWARD_ZERO || rounding == if negative { UP } else { DOWN }
}
