//! A memory full of noise that logs what it is asked, and a bus in front of it that stalls.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use nml_runtime::memory::PAGE_SIZE;
use nml_runtime::{AccessKind, Bus, BusError};
use rand::RngExt;

use super::Random;

/// One page in this many is missing.
const HOLE_SPACING: u64 = 16;

/// A request that the memory answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Event {
    Read(AccessKind, u64, usize),
    Write(AccessKind, u64, Vec<u8>),
    Fence(u8, u8),
    CancelReservation,
    FlushTranslations,
    DoNotCacheTranslation,
}

/// Two of these that start equal and log the same events end with the same contents.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    seed: u64,
    written: BTreeMap<u64, u8>,
    is_reserved: bool,
    /// Whether aligned accesses take the fast path, which bypasses translation.
    is_cached: bool,
    /// Whether no page is missing.
    pub is_complete: bool,
    pub(super) events: Vec<Event>,
    pub(super) reported_writes: BTreeSet<(usize, u64)>,
    pub(super) translation_context: u128,
}

impl Memory {
    pub(super) fn random(random: &mut Random, may_cache: bool) -> Self {
        Self {
            seed: random.random(),
            is_reserved: random.random(),
            is_cached: may_cache && random.random(),
            ..Self::default()
        }
    }

    /// Stores bytes from a physical address upwards.
    pub fn set(&mut self, address: u64, bytes: &[u8]) {
        let addresses = (0..).map(|offset| address.wrapping_add(offset));
        self.written.extend(addresses.zip(bytes.iter().copied()));
    }

    fn noise(&self, key: u64) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self.seed, key))
    }

    fn check_mapped(&self, address: u64) -> Result<(), BusError> {
        let is_hole = self.noise(address / PAGE_SIZE).is_multiple_of(HOLE_SPACING);
        if is_hole && !self.is_complete {
            return Err(BusError::Unmapped);
        }
        Ok(())
    }

    fn serves_at_once(&self, address: u64, size: usize) -> bool {
        self.is_cached && address.is_multiple_of(size as u64) && self.check_mapped(address).is_ok()
    }
}

impl Bus for Memory {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        self.events.push(Event::Read(kind, address, bytes.len()));
        self.check_mapped(address)?;
        self.is_reserved |= kind == AccessKind::Reserve;
        for (offset, byte) in (0..).zip(bytes) {
            let known = self.written.get(&(address + offset)).copied();
            *byte = known.unwrap_or_else(|| self.noise(address + offset) as u8);
        }
        Ok(())
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.events.push(Event::Write(kind, address, bytes.into()));
        self.check_mapped(address)?;
        if kind == AccessKind::Conditional && !std::mem::take(&mut self.is_reserved) {
            return Err(BusError::NotReserved);
        }
        self.set(address, bytes);
        Ok(())
    }

    fn load_cached(&mut self, address: u64, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        let is_served = self.serves_at_once(address, size)
            && (self.read(AccessKind::Load, address, &mut bytes[..size])).is_ok();
        is_served.then(|| u64::from_le_bytes(bytes))
    }

    fn store_cached(&mut self, address: u64, size: usize, value: u64) -> bool {
        self.serves_at_once(address, size)
            && (self.write(AccessKind::Store, address, &value.to_le_bytes()[..size])).is_ok()
    }

    fn fence(&mut self, before: u8, after: u8) -> Result<(), BusError> {
        self.events.push(Event::Fence(before, after));
        Ok(())
    }

    fn cancel_reservation(&mut self) {
        self.events.push(Event::CancelReservation);
        self.is_reserved = false;
    }

    fn register_written(&mut self, register: usize, index: u64) {
        self.reported_writes.insert((register, index));
    }

    fn do_not_cache_translation(&mut self) {
        self.events.push(Event::DoNotCacheTranslation);
    }

    fn flush_translations(&mut self) {
        self.events.push(Event::FlushTranslations);
    }

    fn set_translation_context(&mut self, context: u128) {
        self.translation_context = context;
    }
}

/// Answers "pending" to one request in three.
pub struct Stalling<'a> {
    pub memory: &'a mut Memory,
    pub random: &'a mut Random,
}

impl Stalling<'_> {
    fn when_ready(&mut self) -> Result<&mut Memory, BusError> {
        if self.random.random_ratio(1, 3) {
            return Err(BusError::Pending);
        }
        Ok(self.memory)
    }
}

impl Bus for Stalling<'_> {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        self.when_ready()?.read(kind, address, bytes)
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.when_ready()?.write(kind, address, bytes)
    }

    fn fence(&mut self, before: u8, after: u8) -> Result<(), BusError> {
        self.when_ready()?.fence(before, after)
    }

    fn cancel_reservation(&mut self) {
        self.memory.cancel_reservation();
    }

    fn register_written(&mut self, register: usize, index: u64) {
        self.memory.register_written(register, index);
    }

    fn do_not_cache_translation(&mut self) {
        self.memory.do_not_cache_translation();
    }

    fn flush_translations(&mut self) {
        self.memory.flush_translations();
    }

    fn set_translation_context(&mut self, context: u128) {
        self.memory.set_translation_context(context);
    }
}
