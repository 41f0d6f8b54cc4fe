//! Built-ins that convert integers and count their bits.

use nml_ir::{Bits, Type, UnaryOp};

use super::{Builtin, builtin};
use crate::check::Checker;
use crate::check::meaning::{Meaning, Term, Ty, Value};
use crate::report::{Fallible, error};

pub const TABLE: &[Builtin] = &[
    builtin("sign_extend", "T, x", |checker, arguments| {
        extend(checker, arguments, true)
    }),
    builtin("zero_extend", "T, x", |checker, arguments| {
        extend(checker, arguments, false)
    }),
    builtin("coerce", "T, x", coerce),
    builtin("cast", "T, x", |checker, arguments| {
        let ty = checker.as_type(&arguments[0])?;
        Ok(Meaning::computed(checker.assigned(&arguments[1], ty)?, ty))
    }),
    builtin("count_ones", "x", |checker, arguments| {
        on_bits(checker, arguments, UnaryOp::CountOnes)
    }),
    builtin("leading_zeros", "x", |checker, arguments| {
        on_bits(checker, arguments, UnaryOp::LeadingZeros)
    }),
    builtin("trailing_zeros", "x", |checker, arguments| {
        on_bits(checker, arguments, UnaryOp::TrailingZeros)
    }),
    builtin("reverse_bits", "x", |checker, arguments| {
        on_bits(checker, arguments, UnaryOp::ReverseBits)
    }),
    builtin("swap_bytes", "x", |checker, arguments| {
        on_bits(checker, arguments, UnaryOp::SwapBytes)
    }),
];

/// The integer or condition to convert to `ty`. An untyped one has that type already.
fn source(checker: &mut Checker<'_>, term: &Term, ty: Ty) -> Fallible<Value> {
    match checker.own_type(term) {
        None => checker.value_as(term, ty),
        Some(own) if own.kind == Type::Bool => checker.value(term),
        Some(_) => checker.integer(term),
    }
}

fn extend(checker: &mut Checker<'_>, arguments: &[Term], is_signed: bool) -> Fallible<Meaning> {
    let ty = checker.integer_type(&arguments[0])?;
    let value = source(checker, &arguments[1], ty)?;
    if ty.width() <= value.ty.width() && ty.kind != value.ty.kind {
        let fault = error(
            arguments[1].span,
            format!(
                "`{}` cannot be extended to `{ty}`, which is no wider",
                value.ty
            ),
        );
        return checker.fail(fault.help("`coerce` converts between any two integer types"));
    }
    Ok(Meaning::computed(
        value.expr.resize(ty.width(), is_signed),
        ty,
    ))
}

fn coerce(checker: &mut Checker<'_>, arguments: &[Term]) -> Fallible<Meaning> {
    let ty = checker.integer_type(&arguments[0])?;
    // Losing bits is what `coerce` is for, so it does not warn.
    if let Meaning::Number(number) = &arguments[1].meaning {
        return Ok(Meaning::computed(
            Bits::from_signed(ty.width(), number).into(),
            ty,
        ));
    }
    let value = source(checker, &arguments[1], ty)?;
    Ok(Meaning::computed(
        value.expr.resize(ty.width(), value.ty.is_signed()),
        ty,
    ))
}

fn on_bits(checker: &mut Checker<'_>, arguments: &[Term], op: UnaryOp) -> Fallible<Meaning> {
    let (Value { expr, ty, .. }, span) = (checker.integer(&arguments[0])?, arguments[0].span);
    if op == UnaryOp::SwapBytes && ty.width() % 8 != 0 {
        return checker.fail_at(span, format!("`{ty}` is not a whole number of bytes"));
    }
    // Reversing a constant takes a step for each bit.
    checker.spend(
        expr.as_constant().map_or(0, |bits| bits.width() as usize),
        span,
    )?;
    Ok(Meaning::computed(expr.unary(op), ty))
}
