//! The operators of nML that Rust lacks, on values of any width.
//!
//! A value of `width` bits is kept in the low bits of a word, with zeros above. So are results.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use super::Wide;

/// An unsigned integer type that holds values.
#[allow(missing_docs)]
pub trait Word:
    Copy
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    const ZERO: Self;
    fn from_u32(value: u32) -> Self;
    fn low_u32(self) -> u32;
    fn wrapping_neg(self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn checked_div(self, divisor: Self) -> Option<Self>;
    fn checked_rem(self, divisor: Self) -> Option<Self>;
}

macro_rules! word_methods {
    () => {
        #[inline(always)]
        fn wrapping_neg(self) -> Self {
            self.wrapping_neg()
        }

        #[inline(always)]
        fn wrapping_mul(self, other: Self) -> Self {
            self.wrapping_mul(other)
        }

        #[inline(always)]
        fn checked_div(self, divisor: Self) -> Option<Self> {
            self.checked_div(divisor)
        }

        #[inline(always)]
        fn checked_rem(self, divisor: Self) -> Option<Self> {
            self.checked_rem(divisor)
        }
    };
}

macro_rules! words {
    ($($ty:ty)*) => {$(
        impl Word for $ty {
            const BITS: u32 = <$ty>::BITS;
            const ZERO: Self = 0;

            #[inline(always)]
            fn from_u32(value: u32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn low_u32(self) -> u32 {
                self as u32
            }

            word_methods!();
        }
    )*};
}

words!(u8 u16 u32 u64 u128);

impl<const N: usize> Word for Wide<N> {
    const BITS: u32 = Self::BITS;
    const ZERO: Self = Self::ZERO;

    fn from_u32(value: u32) -> Self {
        u128::from(value).into()
    }

    fn low_u32(self) -> u32 {
        self.low() as u32
    }

    word_methods!();
}

#[inline(always)]
fn ones<W: Word>(width: u32) -> W {
    !W::ZERO >> (W::BITS - width)
}

#[inline(always)]
fn is_negative<W: Word>(value: W, width: u32) -> bool {
    value >> (width - 1) != W::ZERO
}

#[inline(always)]
fn negate_if<W: Word>(condition: bool, value: W, width: u32) -> W {
    if condition {
        value.wrapping_neg() & ones(width)
    } else {
        value
    }
}

/// Whether a two's complement number is negative, and its absolute value.
#[inline(always)]
pub fn sign_and_magnitude<W: Word>(value: W, width: u32) -> (bool, W) {
    let is_negative = is_negative(value, width);
    (is_negative, negate_if(is_negative, value, width))
}

/// Widens a value from `from` to `to` bits with copies of its top bit.
#[inline(always)]
pub fn sign_extend<W: Word>(value: W, from: u32, to: u32) -> W {
    if is_negative(value, from) {
        value | (ones::<W>(to) ^ ones(from))
    } else {
        value
    }
}

/// Compares two's complement numbers.
#[inline(always)]
pub fn less_signed<W: Word>(a: W, b: W, width: u32) -> bool {
    let sign = W::from_u32(1) << (width - 1);
    a ^ sign < b ^ sign
}

/// The quotient, which is all ones if the divisor is zero.
#[inline(always)]
pub fn divide<W: Word>(a: W, b: W, width: u32) -> W {
    a.checked_div(b).unwrap_or(ones(width))
}

/// The remainder, which is the dividend if the divisor is zero.
#[inline(always)]
pub fn remainder<W: Word>(a: W, b: W) -> W {
    a.checked_rem(b).unwrap_or(a)
}

/// The quotient of two's complement numbers, rounded toward zero.
#[inline(always)]
pub fn divide_signed<W: Word>(a: W, b: W, width: u32) -> W {
    let (a_is_negative, a) = sign_and_magnitude(a, width);
    let (b_is_negative, b) = sign_and_magnitude(b, width);
    negate_if(a_is_negative != b_is_negative, divide(a, b, width), width)
}

/// The remainder of [`divide_signed`], which has the sign of the dividend.
#[inline(always)]
pub fn remainder_signed<W: Word>(a: W, b: W, width: u32) -> W {
    let (is_negative, a) = sign_and_magnitude(a, width);
    let (_, b) = sign_and_magnitude(b, width);
    negate_if(is_negative, remainder(a, b), width)
}

/// `base` to the power of `exponent`, wrapping.
pub fn power<W: Word, E: Word>(mut base: W, mut exponent: E, width: u32) -> W {
    let mut result = W::from_u32(1);
    while exponent != E::ZERO {
        if exponent.low_u32() & 1 == 1 {
            result = result.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent = exponent >> 1;
    }
    result & ones(width)
}

/// A count for shifting or rotating `width` bits, which wraps at that width.
#[inline(always)]
pub fn count<C: Word>(count: C, width: u32) -> u32 {
    if C::BITS < u32::BITS {
        count.low_u32() % width
    } else {
        remainder(count, C::from_u32(width)).low_u32()
    }
}

/// Shifts right by less than the width, bringing in copies of the top bit.
#[inline(always)]
pub fn shift_right_signed<W: Word>(value: W, count: u32, width: u32) -> W {
    sign_extend(value >> count, width - count, width)
}

/// Rotates left by less than the width.
#[inline(always)]
pub fn rotate_left<W: Word>(value: W, count: u32, width: u32) -> W {
    (value << count | value >> ((width - count) % width)) & ones(width)
}

/// Rotates right by less than the width.
#[inline(always)]
pub fn rotate_right<W: Word>(value: W, count: u32, width: u32) -> W {
    rotate_left(value, (width - count) % width, width)
}

/// The bits from the position `low` upwards, which may lie past the top.
#[inline(always)]
pub fn from_position<W: Word, P: Word>(value: W, low: P) -> W {
    let is_small = P::BITS <= u32::BITS || low >> u32::BITS == P::ZERO;
    if is_small && low.low_u32() < W::BITS {
        value >> low.low_u32()
    } else {
        W::ZERO
    }
}
