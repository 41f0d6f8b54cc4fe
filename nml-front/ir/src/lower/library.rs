//! What the expansions of one specification share: its routines, and a limit on their work.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::{Callees, Effects, Routine};
use super::expand::{Action, Expander};
use super::operation::Operation;
use super::shapes::{FamilyId, Shapes};
use crate::{
    Body, Diagnostic, Expr, ExprKind, FunctionId, Hook, RuleId, Spec, Stmt, StmtKind, StorageId,
    StorageKind,
};

/// A function whose inlined body would have more nodes than this stays a call.
const MAX_INLINED_SIZE: usize = 600;

/// What checked code is like, with all that it calls.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// Its number of nodes, with those of the functions that it inlines.
    pub size: usize,
    /// It may reach a `defer`.
    pub defers: bool,
    pub reads_fields: bool,
    pub reads_storage: bool,
    pub loops: bool,
    /// It does more than compute from its arguments, the fields, the context and the configuration.
    pub needs_run: bool,
}

pub struct Library<'s> {
    pub spec: &'s Spec,
    pub shapes: &'s Shapes,
    pub callees: Callees,
    /// The routines, each after those that it calls.
    pub order: Vec<FunctionId>,
    /// The functions that plans call at decode time.
    pub planning_functions: BTreeMap<FunctionId, Body>,
    /// For each family that was asked for: the value of each form, if those need only operands.
    pub values: BTreeMap<FamilyId, Option<Vec<Expr>>>,
    /// For each family that was asked for: the action of each form, if it can be planned on its own.
    pub units: BTreeMap<FamilyId, Option<Vec<Action>>>,
    /// The `var`s that the texts of each rule may write.
    pub changed_by_text: BTreeMap<RuleId, BTreeSet<StorageId>>,
    /// The context registers that `translate` reads.
    pub translation_context: BTreeSet<StorageId>,
    /// Whether the memory hooks are still to be expanded.
    pub in_memory_hook: bool,
    /// How many expressions and statements have been expanded.
    pub steps: usize,
    /// How deep expansions are nested.
    pub depth: usize,
    /// For each function, where they are worked out.
    facts: Vec<Option<Facts>>,
}

impl<'s> Library<'s> {
    /// Expands the hooks and the handlers.
    pub fn new(spec: &'s Spec, shapes: &'s Shapes) -> Result<Self, Diagnostic> {
        let mut library = Self {
            spec,
            shapes,
            callees: Callees::default(),
            order: Vec::new(),
            planning_functions: BTreeMap::new(),
            values: BTreeMap::new(),
            units: BTreeMap::new(),
            changed_by_text: BTreeMap::new(),
            translation_context: BTreeSet::new(),
            in_memory_hook: true,
            steps: 0,
            depth: 0,
            facts: vec![None; spec.functions.len()],
        };
        if let Some(&translate) = spec.hooks.get(&Hook::Translate) {
            library.find_translation_context(translate, &mut BTreeSet::new());
        }
        let mut memory_hooks = Effects::default();
        for hook in [Hook::Misaligned, Hook::Translate, Hook::AccessFault] {
            if let Some(&function) = spec.hooks.get(&hook) {
                memory_hooks.add(&library.routine(function)?.effects);
            }
        }
        library.callees.memory_hooks = memory_hooks;
        library.in_memory_hook = false;
        for function in entry_points(spec) {
            library.routine(function)?;
        }
        Ok(library)
    }

    pub fn routine(&mut self, function: FunctionId) -> Result<&Routine, Diagnostic> {
        if !self.callees.routines.contains_key(&function) {
            let body = Expander::routine(self, function)?;
            let effects = self.callees.effects(self.spec, &body.statements);
            let routine = Routine { body, effects };
            self.callees.routines.insert(function, routine);
            self.order.push(function);
        }
        Ok(&self.callees.routines[&function])
    }

    /// Forgets the routines whose calls have all been tidied away.
    pub fn drop_uncalled(&mut self, operations: &[Operation]) {
        let mut called: BTreeSet<_> = entry_points(self.spec).collect();
        for operation in operations {
            add_callees(&operation.body, &mut called);
        }
        for function in self.order.iter().rev() {
            if called.contains(function) {
                add_callees(&self.callees.routines[function].body, &mut called);
            } else {
                self.callees.routines.remove(function);
            }
        }
        self.order.retain(|function| called.contains(function));
    }

