//! Real numbers without error, and their rounding as IEEE 754 defines it.

use std::cmp::Ordering;

use nml_runtime::float::{DOWN, INEXACT, NEAREST_AWAY, OVERFLOW, TOWARD_ZERO, UNDERFLOW, UP};
use num_bigint::{BigInt, BigUint, Sign};

use crate::layout::Layout;

/// `numerator / denominator * 2^exponent`, or the square root of that.
#[derive(Clone)]
pub struct Exact {
    numerator: BigInt,
    denominator: BigUint,
    exponent: i64,
    is_root: bool,
}

impl Exact {
    pub fn new(numerator: impl Into<BigInt>, exponent: i64) -> Self {
        Self {
            numerator: numerator.into(),
            denominator: 1u8.into(),
            exponent,
            is_root: false,
        }
    }

    pub fn sign(&self) -> Sign {
        self.numerator.sign()
    }

    /// Like the three operations after it, takes values that came from no division or root.
    pub fn plus(&self, other: &Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        let aligned = |value: &Self| &value.numerator << (value.exponent - exponent);
        Self::new(aligned(self) + aligned(other), exponent)
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::new(
            &self.numerator * &other.numerator,
            self.exponent + other.exponent,
        )
    }

    pub fn over(&self, other: &Self) -> Self {
        let sign = self.sign() * other.sign();
        Self {
            numerator: BigInt::from_biguint(sign, self.numerator.magnitude().clone()),
            denominator: other.numerator.magnitude().clone(),
            exponent: self.exponent - other.exponent,
            is_root: false,
        }
    }

    pub fn root(&self) -> Self {
        Self {
            is_root: true,
            ..self.clone()
        }
    }

    /// Rounds to a count of `2^unit`, and says whether that was inexact.
    pub fn count(&self, rounding: u8, unit: i64) -> (BigInt, u8) {
        let (halves, is_exact) = self.floor(unit - 1);
        let is_half_or_more = halves.bit(0);
        let is_inexact = is_half_or_more || !is_exact;
        let below = halves >> 1u8;
        let takes_above = match rounding {
            UP => is_inexact && self.sign() == Sign::Plus,
            DOWN => is_inexact && self.sign() == Sign::Minus,
            TOWARD_ZERO => false,
            NEAREST_AWAY => is_half_or_more,
            _ => is_half_or_more && (!is_exact || below.bit(0)),
        };
        let count = BigInt::from_biguint(self.sign(), below + u8::from(takes_above));
        (count, if is_inexact { INEXACT } else { 0 })
    }

    /// The encoding and flags of a value other than zero.
    pub fn encode(&self, rounding: u8, layout: Layout) -> (u128, u8) {
        let negative = self.sign() == Sign::Minus;
        let precision = i64::from(layout.precision);
        let unit = self.log2() + 1 - precision;
        let (unbounded, inexact) = self.count(rounding, unit);
        let length = unbounded.bits() as i64;
        let field = unit + length - 1 + layout.bias;
        let magnitude = |count: BigInt| u128::try_from(count.magnitude()).unwrap();

        if field >= layout.special_field() {
            let bits = match (rounding, negative) {
                (TOWARD_ZERO, _) | (UP, true) | (DOWN, false) => {
                    layout.join(negative, layout.special_field() - 1, u128::MAX)
                }
                _ => layout.join(negative, layout.special_field(), 0),
            };
            return (bits, OVERFLOW | INEXACT);
        }
        if field >= 1 {
            let significand = magnitude(unbounded) >> (length - precision);
            return (layout.join(negative, field, significand), inexact);
        }
        let (count, inexact) = self.count(rounding, 2 - layout.bias - precision);
        let significand = magnitude(count);
        let field = i64::from(significand == layout.integer_bit());
        let flags = if inexact == 0 { 0 } else { UNDERFLOW | INEXACT };
        (layout.join(negative, field, significand), flags)
    }

    pub fn compare_with_zero(&self) -> Ordering {
        self.sign().cmp(&Sign::NoSign)
    }

    /// How many whole times `2^unit` fits in the magnitude, and whether nothing is left.
    fn floor(&self, unit: i64) -> (BigUint, bool) {
        let shift = self.exponent - if self.is_root { 2 * unit } else { unit };
        let numerator = self.numerator.magnitude() << shift.max(0);
        let quotient = (&numerator >> (-shift).max(0)) / &self.denominator;
        let (floor, power) = if self.is_root {
            let root = quotient.sqrt();
            (root.clone(), &root * &root)
        } else {
            (quotient.clone(), quotient)
        };
        (
            floor,
            (power * &self.denominator) << (-shift).max(0) == numerator,
        )
    }

    fn log2(&self) -> i64 {
        let estimate =
            self.exponent + self.numerator.bits() as i64 - self.denominator.bits() as i64;
        let unit = if self.is_root { estimate / 2 } else { estimate } - 2;
        unit + self.floor(unit).0.bits() as i64 - 1
    }
}
