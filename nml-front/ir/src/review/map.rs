//! Opcode maps, which show how the space of words is used and where it is free.

use std::collections::BTreeSet;

use nml_runtime::ByteOrder;

use super::bdd::Set;
use super::listed_families;
use super::words::{Decoder, Words};
use crate::Bits;
use crate::lower::{Candidate, FamilyId, Program};

/// The most bits that one table tells apart.
const MAX_TABLE_BITS: usize = 6;
/// How many tables deep a map goes.
const MAX_DEPTH: u32 = 3;

/// The map of the images of one width in a family.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct OpcodeMap {
    pub family: FamilyId,
    pub width: u32,
    /// The bits that tell these images from those of other widths, from the highest, with their values.
    pub marks: Vec<(u32, bool)>,
    pub table: Table,
}

/// Words sorted by a few of their bits.
#[derive(Clone, Debug)]
pub struct Table {
    /// The positions of those bits in the image, from the highest.
    pub bits: Vec<u32>,
    /// A cell for each value of them, in order.
    pub cells: Vec<Cell>,
}

/// The words that have one value of a table's bits.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The forms of this width that lie in it.
    pub forms: BTreeSet<usize>,
    /// The share of its words that no form of any width takes in any configuration. A guard that
    /// cannot be worked out counts as always holding.
    pub free: f64,
    /// A closer look, if it has several forms.
    pub table: Option<Table>,
}

/// The maps of the instructions and, with a layout, of the operations in them.
pub fn opcode_maps(program: &Program) -> Vec<OpcodeMap> {
    let mut maps = Vec::new();
    let is_mapped = |&family: &FamilyId| {
        let first = program.shapes[family].forms.first();
        first.is_some_and(|form| !program.spec[form.rule].is_mode)
    };
    for family in listed_families(program).filter(is_mapped) {
        let decoder = Decoder { program, family };
        let widths: BTreeSet<_> = decoder
            .candidates()
            .iter()
            .map(|it| it.found.width)
            .collect();
        for width in widths.into_iter().rev().filter(|&width| width > 0) {
            let mut mapper = Mapper {
                decoder,
                words: Words::new(),
                width,
            };
            let marks = mapper.marks();
            let none = Bits::zero(program.codecs[family.0].word_width);
            let mask = with_settings(&none, marks.iter().map(|&(bit, _)| (bit, true)));
            let value = with_settings(&none, marks.iter().copied());
            let table = mapper.table(&Vec::from_iter(decoder.candidates()), &mask, &value, 1);
            let marks = marks
                .into_iter()
                .map(|(bit, is_set)| (mapper.in_image(bit), is_set));
            maps.push(OpcodeMap {
                family,
                width,
                marks: marks.collect(),
                table,
            });
        }
    }
    maps
}

struct Mapper<'p> {
    decoder: Decoder<'p>,
    words: Words,
    width: u32,
}

impl Mapper<'_> {
    /// The table of the words that have `value` in the bits of `mask`.
    fn table(&mut self, candidates: &[&Candidate], mask: &Bits, value: &Bits, depth: u32) -> Table {
        let bits = self.telling_bits(candidates);
        let mask = with_settings(mask, bits.iter().map(|&bit| (bit, true)));
        let cell = |number: usize| {
            let settings = bits
                .iter()
                .rev()
                .enumerate()
                .map(|(at, &bit)| (bit, number >> at & 1 == 1));
            let value = with_settings(value, settings.clone());
            let lies_inside = |it: &&Candidate| {
                settings
                    .clone()
                    .all(|(bit, is_set)| !it.mask.bit(bit) || it.value.bit(bit) == is_set)
            };
            let inside: Vec<_> = candidates.iter().copied().filter(lies_inside).collect();
            let forms: BTreeSet<_> = inside
                .iter()
                .filter(|it| it.found.width == self.width)
                .map(|it| it.form())
                .collect();
            let is_crowded =
                depth < MAX_DEPTH && forms.len() > 1 && !self.telling_bits(&inside).is_empty();
            Cell {
                forms,
                free: self.free_share(&inside, &mask, &value),
                table: is_crowded.then(|| self.table(&inside, &mask, &value, depth + 1)),
            }
        };
        let cells = (0..1 << bits.len()).map(cell).collect();
        Table {
            bits: bits.iter().map(|&bit| self.in_image(bit)).collect(),
            cells,
        }
    }

    /// The position in the image of a bit of the word.
    fn in_image(&self, bit: u32) -> u32 {
        let Decoder { program, family } = self.decoder;
        match program.spec.instruction_order {
            ByteOrder::Little => bit,
            ByteOrder::Big => bit + self.width - program.codecs[family.0].word_width,
        }
    }

    /// The bits on which all images of this width agree, and some other image does not.
    fn marks(&self) -> Vec<(u32, bool)> {
        let candidates = self.decoder.candidates().iter();
        let (own, others): (Vec<_>, Vec<_>) =
            candidates.partition(|it| it.found.width == self.width);
        let fixes = |it: &Candidate, bit, is_set| it.mask.bit(bit) && it.value.bit(bit) == is_set;
        let settings = (0..own[0].mask.width())
            .rev()
            .map(|bit| (bit, own[0].value.bit(bit)));
        settings
            .filter(|&(bit, is_set)| own.iter().all(|it| fixes(it, bit, is_set)))
            .filter(|&(bit, is_set)| others.iter().any(|it| fixes(it, bit, !is_set)))
            .collect()
    }

    /// Of the bits that tell candidates apart, those that the most of them fix, from the highest.
    fn telling_bits(&self, candidates: &[&Candidate]) -> Vec<u32> {
        let own: Vec<_> = candidates
            .iter()
            .filter(|it| it.found.width == self.width)
            .collect();
        let score = |bit: u32| {
            let fixed = own.iter().filter(|it| it.mask.bit(bit));
            let (all, ones) = (
                fixed.clone().count(),
                fixed.filter(|it| it.value.bit(bit)).count(),
            );
            if (1..all).contains(&ones) { all } else { 0 }
        };
        let bits = 0..own.first().map_or(0, |it| it.mask.width());
        let best = bits.clone().map(score).max().unwrap_or(0);
        bits.rev()
            .filter(|&bit| best > 0 && score(bit) == best)
            .take(MAX_TABLE_BITS)
            .collect()
    }

    fn free_share(&mut self, candidates: &[&Candidate], mask: &Bits, value: &Bits) -> f64 {
        let decoder = self.decoder;
        let cell = self
            .words
            .ask(|it| it.with_bits(decoder, mask, value))
            .unwrap_or(Set::NONE);
        let mut used = Set::NONE;
        for candidate in candidates {
            let taken = self.words.ask(|it| it.accepted(decoder, candidate));
            let taken = taken.or_else(|| {
                self.words
                    .ask(|it| it.with_bits(decoder, &candidate.mask, &candidate.value))
            });
            let more = taken.and_then(|taken| {
                self.words.ask(|it| {
                    let inside = it.sets.and(cell, taken)?;
                    it.sets.or(used, inside)
                })
            });
            used = more.unwrap_or(cell);
        }
        if cell == Set::NONE {
            0.0
        } else {
            1.0 - self.words.share(used) / self.words.share(cell)
        }
    }
}

fn with_settings(word: &Bits, settings: impl Iterator<Item = (u32, bool)>) -> Bits {
    settings.fold(word.clone(), |all, (bit, is_set)| {
        all.with_slice(bit, &is_set.into())
    })
}
