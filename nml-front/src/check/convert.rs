//! Turns a term into what its context needs: a value of some type, a condition, a type, a constant.

use std::cmp::Reverse;

use nml_ir::{BinaryOp, Bits, Diagnostic, Expr, ExprKind, Instance, Span, Type};
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use super::Checker;
use super::meaning::{Meaning, Members, Place, Term, Ty, Value};
use super::scope::Purpose;
use crate::limits;
use crate::report::{Fallible, count, error};
use crate::syntax::ast;

/// Whether `width` bits hold a number, as either a signed or an unsigned one.
pub fn fits(number: &BigInt, width: u32) -> bool {
    match number.sign() {
        Sign::Minus => (!number).bits() < width.into(),
        _ => number.bits() <= width.into(),
    }
}

/// The value of a typed constant that converts to other types, as any but an enumeration's does.
fn adaptable_constant(term: &Term) -> Option<BigInt> {
    match &term.meaning {
        Meaning::Value(value) if value.ty.members == Members::None => term.meaning.as_integer(),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn mismatch(&self, what: &str, found: &Term) -> Diagnostic {
        error(
            found.span,
            format!("expected {what}, found {}", found.meaning.describe()),
        )
    }

    pub(super) fn expected<T>(&mut self, what: &str, found: &Term) -> Fallible<T> {
        self.fail(self.mismatch(what, found))
    }

    /// The type that a term has by itself.
    pub(super) fn own_type(&self, term: &Term) -> Option<Ty> {
        match &term.meaning {
            Meaning::Value(value) => Some(value.ty),
            Meaning::Choice(choice) => choice.ty,
            Meaning::Storage(view) => Some(self.views[*view].ty),
            Meaning::Instance(Instance::Parameter(_), rule) => self.rule_facts[rule.0].ty,
            _ => None,
        }
    }

    pub(super) fn is_elastic(&self, term: &Term) -> bool {
        matches!(term.meaning, Meaning::Storage(view) if self.views[view].is_elastic)
    }

    /// A term as a value of its own type.
    pub(super) fn value(&mut self, term: &Term) -> Fallible<Value> {
        match (&term.meaning, self.own_type(term)) {
            (Meaning::Value(value), _) => Ok(value.clone()),
            (Meaning::Storage(view), _) => Ok(self.fixed_element(*view, 0, term.span)),
            (Meaning::Choice(_), Some(ty)) => self.value_as(term, ty),
            (Meaning::Instance(_, mode), Some(_))
                if self.frame.purpose == Purpose::Guard && self.rule_facts[mode.0].reads_state =>
            {
                self.fail(
                    error(
                        term.span,
                        "a guard cannot use the value of a mode that reads storage",
                    )
                    .help("it can use the mode's parameters, as in `rd.i`"),
                )
            }
            (Meaning::Instance(Instance::Parameter(path), mode), Some(ty)) => Ok(Value {
                expr: Expr::new(ExprKind::Parameter(path.clone()), ty.width()),
                ty,
                place: Place::Location(vec![*mode]),
            }),
            (Meaning::Instance(Instance::Parameter(_), rule), None) => {
                let name = &self.spec[*rule].declaration.name;
                self.fail_at(
                    term.span,
                    format!("this operand is a `{name}`, which has no value"),
                )
            }
            (Meaning::Number(_) | Meaning::Choice(_), _) => self.fail(
                error(term.span, "this constant needs a type")
                    .help("give it one, as in `coerce(card(8), ..)`"),
            ),
            _ => self.expected("a value", term),
        }
    }

    /// A term as a value of exactly this type. Only constants are converted.
    pub(super) fn value_as(&mut self, term: &Term, ty: Ty) -> Fallible<Value> {
        match &term.meaning {
            Meaning::Number(number) => {
                Ok(Value::computed(self.truncate(number, ty, term.span), ty))
            }
            Meaning::Choice(choice) => {
                let then = self.value_as(&choice.then, ty);
                let (otherwise, then) = (self.value_as(&choice.otherwise, ty)?, then?);
                let expr = choice.condition.select(&then.expr, &otherwise.expr);
                Ok(Value {
                    expr,
                    ty,
                    place: then.place.and(otherwise.place),
                })
            }
            _ => {
                let value = self.value(term)?;
                if value.ty.kind == ty.kind {
                    Ok(value)
                } else if let Some(number) =
                    adaptable_constant(term).filter(|_| ty.kind != Type::Bool)
                {
                    Ok(Value::computed(self.truncate(&number, ty, term.span), ty))
                } else if self.is_elastic(term) && ty.is_integer() {
                    Ok(Value::computed(value.expr.zero_extend(ty.width()), ty))
                } else {
                    let fault = error(term.span, format!("expected `{ty}`, found `{}`", value.ty));
                    self.fail(fault.help(conversion_hint(value.ty, ty)))
                }
            }
        }
    }

    /// A term as the bits to assign to something of this type, whose width alone must match.
    pub(super) fn assigned(&mut self, term: &Term, ty: Ty) -> Fallible<Expr> {
        match self.own_type(term) {
            Some(own) if own.width() == ty.width() => Ok(self.value(term)?.expr),
            Some(own) if !self.is_elastic(term) && adaptable_constant(term).is_none() => {
                let message = format!(
                    "expected {}, found {}",
                    count(ty.width(), "bit"),
                    own.width()
                );
                self.fail(error(term.span, message).help(conversion_hint(own, ty)))
            }
            _ => Ok(self.value_as(term, ty)?.expr),
        }
    }

    fn truncate(&mut self, number: &BigInt, ty: Ty, span: Span) -> Expr {
        let bits = Bits::from_signed(ty.width(), number);
        if !fits(number, ty.width()) {
            let warning = Diagnostic::warning(format!("this constant loses bits in `{ty}`"))
                .at(span, format!("{number:#x} becomes {:#x}", bits.unsigned()))
                .help("if that is meant, say so with `coerce`");
            self.report(warning);
        }
        bits.into()
    }

    /// The type in which operands meet: that of the first which is not free to adapt.
    pub(super) fn common_type(&mut self, operands: &[&Term]) -> Fallible<Ty> {
        let typed = operands.iter().filter_map(|term| {
            let ty = self.own_type(term)?;
            // Among constants the widest type wins.
            let as_constant = adaptable_constant(term).map(|_| Reverse(ty.width()));
            Some(((as_constant, self.is_elastic(term)), ty))
        });
        match typed.min_by_key(|&(readiness_to_adapt, _)| readiness_to_adapt) {
            Some((_, ty)) => Ok(ty),
            None => {
                let culprit = operands
                    .iter()
                    .find(|term| !matches!(term.meaning, Meaning::Number(_)));
                Ok(self.value(culprit.unwrap_or(&operands[0]))?.ty)
            }
        }
    }

    pub(super) fn integer(&mut self, term: &Term) -> Fallible<Value> {
        let value = self.value(term)?;
        self.require_integer(value.ty, term.span)?;
        Ok(value)
    }

    pub(super) fn require_integer(&mut self, ty: Ty, span: Span) -> Fallible<()> {
        if ty.is_integer() {
            return Ok(());
        }
        let fault = error(span, format!("expected an integer, found `{ty}`"));
        self.fail(fault.help(match ty.kind {
            Type::Bool => "conditions combine with `&&`, `||` and `!`",
            _ => "`cast` gives the bits of a float, and `float_to_int` its value",
        }))
    }

    /// An index, a count or an address. An untyped one gets 64 bits.
    pub(super) fn unsigned_operand(&mut self, term: &Term) -> Fallible<Expr> {
        Ok(match self.own_type(term) {
            Some(_) => self.integer(term)?.expr,
            None => self.value_as(term, Type::Card(64).into())?.expr,
        })
    }

    /// An operand of `&&`, `||` or `!`.
    pub(super) fn boolean(&mut self, term: &Term) -> Fallible<Expr> {
        if self.own_type(term).is_none() {
            return self.expected("a condition", term);
        }
        Ok(self.value_as(term, Type::Bool.into())?.expr)
    }

    /// The condition of an `if`, a guard or an assertion, where an integer is compared with zero.
    pub(super) fn condition(&mut self, term: &Term) -> Fallible<Expr> {
        if self.own_type(term).is_some_and(Ty::is_integer) {
            let value = self.value(term)?.expr;
            return Ok(value
                .binary(BinaryOp::Equal, &Expr::constant(value.width(), 0))
                .not());
        }
        self.boolean(term)
    }

    pub(super) fn ty(&mut self, expr: &ast::Expr) -> Fallible<Ty> {
        let term = self.term(expr)?;
        self.as_type(&term)
    }

    pub(super) fn as_type(&mut self, term: &Term) -> Fallible<Ty> {
        match term.meaning {
            Meaning::Type(ty) => Ok(ty),
            _ => self.expected("a type", term),
        }
    }

    pub(super) fn integer_type(&mut self, term: &Term) -> Fallible<Ty> {
        let ty = self.as_type(term)?;
        if !ty.is_integer() {
            return self.fail_at(term.span, format!("expected an integer type, found `{ty}`"));
        }
        Ok(ty)
    }

    /// A term as a number, a string or a typed constant, if it is one.
    pub(super) fn as_constant(&mut self, term: &Term) -> Fallible<Option<Meaning>> {
        Ok(match &term.meaning {
            Meaning::Number(_) | Meaning::String(_) => Some(term.meaning.clone()),
            Meaning::Value(_) | Meaning::Choice(_) if self.own_type(term).is_some() => {
                let Value { expr, ty, .. } = self.value(term)?;
                let place = Place::ReadOnly("it is a constant");
                expr.as_constant()
                    .is_some()
                    .then_some(Meaning::Value(Value { expr, ty, place }))
            }
            _ => None,
        })
    }

    pub(super) fn integer_constant(&mut self, term: &Term) -> Fallible<BigInt> {
        match self
            .as_constant(term)?
            .and_then(|constant| constant.as_integer())
        {
            Some(number) => Ok(number),
            None => self.expected("an integer constant", term),
        }
    }

    pub(super) fn string(&mut self, term: &Term) -> Fallible<String> {
        match &term.meaning {
            Meaning::String(text) => Ok(text.to_string()),
            _ => self.expected("a string", term),
        }
    }

    /// A constant that is at least 1, or the largest `usize` if it is larger than that.
    pub(super) fn positive_constant(&mut self, term: &Term, what: &str) -> Fallible<usize> {
        let number = self.integer_constant(term)?;
        if number.sign() != Sign::Plus {
            return self.fail_at(
                term.span,
                format!("{what} must be at least 1, but this is {number}"),
            );
        }
        Ok(number.to_usize().unwrap_or(usize::MAX))
    }

    pub(super) fn checked_width(&mut self, width: usize, span: Span) -> Fallible<u32> {
        self.within(limits::WIDTH, width, span)?;
        Ok(width as u32)
    }
}

/// How to turn a value of one type into one of another.
fn conversion_hint(from: Ty, to: Ty) -> String {
    match (from.kind, to.kind) {
        (_, Type::Bool) => "compare it to get a condition, as in `x != 0`".into(),
        (Type::Float(_), Type::Float(_)) => format!("convert it with `float_to_float({to}, ..)`"),
        (Type::Float(_), _) => "`cast` keeps its bits, and `float_to_int` keeps its value".into(),
        (_, Type::Float(_)) => "`cast` keeps its bits, and `int_to_float` keeps its value".into(),
        _ if from.width() < to.width() => {
            format!("widen it with `zero_extend({to}, ..)` or `sign_extend({to}, ..)`")
        }
        _ if from.width() > to.width() => {
            format!("take a slice, or truncate it with `coerce({to}, ..)`")
        }
        _ => format!("keep its bits with `cast({to}, ..)`"),
    }
}
