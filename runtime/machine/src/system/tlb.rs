//! Cached translations, and the loads and stores that go straight through them to host memory.
#![allow(unsafe_code)]

use std::mem;
use std::ptr::{self, NonNull};

use nml_runtime::AccessKind;
use nml_runtime::memory::PAGE_SIZE;

use super::page_of;

const ENTRIES: usize = 4096;

/// How many translation contexts keep their entries while another is in use.
const PARKED_SPACES: usize = 7;

// A direct access compares the tag with its own page number and the bits that make it misaligned.
// These two values have a bit set that lies between those, so they never compare equal.

/// The tag of an unused entry.
const EMPTY: u64 = u64::MAX;
/// Set in the tag of an entry that translates, but whose page has to be reached through the bus.
const INDIRECT: u64 = PAGE_SIZE / 2;

/// The translations of every context.
pub struct Tlb {
    current: Space,
    /// The least recently used comes first.
    parked: Vec<Space>,
}

struct Space {
    context: u128,
    /// For fetches, loads and stores.
    tables: [Box<Table>; 3],
}

/// A direct-mapped table. Its fields are separate arrays because only `offsets` delays a load, and
/// on its own it is more likely to stay in the host's cache.
struct Table {
    tags: [u64; ENTRIES],
    /// The host address less the virtual one.
    offsets: [usize; ENTRIES],
    frames: [u64; ENTRIES],
    /// The entries in use, so that a flush costs no more than filling them did.
    filled: Vec<u16>,
}

impl Tlb {
    pub fn new() -> Self {
        Self {
            current: Space::new(0),
            parked: Vec::new(),
        }
    }

    /// Makes the entries of this context the ones in use.
    #[inline]
    pub fn select(&mut self, context: u128) {
        if context != self.current.context {
            self.switch(context);
        }
    }

    fn switch(&mut self, context: u128) {
        let found = self.parked.iter().position(|it| it.context == context);
        let next = match found {
            Some(position) => self.parked.remove(position),
            None if self.parked.len() < PARKED_SPACES => Space::new(context),
            None => {
                let mut oldest = self.parked.remove(0);
                oldest.flush();
                oldest.context = context;
                oldest
            }
        };
        self.parked.push(mem::replace(&mut self.current, next));
    }

    pub fn flush(&mut self) {
        self.spaces().for_each(Space::flush);
    }

    /// The physical address of a virtual one.
    #[inline]
    pub fn translate(&self, kind: AccessKind, address: u64) -> Option<u64> {
        let (table, slot) = (&self.current.tables[table_for(kind)], slot_of(address));
        (table.tags[slot] & !INDIRECT == page_of(address))
            .then(|| table.frames[slot] | (address % PAGE_SIZE))
    }

    /// Maps a virtual page to a physical one, and to the host's memory if `host` is given.
    ///
    /// # Safety
    ///
    /// `host` points to a page that stays readable and writable for as long as `self` exists, and
    /// to which nothing holds a reference during [`load`](Self::load) or [`store`](Self::store).
    pub unsafe fn fill(
        &mut self,
        kind: AccessKind,
        page: u64,
        frame: u64,
        host: Option<NonNull<u8>>,
    ) {
        self.current.tables[table_for(kind)].set(page_of(page), frame, host);
    }

    /// Changes whether stores reach a physical page directly, under every address and context.
    ///
    /// # Safety
    ///
    /// As for [`fill`](Self::fill).
    pub unsafe fn redirect_stores(&mut self, frame: u64, host: Option<NonNull<u8>>) {
        for space in self.spaces() {
            let table = &mut space.tables[table_for(AccessKind::Store)];
            for position in 0..table.filled.len() {
                let slot = usize::from(table.filled[position]);
                if table.frames[slot] == frame {
                    table.set(page_of(table.tags[slot]), frame, host);
                }
            }
        }
    }

    /// Loads at most 8 bytes as a little-endian number, if they can be reached directly.
    #[inline(always)]
    pub fn load(&self, address: u64, size: usize) -> Option<u64> {
        let host = self.host(AccessKind::Load, address, size)?;
        // SAFETY: `host` gave 1, 2, 4 or 8 bytes within a page that `fill` vouched for.
        Some(unsafe {
            // Behind `dyn Bus` the size is not known, and a copy of any size would be a call.
            match size {
                1 => host.read().into(),
                2 => u16::from_le_bytes(*host.cast()).into(),
                4 => u32::from_le_bytes(*host.cast()).into(),
                _ => u64::from_le_bytes(*host.cast()),
            }
        })
    }

    /// The store that matches [`load`](Self::load). Returns whether it happened.
    #[inline(always)]
    pub fn store(&mut self, address: u64, size: usize, value: u64) -> bool {
        let Some(host) = self.host(AccessKind::Store, address, size) else {
            return false;
        };
        // SAFETY: `host` gave 1, 2, 4 or 8 bytes within a page that `fill` vouched for.
        unsafe {
            match size {
                1 => host.write(value as u8),
                2 => *host.cast() = (value as u16).to_le_bytes(),
                4 => *host.cast() = (value as u32).to_le_bytes(),
                _ => *host.cast() = value.to_le_bytes(),
            }
        }
        true
    }

    /// Where an aligned access of 1, 2, 4 or 8 bytes goes. Being aligned, it stays in its page.
    #[inline(always)]
    fn host(&self, kind: AccessKind, address: u64, size: usize) -> Option<*mut u8> {
        let (table, slot) = (&self.current.tables[table_for(kind)], slot_of(address));
        if !matches!(size, 1 | 2 | 4 | 8)
            || table.tags[slot] != address & (page_of(u64::MAX) | (size as u64 - 1))
        {
            return None;
        }
        let host = table.offsets[slot].wrapping_add(address as usize);
        Some(ptr::with_exposed_provenance_mut(host))
    }

    fn spaces(&mut self) -> impl Iterator<Item = &mut Space> {
        self.parked.iter_mut().chain([&mut self.current])
    }
}

impl Space {
    fn new(context: u128) -> Self {
        Self {
            context,
            tables: std::array::from_fn(|_| Table::new()),
        }
    }

    fn flush(&mut self) {
        for table in &mut self.tables {
            for slot in table.filled.drain(..) {
                table.tags[usize::from(slot)] = EMPTY;
            }
        }
    }
}

impl Table {
    fn new() -> Box<Self> {
        Box::new(Self {
            tags: [EMPTY; ENTRIES],
            offsets: [0; ENTRIES],
            frames: [0; ENTRIES],
            filled: Vec::new(),
        })
    }

    fn set(&mut self, page: u64, frame: u64, host: Option<NonNull<u8>>) {
        let slot = slot_of(page);
        if self.tags[slot] == EMPTY {
            self.filled.push(slot as u16);
        }
        self.frames[slot] = frame;
        self.tags[slot] = page | INDIRECT;
        if let Some(host) = host {
            let host = host.as_ptr().expose_provenance();
            self.offsets[slot] = host.wrapping_sub(page as usize);
            self.tags[slot] = page;
        }
    }
}

/// Whether an access of this kind needs permission to write.
#[inline(always)]
pub fn is_store(kind: AccessKind) -> bool {
    use AccessKind::{Atomic, Conditional, Store};
    matches!(kind, Store | Atomic | Conditional)
}

#[inline(always)]
fn table_for(kind: AccessKind) -> usize {
    match kind {
        AccessKind::Fetch => 0,
        _ => 1 + usize::from(is_store(kind)),
    }
}

#[inline(always)]
fn slot_of(address: u64) -> usize {
    (address / PAGE_SIZE) as usize % ENTRIES
}
