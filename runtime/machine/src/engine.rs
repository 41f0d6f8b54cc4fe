//! The ways to run a hart, behind `dyn` so that only they are compiled for each instruction set.

use nml_runtime::{Configured, Hart, Isa, Model, Stop};

use crate::interpreter::Interpreter;
use crate::{Location, Spin, Stuck, System};

/// One hart, and a way to run it. It has to be given the same system on every call.
pub trait Engine: Send {
    /// The hart's state.
    fn hart(&self) -> &dyn Hart;

    /// The hart's state. The next run takes changes into account.
    fn hart_mut(&mut self) -> &mut dyn Hart;

    /// Runs until exactly `until` instructions have retired since reset, or to the end of an
    /// instruction that the machine has to answer. The result is that of [`Model::step`] in a loop.
    fn run(&mut self, system: &mut System, until: u64) -> Result<(), Stuck>;

    /// Another hart of the same kind and configuration, just after reset.
    fn sibling(
        &self,
        hart_id: u64,
        pc: u64,
        system: &mut System,
    ) -> Result<Box<dyn Engine>, Stop<String>>;

    /// The short loop that the hart is in, if it changes nothing and so can never end by itself.
    fn spin(&self, system: &System) -> Option<Spin>;

    /// Counts instructions as retired without running them, for whole turns of a [`Spin`].
    fn skip(&mut self, instructions: u64);

    /// The instruction that runs next.
    fn location(&self, system: &System) -> Location;
}

/// An instruction set, with its configuration, that can make engines.
///
/// The engines are compiled in the crate that turns a [`Configured`] into a `dyn Processor`, so that
/// crate should be optimised in every profile.
pub trait Processor: Isa {
    /// An interpreter for a hart just after reset, about to run the instruction at `pc`.
    fn interpreter(
        &self,
        hart_id: u64,
        pc: u64,
        system: &mut System,
    ) -> Result<Box<dyn Engine>, Stop<String>>;
}

impl<M: Model> Processor for Configured<M> {
    fn interpreter(
        &self,
        hart_id: u64,
        pc: u64,
        system: &mut System,
    ) -> Result<Box<dyn Engine>, Stop<String>> {
        match M::new(self.0.clone(), hart_id, pc, system) {
            Ok(cpu) => Ok(Box::new(Interpreter::new(cpu))),
            Err(stop) => Err(stop.map(|exception| exception.to_string())),
        }
    }
}
