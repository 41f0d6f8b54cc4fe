//! The traits that generated machine state implements.

use std::error::Error;
use std::fmt::{self, Debug, Display};

use super::grammar::{Grammar, Parse, Refusal};
use super::layout::Fields;
use super::{
    AccessKind, Bus, DecodeError, EncodeError, Encoding, Info, OperationVisitor, Planner, Register,
    Site, Step,
};

/// Why an instruction did not complete. `E` is the specification's exception type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop<E> {
    /// It raised an exception. Out of a whole step, this means that no handler took it.
    Exception(E),
    /// The bus is not ready; see [`Replay`](super::Replay).
    Pending,
    /// A hurried bus left an access undone; see [`Bus::is_hurried`].
    Miss,
    /// An access reached nothing at this physical address.
    Unmapped(u64),
    /// The bits at the program counter match no rule.
    InvalidInstruction,
    /// The instruction given to [`Model::execute`] has no encoding.
    Unencodable,
    /// The specification stopped the run.
    Halt(&'static Halt),
}

/// A point at which a specification stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halt {
    /// What went wrong.
    pub reason: &'static str,
    /// The file and line in the specification.
    pub source: &'static str,
}

impl<E> Stop<E> {
    /// The same stop with its exception, if any, passed through `convert`.
    pub fn map<T>(self, convert: impl FnOnce(E) -> T) -> Stop<T> {
        match self {
            Self::Exception(exception) => Stop::Exception(convert(exception)),
            Self::Pending => Stop::Pending,
            Self::Miss => Stop::Miss,
            Self::Unmapped(address) => Stop::Unmapped(address),
            Self::InvalidInstruction => Stop::InvalidInstruction,
            Self::Unencodable => Stop::Unencodable,
            Self::Halt(halt) => Stop::Halt(halt),
        }
    }
}

impl<E: Display> Display for Stop<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exception(exception) => write!(f, "unhandled exception: {exception}"),
            Self::Pending | Self::Miss => f.write_str("the bus is not ready"),
            Self::Unmapped(address) => write!(f, "no memory or device at {address:#x}"),
            Self::InvalidInstruction => f.write_str("invalid instruction"),
            Self::Unencodable => f.write_str("the instruction's operands have no encoding"),
            Self::Halt(halt) => write!(f, "{} ({})", halt.reason, halt.source),
        }
    }
}

impl<E: Debug + Display> Error for Stop<E> {}

/// The runtime's own part of the machine state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Progress {
    /// How many instructions have retired.
    pub retired: u64,
    /// Operations leave the program counter alone until the instruction ends. One that has to
    /// store it earlier sets this for as long as the stored value counts.
    pub pc_is_current: bool,
}

/// The hooks that memory accesses call. The defaults are those of a specification that declares none.
#[allow(unused_variables)]
pub trait Hooks {
    /// What the specification can raise.
    type Exception;

    /// Facts about the instruction set.
    fn info(&self) -> &Info;

    /// `on translate`: the physical address of `size` bytes within one page.
    fn translate(
        &mut self,
        bus: &mut dyn Bus,
        address: u64,
        size: u8,
        kind: AccessKind,
    ) -> Result<u64, Stop<Self::Exception>> {
        Ok(address)
    }

    /// `on misaligned`.
    fn misaligned(
        &mut self,
        bus: &mut dyn Bus,
        address: u64,
        kind: AccessKind,
    ) -> Result<(), Stop<Self::Exception>> {
        Ok(())
    }

    /// `on access_fault`.
    fn access_fault(
        &mut self,
        bus: &mut dyn Bus,
        address: u64,
        kind: AccessKind,
    ) -> Result<(), Stop<Self::Exception>> {
        Ok(())
    }
}

