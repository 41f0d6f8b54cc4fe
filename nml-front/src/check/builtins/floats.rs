//! Built-ins on floats.

use nml_ir::{Diagnostic, Expr, ExprKind, FloatFormat, FloatOp, Intrinsic, Role, Span, Type};

use super::{Builtin, builtin};
use crate::check::Checker;
use crate::check::meaning::{Meaning, Term, Ty};
use crate::report::Fallible;

pub const TABLE: &[Builtin] = &[
    builtin("sqrt", "x", |checker, arguments| {
        apply(checker, arguments, FloatOp::SquareRoot)
    }),
    builtin("round", "x", |checker, arguments| {
        apply(checker, arguments, FloatOp::Round)
    }),
    builtin("is_nan", "x", |checker, arguments| {
        apply(checker, arguments, FloatOp::IsNan)
    }),
    builtin("is_signaling_nan", "x", |checker, arguments| {
        apply(checker, arguments, FloatOp::IsSignalingNan)
    }),
    builtin("fused_multiply_add", "a, b, c", |checker, arguments| {
        apply(checker, arguments, FloatOp::MultiplyAdd)
    }),
    builtin("int_to_float", "T, x", |checker, arguments| {
        from_integer(checker, arguments, FloatOp::FromSigned)
    }),
    builtin("unsigned_to_float", "T, x", |checker, arguments| {
        from_integer(checker, arguments, FloatOp::FromUnsigned)
    }),
    builtin("float_to_int", "T, x", |checker, arguments| {
        to_integer(checker, arguments, FloatOp::ToSigned)
    }),
    builtin("float_to_unsigned", "T, x", |checker, arguments| {
        to_integer(checker, arguments, FloatOp::ToUnsigned)
    }),
    builtin("float_to_float", "T, x", |checker, arguments| {
        let (ty, to) = float_type(checker, &arguments[0])?;
        let (value, from) = float_value(checker, &arguments[1])?;
        let converted = if from == to {
            value
        } else {
            checker.float_operation(FloatOp::Convert(to), from, [value], ty.width())
        };
        Ok(Meaning::computed(converted, ty))
    }),
];

impl Checker<'_> {
    /// An operation whose result has `width` bits, under the current rounding mode.
    pub(in crate::check) fn float_operation(
        &self,
        op: FloatOp,
        format: FloatFormat,
        operands: impl IntoIterator<Item = Expr>,
        width: u32,
    ) -> Expr {
        let rounding = op.rounds().then(|| self.role_value(Role::FloatRounding));
        let operands = rounding.into_iter().chain(operands).collect();
        Expr::new(
            ExprKind::Intrinsic(Intrinsic::Float(op, format), operands),
            width,
        )
    }
}

fn format_of(checker: &mut Checker<'_>, ty: Ty, span: Span) -> Fallible<FloatFormat> {
    ty.float_format().map_or_else(
        || checker.fail_at(span, format!("expected a float, found `{ty}`")),
        Ok,
    )
}

fn float_type(checker: &mut Checker<'_>, term: &Term) -> Fallible<(Ty, FloatFormat)> {
    let ty = checker.as_type(term)?;
    Ok((ty, format_of(checker, ty, term.span)?))
}

fn float_value(checker: &mut Checker<'_>, term: &Term) -> Fallible<(Expr, FloatFormat)> {
    let value = checker.value(term)?;
    Ok((value.expr, format_of(checker, value.ty, term.span)?))
}

/// An operation on floats of one format.
fn apply(checker: &mut Checker<'_>, arguments: &[Term], op: FloatOp) -> Fallible<Meaning> {
    let ty = checker.common_type(&Vec::from_iter(arguments))?;
    let format = format_of(checker, ty, arguments[0].span)?;
    let operands = checker.each(arguments, |checker, argument| {
        Ok(checker.value_as(argument, ty)?.expr)
    })?;
    let result = if op.rounds() { ty } else { Type::Bool.into() };
    Ok(Meaning::computed(
        checker.float_operation(op, format, operands, result.width()),
        result,
    ))
}

fn from_integer(checker: &mut Checker<'_>, arguments: &[Term], op: FloatOp) -> Fallible<Meaning> {
    if let Some(same) = unconverted(checker, arguments)? {
        return Ok(same);
    }
    let (ty, format) = float_type(checker, &arguments[0])?;
    let integer = checker.unsigned_operand(&arguments[1])?;
    require_convertible(checker, integer.width(), arguments[1].span)?;
    let wide = integer.resize(64, op == FloatOp::FromSigned);
    Ok(Meaning::computed(
        checker.float_operation(op, format, [wide], ty.width()),
        ty,
    ))
}

fn to_integer(checker: &mut Checker<'_>, arguments: &[Term], op: FloatOp) -> Fallible<Meaning> {
    if let Some(same) = unconverted(checker, arguments)? {
        return Ok(same);
    }
    let ty = checker.integer_type(&arguments[0])?;
    require_convertible(checker, ty.width(), arguments[0].span)?;
    let (value, format) = float_value(checker, &arguments[1])?;
    Ok(Meaning::computed(
        checker.float_operation(op, format, [value], ty.width()),
        ty,
    ))
}

/// The dialect lets a value through any conversion to its own type, which is seldom what is meant.
fn unconverted(checker: &mut Checker<'_>, arguments: &[Term]) -> Fallible<Option<Meaning>> {
    let ty = checker.as_type(&arguments[0])?;
    if checker
        .own_type(&arguments[1])
        .is_none_or(|own| own.kind != ty.kind)
    {
        return Ok(None);
    }
    let warning = Diagnostic::warning(format!(
        "this has the type `{ty}` already, so it is not converted"
    ));
    checker.report(
        warning
            .at(arguments[1].span, "")
            .help("to read its bits as another type, `cast` it first"),
    );
    Ok(Some(Meaning::computed(
        checker.value(&arguments[1])?.expr,
        ty,
    )))
}

fn require_convertible(checker: &mut Checker<'_>, width: u32, span: Span) -> Fallible<()> {
    if width > 64 {
        return checker.fail_at(
            span,
            format!("floats convert to and from integers of at most 64 bits, not {width}"),
        );
    }
    Ok(())
}
