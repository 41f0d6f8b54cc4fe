//! What the tests of the RISC-V model share.

pub mod manual;
pub mod states;
pub mod words;

use nml_runtime::Model;

use crate::binaries::workspace;
use crate::differential::Reference;

/// The width of the integer registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Xlen {
    Rv32 = 32,
    Rv64 = 64,
}

impl Xlen {
    /// That of a generated model.
    pub fn of<M: Model>() -> Self {
        match M::INFO.address_bits {
            32 => Self::Rv32,
            _ => Self::Rv64,
        }
    }
}

/// The specification that a model was generated from.
pub fn reference(xlen: Xlen) -> Reference {
    let root = workspace().join("specs/riscv.nml");
    Reference::load(&root, &[("XLEN", xlen as u32)])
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
