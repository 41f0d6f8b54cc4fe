//! Fitting operations into the slots and fields of a wide instruction.

use std::collections::BTreeSet;

use nml_runtime::Encoding;
use nml_runtime::grammar::Refusal;
use nml_runtime::layout::{Fields, Layout};

use super::encoder::{Cause, Encoder, Failure};
use super::limits;
use super::matcher::Operation;
use super::source::Position;

/// A slot with a parse that is valid there.
struct Choice {
    slot: usize,
    values: Vec<i64>,
}

/// An operation with its choices, in the order of the specification.
struct Part {
    position: Position,
    choices: Vec<Choice>,
}

struct Search<'a> {
    encoder: &'a Encoder<'a>,
    layout: &'a Layout<'a>,
    taken: Vec<&'a Choice>,
    steps: usize,
    /// The failure that came with the most operations in place, and how many those were.
    deepest: (usize, Option<Failure>),
}

impl Encoder<'_> {
    pub fn bundle(&self, layout: &Layout, operations: &[Operation]) -> Result<Encoding, Failure> {
        let parts = operations
            .iter()
            .map(|operation| self.part(layout, operation));
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        // Those with few choices go first, so that the others make way for them.
        parts.sort_by_key(|part| part.choices.len());
        let mut search = Search {
            encoder: self,
            layout,
            taken: Vec::new(),
            steps: 0,
            deepest: (0, None),
        };
        let found = search.place(&parts, layout.blank());
        let position = operations.first().map(|it| it.position).unwrap_or_default();
        found.ok_or_else(|| match search.deepest.1 {
            _ if search.steps > limits::SEARCH_STEPS => overcrowding(&parts).unwrap_or(Failure {
                position,
                cause: Cause::TooManySteps,
            }),
            Some(failure) => failure,
            None => Failure {
                position,
                cause: Cause::Undecodable,
            },
        })
    }

    /// The readings that are valid in an instruction of their own.
    fn part(&self, layout: &Layout, operation: &Operation) -> Result<Part, Failure> {
        let (mut choices, mut failure) = (Vec::new(), None);
        for reading in self.pending.readings(operation) {
            let (slot, mut values) = (reading.root as usize, Vec::new());
            self.resolve(operation, reading, &mut values)?;
            match self
                .isa
                .fill(slot, &mut self.parse(&values), &mut layout.blank())
            {
                Ok(()) => choices.push(Choice { slot, values }),
                Err(refusal) => self
                    .refused(operation, reading, &values, refusal)
                    .keep_in(&mut failure),
            }
        }
        let position = operation.position;
        match failure {
            Some(failure) if choices.is_empty() => Err(failure),
            _ => Ok(Part { position, choices }),
        }
    }
}

/// Finds more operations than the slots that they share, which a search is slow to rule out.
fn overcrowding(parts: &[Part]) -> Option<Failure> {
    let slots = |part: &Part| BTreeSet::from_iter(part.choices.iter().map(|choice| choice.slot));
    let sets = Vec::from_iter(parts.iter().map(slots));
    let (extra, _) = BTreeSet::from_iter(&sets).into_iter().find_map(|shared| {
        let mut confined = parts.iter().zip(&sets).filter(|it| it.1.is_subset(shared));
        confined.nth(shared.len())
    })?;
    Some(Failure {
        position: extra.position,
        cause: Cause::NoSlot,
    })
}

impl<'a> Search<'a> {
    fn place(&mut self, parts: &'a [Part], fields: Fields) -> Option<Encoding> {
        let Some((part, later)) = parts.split_first() else {
            let encoding = self.layout.pack(fields).ok().filter(|it| self.is_valid(it));
            self.deepest = (usize::MAX, None);
            return encoding;
        };
        // Looking ahead spares trying every choice of the operations in between.
        for other in later {
            let mut causes = Vec::new();
            let mut attempts = other.choices.iter();
            if attempts.all(|it| {
                self.add(it, &fields)
                    .map_err(|cause| causes.push(cause))
                    .is_err()
            }) {
                causes.into_iter().for_each(|cause| self.note(other, cause));
                return None;
            }
        }
        for choice in &part.choices {
            match self.add(choice, &fields) {
                Ok(fields) => {
                    self.taken.push(choice);
                    let found = self.place(later, fields);
                    self.taken.pop();
                    if found.is_some() {
                        return found;
                    }
                }
                Err(cause) => self.note(part, cause),
            }
        }
        None
    }

    /// Whether the bytes decode, and the operations whose text depends on fields agree with them.
    fn is_valid(&self, encoding: &Encoding) -> bool {
        let (isa, bytes) = (self.encoder.isa, encoding.as_bytes());
        let Ok((fields, _)) = self.layout.unpack(bytes) else {
            return false;
        };
        isa.disassemble(bytes, 0, &mut String::new()) == Ok(bytes.len())
            && self.taken.iter().all(|choice| {
                let mut parse = self.encoder.parse(&choice.values).within(&fields);
                isa.fill(choice.slot, &mut parse, &mut self.layout.blank())
                    .is_ok()
            })
    }

    /// The fields with one more operation in them.
    fn add(&mut self, choice: &Choice, fields: &Fields) -> Result<Fields, Cause> {
        self.steps += 1;
        if self.steps > limits::SEARCH_STEPS {
            return Err(Cause::TooManySteps);
        } else if self.taken.iter().any(|taken| taken.slot == choice.slot) {
            return Err(Cause::NoSlot);
        }
        let (mut fields, mut parse) = (fields.clone(), self.encoder.parse(&choice.values));
        let filled = self.encoder.isa.fill(choice.slot, &mut parse, &mut fields);
        let packed =
            filled.and_then(|()| self.layout.pack(fields.clone()).map_err(Refusal::Encode));
        packed
            .map(|_| fields)
            .map_err(|refusal| Cause::Refused(refusal, 0))
    }

    fn note(&mut self, part: &Part, cause: Cause) {
        let (depth, position) = (self.taken.len(), part.position);
        if depth > self.deepest.0 {
            self.deepest = (depth, None);
        }
        if depth == self.deepest.0 {
            Failure { position, cause }.keep_in(&mut self.deepest.1);
        }
    }
}
