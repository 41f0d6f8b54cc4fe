//! Errors as users see them.

use std::fmt;
use std::path::PathBuf;

use super::source::{Origin, Position, SEPARATOR, Source};

/// Lines longer than this are not shown.
const LONGEST_LINE: usize = 200;

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
}

/// An error in assembly source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Where it is. Inside a macro, the column is that of the expanded line.
    pub place: Place,
    /// What is wrong.
    pub message: String,
    /// The line as the assembler read it, unless it is very long.
    pub line: Option<String>,
    /// The outermost use of a macro that led here.
    pub expanded_from: Option<Place>,
}

impl Diagnostic {
    pub(super) fn new(sources: &[Source], position: Position, message: String) -> Self {
        let (place, line) = locate(sources, position);
        let line = line.iter().map(|&byte| match byte {
            SEPARATOR => b';',
            _ if byte.is_ascii_control() => b' ',
            _ => byte,
        });
        let line = Vec::from_iter(line);
        let line = Some(line.trim_ascii_end()).filter(|it| (1..=LONGEST_LINE).contains(&it.len()));
        let caller = |position: &Position| match sources[position.source as usize].origin {
            Origin::Expansion { call, .. } => Some(call),
            Origin::File(_) => None,
        };
        let outermost = std::iter::successors(caller(&position), caller).last();
        Self {
            place,
            message,
            line: line.map(|line| String::from_utf8_lossy(line).into()),
            expanded_from: outermost.map(|call| locate(sources, call).0),
        }
    }
}

/// The place of a position, and its line.
fn locate(sources: &[Source], position: Position) -> (Place, &[u8]) {
    let Source { text, origin } = &sources[position.source as usize];
    let (before, after) = text.split_at(position.at as usize);
    let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
    let end = before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len());
    let (file, first_line) = match origin {
        Origin::File(path) => (path.clone(), 1),
        Origin::Expansion { body, .. } => {
            let (Place { file, line, .. }, _) = locate(sources, *body);
            (file, line)
        }
    };
    let place = Place {
        file,
        line: first_line + memchr::memchr_iter(b'\n', before).count(),
        column: 1 + String::from_utf8_lossy(&before[start..]).chars().count(),
    };
    (place, &text[start..end])
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: error: {}", self.place, self.message)?;
        if let Some(line) = &self.line {
            let column = self.place.column.min(LONGEST_LINE + 1);
            write!(f, "\n    {line}\n    {:>column$}", '^')?;
        }
        match &self.expanded_from {
            Some(place) => write!(f, "\n{place}: note: expanded from here"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}
