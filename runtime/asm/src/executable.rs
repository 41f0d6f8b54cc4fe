//! What the assembler makes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::Architecture;

/// A program with its sections and symbols.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Executable {
    /// The processor that it is for.
    pub architecture: Architecture,
    /// `e_flags` of its ELF file.
    pub flags: u32,
    /// What its segments are aligned to.
    pub page_size: u64,
    /// The address of `_start`, or else of the first section.
    pub entry: u64,
    /// The sections that are not empty, in the order of their addresses and their kinds.
    pub sections: Vec<Section>,
    /// The symbols, in the order in which they were first named.
    pub symbols: Vec<Symbol>,
    /// The files that `.include` and `.incbin` have read.
    pub included: BTreeSet<PathBuf>,
}

/// A named part of an [`Executable`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Its name, such as `.text`.
    pub name: String,
    /// What it holds.
    pub kind: SectionKind,
    /// Where it starts.
    pub address: u64,
    /// The power of two that its address is a multiple of.
    pub alignment: u64,
    /// Its size in memory.
    pub size: u64,
    /// Its contents, unless it holds only zeros.
    pub bytes: Vec<u8>,
}

/// What a section holds, in the order in which sections are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionKind {
    /// Instructions.
    Code,
    /// Data that is only read.
    Constants,
    /// Data that can be written.
    Data,
    /// Writable data that starts as zeros, and takes no room in a file.
    Zeros,
}

/// A name for an address or a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name.
    pub name: String,
    /// The address or the number.
    pub value: u64,
    /// The size of what it names, or 0.
    pub size: u64,
    /// The position of the section that it lies in.
    pub section: Option<usize>,
    /// What it names.
    pub kind: SymbolKind,
    /// Whether it was declared global or weak.
    pub is_global: bool,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    /// Nothing is said.
    #[default]
    Plain,
    /// Data.
    Object,
    /// A function.
    Function,
}

impl SectionKind {
    /// Whether programs may write to such a section.
    pub fn is_writable(self) -> bool {
        self >= Self::Data
    }
}

impl Executable {
    /// The memory from the first section to the end of the last one that has contents.
    pub fn to_raw(&self) -> Vec<u8> {
        image(&self.sections)
    }
}

/// The contents of sections, with zeros in the gaps between them.
pub(crate) fn image(sections: &[Section]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for section in sections.iter().filter(|it| !it.bytes.is_empty()) {
        bytes.resize((section.address - sections[0].address) as usize, 0);
        bytes.extend(&section.bytes);
    }
    bytes
}
