//! What the tests of the RISC-V model share.

pub mod manual;
pub mod words;

/// The width of the integer registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Xlen {
    Rv32,
    Rv64,
}

/// Bits `high` down to `low` of an instruction.
pub fn field(word: u32, high: u32, low: u32) -> u32 {
    word << (31 - high) >> (31 - high + low)
}

/// Whether an instruction has 16 bits.
pub fn is_compressed(word: u32) -> bool {
    word & 3 != 3
}

/// An instruction as it lies in memory.
pub fn bytes(word: u32) -> Vec<u8> {
    word.to_le_bytes()[..if is_compressed(word) { 2 } else { 4 }].to_vec()
}
