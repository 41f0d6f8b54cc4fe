//! The memory system: RAM, devices and cached translations behind one bus.

mod decoded;
mod device;
mod mailbox;
mod ports;
mod ram;
mod tlb;

use std::mem;
use std::ops::Range;
use std::ptr::NonNull;

use nml_runtime::memory::PAGE_SIZE;
use nml_runtime::{AccessKind, Bus, BusError};

use self::decoded::Decoded;
use self::device::Devices;
pub use self::device::{Device, Reply};
use self::mailbox::Mailbox;
use self::ports::Port;
use self::ram::Ram;
pub use self::ram::RamError;
use self::tlb::Tlb;

/// The start of the page that holds an address.
#[inline(always)]
pub(crate) const fn page_of(address: u64) -> u64 {
    address & !(PAGE_SIZE - 1)
}

/// All that a hart reaches through its [`Bus`]. A physical page is called a frame.
///
/// Stores to a frame that holds decoded code, a mailbox or another hart's reservation never go
/// directly through the TLB, so the system sees each of them.
pub struct System {
    tlb: Tlb,
    /// Never replaced, because the TLB points into it.
    ram: Ram,
    devices: Devices,
    mailboxes: Vec<Mailbox>,
    decoded: Decoded,
    reservation: Option<u64>,
    /// The hart that the TLB, the reservation and the news of code and translations belong to.
    hart: usize,
    parked: Vec<Port>,
    skips_next_translation: bool,
    /// The instructions that the running engine has retired but not yet added to the hart's count.
    pub(crate) unreported: u64,
    /// The frames whose decoded code is out of date.
    pub(crate) overwritten: Vec<u64>,
    /// Whether translations were flushed since the engine last looked.
    pub(crate) was_flushed: bool,
    /// Whether a mailbox was written or a device printed or ended the run, since the machine last looked.
    pub(crate) has_news: bool,
    /// The code with which a device ended the run.
    pub(crate) exit: Option<u64>,
    /// What devices have printed since the machine last looked.
    pub(crate) printed: Vec<u8>,
}

impl System {
    /// Zeroed RAM in these ranges of whole pages, and nothing elsewhere.
    pub fn new(ram: &[Range<u64>]) -> Result<Self, RamError> {
        Ok(Self {
            tlb: Tlb::new(),
            ram: Ram::new(ram)?,
            devices: Devices::default(),
            mailboxes: Vec::new(),
            decoded: Decoded::default(),
            reservation: None,
            hart: 0,
            parked: Vec::new(),
            skips_next_translation: false,
            unreported: 0,
            overwritten: Vec::new(),
            was_flushed: false,
            has_news: false,
            exit: None,
            printed: Vec::new(),
        })
    }

    /// Puts a device at a range of physical addresses. RAM and earlier devices there hide it.
    pub fn attach(&mut self, range: Range<u64>, device: Box<dyn Device>) {
        self.devices.add(range, device);
    }

