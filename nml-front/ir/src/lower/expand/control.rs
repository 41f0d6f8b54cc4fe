//! Branches and loops: where tracked values part and meet again.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{replace, take};

use super::{Expander, Slot};
use crate::{Expr, ExprKind, Stmt, StmtKind};

/// What came of one arm of a branch.
struct Arm {
    statements: Vec<Stmt>,
    values: BTreeMap<Slot, Expr>,
    completes: bool,
}

impl Expander<'_, '_> {
    /// Expands `arm` for each way that the condition can go.
    pub(super) fn branch(&mut self, condition: &Expr, arm: impl FnMut(&mut Self, bool)) {
        self.branch_with(condition, arm, &|_, (), ()| ());
    }

    /// The value that `arm` gives for the way that the condition goes.
    pub(super) fn select(
        &mut self,
        condition: &Expr,
        width: u32,
        mut arm: impl FnMut(&mut Self, bool) -> Expr,
    ) -> Expr {
        let result = Slot::Cell(self.new_cell("chosen", width));
        self.branch(condition, |this, is_taken| {
            let value = arm(this, is_taken);
            this.values.insert(result.clone(), value);
        });
        self.take(&result)
    }

    /// As [`branch`](Self::branch). If both arms complete, `join` combines their results.
    pub(super) fn branch_with<T>(
        &mut self,
        condition: &Expr,
        mut arm: impl FnMut(&mut Self, bool) -> T,
        join: &dyn Fn(&Expr, T, T) -> T,
    ) -> T {
        if condition.as_constant().is_some() || !self.is_reached || self.failure.is_some() {
            return arm(self, !condition.is(false));
        }
        let condition = self.share("condition", condition.clone());
        let first_inner_local = self.locals.len();
        let before = self.values.clone();
        self.library.steps += before.len() / 16;
        let (then, if_taken) = self.arm(|this| arm(this, true));
        self.values = before;
        let (otherwise, if_not_taken) = self.arm(|this| arm(this, false));

        // What follows an arm that does not complete goes on in the scope of the other arm.
        let (condition, exit, rest, result) = match (then.completes, otherwise.completes) {
            (true, true) => {
                self.merge(&condition, [then, otherwise], first_inner_local);
                return join(&condition, if_taken, if_not_taken);
            }
            (false, _) => (condition, then, otherwise, if_not_taken),
            (true, false) => (condition.not(), otherwise, then, if_taken),
        };
        self.emit(StmtKind::If(condition, exit.statements, Vec::new()));
        self.output.extend(rest.statements);
        self.values = rest.values;
        self.is_reached = rest.completes;
        result
    }

    fn arm<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (Arm, T) {
        let outer = take(&mut self.output);
        self.enclosing += 1;
        let result = work(self);
        self.enclosing -= 1;
        let arm = Arm {
            statements: replace(&mut self.output, outer),
            values: take(&mut self.values),
            completes: replace(&mut self.is_reached, true),
        };
        (arm, result)
    }

    /// Emits two arms that both complete, and works out what is known after them.
    fn merge(&mut self, condition: &Expr, mut arms: [Arm; 2], first_inner_local: usize) {
        // An arm that only reads runs ahead of the branch, so that its values can be selected.
        let is_scoped = [0, 1].map(|side| {
            let statements = &mut arms[side].statements;
            let is_scoped = !statements.iter().all(|each| self.can_run_early(each));
            if !is_scoped {
                self.output.append(statements);
            }
            is_scoped
        });
        let slots = arms.iter().flat_map(|arm| arm.values.keys().cloned());
        let mut selections = Vec::new();
        for slot in slots.collect::<BTreeSet<_>>() {
            let values = [0, 1].map(|side| {
                let known = arms[side].values.get(&slot).cloned();
                known.or_else(|| self.unwritten(&slot))
            });
            let is_outer = |side: usize| {
                !is_scoped[side]
                    || values[side].as_ref().is_none_or(|value| {
                        !value.any(&mut |part| {
                            matches!(part.kind(), ExprKind::Local(local)
                                if local.0 >= first_inner_local && !self.statics.contains_key(local))
                        })
                    })
            };
            let is_outer = [is_outer(0), is_outer(1)];
            let merged = match &values {
                [None, _] | [_, None] if !matches!(slot, Slot::Cell(_)) => continue,
                [Some(a), Some(b)] if a == b => a.clone(),
                [Some(a), Some(b)] if is_outer == [true; 2] => {
                    selections.push((slot, condition.select(a, b)));
                    continue;
                }
                // A cell that one arm leaves unset is not read after that arm.
                [Some(only), None] | [None, Some(only)] if is_outer == [true; 2] => only.clone(),
                _ => self.meeting_local(&slot, values, is_outer, &mut arms),
            };
            self.values.insert(slot, merged);
        }
        let [then, otherwise] = arms.map(|arm| arm.statements);
        if !then.is_empty() || !otherwise.is_empty() {
            self.emit(StmtKind::If(condition.clone(), then, otherwise));
        }
        for (slot, value) in selections {
            self.write_slot(&slot, value);
        }
    }

