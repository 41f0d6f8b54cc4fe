//! The forms of an expression, and what follows a name: a call, an index or a field.

use nml_ir::{Expr, Piece, Span};

use super::Checker;
use super::meaning::{Choice, Meaning, Members, Term, Ty, Value};
use crate::limits;
use crate::report::{Fallible, count, error, suggest};
use crate::syntax::ast::{self, ExprKind};

impl Checker<'_> {
    pub(super) fn term(&mut self, expr: &ast::Expr) -> Fallible<Term> {
        let span = expr.span;
        let meaning = self.nested(1, span, |this| this.meaning(&expr.kind, span))?;
        // Each use of a long constant copies it.
        match &meaning {
            Meaning::String(text) => self.spend(text.len() / 64, span)?,
            Meaning::Number(number) => {
                self.within(limits::CONSTANT_BITS, number.bits() as usize, span)?;
                self.spend(number.bits() as usize / 128, span)?;
            }
            _ => {}
        }
        Ok(Term { meaning, span })
    }

    pub(super) fn terms(&mut self, exprs: &[ast::Expr]) -> Fallible<Vec<Term>> {
        self.each(exprs, Self::term)
    }

    fn meaning(&mut self, kind: &ExprKind, span: Span) -> Fallible<Meaning> {
        match kind {
            ExprKind::Name(name) => self.lookup(name, span),
            ExprKind::Number(number, _) => Ok(Meaning::Number(number.clone())),
            ExprKind::String(text) => Ok(Meaning::String(text.clone())),
            ExprKind::Unary(op, operand) => {
                let operand = self.term(operand)?;
                self.unary(*op, &operand)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.term(left), self.term(right));
                self.binary(*op, &left?, &right?)
            }
            ExprKind::Concat(high, low) => self.concat(high, low, span).map(Meaning::Value),
            ExprKind::Repeat(times, part) => self.repeat(times, part, span).map(Meaning::Value),
            ExprKind::Slice(whole, first, second) => self
                .slice(whole, first, second.as_ref())
                .map(Meaning::Value),
            ExprKind::If(arms, otherwise) => {
                self.nested(arms.len() - 1, span, |this| this.choice(arms, otherwise))
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, span),
            ExprKind::Index(base, arguments) => self.index(base, arguments, span),
            ExprKind::Field(base, name) => self.field(base, name),
            ExprKind::Range(..) => self.fail_at(
                span,
                "a range of elements can only be the target of an alias",
            ),
            ExprKind::TooDeep => self.fail(limits::NESTING.error_at(span)),
        }
    }

    fn choice(
        &mut self,
        arms: &[(ast::Expr, ast::Expr)],
        otherwise: &ast::Expr,
    ) -> Fallible<Meaning> {
        let arms = self.each(arms, |this, (condition, arm)| {
            let condition = this.term(condition).and_then(|term| this.condition(&term));
            Ok((this.term(arm)?, condition?))
        });
        let mut rest = self.term(otherwise)?;
        let arms = arms?;
        let is_typed = arms
            .iter()
            .map(|(arm, _)| arm)
            .chain([&rest])
            .any(|arm| self.own_type(arm).is_some());
        for (then, condition) in arms.into_iter().rev() {
            rest = match condition.as_constant() {
                // Typed arms must agree even where the condition is known.
                Some(holds) if !is_typed => {
                    if holds.is_zero() {
                        rest
                    } else {
                        then
                    }
                }
                _ => {
                    let (span, ty) = (then.span, self.own_type(&then).or(self.own_type(&rest)));
                    let choice = Choice {
                        condition,
                        then,
                        otherwise: rest,
                        ty,
                    };
                    Term {
                        meaning: Meaning::Choice(choice.into()),
                        span,
                    }
                }
            };
        }
        Ok(rest.meaning)
    }

    fn call(
        &mut self,
        callee: &ast::Expr,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Fallible<Meaning> {
        let (callee_term, arguments) = (self.term(callee), self.terms(arguments));
        let (callee_term, arguments) = (callee_term?, arguments?);
        // An op may be named `exception` too, but it takes no string.
        if let (
            ExprKind::Name(name),
            [
                Term {
                    meaning: Meaning::String(text),
                    span,
                },
            ],
        ) = (&*callee.kind, &arguments[..])
            && &**name == "exception"
        {
            return Ok(self.dialect_raise(text, *span));
        }
        match callee_term.meaning {
            Meaning::Builtin(builtin) => builtin.call(self, &arguments, span),
            Meaning::Function(function) => self.call_function(function, &arguments, span),
            Meaning::Rule(rule) => self.instance(rule, &arguments, span),
            Meaning::Exception(_) => self.fail_at(span, "an exception is thrown with `raise`"),
            Meaning::Type(_) => self.fail(
                self.mismatch("a function or a rule", &callee_term)
                    .help("convert a value with `coerce(T, x)`"),
            ),
            _ => self.expected("a function or a rule", &callee_term),
        }
    }

    /// Requires as many arguments as the callee, declared at `declared`, has parameters.
    pub(super) fn require_arity(
        &mut self,
        wanted: usize,
        found: usize,
        declared: Span,
        span: Span,
    ) -> Fallible<()> {
        if wanted == found {
            return Ok(());
        }
        let message = format!(
            "expected {}, found {found}",
            count(wanted as u64, "argument")
        );
        self.fail(error(span, message).also(declared, "declared here"))
    }

    /// Arguments that are passed by value, each of exactly its parameter's type.
    pub(super) fn by_value(
        &mut self,
        types: &[Ty],
        arguments: &[Term],
        declared: Span,
        span: Span,
    ) -> Fallible<Vec<Expr>> {
        self.require_arity(types.len(), arguments.len(), declared, span)?;
        self.each(arguments.iter().zip(types), |this, (argument, &ty)| {
            Ok(this.value_as(argument, ty)?.expr)
        })
    }

    fn index(
        &mut self,
        base: &ast::Expr,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Fallible<Meaning> {
        let (base, arguments) = (self.term(base), self.terms(arguments));
        let (base, arguments) = (base?, arguments?);
        match (&base.meaning, &arguments[..]) {
            (Meaning::Generic(generic), _) => self.instantiate(*generic, &arguments, span),
            (Meaning::Storage(view), [index]) => {
                self.element(*view, index, span).map(Meaning::Value)
            }
            (
                &Meaning::Type(
                    ty @ Ty {
                        members: Members::Enumeration(table),
                        ..
                    },
                ),
                [value],
            ) => {
                let value = self.value_as(value, ty)?;
                Ok(Meaning::Text(vec![Piece::Name(table, value.expr)]))
            }
            (
                Meaning::Storage(_)
                | Meaning::Type(Ty {
                    members: Members::Enumeration(_),
                    ..
                }),
                _,
            ) => self.fail_at(span, format!("expected 1 index, found {}", arguments.len())),
            _ => {
                let fault = self.mismatch("an array, an enumeration or a generic", &base);
                self.fail(match self.own_type(&base) {
                    Some(_) => fault.help("a bit of a value is written `x<3>`"),
                    None => fault,
                })
            }
        }
    }

    fn field(&mut self, base: &ast::Expr, name: &ast::Name) -> Fallible<Meaning> {
        let base = self.term(base)?;
        let mut known = Vec::new();
        let mut what = "field";
        if let Meaning::Instance(instance, rule) = &base.meaning {
            if let Some(meaning) = self.rule_member(instance, *rule, name)? {
                return Ok(meaning);
            }
            known = self.rule_member_names(*rule);
            what = "attribute or parameter";
        }
        if let Meaning::Type(
            ty @ Ty {
                members: Members::Enumeration(id),
                ..
            },
        ) = base.meaning
        {
            let members = &self.enumerations[id.0];
            if let Some(value) = members.get(&name.text) {
                return Ok(Meaning::computed(value.clone().into(), ty));
            }
            known.extend(members.keys().map(|name| name.to_string()));
            what = "member";
        }
        if let Some(Ty {
            members: Members::Structure(id),
            ..
        }) = self.own_type(&base)
        {
            if let Some(&(low, ty)) = self.structures[id].get(&name.text) {
                let Value { expr, place, .. } = self.value(&base)?;
                return Ok(Meaning::Value(Value {
                    expr: expr.slice(low, ty.width()),
                    ty,
                    place,
                }));
            }
            known.extend(self.structures[id].keys().map(|name| name.to_string()));
        }

        self.spend(known.len() / 8, name.span)?;
        let mut fault = error(name.span, format!("there is no {what} `{name}`"));
        if known.is_empty() {
            fault = fault.also(base.span, format!("this is {}", base.meaning.describe()));
        }
        if let Meaning::Rule(_) = base.meaning {
            fault = fault.help(format!(
                "give the rule its arguments first, as in `rule().{name}`"
            ));
        }
        self.fail(suggest(fault, &name.text, known.iter().map(String::as_str)))
    }
}
