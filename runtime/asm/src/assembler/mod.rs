//! The assembler. It reads the source once, and then settles whatever depends on addresses.

mod bundle;
mod cursor;
mod diagnostic;
mod directives;
mod encoder;
mod evaluate;
mod expression;
mod instructions;
mod limits;
mod matcher;
mod output;
mod placement;
mod section;
mod source;
mod statements;
mod symbols;

use std::path::{Path, PathBuf};

use nml_runtime::{Info, Isa};

pub use self::diagnostic::{Diagnostic, Place};
use self::directives::{Expansions, SectionHistory, Variants};
use self::encoder::Scratch;
use self::expression::Expressions;
use self::instructions::OpenInstruction;
use self::matcher::{Item, Pending, Trie};
use self::section::Sections;
use self::source::{Position, Punctuation, Source};
use crate::{Dialect, Executable};

/// Turns assembly source into programs for one instruction set.
pub struct Assembler<'a> {
    isa: &'a dyn Isa,
    trie: Trie,
    punctuation: Punctuation,
    dialect: Dialect,
    folders: Vec<PathBuf>,
}

impl<'a> Assembler<'a> {
    /// An assembler that accepts the instructions which this configuration has.
    pub fn new(isa: &'a dyn Isa, dialect: Dialect) -> Self {
        let trie = Trie::new(isa.grammar());
        let punctuation = Punctuation {
            comment: Some(dialect.comment).filter(|&byte| !trie.uses(byte)),
            semicolon_separates: isa.info().layout.is_some() || !trie.uses(b';'),
        };
        Self {
            isa,
            trie,
            punctuation,
            dialect,
            folders: Vec::new(),
        }
    }

    /// Adds a folder to search for included files, after that of the file which includes them.
    pub fn search(&mut self, folder: impl Into<PathBuf>) {
        self.folders.push(folder.into());
    }

    /// Assembles the contents of the file at `path`.
    pub fn assemble(
        &self,
        path: impl AsRef<Path>,
        text: impl Into<Vec<u8>>,
    ) -> Result<Executable, Vec<Diagnostic>> {
        let mut assembly = Assembly::new(self);
        assembly.read_program(path.as_ref(), text.into());
        let executable = (!assembly.is_stopped).then(|| assembly.link());
        match executable.flatten() {
            Some(executable) if assembly.errors.is_empty() => Ok(executable),
            _ => Err(assembly.diagnostics()),
        }
    }
}

/// One run of an assembler.
struct Assembly<'a> {
    assembler: &'a Assembler<'a>,
    info: &'static Info,
    sources: Vec<Source>,
    /// The source being read.
    source: u32,
    errors: Vec<(Position, String)>,
    /// Whether an error has ended the run.
    is_stopped: bool,
    expressions: Expressions,
    sections: Sections,
    history: SectionHistory,
    expansions: Expansions,
    variants: Variants,
    pending: Pending,
    /// The wide instruction whose `}` has not come yet.
    open: Option<OpenInstruction>,
    path: Vec<Item>,
    scratch: Scratch,
}

impl<'a> Assembly<'a> {
    fn new(assembler: &'a Assembler<'a>) -> Self {
        Self {
            assembler,
            info: assembler.isa.info(),
            sources: Vec::new(),
            source: 0,
            errors: Vec::new(),
            is_stopped: false,
            expressions: Expressions {
                relocations: assembler.dialect.relocations,
                ..Expressions::default()
            },
            sections: Sections::default(),
            history: SectionHistory::default(),
            expansions: Expansions::default(),
            variants: Variants::new(assembler.isa, assembler.dialect.switches),
            pending: Pending::default(),
            open: None,
            path: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    fn position(&self, at: usize) -> Position {
        let (source, at) = (self.source, at as u32);
        Position { source, at }
    }

    fn report(&mut self, position: Position, message: impl Into<String>) {
        if self.errors.len() < limits::ERRORS {
            self.errors.push((position, message.into()));
        }
        self.is_stopped |= self.errors.len() == limits::ERRORS;
    }

    /// The errors in the order of the text, each once.
    fn diagnostics(self) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        for (position, message) in self.errors {
            let diagnostic = Diagnostic::new(&self.sources, position, message);
            if !all.contains(&diagnostic) {
                all.push(diagnostic);
            }
        }
        all.sort_by_cached_key(|it| {
            let place = it.expanded_from.as_ref().unwrap_or(&it.place);
            (place.file.clone(), place.line)
        });
        all
    }
}
