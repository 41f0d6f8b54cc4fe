//! Sections while they are being filled.
//!
//! Bytes that are known at once lie together. Between them stand fragments, whose sizes are
//! settled when labels get their addresses.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expression::Value;
use super::limits;
use super::source::Position;
use crate::SectionKind;

/// A place in a section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub section: u32,
    /// How many fragments come before it.
    fragments: u32,
    /// How many known bytes do.
    offset: u64,
}

impl Location {
    /// The distance from another location, if it is known already.
    pub fn distance_from(self, other: Self) -> Option<i64> {
        let is_fixed = (self.section, self.fragments) == (other.section, other.fragments);
        is_fixed.then(|| self.offset.wrapping_sub(other.offset).cast_signed())
    }
}

pub struct Fragment {
    /// How many known bytes come before it.
    pub offset: u64,
    pub size: u64,
    /// Its size together with those of the earlier fragments.
    pub total: u64,
    pub position: Position,
    pub content: Content,
}

pub enum Content {
    /// An instruction or the operations of a wide one, and the configuration that it is for.
    Instruction {
        operations: Range<u32>,
        variant: u32,
    },
    /// A number in LEB128.
    Variable { value: Value, is_signed: bool },
    /// Without a byte to fill it, a gap in code holds instructions that do nothing.
    Gap(Gap, Option<u8>),
}

#[derive(Clone, Copy)]
pub enum Gap {
    Size(Value),
    /// Up to a multiple of the first number, unless that takes more bytes than the second.
    Align(u64, u64),
    /// Up to an address, or to an offset in the section.
    Until(Value),
}

/// A number of a fixed size whose value is known only at the end.
pub struct Patch {
    pub location: Location,
    pub size: usize,
    pub value: Value,
    pub position: Position,
}

pub struct Section {
    pub name: String,
    /// `None` if it takes no room in memory, and so is left out.
    pub kind: Option<SectionKind>,
    pub alignment: u64,
    pub address: u64,
    /// The known bytes, unless the section holds only zeros.
    pub bytes: Vec<u8>,
    /// How many known bytes it has.
    pub length: u64,
    pub fragments: Vec<Fragment>,
    pub position: Position,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.length
            .saturating_add(self.fragments.last().map_or(0, |last| last.total))
    }

    pub fn is_zeros(&self) -> bool {
        self.kind == Some(SectionKind::Zeros)
    }

    pub fn holds_only_zeros(&self) -> String {
        format!("the section `{}` can hold only zeros", self.name)
    }
}

#[derive(Default)]
pub struct Sections {
    pub all: Vec<Section>,
    by_name: FxHashMap<String, usize>,
    pub current: usize,
    pub patches: Vec<Patch>,
    /// How many known bytes all of them have.
    stored: u64,
}

pub fn too_large() -> String {
    format!(
        "a program can have at most {} MiB of code and data",
        limits::OUTPUT_SIZE >> 20
    )
}

impl Sections {
    /// Makes the section with this name current. The other arguments describe it if it is new.
    pub fn enter(
        &mut self,
        name: &str,
        kind: Option<SectionKind>,
        position: Position,
    ) -> Result<(), String> {
        if let Some(&known) = self.by_name.get(name) {
            self.current = known;
            return Ok(());
        } else if self.all.len() == limits::SECTIONS {
            return Err(format!(
                "a program can have at most {} sections",
                limits::SECTIONS
            ));
        }
        self.current = self.all.len();
        self.by_name.insert(name.into(), self.current);
        self.all.push(Section {
            name: name.into(),
            kind,
            alignment: 1,
            address: 0,
            bytes: Vec::new(),
            length: 0,
            fragments: Vec::new(),
            position,
        });
        Ok(())
    }

    #[inline]
    pub fn current(&mut self) -> &mut Section {
        &mut self.all[self.current]
    }

    #[inline]
    pub fn here(&self) -> Location {
        let section = &self.all[self.current];
        Location {
            section: self.current as u32,
            fragments: section.fragments.len() as u32,
            offset: section.length,
        }
    }

    #[inline]
    pub fn address(&self, location: Location) -> u64 {
        let section = &self.all[location.section as usize];
        let earlier = section.fragments[..location.fragments as usize].last();
        let offset = location
            .offset
            .wrapping_add(earlier.map_or(0, |it| it.total));
        section.address.wrapping_add(offset)
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.repeat(bytes, 1)
    }

    #[inline]
    pub fn repeat(&mut self, bytes: &[u8], times: u64) -> Result<(), String> {
        let (section, size) = (
            &mut self.all[self.current],
            times.saturating_mul(bytes.len() as u64),
        );
        if section.is_zeros() {
            if bytes.iter().any(|&byte| byte != 0) {
                return Err(section.holds_only_zeros());
            }
        } else if size > limits::OUTPUT_SIZE - self.stored {
            return Err(too_large());
        } else {
            self.stored += size;
            match times {
                1 => section.bytes.extend_from_slice(bytes),
                _ => section.bytes.extend(bytes.repeat(times as usize)),
            }
        }
        section.length = section.length.saturating_add(size);
        Ok(())
    }

    pub fn add_fragment(
        &mut self,
        content: Content,
        size: u64,
        position: Position,
    ) -> Result<(), String> {
        let section = self.current();
        if section.is_zeros() && !matches!(content, Content::Gap(_, None | Some(0))) {
            return Err(section.holds_only_zeros());
        }
        section.fragments.push(Fragment {
            offset: section.length,
            size,
            total: 0,
            position,
            content,
        });
        Ok(())
    }
}
