//! The pieces that generated printers write.

use std::fmt;

use super::bits::{self, Word};

/// A part of an instruction's text. The common ones are written without the formatting machinery.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    /// Text as it stands.
    Text(&'a str),
    /// A number in decimal.
    Decimal(u64),
    /// A number in decimal, with its sign if it is negative.
    Signed(i64),
    /// A number in lower-case hexadecimal, without a prefix.
    Hex(u64),
    /// A value that has no name, in hexadecimal after `0x`.
    Unnamed(u128),
    /// A branch target.
    Target(Target),
    /// Anything else.
    Formatted(fmt::Arguments<'a>),
}

/// Writes pieces one after another.
pub fn write(out: &mut impl fmt::Write, pieces: &[Piece<'_>]) -> fmt::Result {
    pieces.iter().try_for_each(|piece| match *piece {
        Piece::Text(text) => out.write_str(text),
        Piece::Decimal(value) => write_digits::<10>(out, value),
        Piece::Signed(value) => {
            if value < 0 {
                out.write_char('-')?;
            }
            write_digits::<10>(out, value.unsigned_abs())
        }
        Piece::Hex(value) => write_digits::<16>(out, value),
        Piece::Unnamed(value) => write!(out, "{value:#x}"),
        Piece::Target(target) => target.write(out),
        Piece::Formatted(arguments) => out.write_fmt(arguments),
    })
}

fn write_digits<const RADIX: u64>(out: &mut impl fmt::Write, value: u64) -> fmt::Result {
    if value >= RADIX {
        write_digits::<RADIX>(out, value / RADIX)?;
    }
    out.write_char(b"0123456789abcdef"[(value % RADIX) as usize].into())
}

/// A branch target: `0x1008` if the instruction's address is known, else `.+8`.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The address of the instruction.
    pub origin: Option<u64>,
    /// The distance from there.
    pub offset: i64,
    /// The bits that an address keeps.
    pub mask: u64,
}

impl Target {
    fn write(self, out: &mut impl fmt::Write) -> fmt::Result {
        let Some(origin) = self.origin else {
            return write!(out, ".{:+}", self.offset);
        };
        out.write_str("0x")?;
        write_digits::<16>(out, origin.wrapping_add_signed(self.offset) & self.mask)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)
    }
}

/// Displays a value and its width as a two's complement number.
pub struct TwosComplement<W>(pub W, pub u32);

impl<W: Word + fmt::Display> fmt::Display for TwosComplement<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (is_negative, magnitude) = bits::sign_and_magnitude(self.0, self.1);
        f.pad_integral(!is_negative, "", &magnitude.to_string())
    }
}

/// Puts `; ` between the texts of the slots of a wide instruction, leaving out the empty ones.
pub struct Slots<'a, W> {
    out: &'a mut W,
    has_text: bool,
    needs_separator: bool,
}

impl<'a, W: fmt::Write> Slots<'a, W> {
    /// Starts an instruction.
    pub fn new(out: &'a mut W) -> Self {
        Self {
            out,
            has_text: false,
            needs_separator: false,
        }
    }

    /// Starts the next slot.
    pub fn slot(&mut self) -> &mut Self {
        self.needs_separator = self.has_text;
        self
    }
}

impl<W: fmt::Write> fmt::Write for Slots<'_, W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if !text.is_empty() {
            self.has_text = true;
            if std::mem::take(&mut self.needs_separator) {
                self.out.write_str("; ")?;
            }
        }
        self.out.write_str(text)
    }
}
