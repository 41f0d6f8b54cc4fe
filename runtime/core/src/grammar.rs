//! What an assembler can read, and how what it has read reaches generated code.
//!
//! The assembler matches text against a [`Grammar`]. That gives a list of numbers, a [`Parse`],
//! from which generated code builds operands and encodes them.

use super::EncodeError;
use super::layout::Fields;

/// The texts of an instruction set.
#[derive(Clone, Copy, Debug)]
pub struct Grammar {
    /// The patterns of each rule, in the order of the specification.
    pub rules: &'static [&'static [Pattern]],
    /// The enumerations whose names stand in patterns.
    pub tables: &'static [NameTable],
    /// The rules that a statement can be: kinds of instruction, or the slots of a wide one.
    pub roots: &'static [usize],
}

impl Grammar {
    /// The grammar that reads nothing.
    pub const EMPTY: Self = Self {
        rules: &[],
        tables: &[],
        roots: &[],
    };
}

/// One way to write a rule.
pub type Pattern = &'static [Token];

/// A part of a [`Pattern`]. All but text add to a [`Parse`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// Text as it stands, but for spaces around punctuation.
    Text(&'static str),
    /// Any expression.
    Number,
    /// A number that is printed in this radix without a prefix.
    Digits(u32),
    /// Any expression, as the address of a branch target.
    Target,
    /// An expression that names a label.
    Label,
    /// A name from the table at this position.
    Name(usize),
    /// The rule at this position. It adds the number of its pattern, and then that pattern's values.
    Operand(usize),
    /// `word = value` for any of these words, in any order. It adds a value for each word.
    Keywords(&'static [&'static str]),
}

/// The names of an enumeration.
#[derive(Clone, Copy, Debug)]
pub struct NameTable {
    /// Its own name.
    pub name: &'static str,
    /// The names with their values.
    pub members: &'static [(&'static str, u64)],
    /// Whether every value has a name. Otherwise a number can stand for one.
    pub is_complete: bool,
}

/// Why a parse has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// A value does not fit its type.
    OutOfRange {
        /// Its position in the parse.
        position: usize,
        /// How it is read.
        kind: Kind,
        /// The number of bits that it has to fit in.
        width: u32,
    },
    /// No operands are written with these values.
    Unspelled,
    /// The encoder refuses the operands.
    Encode(EncodeError),
}

/// How a value is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From zero upwards.
    Unsigned,
    /// In two's complement.
    Signed,
    /// As a signed distance from the instruction.
    Target,
}

impl From<EncodeError> for Refusal {
    fn from(error: EncodeError) -> Self {
        Self::Encode(error)
    }
}

/// Refuses values for which a condition does not hold.
#[inline]
pub fn require(holds: bool) -> Result<(), Refusal> {
    holds.then_some(()).ok_or(Refusal::Unspelled)
}

/// The number of a root's pattern, and then what its tokens matched.
#[derive(Clone, Debug)]
pub struct Parse<'a> {
    values: &'a [i64],
    position: usize,
    address: u64,
    /// How many of 64 bits an address lacks.
    padding: u32,
    fields: Option<&'a Fields>,
}

impl<'a> Parse<'a> {
    /// A parse of the instruction at an address.
    #[inline]
    pub fn new(values: &'a [i64], address: u64, address_bits: u32) -> Self {
        Self {
            values,
            position: 0,
            address,
            padding: 64 - address_bits,
            fields: None,
        }
    }

    /// The same parse within a finished wide instruction, whose fields it has to agree with.
    pub fn within(self, fields: &'a Fields) -> Self {
        let fields = Some(fields);
        Self { fields, ..self }
    }

    /// The fields of the wide instruction, once it is finished.
    #[inline]
    pub fn fields(&self) -> Option<&'a Fields> {
        self.fields
    }

    /// The address of the instruction.
    #[inline]
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Takes the next value, whatever it is.
    #[inline]
    pub fn any(&mut self) -> u64 {
        self.position += 1;
        self.values
            .get(self.position - 1)
            .map_or(0, |&it| it as u64)
    }

    /// Takes a number that is not negative.
    #[inline]
    pub fn unsigned(&mut self, width: u32) -> Result<u64, Refusal> {
        let value = self.any();
        let is_address = width == 64 - self.padding && self.extended(value) == value;
        let fits = value.unbounded_shr(width) == 0 || is_address;
        self.low_bits(value, fits, Kind::Unsigned, width)
    }

    /// Takes a signed number. One as wide as an address may be written as its bits.
    #[inline]
    pub fn signed(&mut self, width: u32) -> Result<u64, Refusal> {
        let mut value = self.any();
        if width <= 64 - self.padding && value.leading_zeros() >= self.padding {
            value = self.extended(value);
        }
        self.low_bits(value, fits_signed(value, width), Kind::Signed, width)
    }

    /// Takes an address, and gives its distance from the instruction.
    pub fn target(&mut self, width: u32) -> Result<u64, Refusal> {
        let target = self.any();
        let is_address = target.leading_zeros() >= self.padding || self.extended(target) == target;
        let offset = self.extended(target.wrapping_sub(self.address));
        let near = target.wrapping_sub(self.address);
        // A distance such as `.+8` wraps around the end of memory, as the processor does.
        let (offset, is_valid) = match fits_signed(near, width) {
            true => (near, true),
            false => (offset, is_address && fits_signed(offset, width)),
        };
        self.low_bits(offset, is_valid, Kind::Target, width)
    }

    /// The low bits that an address has, with copies of the highest above them.
    #[inline]
    fn extended(&self, value: u64) -> u64 {
        ((value << self.padding).cast_signed() >> self.padding).cast_unsigned()
    }

    #[inline]
    fn low_bits(&self, value: u64, fits: bool, kind: Kind, width: u32) -> Result<u64, Refusal> {
        let refusal = Refusal::OutOfRange {
            position: self.position - 1,
            kind,
            width,
        };
        fits.then_some(value & u64::MAX >> (64 - width))
            .ok_or(refusal)
    }
}

#[inline]
fn fits_signed(value: u64, width: u32) -> bool {
    matches!(value.cast_signed() >> (width - 1), 0 | -1)
}
