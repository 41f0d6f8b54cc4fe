//! Statements, and `return` out of an inlined body.

use super::deferred::Deferred;
use super::{Expander, Frame, Mode, Slot};
use crate::lower::library::returns;
use crate::{Expr, ExprKind, LocalId, Stmt, StmtKind};

/// A loop is unrolled if its size times its number of turns is at most this.
const MAX_UNROLLED_SIZE: usize = 256;

impl Expander<'_, '_> {
    pub(super) fn statements(&mut self, frame: &Frame, statements: &[Stmt]) {
        for (position, statement) in statements.iter().enumerate() {
            let rest = &statements[position + 1..];
            if frame.exit.is_some() && !rest.is_empty() && returns(statement) {
                self.step(|this| this.statement_that_returns(frame, statement, rest));
                break;
            }
            self.statement(frame, statement);
        }
        for statement in statements {
            if let StmtKind::Let(local, _) = statement.kind {
                self.values.remove(&Slot::Cell(frame.first_cell + local.0));
            }
        }
    }

    /// Runs a statement that may return, and the rest of its block where it does not.
    fn statement_that_returns(&mut self, frame: &Frame, statement: &Stmt, rest: &[Stmt]) {
        let finish = |this: &mut Self| this.unless_returned(frame, |it| it.statements(frame, rest));
        match &statement.kind {
            StmtKind::If(condition, then, otherwise)
                if Stmt::never_complete(then) || Stmt::never_complete(otherwise) =>
            {
                let condition = self.value(frame, condition);
                self.branch(&condition, |this, is_taken| {
                    this.statements(frame, if is_taken { then } else { otherwise });
                    finish(this);
                });
            }
            _ => {
                self.statement(frame, statement);
                finish(self);
            }
        }
    }

    fn unless_returned(&mut self, frame: &Frame, mut work: impl FnMut(&mut Self)) {
        let Some(exit) = frame.exit else {
            return work(self);
        };
        let has_returned = self.read_slot(&Slot::Cell(exit.has_returned));
        self.branch(&has_returned, |this, has_returned| {
            this.write_slot(&Slot::Cell(exit.has_returned), has_returned.into());
            if !has_returned {
                this.values.remove(&Slot::Cell(exit.result));
                work(this);
            }
        });
    }

    fn statement(&mut self, frame: &Frame, statement: &Stmt) {
        let outer = std::mem::replace(&mut self.span, statement.span);
        let first_cell = self.cells.len();
        self.step(|this| this.statement_reached(frame, statement));
        self.release_cells(first_cell);
        self.span = outer;
    }

    fn statement_reached(&mut self, frame: &Frame, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Let(local, value) => {
                let value = self.value(frame, value);
                self.declare(frame, *local, value);
            }
            StmtKind::Assign(location, value) => {
                let value = self.value(frame, value);
                let place = self.locate(frame, location);
                self.write(&place, value);
            }
            StmtKind::DeferAssign(location, value) => {
                let value = self.value(frame, value);
                let value = self.hold("value", value);
                let place = self.locate(frame, location);
                self.defer(Deferred::Write(place, value));
            }
            StmtKind::DeferCall(function, arguments) => {
                let parameters = &self.spec[*function].body.locals;
                let arguments = self.values(frame, arguments).into_iter().zip(parameters);
                let arguments = arguments.map(|(value, local)| self.hold(&local.name, value));
                let call = Deferred::Call(*function, arguments.collect());
                self.defer(call);
            }
            StmtKind::Evaluate(call) => {
                self.value(frame, call);
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.value(frame, condition);
                self.branch(&condition, |this, is_taken| {
                    this.statements(frame, if is_taken { then } else { otherwise });
                });
            }
            &StmtKind::For {
                counter,
                first,
                last,
                ref body,
            } => self.count(frame, counter, first, last, body),
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.value(frame, value));
                let Some(exit) = frame.exit else {
                    return self.emit(StmtKind::Return(value));
                };
                self.write_slot(&Slot::Cell(exit.has_returned), true.into());
                if let Some(value) = value {
                    self.write_slot(&Slot::Cell(exit.result), value);
                }
            }
            StmtKind::Run(instance, attribute) => {
                let binding = self.instance(frame, instance);
                if !(attribute == "action" && self.run_as_unit(&binding)) {
                    self.with_node(
                        &binding,
                        &mut |this, node| this.attribute(node, attribute),
                        &|_, (), ()| (),
                    );
                }
            }
            StmtKind::Raise(exception, values) => {
                let values = self.values(frame, values);
                self.emit(StmtKind::Raise(*exception, values));
            }
            StmtKind::Halt(_) => self.emit(statement.kind.clone()),
            // What `init` asserts about operands decides whether they have an image.
            StmtKind::Assert(claim, _) if self.mode == Mode::Text => {
                let claim = self.value(frame, claim);
                self.halt_unless(&claim, "assertion failed");
            }
            StmtKind::Declare(_)
            | StmtKind::Assert(..)
            | StmtKind::Mark(_)
            | StmtKind::Trace(_) => {}
        }
    }

    fn declare(&mut self, frame: &Frame, local: LocalId, value: Expr) {
        let slot = Slot::Cell(frame.first_cell + local.0);
        self.write_slot(&slot, value);
        if let ExprKind::Local(holder) = *self.read_slot(&slot).kind()
            && self.unnamed.remove(&holder)
        {
            self.locals[holder.0].name = self.describe(&slot).0.to_owned();
        }
    }

    fn count(&mut self, frame: &Frame, counter: LocalId, first: u32, last: u32, body: &[Stmt]) {
        let counter = Slot::Cell(frame.first_cell + counter.0);
        let turns = first.abs_diff(last) + 1;
        let facts = self.library.facts(body);
        let must_unroll = self.mode == Mode::Text
            || facts.defers
            || frame.exit.is_some() && body.iter().any(returns);
        if must_unroll || turns as usize * facts.size <= MAX_UNROLLED_SIZE {
            for done in 0..turns {
                let count = if first <= last {
                    first + done
                } else {
                    first - done
                };
                self.write_slot(&counter, Expr::constant(32, count.into()));
                self.step(|this| this.unless_returned(frame, |it| it.statements(frame, body)));
            }
        } else {
            self.repeat(&counter, first, last, |this| this.statements(frame, body));
        }
        self.values.remove(&counter);
    }

    pub(super) fn halt_unless(&mut self, condition: &Expr, reason: &str) {
        self.branch(condition, |this, holds| {
            if !holds {
                this.emit(StmtKind::Halt(reason.to_owned()));
            }
        });
    }
}
