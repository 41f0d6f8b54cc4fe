//! A whole machine: loading a program, and running it to its end.

use std::io;
use std::ops::Range;

use nml_asm::{Architecture, Program};
use nml_runtime::{Hart, Stop};
use thiserror::Error;

use crate::htif::{Ending, Htif};
use crate::{Console, Engine, Location, Processor, Stuck, System};

/// How many instructions run between flushes of the console and looks for a loop that cannot end.
const SLICE: u64 = 1 << 22;

/// Why a program cannot start.
#[derive(Debug, Error)]
pub enum LoadError {
    /// It is for another processor.
    #[error("the program is for {0}, which the chosen instruction set does not run")]
    Foreign(Architecture),
    /// A part of it lies where there is no RAM.
    #[error("{what} at {address:#x} ({size} bytes) does not fit in RAM, which is {}", list(.ram))]
    OutsideRam {
        /// Which part.
        what: &'static str,
        /// Its physical address.
        address: u64,
        /// Its size.
        size: u64,
        /// The ranges that are RAM.
        ram: Vec<Range<u64>>,
    },
    /// The program counter is too narrow for its entry point.
    #[error("the entry point {0:#x} does not fit in the program counter")]
    Entry(u64),
    /// The specification's `reset` hook did not complete.
    #[error("the hart cannot be reset: {0}")]
    Reset(Stop<String>),
}

fn list(ranges: &[Range<u64>]) -> String {
    let texts: Vec<_> = ranges.iter().map(|range| format!("{range:#x?}")).collect();
    texts.join(", ")
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The program exited with this code.
    Exited(u64),
    /// The instruction count reached the limit. A later run goes on from there.
    Limit,
    /// The program can never go on.
    Stuck(Stuck),
}

/// One hart with its memory system, and the host interface if the program has one.
pub struct Machine {
    system: System,
    engine: Box<dyn Engine>,
    htif: Option<Htif>,
}

impl Machine {
    /// Loads a program into a system whose RAM is still zero, and resets a hart at its entry point.
    pub fn new(
        processor: &dyn Processor,
        mut system: System,
        program: &Program,
    ) -> Result<Self, LoadError> {
        let info = processor.info();
        if let Some(architecture) = program.architecture.filter(|it| !it.suits(info)) {
            return Err(LoadError::Foreign(architecture));
        }
        let ram: Vec<_> = system.ram_ranges().collect();
        let outside = |what, address, size| LoadError::OutsideRam {
            what,
            address,
            size,
            ram: ram.clone(),
        };
        for segment in &program.segments {
            let fits = system.peek(segment.address, segment.size).is_some();
            if !fits || system.poke(segment.address, segment.bytes).is_err() {
                return Err(outside("the segment", segment.address, segment.size));
            }
        }
        if program.entry > info.address_mask() {
            return Err(LoadError::Entry(program.entry));
        }
        let fromhost = program.symbol("fromhost");
        let htif = (program.symbol("tohost"))
            .map(|tohost| Htif::new(&mut system, tohost, fromhost, info.byte_order))
            .transpose()
            .map_err(|address| outside("`tohost` or `fromhost`", address, 8))?;
        let engine =
            (processor.interpreter(0, program.entry, &mut system)).map_err(LoadError::Reset)?;
        Ok(Self {
            system,
            engine,
            htif,
        })
    }

    /// The hart's state.
    pub fn hart(&self) -> &dyn Hart {
        self.engine.hart()
    }

    /// The hart's state.
    pub fn hart_mut(&mut self) -> &mut dyn Hart {
        self.engine.hart_mut()
    }

    /// The memory system.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The memory system.
    pub fn system_mut(&mut self) -> &mut System {
        &mut self.system
    }

    /// The instruction that runs next.
    pub fn location(&self) -> Location {
        self.engine.location(&self.system)
    }

    /// Runs until the program ends, or until `limit` instructions have retired since reset. It fails
    /// only if the console does.
    pub fn run(&mut self, limit: Option<u64>, console: &mut Console) -> io::Result<Outcome> {
        loop {
            let slice_end = self.retired().saturating_add(SLICE);
            let outcome = self.run_slice(slice_end.min(limit.unwrap_or(u64::MAX)), console)?;
            console.output.flush()?;
            if let Some(outcome) = outcome {
                return Ok(outcome);
            }
            if limit.is_some_and(|limit| self.retired() >= limit) {
                return Ok(Outcome::Limit);
            }
            if self.deadline().is_none()
                && let Some(spin) = self.engine.spin(&self.system)
            {
                let Some(limit) = limit else {
                    return Ok(Outcome::Stuck(spin.stuck));
                };
                // The state at the limit is known, so there is no need to wait for it.
                let left = limit - self.retired();
                self.engine.skip(left - left % spin.period);
            }
        }
    }

    fn run_slice(&mut self, end: u64, console: &mut Console) -> io::Result<Option<Outcome>> {
        while self.retired() < end {
            let until = self.deadline().map_or(end, |deadline| deadline.min(end));
            let stuck = self.engine.run(&mut self.system, until).err();
            // A hart that is stuck will not add to a request, so that is due now.
            let now = stuck.as_ref().map_or(self.retired(), |_| u64::MAX);
            if let Some(outcome) = self.answer(now, console)?.or(stuck.map(Outcome::Stuck)) {
                return Ok(Some(outcome));
            }
        }
        Ok(None)
    }

    /// Deals with what the guest has asked of the host.
    fn answer(&mut self, now: u64, console: &mut Console) -> io::Result<Option<Outcome>> {
        self.system.has_news = false;
        let ending = match (self.system.exit.take(), &mut self.htif) {
            (Some(code), _) => Some(Ending::Exit(code)),
            (None, Some(htif)) => htif.poll(&mut self.system, console, now)?,
            (None, None) => None,
        };
        Ok(ending.map(|ending| match ending {
            Ending::Exit(code) => Outcome::Exited(code),
            Ending::BadArguments(address) => Outcome::Stuck(Stuck {
                cause: format!("a system call whose arguments at {address:#x} are not in RAM"),
                location: self.location(),
                note: Some("to exit with code N, store 2 * N + 1 to `tohost`".into()),
            }),
        }))
    }

    fn retired(&self) -> u64 {
        self.hart().retired()
    }

    fn deadline(&self) -> Option<u64> {
        self.htif.as_ref()?.deadline
    }
}
