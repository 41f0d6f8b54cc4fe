//! Decision trees that find the first arrangement whose fixed bits match a word.

use std::collections::BTreeMap;

use nml_runtime::ByteOrder;

use super::cases::{Case, join};
use super::solve::Solution;
use super::tables::{compact, never_holds};
use super::{Decoded, field_part, with_word, word};
use crate::{BinaryOp, Bits, Expr, Spec, StorageId, UnaryOp};

/// The most bits that one decision looks at, which bounds its jump table.
const MAX_SWITCH_BITS: u32 = 10;

/// A step of a decoder. If it does not accept the word, the next one is tried.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Decision {
    /// Goes on with the arm for the value of some bits, if there is one.
    Switch {
        bits: Expr,
        arms: BTreeMap<u64, Vec<Decision>>,
    },
    /// Accepts the word if the condition holds, the fields are present, and the operand decodes.
    Accept(Match),
}

/// What a decoder finds, and what it has yet to check.
#[derive(Clone, Debug)]
pub struct Match {
    /// A condition on the word, the fields and the configuration.
    pub condition: Expr,
    /// The fields that have to be present, each with its least number of elements.
    pub present: BTreeMap<StorageId, u32>,
    /// The form and its operands.
    pub operand: Decoded,
    /// A condition on those operands once they are decoded.
    pub late_guard: Expr,
    /// The width of the image.
    pub width: u32,
}

/// An arrangement as the decoder sees it.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Which bits of the word are fixed.
    pub mask: Bits,
    /// Their values.
    pub value: Bits,
    /// The rest.
    pub found: Match,
}

impl Candidate {
    /// The position of its form in the family.
    pub fn form(&self) -> usize {
        match self.found.operand {
            Decoded::Form(_, form, _) => form,
            _ => unreachable!("a candidate is a form"),
        }
    }

    pub(super) fn new(spec: &Spec, case: &Case, solution: &Solution) -> Self {
        let (bits, width) = (case.bits(), case.image.width());
        let filled = bits.width() - width;
        let (mut mask, mut value) = (Bits::zero(width), Bits::zero(width));
        let mut condition = Expr::from(true);
        let mut require = |low: u32, expected: &Expr| {
            let found = word(bits.width()).slice(low, expected.width());
            condition = condition.and_also(&compact(&found.binary(BinaryOp::Equal, expected)));
        };
        for (low, part) in case.image.parts() {
            if let Some(bits) = part.as_constant() {
                mask = mask.with_slice(low, &Bits::ones(bits.width()));
                value = value.with_slice(low, bits);
                continue;
            }
            for (offset, again) in solution.apply(&part).parts() {
                require(filled + low + offset, &again);
            }
        }
        let (mut source, mut low) = (word(width), filled);
        for (location, value) in &case.fills {
            low -= value.width();
            for (offset, again) in solution.apply(value).parts() {
                require(low + offset, &again);
            }
            source = join(&source, location);
        }
        for required in case.conditions.and_also(&case.guard).conjuncts() {
            let required = compact(&solution.apply(&required));
            if !never_holds(&required.not()) {
                condition = condition.and_also(&required);
            }
        }
        let found = Match {
            condition: with_word(&condition, &source),
            present: present_fields(spec, case),
            operand: case
                .operand
                .map_exprs(&mut |it| with_word(&solution.apply(it), &source)),
            late_guard: case.late_guard.clone(),
            width,
        };
        Self { mask, value, found }
    }

    /// The same arrangement at the start of a wider word.
    fn placed(self, word_width: u32, order: ByteOrder) -> Self {
        let low = match order {
            ByteOrder::Little => 0,
            ByteOrder::Big => word_width - self.found.width,
        };
        let image = word(word_width).slice(low, self.found.width);
        Self {
            mask: Bits::zero(word_width).with_slice(low, &self.mask),
            value: Bits::zero(word_width).with_slice(low, &self.value),
            found: Match {
                condition: with_word(&self.found.condition, &image),
                operand: self
                    .found
                    .operand
                    .map_exprs(&mut |it| with_word(it, &image)),
                ..self.found
            },
        }
    }

    fn accept(&self, untested: &Bits) -> Decision {
        let mask = and(&self.mask, untested);
        let fixed = word(mask.width()).binary(BinaryOp::And, &mask.clone().into());
        let matches = fixed.binary(BinaryOp::Equal, &and(&self.value, &mask).into());
        let matches = if mask.is_zero() { true.into() } else { matches };
        Decision::Accept(Match {
            condition: matches.and_also(&self.found.condition),
            ..self.found.clone()
        })
    }
}

