//! The syntax tree. Types, instances and calls of built-ins are all expressions here.

use std::fmt;
use std::rc::Rc;

use nml_ir::Span;
use num_bigint::BigInt;

use crate::limits;

/// From the start of `first` to the end of `last`, or just `first` if a directive parts them.
pub fn join(first: Span, last: Span) -> Span {
    if first.file == last.file && first.start <= last.start {
        Span {
            end: last.end,
            ..first
        }
    } else {
        first
    }
}

pub struct Name {
    pub text: Rc<str>,
    pub span: Span,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub struct Declaration {
    pub name: Name,
    pub kind: DeclarationKind,
    pub doc: String,
    /// False under an `@rev` that is not active.
    pub is_active: bool,
}

pub enum DeclarationKind {
    Let(Expr),
    Type(Expr),
    Struct(Vec<Parameter>),
    Enum(Expr, Vec<Member>),
    /// The type and the default.
    Config(Expr, Expr),
    Storage(Storage),
    Function(Function),
    Hook(Function),
    Exception(Vec<Parameter>, Vec<Attribute>),
    AndRule(RuleHead, AndRule),
    /// The constant parameters and the alternatives.
    OrRule(RuleHead, Vec<Name>, Vec<Expr>),
    /// `|=`.
    Extension(RuleHead, Vec<Expr>),
    /// The type of a word, and the items.
    Layout(Expr, Vec<(LayoutItem, Span)>),
}

pub enum LayoutItem {
    Field(Field),
    Padding,
    Boundary(Expr),
}

/// A field of a layout.
pub struct Field {
    pub name: Name,
    pub doc: String,
    pub elements: Option<Expr>,
    pub ty: Expr,
    pub default: Option<Expr>,
    pub presence: Presence,
}

pub enum Presence {
    Always,
    Times(Expr),
    Spare,
}

/// A parameter, or a field of a structure.
pub struct Parameter {
    pub name: Name,
    pub ty: Expr,
}

pub struct Member {
    pub name: Name,
    pub value: Option<Expr>,
}

pub struct Storage {
    pub class: StorageClass,
    pub is_shared: bool,
    pub length: Option<Expr>,
    pub ty: Expr,
    pub alias: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StorageClass {
    Memory,
    Register,
    Context,
    Variable,
}

pub struct Function {
    pub is_cold: bool,
    pub generics: Vec<Name>,
    pub parameters: Vec<Parameter>,
    pub result: Option<Expr>,
    pub body: Definition,
}

/// What a function or an attribute is defined as.
pub enum Definition {
    Expr(Expr),
    Block(Vec<Stmt>),
}

#[derive(Clone, Copy, Default)]
pub struct RuleHead {
    pub is_mode: bool,
    /// Whether it is a `pseudo op`, an `alias op` or a `label mode`.
    pub is_pseudo: bool,
    pub is_alias: bool,
    pub is_internal: bool,
}

pub struct AndRule {
    pub generics: Vec<Name>,
    pub parameters: Vec<Parameter>,
    pub value: Option<Expr>,
    pub attributes: Rc<[Attribute]>,
}

pub struct Attribute {
    pub name: Name,
    /// The `value` of `set(value)`.
    pub parameter: Option<Name>,
    pub definition: Definition,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
    height: usize,
}

pub enum StmtKind {
    Local {
        is_mutable: bool,
        name: Name,
        ty: Option<Expr>,
        value: Expr,
    },
    Assign(Expr, Expr),
    DeferAssign(Expr, Expr),
    DeferCall(Expr),
    Expr(Expr),
    If(Vec<(Expr, Vec<Stmt>)>, Vec<Stmt>),
    For {
        counter: Name,
        first: Expr,
        last: Expr,
        body: Vec<Stmt>,
    },
    Return(Option<Expr>),
    Raise(Name, Vec<Expr>),
}

impl Stmt {
    /// A statement, or an expression that is too deep in place of one that nests too deeply.
    pub fn new(kind: StmtKind, span: Span) -> Self {
        let height_of = |block: &[Self]| block.iter().map(|inner| inner.height).max().unwrap_or(0);
        let height = 1 + match &kind {
            StmtKind::If(arms, otherwise) => {
                let blocks = arms.iter().map(|(_, block)| height_of(block));
                blocks.fold(height_of(otherwise), usize::max)
            }
            StmtKind::For { body, .. } => height_of(body),
            _ => 0,
        };
        if height > limits::NESTING.most {
            return Self::new(StmtKind::Expr(Expr::new(ExprKind::TooDeep, span)), span);
        }
        Self { kind, span, height }
    }
}

pub struct Expr {
    pub kind: Box<ExprKind>,
    pub span: Span,
    height: usize,
}

pub enum ExprKind {
    Name(Rc<str>),
    /// A number, with the width of its digits if it is binary or hexadecimal.
    Number(BigInt, Option<usize>),
    String(Rc<str>),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, Expr, Expr),
    Concat(Expr, Expr),
    /// `{count}value`.
    Repeat(Expr, Expr),
    If(Vec<(Expr, Expr)>, Expr),
    Call(Expr, Vec<Expr>),
    /// An index, or the arguments of a generic.
    Index(Expr, Vec<Expr>),
    /// `array[first..last]`.
    Range(Expr, Expr, Expr),
    Slice(Expr, Expr, Option<Expr>),
    Field(Expr, Name),
    /// Replaces a tree so deep that even dropping it could overflow the stack.
    TooDeep,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        use ExprKind::*;
        let taller = |height: usize, operand: &Self| height.max(operand.height);
        let height = 1 + match &kind {
            Name(_) | Number(..) | String(_) | TooDeep => 0,
            Unary(_, a) | Field(a, _) => a.height,
            Binary(_, a, b) | Concat(a, b) | Repeat(a, b) => taller(a.height, b),
            Range(a, b, c) => [b, c].into_iter().fold(a.height, taller),
            Slice(a, b, c) => c.iter().fold(taller(a.height, b), taller),
            Call(a, rest) | Index(a, rest) => rest.iter().fold(a.height, taller),
            If(arms, a) => arms.iter().flat_map(|(b, c)| [b, c]).fold(a.height, taller),
        };
        if height > limits::NESTING.most {
            return Self::new(TooDeep, span);
        }
        Self {
            kind: kind.into(),
            span,
            height,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Invert,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    OrElse,
    AndAlso,
    Or,
    Xor,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    RotateLeft,
    RotateRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}
