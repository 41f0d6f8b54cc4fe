//! The simplest bus: memory everywhere, for one hart.

use std::collections::BTreeMap;

use super::{AccessKind, Bus, BusError};

/// Memory that covers the whole address space and starts as zeros. It suits tests and small programs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ram {
    /// Only the bytes that are not zero, so that equal contents compare equal.
    bytes: BTreeMap<u64, u8>,
    reservation: Option<u64>,
}

impl Ram {
    /// Stores bytes from a physical address upwards.
    pub fn set(&mut self, address: u64, bytes: &[u8]) {
        for (offset, &byte) in (0..).zip(bytes) {
            let address = address.wrapping_add(offset);
            match byte {
                0 => self.bytes.remove(&address),
                _ => self.bytes.insert(address, byte),
            };
        }
    }

    /// Fills `bytes` from a physical address upwards.
    pub fn get(&self, address: u64, bytes: &mut [u8]) {
        for (offset, byte) in (0..).zip(bytes) {
            *byte = self
                .bytes
                .get(&address.wrapping_add(offset))
                .copied()
                .unwrap_or(0);
        }
    }
}

impl Bus for Ram {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        if kind == AccessKind::Reserve {
            self.reservation = Some(address);
        }
        self.get(address, bytes);
        Ok(())
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        if kind == AccessKind::Conditional && self.reservation.take() != Some(address) {
            return Err(BusError::NotReserved);
        }
        self.set(address, bytes);
        Ok(())
    }

    fn cancel_reservation(&mut self) {
        self.reservation = None;
    }
}
