//! The system calls that change the address space.

use std::ops::Range;

use nml_machine::System;
use nml_runtime::memory::PAGE_SIZE;

use super::space::{Protection, Space};
use super::{Answer, Call, Errno};
use crate::registers;

// These differ from those of most other architectures.
const MAP_ANONYMOUS: u64 = 0x10;
const MAP_FIXED: u64 = 0x100;

/// Maps a stack wherever there is room.
pub fn map_stack(space: &mut Space, system: &mut System, size: u64) -> Result<Range<u64>, Errno> {
    let pages = space.find_room(size)?;
    space.map(system, pages.clone(), Protection::DATA)?;
    Ok(pages)
}

/// The pages of a range that has to start with one.
fn whole_pages(address: u64, size: u64) -> Result<Range<u64>, Errno> {
    match address % PAGE_SIZE {
        0 if size > 0 => Space::pages_of(address, size),
        _ => Err(Errno::INVALID),
    }
}

impl Call<'_> {
    /// Gives the program break, which stays where it was if it cannot move.
    pub(super) fn brk(&mut self, wanted: u64) -> u64 {
        let Range { start, end } = self.process.heap;
        let old = end.next_multiple_of(PAGE_SIZE);
        let pages = (wanted.checked_sub(start)).and_then(|size| Space::pages_of(start, size).ok());
        let space = &mut self.process.space;
        let has_moved = match pages.map(|pages| pages.end) {
            None => false,
            Some(new) if new < old => {
                self.unmap(new..old);
                true
            }
            Some(new) => {
                space.is_free(old..new)
                    && space.map(self.system, old..new, Protection::DATA).is_ok()
            }
        };
        if has_moved {
            self.process.heap.end = wanted;
        }
        self.process.heap.end
    }

    /// An address without `MAP_FIXED` is only a hint, and is not taken.
    pub(super) fn mmap(&mut self, address: u64, size: u64, protection: u64, flags: u64) -> Answer {
        let pages = match flags & MAP_FIXED {
            _ if flags & MAP_ANONYMOUS == 0 => return Err(Errno::BAD_FILE),
            0 if size > 0 => self.process.space.find_room(size)?,
            _ => whole_pages(address, size)?,
        };
        self.unmap(pages.clone());
        (self.process.space).map(self.system, pages.clone(), Protection(protection))?;
        Ok(pages.start)
    }

    pub(super) fn munmap(&mut self, address: u64, size: u64) -> Answer {
        self.unmap(whole_pages(address, size).map_err(|_| Errno::INVALID)?);
        Ok(0)
    }

    pub(super) fn mprotect(&mut self, address: u64, size: u64, protection: u64) -> Answer {
        let pages = whole_pages(address, size)?;
        (self.process.space).protect(self.system, pages, Protection(protection))?;
        self.flush_translations();
        Ok(0)
    }

    pub(super) fn unmap(&mut self, pages: Range<u64>) {
        if !self.process.space.is_free(pages.clone()) {
            self.process.space.unmap(self.system, pages);
            self.flush_translations();
        }
    }

    fn flush_translations(&mut self) {
        self.system.flush_all_translations();
        for &thread in self.process.threads.keys() {
            registers::clear(self.harts.hart_mut(thread), "READABLE");
        }
    }
}
