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

impl Piece<'_> {
    /// The name at a position in a list, if it has one there.
    #[inline(always)]
    pub fn named(names: &[&'static str], value: u128) -> Self {
        let name = usize::try_from(value).ok().and_then(|it| names.get(it));
        name.map_or(Self::Unnamed(value), |name| Self::Text(name))
    }

    /// Writes it. Its kind is known wherever this is called, so only one arm stays.
    #[inline(always)]
    pub fn write(self, out: &mut impl fmt::Write) -> fmt::Result {
        match self {
            Self::Text(text) => write_text(out, text),
            Self::Decimal(value) => write_digits::<10>(out, value),
            Self::Signed(value) => write_signed(out, value),
            Self::Hex(value) => write_digits::<16>(out, value),
            Self::Unnamed(value) => write_unnamed(out, value),
            Self::Target(target) => target.write(out),
            Self::Formatted(arguments) => out.write_fmt(arguments),
        }
    }
}

/// Most names have two letters, and copying a known length needs no call.
#[inline(never)]
fn write_text(out: &mut impl fmt::Write, text: &str) -> fmt::Result {
    match *text.as_bytes() {
        [first, second] if first.is_ascii() && second.is_ascii() => {
            out.write_char(first.into())?;
            out.write_char(second.into())
        }
        _ => out.write_str(text),
    }
}

#[cold]
fn write_unnamed(out: &mut impl fmt::Write, value: u128) -> fmt::Result {
    write!(out, "{value:#x}")
}

#[inline(never)]
fn write_signed(out: &mut impl fmt::Write, value: i64) -> fmt::Result {
    if value < 0 {
        out.write_char('-')?;
    }
    write_digits::<10>(out, value.unsigned_abs())
}

#[inline(never)]
fn write_digits<const RADIX: u64>(out: &mut impl fmt::Write, value: u64) -> fmt::Result {
    if value >= RADIX {
        write_digits::<RADIX>(out, value / RADIX)?;
    }
    out.write_char((b"0123456789abcdef"[(value % RADIX) as usize] & 0x7f).into())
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
            out.write_str(if self.offset < 0 { ".-" } else { ".+" })?;
            return write_digits::<10>(out, self.offset.unsigned_abs());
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
