//! Slices, concatenations and repeats.

use nml_ir::{BinaryOp, Bits, Expr, ExprKind, Span, Type};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::Checker;
use super::meaning::{Term, Ty, Value};
use crate::report::{Fallible, count, error};
use crate::syntax::ast;

impl Checker<'_> {
    pub(super) fn slice(
        &mut self,
        whole: &ast::Expr,
        first: &ast::Expr,
        second: Option<&ast::Expr>,
    ) -> Fallible<Value> {
        let whole = self.term(whole).and_then(|term| self.value(&term));
        let bounds = self.each([first].into_iter().chain(second), Self::term);
        let (whole, bounds) = (whole?, bounds?);
        let (first, second) = (&bounds[0], &bounds[bounds.len() - 1]);

        let expr =
            if let (Some(a), Some(b)) = (first.meaning.as_integer(), second.meaning.as_integer()) {
                let a = self.bit_position(&a, whole.ty, first.span)?;
                let b = self.bit_position(&b, whole.ty, second.span)?;
                whole.expr.slice(a.min(b), a.abs_diff(b) + 1)
            } else {
                let (low, width) = self.dynamic_bounds(first, second, whole.ty)?;
                whole.expr.dynamic_slice(&low, width)
            };
        let ty = match whole.ty.kind {
            Type::Float(_) if expr.width() == whole.ty.width() => whole.ty,
            _ => Ty::integer(expr.width(), whole.ty.is_signed()),
        };
        Ok(Value {
            expr,
            ty,
            place: whole.place,
        })
    }

    fn bit_position(&mut self, position: &BigInt, ty: Ty, span: Span) -> Fallible<u32> {
        match position.to_u32().filter(|&position| position < ty.width()) {
            Some(position) => Ok(position),
            None => self.fail(
                error(span, format!("`{ty}` has no bit {position}")).help(format!(
                    "its bits are numbered from 0 to {}",
                    ty.width() - 1
                )),
            ),
        }
    }

    /// The lower bound and the width of a slice whose bounds are a constant distance apart.
    fn dynamic_bounds(&mut self, first: &Term, second: &Term, ty: Ty) -> Fallible<(Expr, u32)> {
        let span = ast::join(first.span, second.span);
        let (a, b) = (
            self.unsigned_operand(first)?,
            self.unsigned_operand(second)?,
        );
        let ((a_base, a_offset), (b_base, b_offset)) = (split_offset(&a), split_offset(&b));
        if !same_value(a_base, b_base) {
            return self
                .fail(error(span, "the width of this slice is not constant").help(
                    "write the bounds as one expression plus constants, as in `x<k + 7..k>`",
                ));
        }
        let width = (&a_offset - &b_offset).magnitude() + 1_u8;
        match width.to_u32().filter(|&width| width <= ty.width()) {
            Some(width) => Ok((if a_offset < b_offset { a } else { b }, width)),
            None => self.fail_at(
                span,
                format!(
                    "a slice of {width} bits does not fit in {}",
                    count(ty.width(), "bit")
                ),
            ),
        }
    }

    pub(super) fn concat(
        &mut self,
        high: &ast::Expr,
        low: &ast::Expr,
        span: Span,
    ) -> Fallible<Value> {
        let (high, low) = (self.part(high), self.part(low));
        let (high, low) = (high?, low?);
        let width = self.checked_width((high.ty.width() + low.ty.width()) as usize, span)?;
        Ok(Value {
            expr: high.expr.concat(&low.expr),
            ty: Ty::integer(width, high.ty.is_signed() && low.ty.is_signed()),
            place: high.place.and(low.place),
        })
    }

    pub(super) fn repeat(
        &mut self,
        times: &ast::Expr,
        part: &ast::Expr,
        span: Span,
    ) -> Fallible<Value> {
        let times = self
            .term(times)
            .and_then(|term| self.positive_constant(&term, "a repeat count"));
        let (Value { expr, ty, .. }, times) = (self.part(part)?, times?);
        let width = self.checked_width(times.saturating_mul(ty.width() as usize), span)?;
        // Neither form evaluates the part twice.
        let expr = if ty.width() == 1 {
            expr.resize(width, true)
        } else {
            let lowest_bits = Bits::new(
                width,
                Bits::ones(width).unsigned() / Bits::ones(ty.width()).unsigned(),
            );
            expr.zero_extend(width)
                .binary(BinaryOp::Multiply, &lowest_bits.into())
        };
        Ok(Value::computed(expr, Ty::integer(width, ty.is_signed())))
    }

    /// An operand of `::` or of a repeat, where the digits of a literal give it a width.
    fn part(&mut self, part: &ast::Expr) -> Fallible<Value> {
        let term = self.term(part)?;
        match *part.kind {
            ast::ExprKind::Number(_, Some(width)) => {
                let width = self.checked_width(width, part.span)?;
                self.value_as(&term, Type::Card(width).into())
            }
            ast::ExprKind::Number(_, None) => {
                self.fail(error(part.span, "a decimal number has no width").help(
                    "write it in binary or hexadecimal, with as many digits as it should have",
                ))
            }
            _ => self.value(&term),
        }
    }
}

/// An expression as something plus a constant.
fn split_offset(expr: &Expr) -> (&Expr, BigInt) {
    if let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), rest, constant) = expr.kind()
        && let Some(constant) = constant.as_constant()
    {
        let (base, offset) = split_offset(rest);
        let constant = BigInt::from(constant.unsigned().clone());
        return (
            base,
            if *op == BinaryOp::Add {
                offset + constant
            } else {
                offset - constant
            },
        );
    }
    (expr, BigInt::ZERO)
}

/// Whether two expressions differ in nothing but where they were written.
fn same_value(a: &Expr, b: &Expr) -> bool {
    fn without_spans(expr: &Expr) -> Expr {
        expr.substitute(&mut |part| match part.kind() {
            ExprKind::Element(array, index, _) => Some(Expr::new(
                ExprKind::Element(*array, without_spans(index), Span::default()),
                part.width(),
            )),
            _ => None,
        })
    }
    a == b || without_spans(a) == without_spans(b)
}
