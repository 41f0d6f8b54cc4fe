//! Noticing a program counter that counts something other than bytes.

use super::codec::Codec;
use super::expand::Action;
use super::library::Library;
use crate::{BinaryOp, Diagnostic, Expr, ExprKind, Role, StmtKind};

/// A warning if each instruction that only steps ahead would land inside itself.
pub fn check(library: &Library, codecs: &[Codec], actions: &[Action]) -> Option<Diagnostic> {
    let Library { spec, shapes, .. } = library;
    let pc = spec.storage_for(Role::Pc)?;
    let start = Expr::new(ExprKind::Initial(pc), spec[pc].ty.width());
    let step = |action: &Action| {
        let StmtKind::Return(Some(next)) = &action.body.statements.last()?.kind else {
            return None;
        };
        match next.kind() {
            ExprKind::Binary(BinaryOp::Add, from, step) if *from == start => {
                step.as_constant().map(|it| it.low_u64())
            }
            _ => None,
        }
    };
    let longest_step = actions.iter().filter_map(step).max()?;
    let length = u64::from(codecs[shapes.instructions().0].shortest / 8);
    (longest_step < length).then(|| {
        let message = format!(
            "the program counter moves by {longest_step}, but an instruction has at least {length} bytes"
        );
        let unit = length.div_ceil(longest_step).next_power_of_two();
        Diagnostic::warning(message)
            .at(spec[pc].declaration.span, "this is taken to hold the address of a byte")
            .help(format!(
                "if it counts words of {unit} bytes, declare `let PC_UNIT = {unit}` or pass `-D PC_UNIT={unit}`"
            ))
    })
}
