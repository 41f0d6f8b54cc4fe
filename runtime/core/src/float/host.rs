//! One interface to `f32` and `f64`.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float type of the host. Methods behave as those of the same name on `f64`.
pub trait Host:
    Copy
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// The number of bits in a normal significand.
    const PRECISION: u32;
    /// Positive zero.
    const ZERO: Self;
    /// The smallest normal number.
    const MIN_POSITIVE: Self;
    /// The largest finite number.
    const MAX: Self;
    /// From here up, no bit of an exact product lies below the smallest subnormal.
    const MIN_PRODUCT: Self;

    /// The value with this encoding.
    fn from_bits(bits: u64) -> Self;
    /// The encoding.
    fn to_bits(self) -> u64;
    /// The value nearest to `value`.
    fn from_i64(value: i64) -> Self;
    /// The value nearest to `value`.
    fn from_f64(value: f64) -> Self;
    /// The same value in double precision.
    fn to_f64(self) -> f64;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// `self * b + c`, rounded once.
    fn mul_add(self, b: Self, c: Self) -> Self;
    /// Whether this is a NaN.
    fn is_nan(self) -> bool;

    /// Whether the magnitude is in `min..=max`, by one integer comparison.
    #[inline(always)]
    fn is_within(self, min: Self, max: Self) -> bool {
        self.abs().to_bits().wrapping_sub(min.to_bits()) <= max.to_bits() - min.to_bits()
    }
}

macro_rules! host {
    ($float:ident, $bits:ident) => {
        impl Host for $float {
            const PRECISION: u32 = $float::MANTISSA_DIGITS;
            const ZERO: Self = 0.0;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const MAX: Self = $float::MAX;
            const MIN_PRODUCT: Self = $float::MIN_POSITIVE * (4u64 << Self::PRECISION) as $float;

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                $float::from_bits(bits as $bits)
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                $float::to_bits(self).into()
            }

            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                $float::sqrt(self)
            }

            #[inline(always)]
            fn mul_add(self, b: Self, c: Self) -> Self {
                $float::mul_add(self, b, c)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }
        }
    };
}

host!(f32, u32);
host!(f64, u64);
