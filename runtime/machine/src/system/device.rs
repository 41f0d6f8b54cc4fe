//! Devices that harts reach through physical addresses.

use std::ops::Range;

/// A block of memory-mapped registers.
pub trait Device: Send {
    /// Fills `bytes` from this offset into the device's range.
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Reply;

    /// Takes `bytes` at this offset into the device's range.
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Reply;
}

/// What a device makes of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It is done.
    Done,
    /// It is not one that the device takes, so the hart gets an access fault.
    Refused,
    /// It is done, and this byte goes to the console.
    Print(u8),
    /// It is done, and the run ends with this code after the instruction.
    Exit(u64),
}

/// The devices of a machine, with their ranges.
#[derive(Default)]
pub struct Devices(Vec<(Range<u64>, Box<dyn Device>)>);

impl Devices {
    pub fn add(&mut self, range: Range<u64>, device: Box<dyn Device>) {
        self.0.push((range, device));
    }

    /// The first device that holds all of an access, and the offset into it.
    pub fn find(&mut self, address: u64, size: usize) -> Option<(&mut dyn Device, u64)> {
        let end = address.checked_add(size as u64)?;
        let (range, device) =
            (self.0.iter_mut()).find(|(range, _)| range.start <= address && end <= range.end)?;
        Some((device.as_mut(), address - range.start))
    }
}
