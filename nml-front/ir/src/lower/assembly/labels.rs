//! The label modes of an OR-rule, as other ways to write its alternatives.

use super::patterns::{Draft, Pattern};
use crate::lower::expand::Expander;
use crate::lower::library::Library;
use crate::lower::shapes::{FamilyId, Form};
use crate::{BinaryOp, Diagnostic, Expr, ExprKind};

/// For each label mode and each form that can have its value, a pattern that gives that form.
pub fn patterns(library: &mut Library, family: FamilyId) -> Result<Vec<Pattern>, Diagnostic> {
    let (shapes, mut patterns) = (library.shapes, Vec::new());
    for label in &shapes[family].labels {
        let Some(value) = Expander::initialized_value(library, label) else {
            continue;
        };
        let guard = Expander::guard(library, label)?;
        for (position, form) in shapes[family].forms.iter().enumerate() {
            let Some(own_value) = Expander::initialized_value(library, form) else {
                continue;
            };
            let (lowest, reach) = telling_bits(label, &value);
            let mut draft = Draft::new(true.into(), true.into());
            let (arguments, distance) = draft.label(label.widths(), reach);
            draft
                .equations
                .values
                .push((own_value, applied(&value, &arguments)));
            // The bits that the value drops have to be zero, or it would name another address.
            let mut holds = applied(&guard, &arguments);
            if lowest > 0 {
                let dropped = distance.slice(0, lowest);
                holds =
                    holds.and_also(&dropped.binary(BinaryOp::Equal, &Expr::constant(lowest, 0)));
            }
            patterns.extend(
                draft
                    .solve(library, family, position)?
                    .into_iter()
                    .map(|pattern| Pattern {
                        condition: holds.and_also(&pattern.condition),
                        ..pattern
                    }),
            );
        }
    }
    Ok(patterns)
}

/// An expression over the parameters of a label mode, at these arguments.
fn applied(expr: &Expr, arguments: &[Expr]) -> Expr {
    expr.substitute(&mut |part| match part.kind() {
        ExprKind::Parameter(path) => Some(arguments[path[0]].clone()),
        _ => None,
    })
}

/// The lowest bit of the distance that shows in a value, and the position above the highest. A mode
/// that is not given the instruction's address keeps no distance, and so is not limited.
fn telling_bits(label: &Form, value: &Expr) -> (u32, u32) {
    let [target, current] = Vec::from_iter(label.widths())[..] else {
        return (0, u64::BITS);
    };
    let at = |distance| {
        applied(
            value,
            &[Expr::constant(target, distance), Expr::constant(current, 0)],
        )
    };
    let mut telling = (0..target.min(u64::BITS)).filter(|bit| at(1 << bit) != at(0));
    let lowest = telling.next();
    (
        lowest.unwrap_or(0),
        telling
            .next_back()
            .or(lowest)
            .map_or(u64::BITS, |highest| highest + 1),
    )
}

impl Form {
    /// The widths of the operands of a mode.
    fn widths(&self) -> impl Iterator<Item = u32> {
        self.fields.iter().filter_map(|field| match field.ty {
            crate::lower::FieldType::Immediate(ty) => Some(ty.width()),
            _ => None,
        })
    }
}
