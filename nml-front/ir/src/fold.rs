//! Constructors that fold constants and simplify as they build.
//!
//! They never drop or repeat an operand that has an effect, and a location stays a location.

use crate::{BinaryOp, Bits, Expr, ExprKind, LocalId, UnaryOp};

impl Expr {
    /// The low `width` bits of `value`.
    pub fn constant(width: u32, value: u128) -> Self {
        Bits::new(width, value).into()
    }

    /// The value of a local.
    pub fn local(local: LocalId, width: u32) -> Self {
        Self::new(ExprKind::Local(local), width)
    }

    /// Whether this is the constant condition `value`.
    pub fn is(&self, value: bool) -> bool {
        self.as_constant()
            .is_some_and(|bits| bits.is_zero() != value)
    }

    /// The condition that this unsigned number is below `limit`.
    pub fn is_below(&self, limit: u128) -> Self {
        match self.kind() {
            ExprKind::ZeroExtend(inner) => inner.is_below(limit),
            _ if self.width() < 128 && limit >> self.width() != 0 => true.into(),
            _ => self.binary(BinaryOp::Less, &Self::constant(self.width(), limit)),
        }
    }

    /// The values that this one concatenates, each with the position of its lowest bit.
    pub fn parts(&self) -> Vec<(u32, Self)> {
        let (high, low) = match self.kind() {
            ExprKind::Concat(high, low) => (high.clone(), low),
            ExprKind::ZeroExtend(low) => (Self::constant(self.width() - low.width(), 0), low),
            _ => return vec![(0, self.clone())],
        };
        let mut parts = high.parts();
        parts.iter_mut().for_each(|part| part.0 += low.width());
        parts.extend(low.parts());
        parts
    }

    /// The conditions that all hold exactly when this one does.
    pub fn conjuncts(&self) -> Vec<Self> {
        match self.kind() {
            ExprKind::Select(a, b, otherwise) if otherwise.is(false) => {
                [a.conjuncts(), b.conjuncts()].concat()
            }
            _ if self.is(true) => Vec::new(),
            _ => vec![self.clone()],
        }
    }

    /// This value with `part` written from `low` upwards, which must lie within it.
    pub fn with_slice(&self, low: u32, part: &Self) -> Self {
        let end = low + part.width();
        let mut result = part.clone();
        if end < self.width() {
            result = self.slice(end, self.width() - end).concat(&result);
        }
        if low > 0 {
            result = result.concat(&self.slice(0, low));
        }
        result
    }

    /// Applies a unary operator.
    pub fn unary(&self, op: UnaryOp) -> Self {
        match (op, self.kind()) {
            (_, ExprKind::Constant(bits)) => bits.unary(op).into(),
            (UnaryOp::Not, ExprKind::Unary(UnaryOp::Not, inner)) => inner.clone(),
            _ => Self::new(ExprKind::Unary(op, self.clone()), self.width()),
        }
    }

    /// Inverts every bit, and so negates a condition.
    pub fn not(&self) -> Self {
        self.unary(UnaryOp::Not)
    }

    /// Applies a binary operator.
    pub fn binary(&self, op: BinaryOp, right: &Self) -> Self {
        use BinaryOp::*;
        let commutes = matches!(op, Add | Multiply | And | Or | Xor | Equal);
        let simplified = match (self.as_constant(), right.as_constant()) {
            (Some(a), Some(b)) => Some(a.binary(op, b).into()),
            (Some(_), None) if commutes => Some(right.binary(op, self)),
            (None, Some(constant)) => self.binary_with_constant(op, constant),
            _ if self == right && self.is_pure() => match op {
                And | Or => Some(self.clone()),
                Subtract | Xor => Some(Self::constant(self.width(), 0)),
                Equal | Less | LessSigned => Some((op == Equal).into()),
                _ => None,
            },
            _ => None,
        };
        let width = if op.is_comparison() { 1 } else { self.width() };
        simplified
            .unwrap_or_else(|| Self::new(ExprKind::Binary(op, self.clone(), right.clone()), width))
    }

