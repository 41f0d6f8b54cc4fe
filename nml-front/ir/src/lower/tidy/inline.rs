//! Moving a value that is used once to where it is used.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tidy;
use super::simplify::assigned_locals;
use crate::{Expr, ExprKind, LocalId, Stmt, StmtKind, StorageId};

/// How many statements a value may move past.
const MAX_DISTANCE: usize = 32;
/// A statement that has more nodes than this takes in no more values, so that it stays readable.
const MAX_STATEMENT_SIZE: usize = 48;

/// A value on its way to its use.
struct Moving {
    local: LocalId,
    value: Expr,
    uses: usize,
    storages: BTreeSet<StorageId>,
}

impl Tidy<'_> {
    pub fn inline(&self, statements: &mut Vec<Stmt>) {
        let mut uses = FxHashMap::<LocalId, usize>::default();
        for statement in statements.iter() {
            statement.walk_exprs(&mut |part| {
                if let ExprKind::Local(local) = part.kind() {
                    *uses.entry(*local).or_default() += 1;
                }
            });
        }
        let assigned = assigned_locals(statements);
        self.inline_block(statements, &uses, &assigned);
    }

    fn inline_block(
        &self,
        statements: &mut Vec<Stmt>,
        uses: &FxHashMap<LocalId, usize>,
        assigned: &FxHashSet<LocalId>,
    ) {
        let mut position = statements.len();
        while position > 0 {
            position -= 1;
            for block in statements[position].blocks_mut() {
                self.inline_block(block, uses, assigned);
            }
            let StmtKind::Let(local, value) = &statements[position].kind else {
                continue;
            };
            let effects = self.callees.expr_effects(self.spec, value);
            let moving = Moving {
                local: *local,
                value: value.clone(),
                uses: uses.get(local).copied().unwrap_or(0),
                storages: effects.reads.clone(),
            };
            // Reading a scalar twice costs nothing, and needs no name.
            let can_repeat = matches!(value.kind(), ExprKind::Storage(_) | ExprKind::Local(_));
            if effects.only_reads()
                && !matches!(value.kind(), ExprKind::Call(..))
                && !assigned.contains(local)
                && (moving.uses == 1 || can_repeat)
                && self.deliver(&moving, &mut statements[position + 1..])
            {
                statements.remove(position);
            }
        }
    }

    /// Puts a value in the one statement that uses it, unless something on the way changes it.
    fn deliver(&self, moving: &Moving, statements: &mut [Stmt]) -> bool {
        let is_use = |part: &Expr| *part.kind() == ExprKind::Local(moving.local);
        for statement in statements.iter_mut().take(MAX_DISTANCE) {
            let (mut uses, mut size) = (0, 0);
            for input in statement.inputs() {
                input.walk(&mut |part| {
                    uses += usize::from(is_use(part));
                    size += 1;
                });
            }
            if uses > 0 {
                let fits = !moving
                    .value
                    .exceeds(MAX_STATEMENT_SIZE.saturating_sub(size).max(3));
                if uses == moving.uses && fits {
                    statement.map_inputs(|input| {
                        input.substitute(&mut |part| is_use(part).then(|| moving.value.clone()))
                    });
                }
                return uses == moving.uses && fits;
            }
            if let StmtKind::If(_, then, otherwise) = &mut statement.kind
                && (self.deliver(moving, then) || self.deliver(moving, otherwise))
            {
                return true;
            }
            if statement.cut().is_some() || self.changes(statement, moving) {
                return false;
            }
        }
        false
    }

    fn changes(&self, statement: &Stmt, moving: &Moving) -> bool {
        let assigns_operand = statement.any(&mut |inner| {
            let target = inner.target().filter(|it| matches!(it, ExprKind::Local(_)));
            target.is_some_and(|target| moving.value.any(&mut |part| part.kind() == target))
        });
        assigns_operand || {
            let effects = self
                .callees
                .effects(self.spec, std::slice::from_ref(statement));
            !effects.writes.is_disjoint(&moving.storages)
        }
    }
}
