//! The exact sets of words that decoders accept.

use std::collections::BTreeMap;

use nml_runtime::ByteOrder;

use super::bdd::{Set, Sets};
use crate::lower::{Candidate, Decoded, FamilyId, Program};
use crate::{BinaryOp, Bits, Expr, ExprKind, UnaryOp};

/// The variables below this are the bits of a word, in memory order. Those of `config` values and
/// fields follow.
const WORD_BITS: u32 = 1 << 16;
/// The most work for one question, and for all of them. Past these the answer is unknown.
const MAX_WORK: usize = 100_000;
const MAX_TOTAL_WORK: usize = 2_000_000;

/// Answers questions about the words of one program, or of two at once.
pub struct Words {
    sets: Sets,
    named_variables: BTreeMap<(String, u32), u32>,
    total_work_left: usize,
}

/// A family's decoder.
#[derive(Clone, Copy)]
pub struct Decoder<'p> {
    pub program: &'p Program,
    pub family: FamilyId,
}

impl<'p> Decoder<'p> {
    pub fn candidates(self) -> &'p [Candidate] {
        &self.program.codecs[self.family.0].candidates
    }

    fn word_width(self) -> u32 {
        self.program.codecs[self.family.0].word_width
    }

    /// The variable for a bit of the word, and the reverse.
    fn variable(self, bit: u32) -> u32 {
        match self.program.spec.instruction_order {
            ByteOrder::Little => bit,
            ByteOrder::Big => self.word_width() - 1 - bit,
        }
    }

    /// The image of a candidate within a word.
    pub fn image(self, word: &Bits, candidate: &Candidate) -> Bits {
        let width = candidate.found.width;
        match self.program.spec.instruction_order {
            ByteOrder::Little => word.slice(0, width),
            ByteOrder::Big => word.slice(self.word_width() - width, width),
        }
    }
}

impl Words {
    pub fn new() -> Self {
        Self {
            sets: Sets::new(),
            named_variables: BTreeMap::new(),
            total_work_left: MAX_TOTAL_WORK,
        }
    }

    /// Works on sets within the limit for one question.
    pub fn ask<T>(&mut self, question: impl FnOnce(&mut Question) -> Option<T>) -> Option<T> {
        let allowed = MAX_WORK.min(self.total_work_left);
        self.sets.work_left = allowed;
        let answer = question(&mut Question {
            sets: &mut self.sets,
            named_variables: &mut self.named_variables,
        });
        self.total_work_left -= allowed - self.sets.work_left;
        answer
    }

    /// A word in a set, unless that is empty.
    pub fn member(&self, decoder: Decoder, set: Set) -> Option<Bits> {
        let variables = self.sets.member(set)?.into_iter();
        let bits = variables
            .filter(|&it| it < decoder.word_width())
            .map(|it| decoder.variable(it));
        Some(bits.fold(Bits::zero(decoder.word_width()), |word, bit| {
            word.with_slice(bit, &true.into())
        }))
    }

    /// The share of all words that lie in a set in some configuration.
    pub fn share(&self, set: Set) -> f64 {
        self.sets.share(set, WORD_BITS)
    }
}

/// The means to answer one question. `None` means that the answer is unknown.
pub struct Question<'a> {
    pub sets: &'a mut Sets,
    named_variables: &'a mut BTreeMap<(String, u32), u32>,
}

