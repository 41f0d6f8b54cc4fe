//! Expressions. Every value is a bit vector: a condition has one bit, and a float is its encoding.

use std::sync::Arc;

use nml_runtime::{AccessKind, Phase};

use crate::{Bits, FloatFormat, FunctionId, LocalId, Span, StorageId};

/// An expression tree, cheap to clone. Operands are evaluated from left to right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr(Arc<(ExprKind, u32)>);

/// The way from a rule to one of its operands: the position of a parameter, then of a parameter of
/// that one, and so on. Every step but the last names an AND-rule.
pub type Path = Vec<usize>;

/// The forms of an expression.
///
/// A *location* can be assigned. It is a `Local`, `Parameter`, `Storage` or `Element`, or a `Slice`,
/// `DynamicSlice`, `Concat` or `Select` of locations.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// A constant.
    Constant(Bits),
    /// A local of the enclosing body.
    Local(LocalId),
    /// An immediate parameter of the enclosing rule, or the value of a mode parameter.
    Parameter(Path),
    /// A storage that is not an array. Aliases are already resolved.
    Storage(StorageId),
    /// What a storage held when the instruction began. Only the optimised IR has these.
    Initial(StorageId),
    /// An element of an array, by an unsigned index of any width. An index out of range stops the
    /// run and names this position.
    Element(StorageId, Expr, Span),
    /// An operator whose result is as wide as its operand.
    Unary(UnaryOp, Expr),
    /// An operator on two operands.
    Binary(BinaryOp, Expr, Expr),
    /// Bits of a value, from a constant position upwards.
    Slice(Expr, u32),
    /// Bits of a value, from an unsigned position of any width upwards. Bits past the top read as
    /// zero and are not written.
    DynamicSlice(Expr, Expr),
    /// The first value above the second.
    Concat(Expr, Expr),
    /// A value widened with zeros.
    ZeroExtend(Expr),
    /// A value widened with copies of its top bit.
    SignExtend(Expr),
    /// Condition, then, else. Only the chosen arm is evaluated; `&&` and `||` become this too.
    Select(Expr, Expr, Expr),
    /// A call. It has no bits if the function returns nothing.
    Call(FunctionId, Vec<Expr>),
    /// An operation that the runtime provides.
    Intrinsic(Intrinsic, Vec<Expr>),
}

/// Operators on one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum UnaryOp {
    Not,
    Negate,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    SwapBytes,
}

/// Operators on two operands of one width; [`Bits::binary`] defines them.
///
/// The count of a shift or rotation and the exponent of a power are unsigned and of any width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideSigned,
    Remainder,
    RemainderSigned,
    Power,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
    Equal,
    Less,
    LessSigned,
}

impl BinaryOp {
    /// Whether the result is one bit.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::Less | Self::LessSigned)
    }
}

/// Operations that the runtime provides. Addresses have 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// A float operation. It adds to the [`Role::FloatFlags`](crate::Role) storage.
    Float(FloatOp, FloatFormat),
    /// Reads as many bytes as the result has. Operand: the address.
    Load(AccessKind),
    /// Operands: the address and the value. Only a conditional store has a result, of one bit.
    Store(AccessKind),
    /// Operands: two bits for earlier accesses and two for later ones.
    Fence,
    /// Ends the hart's reservation.
    CancelReservation,
    /// Forgets cached translations.
    FlushTranslations,
    /// Keeps the translation under way out of the cache.
    DoNotCacheTranslation,
    /// The 64-bit count of instructions retired before this one.
    RetiredInstructions,
    /// Tells the bus the context that `translate` reads. Only the optimised IR has these.
    AnnounceContext,
    /// One phase of the action of an operand whose family, at this position, is planned on its
    /// own. Operands: the `Parameter`, and a number that pairs the phases. Only the passes see these.
    Unit(usize, Phase),
    /// Parts the phases of such an action. Only the passes see these.
    Barrier,
}

/// Float operations. Where [`FloatOp::rounds`], the first operand is the rounding mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    SquareRoot,
    MultiplyAdd,
    Round,
    /// To this other format.
    Convert(FloatFormat),
    /// From 64 bits.
    FromSigned,
    /// From 64 bits.
    FromUnsigned,
    /// To the width of the result, at most 64.
    ToSigned,
    /// To the width of the result, at most 64.
    ToUnsigned,
    Equal,
    Less,
    LessOrEqual,
    IsNan,
    IsSignalingNan,
}

impl FloatOp {
    /// Whether the operation takes a rounding mode.
    pub fn rounds(self) -> bool {
        self.raises_flags() && !matches!(self, Self::Equal | Self::Less | Self::LessOrEqual)
    }

    /// Whether the operation can add to the flags.
    pub fn raises_flags(self) -> bool {
        !matches!(self, Self::IsNan | Self::IsSignalingNan)
    }
}

impl Expr {
    /// Builds a node as it is. The other constructors fold constants and simplify.
    pub fn new(kind: ExprKind, width: u32) -> Self {
        Self(Arc::new((kind, width)))
    }

    /// The form of this expression.
    pub fn kind(&self) -> &ExprKind {
        &self.0.0
    }

    /// The number of bits in its value.
    pub fn width(&self) -> u32 {
        self.0.1
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<&Bits> {
        match self.kind() {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The direct operands, in order of evaluation.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        use ExprKind::*;
        let (fixed, rest): ([Option<&Expr>; 3], &[Expr]) = match self.kind() {
            Constant(_) | Local(_) | Parameter(_) | Storage(_) | Initial(_) => ([None; 3], &[]),
            Element(_, a, _) | Unary(_, a) | Slice(a, _) | ZeroExtend(a) | SignExtend(a) => {
                ([Some(a), None, None], &[])
            }
            Binary(_, a, b) | DynamicSlice(a, b) | Concat(a, b) => ([Some(a), Some(b), None], &[]),
            Select(a, b, c) => ([Some(a), Some(b), Some(c)], &[]),
            Call(_, arguments) | Intrinsic(_, arguments) => ([None; 3], arguments),
        };
        fixed.into_iter().flatten().chain(rest)
    }

    /// Whether `test` holds for this expression or any part of it.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.operands().any(|operand| operand.any(test))
    }

    /// Calls `visit` on this expression and every part of it.
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        self.operands().for_each(|operand| operand.walk(visit));
    }

    /// Whether it has more than this many nodes, counting a shared part at each use.
    pub fn exceeds(&self, nodes: usize) -> bool {
        let mut seen = 0;
        self.any(&mut |_| {
            seen += 1;
            seen > nodes
        })
    }

    /// Whether evaluating it has no effect and cannot fail.
    pub fn is_pure(&self) -> bool {
        use ExprKind::*;
        !self.any(&mut |part| matches!(part.kind(), Element(..) | Call(..) | Intrinsic(..)))
    }
}

impl From<Bits> for Expr {
    fn from(bits: Bits) -> Self {
        let width = bits.width();
        Self::new(ExprKind::Constant(bits), width)
    }
}

impl From<bool> for Expr {
    fn from(value: bool) -> Self {
        Bits::from(value).into()
    }
}
