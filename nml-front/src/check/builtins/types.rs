//! Built-ins that make types and ask about them.

use nml_ir::Type;

use super::{Builtin, builtin};
use crate::check::Checker;
use crate::check::meaning::{FLOAT_FORMATS, Meaning, Term, Ty};
use crate::report::{Fallible, error};
use crate::syntax::ast::join;

pub const TABLE: &[Builtin] = &[
    builtin("card", "width", |checker, arguments| {
        sized(checker, &arguments[0], Type::Card)
    }),
    builtin("int", "width", |checker, arguments| {
        sized(checker, &arguments[0], Type::Int)
    }),
    builtin("float", "fraction, exponent", float),
    builtin("type_of", "x", |checker, arguments| {
        type_of(checker, &arguments[0]).map(Meaning::Type)
    }),
    builtin("size_of", "x", |checker, arguments| {
        Ok(Meaning::Number(
            type_of(checker, &arguments[0])?.width().into(),
        ))
    }),
    builtin("is_type", "T, x", |checker, arguments| {
        let (wanted, found) = (
            checker.as_type(&arguments[0])?,
            type_of(checker, &arguments[1])?,
        );
        Ok(Meaning::condition((wanted.kind == found.kind).into()))
    }),
];

fn sized(checker: &mut Checker<'_>, width: &Term, kind: fn(u32) -> Type) -> Fallible<Meaning> {
    let bits = checker.positive_constant(width, "a width")?;
    Ok(Meaning::Type(
        kind(checker.checked_width(bits, width.span)?).into(),
    ))
}

fn float(checker: &mut Checker<'_>, arguments: &[Term]) -> Fallible<Meaning> {
    let wanted = checker.each(arguments, Checker::integer_constant)?;
    let types = FLOAT_FORMATS.map(|(format, ..)| Ty::from(Type::Float(format)));
    match FLOAT_FORMATS
        .iter()
        .position(|&(_, fraction, exponent)| wanted == [fraction.into(), exponent.into()])
    {
        Some(found) => Ok(Meaning::Type(types[found])),
        None => checker.fail(
            error(
                join(arguments[0].span, arguments[1].span),
                "there is no such float format",
            )
            .help(format!(
                "the formats are {}",
                types.map(|ty| ty.to_string()).join(", ")
            )),
        ),
    }
}

/// A type itself, or that of a value.
fn type_of(checker: &mut Checker<'_>, term: &Term) -> Fallible<Ty> {
    match term.meaning {
        Meaning::Type(ty) => Ok(ty),
        _ => Ok(checker.value(term)?.ty),
    }
}
