//! The typed bit-vector IR of nML, its passes and a plain evaluator.
//!
//! There are two levels. The checked level is a [`Spec`]: it keeps the rules, calls and source
//! positions of the text. The optimised level is derived from it for executors. Both are made of
//! the same [`Expr`] and [`Stmt`], so one printer and one evaluator serve them.

mod bits;
mod diagnostic;
pub mod eval;
mod expr;
mod fold;
pub mod lower;
pub mod review;
mod spec;
mod stmt;
mod visit;

pub use bits::Bits;
pub use diagnostic::{Diagnostic, Label, Severity};
pub use expr::*;
pub use spec::*;
pub use stmt::*;