    pub fn is_inlined(&mut self, id: FunctionId) -> bool {
        let (function, facts) = (&self.spec[id], self.function_facts(id));
        // Only a routine can leave a loop early.
        let returns_from_loop = function.body.statements.iter().any(|statement| {
            statement.any(&mut |inner| matches!(inner.kind, StmtKind::For { .. }) && returns(inner))
        });
        let is_worth_it = !returns_from_loop && facts.size <= MAX_INLINED_SIZE;
        !function.cold && (is_worth_it || facts.defers || facts.reads_fields)
    }

    pub fn function_facts(&mut self, function: FunctionId) -> Facts {
        let facts = self.facts[function.0]
            .unwrap_or_else(|| self.facts(&self.spec[function].body.statements));
        self.facts[function.0] = Some(facts);
        facts
    }

    pub fn facts(&mut self, statements: &[Stmt]) -> Facts {
        let mut facts = Facts::default();
        for statement in statements {
            statement.walk(&mut |inner| {
                use StmtKind::*;
                facts.size += 1;
                facts.loops |= matches!(inner.kind, For { .. });
                facts.defers |= matches!(inner.kind, DeferAssign(..) | DeferCall(..) | Run(..));
                facts.needs_run |= matches!(inner.kind, Raise(..) | Halt(_)) || facts.defers;
                if let Assign(location, _) = &inner.kind {
                    facts.needs_run |= location.any(&mut |it| {
                        matches!(it.kind(), ExprKind::Storage(_) | ExprKind::Element(..))
                    });
                }
            });
            statement.walk_exprs(&mut |part| self.add_facts(part, &mut facts));
        }
        facts
    }

    fn add_facts(&mut self, part: &Expr, facts: &mut Facts) {
        facts.size += 1;
        facts.reads_storage |= matches!(part.kind(), ExprKind::Storage(_));
        match *part.kind() {
            ExprKind::Call(callee, _) => {
                let inner = self.function_facts(callee);
                if self.is_inlined(callee) {
                    facts.size = (facts.size + inner.size).min(u32::MAX as usize);
                }
                facts.defers |= inner.defers;
                facts.reads_fields |= inner.reads_fields;
                facts.reads_storage |= inner.reads_storage;
                facts.loops |= inner.loops;
                facts.needs_run |= inner.needs_run;
            }
            ExprKind::Storage(storage) => match self.spec[storage].kind {
                StorageKind::Field => facts.reads_fields = true,
                StorageKind::Context | StorageKind::Config(_) => {}
                _ => facts.needs_run = true,
            },
            ExprKind::Element(..) | ExprKind::Intrinsic(..) => facts.needs_run = true,
            _ => {}
        }
    }

    fn find_translation_context(&mut self, function: FunctionId, seen: &mut BTreeSet<FunctionId>) {
        let spec = self.spec;
        let mut visit = |part: &Expr| match *part.kind() {
            ExprKind::Storage(storage) if spec[storage].kind == StorageKind::Context => {
                self.translation_context.insert(storage);
            }
            ExprKind::Call(callee, _) if seen.insert(callee) => {
                self.find_translation_context(callee, seen);
            }
            _ => {}
        };
        for statement in &spec[function].body.statements {
            statement.walk_exprs(&mut visit);
        }
    }
}

/// The functions that the runtime calls.
fn entry_points(spec: &Spec) -> impl Iterator<Item = FunctionId> {
    let handlers = spec.exceptions.iter().filter_map(|each| each.handler);
    spec.hooks.values().copied().chain(handlers)
}

fn add_callees(body: &Body, callees: &mut BTreeSet<FunctionId>) {
    for statement in &body.statements {
        statement.walk_exprs(&mut |part| {
            if let ExprKind::Call(callee, _) = part.kind() {
                callees.insert(*callee);
            }
        });
    }
}

/// Whether there is a `return` anywhere in a statement.
pub fn returns(statement: &Stmt) -> bool {
    statement.any(&mut |inner| matches!(inner.kind, StmtKind::Return(_)))
}
