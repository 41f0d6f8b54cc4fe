//! Finding the alias that an instruction is.

use super::equations::Equations;
use crate::lower::codec::Decoded;
use crate::lower::expand::Emission;
use crate::lower::library::Library;
use crate::lower::shapes::FamilyId;
use crate::{Diagnostic, Expr, ExprKind, Path};

/// An alias in terms of the operands of an instruction.
#[derive(Clone, Debug)]
pub struct Recognition {
    /// That the instruction is this alias.
    pub condition: Expr,
    /// The alias. Its nested operands are `Parameter`s.
    pub alias: Decoded,
}

/// The form of instruction that an alias stands for, and how that is recognised as the alias.
pub fn recognitions(
    library: &Library,
    family: FamilyId,
    form: usize,
    sequence: Option<&[Emission]>,
) -> Result<(usize, Vec<Recognition>), Diagnostic> {
    let shapes = library.shapes;
    let span = library.spec[shapes[family].forms[form].rule]
        .declaration
        .span;
    let refuse = |message: &str| {
        Diagnostic::error(message)
            .at(span, "")
            .help("a `pseudo op` is only assembled, and has no such limit")
    };
    let (guard, instruction, fields) = match sequence {
        Some(
            [
                Emission::Require(guard),
                Emission::Form(Decoded::Form(of, instruction, fields)),
            ],
        ) if *of == shapes.instructions() => (guard, *instruction, fields),
        _ => {
            return Err(refuse(
                "the image of an alias is that of one instruction, as in `base(..).image`",
            ));
        }
    };
    let mut matcher = Matcher {
        equations: Equations::new(guard.clone(), true.into()),
        forms: true.into(),
        is_possible: true,
    };
    matcher.fields(fields, &[]);
    let solved = matcher
        .equations
        .solve(shapes, family, form)
        .map_err(|error| error.at(span, "in this alias"))?;
    if !matcher.is_possible || (solved.is_empty() && !guard.is(false)) {
        return Err(refuse(
            "the operands of this alias do not follow from those of its instruction",
        ));
    }
    let recognitions = solved.into_iter().map(|solved| Recognition {
        condition: (matcher.forms.and_also(&solved.condition))
            .and_also(&matcher.moved(&solved.late_condition)),
        alias: solved.operand,
    });
    Ok((instruction, recognitions.collect()))
}

struct Matcher {
    equations: Equations,
    /// That the instruction's operands have the forms which the alias gives them.
    forms: Expr,
    is_possible: bool,
}

impl Matcher {
    /// Equates what the alias passes with the operands of the instruction at `path`.
    fn fields(&mut self, fields: &[Decoded], path: &[usize]) {
        let parameter = |path: Path, width| Expr::new(ExprKind::Parameter(path), width);
        for (position, field) in fields.iter().enumerate() {
            let path = [path, &[position]].concat();
            match field {
                Decoded::Immediate(_, value) => {
                    (self.equations.values).push((value.clone(), parameter(path, value.width())))
                }
                Decoded::Record(_, fields) => self.fields(fields, &path),
                Decoded::Form(_, form, fields) => {
                    let path = [&path[..], &[*form]].concat();
                    self.forms = self.forms.and_also(&parameter(path.clone(), 1));
                    self.fields(fields, &path);
                }
                Decoded::Nested(_, operand) => {
                    let ExprKind::Parameter(own) = operand.kind() else {
                        unreachable!("a nested operand is passed on whole");
                    };
                    self.is_possible &= self
                        .equations
                        .nested
                        .insert(own.clone(), parameter(path, 0))
                        .is_none();
                }
            }
        }
    }

    /// A condition on the alias's nested operands as one on the instruction's.
    fn moved(&mut self, condition: &Expr) -> Expr {
        condition.substitute(&mut |part| {
            let ExprKind::Parameter(path) = part.kind() else {
                return None;
            };
            let moved =
                self.equations
                    .nested
                    .iter()
                    .find_map(|(own, operand)| match operand.kind() {
                        ExprKind::Parameter(theirs) => {
                            Some([theirs, path.strip_prefix(&own[..])?].concat())
                        }
                        _ => None,
                    });
            self.is_possible &= moved.is_some();
            Some(Expr::new(ExprKind::Parameter(moved?), part.width()))
        })
    }
}