    /// The ranges that are RAM, in order.
    pub fn ram_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.ram.ranges()
    }

    /// The bytes at a physical address, if they are all RAM.
    #[inline]
    pub fn peek(&self, address: u64, size: u64) -> Option<&[u8]> {
        self.ram.bytes(address, size)
    }

    /// Replaces the bytes at a physical address, if they are all RAM. Later fetches see them.
    pub fn poke(&mut self, mut address: u64, mut bytes: &[u8]) -> Result<(), BusError> {
        self.peek(address, bytes.len() as u64)
            .ok_or(BusError::Unmapped)?;
        while !bytes.is_empty() {
            let room = (PAGE_SIZE - address % PAGE_SIZE) as usize;
            let (part, rest) = bytes.split_at(room.min(bytes.len()));
            self.write_ram(address, part);
            (address, bytes) = (address + part.len() as u64, rest);
        }
        Ok(())
    }

    /// Notices stores to the 8 bytes of RAM at this address from now on.
    pub(crate) fn add_mailbox(&mut self, address: u64) {
        self.mailboxes.push(Mailbox {
            address,
            written: 0,
        });
        self.route_stores(page_of(address));
        self.route_stores(page_of(address + Mailbox::SIZE - 1));
    }

    /// A bit for each byte of a mailbox that was stored to since the last call.
    pub(crate) fn take_written(&mut self, address: u64) -> u8 {
        let mailbox = self.mailboxes.iter_mut().find(|it| it.address == address);
        mailbox.map_or(0, |mailbox| mem::take(&mut mailbox.written))
    }

    /// Whether the engine has to stop after the current instruction.
    #[inline]
    pub(crate) fn needs_attention(&self) -> bool {
        self.has_news || !self.overwritten.is_empty()
    }

    /// As [`Bus::cached_translation`], for those who only look.
    #[inline]
    pub(crate) fn translation(&self, kind: AccessKind, address: u64) -> Option<u64> {
        self.tlb.translate(kind, address)
    }

    /// The frame from which an address is fetched, if it is RAM and the whole page is known to go
    /// there. Only then can decoded code be kept.
    #[inline]
    pub(crate) fn code_frame(&self, address: u64) -> Option<u64> {
        let frame = self.translation(AccessKind::Fetch, page_of(address))?;
        self.peek(frame, PAGE_SIZE).map(|_| frame)
    }

    /// Notes that these bytes of one frame are decoded. A change to them lists it as overwritten.
    pub(crate) fn guard_code(&mut self, address: u64, size: usize) {
        if self.decoded.add(address, size) {
            self.route_stores(page_of(address));
        }
    }

    /// As [`Bus::store_cached`], for the stores that nothing has to notice.
    #[inline(always)]
    pub(crate) fn store_directly(&mut self, address: u64, size: usize, value: u64) -> bool {
        self.tlb.store(address, size, value)
    }

    /// Stores bytes that lie in one frame. Returns whether it is RAM.
    #[inline(always)]
    fn write_ram(&mut self, address: u64, bytes: &[u8]) -> bool {
        let Some(old) = self.ram.bytes_mut(address, bytes.len() as u64) else {
            return false;
        };
        let changes_code = self.decoded.overlaps(address, bytes.len()) && old != bytes;
        old.copy_from_slice(bytes);
        if changes_code {
            self.discard_code(page_of(address));
        }
        if self.is_reserved(address, bytes.len() as u64) {
            self.break_reservations(address, bytes.len() as u64);
        }
        true
    }

    /// Whether a hart other than the selected one has a reservation in this range.
    #[inline(always)]
    fn is_reserved(&self, address: u64, size: u64) -> bool {
        self.parked
            .iter()
            .any(|port| port.is_reserved(address, size))
    }

    #[cold]
    fn discard_code(&mut self, frame: u64) {
        self.decoded.remove_frame(frame);
        self.overwritten.push(frame);
        for port in &mut self.parked {
            if !port.overwritten.contains(&frame) {
                port.overwritten.push(frame);
            }
        }
        self.route_stores(frame);
    }

    /// As [`write_ram`](Self::write_ram), on behalf of a hart.
    #[inline(always)]
    fn store_to_ram(&mut self, address: u64, bytes: &[u8]) -> bool {
        for mailbox in &mut self.mailboxes {
            let written = mailbox.bytes_within(address, bytes.len() as u64);
            mailbox.written |= written;
            self.has_news |= written != 0;
        }
        self.write_ram(address, bytes)
    }

    /// Where the host keeps a frame, if accesses of this kind may go there unnoticed.
    fn direct_route(&self, kind: AccessKind, frame: u64) -> Option<NonNull<u8>> {
        let has_mailbox = |mailbox: &Mailbox| mailbox.bytes_within(frame, PAGE_SIZE) != 0;
        let is_guarded = || {
            self.decoded.has_frame(frame)
                || self.mailboxes.iter().any(has_mailbox)
                || self.is_reserved(frame, PAGE_SIZE)
        };
        (self.ram.host(frame, PAGE_SIZE)).filter(|_| !(tlb::is_store(kind) && is_guarded()))
    }

    #[allow(unsafe_code)]
    fn route_stores(&mut self, frame: u64) {
        let host = self.direct_route(AccessKind::Store, frame);
        let parked = self.parked.iter_mut().map(|port| &mut port.tlb);
        for tlb in parked.chain([&mut self.tlb]) {
            // SAFETY: It is a page of `self.ram`, which lives as long as the TLB and is borrowed with it.
            unsafe { tlb.redirect_stores(frame, host) };
        }
    }

    fn ask_device(
        &mut self,
        address: u64,
        size: usize,
        access: impl FnOnce(&mut dyn Device, u64) -> Reply,
    ) -> Result<(), BusError> {
        let (device, offset) = self.devices.find(address, size).ok_or(BusError::Unmapped)?;
        match access(device, offset) {
            Reply::Done => {}
            Reply::Refused => return Err(BusError::Unmapped),
            Reply::Print(byte) => {
                self.printed.push(byte);
                self.has_news = true;
            }
            Reply::Exit(code) => (self.exit, self.has_news) = (Some(code), true),
        }
        Ok(())
    }
}

