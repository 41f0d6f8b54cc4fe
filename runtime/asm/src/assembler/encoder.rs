//! Choosing among the readings of an instruction, and saying why none has an encoding.

use nml_runtime::grammar::{Kind, Parse, Refusal};
use nml_runtime::{EncodeError, Info, Isa};

use super::evaluate::{Unknown, Values};
use super::expression::Expressions;
use super::matcher::{Operation, Pending, Reading};
use super::source::Position;

/// Why there are no bytes, and where.
#[derive(Clone, Copy)]
pub struct Failure {
    pub position: Position,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Unknown(Unknown),
    /// With the value that is out of range, if that is the reason.
    Refused(Refusal, i64),
    /// The slots that can hold the operation are taken by others.
    NoSlot,
    /// The operations fit together, but their bytes are no instruction.
    Undecodable,
    TooManySteps,
}

/// Buffers that are used for one instruction after another.
#[derive(Default)]
pub struct Scratch {
    values: Vec<i64>,
    trial: Vec<u8>,
    /// The bytes of the latest instruction.
    pub bytes: Vec<u8>,
}

/// All that the bytes of an instruction depend on.
#[derive(Clone, Copy)]
pub struct Encoder<'a> {
    pub isa: &'a dyn Isa,
    pub info: &'a Info,
    pub pending: &'a Pending,
    pub values: &'a Values,
    pub address: u64,
}

impl Encoder<'_> {
    /// Leaves the bytes of an instruction in `scratch`.
    #[inline]
    pub fn encode(&self, operations: &[Operation], scratch: &mut Scratch) -> Result<(), Failure> {
        scratch.bytes.clear();
        let Some(layout) = &self.info.layout else {
            return operations
                .iter()
                .try_for_each(|only| self.choose(only, scratch));
        };
        let encoding = self.bundle(layout, operations)?;
        scratch.bytes.extend(encoding.as_bytes());
        Ok(())
    }

    /// Takes the first of the shortest encodings.
    fn choose(&self, operation: &Operation, scratch: &mut Scratch) -> Result<(), Failure> {
        let Scratch {
            values,
            trial,
            bytes,
        } = scratch;
        let (mut is_found, mut failure) = (false, None);
        let (mut resolved, mut wants_longest) = (None, false);
        for reading in self.pending.readings(operation) {
            if resolved.replace(&reading.items) != Some(&reading.items) {
                self.resolve(operation, reading, values)?;
                wants_longest |= self.pending.items(reading).iter().any(|it| it.is_relocated);
            }
            values[0] = reading.pattern.into();
            trial.clear();
            match self
                .isa
                .assemble(reading.root as usize, &mut self.parse(values), trial)
            {
                Ok(()) => {
                    let (new, old) = (trial.len(), bytes.len());
                    if !is_found || (new != old && (new > old) == wants_longest) {
                        std::mem::swap(trial, bytes);
                    }
                    is_found = true;
                    if bytes.len() <= self.info.shortest_instruction && !wants_longest {
                        break;
                    }
                }
                Err(_) if is_found => {}
                Err(refusal) => self
                    .refused(operation, reading, values, refusal)
                    .keep_in(&mut failure),
            }
        }
        failure.filter(|_| !is_found).map_or(Ok(()), Err)
    }

    /// Puts the numbers of a reading's parse in `values`.
    #[inline]
    pub fn resolve(
        &self,
        operation: &Operation,
        reading: &Reading,
        values: &mut Vec<i64>,
    ) -> Result<(), Failure> {
        values.clear();
        values.push(reading.pattern.into());
        for item in self.pending.items(reading) {
            values.push(self.values.get(item.value).map_err(|unknown| Failure {
                position: Position {
                    at: item.at,
                    ..operation.position
                },
                cause: Cause::Unknown(unknown),
            })?);
        }
        Ok(())
    }

    #[inline]
    pub fn parse<'v>(&self, values: &'v [i64]) -> Parse<'v> {
        Parse::new(values, self.address, self.info.address_bits)
    }

    pub fn refused(
        &self,
        operation: &Operation,
        reading: &Reading,
        values: &[i64],
        refusal: Refusal,
    ) -> Failure {
        let (mut place, mut value) = (operation.position, 0);
        if let Refusal::OutOfRange { position, kind, .. } = refusal {
            place.at = self.pending.items(reading)[position - 1].at;
            let origin = if kind == Kind::Target {
                self.address
            } else {
                0
            };
            value = values[position].wrapping_sub_unsigned(origin);
        }
        Failure {
            position: place,
            cause: Cause::Refused(refusal, value),
        }
    }
}

impl Failure {
    /// Keeps the failure that says most: that of the first reading which got furthest.
    pub fn keep_in(self, best: &mut Option<Self>) {
        if best.is_none_or(|best| best.cause.rank() < self.cause.rank()) {
            *best = Some(self);
        }
    }
}

impl Cause {
    fn rank(self) -> (u8, usize, u32) {
        match self {
            Self::Refused(Refusal::Unspelled, _) => (0, 0, 0),
            Self::NoSlot => (1, 0, 0),
            Self::Refused(
                Refusal::OutOfRange {
                    position, width, ..
                },
                _,
            ) => (2, position, width),
            Self::Refused(Refusal::Encode(EncodeError::Conflict { .. }), _) => (4, 0, 0),
            Self::Refused(Refusal::Encode(EncodeError::NoRoom), _) => (5, 0, 0),
            Self::Refused(Refusal::Encode(_), _) => (3, 0, 0),
            Self::Unknown(_) | Self::Undecodable | Self::TooManySteps => (6, 0, 0),
        }
    }

    pub fn explain(self, expressions: &Expressions, isa: &dyn Isa) -> String {
        match self {
            Self::Unknown(unknown) => unknown.explain(expressions, isa.grammar()),
            Self::Refused(Refusal::OutOfRange { kind, width, .. }, value) => {
                let (least, most) = match kind {
                    Kind::Unsigned => (0, (1_i128 << width) - 1),
                    Kind::Signed | Kind::Target => (-1_i128 << (width - 1), (1 << (width - 1)) - 1),
                };
                match kind {
                    Kind::Target => format!("expected a target from {least} to {most} bytes away, but this is {value} away"),
                    _ => format!("expected a number from {least} to {most}, found {value}"),
                }
            }
            Self::Refused(Refusal::Unspelled, _) => "no form of this instruction takes these operands".into(),
            Self::Refused(Refusal::Encode(EncodeError::Conflict { field }), _) => {
                let field = isa.info().field_names[field];
                format!("this needs bits of the field `{field}` that are taken already")
            }
            Self::Refused(Refusal::Encode(EncodeError::NoRoom), _) => "there is no room for this in the instruction".into(),
            // The encoder says the same of a low bit that it has no place for.
            Self::Refused(Refusal::Encode(error @ EncodeError::OutOfRange { .. }), _) => format!("{error} or misaligned"),
            Self::Refused(Refusal::Encode(error), _) => error.to_string(),
            Self::NoSlot => "other operations take every slot that can hold this one".into(),
            Self::Undecodable => "these operations do not make a valid instruction together".into(),
            Self::TooManySteps => "these operations may not fit together, and there are too many ways to try; name more of their slots".into(),
        }
    }
}
