//! Which bytes of RAM an engine has decoded.

use nml_runtime::memory::PAGE_SIZE;
use rustc_hash::FxHashMap;

use super::page_of;

/// A bit for each byte, so that a store to data beside code does not count as a change to the code.
#[derive(Default)]
pub struct Decoded {
    frames: FxHashMap<u64, Box<[u64; PAGE_SIZE as usize / 64]>>,
}

impl Decoded {
    /// Adds bytes that lie in one page. Returns whether they are the first there.
    pub fn add(&mut self, address: u64, size: usize) -> bool {
        let before = self.frames.len();
        let bits = (self.frames.entry(page_of(address))).or_insert_with(|| Box::new([0; _]));
        for (word, mask) in masks(address, size) {
            bits[word] |= mask;
        }
        self.frames.len() > before
    }

    /// Whether any of these bytes, which lie in one page, is decoded.
    #[inline(always)]
    pub fn overlaps(&self, address: u64, size: usize) -> bool {
        self.frames
            .get(&page_of(address))
            .is_some_and(|bits| masks(address, size).any(|(word, mask)| bits[word] & mask != 0))
    }

    pub fn has_frame(&self, frame: u64) -> bool {
        self.frames.contains_key(&frame)
    }

    pub fn remove_frame(&mut self, frame: u64) {
        self.frames.remove(&frame);
    }
}

/// The words of a frame's bits that a range reaches, each with the bits that it covers.
#[inline(always)]
fn masks(address: u64, size: usize) -> impl Iterator<Item = (usize, u64)> {
    let mut start = (address % PAGE_SIZE) as usize;
    let end = start + size;
    std::iter::from_fn(move || {
        let (word, shift) = (start / 64, start % 64);
        let count = (end - start).min(64 - shift);
        start += count;
        (count > 0).then(|| (word, u64::MAX >> (64 - count) << shift))
    })
}