impl Bus for System {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        match self.peek(address, bytes.len() as u64) {
            Some(ram) => bytes.copy_from_slice(ram),
            None => self.ask_device(address, bytes.len(), |it, offset| it.read(offset, bytes))?,
        }
        if kind == AccessKind::Reserve {
            self.reservation = Some(address);
        }
        Ok(())
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        let size = bytes.len();
        if kind == AccessKind::Conditional && self.reservation.take() != Some(address) {
            let is_mapped = self.peek(address, size as u64).is_some()
                || self.devices.find(address, size).is_some();
            return Err(match is_mapped {
                true => BusError::NotReserved,
                false => BusError::Unmapped,
            });
        }
        if self.store_to_ram(address, bytes) {
            return Ok(());
        }
        self.ask_device(address, size, |device, offset| device.write(offset, bytes))
    }

    fn cancel_reservation(&mut self) {
        self.reservation = None;
    }

    fn retired_instructions(&mut self, counted: u64) -> u64 {
        counted.wrapping_add(self.unreported)
    }

    #[inline(always)]
    fn load_cached(&mut self, address: u64, size: usize) -> Option<u64> {
        self.tlb.load(address, size)
    }

    /// Serves data that shares a page with code too, which would otherwise take the slowest path.
    #[inline(always)]
    fn store_cached(&mut self, address: u64, size: usize, value: u64) -> bool {
        if self.store_directly(address, size, value) {
            return true;
        }
        let is_aligned = size.is_power_of_two() && address & (size as u64 - 1) == 0;
        match self.translation(AccessKind::Store, address) {
            Some(at) if is_aligned => self.store_to_ram(at, &value.to_le_bytes()[..size]),
            _ => false,
        }
    }

    fn cached_translation(&mut self, kind: AccessKind, address: u64) -> Option<u64> {
        self.translation(kind, address)
    }

    #[allow(unsafe_code)]
    fn cache_translation(&mut self, kind: AccessKind, address: u64, physical: u64) {
        if mem::take(&mut self.skips_next_translation) {
            return;
        }
        let frame = page_of(physical);
        let host = self.direct_route(kind, frame);
        // SAFETY: It is a page of `self.ram`, which lives as long as the TLB and is borrowed with it.
        unsafe { self.tlb.fill(kind, address, frame, host) };
    }

    fn do_not_cache_translation(&mut self) {
        self.skips_next_translation = true;
    }

    fn flush_translations(&mut self) {
        self.tlb.flush();
        self.was_flushed = true;
    }

    #[inline]
    fn set_translation_context(&mut self, context: u128) {
        self.tlb.select(context);
    }
}
