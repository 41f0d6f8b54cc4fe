//! What a guest can reach outside its machine: a console, and a platform that answers its calls.

use std::io::{self, Read, Write};

use crate::{Harts, System};

/// Where a guest's input comes from, and where its output goes.
pub struct Console<'a> {
    /// Gives what is read from file 0.
    pub input: &'a mut dyn Read,
    /// Takes characters, and writes to file 1.
    pub output: &'a mut dyn Write,
    /// Takes writes to file 2.
    pub errors: &'a mut dyn Write,
}

/// Stands in for an operating system. A specification hands a call over by raising an exception
/// that has no handler.
pub trait Host: Send {
    /// Deals with the current hart, which has stopped. It fails only if the console does.
    fn serve(
        &mut self,
        harts: &mut Harts,
        system: &mut System,
        console: &mut Console,
    ) -> io::Result<Service>;
}

/// What a [`Host`] makes of a hart that has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// It made no call, so the run ends as it would without a host.
    Declined,
    /// The run goes on.
    Done,
    /// The run ends with this code.
    Exit(u64),
}
