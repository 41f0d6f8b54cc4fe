//! Arithmetic on untyped constants, which have no width.

use nml_ir::Span;
use num_bigint::BigInt;
use num_traits::{Euclid, Signed, ToPrimitive, Zero};

use super::Checker;
use super::meaning::Meaning;
use crate::limits;
use crate::report::{Fallible, error};
use crate::syntax::ast::BinaryOp;

impl Checker<'_> {
    /// Applies an operator to two constants, of which `b` stands at `span`.
    pub(super) fn fold_numbers(
        &mut self,
        op: BinaryOp,
        a: &BigInt,
        b: &BigInt,
        span: Span,
    ) -> Fallible<Meaning> {
        use BinaryOp::*;
        let holds = |holds: bool| Ok(Meaning::condition(holds.into()));
        let count = b.to_usize().unwrap_or(usize::MAX);
        let bits = a.bits() as usize;
        Ok(Meaning::Number(match op {
            Equal => return holds(a == b),
            NotEqual => return holds(a != b),
            Less => return holds(a < b),
            LessOrEqual => return holds(a <= b),
            Greater => return holds(a > b),
            GreaterOrEqual => return holds(a >= b),
            OrElse | AndAlso | RotateLeft | RotateRight => {
                let fault = error(span, "this operator needs a typed operand");
                return self
                    .fail(fault.help("give the left one a type, as in `coerce(card(8), ..)`"));
            }
            Divide | Remainder if b.is_zero() => {
                return self.fail_at(span, "division of a constant by zero");
            }
            ShiftLeft | ShiftRight | Power if b.is_negative() => return self.negative_count(span),
            Or => a | b,
            Xor => a ^ b,
            And => a & b,
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide => a / b,
            // Unlike the quotient, and unlike a typed remainder, this one is never negative.
            Remainder => a.rem_euclid(b),
            ShiftRight => a >> count.min(bits),
            ShiftLeft => {
                self.within(limits::CONSTANT_BITS, count.saturating_add(bits), span)?;
                a << count
            }
            Power => {
                self.within(
                    limits::CONSTANT_BITS,
                    count.saturating_mul(bits.max(2) - 1),
                    span,
                )?;
                a.pow(count as u32)
            }
        }))
    }

    pub(super) fn negative_count<T>(&mut self, span: Span) -> Fallible<T> {
        self.fail_at(span, "a shift count or an exponent cannot be negative")
    }
}
