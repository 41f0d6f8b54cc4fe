//! The integers that the soft route computes in: the narrowest that serves each format.

use std::ops::{BitOr, Shl, Shr};

use super::super::wide::Wide;

/// An unsigned integer. Callers leave room for every result.
pub trait Significand:
    Copy + Ord + BitOr<Output = Self> + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
    /// The number of bits.
    const BITS: u32;
    /// Zero.
    const ZERO: Self;

    /// The same value in this type.
    fn from_u128(value: u128) -> Self;
    /// The low 128 bits.
    fn to_u128(self) -> u128;
    /// The number of bits up to the highest set one.
    fn length(self) -> u32;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The product.
    fn times(self, other: Self) -> Self;
    /// The quotient and the remainder.
    fn divided_by(self, divisor: Self) -> (Self, Self);
    /// The square root, rounded down.
    fn root(self) -> Self;

    /// Sets the lowest bit if `lost`, so that rounding can tell that the value is not exact.
    #[inline]
    fn sticky(self, lost: bool) -> Self {
        self | Self::from_u128(lost.into())
    }

    /// Shifts right by any count, and sets the lowest bit if a set bit falls off.
    #[inline]
    fn shift_right_sticky(self, count: u32) -> Self {
        let count = count.min(Self::BITS - 1);
        let kept = self >> count;
        kept.sticky(kept << count != self)
    }
}

macro_rules! primitive {
    ($integer:ident) => {
        impl Significand for $integer {
            const BITS: u32 = $integer::BITS;
            const ZERO: Self = 0;

            #[inline]
            fn from_u128(value: u128) -> Self {
                value as $integer
            }

            #[inline]
            fn to_u128(self) -> u128 {
                self.into()
            }

            #[inline]
            fn length(self) -> u32 {
                $integer::BITS - self.leading_zeros()
            }

            #[inline]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline]
            fn minus(self, other: Self) -> Self {
                self - other
            }

            #[inline]
            fn times(self, other: Self) -> Self {
                self * other
            }

            #[inline]
            fn divided_by(self, divisor: Self) -> (Self, Self) {
                (self / divisor, self % divisor)
            }

            #[inline]
            fn root(self) -> Self {
                self.isqrt()
            }
        }
    };
}

primitive!(u64);
primitive!(u128);

impl Significand for Wide<4> {
    const BITS: u32 = Self::BITS;
    const ZERO: Self = Self::ZERO;

    #[inline]
    fn from_u128(value: u128) -> Self {
        value.into()
    }

    #[inline]
    fn to_u128(self) -> u128 {
        self.low()
    }

    #[inline]
    fn length(self) -> u32 {
        Self::BITS - self.leading_zeros()
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    #[inline]
    fn divided_by(self, divisor: Self) -> (Self, Self) {
        self.divide(divisor)
    }

    fn root(self) -> Self {
        // Newton's method descends to the root from the overestimate that the top bits give.
        let scale = self.length().saturating_sub(128).div_ceil(2);
        let mut root = Self::from((self >> (2 * scale)).low().isqrt() + 1) << scale;
        loop {
            root = root.plus(self.divide(root).0) >> 1;
            if root.times(root) <= self {
                return root;
            }
        }
    }
}
