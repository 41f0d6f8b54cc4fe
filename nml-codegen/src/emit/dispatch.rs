//! The first levels of a decoder as one look-up, so that a word costs one jump that is hard to predict.

use nml_ir::lower::Decision;
use nml_ir::{Expr, ExprKind};

/// The most bits that index the table, which then stays in the first cache.
const MAX_INDEX_BITS: u32 = 13;
/// A table that saves fewer switches than this is not worth its look-up.
const LEAST_MERGED: usize = 4;

/// Nested switches as one.
pub struct Dispatch<'a> {
    /// The bits of the word that they look at, side by side.
    pub index: Expr,
    /// For each value of those, the number of an arm, from 1. It is 0 where there is none.
    pub table: Vec<u8>,
    pub arms: Vec<&'a [Decision]>,
}

/// An arm, with the bits that lead to it and their values.
#[derive(Clone, Copy)]
struct Route<'a> {
    mask: u128,
    value: u128,
    decisions: &'a [Decision],
}

impl<'a> Route<'a> {
    /// The routes into the arms of its switch, and the word, if a switch is all that it has.
    fn onward(self) -> Option<(Vec<Self>, &'a Expr)> {
        let [Decision::Switch { bits, arms }] = self.decisions else {
            return None;
        };
        let ExprKind::Slice(word, low) = bits.kind() else {
            return None;
        };
        let routes = arms.iter().map(|(&value, decisions)| Route {
            mask: self.mask | ((1 << bits.width()) - 1) << low,
            value: self.value | u128::from(value) << low,
            decisions,
        });
        (word.width() <= u128::BITS).then(|| (routes.collect(), word))
    }
}

impl<'a> Dispatch<'a> {
    /// Merges switches level by level, for as long as the table stays small.
    pub fn of(decisions: &'a [Decision]) -> Option<Self> {
        let (mut routes, word) = Route {
            mask: 0,
            value: 0,
            decisions,
        }
        .onward()?;
        let (mut mask, mut merged, mut next) = (routes.first()?.mask, 0, 0);
        while let Some(route) = routes.get(next) {
            match route.onward() {
                Some((inner, _))
                    if (mask | inner[0].mask).count_ones() <= MAX_INDEX_BITS
                        && routes.len() + inner.len() <= u8::MAX.into() =>
                {
                    (mask, merged) = (mask | inner[0].mask, merged + 1);
                    routes.remove(next);
                    routes.extend(inner);
                }
                _ => next += 1,
            }
        }
        if merged < LEAST_MERGED {
            return None;
        }
        let positions = Vec::from_iter((0..word.width()).filter(|bit| mask >> bit & 1 == 1));
        let arm = |index: usize| {
            let bits = positions
                .iter()
                .enumerate()
                .map(|(from, to)| (index as u128 >> from & 1) << to);
            let bits: u128 = bits.sum();
            let found = routes
                .iter()
                .position(|route| bits & route.mask == route.value);
            found.map_or(0, |position| position as u8 + 1)
        };
        let runs = positions
            .chunk_by(|low, high| low + 1 == *high)
            .map(|run| word.slice(run[0], run.len() as u32));
        Some(Self {
            index: runs.reduce(|low, high| high.concat(&low))?,
            table: (0..1 << positions.len()).map(arm).collect(),
            arms: routes.iter().map(|route| route.decisions).collect(),
        })
    }
}
