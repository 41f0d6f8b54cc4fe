//! The cache through which computed jumps find their code.

use std::num::NonZeroU16;

const ENTRIES: usize = 1 << 14;

/// Odd, and near the golden section of the table, which spreads its multiples evenly.
const SALT_STEP: usize = 10_125;

/// The context of an unused entry.
const NO_CONTEXT: u16 = 0;

/// Where a jump goes on.
#[derive(Clone, Copy)]
pub struct Landing {
    pub record: u32,
    pub position: u8,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    address: u64,
    record: u32,
    context: u16,
    position: u8,
}

/// A direct-mapped table from virtual addresses, which holds until translations or code change.
pub struct JumpCache {
    /// The number of the current context.
    context: u16,
    /// Gives one address another slot in each context, for loops that change it on every turn.
    salt: usize,
    entries: Box<[Entry; ENTRIES]>,
    /// The entries in use, so that clearing costs no more than filling them did.
    filled: Vec<u16>,
}

impl JumpCache {
    pub fn new() -> Self {
        let entries = vec![Entry::default(); ENTRIES].try_into().ok();
        Self {
            context: NO_CONTEXT + 1,
            salt: 0,
            entries: entries.expect("the lengths are the same"),
            filled: Vec::new(),
        }
    }

    #[inline]
    pub fn set_context(&mut self, context: NonZeroU16) {
        self.context = context.get();
        self.salt = usize::from(self.context - 1) * SALT_STEP;
    }

    #[inline(always)]
    pub fn get(&self, address: u64, alignment_bits: u32) -> Option<Landing> {
        let entry = &self.entries[self.slot_of(address, alignment_bits)];
        (entry.address == address && entry.context == self.context).then_some(Landing {
            record: entry.record,
            position: entry.position,
        })
    }

    pub fn insert(&mut self, address: u64, alignment_bits: u32, landing: Landing) {
        let slot = self.slot_of(address, alignment_bits);
        if self.entries[slot].context == NO_CONTEXT {
            self.filled.push(slot as u16);
        }
        self.entries[slot] = Entry {
            address,
            record: landing.record,
            context: self.context,
            position: landing.position,
        };
    }

    pub fn clear(&mut self) {
        for slot in self.filled.drain(..) {
            self.entries[usize::from(slot)].context = NO_CONTEXT;
        }
    }

    #[inline(always)]
    fn slot_of(&self, address: u64, alignment_bits: u32) -> usize {
        ((address >> alignment_bits) as usize ^ self.salt) % ENTRIES
    }
}