    fn can_run_early(&self, statement: &Stmt) -> bool {
        let StmtKind::Let(_, value) = &statement.kind else {
            return false;
        };
        let effects = self.library.callees.expr_effects(self.spec, value);
        // The check of an index may stand outside the arm, but never inside one that only reads.
        effects.only_reads() && !matches!(value.kind(), ExprKind::Call(..))
    }

    /// A local that each arm assigns its value of a slot to.
    fn meeting_local(
        &mut self,
        slot: &Slot,
        mut values: [Option<Expr>; 2],
        is_outer: [bool; 2],
        arms: &mut [Arm; 2],
    ) -> Expr {
        let (name, width) = self.describe(slot);
        let outer_side = is_outer.iter().position(|&is_outer| is_outer);
        let first = outer_side.and_then(|side| values[side].take());
        let local = self.snapshot(name, first.unwrap_or_else(|| Expr::constant(width, 0)));
        for (arm, value) in arms.iter_mut().zip(values) {
            let assignment = value.map(|value| StmtKind::Assign(local.clone(), value).into());
            arm.statements.extend(assignment);
        }
        local
    }

    /// Emits a loop. Its body is expanded again until every slot that it changes is carried in a
    /// local from turn to turn.
    pub(super) fn repeat(
        &mut self,
        counter: &Slot,
        first: u32,
        last: u32,
        mut body: impl FnMut(&mut Self),
    ) {
        let mut carried = BTreeSet::<Slot>::new();
        let (before, emitted) = (self.values.clone(), self.output.len());
        loop {
            let mut carriers = Vec::new();
            for slot in &carried {
                let value = self.read_slot(slot);
                carriers.push((slot, self.snapshot(self.describe(slot).0, value)));
            }
            let reload = |this: &mut Self| {
                for (slot, carrier) in &carriers {
                    let value = this.snapshot(this.describe(slot).0, carrier.clone());
                    this.values.insert((*slot).clone(), value);
                }
            };
            let (counter_local, count) = self.new_local(self.describe(counter).0, 32);
            let (turn, ()) = self.arm(|this| {
                reload(this);
                this.values.insert(counter.clone(), count);
                body(this);
                for (slot, carrier) in &carriers {
                    let value = this.read_slot(slot);
                    this.emit(StmtKind::Assign(carrier.clone(), value));
                }
            });
            let written_operands = turn.values.keys();
            let written_operands = written_operands.filter(|it| matches!(it, Slot::Operand(..)));
            let changed: Vec<_> = (before.keys().chain(written_operands))
                .filter(|slot| before.get(slot) != turn.values.get(slot) && turn.completes)
                .filter(|&slot| slot != counter && !carried.contains(slot))
                .cloned()
                .collect();
            self.values = before.clone();
            if changed.is_empty() || self.failure.is_some() {
                self.emit(StmtKind::For {
                    counter: counter_local,
                    first,
                    last,
                    body: turn.statements,
                });
                return reload(self);
            }
            self.output.truncate(emitted);
            carried.extend(changed);
        }
    }
}
