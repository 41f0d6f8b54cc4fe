//! Facts about a generated instruction set, for tools that know none.

use super::layout::Layout;

/// The order of bytes in data and in instruction images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ByteOrder {
    /// The least significant byte comes first.
    #[default]
    Little,
    /// The most significant byte comes first.
    Big,
}

impl ByteOrder {
    /// The low 128 bits of the number that these bytes hold.
    #[inline]
    pub fn number(self, bytes: &[u8]) -> u128 {
        let append = |number: u128, byte: &u8| number << 8 | u128::from(*byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }
}

/// Describes a generated instruction set.
#[derive(Debug)]
pub struct Info {
    /// The name of the specification's root file, without its extension.
    pub name: &'static str,
    /// The order of bytes in data.
    pub byte_order: ByteOrder,
    /// The order of bytes in the images of instructions.
    pub instruction_order: ByteOrder,
    /// The width of the program counter.
    pub address_bits: u32,
    /// `e_machine` of its ELF files, if the specification says.
    pub elf_machine: Option<u16>,
    /// The length of the shortest instruction in bytes.
    pub shortest_instruction: usize,
    /// The length of the longest instruction in bytes.
    pub longest_instruction: usize,
    /// How many bytes the `length` hook reads, or 0 without that hook.
    pub length_prefix: usize,
    /// The registers, in the order of the specification.
    pub registers: &'static [RegisterInfo],
    /// The `config` values, in the order of the specification.
    pub settings: &'static [SettingInfo],
    /// Where the fields of a wide instruction lie, if it has a layout.
    pub layout: Option<Layout<'static>>,
    /// The names of those fields.
    pub field_names: &'static [&'static str],
}

impl Info {
    /// The position of the register with this name.
    pub fn register(&self, name: &str) -> Option<usize> {
        self.registers
            .iter()
            .position(|register| register.name == name)
    }

    /// The position of the `config` value with this name.
    pub fn setting(&self, name: &str) -> Option<usize> {
        self.settings
            .iter()
            .position(|setting| setting.name == name)
    }

    /// The bits of a number that an address keeps.
    pub const fn address_mask(&self) -> u64 {
        u64::MAX >> (64 - self.address_bits)
    }
}

/// Describes a register, an array of them, or a `var` that carries a value between instructions.
#[derive(Debug)]
pub struct RegisterInfo {
    /// Its name in the specification.
    pub name: &'static str,
    /// The number of bits in one element.
    pub width: u32,
    /// The highest index, which is 0 for a scalar.
    pub last_index: u64,
    /// Where it lies in the `repr(C)` machine state, in bytes. An element takes the smallest of 1,
    /// 2, 4, 8 or 16 bytes that holds it, or whole 64-bit words above that.
    pub offset: usize,
}

/// Describes a `config` value.
#[derive(Debug)]
pub struct SettingInfo {
    /// Its name in the specification.
    pub name: &'static str,
    /// Its number of bits.
    pub width: u32,
    /// Its value unless one is set.
    pub default: u64,
}
