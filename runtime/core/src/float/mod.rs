//! IEEE 754 binary floating point on bit patterns, exact in value and flags.
//!
//! `rounding` is one of the rounding constants; any other value means [`NEAREST_EVEN`]. Operations
//! add exceptions to `flags` and never clear one. Tininess is detected after rounding, and every
//! NaN result is the positive quiet NaN with no payload.
//!
//! An operation on [`F32`] or [`F64`] takes the first of three routes that applies:
//!
//! 1. `fast`, inlined: the host's result, when it can raise no new flag. Callers get this route
//!    by passing the flags accrued so far, because [`INEXACT`] is nearly always among them.
//! 2. `residual`: the host's result, corrected by the sign of its rounding error.
//! 3. `soft`: integer arithmetic, which also serves the other formats.
//!
//! The first two need the host's unit as Rust expects it: rounding to nearest, subnormals kept.

mod encoding;
mod fast;
mod format;
mod host;
mod residual;
mod rounding;
mod significand;
mod soft;

use std::cmp::Ordering;

use encoding::{Class, negate, unpack};
pub use format::{F16, F32, F64, F80, F128, Format};

/// Rounds to the nearest value, and a tie to the even one.
pub const NEAREST_EVEN: u8 = 0;
/// Rounds toward positive infinity.
pub const UP: u8 = 1;
/// Rounds toward negative infinity.
pub const DOWN: u8 = 2;
/// Rounds toward zero.
pub const TOWARD_ZERO: u8 = 3;
/// Rounds to the nearest value, and a tie away from zero.
pub const NEAREST_AWAY: u8 = 4;

/// The flag for a result that was rounded.
pub const INEXACT: u8 = 1;
/// The flag for a result that is both tiny and inexact.
pub const UNDERFLOW: u8 = 2;
/// The flag for a result too large for its format.
pub const OVERFLOW: u8 = 4;
/// The flag for an exact infinity from finite operands.
pub const DIVIDE_BY_ZERO: u8 = 8;
/// The flag for an operation with no meaningful result, or a signalling NaN operand.
pub const INVALID: u8 = 16;

/// A result and the flags it raises. Returning both in registers keeps the caller's flags out of
/// memory, where their address would stop an interpreter's handler from ending in a tail call.
type Flagged<T> = (T, u8);

#[inline(always)]
fn accrue<T>((value, raised): Flagged<T>, flags: &mut u8) -> T {
    *flags |= raised;
    value
}

/// `a + b`.
#[inline(always)]
pub fn add<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: &mut u8) -> F::Bits {
    match fast::add::<F>(rounding, a, b, *flags) {
        Some(sum) => sum,
        None => accrue(residual::add::<F>(rounding, a, b), flags),
    }
}

/// `a - b`.
#[inline(always)]
pub fn sub<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: &mut u8) -> F::Bits {
    add::<F>(rounding, a, negate::<F>(b), flags)
}

/// `a * b`.
#[inline(always)]
pub fn mul<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: &mut u8) -> F::Bits {
    match fast::mul::<F>(rounding, a, b, *flags) {
        Some(product) => product,
        None => accrue(residual::mul::<F>(rounding, a, b), flags),
    }
}

/// `a / b`.
#[inline(always)]
pub fn div<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: &mut u8) -> F::Bits {
    match fast::div::<F>(rounding, a, b, *flags) {
        Some(quotient) => quotient,
        None => accrue(residual::div::<F>(rounding, a, b), flags),
    }
}

/// `a - n * b`, where `n` is the integer nearest to `a / b`. It is exact, whatever the rounding.
#[inline(always)]
pub fn rem<F: Format>(_rounding: u8, a: F::Bits, b: F::Bits, flags: &mut u8) -> F::Bits {
    accrue(soft::rem::<F>(a, b), flags)
}

/// The square root of `a`.
#[inline(always)]
pub fn sqrt<F: Format>(rounding: u8, a: F::Bits, flags: &mut u8) -> F::Bits {
    match fast::sqrt::<F>(rounding, a, *flags) {
        Some(root) => root,
        None => accrue(residual::sqrt::<F>(rounding, a), flags),
    }
}

/// `a * b + c`, rounded once. Infinity times zero is invalid even if `c` is a quiet NaN.
#[inline(always)]
pub fn mul_add<F: Format>(
    rounding: u8,
    a: F::Bits,
    b: F::Bits,
    c: F::Bits,
    flags: &mut u8,
) -> F::Bits {
    match fast::mul_add::<F>(rounding, a, b, c, *flags) {
        Some(sum) => sum,
        None => accrue(residual::mul_add::<F>(rounding, a, b, c), flags),
    }
}