/// The state of one hart of a generated instruction set, and all that can be done with it.
#[allow(unused_variables)]
pub trait Model:
    Hooks<Exception: Copy + Debug + Display + PartialEq + Send>
    + Clone
    + Debug
    + PartialEq
    + Send
    + 'static
{
    /// A decoded instruction.
    type Instruction: Clone + Debug + Display + PartialEq;
    /// The `config` values.
    type Config: Clone + Debug + Default + Send + Sync;

    /// Facts about the instruction set.
    const INFO: &'static Info;

    /// The texts that an assembler reads.
    const GRAMMAR: &'static Grammar = &Grammar::EMPTY;

    /// A hart whose storage is all zero, before its `reset` hook.
    fn zeroed(config: Self::Config, hart_id: u64) -> Self;

    /// Sets the value at this position in [`Info::settings`], keeping the bits that fit.
    fn configure(config: &mut Self::Config, setting: usize, value: u64);

    /// The value at this position in [`Info::settings`].
    fn setting(config: &Self::Config, setting: usize) -> u64 {
        0
    }

    /// Decodes the instruction that `bytes` start with, and gives its length.
    fn decode(
        config: &Self::Config,
        bytes: &[u8],
    ) -> Result<(Self::Instruction, usize), DecodeError>;

    /// Encodes an instruction.
    fn encode(
        config: &Self::Config,
        instruction: &Self::Instruction,
    ) -> Result<Encoding, EncodeError>;

    /// Writes an instruction's assembly text. Branch targets are absolute if `address` is given.
    fn write_syntax(
        instruction: &Self::Instruction,
        address: Option<u64>,
        out: &mut impl fmt::Write,
    ) -> fmt::Result;

    /// As [`write_syntax`](Self::write_syntax), but writes the instruction's first alias if it has any.
    fn write_alias(
        config: &Self::Config,
        instruction: &Self::Instruction,
        address: Option<u64>,
        out: &mut impl fmt::Write,
    ) -> fmt::Result {
        Self::write_syntax(instruction, address, out)
    }

    /// Without a layout: appends the bytes that a parse of one of the grammar's roots stands for.
    fn assemble(
        config: &Self::Config,
        root: usize,
        parse: &mut Parse,
        out: &mut Vec<u8>,
    ) -> Result<(), Refusal> {
        Err(Refusal::Unspelled)
    }

    /// With a layout: fills the fields that a parse of one of the grammar's roots stands for.
    fn fill(
        config: &Self::Config,
        slot: usize,
        parse: &mut Parse,
        fields: &mut Fields,
    ) -> Result<(), Refusal> {
        Err(Refusal::Unspelled)
    }

    /// Turns an instruction that has an encoding into operations, doing at once all that depends
    /// only on its operands, its site, the context and the configuration.
    ///
    /// It ends with exactly one of the planner's `go_to`, `branch` and `jump`, or with an error:
    /// the planner's own, or what the instruction raises after the operations so far.
    fn plan(
        instruction: &Self::Instruction,
        site: Site,
        planner: &mut impl Planner<Self>,
    ) -> Result<(), Stop<Self::Exception>>;

    /// Shows the few operations that programs spend most of their time in. An interpreter compiles
    /// every pair of them, so its size grows with the square of their number.
    fn common_operations(visitor: &mut impl OperationVisitor<Self>) {}

    /// The configuration that this hart started with.
    fn config(&self) -> &Self::Config;

    /// The program counter.
    fn pc(&self) -> u64;

    /// Sets the program counter.
    fn set_pc(&mut self, address: u64);

    /// Sets `instruction_length` and `instruction_bits` for a hook or a handler.
    fn set_instruction(&mut self, length: u8, bits: u64);

    /// The runtime's own part of the state.
    fn progress(&self) -> &Progress;

    /// The runtime's own part of the state.
    fn progress_mut(&mut self) -> &mut Progress;

    /// The context registers, packed. A plan holds for as long as this stays the same.
    fn context(&self) -> u128;

    /// The context registers that `translate` reads, packed.
    fn translation_context(&self) -> u128;

    /// The register at this position in [`Info::registers`].
    fn register(&self, register: usize) -> Option<&dyn Register>;

    /// The register at this position in [`Info::registers`].
    fn register_mut(&mut self, register: usize) -> Option<&mut dyn Register>;

    /// Runs the handler of an exception, or gives the exception back if it has none.
    fn handle(
        &mut self,
        bus: &mut dyn Bus,
        exception: Self::Exception,
    ) -> Result<(), Stop<Self::Exception>> {
        Err(Stop::Exception(exception))
    }

    /// `on reset`.
    fn reset(&mut self, bus: &mut dyn Bus) -> Result<(), Stop<Self::Exception>> {
        Ok(())
    }

    /// `on interrupt`: raises the exception of an interrupt that is due.
    fn interrupt(&mut self, bus: &mut dyn Bus) -> Result<(), Stop<Self::Exception>> {
        Ok(())
    }

    /// `on fetch`.
    fn before_fetch(
        &mut self,
        bus: &mut dyn Bus,
        address: u64,
    ) -> Result<(), Stop<Self::Exception>> {
        Ok(())
    }

    /// `on length`, given the first [`Info::length_prefix`] bytes of an instruction as an image.
    fn length(first: u64) -> usize {
        Self::INFO.longest_instruction
    }

    /// `on invalid_instruction`. If it returns, it has moved the program counter itself.
    fn invalid_instruction(&mut self, bus: &mut dyn Bus) -> Result<(), Stop<Self::Exception>> {
        Err(Stop::InvalidInstruction)
    }

    /// A hart just after reset, about to run the instruction at `pc`.
    fn new(
        config: Self::Config,
        hart_id: u64,
        pc: u64,
        bus: &mut dyn Bus,
    ) -> Result<Self, Stop<Self::Exception>> {
        let mut cpu = Self::zeroed(config, hart_id);
        cpu.set_pc(pc);
        cpu.reset(bus)?;
        bus.set_translation_context(cpu.translation_context());
        Ok(cpu)
    }

    /// Takes an interrupt if one is due, and otherwise fetches and executes one instruction.
    fn step(&mut self, bus: &mut impl Bus) -> Result<Step<Self::Exception>, Stop<Self::Exception>> {
        super::step::step(self, bus)
    }

    /// Executes an instruction as if it had been fetched from the program counter.
    fn execute(
        &mut self,
        instruction: &Self::Instruction,
        bus: &mut impl Bus,
    ) -> Result<Step<Self::Exception>, Stop<Self::Exception>> {
        let encoding = Self::encode(self.config(), instruction).map_err(|_| Stop::Unencodable)?;
        let site = Site::new(self.pc(), &encoding, Self::INFO.instruction_order);
        super::step::execute(self, bus, instruction, site)
    }
}
