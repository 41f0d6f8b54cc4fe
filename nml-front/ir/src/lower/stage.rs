//! Splitting an action into what is done once, at decode time, and operations for run time.

use std::collections::{BTreeMap, BTreeSet};

use super::expand::{Action, Statics, is_static};
use super::operation::Operations;
use super::plan::{Plan, Stage};
use super::shapes::FamilyId;
use super::tidy::Tidy;
use crate::{
    Declaration, Expr, ExprKind, Hook, Intrinsic, Local, LocalId, Role, Stmt, StmtKind, UnaryOp,
};

/// The most variants of its operations that a form has. Further conditions are worked out at
/// decode time but tested at run time.
pub const MAX_VARIANTS: u32 = 16;
/// The most conditions that a plan nests, counting those that need no variant.
const MAX_NESTING: u32 = 32;

pub struct Stager<'a> {
    pub tidy: Tidy<'a>,
    pub action: &'a Action,
    /// Those of the action, and any that staging adds.
    pub locals: Vec<Local>,
    pub declaration: &'a Declaration,
    /// Names the operand at a path.
    pub operand_name: &'a dyn Fn(&[usize]) -> String,
    pub operations: &'a mut Operations,
    /// The family of the form, if that is only an operand.
    pub unit: Option<FamilyId>,
    /// How many elements of the spill array each family needs. Whole instructions are `None`.
    pub spills: &'a mut BTreeMap<Option<FamilyId>, u32>,
}

impl Stager<'_> {
    pub fn plan(mut self, variants: u32) -> Plan {
        let (stage, _) = self.stage(self.action.body.statements.clone(), variants, 0);
        let mut used = BTreeSet::new();
        stage.for_each_expr(&mut |expr| add_locals(expr, &mut used));
        let mut definitions = Vec::new();
        for (local, value) in self.action.statics.iter().rev() {
            if used.contains(local) {
                add_locals(value, &mut used);
                definitions.push((*local, value.clone()));
            }
        }
        definitions.reverse();
        Plan {
            locals: self.locals,
            definitions,
            stage,
        }
    }

    pub(super) fn statics(&self) -> &Statics {
        &self.action.statics
    }

    /// Gives the number of variants that it has used too.
    fn stage(&mut self, statements: Vec<Stmt>, variants: u32, nesting: u32) -> (Stage, u32) {
        let own: Vec<_> = statements
            .iter()
            .filter(|it| it.cut().is_none())
            .cloned()
            .collect();
        let ends_block = self.ends_block(&own);
        if let Some(condition) = self.first_condition(&own)
            && nesting < MAX_NESTING
        {
            let [then, otherwise] = [true, false].map(|holds| {
                let fact = Some((&condition, holds));
                self.tidy.assuming(statements.clone(), fact)
            });
            let is_free = self.is_idle(&then) || self.is_idle(&otherwise);
            if is_free || variants > 1 && (ends_block || self.can_be_fast(&own, variants.ilog2())) {
                let share = if is_free { variants } else { variants / 2 };
                let (then, used) = self.stage(then, share, nesting + 1);
                let (otherwise, more) =
                    self.stage(otherwise, variants.saturating_sub(used), nesting + 1);
                return (
                    Stage::If(condition, then.into(), otherwise.into()),
                    used + more,
                );
            }
        }
        let used = u32::from(!self.is_idle(&statements));
        match statements.last() {
            Some(last) if used == 0 && !matches!(last.kind, StmtKind::Return(_)) => {
                (Stage::Stop(last.clone()), 0)
            }
            _ => (self.leaf(statements, ends_block), used),
        }
    }

    /// Whether some variant within this many splits stays on the fast path. Those that leave it
    /// anyway gain little from being apart.
    fn can_be_fast(&self, statements: &[Stmt], splits: u32) -> bool {
        let Tidy { spec, callees, .. } = self.tidy;
        if !callees.effects(spec, statements).uses_full_bus {
            return true;
        }
        let condition = self.first_condition(statements).filter(|_| splits > 0);
        condition.is_some_and(|condition| {
            [true, false].into_iter().any(|holds| {
                let arm = self
                    .tidy
                    .assuming(statements.to_vec(), Some((&condition, holds)));
                let is_useful = callees.effects(spec, &arm).accesses_memory;
                is_useful && self.can_be_fast(&arm, splits - 1)
            })
        })
    }

    /// The first condition that is known at decode time but stands in code for run time.
    fn first_condition(&self, statements: &[Stmt]) -> Option<Expr> {
        fn find(statics: &Statics, expr: &Expr, is_tested: bool) -> Option<Expr> {
            match expr.kind() {
                ExprKind::Constant(_) => None,
                ExprKind::Unary(UnaryOp::Not, inner) => find(statics, inner, is_tested),
                _ if is_static(statics, expr) => is_tested.then(|| expr.clone()),
                ExprKind::Select(condition, then, otherwise) => find(statics, condition, true)
                    .or_else(|| find(statics, then, is_tested))
                    .or_else(|| find(statics, otherwise, is_tested)),
                _ => expr.operands().find_map(|it| find(statics, it, false)),
            }
        }
        statements.iter().find_map(|statement| {
            let is_tested = matches!(statement.kind, StmtKind::If(..));
            let mut inputs = statement.inputs().into_iter();
            inputs
                .find_map(|input| find(self.statics(), input, is_tested))
                .or_else(|| statement.blocks().find_map(|it| self.first_condition(it)))
        })
    }

    /// Whether statements leave nothing for run time.
    fn is_idle(&self, statements: &[Stmt]) -> bool {
        let is_barrier = |it: &Stmt| matches!(it.cut(), Some((Intrinsic::Barrier, _)));
        let last = match statements {
            [only] => only,
            [first, last] if is_barrier(first) && last.kind == StmtKind::Return(None) => last,
            _ => return false,
        };
        matches!(
            last.kind,
            StmtKind::Return(_) | StmtKind::Raise(..) | StmtKind::Halt(_)
        ) && last
            .inputs()
            .iter()
            .all(|input| is_static(self.statics(), input))
    }

    fn ends_block(&self, statements: &[Stmt]) -> bool {
        let Tidy { spec, callees, .. } = self.tidy;
        let effects = callees.effects(spec, statements);
        let interrupt = spec.hooks.get(&Hook::Interrupt);
        let interrupt = interrupt.map(|hook| &callees.routines[hook].effects);
        let may_interrupt = interrupt.is_some_and(|hook| {
            let reads_pc = hook.reads.iter().any(|&it| spec[it].role == Some(Role::Pc));
            hook.counts || reads_pc || !hook.reads.is_disjoint(&effects.writes)
        });
        let mut written = effects.writes.iter();
        may_interrupt
            || effects.flushes
            || written.any(|&it| spec[it].kind == crate::StorageKind::Context)
    }
}

pub fn add_locals(expr: &Expr, locals: &mut BTreeSet<LocalId>) {
    expr.walk(&mut |part| {
        if let ExprKind::Local(local) = part.kind() {
            locals.insert(*local);
        }
    });
}