/// How many elements of each field a case fills, unless that many are always present.
fn present_fields(spec: &Spec, case: &Case) -> BTreeMap<StorageId, u32> {
    let mut present = BTreeMap::new();
    let (Some(layout), Some(shape)) = (&spec.layout, spec.runtime_layout()) else {
        return present;
    };
    for (_, part) in case.fills.iter().flat_map(|(location, _)| location.parts()) {
        if let Some((id, low)) = field_part(&part)
            && let Some(field) = shape.fields().find(|it| layout.fields[it.index] == id)
        {
            let elements = (low + part.width()).div_ceil(8 * field.size as u32);
            let counts = field
                .count
                .as_ref()
                .map_or(&[0][..], |count| count.parts().2);
            if counts.iter().any(|&count| u32::from(count) < elements) {
                let needed = present.entry(id).or_default();
                *needed = elements.max(*needed);
            }
        }
    }
    present
}

/// Those candidates that can match, at the start of a word, and the decisions among them.
pub fn decoder(
    candidates: Vec<Candidate>,
    word_width: u32,
    order: ByteOrder,
) -> (Vec<Candidate>, Vec<Decision>) {
    let possible = candidates
        .into_iter()
        .filter(|it| !it.found.condition.is(false));
    let placed: Vec<_> = possible.map(|it| it.placed(word_width, order)).collect();
    let decisions = decide(&Vec::from_iter(&placed), &Bits::ones(word_width));
    (placed, decisions)
}

/// No candidate is repeated, so the tree grows only as the number of arrangements does.
fn decide(candidates: &[&Candidate], untested: &Bits) -> Vec<Decision> {
    let any = |bits: fn(&Candidate) -> Bits| {
        let none = Bits::zero(untested.width());
        (candidates.iter()).fold(none, |all, it| all.binary(BinaryOp::Or, &bits(it)))
    };
    let ones = any(|it| it.value.clone());
    let zeros = any(|it| and(&it.mask, &it.value.unary(UnaryOp::Not)));
    let telling = and(&and(&ones, &zeros), untested);

    let mut decisions = Vec::new();
    let mut rest = candidates;
    while let Some(first) = rest.first() {
        // A run of candidates that all fix some telling bit can be told apart together.
        let mut shared = and(&first.mask, untested);
        let run = rest.iter().take_while(|candidate| {
            let narrowed = and(&shared, &candidate.mask);
            let is_telling = !and(&narrowed, &telling).is_zero();
            if is_telling {
                shared = narrowed;
            }
            is_telling
        });
        let (run, later) = rest.split_at(run.count().max(1));
        match run {
            [only] => decisions.push(only.accept(untested)),
            _ if run.len() == candidates.len() => decisions.push(switch(run, &shared, untested)),
            _ => decisions.extend(decide(run, untested)),
        }
        rest = later;
    }
    if let Some(last) = decisions.iter().position(Decision::always_accepts) {
        decisions.truncate(last + 1);
    }
    decisions
}

/// Switches on the run of `shared` bits that has the most different values.
fn switch(candidates: &[&Candidate], shared: &Bits, untested: &Bits) -> Decision {
    let groups = |&(low, width): &(u32, u32)| {
        let mut groups = BTreeMap::<u64, Vec<&Candidate>>::new();
        for &candidate in candidates {
            let value = candidate.value.slice(low, width).low_u64();
            groups.entry(value).or_default().push(candidate);
        }
        groups
    };
    let mut runs = Vec::<(u32, u32)>::new();
    for bit in (0..shared.width()).filter(|&bit| shared.bit(bit)) {
        match runs.last_mut() {
            Some((low, width)) if *low + *width == bit && *width < MAX_SWITCH_BITS => *width += 1,
            _ => runs.push((bit, 1)),
        }
    }
    let best = runs.into_iter().max_by_key(|run| groups(run).len());
    let (low, width) = best.expect("the candidates share a bit");
    let untested = untested.with_slice(low, &Bits::zero(width));
    let arms = groups(&(low, width)).into_iter();
    Decision::Switch {
        bits: word(shared.width()).slice(low, width),
        arms: arms
            .map(|(value, group)| (value, decide(&group, &untested)))
            .collect(),
    }
}

impl Decision {
    /// Whether nothing after this decision is ever tried.
    pub fn always_accepts(&self) -> bool {
        matches!(self, Self::Accept(found)
            if found.condition.is(true) && found.present.is_empty() && !found.operand.has_nested())
    }
}

fn and(a: &Bits, b: &Bits) -> Bits {
    a.binary(BinaryOp::And, b)
}
