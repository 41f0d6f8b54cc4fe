//! How much the front end accepts. Each limit lies far above real use, and the manual lists them.

use nml_ir::{Diagnostic, Span};

/// The most of something that a specification may have.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    /// Completes the sentence "the limit is N ...".
    unit: &'static str,
    /// What is wrong past the limit.
    fault: &'static str,
}

macro_rules! limits {
    ($($name:ident = $most:expr, $unit:literal, $fault:literal;)*) => {$(
        pub const $name: Limit = Limit { most: $most, unit: $unit, fault: $fault };
    )*};
}

limits! {
    SOURCE_BYTES = 1 << 24, "bytes in all files together", "the specification is too large";
    TOKENS = 1 << 20, "tokens after includes and macros", "the specification is too long";
    TOKEN_BYTES = 1 << 13, "bytes", "this name, number or string is too long";
    INCLUDES = 1 << 12, "includes", "too many files are included";
    INCLUDE_DEPTH = 64, "levels", "includes nest too deeply";
    MACRO_DEPTH = 64, "levels", "macros nest too deeply";
    REVISION_TAGS = 1 << 12, "tags", "the list of revisions is too long";
    NESTING = 1000, "levels, where each operator of a chain and each `elif` is one",
        "this is nested too deeply";
    CALL_DEPTH = 128, "levels", "functions or rules use each other too deeply";
    RULE_MEMBERS = 256, "parameters and attributes", "this rule is too large";
    WIDTH = 1 << 12, "bits", "this value is too wide";
    CONSTANT_BITS = 1 << 14, "bits", "this constant is too large";
    EXPONENT_BITS = 64, "bits", "this exponent is too large";
    INDEX_BITS = 64, "bits in an index", "this array is too long";
    ALIAS_SIZE = 256, "operations", "this is too complex for an alias";
    INSTANCES = 1 << 14, "instances", "too many generic functions and rules are instantiated";
    WORK = 1 << 22, "expressions, counting each instance of a generic",
        "the specification is too large to check";
    DIAGNOSTICS = 100, "errors", "there are too many errors to go on";
}

/// The stack on which checking runs. It holds [`NESTING`] levels even without optimisation.
pub const STACK_BYTES: usize = 128 << 20;

impl Limit {
    /// The error for going past this limit.
    pub fn error(self) -> Diagnostic {
        Diagnostic::error(self.fault).help(format!("the limit is {} {}", self.most, self.unit))
    }

    /// The error for going past this limit at `span`.
    pub fn error_at(self, span: Span) -> Diagnostic {
        self.error().at(span, "")
    }
}