/// Rounds `a` to an integral value, which is inexact if it differs from `a`.
#[inline(always)]
pub fn round<F: Format>(rounding: u8, a: F::Bits, flags: &mut u8) -> F::Bits {
    let rounded = match fast::round::<F>(rounding, a) {
        Some(rounded) => rounded,
        None => soft::round::<F>(rounding, a),
    };
    accrue(rounded, flags)
}

/// Converts `a` to another format.
#[inline(always)]
pub fn convert<From: Format, To: Format>(rounding: u8, a: From::Bits, flags: &mut u8) -> To::Bits {
    match fast::convert::<From, To>(rounding, a, *flags) {
        Some(converted) => converted,
        None => accrue(soft::convert::<From, To>(rounding, a), flags),
    }
}

/// Converts a signed integer.
#[inline(always)]
pub fn from_signed<F: Format>(rounding: u8, value: i64, flags: &mut u8) -> F::Bits {
    match fast::from_signed::<F>(rounding, value, *flags) {
        Some(converted) => converted,
        None => {
            let converted = soft::from_integer::<F>(rounding, value < 0, value.unsigned_abs());
            accrue(converted, flags)
        }
    }
}

/// Converts an unsigned integer.
#[inline(always)]
pub fn from_unsigned<F: Format>(rounding: u8, value: u64, flags: &mut u8) -> F::Bits {
    match i64::try_from(value) {
        Ok(value) => from_signed::<F>(rounding, value, flags),
        Err(_) => accrue(soft::from_integer::<F>(rounding, false, value), flags),
    }
}

/// Rounds `a` to a signed integer of `width` bits, from 1 to 64.
///
/// A value out of range saturates and raises only [`INVALID`]; a NaN counts as positive infinity.
#[inline(always)]
pub fn to_signed<F: Format>(rounding: u8, a: F::Bits, width: u32, flags: &mut u8) -> i64 {
    let max = i64::MAX >> (64 - width);
    to_integer::<F>(rounding, a, !max, max as u64, flags) as i64
}

/// Rounds `a` to an unsigned integer of `width` bits, from 1 to 64.
///
/// A value out of range saturates and raises only [`INVALID`]; a NaN counts as positive infinity.
#[inline(always)]
pub fn to_unsigned<F: Format>(rounding: u8, a: F::Bits, width: u32, flags: &mut u8) -> u64 {
    to_integer::<F>(rounding, a, 0, u64::MAX >> (64 - width), flags)
}

#[inline(always)]
fn to_integer<F: Format>(rounding: u8, a: F::Bits, min: i64, max: u64, flags: &mut u8) -> u64 {
    let converted = match fast::to_integer::<F>(rounding, a) {
        Some((value, raised)) if value >= min && i128::from(value) <= i128::from(max) => {
            (value as u64, raised)
        }
        _ => soft::to_integer::<F>(rounding, a, min, max),
    };
    accrue(converted, flags)
}

/// `a == b`. Only a signalling NaN is invalid.
#[inline(always)]
pub fn eq<F: Format>(a: F::Bits, b: F::Bits, flags: &mut u8) -> bool {
    match fast::ordered::<F>(a, b) {
        Some((a, b)) => a == b,
        None => accrue(soft::compare::<F>(a, b), flags) == Some(Ordering::Equal),
    }
}

/// `a < b`. Any NaN is invalid.
#[inline(always)]
pub fn lt<F: Format>(a: F::Bits, b: F::Bits, flags: &mut u8) -> bool {
    match fast::ordered::<F>(a, b) {
        Some((a, b)) => a < b,
        None => compare_signaling::<F>(a, b, flags).is_some_and(Ordering::is_lt),
    }
}

/// `a <= b`. Any NaN is invalid.
#[inline(always)]
pub fn le<F: Format>(a: F::Bits, b: F::Bits, flags: &mut u8) -> bool {
    match fast::ordered::<F>(a, b) {
        Some((a, b)) => a <= b,
        None => compare_signaling::<F>(a, b, flags).is_some_and(Ordering::is_le),
    }
}

#[inline(always)]
fn compare_signaling<F: Format>(a: F::Bits, b: F::Bits, flags: &mut u8) -> Option<Ordering> {
    let (order, _) = soft::compare::<F>(a, b);
    if order.is_none() {
        *flags |= INVALID;
    }
    order
}

/// Whether `a` is a NaN of either kind.
#[inline(always)]
pub fn is_nan<F: Format>(a: F::Bits) -> bool {
    match F::to_host(a) {
        Some(a) => host::Host::is_nan(a),
        None => matches!(unpack::<F>(a), Class::Nan { .. }),
    }
}

/// Whether `a` is a signalling NaN.
#[inline(always)]
pub fn is_signaling_nan<F: Format>(a: F::Bits) -> bool {
    matches!(unpack::<F>(a), Class::Nan { signaling: true })
}
