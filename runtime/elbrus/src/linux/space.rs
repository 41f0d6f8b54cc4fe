//! The address space of a process, and the page table through which its threads see it.

use std::collections::BTreeMap;
use std::ops::Range;

use nml_machine::System;
use nml_runtime::memory::PAGE_SIZE;

use super::Errno;

// Bits of a page-table entry.
const PRESENT: u64 = 1 << 0;
const WRITABLE: u64 = 1 << 1;
const ACCESSED_AND_DIRTY: u64 = 0b11 << 5;
const VALID: u64 = 1 << 40;
const NOT_EXECUTABLE: u64 = 1 << 43;
const FRAME: u64 = (1 << 40) - PAGE_SIZE;

/// The end of the addresses that a process can use.
const END: u64 = 0xe000_0000_0000;
/// Where mappings start that have no fixed address.
const FIRST_FREE: u64 = 0x4000_0000_0000;

/// The `PROT_` bits of a page.
#[derive(Clone, Copy)]
pub struct Protection(pub u64);

impl Protection {
    pub const READ: Self = Self(0b001);
    pub const DATA: Self = Self(0b011);
    pub const ALL: Self = Self(0b111);
    const WRITE: u64 = 0b010;
    const EXECUTE: u64 = 0b100;

    /// Any access implies reading.
    fn allows(self, wanted: Self) -> bool {
        self.0 & Self::ALL.0 != 0 && wanted.0 & !(self.0 | Self::READ.0) == 0
    }

    fn entry(self, frame: u64) -> u64 {
        let bit = |is_set: bool, bit: u64| if is_set { bit } else { 0 };
        (frame | VALID | ACCESSED_AND_DIRTY)
            | bit(self.allows(Self::READ), PRESENT)
            | bit(self.0 & Self::WRITE != 0, WRITABLE)
            | bit(self.0 & Self::EXECUTE == 0, NOT_EXECUTABLE)
    }
}

struct Page {
    frame: u64,
    /// The physical address of its entry in the table.
    entry: u64,
    protection: Protection,
}

/// A frame is given to a page when that is mapped. The host pays for it only once it is touched.
pub struct Space {
    /// The physical address of the table's root.
    pub root: u64,
    pages: BTreeMap<u64, Page>,
    unused_frames: Range<u64>,
    freed_frames: Vec<u64>,
}

impl Space {
    /// An empty space that takes its frames from zeroed RAM.
    pub fn new(ram: &Range<u64>) -> Self {
        Self {
            root: ram.start,
            pages: BTreeMap::new(),
            unused_frames: ram.start + PAGE_SIZE..ram.end.min(FRAME),
            freed_frames: Vec::new(),
        }
    }

    /// The pages that hold some bytes.
    pub fn pages_of(address: u64, size: u64) -> Result<Range<u64>, Errno> {
        let end = address.checked_add(size).filter(|&end| end <= END);
        let end = end.ok_or(Errno::NO_MEMORY)?.next_multiple_of(PAGE_SIZE);
        Ok(address - address % PAGE_SIZE..end)
    }

    /// Free pages for this many bytes, with one before them that stays free to catch overruns.
    pub fn find_room(&self, size: u64) -> Result<Range<u64>, Errno> {
        let last = self.pages.range(FIRST_FREE..).next_back();
        let start = last.map_or(FIRST_FREE, |(&page, _)| page + 2 * PAGE_SIZE);
        Self::pages_of(start, size)
    }

    pub fn is_free(&self, pages: Range<u64>) -> bool {
        self.pages.range(pages).next().is_none()
    }

    /// Maps zeros at those of these pages that are free. Nothing changes if it fails.
    pub fn map(
        &mut self,
        system: &mut System,
        pages: Range<u64>,
        protection: Protection,
    ) -> Result<(), Errno> {
        let count = (pages.end - pages.start) / PAGE_SIZE;
        let tables = count / 256 + 6;
        let unused = self
            .unused_frames
            .end
            .saturating_sub(self.unused_frames.start);
        if count + tables > unused / PAGE_SIZE + self.freed_frames.len() as u64 {
            return Err(Errno::NO_MEMORY);
        }
        for page in pages.step_by(PAGE_SIZE as usize) {
            if !self.pages.contains_key(&page) {
                let (entry, frame) = (self.entry_for(system, page), self.take_frame());
                set_entry(system, entry, protection.entry(frame));
                let mapped = Page {
                    frame,
                    entry,
                    protection,
                };
                self.pages.insert(page, mapped);
            }
        }
        Ok(())
    }

