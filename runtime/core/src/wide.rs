//! Unsigned integers wider than `u128`.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

/// An unsigned integer of `64 * N` bits, least significant limb first.
///
/// Methods behave as those of the same name on `u128`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C)]
pub struct Wide<const N: usize>(pub [u64; N]);

impl<const N: usize> Wide<N> {
    /// The number of bits.
    pub const BITS: u32 = 64 * N as u32;
    /// The value with no bit set.
    pub const ZERO: Self = Self([0; N]);

    /// The value whose low `width` bits are set.
    pub const fn mask(width: u32) -> Self {
        let mut limbs = [0; N];
        let mut index = 0;
        while index < N {
            let remaining = width.saturating_sub(64 * index as u32);
            limbs[index] = !u64::MAX.unbounded_shl(remaining);
            index += 1;
        }
        Self(limbs)
    }

    /// The low 128 bits.
    pub fn low(self) -> u128 {
        u128::from(self.limb(1)) << 64 | u128::from(self.limb(0))
    }

    /// Truncates or zero-extends to `M` limbs.
    pub fn resize<const M: usize>(self) -> Wide<M> {
        Wide::from_fn(|index| self.limb(index))
    }

    /// The low bits of the sum.
    pub fn wrapping_add(self, other: Self) -> Self {
        self.add_with_carry(other, false)
    }

    /// The low bits of the difference.
    pub fn wrapping_sub(self, other: Self) -> Self {
        self.add_with_carry(!other, true)
    }

    /// The two's complement.
    pub fn wrapping_neg(self) -> Self {
        Self::ZERO.wrapping_sub(self)
    }

    /// The low bits of the product.
    pub fn wrapping_mul(self, other: Self) -> Self {
        let mut product = [0; N];
        for (offset, factor) in self.0.into_iter().enumerate() {
            let mut carry = 0;
            for (sum, limb) in product[offset..].iter_mut().zip(other.0) {
                (*sum, carry) = factor.carrying_mul_add(limb, *sum, carry);
            }
        }
        Self(product)
    }

    /// The quotient, or `None` if `divisor` is zero.
    pub fn checked_div(self, divisor: Self) -> Option<Self> {
        (divisor != Self::ZERO).then(|| self.divide(divisor).0)
    }

    /// The remainder, or `None` if `divisor` is zero.
    pub fn checked_rem(self, divisor: Self) -> Option<Self> {
        (divisor != Self::ZERO).then(|| self.divide(divisor).1)
    }

    /// The number of set bits.
    pub fn count_ones(self) -> u32 {
        self.0.into_iter().map(u64::count_ones).sum()
    }

    /// The number of clear bits above the highest set one.
    pub fn leading_zeros(self) -> u32 {
        Self::BITS - self.significant_bits()
    }

    /// The number of clear bits below the lowest set one.
    pub fn trailing_zeros(self) -> u32 {
        match self.0.iter().position(|&limb| limb != 0) {
            Some(index) => 64 * index as u32 + self.0[index].trailing_zeros(),
            None => Self::BITS,
        }
    }

    /// The bits in reverse order.
    pub fn reverse_bits(self) -> Self {
        Self::from_fn(|index| self.0[N - 1 - index].reverse_bits())
    }

    /// The bytes in reverse order.
    pub fn swap_bytes(self) -> Self {
        Self::from_fn(|index| self.0[N - 1 - index].swap_bytes())
    }

    /// The quotient and remainder for a divisor that is not zero.
    pub(super) fn divide(self, divisor: Self) -> (Self, Self) {
        // Rounding the divisor's leading bits up keeps every estimate low, so no step is undone,
        // and each still clears about 64 bits of the remainder.
        let divisor_scale = divisor.significant_bits().saturating_sub(64);
        let divisor_top = (divisor >> divisor_scale).low() + u128::from(divisor_scale > 0);
        let (mut quotient, mut remainder) = (Self::ZERO, self);
        while remainder >= divisor {
            let excess = remainder.significant_bits().saturating_sub(128);
            let scale = excess.max(divisor_scale);
            let estimate = ((remainder >> scale).low() / divisor_top).max(1);
            let step = Self::from(estimate) << (scale - divisor_scale);
            quotient = quotient.wrapping_add(step);
            remainder = remainder.wrapping_sub(step.wrapping_mul(divisor));
        }
        (quotient, remainder)
    }

