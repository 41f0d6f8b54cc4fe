//! Propagating copies and known conditions, and flattening branches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tidy;
use crate::lower::expand::is_static;
use crate::{Expr, ExprKind, LocalId, Stmt, StmtKind, UnaryOp};

/// A value known at decode time is copied to its uses if it has at most this many nodes.
const MAX_COPIED_VALUE: usize = 32;

struct Simplifier<'a> {
    tidy: &'a Tidy<'a>,
    assigned: FxHashSet<LocalId>,
    /// Locals and conditions, with what replaces them.
    known: FxHashMap<Expr, Expr>,
    copies: FxHashMap<LocalId, Expr>,
}

impl Tidy<'_> {
    pub(super) fn simplify(&self, statements: Vec<Stmt>, fact: Option<(&Expr, bool)>) -> Vec<Stmt> {
        let mut simplifier = Simplifier {
            tidy: self,
            assigned: assigned_locals(&statements),
            known: FxHashMap::default(),
            copies: FxHashMap::default(),
        };
        if let Some((condition, holds)) = fact {
            simplifier.learn(condition, holds);
        }
        simplifier.block(statements)
    }
}

pub fn assigned_locals(statements: &[Stmt]) -> FxHashSet<LocalId> {
    let mut assigned = FxHashSet::default();
    for statement in statements {
        statement.walk(&mut |inner| {
            if let Some(ExprKind::Local(local)) = inner.target() {
                assigned.insert(*local);
            }
        });
    }
    assigned
}

impl Simplifier<'_> {
    fn learn(&mut self, condition: &Expr, holds: bool) {
        self.known.insert(condition.clone(), holds.into());
        match condition.kind() {
            ExprKind::Unary(UnaryOp::Not, inner) => self.learn(inner, !holds),
            ExprKind::Select(a, b, otherwise) if holds && otherwise.is(false) => {
                self.learn(a, true);
                self.learn(b, true);
            }
            ExprKind::Select(a, then, b) if !holds && then.is(true) => {
                self.learn(a, false);
                self.learn(b, false);
            }
            _ => {}
        }
    }

    fn expr(&self, expr: &Expr) -> Expr {
        if self.known.is_empty() && self.copies.is_empty() {
            return expr.clone();
        }
        expr.substitute(&mut |part| match part.kind() {
            ExprKind::Local(local) if self.copies.contains_key(local) => {
                self.copies.get(local).cloned()
            }
            _ if part.width() == 1 => self.known.get(part).cloned(),
            _ => None,
        })
    }

    fn block(&mut self, statements: Vec<Stmt>) -> Vec<Stmt> {
        let mut output = Vec::new();
        for statement in statements {
            let done = output.len();
            self.statement(statement, &mut output);
            if Stmt::never_complete(&output[done.min(output.len())..]) {
                break;
            }
        }
        output
    }

    fn statement(&mut self, mut statement: Stmt, output: &mut Vec<Stmt>) {
        statement.map_inputs(|input| self.expr(input));
        match statement.kind {
            StmtKind::Let(local, value) if self.is_copy(local, &value) => {
                self.copies.insert(local, value);
            }
            StmtKind::If(condition, then, otherwise) => {
                if condition.as_constant().is_some() {
                    let chosen = if condition.is(true) { then } else { otherwise };
                    return output.extend(self.block(chosen));
                }
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                push_branch(condition, then, otherwise, output);
            }
            StmtKind::For { ref mut body, .. } => {
                *body = self.block(std::mem::take(body));
                output.push(statement);
            }
            StmtKind::Assign(location, value) => push_assignment(location, value, output),
            _ => output.push(statement),
        }
    }

    fn is_copy(&self, local: LocalId, value: &Expr) -> bool {
        let is_unchanging = match value.kind() {
            ExprKind::Constant(_) => true,
            ExprKind::Local(source) => !self.assigned.contains(source),
            _ => (self.tidy.statics)
                .is_some_and(|all| is_static(all, value) && !value.exceeds(MAX_COPIED_VALUE)),
        };
        is_unchanging && !self.assigned.contains(&local)
    }
}

fn push_branch(condition: Expr, mut then: Vec<Stmt>, otherwise: Vec<Stmt>, output: &mut Vec<Stmt>) {
    use StmtKind::{Assign, If};
    fn only(block: &[Stmt]) -> Option<&StmtKind> {
        (block.len() == 1).then(|| &block[0].kind)
    }
    match (only(&then), only(&otherwise)) {
        _ if then.is_empty() && otherwise.is_empty() => {}
        _ if then.is_empty() => push_branch(condition.not(), otherwise, then, output),
        (Some(Assign(a, first)), Some(Assign(b, second)))
            if a == b && matches!(a.kind(), ExprKind::Local(_)) =>
        {
            push_assignment(a.clone(), condition.select(first, second), output);
        }
        (Some(If(inner, _, rest)), _) if rest.is_empty() && otherwise.is_empty() => {
            let both = condition.and_also(inner);
            let body = then[0].blocks_mut().next().map(std::mem::take);
            output.push(If(both, body.unwrap_or_default(), otherwise).into());
        }
        _ => output.push(If(condition, then, otherwise).into()),
    }
}

/// Joins the only assignment of a local with its declaration.
fn push_assignment(location: Expr, value: Expr, output: &mut Vec<Stmt>) {
    if let ExprKind::Local(local) = *location.kind()
        && let Some(position) = (output.iter()).rposition(|it| it.kind == StmtKind::Declare(local))
    {
        output.remove(position);
        output.push(StmtKind::Let(local, value).into());
    } else {
        output.push(StmtKind::Assign(location, value).into());
    }
}
