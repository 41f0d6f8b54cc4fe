//! Which bytes of RAM an engine has decoded.

use nml_runtime::memory::PAGE_SIZE;
use rustc_hash::FxHashMap;

use super::page_of;

/// A bit for each byte, so that a store to data beside code does not count as a change to the code.
#[derive(Default)]
pub struct Decoded {
    frames: FxHashMap<u64, Box<[u8; PAGE_SIZE as usize / 8]>>,
}

impl Decoded {
    /// Adds bytes that lie in one page. Returns whether they are the first there.
    pub fn add(&mut self, address: u64, size: usize) -> bool {
        let before = self.frames.len();
        let bits = (self.frames.entry(page_of(address))).or_insert_with(|| Box::new([0; _]));
        for offset in offsets(address, size) {
            bits[offset / 8] |= 1 << (offset % 8);
        }
        self.frames.len() > before
    }

    /// Whether any of these bytes, which lie in one page, is decoded.
    #[inline]
    pub fn overlaps(&self, address: u64, size: usize) -> bool {
        self.frames.get(&page_of(address)).is_some_and(|bits| {
            offsets(address, size).any(|offset| bits[offset / 8] & (1 << (offset % 8)) != 0)
        })
    }

    pub fn has_frame(&self, frame: u64) -> bool {
        self.frames.contains_key(&frame)
    }

    pub fn remove_frame(&mut self, frame: u64) {
        self.frames.remove(&frame);
    }
}

fn offsets(address: u64, size: usize) -> std::ops::Range<usize> {
    let start = (address % PAGE_SIZE) as usize;
    start..start + size
}
