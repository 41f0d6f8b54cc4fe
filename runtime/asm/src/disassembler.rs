//! Code as lines of text, laid out as GNU objdump's are.

use std::fmt::Write as _;
use std::io::{self, Write};

use nml_runtime::{ByteOrder, Info, Isa};

use crate::{Code, Listing};

/// How much text is gathered before it is written.
const BUFFER_SIZE: usize = 1 << 16;
/// The least width of the column of bytes.
const BYTES_WIDTH: usize = 18;
const PADDING: &str = "                  ";

/// Prints the instructions of one instruction set.
#[derive(Clone, Copy)]
pub struct Disassembler<'a> {
    /// The instruction set.
    pub isa: &'a dyn Isa,
    /// Whether an instruction is printed as its first alias, if it has any.
    pub uses_aliases: bool,
}

impl Disassembler<'_> {
    /// Writes a line for each instruction, and headings for sections and symbols.
    pub fn write(&self, listing: &Listing, out: &mut dyn Write) -> io::Result<()> {
        listing
            .parts
            .iter()
            .try_for_each(|code| self.write_code(code, out))
    }

    fn write_code(&self, code: &Code, out: &mut dyn Write) -> io::Result<()> {
        let info = self.isa.info();
        let (mut lines, mut text) = (String::new(), String::new());
        let digits = info.address_bits.div_ceil(4) as usize;
        if let Some(name) = code.name {
            writeln!(out, "\nDisassembly of section {}:", name.escape_debug())?;
        }
        let (mut rest, mut address) = (code.bytes, code.address & info.address_mask());
        let mut symbols = code.symbols.iter().peekable();
        while !rest.is_empty() {
            while let Some((at, name)) = symbols.next_if(|symbol| symbol.0 <= address) {
                // Writing to a string cannot fail.
                let _ = writeln!(lines, "\n{at:0digits$x} <{}>:", name.escape_debug());
            }
            // Data before a symbol does not put the code after it out of step.
            let room = symbols.peek().map_or(u64::MAX, |next| next.0 - address);
            text.clear();
            let length = self.instruction(
                &rest[..room.min(rest.len() as u64) as usize],
                address,
                &mut text,
            );
            push_line(&mut lines, info, address, &rest[..length], &text);
            rest = &rest[length..];
            address = address.wrapping_add(length as u64) & info.address_mask();
            if lines.len() >= BUFFER_SIZE {
                out.write_all(lines.as_bytes())?;
                lines.clear();
            }
        }
        out.write_all(lines.as_bytes())
    }

    /// Appends the text of an instruction, or a directive for bytes that are none. Gives their length.
    fn instruction(&self, bytes: &[u8], address: u64, text: &mut String) -> usize {
        let decoded = match self.uses_aliases {
            true => self.isa.disassemble_alias(bytes, address, text),
            false => self.isa.disassemble(bytes, address, text),
        };
        let info = self.isa.info();
        if let Ok(length) = decoded {
            if info.layout.is_some() {
                text.insert_str(0, if text.is_empty() { "{" } else { "{ " });
                text.push_str(" }");
            }
            return length;
        }
        let bytes = &bytes[..self.isa.refused_length(bytes).clamp(1, bytes.len())];
        *text = match bytes.len() {
            size @ (2 | 4 | 8) => format!(".{size}byte {:#x}", info.byte_order.number(bytes)),
            _ => format!(
                ".byte {}",
                Vec::from_iter(bytes.iter().map(|it| format!("{it:#04x}"))).join(", ")
            ),
        };
        bytes.len()
    }
}

fn push_line(lines: &mut String, info: &Info, address: u64, bytes: &[u8], text: &str) {
    let digits = (address | 1).ilog2() as usize / 4 + 1;
    lines.push_str(&PADDING[..8_usize.saturating_sub(digits)]);
    (0..digits)
        .rev()
        .for_each(|digit| push_digit(lines, (address >> (4 * digit)) as u8));
    lines.push_str(":\t");
    let word = match &info.layout {
        Some(layout) => layout.word,
        None if info.shortest_instruction > 1 && bytes.len() <= 8 => bytes.len(),
        None => 1,
    };
    let start = lines.len();
    for word in bytes.chunks(word) {
        for position in 0..word.len() {
            let byte = match info.instruction_order {
                ByteOrder::Little => word[word.len() - 1 - position],
                ByteOrder::Big => word[position],
            };
            push_digit(lines, byte >> 4);
            push_digit(lines, byte);
        }
        lines.push(' ');
    }
    lines.push_str(&PADDING[..BYTES_WIDTH.saturating_sub(lines.len() - start)]);
    lines.push('\t');
    lines.push_str(text);
    lines.push('\n');
}

/// Appends the low four bits in hexadecimal.
#[inline]
fn push_digit(text: &mut String, bits: u8) {
    text.push((b"0123456789abcdef"[usize::from(bits & 15)] & 0x7f).into());
}