    fn binary_with_constant(&self, op: BinaryOp, constant: &Bits) -> Option<Self> {
        use BinaryOp::*;
        let is_one = constant.unsigned().bits() == 1;
        Some(match (op, self.kind()) {
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, _)
                if constant.is_zero() =>
            {
                self.clone()
            }
            (Multiply | Divide, _) if is_one => self.clone(),
            (And, _) if constant.is_ones() => self.clone(),
            (And | Multiply, _) if constant.is_zero() && self.is_pure() => constant.clone().into(),
            (Or, _) if constant.is_ones() && self.is_pure() => constant.clone().into(),
            (Less, _) if constant.is_zero() && self.is_pure() => false.into(),
            (Equal, _) if self.width() == 1 && is_one => self.clone(),
            (Equal, _) if self.width() == 1 => self.not(),
            (Equal, ExprKind::ZeroExtend(inner))
                if constant.unsigned().bits() <= inner.width().into() =>
            {
                inner.binary(Equal, &constant.slice(0, inner.width()).into())
            }
            (Equal, ExprKind::Concat(high, low))
                if high.as_constant().is_some() && low.is_pure() =>
            {
                let constant = Self::from(constant.clone());
                high.binary(Equal, &constant.slice(low.width(), high.width()))
                    .and_also(&low.binary(Equal, &constant.slice(0, low.width())))
            }
            (Equal, ExprKind::Select(condition, a, b))
                if a.as_constant().is_some() && b.as_constant().is_some() =>
            {
                let constant = constant.clone().into();
                condition.select(&a.binary(Equal, &constant), &b.binary(Equal, &constant))
            }
            _ => return None,
        })
    }

    /// All the conditions; each is evaluated only if those before it hold.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions
            .into_iter()
            .fold(true.into(), |all: Self, next| all.and_also(&next))
    }

    /// Both conditions; `right` is evaluated only if this one holds.
    pub fn and_also(&self, right: &Self) -> Self {
        if self.has_conjunct(right) && self.is_pure() {
            return self.clone();
        }
        self.select(right, &false.into())
    }

    fn has_conjunct(&self, condition: &Self) -> bool {
        match self.kind() {
            ExprKind::Select(a, b, otherwise) if otherwise.is(false) => {
                a.has_conjunct(condition) || b.has_conjunct(condition)
            }
            _ => self == condition,
        }
    }

    /// Either condition; `right` is evaluated only if this one fails.
    pub fn or_else(&self, right: &Self) -> Self {
        self.select(&true.into(), right)
    }

    /// `then` if this condition holds, else `otherwise`.
    pub fn select(&self, then: &Self, otherwise: &Self) -> Self {
        match (self.kind(), then.as_constant(), otherwise.as_constant()) {
            (ExprKind::Constant(bits), ..) => if bits.is_zero() { otherwise } else { then }.clone(),
            _ if then == otherwise && self.is_pure() => then.clone(),
            (_, Some(a), Some(b))
                if a != b && a.unsigned().bits().max(b.unsigned().bits()) == 1 =>
            {
                if a.is_zero() {
                    self.not()
                } else {
                    self.clone()
                }
                .zero_extend(a.width())
            }
            _ => Self::new(
                ExprKind::Select(self.clone(), then.clone(), otherwise.clone()),
                then.width(),
            ),
        }
    }

    /// `width` bits from `low` upwards, which must lie within this value.
    pub fn slice(&self, low: u32, width: u32) -> Self {
        use ExprKind::*;
        debug_assert!(low + width <= self.width());
        match self.kind() {
            _ if width == self.width() => self.clone(),
            Constant(bits) => bits.slice(low, width).into(),
            Slice(whole, offset) => whole.slice(offset + low, width),
            Binary(BinaryOp::ShiftRight, whole, count)
                if let Some(count) = count.as_constant()
                    && let Some(count) = count.below((self.width() - low - width + 1).into()) =>
            {
                whole.slice(count as u32 + low, width)
            }
            Concat(high, rest) if self.is_pure() => match rest.width() {
                split if low >= split => high.slice(low - split, width),
                split if low + width <= split => rest.slice(low, width),
                split => high
                    .slice(0, low + width - split)
                    .concat(&rest.slice(low, split - low)),
            },
            ZeroExtend(inner) | SignExtend(inner) if low < inner.width() => inner
                .slice(low, width.min(inner.width() - low))
                .resize(width, matches!(self.kind(), SignExtend(_))),
            ZeroExtend(inner) if inner.is_pure() => Self::constant(width, 0),
            _ => Self::new(Slice(self.clone(), low), width),
        }
    }

    /// `width` bits from the position `low` upwards.
    pub fn dynamic_slice(&self, low: &Self, width: u32) -> Self {
        let last_start = self.width().checked_sub(width);
        match low
            .as_constant()
            .zip(last_start)
            .and_then(|(low, last)| low.below(u128::from(last) + 1))
        {
            Some(low) => self.slice(low as u32, width),
            None => Self::new(ExprKind::DynamicSlice(self.clone(), low.clone()), width),
        }
    }

    /// This value above `low`.
    pub fn concat(&self, low: &Self) -> Self {
        use ExprKind::*;
        let width = self.width() + low.width();
        let as_slice = |expr: &Self| match expr.kind() {
            Slice(whole, start) => (whole.clone(), *start),
            _ => (expr.clone(), 0),
        };
        let ((high_whole, high_start), (low_whole, low_start)) = (as_slice(self), as_slice(low));
        match (self.kind(), low.kind()) {
            (Constant(high), Constant(low)) => high.concat(low).into(),
            (Constant(high), _) if high.is_zero() => low.zero_extend(width),
            _ if high_whole == low_whole
                && high_start == low_start + low.width()
                && low.is_pure() =>
            {
                low_whole.slice(low_start, width)
            }
            _ => Self::new(Concat(self.clone(), low.clone()), width),
        }
    }

    /// This value widened with zeros.
    pub fn zero_extend(&self, width: u32) -> Self {
        self.resize(width, false)
    }

    /// This value at another width: truncated, or extended as a signed or unsigned number.
    pub fn resize(&self, width: u32, signed: bool) -> Self {
        use ExprKind::*;
        match self.kind() {
            _ if width <= self.width() => self.slice(0, width),
            Constant(bits) => bits.resize(width, signed).into(),
            ZeroExtend(inner) => inner.zero_extend(width),
            SignExtend(inner) if signed => inner.resize(width, true),
            _ if signed => Self::new(SignExtend(self.clone()), width),
            _ => Self::new(ZeroExtend(self.clone()), width),
        }
    }

    /// The same node over operands passed through `change`, simplified again.
    pub fn map_operands(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        use ExprKind::*;
        let width = self.width();
        match self.kind() {
            Constant(_) | Local(_) | Parameter(_) | Storage(_) | Initial(_) => self.clone(),
            Element(storage, index, span) => {
                Self::new(Element(*storage, change(index), *span), width)
            }
            Unary(op, a) => change(a).unary(*op),
            Binary(op, a, b) => change(a).binary(*op, &change(b)),
            Slice(a, low) => change(a).slice(*low, width),
            DynamicSlice(a, low) => change(a).dynamic_slice(&change(low), width),
            Concat(a, b) => change(a).concat(&change(b)),
            ZeroExtend(a) => change(a).resize(width, false),
            SignExtend(a) => change(a).resize(width, true),
            Select(a, b, c) => change(a).select(&change(b), &change(c)),
            Call(function, arguments) => Self::new(
                Call(*function, arguments.iter().map(change).collect()),
                width,
            ),
            Intrinsic(which, arguments) => Self::new(
                Intrinsic(*which, arguments.iter().map(change).collect()),
                width,
            ),
        }
    }

    /// Replaces each outermost part for which `replace` gives a value.
    pub fn substitute(&self, replace: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        replace(self).unwrap_or_else(|| self.map_operands(|operand| operand.substitute(replace)))
    }
}
