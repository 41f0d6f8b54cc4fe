//! What a hart sees of the memory system.

/// Why memory is accessed. The first six are the members of nML's `Access`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum AccessKind {
    /// Reading an instruction.
    Fetch,
    /// An ordinary load.
    Load,
    /// An ordinary store.
    Store,
    /// The read, or the write that follows it, of one indivisible update.
    Atomic,
    /// A load that reserves its address.
    Reserve,
    /// A store that happens only if its address is still reserved.
    Conditional,
    /// A load or store that names a physical address.
    Physical,
    /// Reading or updating a page-table entry.
    Walk,
}

/// Why a bus did not complete an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BusError {
    /// The answer is not ready. The same access will be made again; see [`Replay`](super::Replay).
    Pending,
    /// Nothing at this address takes the access.
    Unmapped,
    /// A conditional store found no reservation, and stored nothing.
    NotReserved,
}

/// One hart's port to physical memory and devices.
///
/// Only [`read`](Self::read) and [`write`](Self::write) are required. The other methods let a bus
/// order accesses, watch the hart, or speed it up with caches.
#[allow(unused_variables)]
pub trait Bus {
    /// Fills `bytes` from a physical address. The range never crosses a 4 KiB page.
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError>;

    /// Stores `bytes` at a physical address. The range never crosses a 4 KiB page.
    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError>;

    /// Orders earlier accesses against later ones. In each set, 2 is loads and 1 is stores.
    fn fence(&mut self, before: u8, after: u8) -> Result<(), BusError> {
        Ok(())
    }

    /// Ends the hart's reservation.
    fn cancel_reservation(&mut self) {}

    /// The hart wrote an element of the register at this position in
    /// [`Info::registers`](super::Info::registers). The program counter, `var`s and the flags
    /// that float operations raise are not reported.
    #[inline(always)]
    fn register_written(&mut self, register: usize, index: u64) {}

    /// The hart asks how many instructions it has retired, and has itself `counted` this many.
    /// An engine that counts whole blocks adds those that it has yet to report.
    fn retired_instructions(&mut self, counted: u64) -> u64 {
        counted
    }

    /// Loads `size` bytes, at most 8, as a little-endian number, if the virtual address is aligned
    /// and known to be plain memory.
    #[inline(always)]
    fn load_cached(&mut self, address: u64, size: usize) -> Option<u64> {
        None
    }

    /// The store that matches [`load_cached`](Self::load_cached). Returns whether it happened.
    #[inline(always)]
    fn store_cached(&mut self, address: u64, size: usize, value: u64) -> bool {
        false
    }

    /// Whether an access that the cached methods do not serve should fail with
    /// [`Stop::Miss`](super::Stop::Miss), so that the engine can repeat the operation out of line.
    #[inline(always)]
    fn is_hurried(&self) -> bool {
        false
    }

    /// The physical address of a virtual one, if [`cache_translation`](Self::cache_translation)
    /// was told its page. Fetches, loads (with `Reserve`) and stores (with `Atomic` and
    /// `Conditional`) are cached apart.
    fn cached_translation(&mut self, kind: AccessKind, address: u64) -> Option<u64> {
        None
    }

    /// Offers a translation that holds for the whole 4 KiB page.
    fn cache_translation(&mut self, kind: AccessKind, address: u64, physical: u64) {}

    /// The next translation offered holds only for that one access.
    fn do_not_cache_translation(&mut self) {}

    /// Forgets the cached translations of every context.
    fn flush_translations(&mut self) {}

    /// Later accesses belong to this [`Model::translation_context`](super::Model::translation_context).
    fn set_translation_context(&mut self, context: u128) {}
}

macro_rules! forward {
    ($($method:ident($($name:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        fn $method(&mut self, $($name: $ty),*) $(-> $result)? {
            (**self).$method($($name),*)
        }
    )*};
}

/// Lets code that is generic over a bus run on `&mut dyn Bus`, which is never hurried.
impl Bus for &mut (dyn Bus + '_) {
    forward! {
        read(kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError>;
        write(kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError>;
        fence(before: u8, after: u8) -> Result<(), BusError>;
        cancel_reservation();
        register_written(register: usize, index: u64);
        retired_instructions(counted: u64) -> u64;
        load_cached(address: u64, size: usize) -> Option<u64>;
        store_cached(address: u64, size: usize, value: u64) -> bool;
        cached_translation(kind: AccessKind, address: u64) -> Option<u64>;
        cache_translation(kind: AccessKind, address: u64, physical: u64);
        do_not_cache_translation();
        flush_translations();
        set_translation_context(context: u128);
    }
}