    fn from_fn(limb: impl FnMut(usize) -> u64) -> Self {
        Self(std::array::from_fn(limb))
    }

    /// Limbs out of range read as zero.
    fn limb(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn significant_bits(self) -> u32 {
        match self.0.iter().rposition(|&limb| limb != 0) {
            Some(index) => 64 * (index as u32 + 1) - self.0[index].leading_zeros(),
            None => 0,
        }
    }

    fn add_with_carry(mut self, other: Self, mut carry: bool) -> Self {
        for (sum, limb) in self.0.iter_mut().zip(other.0) {
            (*sum, carry) = sum.carrying_add(limb, carry);
        }
        self
    }

    /// Formats a number given as chunks, least significant first, that each print at full width.
    fn pad_chunks(
        formatter: &mut fmt::Formatter<'_>,
        prefix: &str,
        chunks: &[u64],
        write_chunk: fn(&mut String, u64) -> fmt::Result,
    ) -> fmt::Result {
        let mut digits = String::new();
        for &chunk in chunks.iter().rev() {
            write_chunk(&mut digits, chunk)?;
        }
        match digits.trim_start_matches('0') {
            "" => formatter.pad_integral(true, prefix, "0"),
            digits => formatter.pad_integral(true, prefix, digits),
        }
    }
}

impl<const N: usize> Default for Wide<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> From<u128> for Wide<N> {
    fn from(value: u128) -> Self {
        Wide([value as u64, (value >> 64) as u64]).resize()
    }
}

impl<const N: usize> Ord for Wide<N> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.iter().rev().cmp(other.0.iter().rev())
    }
}

impl<const N: usize> PartialOrd for Wide<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const N: usize> Not for Wide<N> {
    type Output = Self;

    fn not(self) -> Self {
        Self::from_fn(|index| !self.0[index])
    }
}

impl<const N: usize> BitAnd for Wide<N> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::from_fn(|index| self.0[index] & other.0[index])
    }
}

impl<const N: usize> BitOr for Wide<N> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::from_fn(|index| self.0[index] | other.0[index])
    }
}

impl<const N: usize> BitXor for Wide<N> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        Self::from_fn(|index| self.0[index] ^ other.0[index])
    }
}

impl<const N: usize> Shl<u32> for Wide<N> {
    type Output = Self;

    fn shl(self, count: u32) -> Self {
        let (limbs, bits) = (count as usize / 64, count % 64);
        Self::from_fn(|index| {
            let source = index.wrapping_sub(limbs);
            self.limb(source) << bits | self.limb(source.wrapping_sub(1)).unbounded_shr(64 - bits)
        })
    }
}

impl<const N: usize> Shr<u32> for Wide<N> {
    type Output = Self;

    fn shr(self, count: u32) -> Self {
        let (limbs, bits) = (count as usize / 64, count % 64);
        Self::from_fn(|index| {
            let source = index + limbs;
            self.limb(source) >> bits | self.limb(source + 1).unbounded_shl(64 - bits)
        })
    }
}

impl<const N: usize> fmt::Display for Wide<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chunks = Vec::new();
        let mut rest = *self;
        while rest != Self::ZERO {
            let (quotient, chunk) = rest.divide(Self::from(10u128.pow(19)));
            chunks.push(chunk.limb(0));
            rest = quotient;
        }
        Self::pad_chunks(formatter, "", &chunks, |out, x| write!(out, "{x:019}"))
    }
}

impl<const N: usize> fmt::LowerHex for Wide<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::pad_chunks(formatter, "0x", &self.0, |out, x| write!(out, "{x:016x}"))
    }
}

impl<const N: usize> fmt::UpperHex for Wide<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::pad_chunks(formatter, "0x", &self.0, |out, x| write!(out, "{x:016X}"))
    }
}

impl<const N: usize> fmt::Binary for Wide<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::pad_chunks(formatter, "0b", &self.0, |out, x| write!(out, "{x:064b}"))
    }
}
