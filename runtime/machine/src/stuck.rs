//! Recognising a hart that can never go on, and saying why.

use std::fmt::{self, Display};

use nml_runtime::{AccessKind, Bus, BusError, Encoding, Model, Site, Step, Stop, Syntax};

use crate::System;

/// A hart is stuck once it has taken this many traps in a row without retiring an instruction.
const MAX_TRAPS_IN_A_ROW: u32 = 4096;

/// The most steps in a loop that is recognised as a [`Spin`].
const LONGEST_SPIN: usize = 64;

/// An instruction, for messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// Its virtual address.
    pub pc: u64,
    /// Its assembly text, or its bits if they match no rule. `None` if it was not fetched.
    pub instruction: Option<String>,
}

impl Location {
    fn new<M: Model>(config: &M::Config, address: u64, encoding: Option<Encoding>) -> Self {
        let text = |encoding: Encoding| match M::decode(config, encoding.as_bytes()) {
            Ok((ref instruction, _)) => Syntax::<M> {
                instruction,
                address,
            }
            .to_string(),
            Err(_) => {
                let digits = 2 * encoding.as_bytes().len().min(8);
                format!(
                    "0x{:0digits$x}",
                    encoding.low_bits(M::INFO.instruction_order)
                )
            }
        };
        Self {
            pc: address,
            instruction: encoding.map(text),
        }
    }

    fn of_site<M: Model>(cpu: &M, site: Site) -> Self {
        let length = usize::from(site.length);
        let encoding = (1..=size_of_val(&site.bits))
            .contains(&length)
            .then(|| Encoding::from_image(site.bits, length, M::INFO.instruction_order));
        Self::new::<M>(cpu.config(), site.address, encoding)
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pc {:#x}", self.pc)?;
        (self.instruction.as_ref()).map_or(Ok(()), |text| write!(f, ": {text}"))
    }
}

/// Why a hart can never go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stuck {
    /// The first thing that went wrong.
    pub cause: String,
    /// The number of the hart, if its machine has several. An engine leaves it out.
    pub hart: Option<usize>,
    /// Where it went wrong.
    pub location: Location,
    /// What led there, or came of it.
    pub note: Option<String>,
}

impl Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.hart {
            write!(f, "hart {number}: ")?;
        }
        write!(f, "{} at {}", self.cause, self.location)
    }
}

/// A loop that comes back to the same state of the hart and of memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spin {
    /// How many instructions retire in one turn. It is at least 1.
    pub period: u64,
    /// Its description.
    pub stuck: Stuck,
}

/// A trap, kept in a form that costs little to note.
struct Trap<M: Model> {
    /// `None` for bits that match no rule and were skipped.
    exception: Option<M::Exception>,
    site: Site,
}

impl<M: Model> Trap<M> {
    fn describe(&self, cpu: &M, note: Option<String>) -> Stuck {
        let invalid = || Stop::<M::Exception>::InvalidInstruction.to_string();
        Stuck {
            cause: self.exception.map_or_else(invalid, |it| it.to_string()),
            hart: None,
            location: Location::of_site(cpu, self.site),
            note,
        }
    }
}

/// The latest run of traps with no instruction retired between them.
pub(crate) struct TrapLog<M: Model> {
    first: Option<Trap<M>>,
    retired: u64,
    length: u32,
}

impl<M: Model> Default for TrapLog<M> {
    fn default() -> Self {
        Self {
            first: None,
            retired: 0,
            length: 0,
        }
    }
}

