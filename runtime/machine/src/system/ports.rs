//! What the memory system keeps for each hart, and changing from one hart to another.

use std::mem;

use super::tlb::Tlb;
use super::{System, page_of};

/// A store by another hart to these bytes around a reserved address ends the reservation.
const GRANULE: u64 = 64;

/// The part of a [`System`] that belongs to a hart which is not running.
pub struct Port {
    hart: usize,
    pub tlb: Tlb,
    reservation: Option<u64>,
    pub overwritten: Vec<u64>,
    was_flushed: bool,
}

impl Port {
    /// Whether a store to this range, which lies in one frame, ends its reservation.
    #[inline]
    pub fn is_reserved(&self, address: u64, size: u64) -> bool {
        self.reservation.is_some_and(|reserved| {
            let start = reserved - reserved % GRANULE;
            address < start + GRANULE && start < address + size
        })
    }
}

impl System {
    /// Makes later accesses those of this hart. Each has its own translations and reservation.
    pub(crate) fn select_hart(&mut self, hart: usize) {
        if hart == self.hart {
            return;
        }
        let found = self.parked.iter().position(|port| port.hart == hart);
        let position = found.unwrap_or_else(|| {
            self.parked.push(Port {
                hart,
                tlb: Tlb::new(),
                reservation: None,
                overwritten: Vec::new(),
                was_flushed: false,
            });
            self.parked.len() - 1
        });
        let port = &mut self.parked[position];
        mem::swap(&mut port.hart, &mut self.hart);
        mem::swap(&mut port.tlb, &mut self.tlb);
        mem::swap(&mut port.reservation, &mut self.reservation);
        mem::swap(&mut port.overwritten, &mut self.overwritten);
        mem::swap(&mut port.was_flushed, &mut self.was_flushed);
        for address in [port.reservation, self.reservation].into_iter().flatten() {
            self.route_stores(page_of(address));
        }
    }

    /// Forgets what it kept for a hart that has ended, other than the selected one.
    pub(crate) fn forget_hart(&mut self, hart: usize) {
        self.parked.retain(|port| port.hart != hart);
    }

    /// Forgets the cached translations of every hart.
    pub fn flush_all_translations(&mut self) {
        self.tlb.flush();
        self.was_flushed = true;
        for port in &mut self.parked {
            port.tlb.flush();
            port.was_flushed = true;
        }
    }

    /// Ends the reservations of other harts on a range that lies in one frame.
    #[cold]
    pub(super) fn break_reservations(&mut self, address: u64, size: u64) {
        for port in &mut self.parked {
            if port.is_reserved(address, size) {
                port.reservation = None;
            }
        }
        self.route_stores(page_of(address));
    }
}
