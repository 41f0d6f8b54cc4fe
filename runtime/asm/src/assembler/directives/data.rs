//! Directives that add data or leave gaps.

use std::num::FpCategory;

use nml_runtime::{ByteOrder, Encoding};

use super::{Call, located};
use crate::assembler::Assembly;
use crate::assembler::cursor::{Cursor, Read, fault, is_word};
use crate::assembler::expression::Value;
use crate::assembler::placement::push_leb128;
use crate::assembler::section::{Content, Gap, Patch};

/// The greatest power of two that anything can be aligned to.
const MAX_ALIGNMENT_BITS: i64 = 30;

/// The bytes of a number that fits as signed or as unsigned.
pub fn number_bytes(value: i64, size: usize, order: ByteOrder) -> Result<Encoding, String> {
    let bits = 8 * size.min(8);
    let (least, most) = (-1_i128 << (bits - 1), (1 << bits) - 1);
    if !(least..=most).contains(&value.into()) {
        return Err(format!(
            "expected a number from {least} to {most}, found {value}"
        ));
    }
    Ok(Encoding::from_image(
        i128::from(value).cast_unsigned(),
        size,
        order,
    ))
}

impl Assembly<'_> {
    pub(super) fn numbers(&mut self, call: &mut Call, size: usize) -> Read {
        call.each(|cursor| {
            let (at, location) = (cursor.start(), self.sections.here());
            self.expressions.here = location;
            let value = self.expressions.read(cursor)?;
            if let Value::Known(value) = value {
                return self.number(value, size, at);
            } else if self.sections.current().is_zeros() {
                return fault(at, self.sections.current().holds_only_zeros());
            }
            self.number(0, size, at)?;
            let position = self.position(at);
            self.sections.patches.push(Patch {
                location,
                size,
                value,
                position,
            });
            Ok(())
        })
    }

    fn number(&mut self, value: i64, size: usize, at: usize) -> Read {
        let bytes = located(at, number_bytes(value, size, self.info.byte_order))?;
        located(at, self.sections.append(bytes.as_bytes()))
    }

    pub(super) fn floats(&mut self, call: &mut Call, size: usize) -> Read {
        call.each(|cursor| {
            let mut start = *cursor;
            let text = cursor.take_while(|byte| is_word(byte) || matches!(byte, b'+' | b'-'));
            let text = String::from_utf8_lossy(text);
            let parsed = match size {
                4 => text
                    .parse()
                    .map(|it: f32| (it.to_bits().into(), it.classify())),
                _ => text.parse().map(|it: f64| (it.to_bits(), it.classify())),
            };
            let bits = match parsed {
                Err(_) => return start.expected("a floating-point number"),
                Ok((_, FpCategory::Infinite)) if text.contains(|it: char| it.is_ascii_digit()) => {
                    return start.expected(&format!("a number that fits in {} bits", 8 * size));
                }
                // GNU as sets every bit but the sign.
                Ok((bits, FpCategory::Nan)) => bits | ((1 << (8 * size - 1)) - 1),
                Ok((bits, _)) => bits,
            };
            self.number(u64::cast_signed(bits), size, start.start())
        })
    }

    pub(super) fn leb128(&mut self, call: &mut Call, is_signed: bool) -> Read {
        call.each(|cursor| {
            let at = cursor.start();
            self.expressions.here = self.sections.here();
            let added = match self.expressions.read(cursor)? {
                Value::Known(value) => {
                    let mut bytes = Vec::new();
                    push_leb128(&mut bytes, value, is_signed, 0);
                    self.sections.append(&bytes)
                }
                value => (self.sections).add_fragment(
                    Content::Variable { value, is_signed },
                    1,
                    self.position(at),
                ),
            };
            located(at, added)
        })
    }

    pub(super) fn strings(&mut self, call: &mut Call, end: &[u8]) -> Read {
        call.each(|cursor| {
            let (at, mut bytes) = (cursor.start(), cursor.string()?);
            while cursor.peek() == Some(b'"') {
                bytes.extend(cursor.string()?);
            }
            bytes.extend(end);
            located(at, self.sections.append(&bytes))
        })
    }

    pub(super) fn space(&mut self, call: &mut Call) -> Read {
        let (at, size) = (
            call.operands.start(),
            self.expressions.read(&mut call.operands)?,
        );
        let fill = self.filler(call)?.unwrap_or(0);
        match size {
            Value::Known(size) => located(at, self.sections.repeat(&[fill], count(size, at)?)),
            _ => self.gap(Gap::Size(size), Some(fill), at),
        }
    }

    /// `.fill count, size, value`, of whose value only the low 32 bits count.
    pub(super) fn fill(&mut self, call: &mut Call) -> Read {
        let (at, times) = (call.operands.start(), self.count(&mut call.operands)?);
        let size = call.optional(|cursor| self.count(cursor))?.unwrap_or(1);
        let value = call.optional(|cursor| self.expressions.constant(cursor))?;
        if size > 8 {
            return fault(
                at,
                format!("expected a size of at most 8 bytes, found {size}"),
            );
        }
        let element = Encoding::from_image(
            value.unwrap_or(0) as u32,
            size as usize,
            self.info.byte_order,
        );
        located(at, self.sections.repeat(element.as_bytes(), times))
    }

    /// `.incbin "file", skip, count`.
    pub(super) fn include_bytes(&mut self, call: &mut Call) -> Read {
        let at = call.operands.start();
        let (_, bytes) = self.load(&mut call.operands)?;
        let skip = call.optional(|cursor| self.count(cursor))?.unwrap_or(0);
        let count = call.optional(|cursor| self.count(cursor))?;
        let end = count.map_or(bytes.len() as u64, |count| skip + count);
        match bytes.get(skip as usize..end as usize) {
            Some(part) => located(at, self.sections.append(part)),
            None => fault(at, format!("this file has only {} bytes", bytes.len())),
        }
    }

    pub(super) fn origin(&mut self, call: &mut Call) -> Read {
        let (at, end) = (
            call.operands.start(),
            self.expressions.read(&mut call.operands)?,
        );
        let fill = self.filler(call)?.unwrap_or(0);
        self.gap(Gap::Until(end), Some(fill), at)
    }

    /// `.align amount, fill, most`.
    pub(super) fn align(&mut self, call: &mut Call, counts_bytes: bool) -> Read {
        let at = call.operands.start();
        let multiple = match self.expressions.constant(&mut call.operands)? {
            bytes if counts_bytes => alignment(bytes, at)?,
            bits @ 0..=MAX_ALIGNMENT_BITS => 1 << bits,
            bits => {
                return fault(
                    at,
                    format!("expected a number from 0 to {MAX_ALIGNMENT_BITS}, found {bits}"),
                );
            }
        };
        let fill = self.filler(call)?;
        let most = call.optional(|cursor| self.count(cursor))?;
        self.align_to(multiple, fill, most.filter(|&most| most > 0), at)
    }

    pub(super) fn align_to(
        &mut self,
        multiple: u64,
        fill: Option<u8>,
        most: Option<u64>,
        at: usize,
    ) -> Read {
        let section = self.sections.current();
        section.alignment = section.alignment.max(multiple);
        if multiple == 1
            || (section.fragments.is_empty() && section.length.is_multiple_of(multiple))
        {
            return Ok(());
        }
        self.gap(Gap::Align(multiple, most.unwrap_or(multiple)), fill, at)
    }

    pub(super) fn gap(&mut self, gap: Gap, fill: Option<u8>, at: usize) -> Read {
        located(
            at,
            (self.sections).add_fragment(Content::Gap(gap, fill), 0, self.position(at)),
        )
    }

    fn filler(&mut self, call: &mut Call) -> Read<Option<u8>> {
        call.optional(|cursor| {
            let (at, value) = (cursor.start(), self.expressions.constant(cursor)?);
            located(at, number_bytes(value, 1, self.info.byte_order)).map(|_| value as u8)
        })
    }

    /// A constant that is not negative.
    pub(super) fn count(&mut self, cursor: &mut Cursor) -> Read<u64> {
        let at = cursor.start();
        count(self.expressions.constant(cursor)?, at)
    }
}

fn count(value: i64, at: usize) -> Read<u64> {
    u64::try_from(value).or_else(|_| fault(at, format!("expected a count, found {value}")))
}

/// An alignment that is given in bytes, where 0 asks for none.
pub fn alignment(bytes: i64, at: usize) -> Read<u64> {
    if bytes.count_ones() > 1 || !(0..=1 << MAX_ALIGNMENT_BITS).contains(&bytes) {
        return fault(
            at,
            format!("expected a power of two up to 2 ** {MAX_ALIGNMENT_BITS}, found {bytes}"),
        );
    }
    Ok(bytes.max(1).cast_unsigned())
}
