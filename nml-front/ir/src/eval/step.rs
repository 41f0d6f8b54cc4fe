//! Whole instructions, and the hooks and handlers around them.

use std::ops::RangeInclusive;

use nml_runtime::{Bus, DecodeError, Encoding, Step, Stop};

use super::frame::Binding;
use super::run::Run;
use super::{Abandon, Evaluated, Evaluator, Operand, Outcome};
use crate::{Bits, Hook, LocalId, Role};

/// Turns bytes into instructions, which the evaluator cannot do by itself.
pub trait Decoder {
    /// The lengths of the shortest and the longest instruction, in bytes.
    fn lengths(&self) -> RangeInclusive<usize>;

    /// Decodes the instruction that `bytes` start with, and gives its length.
    fn decode(&self, bytes: &[u8]) -> Result<(Operand, usize), DecodeError>;
}

impl Evaluator<'_> {
    /// Runs the `reset` hook.
    pub fn reset(&mut self, bus: &mut dyn Bus) -> Evaluated<()> {
        self.hook(bus, Hook::Reset, &[]).map(drop)
    }

    /// Takes an interrupt if one is due, and otherwise fetches and executes one instruction.
    pub fn step(&mut self, bus: &mut dyn Bus, decoder: &impl Decoder) -> Outcome {
        let fetched = self
            .hook(bus, Hook::Interrupt, &[])
            .and_then(|_| self.fetch(bus, decoder));
        match fetched {
            Ok((encoding, instruction)) => self.finish(bus, &encoding, instruction.as_ref()),
            Err(stop) => self.recover(bus, stop),
        }
    }

    /// Executes an instruction as if it had been fetched from the program counter.
    pub fn execute(&mut self, instruction: &Operand, bus: &mut dyn Bus) -> Outcome {
        let encoding = self.encode(instruction)?;
        self.finish(bus, &encoding, Some(instruction))
    }

    /// Runs a hook, if it is declared, on arguments cut to the widths of its parameters.
    pub(super) fn hook(
        &mut self,
        bus: &mut dyn Bus,
        hook: Hook,
        arguments: &[u64],
    ) -> Evaluated<Option<Bits>> {
        let Some(&function) = self.spec.hooks.get(&hook) else {
            return Ok(None);
        };
        let body = &self.spec[function].body;
        let arguments = arguments.iter().zip(&body.locals);
        let arguments = arguments.map(|(&value, parameter)| Bits::new(parameter.width, value));
        Run { hart: self, bus }
            .body(None, body, arguments.collect())
            .map(Some)
    }

    /// The bytes at the program counter, and their instruction if they match a rule.
    fn fetch(
        &mut self,
        bus: &mut dyn Bus,
        decoder: &impl Decoder,
    ) -> Evaluated<(Encoding, Option<Operand>)> {
        let address = self.role(Role::Pc);
        self.hook(bus, Hook::Fetch, &[address])?;
        let (shortest, longest) = decoder.lengths().into_inner();
        let prefix = (self.spec.hooks.get(&Hook::Length))
            .map(|&hook| self.spec[hook].body[LocalId(0)].width as usize / 8);

        let mut bytes = Vec::new();
        self.fetch_up_to(bus, address, &mut bytes, shortest.max(prefix.unwrap_or(0)))?;
        if let Some(prefix) = prefix {
            let first = Encoding::new(&bytes[..prefix]).low_bits(self.spec.instruction_order);
            let length = self.hook(bus, Hook::Length, &[first])?;
            let length = length.map_or(0, |length| length.low_u64() as usize);
            self.fetch_up_to(bus, address, &mut bytes, length.min(Encoding::CAPACITY))?;
        }
        loop {
            let length = bytes.len();
            match decoder.decode(&bytes) {
                Ok((instruction, used)) => {
                    return Ok((Encoding::new(&bytes[..used]), Some(instruction)));
                }
                Err(DecodeError::Truncated) if prefix.is_none() && length < longest => {
                    self.fetch_up_to(bus, address, &mut bytes, length + 1)?;
                }
                Err(_) => return Ok((Encoding::new(&bytes), None)),
            }
        }
    }

    /// Fetches what is missing of the first `length` bytes at `address`.
    fn fetch_up_to(
        &mut self,
        bus: &mut dyn Bus,
        address: u64,
        bytes: &mut Vec<u8>,
        length: usize,
    ) -> Evaluated<()> {
        let start = bytes.len();
        if length <= start {
            return Ok(());
        }
        bytes.resize(length, 0);
        Run { hart: self, bus }.fetch(address.wrapping_add(start as u64), &mut bytes[start..])
    }

    /// Does all that follows a fetch.
    fn finish(
        &mut self,
        bus: &mut dyn Bus,
        encoding: &Encoding,
        instruction: Option<&Operand>,
    ) -> Outcome {
        self.set_role(Role::InstructionLength, encoding.as_bytes().len() as u64);
        self.set_role(
            Role::InstructionBits,
            encoding.low_bits(self.spec.instruction_order),
        );
        self.unpack(encoding);
        let outcome = match instruction {
            Some(instruction) => self.retire(bus, instruction),
            None => self.skip(bus),
        };
        let outcome = outcome.or_else(|stop| self.recover(bus, stop));
        self.set_role(Role::InstructionLength, 0);
        self.set_role(Role::InstructionBits, 0);
        outcome
    }

    fn retire(&mut self, bus: &mut dyn Bus, instruction: &Operand) -> Outcome {
        let root = Binding::of(self.spec, instruction).into_node();
        Run { hart: self, bus }.instruction(&root)?;
        self.retired += 1;
        Ok(Step::Retired)
    }

    fn skip(&mut self, bus: &mut dyn Bus) -> Outcome {
        self.hook(bus, Hook::InvalidInstruction, &[])?
            .map(|_| Step::Skipped)
            .ok_or(Stop::InvalidInstruction)
    }

    /// Runs the handler if the stop is an exception that has one.
    fn recover(&mut self, bus: &mut dyn Bus, stop: Stop<Abandon>) -> Outcome {
        if let Stop::Exception(Abandon::Raise(raised)) = &stop
            && let Some(handler) = self.spec[raised.exception].handler
        {
            let body = &self.spec[handler].body;
            Run { hart: self, bus }.body(None, body, raised.values.clone())?;
            return Ok(Step::Trapped(raised.clone()));
        }
        Err(stop)
    }
}
