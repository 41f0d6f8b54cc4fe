//! Every operation in integer arithmetic, for any format and any operands.

use std::cmp::Ordering;

use super::encoding::Class::{self, Finite, Infinite, Nan, Zero};
use super::encoding::{Number, negate, unpack};
use super::rounding::{count_units, encode};
use super::significand::Significand;
use super::{DIVIDE_BY_ZERO, DOWN, Flagged, Format, INVALID, NEAREST_EVEN};

#[inline(never)]
pub fn add<F: Format>(rounding: u8, a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    encode::<F>(rounding, sum(rounding, unpack::<F>(a), unpack::<F>(b)))
}

#[inline(never)]
pub fn mul<F: Format>(rounding: u8, a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    encode::<F>(rounding, product(unpack::<F>(a), unpack::<F>(b)))
}

#[inline(never)]
pub fn mul_add<F: Format>(rounding: u8, a: F::Bits, b: F::Bits, c: F::Bits) -> Flagged<F::Bits> {
    let product = product(unpack::<F>(a), unpack::<F>(b));
    encode::<F>(rounding, sum(rounding, product, unpack::<F>(c)))
}

#[inline(never)]
pub fn div<F: Format>(rounding: u8, a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    let (a, b) = (unpack::<F>(a), unpack::<F>(b));
    let negative = a.is_negative() != b.is_negative();
    let quotient = match (a, b) {
        (Finite(a), Finite(b)) => {
            let (a, b) = (a.widen(2 * F::PRECISION + 2), b.widen(F::PRECISION));
            let (quotient, remainder) = a.significand.divided_by(b.significand);
            Finite(Number {
                negative,
                exponent: a.exponent - b.exponent,
                significand: quotient.sticky(remainder != F::Work::ZERO),
            })
        }
        (Nan { .. }, _) | (_, Nan { .. }) => propagate(a, b),
        (Zero { .. }, Zero { .. }) | (Infinite { .. }, Infinite { .. }) => invalid(),
        (Zero { .. }, _) | (_, Infinite { .. }) => Zero { negative },
        (Infinite { .. }, _) | (_, Zero { .. }) => Infinite { negative },
    };
    let (bits, raised) = encode::<F>(rounding, quotient);
    match (a, b) {
        (Finite(_), Zero { .. }) => (bits, DIVIDE_BY_ZERO),
        _ => (bits, raised),
    }
}

#[inline(never)]
pub fn rem<F: Format>(a: F::Bits, b: F::Bits) -> Flagged<F::Bits> {
    let (a, b) = (unpack::<F>(a), unpack::<F>(b));
    let remainder = match (a, b) {
        (Finite(a), Finite(b)) => {
            finite_remainder(a.widen(F::PRECISION), b.widen(F::PRECISION + 1))
        }
        (Nan { .. }, _) | (_, Nan { .. }) => propagate(a, b),
        (Infinite { .. }, _) | (_, Zero { .. }) => invalid(),
        (Zero { .. }, _) | (_, Infinite { .. }) => a,
    };
    encode::<F>(NEAREST_EVEN, remainder)
}

#[inline(never)]
pub fn sqrt<F: Format>(rounding: u8, a: F::Bits) -> Flagged<F::Bits> {
    let root = match unpack::<F>(a) {
        Finite(Number { negative: true, .. }) | Infinite { negative: true } => invalid(),
        Finite(a) => {
            // The last term makes the exponent even.
            let a = a.widen(2 * F::PRECISION + 3 + (a.top() & 1) as u32);
            let root = a.significand.root();
            Finite(Number {
                negative: false,
                exponent: a.exponent / 2,
                significand: root.sticky(root.times(root) != a.significand),
            })
        }
        special => special,
    };
    encode::<F>(rounding, root)
}

#[cold]
#[inline(never)]
pub fn round<F: Format>(rounding: u8, a: F::Bits) -> Flagged<F::Bits> {
    match unpack::<F>(a) {
        Finite(a) if a.exponent < 0 => {
            let (magnitude, raised) = count_units(rounding, a, 0);
            let (bits, _) = encode::<F>(rounding, exactly(a.negative, magnitude, 0));
            (bits, raised)
        }
        integral => encode::<F>(rounding, integral),
    }
}

#[cold]
#[inline(never)]
pub fn convert<From: Format, To: Format>(rounding: u8, a: From::Bits) -> Flagged<To::Bits> {
    encode::<To>(rounding, unpack::<From>(a))
}

#[cold]
#[inline(never)]
pub fn from_integer<F: Format>(rounding: u8, negative: bool, magnitude: u64) -> Flagged<F::Bits> {
    encode::<F>(rounding, exactly(negative, magnitude, 0))
}

