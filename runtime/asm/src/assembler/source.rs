//! Source texts: taking their comments out, and splitting them into statements.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use super::cursor::{Cursor, Fault, is_word};

/// Stands in a cleaned text where a statement ends and its line does not.
pub const SEPARATOR: u8 = b'\r';

const PREPROCESSOR_DIRECTIVES: [&[u8]; 5] = [b"include", b"define", b"if", b"ifdef", b"ifndef"];

/// An offset in one of the sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub source: u32,
    pub at: u32,
}

/// A file, or what a macro expanded to.
pub struct Source {
    pub text: Rc<Vec<u8>>,
    pub origin: Origin,
}

pub enum Origin {
    File(PathBuf),
    Expansion {
        /// Where the text that was expanded starts. The expansion has the same lines.
        body: Position,
        call: Position,
    },
}

/// The characters that mean something in any statement.
#[derive(Clone, Copy)]
pub struct Punctuation {
    pub comment: Option<u8>,
    pub semicolon_separates: bool,
}

impl Punctuation {
    /// Turns comments and all white space into spaces, so that everything else keeps its offset.
    pub fn clean(self, text: &mut Vec<u8>) -> Vec<Fault> {
        if text.starts_with("\u{feff}".as_bytes()) {
            text.drain(..3);
        }
        // A carriage return that no line feed follows ends its line.
        let returns = Vec::from_iter(memchr::memchr_iter(b'\r', text));
        for at in returns {
            text[at] = if text.get(at + 1) == Some(&b'\n') {
                b' '
            } else {
                b'\n'
            };
        }
        let mut is_special = [false; 256];
        for &byte in b"\t\x0c\"';/#".iter().chain(&self.comment) {
            is_special[usize::from(byte)] = true;
        }
        let (mut faults, mut at) = (Vec::new(), 0);
        let mut report = |at, message: &str| {
            let message = message.into();
            faults.push(Fault { at, message });
        };
        while let Some(skipped) = text[at..]
            .iter()
            .position(|&it| is_special[usize::from(it)])
        {
            at += skipped;
            let (before, rest) = text.split_at_mut(at);
            let starts_line =
                || matches!(before.iter().rfind(|&&it| it != b' '), None | Some(b'\n'));
            at += match *rest {
                [b'"', ..] => string_length(rest),
                [b'\'', b'\\', next, ..] if next != b'\n' => {
                    3 + usize::from(rest.get(3) == Some(&b'\''))
                }
                [b'\'', next, ..] if !next.is_ascii_control() => {
                    2 + usize::from(rest.get(2) == Some(&b'\''))
                }
                [b'/', b'*', ..] => {
                    let end = memchr::memmem::find(&rest[2..], b"*/").map(|end| end + 4);
                    if end.is_none() {
                        report(at, "this comment has no end");
                    }
                    blank(rest, end)
                }
                [b'#', ..] if starts_line() => {
                    let word = rest[1..].split(|&it| !is_word(it)).next();
                    if word.is_some_and(|word| PREPROCESSOR_DIRECTIVES.contains(&word)) {
                        report(
                            at,
                            "this line needs the C preprocessor; run `cpp` on the file first",
                        );
                    }
                    blank(rest, memchr::memchr(b'\n', rest))
                }
                [b'/', b'/', ..] => blank(rest, memchr::memchr(b'\n', rest)),
                [first, ..] if Some(first) == self.comment => {
                    blank(rest, memchr::memchr(b'\n', rest))
                }
                [b';', ..] if self.semicolon_separates => {
                    rest[0] = SEPARATOR;
                    1
                }
                [b'\t' | b'\x0c', ..] => blank(rest, Some(1)),
                _ => 1,
            };
        }
        faults
    }
}

/// Blanks a text up to `end` but for its line breaks, and gives the length of that.
fn blank(text: &mut [u8], end: Option<usize>) -> usize {
    let end = end.unwrap_or(text.len());
    for byte in text[..end].iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
    end
}

/// The length of the string that a text starts with, which ends with its line at the latest.
pub fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match text[length..] {
            [] | [b'\n' | b'\r', ..] => return length,
            [b'"', ..] => return length + 1,
            [b'\\', b'"' | b'\\', ..] => length += 2,
            _ => length += 1,
        }
    }
}

/// The statements in a part of a source.
pub struct Statements<'a> {
    pub text: &'a [u8],
    pub rest: Range<usize>,
}

impl<'a> Iterator for Statements<'a> {
    type Item = Cursor<'a>;

    #[inline]
    fn next(&mut self) -> Option<Cursor<'a>> {
        let at = self.rest.start;
        let rest = self
            .text
            .get(self.rest.clone())
            .filter(|it| !it.is_empty())?;
        let end = at + memchr::memchr2(b'\n', SEPARATOR, rest).unwrap_or(rest.len());
        self.rest.start = (end + 1).min(self.rest.end);
        let text = &self.text[..end];
        Some(Cursor { text, at })
    }
}
