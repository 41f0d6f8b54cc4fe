//! Unary and binary operators on typed values.

use nml_ir::{self as ir, Bits, Expr, FloatOp, Type};
use num_bigint::BigInt;
use num_traits::Signed;

use super::Checker;
use super::effects::has_call;
use super::meaning::{Meaning, Term, Ty};
use crate::limits;
use crate::report::Fallible;
use crate::syntax::ast::{BinaryOp, UnaryOp};

impl Checker<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Term) -> Fallible<Meaning> {
        let value = match (op, &operand.meaning) {
            (UnaryOp::Not, _) => return Ok(Meaning::condition(self.boolean(operand)?.not())),
            (UnaryOp::Plus, Meaning::Number(_)) => return Ok(operand.meaning.clone()),
            (UnaryOp::Negate, Meaning::Number(number)) => return Ok(Meaning::Number(-number)),
            (UnaryOp::Invert, Meaning::Number(number)) => return Ok(Meaning::Number(!number)),
            _ => self.value(operand)?,
        };
        let is_float = value.ty.float_format().is_some();
        if !is_float || op == UnaryOp::Invert {
            self.require_integer(value.ty, operand.span)?;
        }
        let expr = match op {
            UnaryOp::Plus => value.expr,
            UnaryOp::Negate if is_float => flip_sign(&value.expr),
            UnaryOp::Negate => value.expr.unary(ir::UnaryOp::Negate),
            UnaryOp::Invert | UnaryOp::Not => value.expr.not(),
        };
        Ok(Meaning::computed(expr, value.ty))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Fallible<Meaning> {
        use BinaryOp::*;
        match (op, &left.meaning, &right.meaning) {
            (OrElse | AndAlso, ..) => {
                let (a, b) = (self.boolean(left), self.boolean(right));
                let join = if op == OrElse {
                    Expr::or_else
                } else {
                    Expr::and_also
                };
                Ok(Meaning::condition(join(&a?, &b?)))
            }
            (_, Meaning::Number(a), Meaning::Number(b)) => self.fold_numbers(op, a, b, right.span),
            (ShiftLeft | ShiftRight | RotateLeft | RotateRight | Power, ..) => {
                self.counted(op, left, right)
            }
            _ => self.balanced(op, left, right),
        }
    }

    /// An operator whose right operand is a count of any integer type.
    fn counted(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Fallible<Meaning> {
        let ty = self
            .own_type(left)
            .map_or_else(|| self.common_type(&[left, right]), Ok)?;
        self.require_integer(ty, left.span)?;
        let value = self.value_as(left, ty)?.expr;
        let count = match &right.meaning {
            Meaning::Number(count) if count.is_negative() => {
                return self.negative_count(right.span);
            }
            Meaning::Number(count) if op != BinaryOp::Power => {
                Bits::from_signed(32, &(count % ty.width())).into()
            }
            _ => self.unsigned_operand(right)?,
        };
        let op = match op {
            BinaryOp::ShiftLeft => ir::BinaryOp::ShiftLeft,
            BinaryOp::ShiftRight if ty.is_signed() => ir::BinaryOp::ShiftRightSigned,
            BinaryOp::ShiftRight => ir::BinaryOp::ShiftRight,
            BinaryOp::RotateLeft => ir::BinaryOp::RotateLeft,
            BinaryOp::RotateRight => ir::BinaryOp::RotateRight,
            _ => {
                let bits = count
                    .as_constant()
                    .map_or(0, |count| count.unsigned().bits() as usize);
                self.within(limits::EXPONENT_BITS, bits, right.span)?;
                self.spend(bits * ty.width() as usize / 32, right.span)?;
                ir::BinaryOp::Power
            }
        };
        Ok(Meaning::computed(value.binary(op, &count), ty))
    }

    /// An operator whose operands have one type.
    fn balanced(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Fallible<Meaning> {
        use BinaryOp::*;
        let ty = self.common_type(&[left, right])?;
        let is_bitwise = matches!(op, And | Or | Xor);
        if is_bitwise || (ty.kind == Type::Bool && !matches!(op, Equal | NotEqual)) {
            self.require_integer(ty, left.span)?;
        }
        let [a, b] = [left, right].map(|term| match &term.meaning {
            // A mask such as `~0x80` loses only the ones above it.
            Meaning::Number(mask) if is_bitwise && mask >> ty.width() == BigInt::from(-1) => {
                Ok(Bits::from_signed(ty.width(), mask).into())
            }
            _ => self.value_as(term, ty).map(|value| value.expr),
        });
        let (a, b) = (a?, b?);

        let apply = |plain, signed, float| match ty.float_format() {
            Some(format) => self.float_operation(float, format, [a.clone(), b.clone()], ty.width()),
            None => a.binary(if ty.is_signed() { signed } else { plain }, &b),
        };
        use ir::BinaryOp as Ir;
        let expr = match op {
            Or => a.binary(Ir::Or, &b),
            Xor => a.binary(Ir::Xor, &b),
            And => a.binary(Ir::And, &b),
            Add => apply(Ir::Add, Ir::Add, FloatOp::Add),
            Subtract => apply(Ir::Subtract, Ir::Subtract, FloatOp::Subtract),
            Multiply => apply(Ir::Multiply, Ir::Multiply, FloatOp::Multiply),
            Divide => apply(Ir::Divide, Ir::DivideSigned, FloatOp::Divide),
            Remainder => apply(Ir::Remainder, Ir::RemainderSigned, FloatOp::Remainder),
            _ => return Ok(Meaning::condition(self.compare(op, a, b, ty))),
        };
        Ok(Meaning::computed(expr, ty))
    }

    fn compare(&self, op: BinaryOp, a: Expr, b: Expr, ty: Ty) -> Expr {
        use BinaryOp::*;
        let format = ty.float_format();
        // With a NaN, `a >= b` is not `!(a < b)`, so floats have a "less or equal" of their own.
        let (is_reversed, is_negated) = match (op, format) {
            (Greater, _) | (GreaterOrEqual, Some(_)) => (true, false),
            (LessOrEqual, None) => (true, true),
            (GreaterOrEqual, None) | (NotEqual, _) => (false, true),
            _ => (false, false),
        };
        let order_matters = |a: &Expr, b: &Expr| {
            (has_call(a) && b.as_constant().is_none()) || (has_call(b) && a.as_constant().is_none())
        };
        let (a, b) = match format {
            _ if !is_reversed => (a, b),
            _ if !order_matters(&a, &b) => (b, a),
            // Inverting both operands reverses the comparison and keeps the order of evaluation.
            Some(_) => (flip_sign(&a), flip_sign(&b)),
            None => (a.not(), b.not()),
        };
        let holds = match (op, format) {
            (Equal | NotEqual, Some(format)) => {
                self.float_operation(FloatOp::Equal, format, [a, b], 1)
            }
            (Less | Greater, Some(format)) => {
                self.float_operation(FloatOp::Less, format, [a, b], 1)
            }
            (_, Some(format)) => self.float_operation(FloatOp::LessOrEqual, format, [a, b], 1),
            (Equal | NotEqual, None) => a.binary(ir::BinaryOp::Equal, &b),
            _ if ty.is_signed() => a.binary(ir::BinaryOp::LessSigned, &b),
            _ => a.binary(ir::BinaryOp::Less, &b),
        };
        if is_negated { holds.not() } else { holds }
    }
}

fn flip_sign(float: &Expr) -> Expr {
    let sign = Bits::from(true).concat(&Bits::zero(float.width() - 1));
    float.binary(ir::BinaryOp::Xor, &sign.into())
}