    /// The caller flushes the translations.
    pub fn unmap(&mut self, system: &mut System, pages: Range<u64>) {
        const ZEROS: [u8; PAGE_SIZE as usize] = [0; _];
        for (_, page) in self.pages.extract_if(pages, |_, _| true) {
            set_entry(system, page.entry, 0);
            if system.peek(page.frame, PAGE_SIZE) != Some(&ZEROS) {
                system.poke(page.frame, &ZEROS).expect("a frame is RAM");
            }
            self.freed_frames.push(page.frame);
        }
    }

    /// The caller flushes the translations.
    pub fn protect(
        &mut self,
        system: &mut System,
        pages: Range<u64>,
        protection: Protection,
    ) -> Result<(), Errno> {
        let mapped = self.pages.range(pages.clone()).count() as u64;
        if mapped * PAGE_SIZE != pages.end - pages.start {
            return Err(Errno::NO_MEMORY);
        }
        for (_, page) in self.pages.range_mut(pages) {
            page.protection = protection;
            set_entry(system, page.entry, protection.entry(page.frame));
        }
        Ok(())
    }

    pub fn read(&self, system: &System, address: u64, size: u64) -> Result<Vec<u8>, Errno> {
        let mut bytes = Vec::new();
        for (physical, size) in self.parts(address, size, Protection::READ)? {
            bytes.extend(system.peek(physical, size).expect("a frame is RAM"));
        }
        Ok(bytes)
    }

    /// Nothing is written if it fails.
    pub fn write(&self, system: &mut System, address: u64, mut bytes: &[u8]) -> Result<(), Errno> {
        for (physical, size) in self.parts(address, bytes.len() as u64, Protection::DATA)? {
            let (part, rest) = bytes.split_at(size as usize);
            system.poke(physical, part).expect("a frame is RAM");
            bytes = rest;
        }
        Ok(())
    }

    /// The physical address and the size of the part of some bytes in each page.
    pub fn parts(
        &self,
        mut address: u64,
        mut size: u64,
        wanted: Protection,
    ) -> Result<Vec<(u64, u64)>, Errno> {
        let mut parts = Vec::new();
        while size > 0 {
            let offset = address % PAGE_SIZE;
            let page = self.pages.get(&(address - offset));
            let page = page.filter(|page| page.protection.allows(wanted));
            let part = size.min(PAGE_SIZE - offset);
            parts.push((page.ok_or(Errno::FAULT)?.frame + offset, part));
            (address, size) = (address + part, size - part);
        }
        Ok(parts)
    }

    /// The address of a page's entry in the last level. Missing tables are added.
    fn entry_for(&mut self, system: &mut System, page: u64) -> u64 {
        let place = |table: u64, low: u32| table + 8 * (page >> low & 0x1ff);
        let table = [39, 30, 21].into_iter().fold(self.root, |table, low| {
            let old = system.peek(place(table, low), 8).expect("a table is RAM");
            match u64::from_le_bytes(old.try_into().expect("an entry has 8 bytes")) {
                0 => {
                    let next = self.take_frame();
                    set_entry(system, place(table, low), Protection::DATA.entry(next));
                    next
                }
                entry => entry & FRAME,
            }
        });
        place(table, 12)
    }

    fn take_frame(&mut self) -> u64 {
        self.freed_frames.pop().unwrap_or_else(|| {
            self.unused_frames.start += PAGE_SIZE;
            self.unused_frames.start - PAGE_SIZE
        })
    }
}

fn set_entry(system: &mut System, address: u64, entry: u64) {
    let written = system.poke(address, &entry.to_le_bytes());
    written.expect("a table is RAM");
}
