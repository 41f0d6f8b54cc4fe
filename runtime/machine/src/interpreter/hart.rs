//! What the handlers work on, and how they keep the instruction count exact.

use std::mem;

use nml_runtime::{Erased, Model, Site, Stop};

use super::code::{Code, MarkId};
use crate::System;

/// The most instructions in a block.
pub const MAX_BLOCK: u8 = 128;

/// A budget that no link can be followed with.
const SPENT: i64 = -2 * MAX_BLOCK as i64;

/// Why the handlers returned. The hart's count is up to date.
pub enum Exit<E> {
    /// The hart is between two instructions.
    Arrived,
    /// The same, after the branch of this mark was taken.
    Branched(MarkId),
    /// This instruction did not complete.
    Stopped(Site, Stop<E>),
}

/// A hart and its code. The hart comes first, so that its registers have the shortest offsets.
#[repr(C)]
pub struct Core<M: Model> {
    pub cpu: Erased<M>,
    pub code: Code<M>,
    /// The count at which the budget is used up.
    horizon: u64,
    exit: Exit<M::Exception>,
}

impl<M: Model> Core<M> {
    pub fn new(cpu: M) -> Self {
        Self {
            cpu: Erased(cpu),
            code: Code::new(),
            horizon: 0,
            exit: Exit::Arrived,
        }
    }

    /// Runs from a mark for at most `limit` instructions, which is at least 1. It follows links for
    /// about `chain` of them.
    pub fn run(
        &mut self,
        system: &mut System,
        mark: MarkId,
        limit: u64,
        chain: u16,
    ) -> Exit<M::Exception> {
        let position = i64::from(self.code.mark(mark).position);
        // The budget is tested only on links, so a whole block may run after the last test.
        let budget = match limit.checked_sub(MAX_BLOCK.into()) {
            Some(spare) => spare.min(chain.into()) as i64 + position,
            None => {
                self.code.pause(mark, limit as u8);
                SPENT
            }
        };
        let retired = self.cpu.0.progress().retired;
        self.horizon = retired.wrapping_add_signed(budget - position);
        Code::run(self, system, mark, budget);
        mem::replace(&mut self.exit, Exit::Arrived)
    }

    /// Makes the run end with the instruction at `mark`, and gives the budget to finish it with.
    #[cold]
    #[inline(never)]
    pub fn wind_down(&mut self, mark: MarkId, budget: i64) -> i64 {
        self.code.pause(mark, 1);
        self.horizon = self.horizon.wrapping_add_signed(SPENT - budget);
        SPENT
    }

    pub fn retired_before(&self, mark: MarkId, budget: i64) -> u64 {
        self.retired_at(self.code.mark(mark).position, budget)
    }

    fn retired_at(&self, position: u8, budget: i64) -> u64 {
        (self.horizon).wrapping_add_signed(i64::from(position) - budget)
    }

    /// Ends the run before a mark.
    pub fn arrive(&mut self, mark: MarkId, budget: i64) {
        self.cpu.0.progress_mut().retired = self.retired_before(mark, budget);
        self.cpu.0.set_pc(self.code.mark(mark).site.address);
    }

    /// Ends the run after a mark, which sent control to `address`.
    pub fn leave(&mut self, mark: MarkId, budget: i64, address: u64, exit: Exit<M::Exception>) {
        let position = self.code.mark(mark).position_after();
        self.cpu.0.progress_mut().retired = self.retired_at(position, budget);
        self.cpu.0.set_pc(address);
        self.exit = exit;
    }

    /// Ends the run in the middle of a mark.
    #[cold]
    #[inline(never)]
    pub fn stop(&mut self, mark: MarkId, retired: u64, stop: Stop<M::Exception>) {
        self.cpu.0.progress_mut().retired = retired;
        self.exit = Exit::Stopped(self.code.mark(mark).site, stop);
    }
}
