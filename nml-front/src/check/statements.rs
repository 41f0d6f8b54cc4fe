//! Statements and blocks.

use nml_ir::{Expr, ExprKind, Instance, Span, Stmt, StmtKind, Type};
use num_traits::ToPrimitive;

use super::Checker;
use super::effects::{Effect, reaches_local};
use super::meaning::{Meaning, Place, Term};
use super::scope::Purpose;
use crate::report::{Fallible, error};
use crate::syntax::ast;

impl Checker<'_> {
    pub(super) fn block(&mut self, statements: &[ast::Stmt]) -> Fallible<Vec<Stmt>> {
        let lists = self.in_block(|this| {
            this.each(statements, |this, statement| {
                this.nested(1, statement.span, |this| this.statement(statement))
            })
        });
        Ok(lists?.into_iter().flatten().collect())
    }

    /// What a statement becomes, which after folding may be none or several.
    fn statement(&mut self, statement: &ast::Stmt) -> Fallible<Vec<Stmt>> {
        let span = statement.span;
        let kind = match &statement.kind {
            ast::StmtKind::If(arms, otherwise) => {
                return self.nested(arms.len() - 1, span, |this| this.branches(arms, otherwise));
            }
            ast::StmtKind::Local {
                is_mutable,
                name,
                ty,
                value,
            } => {
                let local = self.local(*is_mutable, name, ty.as_ref(), value);
                match local.inspect_err(|&reported| self.frame.bind(name, Err(reported)))? {
                    Some(kind) => kind,
                    None => return Ok(Vec::new()),
                }
            }
            ast::StmtKind::Assign(target, value) => {
                let (location, value) = self.assignment(target, value)?;
                StmtKind::Assign(location, value)
            }
            ast::StmtKind::DeferAssign(target, value) => {
                let (location, value) = self.assignment(target, value)?;
                if reaches_local(&location) {
                    let fault = error(target.span, "a write to a local cannot be deferred");
                    return self.fail(fault.help("the local is gone when the instruction ends"));
                }
                StmtKind::DeferAssign(location, value)
            }
            ast::StmtKind::DeferCall(call) => self.deferred_call(call)?,
            ast::StmtKind::Expr(expr) => self.effect(expr)?,
            ast::StmtKind::For {
                counter,
                first,
                last,
                body,
            } => self.counted_loop(counter, [first, last], body)?,
            ast::StmtKind::Return(value) => self.return_statement(value.as_ref(), span)?,
            ast::StmtKind::Raise(name, arguments) => self.raise(name, arguments, span)?,
        };
        Ok(vec![Stmt { kind, span }])
    }

    fn branches(
        &mut self,
        arms: &[(ast::Expr, Vec<ast::Stmt>)],
        otherwise: &[ast::Stmt],
    ) -> Fallible<Vec<Stmt>> {
        let arms = self.each(arms, |this, (condition, block)| {
            let holds = this.term(condition).and_then(|term| this.condition(&term));
            Ok((this.block(block)?, holds?, condition.span))
        });
        let mut rest = self.block(otherwise)?;
        for (then, condition, span) in arms?.into_iter().rev() {
            rest = match condition.as_constant() {
                Some(holds) if holds.is_zero() => rest,
                Some(_) => then,
                None => vec![Stmt {
                    kind: StmtKind::If(condition, then, rest),
                    span,
                }],
            };
        }
        Ok(rest)
    }

    /// Declares a local. One that names a constant needs no statement.
    fn local(
        &mut self,
        is_mutable: bool,
        name: &ast::Name,
        ty: Option<&ast::Expr>,
        value: &ast::Expr,
    ) -> Fallible<Option<StmtKind>> {
        let (ty, term) = (ty.map(|ty| self.ty(ty)).transpose(), self.term(value));
        let (ty, mut term) = (ty?, term?);
        if let Some(ty) = ty {
            term.meaning = Meaning::computed(self.assigned(&term, ty)?, ty);
        }
        if !is_mutable && let Some(constant) = self.as_constant(&term)? {
            self.frame.bind(name, Ok(constant));
            return Ok(None);
        }
        if matches!(term.meaning, Meaning::Number(_) | Meaning::Choice(_))
            && self.own_type(&term).is_none()
        {
            let fault = error(name.span, format!("`{name}` needs a type"));
            return self
                .fail(fault.help(format!("write it after the name, as in `{name}: card(8)`")));
        }
        let value = self.value(&term)?;
        let place = if is_mutable {
            Place::PLAIN
        } else {
            Place::ReadOnly("it is declared with `let`; declare it with `var`")
        };
        Ok(Some(StmtKind::Let(
            self.frame.bind_local(name, value.ty, place),
            value.expr,
        )))
    }

    fn deferred_call(&mut self, call: &ast::Expr) -> Fallible<StmtKind> {
        if let StmtKind::Evaluate(expr) = self.effect(call)?
            && let ExprKind::Call(function, arguments) = expr.kind()
        {
            let effects = self.signatures[function.0].effects.clone();
            self.forbid("a deferred function", call.span, effects, &[Effect::Defer])?;
            return Ok(StmtKind::DeferCall(*function, arguments.clone()));
        }
        let message = "only an assignment or a call of a declared function can be deferred";
        self.fail_at(call.span, message)
    }

    /// The location and the value of an assignment.
    fn assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Fallible<(Expr, Expr)> {
        let (target, source) = (self.term(target), self.term(value));
        let (target, source) = (target?, source?);
        if let Meaning::Number(_) = target.meaning {
            return self.expected("a location", &target);
        }
        let location = self.value(&target)?;
        match location.place {
            Place::ReadOnly(reason) => {
                return self.fail(error(target.span, "this cannot be assigned").help(reason));
            }
            Place::Location(modes) => self.require_assignable(modes, target.span),
        }
        let value = if self.is_elastic(&target) && self.own_type(&source).is_some() {
            self.integer(&source)?.expr.zero_extend(location.ty.width())
        } else {
            self.assigned(&source, location.ty)?
        };
        Ok((location.expr, value))
    }

    /// An expression that stands alone, and so must do something.
    pub(super) fn effect(&mut self, expr: &ast::Expr) -> Fallible<StmtKind> {
        if let ast::ExprKind::Name(name) = &*expr.kind
            && self.frame.blocks.contains(name)
        {
            return Ok(StmtKind::Run(
                Instance::Parameter(Vec::new()),
                name.to_string(),
            ));
        }
        let mut term = self.term(expr)?;
        if let Meaning::Builtin(builtin) = term.meaning {
            term.meaning = builtin.call(self, &[], term.span)?;
        }
        let hint = match term.meaning {
            Meaning::Statement(kind) => return Ok(kind),
            Meaning::Value(value)
                if matches!(
                    value.expr.kind(),
                    ExprKind::Call(..) | ExprKind::Intrinsic(..)
                ) =>
            {
                return Ok(StmtKind::Evaluate(value.expr));
            }
            Meaning::Instance(..) => "run it with `.action`",
            Meaning::Function(_) | Meaning::Rule(_) => "its arguments follow in parentheses",
            _ => "assign its value, or remove it",
        };
        self.fail(error(term.span, "this statement does nothing").help(hint))
    }

    fn counted_loop(
        &mut self,
        counter: &ast::Name,
        bounds: [&ast::Expr; 2],
        body: &[ast::Stmt],
    ) -> Fallible<StmtKind> {
        let bounds = self.each(bounds, |this, bound| {
            let term = this.term(bound)?;
            match this.integer_constant(&term)?.to_u16() {
                Some(bound) => Ok(u32::from(bound)),
                None => this.fail_at(
                    term.span,
                    format!("the bounds of a loop are from 0 to {}", u16::MAX),
                ),
            }
        });
        self.in_block(|this| {
            let place = Place::ReadOnly("it is the counter of a loop");
            let counter = this.frame.bind_local(counter, Type::Card(32).into(), place);
            let (body, bounds) = (this.block(body)?, bounds?);
            Ok(StmtKind::For {
                counter,
                first: bounds[0],
                last: bounds[1],
                body,
            })
        })
    }

    pub(super) fn return_statement(
        &mut self,
        value: Option<&ast::Expr>,
        span: Span,
    ) -> Fallible<StmtKind> {
        let Purpose::Function(result) = self.frame.purpose else {
            return self.fail_at(span, "only a function or a hook can return");
        };
        match (value, result) {
            (None, None) => Ok(StmtKind::Return(None)),
            (Some(value), Some(ty)) => {
                let term = self.term(value)?;
                Ok(StmtKind::Return(Some(self.assigned(&term, ty)?)))
            }
            (None, Some(ty)) => {
                self.fail_at(span, format!("this must return a value of type `{ty}`"))
            }
            (Some(value), None) => self.fail(
                error(value.span, "this function has no result")
                    .help("declare one after its parameters, with `-> T`"),
            ),
        }
    }

    fn raise(
        &mut self,
        name: &ast::Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Fallible<StmtKind> {
        let (meaning, arguments) = (self.lookup(&name.text, name.span), self.terms(arguments));
        let (meaning, arguments) = (meaning?, arguments?);
        let Meaning::Exception(id) = meaning else {
            return self.expected(
                "an exception",
                &Term {
                    meaning,
                    span: name.span,
                },
            );
        };
        let (types, declared) = (
            self.exception_types[id.0].clone(),
            self.spec[id].declaration.span,
        );
        Ok(StmtKind::Raise(
            id,
            self.by_value(&types, &arguments, declared, span)?,
        ))
    }
}

/// Whether some path runs past the last of these statements.
pub fn falls_through(statements: &[Stmt]) -> bool {
    statements.iter().all(|statement| match &statement.kind {
        StmtKind::Return(_) | StmtKind::Raise(..) | StmtKind::Halt(_) => false,
        StmtKind::If(_, then, otherwise) => falls_through(then) || falls_through(otherwise),
        StmtKind::For { body, .. } => falls_through(body),
        _ => true,
    })
}
