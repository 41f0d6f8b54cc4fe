//! Built-ins for text, for stopping, and for what the runtime knows.

use nml_ir::{ExprKind, Intrinsic, Role, StmtKind, Type};

use super::{Builtin, builtin};
use crate::check::meaning::Meaning;

pub const TABLE: &[Builtin] = &[
    builtin("format", "text, ..", |checker, arguments| {
        checker
            .format(&arguments[0], &arguments[1..])
            .map(Meaning::Text)
    }),
    builtin("trace", "text, ..", |checker, arguments| {
        let text = checker.format(&arguments[0], &arguments[1..])?;
        Ok(Meaning::Statement(StmtKind::Trace(text)))
    }),
    builtin("mark", "name", |checker, arguments| {
        Ok(Meaning::Statement(StmtKind::Mark(
            checker.string(&arguments[0])?,
        )))
    }),
    builtin("assert", "condition, text?", |checker, arguments| {
        let condition = checker.condition(&arguments[0])?;
        let text = arguments
            .get(1)
            .map(|text| checker.string(text))
            .transpose()?;
        Ok(Meaning::Statement(StmtKind::Assert(condition, text)))
    }),
    builtin("exception", "name", |checker, arguments| {
        let name = checker.string(&arguments[0])?;
        Ok(checker.dialect_raise(&name, arguments[0].span))
    }),
    builtin("halt", "text", |checker, arguments| {
        Ok(halt(checker.string(&arguments[0])?))
    }),
    builtin("unpredicted", "", |_, _| Ok(halt("unpredicted".into()))),
    builtin("undefined", "", |_, _| Ok(halt("undefined".into()))),
    builtin("hart_id", "", |checker, _| {
        Ok(Meaning::computed(
            checker.role_value(Role::HartId),
            Type::Card(64),
        ))
    }),
    builtin("retired_instructions", "", |_, _| {
        let count = ExprKind::Intrinsic(Intrinsic::RetiredInstructions, Vec::new());
        Ok(Meaning::call(count, Some(Type::Card(64).into())))
    }),
];

fn halt(reason: String) -> Meaning {
    Meaning::Statement(StmtKind::Halt(reason))
}