impl Question<'_> {
    /// The words that a candidate accepts if it is tried.
    pub fn accepted(&mut self, decoder: Decoder, candidate: &Candidate) -> Option<Set> {
        let word = self.word(decoder);
        self.accepted_in(decoder.program, candidate, &word)
    }

    /// The same, but as if the families of its operands accepted every image.
    pub fn matched(&mut self, decoder: Decoder, candidate: &Candidate) -> Option<Set> {
        let word = self.word(decoder);
        self.matched_in(decoder.program, candidate, &word)
    }

    /// The words that have these values in the bits of the mask.
    pub fn with_bits(&mut self, decoder: Decoder, mask: &Bits, value: &Bits) -> Option<Set> {
        let word = self.word(decoder);
        self.fixed(&word, mask, value)
    }

    fn word(&mut self, decoder: Decoder) -> Vec<Set> {
        let bits = 0..decoder.word_width();
        bits.map(|bit| self.sets.variable(decoder.variable(bit)))
            .collect()
    }

    fn fixed(&mut self, word: &[Set], mask: &Bits, value: &Bits) -> Option<Set> {
        let mut bits = (0..mask.width()).rev().filter(|&bit| mask.bit(bit));
        bits.try_fold(Set::ALL, |rest, bit| match value.bit(bit) {
            true => self.sets.and(word[bit as usize], rest),
            false => self.sets.without(rest, word[bit as usize]),
        })
    }

    fn matched_in(
        &mut self,
        program: &Program,
        candidate: &Candidate,
        word: &[Set],
    ) -> Option<Set> {
        self.sets.work_left = self.sets.work_left.checked_sub(1)?;
        candidate.found.late_guard.is(true).then_some(())?;
        let fixed = self.fixed(word, &candidate.mask, &candidate.value)?;
        let condition = self.bits(program, &candidate.found.condition, word)?;
        self.sets.and(fixed, condition[0])
    }

    fn accepted_in(
        &mut self,
        program: &Program,
        candidate: &Candidate,
        word: &[Set],
    ) -> Option<Set> {
        let matched = self.matched_in(program, candidate, word)?;
        let decodes = self.decodes(program, &candidate.found.operand, word)?;
        self.sets.and(matched, decodes)
    }

    fn decodes(&mut self, program: &Program, operand: &Decoded, word: &[Set]) -> Option<Set> {
        match operand {
            Decoded::Immediate(..) => Some(Set::ALL),
            Decoded::Record(_, fields) | Decoded::Form(_, _, fields) => {
                fields.iter().try_fold(Set::ALL, |all, field| {
                    let decodes = self.decodes(program, field, word)?;
                    self.sets.and(all, decodes)
                })
            }
            Decoded::Nested(family, image) => {
                let image = self.bits(program, image, word)?;
                program.codecs[family.0]
                    .candidates
                    .iter()
                    .try_fold(Set::NONE, |any, candidate| {
                        let accepted = self.accepted_in(program, candidate, &image)?;
                        self.sets.or(any, accepted)
                    })
            }
        }
    }

    /// For each bit of an expression, from the lowest: the words for which it is set.
    fn bits(&mut self, program: &Program, expr: &Expr, word: &[Set]) -> Option<Vec<Set>> {
        let width = expr.width() as usize;
        let operands = expr.operands().map(|it| self.bits(program, it, word));
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        let extended = |bits: &[Set], top| {
            bits.iter()
                .copied()
                .chain(std::iter::repeat(top))
                .take(width)
                .collect()
        };
        match (expr.kind(), &operands[..]) {
            (ExprKind::Constant(bits), _) => {
                Some((0..bits.width()).map(|it| bits.bit(it).into()).collect())
            }
            (ExprKind::Local(_), _) => Some(word.to_vec()),
            (ExprKind::Initial(storage), _) => {
                let name = &program.spec[*storage].declaration.name;
                Some(
                    (0..expr.width())
                        .map(|bit| self.named_variable(name, bit))
                        .collect(),
                )
            }
            (ExprKind::Slice(_, low), [whole]) => Some(whole[*low as usize..][..width].to_vec()),
            (ExprKind::Concat(..), [high, low]) => Some([&low[..], high].concat()),
            (ExprKind::ZeroExtend(_), [inner]) => Some(extended(inner, Set::NONE)),
            (ExprKind::SignExtend(_), [inner]) => Some(extended(inner, *inner.last()?)),
            (ExprKind::Select(..), [condition, then, otherwise]) => {
                self.each(then, otherwise, |sets, a, b| {
                    sets.choose(condition[0], a, b)
                })
            }
            (ExprKind::Unary(UnaryOp::Not, _), [inner]) => self.inverted(inner),
            (ExprKind::Unary(UnaryOp::Negate, _), [inner]) => {
                self.binary(BinaryOp::Subtract, &vec![Set::NONE; width], inner)
            }
            (ExprKind::Unary(UnaryOp::SwapBytes, _), [inner]) => {
                Some(inner.rchunks(8).flatten().copied().collect())
            }
            (ExprKind::Unary(UnaryOp::ReverseBits, _), [inner]) => {
                Some(inner.iter().rev().copied().collect())
            }
            (ExprKind::Binary(op, ..), [left, right]) => self.binary(*op, left, right),
            _ => None,
        }
    }

    fn named_variable(&mut self, name: &str, bit: u32) -> Set {
        let next = WORD_BITS + self.named_variables.len() as u32;
        let variable = self
            .named_variables
            .entry((name.into(), bit))
            .or_insert(next);
        self.sets.variable(*variable)
    }

    fn each(
        &mut self,
        a: &[Set],
        b: &[Set],
        combine: impl Fn(&mut Sets, Set, Set) -> Option<Set>,
    ) -> Option<Vec<Set>> {
        a.iter()
            .zip(b)
            .map(|(&a, &b)| combine(self.sets, a, b))
            .collect()
    }

    fn inverted(&mut self, bits: &[Set]) -> Option<Vec<Set>> {
        bits.iter()
            .map(|&bit| self.sets.without(Set::ALL, bit))
            .collect()
    }

    fn binary(&mut self, op: BinaryOp, a: &[Set], b: &[Set]) -> Option<Vec<Set>> {
        match op {
            BinaryOp::And => self.each(a, b, Sets::and),
            BinaryOp::Or => self.each(a, b, Sets::or),
            BinaryOp::Xor => self.each(a, b, Sets::xor),
            BinaryOp::Add => Some(self.add(a, b, Set::NONE)?.0),
            BinaryOp::Subtract => Some(self.subtract(a, b)?.0),
            BinaryOp::Equal => {
                let mut differences = self.each(a, b, Sets::xor)?.into_iter().rev();
                Some(vec![differences.try_fold(Set::ALL, |same, it| {
                    self.sets.without(same, it)
                })?])
            }
            BinaryOp::Less | BinaryOp::LessSigned => {
                let at_least = self.subtract(a, b)?.1;
                let signs_differ = self.sets.xor(*a.last()?, *b.last()?)?;
                let is_reversed = if op == BinaryOp::Less {
                    Set::NONE
                } else {
                    signs_differ
                };
                let at_least = self.sets.xor(at_least, is_reversed)?;
                self.inverted(&[at_least])
            }
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::ShiftRightSigned => {
                shifted(op, a, b)
            }
            _ => None,
        }
    }

    /// The difference, and whether there is no borrow.
    fn subtract(&mut self, a: &[Set], b: &[Set]) -> Option<(Vec<Set>, Set)> {
        let inverted = self.inverted(b)?;
        self.add(a, &inverted, Set::ALL)
    }

    fn add(&mut self, a: &[Set], b: &[Set], mut carry: Set) -> Option<(Vec<Set>, Set)> {
        let mut sum = Vec::new();
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.sets.xor(a, b)?;
            sum.push(self.sets.xor(differ, carry)?);
            carry = self.sets.choose(differ, carry, a)?;
        }
        Some((sum, carry))
    }
}

/// A shift, if its count is a constant.
fn shifted(op: BinaryOp, value: &[Set], count: &[Set]) -> Option<Vec<Set>> {
    let count = count.iter().rev().try_fold(0, |count, &bit| match bit {
        Set::NONE | Set::ALL => Some((2 * count + usize::from(bit == Set::ALL)) % value.len()),
        _ => None,
    })?;
    Some(match op {
        BinaryOp::ShiftLeft => [&vec![Set::NONE; count], &value[..value.len() - count]].concat(),
        BinaryOp::ShiftRight => [&value[count..], &vec![Set::NONE; count]].concat(),
        _ => [&value[count..], &vec![*value.last()?; count]].concat(),
    })
}
