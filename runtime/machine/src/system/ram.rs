//! Guest RAM, in host mappings that take no memory until they are touched.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
use std::ptr::NonNull;

use memmap2::{MmapOptions, MmapRaw};
use nml_runtime::memory::PAGE_SIZE;
use thiserror::Error;

/// Why a range of addresses cannot be RAM.
#[derive(Debug, Error)]
pub enum RamError {
    /// It is empty, or does not consist of whole pages.
    #[error("RAM at {0:#x?} must be one or more whole 4 KiB pages")]
    NotPages(Range<u64>),
    /// The host has no room for it.
    #[error("cannot set aside RAM for {0:#x?}: {1}")]
    Host(Range<u64>, io::Error),
}

/// All of a machine's RAM. The host addresses of its bytes never change.
pub struct Ram {
    banks: Vec<Bank>,
}

struct Bank {
    start: u64,
    mapping: MmapRaw,
}

impl Ram {
    /// Zeroed RAM in these ranges, which may touch or overlap.
    pub fn new(ranges: &[Range<u64>]) -> Result<Self, RamError> {
        let mut sorted = ranges.to_vec();
        sorted.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<u64>> = Vec::new();
        for range in sorted {
            if range.is_empty() || !(range.start | range.end).is_multiple_of(PAGE_SIZE) {
                return Err(RamError::NotPages(range));
            }
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        let banks = merged
            .into_iter()
            .map(|range| Bank::new(&range).map_err(|error| RamError::Host(range, error)));
        Ok(Self {
            banks: banks.collect::<Result<_, _>>()?,
        })
    }

    /// The ranges that are RAM, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        let range = |bank: &Bank| bank.start..bank.start + bank.mapping.len() as u64;
        self.banks.iter().map(range)
    }

    /// Where the host keeps `size` bytes, if they are all RAM.
    #[inline]
    pub fn host(&self, address: u64, size: u64) -> Option<NonNull<u8>> {
        self.banks.iter().find_map(|bank| {
            let offset = address.checked_sub(bank.start)?;
            if offset.checked_add(size)? > bank.mapping.len() as u64 {
                return None;
            }
            NonNull::new(bank.mapping.as_mut_ptr().wrapping_add(offset as usize))
        })
    }

    /// These bytes, if they are all RAM.
    #[inline]
    pub fn bytes(&self, address: u64, size: u64) -> Option<&[u8]> {
        let start = self.host(address, size)?;
        // SAFETY: `host` checked that they lie in one mapping. Whatever writes through a pointer
        // from `host` holds the owner of `self` mutably, so they cannot change during the borrow.
        Some(unsafe { std::slice::from_raw_parts(start.as_ptr(), size as usize) })
    }

    /// These bytes, if they are all RAM.
    #[inline]
    pub fn bytes_mut(&mut self, address: u64, size: u64) -> Option<&mut [u8]> {
        let start = self.host(address, size)?;
        // SAFETY: `host` checked that they lie in one mapping, and `self` is borrowed mutably.
        Some(unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), size as usize) })
    }
}

impl Bank {
    fn new(range: &Range<u64>) -> io::Result<Self> {
        let size = usize::try_from(range.end - range.start).map_err(io::Error::other)?;
        let mapping = MmapOptions::new().len(size).no_reserve_swap().map_anon()?;
        Ok(Self {
            start: range.start,
            mapping: mapping.into(),
        })
    }
}
