//! Finding the operands of a form from values that are computed from them.

use std::collections::BTreeMap;

use crate::lower::codec::{Decoded, Solution, cases, join, with_word};
use crate::lower::expand::Image;
use crate::lower::shapes::{FamilyId, Shapes};
use crate::{BinaryOp, Diagnostic, Expr, ExprKind, NumberStyle, Path, Piece, Radix};

/// What is known about the operands of a form.
pub struct Equations {
    /// Expressions over the operands, each with the value that it has.
    pub values: Vec<(Expr, Expr)>,
    /// What has to hold.
    pub condition: Expr,
    /// What should hold. It settles operands that are left open, but is not checked here.
    pub hint: Expr,
    /// The operands that are known whole, with their values.
    pub nested: BTreeMap<Path, Expr>,
}

/// Operands in terms of the values.
pub struct Solved {
    /// That they do give those values, and meet the condition.
    pub condition: Expr,
    /// The part of the condition that looks inside nested operands, as it was given.
    pub late_condition: Expr,
    pub operand: Decoded,
}

impl Equations {
    pub fn new(condition: Expr, hint: Expr) -> Self {
        Self {
            values: Vec::new(),
            condition,
            hint,
            nested: BTreeMap::new(),
        }
    }

    /// A solution for each choice of forms of the other operands that has one.
    pub fn solve(
        &self,
        shapes: &Shapes,
        family: FamilyId,
        form: usize,
    ) -> Result<Vec<Solved>, Diagnostic> {
        let style = NumberStyle {
            radix: Radix::Binary,
            width: 0,
            zero_padded: true,
        };
        // The values side by side are an image, which is inverted as any other.
        let image = Image {
            text: (self.values.iter())
                .map(|(value, _)| Piece::Number(value.clone(), style))
                .collect(),
            guard: self.condition.clone(),
            is_closed: true,
            fills: Vec::new(),
            decodings: Vec::new(),
            computed: Vec::new(),
            nested: self.nested.keys().map(|path| (path.clone(), 0)).collect(),
        };
        let word =
            (self.values.iter()).fold(Expr::constant(0, 0), |high, (_, low)| join(&high, low));
        let solve = |case: cases::Case| {
            let hints = fixed_parts(&case.guard).and_also(&fixed_parts(&self.hint));
            let solution = Solution::of(&case.image, &hints)?;
            let resolve = |expr: &Expr| with_word(&solution.apply(expr), &word);
            let (mut condition, mut low) = (resolve(&case.guard), word.width());
            for (_, known) in &self.values {
                low -= known.width();
                for (offset, again) in resolve(&case.image.slice(low, known.width())).parts() {
                    let holds = known
                        .slice(offset, again.width())
                        .binary(BinaryOp::Equal, &again);
                    condition = condition.and_also(&holds);
                }
            }
            let operand = case.operand.map_exprs(&mut |operand| match operand.kind() {
                ExprKind::Parameter(path) if let Some(known) = self.nested.get(path) => {
                    known.clone()
                }
                _ => resolve(operand),
            });
            (!condition.is(false)).then_some(Solved {
                condition,
                late_condition: case.late_guard,
                operand,
            })
        };
        Ok(cases::of(shapes, &image, family, form)?
            .into_iter()
            .filter_map(solve)
            .collect())
    }
}

/// Whether an expression reads the configuration or the fields of a layout.
pub fn reads_surroundings(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.kind(), ExprKind::Initial(_)))
}

/// The conditions that `keep` holds for, among those that make up this one.
pub fn conjuncts_where(condition: &Expr, keep: impl Fn(&Expr) -> bool) -> Expr {
    Expr::all(condition.conjuncts().into_iter().filter(keep))
}

fn fixed_parts(condition: &Expr) -> Expr {
    conjuncts_where(condition, |part| !reads_surroundings(part))
}
