//! Statements that wait for the end of the instruction.

use super::places::Place;
use super::{Expander, Mode, Slot};
use crate::{Expr, FunctionId};

/// What a `defer` leaves to do. Its values are held in cells.
pub enum Deferred {
    Write(Place, Slot),
    Call(FunctionId, Vec<Slot>),
    /// The `Unit` intrinsic for what an operand defers.
    Unit(Expr),
}

#[derive(Default)]
pub struct Queue {
    /// Every `defer` on any path, in order.
    entries: Vec<Deferred>,
    /// The cells below this one are never released, because the entries may need them.
    pub held_cells: usize,
    pub is_running: bool,
}

impl Expander<'_, '_> {
    pub(super) fn defer(&mut self, entry: Deferred) {
        if self.mode != Mode::Action || self.deferred.is_running {
            self.fail(
                "`defer` can be used only in code that an action runs",
                "this runs in a hook, a handler, a `cold` function, a text or another `defer`",
            );
        }
        self.write_slot(&Slot::Reached(self.deferred.entries.len()), true.into());
        self.deferred.entries.push(entry);
        self.deferred.held_cells = self.cells.len();
    }

    pub(super) fn run_deferred(&mut self) {
        self.deferred.is_running = true;
        if !self.deferred.entries.is_empty() {
            self.end_first_phase();
        }
        for (number, entry) in std::mem::take(&mut self.deferred.entries)
            .iter()
            .enumerate()
        {
            let was_reached = self.take(&Slot::Reached(number));
            self.branch(&was_reached, |this, was_reached| match entry {
                _ if !was_reached => {}
                Deferred::Write(place, value) => {
                    let value = this.read_slot(value);
                    this.write(place, value);
                }
                Deferred::Unit(phase) => drop(this.perform("", phase.clone())),
                Deferred::Call(function, arguments) => {
                    let arguments = arguments.iter().map(|it| this.read_slot(it)).collect();
                    this.step(|this| this.call(*function, arguments));
                }
            });
        }
    }
}
