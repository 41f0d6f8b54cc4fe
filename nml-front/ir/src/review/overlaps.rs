//! Forms that can have the same encoding.

use std::collections::BTreeMap;

use super::bdd::Set;
use super::words::{Decoder, Words};
use super::{hexadecimal, listed_families};
use crate::lower::{Candidate, Program};
use crate::{Bits, Declaration, Diagnostic};

/// The most pairs of candidates that are looked at in one family.
const MAX_PAIRS: usize = 100_000;

/// For each candidate, the earlier ones of other forms whose fixed bits do not rule it out.
pub fn rivals(candidates: &[Candidate]) -> BTreeMap<usize, Vec<usize>> {
    let mut pairs = Vec::new();
    add_pairs(candidates, (0..candidates.len()).collect(), &mut pairs);
    let mut rivals = BTreeMap::<usize, Vec<usize>>::new();
    for (earlier, later) in pairs {
        rivals.entry(later).or_default().push(earlier);
    }
    rivals
}

/// Parts the group by a bit that most of it fixes, so that most pairs are never compared.
fn add_pairs(candidates: &[Candidate], group: Vec<usize>, pairs: &mut Vec<(usize, usize)>) {
    let [first, _, ..] = group[..] else {
        return;
    };
    let with = |bit: u32, value: bool| {
        let all = group.iter().copied();
        all.filter(move |&it| {
            candidates[it].mask.bit(bit) && candidates[it].value.bit(bit) == value
        })
    };
    let parted = |bit: &u32| with(*bit, false).count() * with(*bit, true).count();
    let best = (0..candidates[first].mask.width())
        .max_by_key(parted)
        .filter(|bit| parted(bit) > 0);
    let Some(bit) = best else {
        let all = group
            .iter()
            .enumerate()
            .flat_map(|(at, &later)| group[..at].iter().map(move |&it| (it, later)));
        let rivals = all.filter(|&(a, b)| candidates[a].form() != candidates[b].form());
        return pairs.extend(rivals.take(MAX_PAIRS.saturating_sub(pairs.len())));
    };
    for &open in group.iter().filter(|&&it| !candidates[it].mask.bit(bit)) {
        let is_new = |&other: &usize| candidates[other].mask.bit(bit) || other < open;
        let others = group.iter().copied().filter(is_new);
        let rivals = others.filter(|&other| can_agree(&candidates[open], &candidates[other]));
        let room = MAX_PAIRS.saturating_sub(pairs.len());
        pairs.extend(
            rivals
                .take(room)
                .map(|other| (other.min(open), other.max(open))),
        );
    }
    for value in [false, true] {
        add_pairs(candidates, with(bit, value).collect(), pairs);
    }
}

fn can_agree(a: &Candidate, b: &Candidate) -> bool {
    let masks = a
        .mask
        .unsigned()
        .iter_u64_digits()
        .zip(b.mask.unsigned().iter_u64_digits());
    let [mut ours, mut theirs] = [a, b].map(|it| it.value.unsigned().iter_u64_digits());
    let mut differences =
        masks.map(|(x, y)| x & y & (ours.next().unwrap_or(0) ^ theirs.next().unwrap_or(0)));
    a.form() != b.form() && differences.all(|bits| bits == 0)
}

/// Warns of each pair of forms that overlap, and of each form that earlier ones hide.
pub fn overlaps(program: &Program, warnings: &mut Vec<Diagnostic>) {
    let mut words = Words::new();
    for family in listed_families(program) {
        let decoder = Decoder { program, family };
        let mut forms = BTreeMap::<usize, Overlaps>::new();
        let rivals = rivals(decoder.candidates());
        for (position, candidate) in decoder.candidates().iter().enumerate() {
            let found = forms.entry(candidate.form()).or_default();
            let earlier = rivals.get(&position).map_or(&[][..], Vec::as_slice);
            found.is_visible |= earlier.is_empty()
                || found.add(&mut words, decoder, candidate, earlier) != Some(Set::NONE);
        }
        for (form, found) in forms {
            found.report(decoder, form, warnings);
        }
    }
}

/// The earlier forms that share a word with one form.
#[derive(Default)]
struct Overlaps {
    witnesses: BTreeMap<usize, Bits>,
    is_visible: bool,
}

impl Overlaps {
    /// Gives the words that are left to the candidate, if that can be told.
    fn add(
        &mut self,
        words: &mut Words,
        decoder: Decoder,
        candidate: &Candidate,
        earlier: &[usize],
    ) -> Option<Set> {
        // In a layout, alternatives that fill fields are meant to be tried in order.
        let is_plain = |it: &Candidate| {
            decoder.program.spec.layout.is_none()
                || it.found.width > 0 && it.found.present.is_empty()
        };
        is_plain(candidate).then_some(())?;
        let accepted = words.ask(|it| it.accepted(decoder, candidate))?;
        let mut left = accepted;
        for rival in earlier
            .iter()
            .map(|&it| &decoder.candidates()[it])
            .filter(|it| is_plain(it))
        {
            let shared;
            (shared, left) = words.ask(|it| {
                let theirs = it.accepted(decoder, rival)?;
                Some((
                    it.sets.and(accepted, theirs)?,
                    it.sets.without(left, theirs)?,
                ))
            })?;
            if let Some(word) = words.member(decoder, shared) {
                let longer = [rival, candidate]
                    .into_iter()
                    .max_by_key(|it| it.found.width)?;
                self.witnesses
                    .entry(rival.form())
                    .or_insert(decoder.image(&word, longer));
            }
            if left == Set::NONE {
                break;
            }
        }
        Some(left)
    }

    fn report(self, decoder: Decoder, form: usize, warnings: &mut Vec<Diagnostic>) {
        let Decoder { program, family } = decoder;
        let declaration =
            |form: usize| &program.spec[program.shapes[family].forms[form].rule].declaration;
        let Declaration { name, span, .. } = declaration(form);
        let mut witnesses = self
            .witnesses
            .iter()
            .map(|(&form, word)| (declaration(form), hexadecimal(word)));
        if self.is_visible {
            return warnings.extend(witnesses.map(|(first, word)| {
                Diagnostic::warning(format!(
                    "`{name}` and `{}` can have the same encoding",
                    first.name
                ))
                .at(*span, format!("both match {word}"))
                .also(first.span, "this comes first, and so wins")
                .help("fix a bit of one to a value that the other rules out, or give one a `guard`")
            }));
        }
        if let Some((first, word)) = witnesses.next() {
            // An operand may be in several OR-rules, and be hidden in only some.
            let (place, help) = match family == program.shapes.instructions() {
                true => (
                    String::new(),
                    "change its image; or, if it is another way to write an instruction, make it an `alias op`",
                ),
                false => (
                    format!(" in `{}`", program.shapes[family].declaration.name),
                    "give the alternatives bits that tell them apart",
                ),
            };
            let warning = Diagnostic::warning(format!("`{name}` is never decoded{place}"))
                .at(
                    *span,
                    format!("every encoding of it, such as {word}, matches an earlier rule"),
                )
                .also(first.span, format!("this takes {word}"))
                .help(help);
            warnings.push(witnesses.fold(warning, |all, (other, word)| {
                all.also(other.span, format!("this takes {word}"))
            }));
        }
    }
}