impl<M: Model> TrapLog<M> {
    /// Takes in how the instruction at `site` ended.
    pub fn note(
        &mut self,
        cpu: &M,
        site: Site,
        step: Result<Step<M::Exception>, Stop<M::Exception>>,
    ) -> Result<(), Stuck> {
        let retired = cpu.progress().retired;
        let first = self.first.as_ref().filter(|_| self.retired == retired);
        let exception = match step {
            Ok(Step::Retired) => return Ok(()),
            Ok(Step::Trapped(exception)) => Some(exception),
            Ok(Step::Skipped) => None,
            Err(stop) => {
                let stuck = Stuck {
                    cause: stop.to_string(),
                    hart: None,
                    location: Location::of_site(cpu, site),
                    note: None,
                };
                let note = Some(format!("its handler then stops: {stuck}"));
                return Err(first.map_or(stuck, |first| first.describe(cpu, note)));
            }
        };
        let trap = Trap { exception, site };
        match first {
            None => (self.first, self.retired, self.length) = (Some(trap), retired, 1),
            Some(_) if self.length < MAX_TRAPS_IN_A_ROW => self.length += 1,
            Some(first) => {
                let last = trap.describe(cpu, None);
                let note = format!("no handler can run, because of {last}");
                return Err(first.describe(cpu, Some(note)));
            }
        }
        Ok(())
    }
}

/// The instruction at the program counter. Looking changes nothing.
pub(crate) fn locate<M: Model>(cpu: &M, system: &System) -> Location {
    let fetched = nml_runtime::fetch(&mut cpu.clone(), &mut Frozen::new(system), cpu.pc());
    let encoding = fetched.ok().map(|fetched| fetched.encoding);
    Location::new::<M>(cpu.config(), cpu.pc(), encoding)
}

/// Steps a copy of the hart, to see whether it comes back to where it is.
pub(crate) fn find_spin<M: Model>(cpu: &M, system: &System, traps: &TrapLog<M>) -> Option<Spin> {
    let mut frozen = Frozen::new(system);
    let mut probe = cpu.clone();
    let mut lowest = cpu.clone();
    let mut period = 0;
    for _ in 0..LONGEST_SPIN {
        let mut bus: &mut dyn Bus = &mut frozen;
        period += u64::from(probe.step(&mut bus).ok()? == Step::Retired);
        probe.progress_mut().retired = cpu.progress().retired;
        if frozen.saw_time {
            return None;
        }
        if probe == *cpu {
            let trap = traps.first.as_ref().map(|trap| trap.describe(cpu, None));
            let stuck = Stuck {
                cause: "a loop that nothing can end".into(),
                hart: None,
                location: locate(&lowest, system),
                note: trap.map(|trap| format!("the last trap was {trap}")),
            };
            return (period > 0).then_some(Spin { period, stuck });
        }
        if probe.pc() < lowest.pc() {
            lowest.clone_from(&probe);
        }
    }
    None
}

/// A bus on which nothing changes. It keeps waiting whatever would have an effect.
struct Frozen<'a> {
    system: &'a System,
    /// Whether cached translations still belong to the hart's context.
    may_use_tlb: bool,
    /// Whether the hart read its instruction count, which differs on every turn of a loop.
    saw_time: bool,
}

impl<'a> Frozen<'a> {
    fn new(system: &'a System) -> Self {
        Self {
            system,
            may_use_tlb: true,
            saw_time: false,
        }
    }
}

impl Bus for Frozen<'_> {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        let ram = self.system.peek(address, bytes.len() as u64);
        let ram = ram.filter(|_| kind != AccessKind::Reserve);
        bytes.copy_from_slice(ram.ok_or(BusError::Pending)?);
        Ok(())
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        let is_idle = kind != AccessKind::Conditional
            && self.system.peek(address, bytes.len() as u64) == Some(bytes);
        is_idle.then_some(()).ok_or(BusError::Pending)
    }

    fn retired_instructions(&mut self, counted: u64) -> u64 {
        self.saw_time = true;
        counted
    }

    fn cached_translation(&mut self, kind: AccessKind, address: u64) -> Option<u64> {
        (self.system.translation(kind, address)).filter(|_| self.may_use_tlb)
    }

    fn flush_translations(&mut self) {
        self.may_use_tlb = false;
    }

    fn set_translation_context(&mut self, _: u128) {
        self.may_use_tlb = false;
    }
}
