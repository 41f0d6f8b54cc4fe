//! The inlined route: the host's result, or `None` where that or the flags might be wrong.

use std::hint::cold_path;

use super::host::Host;
use super::{DOWN, Flagged, Format, INEXACT, NEAREST_AWAY, NEAREST_EVEN, TOWARD_ZERO, UP};

/// Whether the host rounds as asked, and it no longer matters if it had to.
#[inline(always)]
fn host_may_round(rounding: u8, flags: u8) -> bool {
    rounding == NEAREST_EVEN && flags & INEXACT != 0
}

/// Whether a result neither overflowed nor underflowed. The smallest normal may have been tiny.
#[inline(always)]
fn is_safely_normal<H: Host>(result: H) -> bool {
    result.is_within(H::from_bits(H::MIN_POSITIVE.to_bits() + 1), H::MAX)
}

/// `result`, if it is safely normal or a zero that did not come from underflow.
#[inline(always)]
fn checked<F: Format>(result: F::Host, zero_is_exact: impl FnOnce() -> bool) -> Option<F::Bits> {
    if is_safely_normal(result) {
        return Some(F::from_host(result));
    }
    cold_path();
    (result == F::Host::ZERO && zero_is_exact()).then_some(F::from_host(result))
}

#[inline(always)]
pub fn add<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: u8) -> Option<F::Bits> {
    let sum = F::to_host(a)? + F::to_host(b)?;
    // A tiny sum is exact, so it cannot underflow.
    let is_safe = sum.is_within(F::Host::ZERO, F::Host::MAX);
    (host_may_round(rounding, flags) && is_safe).then_some(F::from_host(sum))
}

#[inline(always)]
pub fn mul<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: u8) -> Option<F::Bits> {
    let (a, b, zero) = (F::to_host(a)?, F::to_host(b)?, F::Host::ZERO);
    if !host_may_round(rounding, flags) {
        return None;
    }
    checked::<F>(a * b, || a == zero || b == zero)
}

#[inline(always)]
pub fn div<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, flags: u8) -> Option<F::Bits> {
    let (a, b, zero) = (F::to_host(a)?, F::to_host(b)?, F::Host::ZERO);
    if !host_may_round(rounding, flags) {
        return None;
    }
    checked::<F>(a / b, || a == zero)
}

#[inline(always)]
pub fn sqrt<F: Format>(rounding: u8, a: F::Bits, flags: u8) -> Option<F::Bits> {
    let a = F::to_host(a)?;
    (host_may_round(rounding, flags) && a >= F::Host::ZERO).then_some(F::from_host(a.sqrt()))
}

#[inline(always)]
pub fn mul_add<F: Format>(
    rounding: u8,
    a: F::Bits,
    b: F::Bits,
    c: F::Bits,
    flags: u8,
) -> Option<F::Bits> {
    let (a, b, c) = (F::to_host(a)?, F::to_host(b)?, F::to_host(c)?);
    if !host_may_round(rounding, flags) {
        return None;
    }
    // Baseline x86-64 makes this a call, which picks the host's fused instruction at run time.
    checked::<F>(a.mul_add(b, c), || {
        a == F::Host::ZERO || b == F::Host::ZERO || c.abs() >= F::Host::MIN_PRODUCT
    })
}

#[inline(always)]
pub fn convert<From: Format, To: Format>(
    rounding: u8,
    a: From::Bits,
    flags: u8,
) -> Option<To::Bits> {
    let a = From::to_host(a)?.to_f64();
    let converted = To::Host::from_f64(a);
    let is_safe =
        converted.to_f64() == a || host_may_round(rounding, flags) && is_safely_normal(converted);
    (To::IS_NATIVE && is_safe).then_some(To::from_host(converted))
}

#[inline(always)]
pub fn from_signed<F: Format>(rounding: u8, value: i64, flags: u8) -> Option<F::Bits> {
    let exact = 1 << F::Host::PRECISION;
    let is_safe = (-exact..exact).contains(&value) || host_may_round(rounding, flags);
    (F::IS_NATIVE && is_safe).then_some(F::from_host(F::Host::from_i64(value)))
}

#[inline(always)]
pub fn to_integer<F: Format>(rounding: u8, a: F::Bits) -> Option<Flagged<i64>> {
    let a = F::to_host(a)?.to_f64();
    let truncated = (a.abs() < -(i64::MIN as f64)).then_some(a as i64)?;
    let fraction = a - truncated as f64;
    let raised = if fraction == 0.0 { 0 } else { INEXACT };
    // Casts in compiled programs truncate, so that mode goes ahead of the jump table.
    if rounding == TOWARD_ZERO {
        return Some((truncated, raised));
    }
    let (up, down) = match rounding {
        UP => (fraction > 0.0, false),
        DOWN => (false, fraction < 0.0),
        _ if rounding == NEAREST_AWAY || truncated & 1 != 0 => (fraction >= 0.5, fraction <= -0.5),
        _ => (fraction > 0.5, fraction < -0.5),
    };
    Some((truncated + i64::from(up) - i64::from(down), raised))
}

#[inline(always)]
pub fn round<F: Format>(rounding: u8, a: F::Bits) -> Option<Flagged<F::Bits>> {
    let (integer, raised) = to_integer::<F>(rounding, a)?;
    let rounded = F::from_host(F::Host::from_i64(integer));
    // A zero result keeps the operand's sign.
    Some((F::from_u128(rounded.into() | a.into() & F::SIGN), raised))
}

/// The operands as host values, if neither is a NaN.
#[inline(always)]
pub fn ordered<F: Format>(a: F::Bits, b: F::Bits) -> Option<(F::Host, F::Host)> {
    let (a, b) = (F::to_host(a)?, F::to_host(b)?);
    (!a.is_nan() && !b.is_nan()).then_some((a, b))
}
