//! Constant bit vectors of any width, and what each integer operator means on them.

use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive, Zero};

use crate::{BinaryOp, UnaryOp};

/// A bit vector. It has no sign: operators choose how to read it.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bits {
    width: u32,
    value: BigUint,
}

impl Bits {
    /// The low `width` bits of `value`.
    pub fn new(width: u32, value: impl Into<BigUint>) -> Self {
        let mut value = value.into();
        if value.bits() > u64::from(width) {
            value &= Self::ones(width).value;
        }
        Self { width, value }
    }

    /// The low `width` bits of `value` in two's complement.
    pub fn from_signed(width: u32, value: &BigInt) -> Self {
        let magnitude = Self::new(width, value.magnitude().clone());
        match value.sign() {
            Sign::Minus => magnitude.unary(UnaryOp::Negate),
            _ => magnitude,
        }
    }

    /// All bits clear.
    pub fn zero(width: u32) -> Self {
        Self {
            width,
            value: BigUint::zero(),
        }
    }

    /// All bits set.
    pub fn ones(width: u32) -> Self {
        Self {
            width,
            value: (BigUint::one() << width) - 1u8,
        }
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The value as an unsigned number.
    pub fn unsigned(&self) -> &BigUint {
        &self.value
    }

    /// The value in two's complement.
    pub fn signed(&self) -> BigInt {
        let value = BigInt::from(self.value.clone());
        if self.is_negative() {
            value - (BigInt::one() << self.width)
        } else {
            value
        }
    }

    /// The low 64 bits.
    pub fn low_u64(&self) -> u64 {
        self.value.iter_u64_digits().next().unwrap_or(0)
    }

    /// The low 128 bits.
    pub fn low_u128(&self) -> u128 {
        let high = self.value.iter_u64_digits().nth(1).unwrap_or(0);
        u128::from(high) << 64 | u128::from(self.low_u64())
    }

    /// The unsigned value, if it is below `limit`.
    pub fn below(&self, limit: u128) -> Option<u128> {
        self.value.to_u128().filter(|&value| value < limit)
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.value.is_zero()
    }

    /// Whether every bit is set.
    pub fn is_ones(&self) -> bool {
        self.value.count_ones() == u64::from(self.width)
    }

    /// Whether the top bit is set.
    pub fn is_negative(&self) -> bool {
        self.width > 0 && self.bit(self.width - 1)
    }

    /// Whether the bit at `position` is set.
    pub fn bit(&self, position: u32) -> bool {
        self.value.bit(position.into())
    }

    /// `width` bits from `low` upwards. Bits past the top read as zero.
    pub fn slice(&self, low: u32, width: u32) -> Self {
        Self::new(width, &self.value >> low)
    }

    /// These bits with `part` written from `low` upwards. Bits past the top are dropped.
    pub fn with_slice(&self, low: u32, part: &Self) -> Self {
        let old = self.slice(low, part.width);
        Self::new(self.width, &self.value ^ ((old.value ^ &part.value) << low))
    }

    /// These bits above those of `low`.
    pub fn concat(&self, low: &Self) -> Self {
        Self {
            width: self.width + low.width,
            value: &self.value << low.width | &low.value,
        }
    }

    /// The same number at another width, truncated if that is narrower.
    pub fn resize(&self, width: u32, signed: bool) -> Self {
        if signed {
            Self::from_signed(width, &self.signed())
        } else {
            self.slice(0, width)
        }
    }

    /// Applies a unary operator.
    pub fn unary(&self, op: UnaryOp) -> Self {
        let (width, value) = (self.width, &self.value);
        let reversed = |unit: u32| {
            (0..width / unit).fold(BigUint::zero(), |all, i| {
                all << unit | self.slice(i * unit, unit).value
            })
        };
        let result = match op {
            UnaryOp::Not => Self::ones(width).value ^ value,
            UnaryOp::Negate => (BigUint::one() << width) - value,
            UnaryOp::CountOnes => value.count_ones().into(),
            UnaryOp::LeadingZeros => (u64::from(width) - value.bits()).into(),
            UnaryOp::TrailingZeros => value.trailing_zeros().unwrap_or(width.into()).into(),
            UnaryOp::ReverseBits => reversed(1),
            UnaryOp::SwapBytes => reversed(8),
        };
        Self::new(width, result)
    }

    /// Applies a binary operator.
    pub fn binary(&self, op: BinaryOp, right: &Self) -> Self {
        let (width, a, b) = (self.width, &self.value, &right.value);
        let count = || (b % width).to_u32().unwrap_or(0);
        let unsigned = |value: BigUint| Self::new(width, value);
        let signed = |value: BigInt| Self::from_signed(width, &value);
        match op {
            BinaryOp::Add => unsigned(a + b),
            BinaryOp::Subtract => unsigned(a + right.unary(UnaryOp::Negate).value),
            BinaryOp::Multiply => unsigned(a * b),
            BinaryOp::DivideSigned if b.is_zero() && self.is_negative() => unsigned(BigUint::one()),
            BinaryOp::Divide | BinaryOp::DivideSigned if b.is_zero() => Self::ones(width),
            BinaryOp::Remainder | BinaryOp::RemainderSigned if b.is_zero() => self.clone(),
            BinaryOp::Divide => unsigned(a / b),
            BinaryOp::Remainder => unsigned(a % b),
            BinaryOp::DivideSigned => signed(self.signed() / right.signed()),
            BinaryOp::RemainderSigned => signed(self.signed() % right.signed()),
            BinaryOp::Power => unsigned(a.modpow(b, &(BigUint::one() << width))),
            BinaryOp::And => unsigned(a & b),
            BinaryOp::Or => unsigned(a | b),
            BinaryOp::Xor => unsigned(a ^ b),
            BinaryOp::ShiftLeft => unsigned(a << count()),
            BinaryOp::ShiftRight => unsigned(a >> count()),
            BinaryOp::ShiftRightSigned => signed(self.signed() >> count()),
            BinaryOp::RotateLeft => unsigned(a << count() | a >> (width - count())),
            BinaryOp::RotateRight => unsigned(a >> count() | a << (width - count())),
            BinaryOp::Equal => (a == b).into(),
            BinaryOp::Less => (a < b).into(),
            BinaryOp::LessSigned => (self.signed() < right.signed()).into(),
        }
    }
}

impl From<bool> for Bits {
    fn from(value: bool) -> Self {
        Self::new(1, u8::from(value))
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}:{}", self.value, self.width)
    }
}
