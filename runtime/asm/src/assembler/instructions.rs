//! Gathering the operations of an instruction, and encoding it at once if nothing is unknown.

use super::Assembly;
use super::cursor::Cursor;
use super::encoder::Encoder;
use super::evaluate::Values;
use super::expression::Value;
use super::matcher::Matcher;
use super::section::{Content, Location};
use super::source::Position;

/// An instruction that is being read, with the lengths that lists had before it.
#[derive(Clone, Copy)]
pub struct OpenInstruction {
    pub position: Position,
    pub location: Location,
    operations: usize,
    readings: usize,
    items: usize,
    nodes: usize,
    errors: usize,
}

impl Assembly<'_> {
    pub(super) fn brace(&mut self, cursor: &mut Cursor) {
        let (position, opens) = (self.position(cursor.at), cursor.peek() == Some(b'{'));
        cursor.at += 1;
        match (opens, self.open.take()) {
            (false, Some(open)) => self.close(open),
            (false, None) => self.report(position, "this `}` has no `{`"),
            (true, unclosed) => {
                if let Some(open) = unclosed {
                    self.report(open.position, "this `{` has no `}`");
                }
                self.open = Some(self.begin(position));
            }
        }
    }

    /// Reads an operation, and gives its end. If it `is_optional`, there may be none.
    #[inline]
    pub(super) fn operation(&mut self, mut cursor: Cursor, is_optional: bool) -> Option<usize> {
        if self.open.is_some()
            && let Some(length) = memchr::memchr(b'}', cursor.rest())
        {
            cursor.text = &cursor.text[..cursor.at + length];
        }
        let position = self.position(cursor.at);
        let alone = self.open.is_none().then(|| self.begin(position));
        let trie = &self.assembler.trie;
        let mut matcher = Matcher::new(
            trie,
            &mut self.expressions,
            &mut self.pending,
            &mut self.path,
            cursor,
        );
        let result = match matcher.read(position) {
            Ok(false) if is_optional => return None,
            Ok(false) => matcher.explain(),
            other => other.map(drop),
        };
        if let Err(fault) = result.and_then(|()| self.variants.admit(cursor)) {
            self.report(self.position(fault.at), fault.message);
        }
        if let Some(open) = alone {
            self.close(open);
        }
        Some(cursor.text.len())
    }

    #[inline]
    fn begin(&self, position: Position) -> OpenInstruction {
        OpenInstruction {
            position,
            location: self.sections.here(),
            operations: self.pending.operations.len(),
            readings: self.pending.readings.len(),
            items: self.pending.items.len(),
            nodes: self.expressions.nodes.len(),
            errors: self.errors.len(),
        }
    }

    fn close(&mut self, open: OpenInstruction) {
        let mut items = self.pending.items[open.items..].iter();
        let has_errors = self.errors.len() > open.errors;
        let shortest = self.info.shortest_instruction as u64;
        let added = if !has_errors && items.any(|item| matches!(item.value, Value::Later(_))) {
            let content = Content::Instruction {
                operations: open.operations as u32..self.pending.operations.len() as u32,
                variant: self.variants.current,
            };
            self.sections.add_fragment(content, shortest, open.position)
        } else {
            let is_encoded = !has_errors && self.encode_now(open);
            self.pending.operations.truncate(open.operations);
            self.pending.readings.truncate(open.readings);
            self.pending.items.truncate(open.items);
            self.expressions.nodes.truncate(open.nodes);
            match is_encoded {
                true => self.sections.append(&self.scratch.bytes),
                // Later labels stay aligned, and so cause no more errors.
                false => self.sections.repeat(&[0], shortest),
            }
        };
        if let Err(message) = added {
            self.report(open.position, message);
        }
    }

    fn encode_now(&mut self, open: OpenInstruction) -> bool {
        let encoder = Encoder {
            isa: self.variants.get(self.variants.current),
            info: self.info,
            pending: &self.pending,
            values: &Values::default(),
            address: 0,
        };
        let operations = &self.pending.operations[open.operations..];
        let Err(failure) = encoder.encode(operations, &mut self.scratch) else {
            return true;
        };
        let position = if operations.is_empty() {
            open.position
        } else {
            failure.position
        };
        self.report(
            position,
            failure.cause.explain(&self.expressions, self.assembler.isa),
        );
        false
    }
}
