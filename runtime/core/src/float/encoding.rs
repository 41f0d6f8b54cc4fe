//! Takes encodings apart and puts them together.

use super::Format;
use super::significand::Significand;

/// The value `significand * 2^exponent` with a sign. The significand is never zero.
#[derive(Clone, Copy)]
pub struct Number<S> {
    pub negative: bool,
    pub exponent: i32,
    pub significand: S,
}

impl<S: Significand> Number<S> {
    /// The exponent of the highest set bit.
    #[inline]
    pub fn top(self) -> i32 {
        self.exponent + self.significand.length() as i32 - 1
    }

    /// The same value with a significand of `length` bits, which is no fewer than it has.
    #[inline]
    pub fn widen(self, length: u32) -> Self {
        let shift = length - self.significand.length();
        Self {
            exponent: self.exponent - shift as i32,
            significand: self.significand << shift,
            ..self
        }
    }
}

/// What an encoding stands for.
#[derive(Clone, Copy)]
pub enum Class<S> {
    Zero { negative: bool },
    Finite(Number<S>),
    Infinite { negative: bool },
    Nan { signaling: bool },
}

impl<S> Class<S> {
    /// The sign, which a NaN does not have.
    #[inline]
    pub fn is_negative(&self) -> bool {
        match *self {
            Self::Zero { negative }
            | Self::Finite(Number { negative, .. })
            | Self::Infinite { negative } => negative,
            Self::Nan { .. } => false,
        }
    }
}

#[inline(always)]
pub fn unpack<F: Format>(bits: F::Bits) -> Class<F::Work> {
    let bits: u128 = bits.into();
    let negative = bits & F::SIGN != 0;
    let field = ((bits & (F::SIGN - 1)) >> F::FRACTION) as i32;
    let mut significand = bits & ((1 << F::FRACTION) - 1);
    let integer_bit = 1 << (F::PRECISION - 1);
    if field != 0 {
        if stores_integer_bit::<F>() && significand & integer_bit == 0 {
            return Class::Nan { signaling: true };
        }
        significand |= integer_bit;
    }
    if field == (1 << F::EXPONENT) - 1 {
        if significand == integer_bit {
            return Class::Infinite { negative };
        }
        let signaling = significand & integer_bit >> 1 == 0;
        return Class::Nan { signaling };
    }
    if significand == 0 {
        return Class::Zero { negative };
    }
    Class::Finite(Number {
        negative,
        exponent: F::MIN_EXPONENT + field.max(1) - F::PRECISION as i32,
        significand: F::Work::from_u128(significand),
    })
}

/// Encodes the value that is `rank` steps from zero. The rank is the exponent field followed by the
/// fraction without its integer bit, so a carry out of the fraction gives the next binade.
#[inline]
pub fn pack<F: Format>(negative: bool, rank: u128) -> F::Bits {
    let sign = if negative { F::SIGN } else { 0 };
    if !stores_integer_bit::<F>() {
        return F::from_u128(sign | rank);
    }
    let point = F::PRECISION - 1;
    let (field, fraction) = (rank >> point, rank & ((1 << point) - 1));
    F::from_u128(sign | field << F::FRACTION | u128::from(field != 0) << point | fraction)
}

#[inline(always)]
pub fn negate<F: Format>(bits: F::Bits) -> F::Bits {
    F::from_u128(bits.into() ^ F::SIGN)
}

#[inline]
pub fn infinity_rank<F: Format>() -> u128 {
    ((1 << F::EXPONENT) - 1) << (F::PRECISION - 1)
}

#[inline]
pub fn quiet_nan<F: Format>() -> F::Bits {
    pack::<F>(false, infinity_rank::<F>() | 1 << (F::PRECISION - 2))
}

#[inline]
fn stores_integer_bit<F: Format>() -> bool {
    F::FRACTION == F::PRECISION
}
