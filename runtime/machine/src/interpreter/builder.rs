//! Turning instructions into a block of records.

use nml_runtime::memory::PAGE_SIZE;
use nml_runtime::{AccessKind, Bus, BusError, Fetched, Model, Operation, Planner, Site, Stop};

use super::code::{Code, MarkId};
use super::directory::{Mapping, Page};
use super::hart::{Core, MAX_BLOCK};
use crate::System;
use crate::system::page_of;

/// A block that was just built.
pub struct Built {
    pub start: MarkId,
    /// The most operations that one of its instructions has.
    pub widest: u16,
}

/// Builds the block that starts with the instruction at the hart's program counter.
///
/// It stays within the page, and ends at a computed jump or where it meets decoded code.
pub fn build<M: Model>(
    core: &mut Core<M>,
    system: &mut System,
    mapping: Mapping,
    page: &mut Page,
    mut fetched: Fetched<M::Instruction>,
) -> Built {
    let (cpu, code) = (&mut core.cpu.0, &mut core.code);
    let mut built = Built {
        start: code.next_mark(),
        widest: 1,
    };
    let mut address = cpu.pc();
    for position in 0.. {
        let site = Site::new(address, &fetched.encoding, M::INFO.instruction_order);
        guard(system, mapping, site);
        page.add(address, code.next_mark());
        code.begin(site, page.id, position);
        let recorded = record(cpu, code, site, fetched.instruction.as_ref());
        built.widest = built.widest.max(recorded.operations);
        let Some(next) = recorded.next else { break };

        let may_go_on = !recorded.ends_block
            && position + 1 < MAX_BLOCK
            && mapping.next_frame.is_none()
            // What follows a branch may be data, and decoding it may be why the page was dropped.
            && !(recorded.branches && page.is_restless)
            && page.get(next).is_none();
        match may_go_on.then(|| look_ahead(cpu, system, mapping, next)) {
            Some(Some(following)) => (address, fetched) = (next, following),
            _ => {
                code.begin(Site::unfetched(next), page.id, position + 1);
                code.close_with_branch(next, !recorded.ends_block);
                break;
            }
        }
    }
    built
}

fn guard(system: &mut System, mapping: Mapping, site: Site) {
    let (offset, length) = (site.address % PAGE_SIZE, usize::from(site.length));
    let within = length.min((PAGE_SIZE - offset) as usize);
    system.guard_code(mapping.frame + offset, within);
    if let Some(frame) = mapping.next_frame {
        system.guard_code(frame, length - within);
    }
}

/// Fetches an instruction that may never run, so it must leave no trace.
fn look_ahead<M: Model>(
    cpu: &mut M,
    system: &System,
    mapping: Mapping,
    address: u64,
) -> Option<Fetched<M::Instruction>> {
    let bytes = system.peek(mapping.frame, PAGE_SIZE)?;
    let page = mapping.page;
    nml_runtime::fetch(cpu, &mut OnePage { page, bytes }, address).ok()
}

/// A bus that needs no translation, and keeps waiting whoever asks for more than one page.
struct OnePage<'a> {
    page: u64,
    bytes: &'a [u8],
}

impl Bus for OnePage<'_> {
    fn read(&mut self, _: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        if page_of(address) != self.page {
            return Err(BusError::Pending);
        }
        bytes.copy_from_slice(&self.bytes[(address - self.page) as usize..][..bytes.len()]);
        Ok(())
    }

    fn write(&mut self, _: AccessKind, _: u64, _: &[u8]) -> Result<(), BusError> {
        Err(BusError::Pending)
    }

    fn cached_translation(&mut self, _: AccessKind, address: u64) -> Option<u64> {
        Some(address)
    }
}

/// What one instruction turned into.
#[derive(Default)]
struct Recorded {
    /// Where control falls through to, unless the instruction closed the block.
    next: Option<u64>,
    ends_block: bool,
    branches: bool,
    operations: u16,
}

fn record<M: Model>(
    cpu: &M,
    code: &mut Code<M>,
    site: Site,
    instruction: Option<&M::Instruction>,
) -> Recorded {
    let mut recorder = Recorder {
        cpu,
        code,
        recorded: Recorded::default(),
    };
    let planned = match instruction {
        Some(instruction) => M::plan(instruction, site, &mut recorder),
        None => Err(Stop::InvalidInstruction),
    };
    if let Err(stop) = planned {
        recorder.code.close_with_jump(Raise(stop), false);
    }
    recorder.recorded
}

/// The planner that keeps operations for later.
struct Recorder<'a, M: Model> {
    cpu: &'a M,
    code: &'a mut Code<M>,
    recorded: Recorded,
}

impl<M: Model> Planner<M> for Recorder<'_, M> {
    fn cpu(&self) -> &M {
        self.cpu
    }

    fn end_block(&mut self) {
        self.recorded.ends_block = true;
    }

    fn run(&mut self, operation: impl Operation<M, Output = ()>) -> Result<(), Stop<M::Exception>> {
        self.recorded.operations += 1;
        self.code.push_run(operation);
        Ok(())
    }

    fn go_to(&mut self, address: u64) -> Result<(), Stop<M::Exception>> {
        self.recorded.next = Some(address);
        Ok(())
    }

    fn branch(
        &mut self,
        operation: impl Operation<M, Output = bool>,
        taken: u64,
        not_taken: u64,
    ) -> Result<(), Stop<M::Exception>> {
        self.recorded.operations += 1;
        self.recorded.branches = true;
        (self.code).push_branch(operation, taken, !self.recorded.ends_block);
        self.go_to(not_taken)
    }

    fn jump(
        &mut self,
        operation: impl Operation<M, Output = u64>,
    ) -> Result<(), Stop<M::Exception>> {
        self.recorded.operations += 1;
        (self.code).close_with_jump(operation, !self.recorded.ends_block);
        Ok(())
    }
}

/// The ending of an instruction that is known not to complete.
#[derive(Clone, Copy)]
struct Raise<E>(Stop<E>);

impl<M: Model> Operation<M> for Raise<M::Exception> {
    type Output = u64;
    const RESTARTABLE: bool = false;

    fn execute(&self, _: &mut M, _: &mut impl Bus) -> Result<u64, Stop<M::Exception>> {
        Err(self.0)
    }
}
