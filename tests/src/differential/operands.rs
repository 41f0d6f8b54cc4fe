//! Instructions as the evaluator takes them: random ones, all of them, or those of generated code.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use nml_ir::eval::{Operand, Raised};
use nml_ir::lower::{Field, FieldType, Form};
use nml_ir::{Bits, ExceptionId, RuleId, Spec};
use rand::RngExt;

use super::{Random, Reference, values};

/// Makes the choices that an operand consists of, from left to right.
trait Choices {
    fn alternative(&mut self, count: usize) -> usize;
    fn immediate(&mut self, width: u32) -> Bits;
}

impl Reference {
    /// An instruction of the form at this position. It may have no encoding.
    pub(super) fn random_instruction(&self, form: usize, random: &mut Random) -> Operand {
        self.form(&self.forms()[form], &mut Dice(random, self.spec()))
    }

    /// Every instruction of the form at this position.
    pub(super) fn every_instruction(&self, form: usize) -> Vec<Operand> {
        let mut odometer = Odometer::default();
        let mut all = vec![self.form(&self.forms()[form], &mut odometer)];
        while odometer.advance() {
            all.push(self.form(&self.forms()[form], &mut odometer));
        }
        all
    }

    /// A generated instruction, with the position of its form.
    pub(super) fn instruction_of(&self, instruction: &impl Hash) -> (usize, Operand) {
        let mut parts = Parts::of(instruction);
        let form = parts.alternative(self.forms().len());
        (form, self.form(&self.forms()[form], &mut parts))
    }

    /// A generated exception.
    pub(super) fn exception_of(&self, exception: &impl Hash) -> Raised {
        let mut parts = Parts::of(exception);
        let exception = ExceptionId(parts.alternative(self.spec().exceptions.len()));
        let parameters = self.spec()[exception].parameters.iter();
        let values = parameters.map(|it| parts.immediate(it.width)).collect();
        Raised { exception, values }
    }

    fn form(&self, form: &Form, choices: &mut dyn Choices) -> Operand {
        let mut fields = self.fields(&form.fields, choices);
        let count = |rule: RuleId| self.spec().and_rule(rule).parameters.len();
        let own = fields.split_off(fields.len() - count(form.rule));
        let mut operand = Operand::Rule(form.rule, own);
        for &(wrapper, position) in form.wrappers.iter().rev() {
            let mut own = fields.split_off(fields.len() + 1 - count(wrapper));
            own.insert(position, operand);
            operand = Operand::Rule(wrapper, own);
        }
        operand
    }

    fn fields(&self, fields: &[Field], choices: &mut dyn Choices) -> Vec<Operand> {
        let shapes = &self.program.shapes;
        let operand = |field: &Field| match field.ty {
            FieldType::Immediate(ty) => Operand::Immediate(choices.immediate(ty.width())),
            FieldType::Record(rule) => {
                Operand::Rule(rule, self.fields(&shapes.records[&rule], choices))
            }
            FieldType::Family(family) => {
                let forms = &shapes[family].forms;
                self.form(&forms[choices.alternative(forms.len())], choices)
            }
        };
        fields.iter().map(operand).collect()
    }
}

/// Each operand that differs from this one by a one that became a zero.
pub fn with_one_bit_cleared(operand: &Operand) -> Vec<Operand> {
    match operand {
        Operand::Immediate(value) => (0..value.width())
            .filter(|&bit| value.bit(bit))
            .map(|bit| Operand::Immediate(value.with_slice(bit, &false.into())))
            .collect(),
        Operand::Rule(rule, operands) => {
            let variants = operands.iter().enumerate().flat_map(|(position, inner)| {
                with_one_bit_cleared(inner).into_iter().map(move |changed| {
                    let mut operands = operands.clone();
                    operands[position] = changed;
                    Operand::Rule(*rule, operands)
                })
            });
            variants.collect()
        }
    }
}

struct Dice<'a>(&'a mut Random, &'a Spec);

impl Choices for Dice<'_> {
    fn alternative(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    fn immediate(&mut self, width: u32) -> Bits {
        values::operand(self.0, self.1, width)
    }
}

/// Counts through all sequences of choices.
#[derive(Default)]
struct Odometer {
    /// Each choice, and how many there are at that point.
    digits: Vec<(usize, usize)>,
    position: usize,
}

impl Odometer {
    fn advance(&mut self) -> bool {
        self.position = 0;
        while let Some((digit, count)) = self.digits.pop() {
            if digit + 1 < count {
                self.digits.push((digit + 1, count));
                return true;
            }
        }
        false
    }
}

impl Choices for Odometer {
    fn alternative(&mut self, count: usize) -> usize {
        if self.position == self.digits.len() {
            self.digits.push((0, count));
        }
        self.position += 1;
        self.digits[self.position - 1].0
    }

    fn immediate(&mut self, width: u32) -> Bits {
        Bits::new(width, self.alternative(1 << width))
    }
}

/// What a derived `Hash` writes: the position of each variant that has siblings, and each number.
/// Unlike the `Debug` text, this does not depend on the names that the generator picks.
struct Parts(VecDeque<Bits>);

impl Parts {
    fn of(value: &impl Hash) -> Self {
        let mut parts = Self(VecDeque::new());
        value.hash(&mut parts);
        parts
    }

    fn next(&mut self) -> Bits {
        self.0.pop_front().expect("generated types follow shapes")
    }
}

impl Hasher for Parts {
    fn write(&mut self, bytes: &[u8]) {
        let append = |low: Bits, &byte: &u8| Bits::new(8, byte).concat(&low);
        self.0.push_back(bytes.iter().fold(Bits::zero(0), append));
    }

    /// Only the length of an array of words comes this way.
    fn write_usize(&mut self, _: usize) {}

    fn write_isize(&mut self, variant: isize) {
        self.write(&variant.to_le_bytes());
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl Choices for Parts {
    fn alternative(&mut self, count: usize) -> usize {
        match count {
            1 => 0,
            _ => self.next().low_u64() as usize,
        }
    }

    fn immediate(&mut self, width: u32) -> Bits {
        self.next().slice(0, width)
    }
}