/// Rounds to an integer in `min..=max`, and returns its two's complement.
#[cold]
#[inline(never)]
pub fn to_integer<F: Format>(rounding: u8, a: F::Bits, min: i64, max: u64) -> Flagged<u64> {
    let a = unpack::<F>(a);
    let (magnitude, raised) = match a {
        Zero { .. } => (0, 0),
        Finite(a) if a.top() < 64 => count_units(rounding, a, 0),
        _ => (u128::MAX, INVALID),
    };
    match a.is_negative() {
        false if magnitude > max.into() => (max, INVALID),
        false => (magnitude as u64, raised),
        true if magnitude > min.unsigned_abs().into() => (min as u64, INVALID),
        true => (magnitude.wrapping_neg() as u64, raised),
    }
}

/// The quiet comparison.
#[cold]
#[inline(never)]
pub fn compare<F: Format>(a: F::Bits, b: F::Bits) -> Flagged<Option<Ordering>> {
    let order = match (unpack::<F>(a), unpack::<F>(negate::<F>(b))) {
        (Infinite { negative: a }, Infinite { negative: b }) if a != b => Ordering::Equal,
        (a, minus_b) => match sum(NEAREST_EVEN, a, minus_b) {
            Nan { signaling } => return (None, if signaling { INVALID } else { 0 }),
            Zero { .. } => Ordering::Equal,
            difference if difference.is_negative() => Ordering::Less,
            _ => Ordering::Greater,
        },
    };
    (Some(order), 0)
}

/// The sum, with a sticky bit. `rounding` decides only the sign of a cancellation.
#[inline(always)]
fn sum<S: Significand>(rounding: u8, a: Class<S>, b: Class<S>) -> Class<S> {
    let opposed = a.is_negative() != b.is_negative();
    let cancelled = Zero {
        negative: rounding == DOWN,
    };
    match (a, b) {
        (Finite(a), Finite(b)) => {
            let (a, b) = (a.widen(S::BITS - 1), b.widen(S::BITS - 1));
            let (large, small) = match (a.exponent, a.significand).cmp(&(b.exponent, b.significand))
            {
                Ordering::Equal if opposed => return cancelled,
                Ordering::Less => (b, a),
                _ => (a, b),
            };
            let distance = large.exponent.abs_diff(small.exponent);
            let aligned = small.significand.shift_right_sticky(distance);
            let significand = if opposed {
                large.significand.minus(aligned)
            } else {
                large.significand.plus(aligned)
            };
            Finite(Number {
                significand,
                ..large
            })
        }
        (Nan { .. }, _) | (_, Nan { .. }) => propagate(a, b),
        (Infinite { .. }, Infinite { .. }) if opposed => invalid(),
        (Zero { .. }, Zero { .. }) if opposed => cancelled,
        (Infinite { .. }, _) | (_, Zero { .. }) => a,
        (Zero { .. }, _) | (_, Infinite { .. }) => b,
    }
}

/// The exact product.
#[inline(always)]
fn product<S: Significand>(a: Class<S>, b: Class<S>) -> Class<S> {
    let negative = a.is_negative() != b.is_negative();
    match (a, b) {
        (Finite(a), Finite(b)) => Finite(Number {
            negative,
            exponent: a.exponent + b.exponent,
            significand: a.significand.times(b.significand),
        }),
        (Nan { .. }, _) | (_, Nan { .. }) => propagate(a, b),
        (Zero { .. }, Infinite { .. }) | (Infinite { .. }, Zero { .. }) => invalid(),
        (Infinite { .. }, _) | (_, Infinite { .. }) => Infinite { negative },
        (Zero { .. }, _) | (_, Zero { .. }) => Zero { negative },
    }
}

/// The remainder, for a `b` whose significand is one bit longer than that of `a`.
fn finite_remainder<S: Significand>(a: Number<S>, b: Number<S>) -> Class<S> {
    let Ok(mut distance) = u32::try_from(a.exponent - b.exponent) else {
        return Finite(a);
    };
    // Reducing by twice the divisor keeps the parity of the quotient, which settles a tie.
    let divisor = b.significand;
    let modulus = divisor << 1;
    let mut rest = a.significand;
    while distance > 0 {
        let step = distance.min(S::BITS - modulus.length());
        (_, rest) = (rest << step).divided_by(modulus);
        distance -= step;
    }
    let is_odd = rest >= divisor;
    if is_odd {
        rest = rest.minus(divisor);
    }
    let excess = divisor.minus(rest);
    if excess < rest || excess == rest && is_odd {
        exactly(!a.negative, excess, b.exponent)
    } else {
        exactly(a.negative, rest, b.exponent)
    }
}

#[inline]
fn exactly<S: Significand>(negative: bool, significand: S, exponent: i32) -> Class<S> {
    if significand == S::ZERO {
        return Zero { negative };
    }
    Finite(Number {
        negative,
        exponent,
        significand,
    })
}

/// The result when an operand is a NaN.
#[inline]
fn propagate<S>(a: Class<S>, b: Class<S>) -> Class<S> {
    let signals = |operand| matches!(operand, Nan { signaling: true });
    Nan {
        signaling: signals(a) || signals(b),
    }
}

#[inline]
fn invalid<S>() -> Class<S> {
    Nan { signaling: true }
}
