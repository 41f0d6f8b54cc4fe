//! The containers of generated machine state, and access to them by position.

use std::collections::BTreeMap;
use std::fmt;

use super::wide::Wide;

/// A register or an array of them, read and written 64 bits at a time.
///
/// `word` counts 64-bit words from the least significant. What does not exist reads as zero and
/// ignores writes. A caller keeps values within the register's width.
pub trait Register {
    /// One word of one element.
    fn get(&self, index: u64, word: usize) -> u64;

    /// Replaces one word of one element.
    fn set(&mut self, index: u64, word: usize, value: u64);
}

macro_rules! scalar_registers {
    ($($ty:ty: $value:ident => $narrow:expr;)*) => {$(
        impl Register for $ty {
            fn get(&self, index: u64, word: usize) -> u64 {
                if (index, word) == (0, 0) { u64::from(*self) } else { 0 }
            }

            fn set(&mut self, index: u64, word: usize, $value: u64) {
                if (index, word) == (0, 0) {
                    *self = $narrow;
                }
            }
        }
    )*};
}

scalar_registers! {
    bool: value => value & 1 != 0;
    u8: value => value as u8;
    u16: value => value as u16;
    u32: value => value as u32;
    u64: value => value;
}

impl Register for u128 {
    fn get(&self, index: u64, word: usize) -> u64 {
        Wide::<2>::from(*self).get(index, word)
    }

    fn set(&mut self, index: u64, word: usize, value: u64) {
        let mut words = Wide::<2>::from(*self);
        words.set(index, word, value);
        *self = words.low();
    }
}

impl<const N: usize> Register for Wide<N> {
    fn get(&self, index: u64, word: usize) -> u64 {
        if index == 0 && word < N {
            self.0[word]
        } else {
            0
        }
    }

    fn set(&mut self, index: u64, word: usize, value: u64) {
        if index == 0 && word < N {
            self.0[word] = value;
        }
    }
}

impl<T: Register, const N: usize> Register for [T; N] {
    fn get(&self, index: u64, word: usize) -> u64 {
        if index < N as u64 {
            self[index as usize].get(0, word)
        } else {
            0
        }
    }

    fn set(&mut self, index: u64, word: usize, value: u64) {
        if index < N as u64 {
            self[index as usize].set(0, word, value);
        }
    }
}

/// An array too large to lay out, which keeps only the elements that are not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sparse<T>(BTreeMap<u64, T>);

impl<T: Copy + Default + PartialEq> Sparse<T> {
    /// The element at `index`.
    pub fn at(&self, index: u64) -> T {
        self.0.get(&index).copied().unwrap_or_default()
    }

    /// Replaces the element at `index`.
    pub fn put(&mut self, index: u64, value: T) {
        if value == T::default() {
            self.0.remove(&index);
        } else {
            self.0.insert(index, value);
        }
    }
}

impl<T: Register + Copy + Default + PartialEq> Register for Sparse<T> {
    fn get(&self, index: u64, word: usize) -> u64 {
        self.at(index).get(0, word)
    }

    fn set(&mut self, index: u64, word: usize, value: u64) {
        let mut element = self.at(index);
        element.set(0, word, value);
        self.put(index, element);
    }
}

/// Values on their way from one operation of an instruction to a later one. They mean nothing
/// between instructions, so all spills compare equal.
#[derive(Clone)]
#[repr(transparent)]
pub struct Spill(pub [u64; Self::LENGTH]);

impl Spill {
    /// How many values it holds.
    pub const LENGTH: usize = 256;
}

impl Default for Spill {
    fn default() -> Self {
        Self([0; Self::LENGTH])
    }
}

impl PartialEq for Spill {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Spill {}

impl fmt::Debug for Spill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
