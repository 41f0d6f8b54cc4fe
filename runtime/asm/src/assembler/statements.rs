//! Telling labels, directives, macros and instructions apart.

use std::ops::Range;
use std::path::Path;

use super::cursor::{Cursor, Read, fault, number, quoted};
use super::source::{Origin, Position, Source, Statements};
use super::symbols::Definition;
use super::{Assembly, limits};

impl Assembly<'_> {
    pub(super) fn read_program(&mut self, path: &Path, mut text: Vec<u8>) {
        if text.len() > limits::FILE_SIZE {
            let message = format!("a file can have at most {} GiB", limits::FILE_SIZE >> 30);
            self.report(Position::default(), message);
            text.clear();
        }
        self.start_sections();
        self.read_file(path, text);
        if let Some(open) = self.open.take().filter(|_| !self.is_stopped) {
            self.report(open.position, "this `{` has no `}`");
        }
    }

    pub(super) fn read_file(&mut self, path: &Path, mut text: Vec<u8>) {
        let source = self.sources.len() as u32;
        if is_utf16(&text) {
            self.report(
                Position { source, at: 0 },
                "this file is in UTF-16; save it as UTF-8",
            );
            text.clear();
        }
        for fault in self.assembler.punctuation.clean(&mut text) {
            let at = fault.at as u32;
            self.report(Position { source, at }, fault.message);
        }
        self.read_source(text, Origin::File(path.into()));
    }

    /// Reads a new source, which is cleaned already.
    pub(super) fn read_source(&mut self, text: Vec<u8>, origin: Origin) {
        let (source, whole) = (self.sources.len() as u32, 0..text.len());
        let text = text.into();
        self.sources.push(Source { text, origin });
        let outer = std::mem::replace(&mut self.source, source);
        self.read_part(whole);
        self.source = outer;
    }

    /// Reads a part of the current source.
    pub(super) fn read_part(&mut self, rest: Range<usize>) {
        let text = self.sources[self.source as usize].text.clone();
        let mut statements = Statements { text: &text, rest };
        let conditions = self.begin_conditions();
        while !self.is_stopped
            && !self.expansions.is_leaving()
            && let Some(statement) = statements.next()
        {
            if let Err(fault) = self.statement(statement, &mut statements) {
                self.report(self.position(fault.at), fault.message);
                self.close_after_fault(statement, fault.at);
            }
        }
        self.end_conditions(conditions);
    }

    /// The rest of a wrong statement is skipped, but its `}` still counts.
    fn close_after_fault(&mut self, Cursor { text, .. }: Cursor, at: usize) {
        if self.open.is_some()
            && let Some(at) = (at..text.len()).find(|&at| text[at] == b'}')
        {
            self.brace(&mut Cursor { text, at });
        }
    }

    fn statement(&mut self, mut cursor: Cursor, later: &mut Statements) -> Read {
        while let Some(first) = cursor.peek() {
            self.expressions.here = self.sections.here();
            if matches!(first, b'{' | b'}') && self.info.layout.is_some() {
                self.brace(&mut cursor);
                continue;
            }
            let (start, word) = (cursor, cursor.word());
            if !word.is_empty() && cursor.eat(b':') {
                self.label(word, start.at)?;
                continue;
            }
            let is_assignment = cursor.peek() == Some(b'=') && !word.is_empty();
            if let Some(definition) = self.expansions.macro_named(word).filter(|_| !is_assignment) {
                return self.call_macro(&definition, start.at, cursor);
            } else if first == b'.' && !is_assignment {
                return self.directive(start, later);
            }
            // The syntax of an instruction may look like an assignment too.
            match self.operation(start, is_assignment) {
                Some(end) => cursor.at = end,
                None => return self.assignment(start),
            }
        }
        Ok(())
    }

    pub(super) fn label(&mut self, name: &[u8], at: usize) -> Read {
        let location = self.sections.here();
        if self.open.is_some() {
            return fault(at, "a label cannot stand inside braces");
        } else if let Some(number) = number(name, 10) {
            self.expressions.symbols.define_numeric(number, location);
            return Ok(());
        } else if name[0].is_ascii_digit() || name == b"." {
            return fault(at, format!("{} cannot be a label", quoted(name)));
        }
        self.define(name, Definition::Label(location), at)
    }

    pub(super) fn define(&mut self, name: &[u8], definition: Definition, at: usize) -> Read {
        let symbol = self.expressions.symbols.entry(name);
        if !matches!(symbol.definition, Definition::Missing) {
            return fault(at, format!("{} is defined already", quoted(name)));
        }
        symbol.definition = definition;
        Ok(())
    }
}

/// Without a byte order mark, it shows in the zero beside each ASCII character.
fn is_utf16(text: &[u8]) -> bool {
    matches!(
        text,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [(1..), 0, (1..), 0, ..] | [0, (1..), 0, (1..), ..]
    )
}
