//! Splitting an action into what is done once, at decode time, and operations for run time.

use std::collections::BTreeSet;

use super::expand::{Action, Statics, is_static};
use super::operation::{Invocation, Operations};
use super::tidy::Tidy;
use crate::{Declaration, Expr, ExprKind, Hook, Local, LocalId, Role, Stmt, StmtKind, UnaryOp};

/// An instruction has at most two to this power of variants of its operation. Further conditions
/// are worked out at decode time but tested at run time.
const MAX_SPLITS: u32 = 3;
/// The most conditions that a plan nests, counting those that need no variant.
const MAX_NESTING: u32 = 24;

/// What to do when an instruction is decoded. Its expressions read operands, initial values and
/// its own locals.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Indexed by [`LocalId`].
    pub locals: Vec<Local>,
    /// The locals in use with their values, each after those that it reads.
    pub definitions: Vec<(LocalId, Expr)>,
    /// The choice of what to run.
    pub stage: Stage,
}

/// A part of a [`Plan`].
#[derive(Clone, Debug)]
pub enum Stage {
    /// Condition, then, else.
    If(Expr, Box<Stage>, Box<Stage>),
    /// The instruction does nothing but this `Raise` or `Halt`.
    Stop(Stmt),
    /// The instruction runs.
    Run {
        /// Whether the engine has to look at the context and at interrupts afterwards.
        ends_block: bool,
        /// What is left for run time. Only an instruction that ends with `GoTo` may lack it.
        operation: Option<Invocation>,
        /// How it finds the next instruction.
        ending: Ending,
    },
}

/// How an instruction finds the next one.
#[derive(Clone, Debug)]
pub enum Ending {
    /// The address is known.
    GoTo(Expr),
    /// The operation returns whether to take the first address.
    Branch(Expr, Expr),
    /// The operation returns the address.
    Jump,
}

impl Stage {
    /// Calls `visit` on each whole expression.
    pub fn for_each_expr(&self, visit: &mut impl FnMut(&Expr)) {
        match self {
            Self::If(condition, then, otherwise) => {
                visit(condition);
                then.for_each_expr(visit);
                otherwise.for_each_expr(visit);
            }
            Self::Stop(statement) => statement.inputs().into_iter().for_each(visit),
            Self::Run {
                operation, ending, ..
            } => {
                let arguments = operation.iter().flat_map(|it| &it.arguments);
                let addresses = match ending {
                    Ending::GoTo(next) => vec![next],
                    Ending::Branch(taken, not_taken) => vec![taken, not_taken],
                    Ending::Jump => Vec::new(),
                };
                arguments.chain(addresses).for_each(visit);
            }
        }
    }
}

pub struct Stager<'a> {
    pub tidy: Tidy<'a>,
    pub action: &'a Action,
    pub declaration: &'a Declaration,
    /// Names the operand at a path.
    pub operand_name: &'a dyn Fn(&[usize]) -> String,
    pub operations: &'a mut Operations,
}

impl Stager<'_> {
    pub fn plan(mut self) -> Plan {
        let stage = self.stage(self.action.body.statements.clone(), 0, 0);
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
            locals: self.action.body.locals.clone(),
            definitions,
            stage,
        }
    }

    fn statics(&self) -> &Statics {
        &self.action.statics
    }

    fn stage(&mut self, statements: Vec<Stmt>, splits: u32, nesting: u32) -> Stage {
        let effects = self.tidy.callees.effects(self.tidy.spec, &statements);
        // An operation that leaves the fast path anyway gains little from variants.
        let is_slow = effects.uses_full_bus && !self.ends_block(&statements);
        if let Some(condition) = self.first_condition(&statements)
            && nesting < MAX_NESTING
        {
            let arms = [true, false].map(|holds| {
                let fact = Some((&condition, holds));
                self.tidy.assuming(statements.clone(), fact)
            });
            let is_free = arms.iter().any(|arm| self.is_idle(arm));
            if is_free || splits < MAX_SPLITS && !is_slow {
                let splits = splits + u32::from(!is_free);
                let [then, otherwise] = arms.map(|arm| self.stage(arm, splits, nesting + 1).into());
                return Stage::If(condition, then, otherwise);
            }
        }
        self.leaf(statements)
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
        matches!(statements, [only] if Stmt::never_complete(statements)
            && only.blocks().next().is_none()
            && only.inputs().iter().all(|input| is_static(self.statics(), input)))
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

    fn leaf(&mut self, mut statements: Vec<Stmt>) -> Stage {
        let ends_block = self.ends_block(&statements);
        let next = match statements.last().map(|last| &last.kind) {
            Some(StmtKind::Return(Some(next))) => next.clone(),
            _ if self.is_idle(&statements) => return Stage::Stop(statements.remove(0)),
            // It always stops, so any address will do.
            _ => Expr::constant(64, 0),
        };
        let returns = statements.pop_if(|last| matches!(last.kind, StmtKind::Return(_)));
        let (ending, output) = match next.kind() {
            _ if is_static(self.statics(), &next) => (Ending::GoTo(next.zero_extend(64)), None),
            ExprKind::Select(condition, taken, not_taken)
                if is_static(self.statics(), taken) && is_static(self.statics(), not_taken) =>
            {
                let ending = Ending::Branch(taken.zero_extend(64), not_taken.zero_extend(64));
                (ending, Some(condition.clone()))
            }
            _ => (Ending::Jump, Some(next.zero_extend(64))),
        };
        let operation = (!statements.is_empty() || output.is_some()).then(|| {
            let output_width = output.as_ref().map_or(0, Expr::width);
            if returns.is_some() {
                self.clear_site(&mut statements);
                statements.push(StmtKind::Return(output).into());
            }
            self.operation(statements, output_width)
        });
        Stage::Run {
            ends_block,
            operation,
            ending,
        }
    }

    /// Clears what an operation stored about its site, which is zero between instructions.
    fn clear_site(&self, statements: &mut Vec<Stmt>) {
        let spec = self.tidy.spec;
        for storage in self.tidy.callees.effects(spec, statements).writes {
            if let Some(Role::PcIsCurrent | Role::InstructionLength | Role::InstructionBits) =
                spec[storage].role
            {
                let width = spec[storage].ty.width();
                let location = Expr::new(ExprKind::Storage(storage), width);
                statements.push(StmtKind::Assign(location, Expr::constant(width, 0)).into());
            }
        }
    }
}

fn add_locals(expr: &Expr, locals: &mut BTreeSet<LocalId>) {
    expr.walk(&mut |part| {
        if let ExprKind::Local(local) = part.kind() {
            locals.insert(*local);
        }
    });
}
