//! What generated decoders, encoders and printers share.

use std::error::Error;
use std::fmt;

use super::{ByteOrder, Model, Wide};

/// Why bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// They start an instruction that is longer than they are.
    Truncated,
    /// They match no rule.
    Invalid,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Truncated => "the instruction is cut short",
            Self::Invalid => "not a valid instruction",
        })
    }
}

impl Error for DecodeError {}

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EncodeError {
    /// The image cannot hold the value of an operand.
    OutOfRange {
        /// The name of the rule.
        rule: &'static str,
        /// The name of the operand.
        operand: &'static str,
    },
    /// A guard rules out these operands, or this configuration.
    Guarded {
        /// The name of the rule.
        rule: &'static str,
    },
    /// Two parts of a wide instruction need different values in the same bits.
    Conflict {
        /// The position of the field in the layout.
        field: usize,
    },
    /// The parts of a wide instruction do not fit its layout together.
    NoRoom,
    /// The specification gives no image for these operands.
    NoImage {
        /// The name of the rule.
        rule: &'static str,
    },
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRange { rule, operand } => {
                write!(f, "operand `{operand}` of `{rule}` is out of range")
            }
            Self::Conflict { .. } => f.write_str("two operations need the same field"),
            Self::NoRoom => f.write_str("the operations do not fit in one instruction"),
            Self::NoImage { rule } => write!(f, "`{rule}` has no image for these operands"),
            Self::Guarded { rule } => write!(
                f,
                "`{rule}` does not exist with these operands in this configuration"
            ),
        }
    }
}

impl Error for EncodeError {}

/// Refuses the first of a rule's operands that does not fit.
#[inline]
pub fn check_operands<const N: usize>(
    rule: &'static str,
    operands: [(&'static str, bool); N],
) -> Result<(), EncodeError> {
    match operands.into_iter().find(|(_, fits)| !fits) {
        Some((operand, _)) => Err(EncodeError::OutOfRange { rule, operand }),
        None => Ok(()),
    }
}

/// Refuses a rule whose guard does not hold.
#[inline]
pub fn check_guard(rule: &'static str, holds: bool) -> Result<(), EncodeError> {
    holds.then_some(()).ok_or(EncodeError::Guarded { rule })
}

/// The bytes of one instruction, in memory order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Encoding {
    bytes: [u8; Self::CAPACITY],
    length: u8,
}

impl Encoding {
    /// The most bytes that an instruction can have.
    pub const CAPACITY: usize = 64;

    /// Copies at most [`CAPACITY`](Self::CAPACITY) bytes.
    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        let length = bytes.len().min(Self::CAPACITY);
        let mut encoding = Self {
            bytes: [0; Self::CAPACITY],
            length: length as u8,
        };
        encoding.bytes[..length].copy_from_slice(&bytes[..length]);
        encoding
    }

    /// Lays out an image of `length` bytes, at most 16.
    #[inline]
    pub fn from_image(image: impl Into<u128>, length: usize, order: ByteOrder) -> Self {
        let image = image.into();
        match order {
            ByteOrder::Little => Self::new(&image.to_le_bytes()[..length]),
            ByteOrder::Big => Self::new(&image.to_be_bytes()[16 - length..]),
        }
    }

    /// Lays out an image of `length` bytes, more than 16.
    pub fn from_wide_image<const N: usize>(
        image: Wide<N>,
        length: usize,
        order: ByteOrder,
    ) -> Self {
        let mut bytes = image.0.map(u64::to_le_bytes);
        let bytes = &mut bytes.as_flattened_mut()[..length];
        if order == ByteOrder::Big {
            bytes.reverse();
        }
        Self::new(bytes)
    }

    /// The bytes in memory order.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    /// The low 64 bits of the image.
    pub fn low_bits(&self, order: ByteOrder) -> u64 {
        order.number(self.as_bytes()) as u64
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02x?}", self.as_bytes())
    }
}

/// The first `N` bytes, padded with zeros.
#[inline]
pub fn window<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    })
}

/// The first `8 * N` bytes, padded with zeros, as a number.
pub fn wide_window<const N: usize>(bytes: &[u8], order: ByteOrder) -> Wide<N> {
    let word = |position: usize| window(bytes.get(8 * position..).unwrap_or_default());
    let little = Wide(std::array::from_fn(|it| u64::from_le_bytes(word(it))));
    match order {
        ByteOrder::Little => little,
        ByteOrder::Big => little.swap_bytes(),
    }
}

/// The outcome of decoding `bytes`, given what was found in a window padded with zeros.
#[inline]
pub fn outcome<M: Model>(
    found: Option<(M::Instruction, usize)>,
    bytes: &[u8],
) -> Result<(M::Instruction, usize), DecodeError> {
    let needed = match found {
        Some((instruction, length)) if length <= bytes.len() => return Ok((instruction, length)),
        Some((_, length)) => length,
        None => announced_length::<M>(bytes).unwrap_or(usize::MAX),
    };
    if bytes.len() < needed {
        Err(DecodeError::Truncated)
    } else {
        Err(DecodeError::Invalid)
    }
}

/// The length that the first bytes of an instruction announce, if there are enough of them.
pub fn announced_length<M: Model>(bytes: &[u8]) -> Option<usize> {
    let first = bytes.get(..M::INFO.length_prefix)?;
    Some(M::length(
        Encoding::new(first).low_bits(M::INFO.instruction_order),
    ))
}

/// Appends the bytes of an instruction.
#[inline(never)]
pub fn append<M: Model>(
    config: &M::Config,
    instruction: &M::Instruction,
    out: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    M::encode(config, instruction).map(|encoding| out.extend_from_slice(encoding.as_bytes()))
}

/// Displays an instruction whose address is known, so that branch targets are absolute.
pub struct Syntax<'a, M: Model> {
    /// What to display.
    pub instruction: &'a M::Instruction,
    /// Where it lies.
    pub address: u64,
}

impl<M: Model> fmt::Display for Syntax<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        M::write_syntax(self.instruction, Some(self.address), f)
    }
}
