//! The middle route: the host's result and its exact residual, whose sign tells whether and which
//! way it was rounded. Operands near the ends of the range go on to the soft route.

use super::host::Host;
use super::{DOWN, Flagged, Format, INEXACT, NEAREST_AWAY, TOWARD_ZERO, UP, soft};

#[cold]
#[inline(never)]
pub fn add<F: Format>(rounding: u8, a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    let on_host = || {
        let (sum, residual) = two_sum(F::to_host(a)?, F::to_host(b)?);
        correct::<F>(rounding, mid_range(sum)?, residual)
    };
    on_host().unwrap_or_else(|| soft::add::<F>(rounding, a, b))
}

#[cold]
#[inline(never)]
pub fn mul<F: Format>(rounding: u8, a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    let on_host = || {
        let (a, b) = (F::to_host(a)?, F::to_host(b)?);
        let product = mid_range(a * b)?;
        correct::<F>(rounding, product, a.mul_add(b, -product))
    };
    on_host().unwrap_or_else(|| soft::mul::<F>(rounding, a, b))
}

#[cold]
#[inline(never)]
pub fn div<F: Format>(rounding: u8, a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    let on_host = || {
        let (a, b) = (mid_range(F::to_host(a)?)?, F::to_host(b)?);
        // A positive divisor gives the remainder the sign of the quotient's error.
        let (a, b) = if b < F::Host::ZERO { (-a, -b) } else { (a, b) };
        let quotient = mid_range(a / b)?;
        correct::<F>(rounding, quotient, quotient.mul_add(-b, a))
    };
    on_host().unwrap_or_else(|| soft::div::<F>(rounding, a, b))
}

#[cold]
#[inline(never)]
pub fn sqrt<F: Format>(rounding: u8, a: F::Bits) -> Flagged<F::Bits> {
    let on_host = || {
        let a = mid_range(F::to_host(a)?)?;
        let root = mid_range(a.sqrt())?;
        correct::<F>(rounding, root, root.mul_add(-root, a))
    };
    on_host().unwrap_or_else(|| soft::sqrt::<F>(rounding, a))
}

#[cold]
#[inline(never)]
pub fn mul_add<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, c: F::Bits) -> Flagged<F::Bits> {
    let on_host = || {
        let (a, b, c) = (F::to_host(a)?, F::to_host(b)?, F::to_host(c)?);
        let (product, sum) = (mid_range(a * b)?, mid_range(a.mul_add(b, c))?);
        // Boldo and Muller's error of a fused multiply-add: only the last addition can round.
        let (addend, addend_residual) = two_sum(c, a.mul_add(b, -product));
        let (total, total_residual) = two_sum(product, addend);
        let residual = (mid_range(total)? - sum + total_residual) + addend_residual;
        correct::<F>(rounding, sum, residual)
    };
    on_host().unwrap_or_else(|| soft::mul_add::<F>(rounding, a, b, c))
}

/// The rounded sum, and its exact residual if it is finite.
#[inline(always)]
fn two_sum<H: Host>(a: H, b: H) -> (H, H) {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let sum = a + b;
    (sum, small - (sum - large))
}

/// `value`, if residuals at its scale cannot underflow and both its neighbours are finite.
#[inline(always)]
fn mid_range<H: Host>(value: H) -> Option<H> {
    let max = H::from_bits(H::MAX.to_bits() - 1);
    value.is_within(H::MIN_PRODUCT, max).then_some(value)
}

/// Rounds an exact result, given the nearest value and the side of it on which the result lies.
#[inline(always)]
fn correct<F: Format>(
    rounding: u8,
    nearest: F::Host,
    residual: F::Host,
) -> Option<Flagged<F::Bits>> {
    if residual == F::Host::ZERO {
        return Some((F::from_host(nearest), 0));
    }
    let negative = nearest < F::Host::ZERO;
    let is_short = negative == (residual < F::Host::ZERO);
    let rounds_away = match rounding {
        UP => !negative,
        DOWN => negative,
        TOWARD_ZERO => false,
        // The residual's sign does not reveal a tie.
        NEAREST_AWAY => return None,
        _ => !is_short,
    };
    let truncated = nearest.to_bits() - u64::from(!is_short);
    let rounded = truncated + u64::from(rounds_away);
    Some((F::from_u128(rounded.into()), INEXACT))
}
