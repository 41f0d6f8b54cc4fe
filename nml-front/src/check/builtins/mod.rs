//! The built-in functions. Each module lists its own in a table.

mod control;
mod floats;
mod integers;
mod memory;
mod types;

use nml_ir::Span;

use super::Checker;
use super::meaning::{Meaning, Term};
use crate::report::Fallible;

/// A built-in function.
pub struct Builtin {
    pub name: &'static str,
    /// How it is called, such as `T, x`. The last may be optional (`x?`) or repeated (`..`).
    parameters: &'static str,
    check: Check,
}

/// Checks a call that has the right number of arguments.
type Check = fn(&mut Checker<'_>, &[Term]) -> Fallible<Meaning>;

const fn builtin(name: &'static str, parameters: &'static str, check: Check) -> Builtin {
    Builtin {
        name,
        parameters,
        check,
    }
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    [
        control::TABLE,
        floats::TABLE,
        integers::TABLE,
        memory::TABLE,
        types::TABLE,
    ]
    .into_iter()
    .flatten()
}

impl Builtin {
    pub(super) fn call(
        &self,
        checker: &mut Checker<'_>,
        arguments: &[Term],
        span: Span,
    ) -> Fallible<Meaning> {
        let Self {
            name,
            parameters,
            check,
        } = self;
        let listed = parameters.split_terminator(',').count();
        let accepted = match parameters.chars().last() {
            Some('?') => listed - 1..=listed,
            Some('.') => listed - 1..=usize::MAX,
            _ => listed..=listed,
        };
        if !accepted.contains(&arguments.len()) {
            return checker.fail_at(
                span,
                format!("wrong number of arguments for `{name}({parameters})`"),
            );
        }
        check(checker, arguments)
    }
}
