//! Expressions as Rust.

use nml_ir::{BinaryOp, Bits, Expr, ExprKind, UnaryOp};
use quote::quote;

use super::code::{Code, atom, ident, parse};
use super::printer::Printer;
use super::repr::{
    container, convert, is_native, is_wide, literal, mask, number, rust_type, signed_type,
    typed_literal,
};

impl Printer<'_> {
    /// An expression whose type Rust can tell without looking around it.
    pub fn typed(&self, expr: &Expr) -> Code {
        match expr.kind() {
            ExprKind::Constant(bits) => typed_literal(bits),
            ExprKind::Select(condition, then, otherwise) if expr.width() > 1 => self
                .expr(condition)
                .choose(self.typed(then), self.expr(otherwise)),
            _ => self.expr(expr),
        }
    }

    /// An expression in a place that expects its type.
    pub fn expr(&self, expr: &Expr) -> Code {
        let width = expr.width();
        match expr.kind() {
            ExprKind::Constant(bits) => literal(bits),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Parameter(path) => self.parameter(path, width),
            ExprKind::Initial(storage) => self.initial(*storage),
            ExprKind::Storage(storage) => self.context.storage(atom!(cpu), *storage),
            ExprKind::Element(storage, index, _) => self.element(*storage, index),
            ExprKind::Unary(UnaryOp::Not, operand) if width == 1 => self.negation(operand),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) if left.width() == 1 => self.logic(*op, left, right),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Slice(whole, low) => self.slice(whole, *low, width),
            ExprKind::DynamicSlice(whole, low) => {
                let (whole_width, whole) = (whole.width().max(2), self.word(whole));
                let low = self.word(low);
                let shifted = atom!(bits::from_position(#whole, #low));
                mask(convert(shifted, whole_width, width), width)
            }
            ExprKind::ZeroExtend(inner) => convert(self.typed(inner), inner.width(), width),
            ExprKind::Concat(..) => self.concatenation(expr),
            ExprKind::SignExtend(inner) if is_wide(width) => {
                let value = convert(self.typed(inner), inner.width(), width);
                let (from, to) = (number(inner.width()), number(width));
                atom!(bits::sign_extend(#value, #from, #to))
            }
            ExprKind::SignExtend(inner) => mask(self.signed(inner).cast(rust_type(width)), width),
            ExprKind::Select(condition, then, otherwise) => self.select(condition, then, otherwise),
            ExprKind::Call(function, arguments) => self.call(*function, arguments),
            ExprKind::Intrinsic(intrinsic, operands) => self.intrinsic(*intrinsic, operands, width),
        }
    }

    /// A value as an integer, even if it has one bit.
    pub fn word(&self, expr: &Expr) -> Code {
        convert(self.typed(expr), expr.width(), expr.width().max(2))
    }

    /// A value of at most 128 bits as a signed integer.
    pub fn signed(&self, expr: &Expr) -> Code {
        let (width, ty) = (expr.width(), signed_type(expr.width()));
        let padding = container(width.max(8)) - width;
        if let Some(operand) = self.signed_operand(expr) {
            return operand;
        }
        match expr.kind() {
            ExprKind::Constant(bits) => {
                let value = bits.signed();
                let magnitude = parse(format_args!("{}_{ty}", value.magnitude()));
                let magnitude = atom!(#magnitude);
                if bits.is_negative() {
                    magnitude.prefix(quote!(-))
                } else {
                    magnitude
                }
            }
            ExprKind::SignExtend(inner) if container(inner.width().max(8)) == width + padding => {
                self.signed(inner)
            }
            ExprKind::SignExtend(inner) => self.signed(inner).cast(ty),
            ExprKind::Slice(whole, 0) if padding == 0 && !is_wide(whole.width()) => {
                self.unmasked(whole).cast(ty)
            }
            _ if padding == 0 => self.typed(expr).cast(ty),
            _ => {
                let value = self.unmasked(expr).cast(ty);
                value
                    .binary("<<", number(padding))
                    .binary(">>", number(padding))
            }
        }
    }

    /// A value in a word whose bits above it may be set.
    fn unmasked(&self, expr: &Expr) -> Code {
        match expr.kind() {
            ExprKind::Parameter(path) => self.unmasked_parameter(path, expr.width()),
            ExprKind::Slice(whole, low) if expr.width() > 1 => {
                convert(self.shifted_down(whole, *low), whole.width(), expr.width())
            }
            _ => self.typed(expr),
        }
    }

    fn shifted_down(&self, whole: &Expr, count: u32) -> Code {
        match count {
            0 => self.unmasked(whole),
            _ => self.unmasked(whole).binary(">>", number(count)),
        }
    }

    fn slice(&self, whole: &Expr, low: u32, width: u32) -> Code {
        let value = convert(self.shifted_down(whole, low), whole.width(), width);
        let reaches_top = low + width == container(whole.width());
        if reaches_top {
            value
        } else {
            mask(value, width)
        }
    }

    /// Slices of one value that move by the same distance become one masked term.
    fn concatenation(&self, expr: &Expr) -> Code {
        let width = expr.width();
        let mut constant = Bits::zero(width);
        let mut terms = Vec::<(Expr, i64, Bits)>::new();
        for (position, part) in expr.parts() {
            let (whole, low) = match part.kind() {
                ExprKind::Constant(bits) => {
                    constant = constant.with_slice(position, bits);
                    continue;
                }
                ExprKind::Slice(whole, low) => (whole.clone(), *low),
                _ => (part.clone(), 0),
            };
            let distance = i64::from(position) - i64::from(low);
            let ones = Bits::ones(part.width());
            match terms
                .iter_mut()
                .find(|it| it.0 == whole && it.1 == distance)
            {
                Some((.., kept)) => *kept = kept.with_slice(position, &ones),
                None => terms.push((
                    whole,
                    distance,
                    Bits::zero(width).with_slice(position, &ones),
                )),
            }
        }
        let terms = terms.into_iter().map(|(whole, distance, kept)| {
            let is_all = kept.unsigned().count_ones() == u64::from(whole.width());
            let down = u32::try_from(-distance).unwrap_or(0);
            let value = if is_all {
                self.typed(&whole)
            } else {
                self.shifted_down(&whole, down)
            };
            let mut value = convert(value, whole.width(), width);
            if distance > 0 {
                value = value.binary("<<", number(distance as u32));
            }
            if is_all {
                value
            } else {
                value.binary("&", literal(&kept))
            }
        });
        let terms = terms.chain((!constant.is_zero()).then(|| literal(&constant)));
        let all = terms.reduce(|all, term| all.binary("|", term));
        all.unwrap_or_else(|| typed_literal(&constant))
    }

    fn select(&self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Code {
        match (then.as_constant(), otherwise.as_constant()) {
            _ if then.width() > 1 => self
                .expr(condition)
                .choose(self.expr(then), self.expr(otherwise)),
            (_, Some(_)) if otherwise.is(false) => {
                self.expr(condition).binary("&&", self.expr(then))
            }
            (_, Some(_)) => self.negation(condition).binary("||", self.expr(then)),
            (Some(_), _) if then.is(true) => {
                self.expr(condition).binary("||", self.expr(otherwise))
            }
            (Some(_), _) => self.negation(condition).binary("&&", self.expr(otherwise)),
            _ => self
                .expr(condition)
                .choose(self.expr(then), self.expr(otherwise)),
        }
    }

    fn negation(&self, condition: &Expr) -> Code {
        match condition.kind() {
            ExprKind::Unary(UnaryOp::Not, inner) => self.expr(inner),
            ExprKind::Binary(op, left, right) if op.is_comparison() && left.width() > 1 => {
                self.comparison(*op, false, left, right)
            }
            ExprKind::Slice(whole, low) if !is_wide(whole.width()) => {
                let bit = self.shifted_down(whole, *low).binary("&", number(1u8));
                bit.binary("==", number(0u8))
            }
            _ => self.expr(condition).prefix(quote!(!)),
        }
    }

    fn comparison(&self, op: BinaryOp, holds: bool, left: &Expr, right: &Expr) -> Code {
        let order = if holds { "<" } else { ">=" };
        match op {
            BinaryOp::Equal => self
                .typed(left)
                .binary(if holds { "==" } else { "!=" }, self.expr(right)),
            BinaryOp::Less => self.typed(left).binary(order, self.expr(right)),
            _ if is_wide(left.width()) => {
                let is_less = self.helper("less_signed", left, self.expr(right));
                if holds {
                    is_less
                } else {
                    is_less.prefix(quote!(!))
                }
            }
            _ => self.signed(left).binary(order, self.signed(right)),
        }
    }

    fn unary(&self, op: UnaryOp, operand: &Expr) -> Code {
        let width = operand.width();
        let (value, padding) = (self.word(operand), container(width.max(2)) - width);
        let unpadded = |value: Code, operator| match padding {
            0 => value,
            _ => value.binary(operator, number(padding)),
        };
        let (result, result_width) = match op {
            UnaryOp::Not => return mask(value.prefix(quote!(!)), width),
            UnaryOp::Negate => {
                return mask(
                    convert(value.dot(quote!(wrapping_neg())), width.max(2), width),
                    width,
                );
            }
            UnaryOp::CountOnes => (value.dot(quote!(count_ones())), 32),
            UnaryOp::LeadingZeros => (unpadded(value.dot(quote!(leading_zeros())), "-"), 32),
            UnaryOp::TrailingZeros if padding == 0 => (value.dot(quote!(trailing_zeros())), 32),
            UnaryOp::TrailingZeros => {
                let limit = number(width);
                (value.dot(quote!(trailing_zeros().min(#limit))), 32)
            }
            UnaryOp::ReverseBits => (
                unpadded(value.dot(quote!(reverse_bits())), ">>"),
                width.max(2),
            ),
            UnaryOp::SwapBytes => (unpadded(value.dot(quote!(swap_bytes())), ">>"), width),
        };
        convert(result, result_width, width)
    }

    /// An operator on one bit.
    fn logic(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Code {
        use BinaryOp::*;
        let is_zero = || right.binary(Equal, &Expr::constant(right.width(), 0));
        let (left, operator, right) = match op {
            Add | Subtract | Xor => (left.clone(), "!=", right.clone()),
            Equal => (left.clone(), "==", right.clone()),
            Multiply | And => (left.clone(), "&&", right.clone()),
            Or => (left.clone(), "||", right.clone()),
            Divide | DivideSigned | Power => (left.clone(), "||", is_zero()),
            Remainder | RemainderSigned | LessSigned => (left.clone(), "&&", is_zero()),
            Less => (left.not(), "&&", right.clone()),
            ShiftLeft | ShiftRight | ShiftRightSigned | RotateLeft | RotateRight => {
                return self.expr(left);
            }
        };
        self.expr(&left).binary(operator, self.expr(&right))
    }

    fn binary(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Code {
        use BinaryOp::*;
        let width = left.width();
        let wrapping = |method: &str| {
            let (method, right) = (ident(method), self.expr(right));
            mask(self.typed(left).dot(quote!(#method(#right))), width)
        };
        let bitwise = |operator| self.typed(left).binary(operator, self.expr(right));
        match op {
            Add => wrapping("wrapping_add"),
            Subtract => wrapping("wrapping_sub"),
            Multiply => wrapping("wrapping_mul"),
            Divide => self.helper("divide", left, self.expr(right)),
            DivideSigned => self.helper("divide_signed", left, self.expr(right)),
            RemainderSigned => self.helper("remainder_signed", left, self.expr(right)),
            Remainder => {
                let (left, right) = (self.typed(left), self.expr(right));
                atom!(bits::remainder(#left, #right))
            }
            Power => self.helper("power", left, self.word(right)),
            And => bitwise("&"),
            Or => bitwise("|"),
            Xor => bitwise("^"),
            ShiftLeft | ShiftRight | ShiftRightSigned | RotateLeft | RotateRight => {
                self.shift(op, left, right)
            }
            Equal | Less | LessSigned => self.comparison(op, true, left, right),
        }
    }

    fn shift(&self, op: BinaryOp, value: &Expr, count: &Expr) -> Code {
        use BinaryOp::*;
        let width = value.width();
        let is_masked_by_method = is_native(width) && count.as_constant().is_none();
        let count = match count.as_constant() {
            Some(count) => number(u32::try_from(count.unsigned() % width).unwrap_or(0)),
            None if is_native(width) => self.expr(&count.zero_extend(32)),
            None => {
                let (count, width) = (self.word(count), number(width));
                atom!(bits::count(#count, #width))
            }
        };
        let shifted = |value: Code, operator, method: &str| match ident(method) {
            method if is_masked_by_method => value.dot(quote!(#method(#count))),
            _ => value.binary(operator, count.clone()),
        };
        match op {
            ShiftLeft => mask(shifted(self.typed(value), "<<", "wrapping_shl"), width),
            ShiftRight => shifted(self.typed(value), ">>", "wrapping_shr"),
            ShiftRightSigned if is_native(width) => {
                shifted(self.signed(value), ">>", "wrapping_shr").cast(rust_type(width))
            }
            RotateLeft if is_native(width) => self.typed(value).dot(quote!(rotate_left(#count))),
            RotateRight if is_native(width) => self.typed(value).dot(quote!(rotate_right(#count))),
            RotateLeft => self.helper("rotate_left", value, count),
            RotateRight => self.helper("rotate_right", value, count),
            _ => self.helper("shift_right_signed", value, count),
        }
    }

    /// A call of one of the runtime's operators that take the width.
    fn helper(&self, name: &str, left: &Expr, right: Code) -> Code {
        let (name, width, left) = (ident(name), number(left.width()), self.typed(left));
        atom!(bits::#name(#left, #right, #width))
    }
}
