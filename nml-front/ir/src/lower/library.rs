//! What the expansions of one specification share: its routines, and a limit on their work.

use std::collections::BTreeSet;

use super::effects::{Callees, Effects, Routine};
use super::expand::Expander;
use super::operation::Operation;
use super::shapes::Shapes;
use crate::{
    Body, Diagnostic, Expr, ExprKind, FunctionId, Hook, Spec, Stmt, StmtKind, StorageId,
    StorageKind,
};

/// A function whose inlined body would have more nodes than this stays a call.
const MAX_INLINED_SIZE: usize = 600;

pub struct Library<'s> {
    pub spec: &'s Spec,
    pub shapes: &'s Shapes,
    pub callees: Callees,
    /// The routines, each after those that it calls.
    pub order: Vec<FunctionId>,
    /// The context registers that `translate` reads.
    pub translation_context: BTreeSet<StorageId>,
    /// Whether the memory hooks are still to be expanded.
    pub in_memory_hook: bool,
    /// How many expressions and statements have been expanded.
    pub steps: usize,
    /// How deep expansions are nested.
    pub depth: usize,
    /// The size of each function with its inlined callees, where that is worked out.
    sizes: Vec<Option<usize>>,
}

impl<'s> Library<'s> {
    /// Expands the hooks and the handlers.
    pub fn new(spec: &'s Spec, shapes: &'s Shapes) -> Result<Self, Diagnostic> {
        let mut library = Self {
            spec,
            shapes,
            callees: Callees::default(),
            order: Vec::new(),
            translation_context: BTreeSet::new(),
            in_memory_hook: true,
            steps: 0,
            depth: 0,
            sizes: vec![None; spec.functions.len()],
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
        let function = &self.spec[id];
        // Only a routine can leave a loop early.
        let returns_from_loop = function.body.statements.iter().any(|statement| {
            statement.any(&mut |inner| matches!(inner.kind, StmtKind::For { .. }) && returns(inner))
        });
        !function.cold && !returns_from_loop && self.function_size(id) <= MAX_INLINED_SIZE
    }

    /// The number of nodes in statements, with the functions that they inline.
    pub fn size(&mut self, statements: &[Stmt]) -> usize {
        let mut size = 0;
        for statement in statements {
            statement.walk(&mut |_| size += 1);
            statement.walk_exprs(&mut |part| {
                size += match *part.kind() {
                    ExprKind::Call(callee, _) if self.is_inlined(callee) => {
                        self.function_size(callee)
                    }
                    _ => 1,
                }
            });
        }
        size
    }

    fn function_size(&mut self, function: FunctionId) -> usize {
        let size = self.sizes[function.0]
            .unwrap_or_else(|| self.size(&self.spec[function].body.statements));
        self.sizes[function.0] = Some(size);
        size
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
