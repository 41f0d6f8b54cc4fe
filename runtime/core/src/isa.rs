//! A generated instruction set behind `dyn`, so that tools are compiled once for all of them.

use super::grammar::{Grammar, Parse, Refusal};
use super::layout::Fields;
use super::{Bus, DecodeError, Info, Model, Register, Step, Stop, codec};

/// An instruction set with its configuration.
pub trait Isa: Send + Sync {
    /// Facts about the instruction set.
    fn info(&self) -> &'static Info;

    /// Sets the value at this position in [`Info::settings`], keeping the bits that fit.
    fn configure(&mut self, setting: usize, value: u64);

    /// The value at this position in [`Info::settings`].
    fn setting(&self, setting: usize) -> u64;

    /// Appends the text of the instruction that `bytes` start with, and gives its length.
    fn disassemble(
        &self,
        bytes: &[u8],
        address: u64,
        text: &mut String,
    ) -> Result<usize, DecodeError>;

    /// As [`disassemble`](Self::disassemble), but gives the instruction's first alias if it has any.
    fn disassemble_alias(
        &self,
        bytes: &[u8],
        address: u64,
        text: &mut String,
    ) -> Result<usize, DecodeError>;

    /// How many bytes to step over where they start no instruction.
    fn refused_length(&self, bytes: &[u8]) -> usize;

    /// The texts that an assembler reads.
    fn grammar(&self) -> &'static Grammar;

    /// As [`Model::assemble`].
    fn assemble(&self, root: usize, parse: &mut Parse, out: &mut Vec<u8>) -> Result<(), Refusal>;

    /// As [`Model::fill`].
    fn fill(&self, slot: usize, parse: &mut Parse, fields: &mut Fields) -> Result<(), Refusal>;

    /// A copy that can be configured on its own.
    fn duplicate(&self) -> Box<dyn Isa>;

    /// A hart just after reset, about to run the instruction at `pc`.
    fn hart(&self, hart_id: u64, pc: u64, bus: &mut dyn Bus)
    -> Result<Box<dyn Hart>, Stop<String>>;
}

/// The state of one hart of any instruction set. Exceptions are given as their text.
pub trait Hart {
    /// The program counter.
    fn pc(&self) -> u64;

    /// Sets the program counter.
    fn set_pc(&mut self, address: u64);

    /// How many instructions have retired.
    fn retired(&self) -> u64;

    /// The register at this position in [`Info::registers`].
    fn register(&self, register: usize) -> Option<&dyn Register>;

    /// The register at this position in [`Info::registers`].
    fn register_mut(&mut self, register: usize) -> Option<&mut dyn Register>;

    /// As [`Model::step`], on a bus that does not stall.
    fn step(&mut self, bus: &mut dyn Bus) -> Result<Step<String>, Stop<String>>;
}

/// Makes an [`Isa`] of a generated model.
pub struct Configured<M: Model>(pub M::Config);

impl<M: Model> Default for Configured<M> {
    fn default() -> Self {
        Self(M::Config::default())
    }
}

impl<M: Model> Isa for Configured<M> {
    fn info(&self) -> &'static Info {
        M::INFO
    }

    fn configure(&mut self, setting: usize, value: u64) {
        M::configure(&mut self.0, setting, value);
    }

    fn setting(&self, setting: usize) -> u64 {
        M::setting(&self.0, setting)
    }

    fn disassemble(
        &self,
        bytes: &[u8],
        address: u64,
        text: &mut String,
    ) -> Result<usize, DecodeError> {
        let (instruction, length) = M::decode(&self.0, bytes)?;
        // Writing to a string cannot fail.
        let _ = M::write_syntax(&instruction, Some(address), text);
        Ok(length)
    }

    fn disassemble_alias(
        &self,
        bytes: &[u8],
        address: u64,
        text: &mut String,
    ) -> Result<usize, DecodeError> {
        let (instruction, length) = M::decode(&self.0, bytes)?;
        let _ = M::write_alias(&self.0, &instruction, Some(address), text);
        Ok(length)
    }

    fn refused_length(&self, bytes: &[u8]) -> usize {
        let announced = codec::announced_length::<M>(bytes).filter(|_| M::INFO.length_prefix > 0);
        announced.unwrap_or(M::INFO.shortest_instruction)
    }

    fn grammar(&self) -> &'static Grammar {
        M::GRAMMAR
    }

    fn assemble(&self, root: usize, parse: &mut Parse, out: &mut Vec<u8>) -> Result<(), Refusal> {
        M::assemble(&self.0, root, parse, out)
    }

    fn fill(&self, slot: usize, parse: &mut Parse, fields: &mut Fields) -> Result<(), Refusal> {
        M::fill(&self.0, slot, parse, fields)
    }

    fn duplicate(&self) -> Box<dyn Isa> {
        Box::new(Self(self.0.clone()))
    }

    fn hart(
        &self,
        hart_id: u64,
        pc: u64,
        bus: &mut dyn Bus,
    ) -> Result<Box<dyn Hart>, Stop<String>> {
        let cpu = M::new(self.0.clone(), hart_id, pc, bus).map_err(describe)?;
        Ok(Box::new(Erased(cpu)))
    }
}

/// Makes a [`Hart`] of a generated model, whose own methods would clash with the trait's.
pub struct Erased<M>(pub M);

impl<M: Model> Hart for Erased<M> {
    fn pc(&self) -> u64 {
        self.0.pc()
    }

    fn set_pc(&mut self, address: u64) {
        self.0.set_pc(address);
    }

    fn retired(&self) -> u64 {
        self.0.progress().retired
    }

    fn register(&self, register: usize) -> Option<&dyn Register> {
        self.0.register(register)
    }

    fn register_mut(&mut self, register: usize) -> Option<&mut dyn Register> {
        self.0.register_mut(register)
    }

    fn step(&mut self, mut bus: &mut dyn Bus) -> Result<Step<String>, Stop<String>> {
        Ok(match self.0.step(&mut bus).map_err(describe)? {
            Step::Retired => Step::Retired,
            Step::Trapped(exception) => Step::Trapped(exception.to_string()),
            Step::Skipped => Step::Skipped,
        })
    }
}

fn describe(stop: Stop<impl ToString>) -> Stop<String> {
    stop.map(|exception| exception.to_string())
}
