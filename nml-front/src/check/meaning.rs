//! What an expression can stand for, and the types of values.

use std::rc::Rc;

use nml_ir::{
    EnumId, ExceptionId, Expr, FloatFormat, FunctionId, Instance, RuleId, Span, StmtKind, Text,
    Type,
};
use num_bigint::BigInt;

use super::builtins::Builtin;

/// The float formats, with the bits of their fraction and exponent.
pub const FLOAT_FORMATS: [(FloatFormat, u32, u32); 5] = [
    (FloatFormat::F16, 10, 5),
    (FloatFormat::F32, 23, 8),
    (FloatFormat::F64, 52, 11),
    (FloatFormat::F80, 64, 15),
    (FloatFormat::F128, 112, 15),
];

/// A type. Only `kind` counts when types are compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty {
    pub kind: Type,
    pub members: Members,
}

/// What may follow a type, or a value of it, after a dot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Members {
    None,
    Structure(usize),
    Enumeration(EnumId),
}

impl Ty {
    pub fn integer(width: u32, is_signed: bool) -> Self {
        if is_signed {
            Type::Int(width)
        } else {
            Type::Card(width)
        }
        .into()
    }

    pub fn width(self) -> u32 {
        self.kind.width()
    }

    pub fn is_signed(self) -> bool {
        matches!(self.kind, Type::Int(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Type::Int(_) | Type::Card(_))
    }

    pub fn float_format(self) -> Option<FloatFormat> {
        match self.kind {
            Type::Float(format) => Some(format),
            _ => None,
        }
    }
}

impl From<Type> for Ty {
    fn from(kind: Type) -> Self {
        Self {
            kind,
            members: Members::None,
        }
    }
}

impl std::fmt::Display for Ty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            Type::Bool => f.write_str("bool"),
            Type::Card(width) => write!(f, "card({width})"),
            Type::Int(width) => write!(f, "int({width})"),
            Type::Float(format) => {
                let mut matching = FLOAT_FORMATS.iter().filter(|(known, ..)| *known == format);
                matching.try_for_each(|(_, fraction, exponent)| {
                    write!(f, "float({fraction}, {exponent})")
                })
            }
        }
    }
}

/// A typed expression.
#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub ty: Ty,
    pub place: Place,
}

/// Whether a value can be assigned. The text decides: `x + 0` folds to `x`, but is no location.
#[derive(Clone)]
pub enum Place {
    /// It cannot, for this reason.
    ReadOnly(&'static str),
    /// It can, if all of these modes can.
    Location(Vec<RuleId>),
}

impl Place {
    pub const COMPUTED: Self = Self::ReadOnly("it is a computed value, not a location");
    pub const PLAIN: Self = Self::Location(Vec::new());

    /// The place of a value that is made of two others.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Location(mut modes), Self::Location(mut more)) => {
                modes.append(&mut more);
                Self::Location(modes)
            }
            (Self::ReadOnly(reason), _) | (_, Self::ReadOnly(reason)) => Self::ReadOnly(reason),
        }
    }
}

impl Value {
    pub fn computed(expr: Expr, ty: impl Into<Ty>) -> Self {
        Self {
            expr,
            ty: ty.into(),
            place: Place::COMPUTED,
        }
    }
}

/// What a name or an expression stands for.
#[derive(Clone)]
pub enum Meaning {
    /// An untyped constant.
    Number(BigInt),
    Value(Value),
    /// An `if` expression. What its arms become depends on where it is used.
    Choice(Rc<Choice>),
    String(Rc<str>),
    Text(Text),
    Type(Ty),
    /// A storage or an alias, by its position among the views.
    Storage(usize),
    Function(FunctionId),
    Exception(ExceptionId),
    Rule(RuleId),
    /// A function or rule that has not been given its constant parameters.
    Generic(usize),
    Builtin(&'static Builtin),
    /// A mode or op parameter, or a rule applied to arguments.
    Instance(Instance, RuleId),
    /// Something that is done for its effect and has no value.
    Statement(StmtKind),
}

/// A meaning and the text that has it.
#[derive(Clone)]
pub struct Term {
    pub meaning: Meaning,
    pub span: Span,
}

/// One condition of an `if` expression with its two arms.
pub struct Choice {
    pub condition: Expr,
    pub then: Term,
    pub otherwise: Term,
    /// The type of the first arm that has one.
    pub ty: Option<Ty>,
}

impl Meaning {
    pub fn computed(expr: Expr, ty: impl Into<Ty>) -> Self {
        Self::Value(Value::computed(expr, ty))
    }

    pub fn condition(expr: Expr) -> Self {
        Self::computed(expr, Type::Bool)
    }

    /// The number that an untyped or typed integer constant stands for.
    pub fn as_integer(&self) -> Option<BigInt> {
        match self {
            Self::Number(number) => Some(number.clone()),
            Self::Value(Value { expr, ty, .. }) if ty.is_integer() => {
                let bits = expr.as_constant()?;
                Some(if ty.is_signed() {
                    bits.signed()
                } else {
                    bits.unsigned().clone().into()
                })
            }
            _ => None,
        }
    }

    /// What sort of thing this is, for a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Number(_) => "an untyped constant",
            Self::Value(value) => return format!("a value of type `{}`", value.ty),
            Self::Choice(_) => "an `if` expression",
            Self::String(_) => "a string",
            Self::Text(_) => "formatted text",
            Self::Type(_) => "a type",
            Self::Storage(_) => "a storage",
            Self::Function(_) | Self::Builtin(_) => "a function",
            Self::Exception(_) => "an exception",
            Self::Rule(_) => "a rule",
            Self::Generic(_) => "a generic without its arguments in `[..]`",
            Self::Instance(Instance::Parameter(_), _) => "an operand",
            Self::Instance(Instance::New(..), _) => "an instance of a rule",
            Self::Statement(_) => "something that has no value",
        }
        .into()
    }
}
