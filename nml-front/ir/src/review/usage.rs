//! What each form reads and writes.

use std::collections::{BTreeMap, BTreeSet};

use crate::lower::{Ending, Program, Stage, Step};
use crate::{
    Expr, ExprKind, FunctionId, Intrinsic, Role, RuleId, Stmt, StmtKind, StorageId, StorageKind,
};

/// The names of the state that a form uses, without what the hooks of its memory accesses do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Usage {
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
    pub raises: BTreeSet<String>,
}

/// The usage of each rule that names a form with a plan.
pub fn usages(program: &Program) -> BTreeMap<RuleId, Usage> {
    let mut usages = BTreeMap::<RuleId, Usage>::new();
    for (&family, plans) in &program.plans {
        for (form, plan) in program.shapes[family].forms.iter().zip(plans) {
            let usage = usages.entry(form.rule).or_default();
            let mut collector = Collector {
                program,
                usage,
                seen: BTreeSet::new(),
            };
            plan.definitions
                .iter()
                .for_each(|(_, value)| collector.expr(value));
            plan.stage.for_each_expr(&mut |value| collector.expr(value));
            collector.stage(&plan.stage);
        }
    }
    usages
}

struct Collector<'a> {
    program: &'a Program,
    usage: &'a mut Usage,
    seen: BTreeSet<FunctionId>,
}

impl Collector<'_> {
    fn stage(&mut self, stage: &Stage) {
        let (steps, ending) = match stage {
            Stage::If(_, then, otherwise) => {
                return [then, otherwise].into_iter().for_each(|it| self.stage(it));
            }
            Stage::Stop(statement) => return self.statements(std::slice::from_ref(statement)),
            Stage::Run { steps, ending, .. } => (steps, ending),
        };
        let mut operations: Vec<_> = (steps.iter())
            .filter_map(|step| {
                if let Step::Operation(it) = step {
                    Some(it)
                } else {
                    None
                }
            })
            .collect();
        let jumps = match ending {
            None => false,
            Some(Ending::GoTo(next)) => {
                next.any(&mut |it| matches!(it.kind(), ExprKind::Parameter(_) | ExprKind::Local(_)))
            }
            Some(Ending::Branch(last, ..) | Ending::Jump(last)) => {
                operations.push(last);
                true
            }
        };
        let spec = &self.program.spec;
        let pc = spec.storage_for(Role::Pc).filter(|_| jumps);
        self.usage
            .writes
            .extend(pc.map(|it| spec[it].declaration.name.clone()));
        for invocation in operations {
            self.statements(
                &self.program.operations[invocation.operation]
                    .body
                    .statements,
            );
        }
    }

    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            statement.walk(&mut |inner| {
                inner.inputs().into_iter().for_each(|it| self.expr(it));
                if let Some(&(ExprKind::Storage(id) | ExprKind::Element(id, ..))) = inner.target() {
                    self.usage.writes.extend(self.name(id));
                }
                if let StmtKind::Raise(exception, _) = inner.kind {
                    self.usage
                        .raises
                        .insert(self.program.spec[exception].declaration.name.clone());
                }
            });
        }
    }

    fn expr(&mut self, expr: &Expr) {
        let program = self.program;
        expr.walk(&mut |part| match *part.kind() {
            ExprKind::Storage(id) | ExprKind::Initial(id) | ExprKind::Element(id, ..) => {
                self.usage.reads.extend(self.name(id))
            }
            ExprKind::Intrinsic(Intrinsic::Load(_), _) => {
                self.usage.reads.insert("memory".into());
            }
            ExprKind::Intrinsic(Intrinsic::Store(_), _) => {
                self.usage.writes.insert("memory".into());
            }
            ExprKind::Intrinsic(Intrinsic::Float(op, _), _) if op.raises_flags() => {
                let flags = program.spec.storage_for(Role::FloatFlags);
                self.usage.writes.extend(flags.and_then(|it| self.name(it)));
            }
            ExprKind::Call(function, _) if self.seen.insert(function) => {
                let routine = program.callees.routines.get(&function).map(|it| &it.body);
                if let Some(body) = routine.or(program.planning_functions.get(&function)) {
                    self.statements(&body.statements);
                }
            }
            _ => {}
        });
    }

    /// Every instruction uses the program counter and its own bits, so these are not listed.
    fn name(&self, id: StorageId) -> Option<String> {
        let storage = &self.program.spec[id];
        let is_listed = storage.kind != StorageKind::Field
            && matches!(storage.role, None | Some(Role::FloatFlags));
        is_listed.then(|| storage.declaration.name.clone())
    }
}
