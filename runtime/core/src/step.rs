//! Fetching and executing one instruction at a time.

use super::{
    AccessKind, Bus, DecodeError, Encoding, Model, Operation, Planner, Site, Stop, memory,
};

/// How a step ended, when the hart can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<E> {
    /// An instruction completed.
    Retired,
    /// An exception or an interrupt was taken, and its handler ran.
    Trapped(E),
    /// The `invalid_instruction` hook dealt with bits that match no rule.
    Skipped,
}

/// What lies at an address.
#[derive(Clone, Debug)]
pub struct Fetched<I> {
    /// The bytes that belong to it.
    pub encoding: Encoding,
    /// `None` if they match no rule.
    pub instruction: Option<I>,
}

impl<I> Fetched<I> {
    /// The rest of a step: executes what was fetched from `site`, and takes any trap.
    pub fn execute<M: Model<Instruction = I>>(
        &self,
        cpu: &mut M,
        bus: &mut impl Bus,
        site: Site,
    ) -> Result<Step<M::Exception>, Stop<M::Exception>> {
        match &self.instruction {
            Some(instruction) => execute(cpu, bus, instruction, site),
            None => recover(cpu, bus, site, Stop::InvalidInstruction),
        }
    }
}

/// Fetches and decodes the instruction at a virtual address, reading no more than it needs.
pub fn fetch<M: Model>(
    cpu: &mut M,
    bus: &mut dyn Bus,
    address: u64,
) -> Result<Fetched<M::Instruction>, Stop<M::Exception>> {
    cpu.before_fetch(bus, address)?;
    let info = M::INFO;
    let mut bytes = [0; Encoding::CAPACITY];
    let mut length = info.length_prefix.max(info.shortest_instruction);
    let mut fetch_part = |cpu: &mut M, bytes: &mut [u8], start: usize| {
        let address = address.wrapping_add(start as u64) & info.address_mask();
        memory::read(cpu, bus, AccessKind::Fetch, address, &mut bytes[start..])
    };
    fetch_part(cpu, &mut bytes[..length], 0)?;
    if info.length_prefix > 0 {
        let start = length;
        let first = Encoding::new(&bytes[..info.length_prefix]).low_bits(info.instruction_order);
        length = M::length(first).clamp(start, Encoding::CAPACITY);
        if length > start {
            fetch_part(cpu, &mut bytes[..length], start)?;
        }
    }
    loop {
        let instruction = match M::decode(cpu.config(), &bytes[..length]) {
            Ok((instruction, used)) => {
                length = used;
                Some(instruction)
            }
            Err(DecodeError::Truncated)
                if info.length_prefix == 0 && length < info.longest_instruction =>
            {
                fetch_part(cpu, &mut bytes[..=length], length)?;
                length += 1;
                continue;
            }
            Err(_) => None,
        };
        return Ok(Fetched {
            encoding: Encoding::new(&bytes[..length]),
            instruction,
        });
    }
}

/// Deals with an instruction that did not complete: points the hart at it, and runs the
/// specification's handler if there is one.
pub fn recover<M: Model>(
    cpu: &mut M,
    bus: &mut dyn Bus,
    site: Site,
    stop: Stop<M::Exception>,
) -> Result<Step<M::Exception>, Stop<M::Exception>> {
    if !std::mem::take(&mut cpu.progress_mut().pc_is_current) {
        cpu.set_pc(site.address);
    }
    cpu.set_instruction(site.length, site.bits);
    let outcome = match stop {
        Stop::InvalidInstruction => cpu.invalid_instruction(bus),
        stop => Err(stop),
    };
    let step = match outcome {
        Ok(()) => Ok(Step::Skipped),
        Err(Stop::Exception(exception)) => cpu
            .handle(bus, exception)
            .map(|()| Step::Trapped(exception)),
        Err(stop) => Err(stop),
    };
    // Engines may keep these two up to date or not, so between instructions they are always zero.
    cpu.set_instruction(0, 0);
    step
}

pub(super) fn step<M: Model>(
    cpu: &mut M,
    bus: &mut impl Bus,
) -> Result<Step<M::Exception>, Stop<M::Exception>> {
    let address = cpu.pc();
    let fetched = match cpu.interrupt(bus).and_then(|()| fetch(cpu, bus, address)) {
        Ok(fetched) => fetched,
        Err(stop) => return recover(cpu, bus, Site::unfetched(address), stop),
    };
    let site = Site::new(address, &fetched.encoding, M::INFO.instruction_order);
    fetched.execute(cpu, bus, site)
}

pub(super) fn execute<M: Model>(
    cpu: &mut M,
    bus: &mut impl Bus,
    instruction: &M::Instruction,
    site: Site,
) -> Result<Step<M::Exception>, Stop<M::Exception>> {
    match M::plan(instruction, site, &mut Immediate { cpu, bus }) {
        Ok(()) => {
            cpu.progress_mut().retired += 1;
            Ok(Step::Retired)
        }
        Err(stop) => recover(cpu, bus, site, stop),
    }
}

/// The planner that runs each operation as it comes.
struct Immediate<'a, M, B> {
    cpu: &'a mut M,
    bus: &'a mut B,
}

impl<M: Model, B: Bus> Planner<M> for Immediate<'_, M, B> {
    fn cpu(&self) -> &M {
        self.cpu
    }

    fn end_block(&mut self) {}

    fn run(&mut self, operation: impl Operation<M, Output = ()>) -> Result<(), Stop<M::Exception>> {
        operation.execute(self.cpu, self.bus)
    }

    fn go_to(&mut self, address: u64) -> Result<(), Stop<M::Exception>> {
        self.cpu.set_pc(address);
        Ok(())
    }

    fn branch(
        &mut self,
        operation: impl Operation<M, Output = bool>,
        taken: u64,
        not_taken: u64,
    ) -> Result<(), Stop<M::Exception>> {
        let is_taken = operation.execute(self.cpu, self.bus)?;
        self.go_to(if is_taken { taken } else { not_taken })
    }

    fn jump(
        &mut self,
        operation: impl Operation<M, Output = u64>,
    ) -> Result<(), Stop<M::Exception>> {
        let address = operation.execute(self.cpu, self.bus)?;
        self.go_to(address)
    }
}
