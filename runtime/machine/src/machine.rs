//! A whole machine: loading a program, and running it to its end.

use std::io;
use std::ops::Range;

use nml_asm::{Architecture, Program};
use nml_runtime::{Hart, Stop};
use thiserror::Error;

use crate::htif::{Ending, Htif};
use crate::{Console, Harts, Host, Location, MAX_HARTS, Processor, Service, Stuck, System};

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
    /// There would be no hart, or too many.
    #[error("a machine has from 1 to {MAX_HARTS} harts")]
    Harts,
    /// The board cannot be set up, for this reason.
    #[error("{0}")]
    Board(String),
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

/// Harts with their memory system, and what answers their requests.
pub struct Machine {
    system: System,
    harts: Harts,
    htif: Option<Htif>,
    host: Option<Box<dyn Host>>,
}

impl Machine {
    /// Loads a program into a system whose RAM is still zero, and resets a hart at its entry point.
    pub fn new(
        processor: &dyn Processor,
        mut system: System,
        program: &Program,
    ) -> Result<Self, LoadError> {
        Self::require_suitable(processor, program)?;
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
        let fromhost = program.symbol("fromhost");
        let htif = (program.symbol("tohost"))
            .map(|tohost| Htif::new(&mut system, tohost, fromhost, processor.info().byte_order))
            .transpose()
            .map_err(|address| outside("`tohost` or `fromhost`", address, 8))?;
        let machine = Self::without_loading(processor, system, program)?;
        Ok(Self { htif, ..machine })
    }

    /// As [`new`](Self::new), for a platform that puts the program in memory itself.
    pub fn without_loading(
        processor: &dyn Processor,
        mut system: System,
        program: &Program,
    ) -> Result<Self, LoadError> {
        Self::require_suitable(processor, program)?;
        if program.entry > processor.info().address_mask() {
            return Err(LoadError::Entry(program.entry));
        }
        let engine =
            (processor.interpreter(0, program.entry, &mut system)).map_err(LoadError::Reset)?;
        Ok(Self {
            system,
            harts: Harts::new(engine),
            htif: None,
            host: None,
        })
    }

    fn require_suitable(processor: &dyn Processor, program: &Program) -> Result<(), LoadError> {
        let foreign = program
            .architecture
            .filter(|it| !it.suits(processor.info()));
        foreign.map_or(Ok(()), |it| Err(LoadError::Foreign(it)))
    }

    /// Gives a new machine this many harts, all of which start where the first does.
    pub fn with_harts(mut self, count: usize) -> Result<Self, LoadError> {
        let entry = self.hart().pc();
        for hart_id in 1..=count.checked_sub(1).ok_or(LoadError::Harts)? {
            let added = self.harts.add(hart_id as u64, entry, &mut self.system);
            added.ok_or(LoadError::Harts)?.map_err(LoadError::Reset)?;
        }
        Ok(self)
    }

    /// Lets a host answer the harts whenever they stop.
    pub fn set_host(&mut self, host: Box<dyn Host>) {
        self.host = Some(host);
    }

    /// The state of the hart that runs, or ran last.
    pub fn hart(&self) -> &dyn Hart {
        self.harts.hart(self.harts.current())
    }

    /// The state of the hart that runs, or ran last.
    pub fn hart_mut(&mut self) -> &mut dyn Hart {
        self.harts.hart_mut(self.harts.current())
    }

    /// All the harts.
    pub fn harts(&self) -> &Harts {
        &self.harts
    }

    /// All the harts.
    pub fn harts_mut(&mut self) -> &mut Harts {
        &mut self.harts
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
        self.harts.engine().location(&self.system)
    }

    /// The latest request in `tohost` that had no effect, which a program may be waiting on.
    pub fn ignored_request(&self) -> Option<u64> {
        self.htif.as_ref()?.ignored
    }

    /// Runs until the program ends, or until `limit` instructions have retired on all harts together.
    /// It fails only if the console does.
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
                && let Some(spin) = self.harts.spin(&mut self.system)
            {
                let Some(limit) = limit else {
                    return Ok(Outcome::Stuck(spin.stuck));
                };
                // The state at the limit is known, so there is no need to wait for it.
                self.harts.skip(&spin, limit);
            }
        }
    }

    fn run_slice(&mut self, end: u64, console: &mut Console) -> io::Result<Option<Outcome>> {
        while self.retired() < end {
            let until = self.deadline().map_or(end, |deadline| deadline.min(end));
            if !self.harts.has_ready() {
                return Ok(Some(
                    self.stuck("every hart waits for another".into(), None),
                ));
            }
            let mut stuck = self.harts.run(&mut self.system, until).err();
            if let (Some(_), Some(host)) = (&stuck, &mut self.host) {
                match host.serve(&mut self.harts, &mut self.system, console)? {
                    Service::Declined => {}
                    Service::Done => stuck = None,
                    Service::Exit(code) => return Ok(Some(Outcome::Exited(code))),
                }
            }
            // A hart that is stuck will not add to a request, so that is due now.
            let now = stuck.as_ref().map_or(self.retired(), |_| u64::MAX);
            if let Some(outcome) = self
                .answer(now, console)?
                .or(stuck.map(|it| self.complete(it)))
            {
                return Ok(Some(outcome));
            }
        }
        Ok(None)
    }

    /// An engine keeps only the first bytes of an instruction, so a longer one is fetched again.
    fn complete(&self, mut stuck: Stuck) -> Outcome {
        if stuck.location.instruction.is_none() && stuck.location.pc == self.hart().pc() {
            stuck.location = self.location();
        }
        Outcome::Stuck(stuck)
    }

    fn stuck(&self, cause: String, note: Option<String>) -> Outcome {
        let location = self.location();
        Outcome::Stuck(Stuck {
            cause,
            hart: self.harts.among_several(self.harts.current()),
            location,
            note,
        })
    }

    /// Deals with what the guest has asked of the host.
    fn answer(&mut self, now: u64, console: &mut Console) -> io::Result<Option<Outcome>> {
        self.system.has_news = false;
        console.output.write_all(&self.system.printed)?;
        self.system.printed.clear();
        let ending = match (self.system.exit.take(), &mut self.htif) {
            (Some(code), _) => Some(Ending::Exit(code)),
            (None, Some(htif)) => htif.poll(&mut self.system, console, now)?,
            (None, None) => None,
        };
        Ok(ending.map(|ending| match ending {
            Ending::Exit(code) => Outcome::Exited(code),
            Ending::BadArguments(address) => self.stuck(
                format!("a system call whose arguments at {address:#x} are not in RAM"),
                Some("to exit with code N, store 2 * N + 1 to `tohost`".into()),
            ),
        }))
    }

    fn retired(&self) -> u64 {
        self.harts.retired()
    }

    fn deadline(&self) -> Option<u64> {
        self.htif.as_ref()?.deadline
    }
}
