//! Statements, and the formatted text of `syntax` and `image`.

use crate::{EnumId, ExceptionId, Expr, FunctionId, LocalId, Path, RuleId, Span};

/// Statements with the locals that they use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body {
    /// Indexed by [`LocalId`]. The parameters of a function, a handler or a setter come first.
    pub locals: Vec<Local>,
    /// What to do, in order.
    pub statements: Vec<Stmt>,
}

/// A variable that lives as long as one run of a [`Body`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    /// Its name in the text, which need not be unique.
    pub name: String,
    /// Its number of bits.
    pub width: u32,
}

/// A statement and where it was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The forms of a statement.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StmtKind {
    /// Declares a local, to the end of the enclosing block, and gives it its first value.
    Let(LocalId, Expr),
    /// Declares a local that is assigned once before it is read. Only the optimised IR has these.
    Declare(LocalId),
    /// Evaluates the value (the second), then the indices of the location (the first), and writes.
    Assign(Expr, Expr),
    /// Evaluates a call or an intrinsic for its effect.
    Evaluate(Expr),
    /// As `Assign`, but the write waits until the root's action has ended.
    DeferAssign(Expr, Expr),
    /// Evaluates the arguments, and calls the function when the root's action has ended.
    DeferCall(FunctionId, Vec<Expr>),
    /// Condition, then, else.
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Runs `body` with the 32-bit `counter` at each value from `first` to `last`, up or down.
    #[allow(missing_docs)]
    For {
        counter: LocalId,
        first: u32,
        last: u32,
        body: Vec<Stmt>,
    },
    /// Leaves the function.
    Return(Option<Expr>),
    /// Runs the named block attribute of a rule instance. An `action` runs `init` first. A rule
    /// that lacks the attribute does nothing.
    Run(Instance, String),
    /// Abandons the instruction and runs the exception's handler on these values.
    Raise(ExceptionId, Vec<Expr>),
    /// Stops the run for this reason: `halt`, `unpredicted` or `undefined`.
    Halt(String),
    /// A claim, with an optional message. Executors do not check it.
    Assert(Expr, Option<String>),
    /// Names the path through this point.
    Mark(String),
    /// A message for whoever debugs the specification. Executors do not print it.
    Trace(Text),
}

/// A rule with its operands, as named inside another rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instance {
    /// A mode or op parameter. The empty path is the enclosing rule itself.
    Parameter(Path),
    /// An AND-rule applied to arguments.
    New(RuleId, Vec<Argument>),
}

/// An argument of [`Instance::New`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A copy of a value.
    Value(Expr),
    /// A location. Its indices are evaluated once; the callee reads and writes it in place.
    Reference(Expr),
    /// A mode or an op.
    Instance(Instance),
}

/// Formatted text. In an image it consists of the digits 0 and 1 only.
pub type Text = Vec<Piece>;

/// A part of a [`Text`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// Text as it stands.
    Literal(String),
    /// A number. In an image the style is always binary at full width.
    Number(Expr, NumberStyle),
    /// The name of a member of an enumeration, or the value as `0x..` if there is none.
    Name(EnumId, Expr),
    /// A branch target, as a signed 64-bit offset from the instruction's address.
    Target(Expr),
    /// The syntax of an instance, after running its `init`.
    Syntax(Instance),
    /// The image of an instance, after running its `init`.
    Image(Instance),
    /// Condition, then, else.
    If(Expr, Text, Text),
}

/// How a number is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberStyle {
    /// The digits to use.
    pub radix: Radix,
    /// The least number of characters.
    pub width: usize,
    /// Whether to pad with zeros, not spaces.
    pub zero_padded: bool,
}

/// The digits of a printed number. Only `SignedDecimal` can print a minus sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Radix {
    Binary,
    Decimal,
    SignedDecimal,
    LowerHex,
    UpperHex,
}
