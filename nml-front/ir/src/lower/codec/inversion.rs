//! Inverting one case of an image: with the help of `decode`, or arm by arm if need be.

use super::cases::Case;
use super::faults::Fault;
use super::solve::Solution;
use super::tables::never_holds;
use super::with_word;
use crate::lower::expand::Decoding;
use crate::{Bits, Expr, ExprKind};

/// The most times that the `if`s of one case are taken apart.
const MAX_SPLITS: usize = 256;
/// How many values of the operands a `decode` is tried on.
const SAMPLES: u64 = 16;

/// Cases that together are this one, each with its solution.
pub fn invert(case: &Case, decodings: &[Decoding]) -> Result<Vec<(Case, Solution)>, Fault> {
    let (mut solved, mut waiting, mut splits) = (Vec::new(), vec![case.clone()], 0);
    while let Some(case) = waiting.pop() {
        let (bits, conditions) = (case.bits(), case.conditions.and_also(&case.guard));
        match Solution::decoded(&bits, &conditions, decodings) {
            Ok(solution) => {
                if let Some(rule) = solution.decoded_by
                    && let Some(image) = misread_image(&bits, &conditions, &solution)
                {
                    let width = image.width() as usize;
                    let digits = format!("{:0width$b}", image.unsigned());
                    return Err(Fault::NotUndone(digits, rule));
                }
                solved.push((case, solution));
            }
            Err(unsolved) => {
                splits += 1;
                let condition = first_condition(&unsolved).filter(|_| splits <= MAX_SPLITS);
                let condition = condition.ok_or(Fault::NotInvertible(unsolved))?;
                let arms = [false, true].map(|holds| case.assuming(&condition, holds));
                waiting.extend(arms.into_iter().filter(|it| !never_holds(&it.conditions)));
            }
        }
    }
    Ok(solved)
}

fn first_condition(value: &Expr) -> Option<Expr> {
    match value.kind() {
        ExprKind::Select(condition, ..) => Some(condition.clone()),
        _ => value.operands().find_map(first_condition),
    }
}

/// An image, among those of some sample operands, whose solution has a different one.
fn misread_image(image: &Expr, conditions: &Expr, solution: &Solution) -> Option<Bits> {
    let again = solution.apply(image);
    (0..SAMPLES).find_map(|sample| {
        let mut operand = |part: &Expr| {
            let ExprKind::Parameter(path) = part.kind() else {
                return None;
            };
            let scatter = |seed: u64, &step: &usize| {
                let seed = seed.wrapping_add(step as u64 * sample);
                seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
            };
            let value = path.iter().fold(sample, scatter);
            Some(Expr::constant(part.width(), value.into()))
        };
        let word = image.substitute(&mut operand);
        let is_misread = conditions.substitute(&mut operand).is(true)
            && with_word(&again, &word).as_constant()? != word.as_constant()?;
        word.as_constant().filter(|_| is_misread).cloned()
    })
}
