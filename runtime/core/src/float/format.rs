//! The formats and their parameters.

use std::fmt::Debug;

use super::super::wide::Wide;
use super::host::Host;
use super::significand::Significand;

/// A binary format: a sign, then an exponent field, then a fraction field.
pub trait Format {
    /// The integer that holds a value's encoding.
    type Bits: Copy + Eq + Debug + Into<u128>;
    /// An integer with room for the product of two significands and four more bits.
    type Work: Significand;
    /// The host's type closest to this format. It is used only if the two are the same.
    type Host: Host;

    /// The width of the fraction field, with the integer bit if that is stored.
    const FRACTION: u32;
    /// The width of the exponent field.
    const EXPONENT: u32;
    /// The number of bits in a normal significand.
    const PRECISION: u32;

    /// The sign bit.
    const SIGN: u128 = 1 << (Self::EXPONENT + Self::FRACTION);
    /// The binary exponent of the smallest normal number.
    const MIN_EXPONENT: i32 = 2 - (1 << (Self::EXPONENT - 1));
    /// Whether the host computes in this format. An x87 unit does not: it rounds twice.
    const IS_NATIVE: bool = Self::PRECISION == Self::Host::PRECISION
        && !cfg!(all(target_arch = "x86", not(target_feature = "sse2")));

    /// Takes an encoding from the low bits of `bits`.
    fn from_u128(bits: u128) -> Self::Bits;

    /// The same value in the host's type, if the format is native.
    #[inline(always)]
    fn to_host(bits: Self::Bits) -> Option<Self::Host> {
        Self::IS_NATIVE.then_some(Self::Host::from_bits(bits.into() as u64))
    }

    /// The encoding of a host value, for a native format.
    #[inline(always)]
    fn from_host(value: Self::Host) -> Self::Bits {
        Self::from_u128(value.to_bits().into())
    }
}

macro_rules! formats {
    ($(
        $(#[$doc:meta])*
        $name:ident($bits:ty) {
            exponent: $exponent:literal,
            fraction: $fraction:literal,
            precision: $precision:literal,
            work: $work:ty,
            host: $host:ty
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Format for $name {
            type Bits = $bits;
            type Work = $work;
            type Host = $host;

            const FRACTION: u32 = $fraction;
            const EXPONENT: u32 = $exponent;
            const PRECISION: u32 = $precision;

            #[inline(always)]
            fn from_u128(bits: u128) -> $bits {
                (bits & (Self::SIGN | (Self::SIGN - 1))) as $bits
            }
        }
    )*};
}

formats! {
    /// Half precision, binary16.
    F16(u16) { exponent: 5, fraction: 10, precision: 11, work: u64, host: f32 }

    /// Single precision, binary32.
    F32(u32) { exponent: 8, fraction: 23, precision: 24, work: u64, host: f32 }

    /// Double precision, binary64.
    F64(u64) { exponent: 11, fraction: 52, precision: 53, work: u128, host: f64 }

    /// The x87 extended format, which stores its integer bit.
    ///
    /// As on the x87, an operand with a non-zero exponent and a clear integer bit acts as a
    /// signalling NaN, and one with a zero exponent and a set integer bit as a normal number.
    F80(u128) { exponent: 15, fraction: 64, precision: 64, work: Wide<4>, host: f64 }

    /// Quadruple precision, binary128.
    F128(u128) { exponent: 15, fraction: 112, precision: 113, work: Wide<4>, host: f64 }
}
