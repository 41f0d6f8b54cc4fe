//! What optimised code reads, writes and may do.

use std::collections::{BTreeMap, BTreeSet};

use nml_runtime::AccessKind;

use crate::{
    Body, Expr, ExprKind, FunctionId, Intrinsic, Role, Spec, Stmt, StmtKind, Storage, StorageId,
    StorageKind,
};

const MAX_DENSE_BYTES: u128 = 64 * 1024;

/// All that some code may do, including what it calls.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// The storages that it may read.
    pub reads: BTreeSet<StorageId>,
    /// The storages that it may write.
    pub writes: BTreeSet<StorageId>,
    /// It may raise an exception, halt, fault or wait.
    pub stops: bool,
    /// It needs a bus, if only to report a register write.
    pub uses_bus: bool,
    /// It needs more of the bus than a hurried one offers.
    pub uses_full_bus: bool,
    /// It accesses memory.
    pub accesses_memory: bool,
    /// It changes memory.
    pub stores: bool,
    /// It drops the cached translations.
    pub flushes: bool,
    /// It asks for the number of retired instructions.
    pub counts: bool,
}

impl Effects {
    /// Whether the code can be dropped or moved when its value is all that matters.
    pub fn only_reads(&self) -> bool {
        self.writes.is_empty() && !self.stops && !self.uses_bus
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
        self.stops |= other.stops;
        self.uses_bus |= other.uses_bus;
        self.uses_full_bus |= other.uses_full_bus;
        self.accesses_memory |= other.accesses_memory;
        self.stores |= other.stores;
        self.flushes |= other.flushes;
        self.counts |= other.counts;
    }
}

/// A function that stays a call: a hook, a handler, or one that is cold or large.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Routine {
    pub body: Body,
    pub effects: Effects,
}

/// The code that instructions can reach without naming it inline.
#[derive(Clone, Debug, Default)]
pub struct Callees {
    /// The routines, by the function that each comes from.
    pub routines: BTreeMap<FunctionId, Routine>,
    /// What the hooks of an access to a virtual address do.
    pub memory_hooks: Effects,
    /// What each phase does, for the families that are planned on their own.
    pub(super) units: BTreeMap<usize, [Effects; 2]>,
}

impl Stmt {
    /// The unit or the barrier that it stands for, with its operands. An operation ends there.
    pub(super) fn cut(&self) -> Option<(Intrinsic, &[Expr])> {
        let StmtKind::Evaluate(call) = &self.kind else {
            return None;
        };
        match call.kind() {
            ExprKind::Intrinsic(cut @ (Intrinsic::Unit(..) | Intrinsic::Barrier), operands) => {
                Some((*cut, operands))
            }
            _ => None,
        }
    }
}

impl Storage {
    /// Whether it is an array so large that only its elements that are not zero are kept.
    pub fn is_sparse(&self) -> bool {
        let element = self.ty.width().next_power_of_two().div_ceil(8);
        self.length
            .is_some_and(|length| length > MAX_DENSE_BYTES / u128::from(element))
    }

    /// Whether the bus is told of writes to it.
    pub fn is_reported(&self) -> bool {
        matches!(self.kind, StorageKind::Register | StorageKind::Context)
            && self.role != Some(Role::Pc)
    }
}

impl Intrinsic {
    /// Whether it accesses a virtual address, and so calls the memory hooks.
    pub fn is_translated(self) -> bool {
        matches!(self, Self::Load(kind) | Self::Store(kind)
            if !matches!(kind, AccessKind::Physical | AccessKind::Walk))
    }

    /// Whether it is an ordinary load or store of at most 64 bits, given its operands and width.
    pub fn is_plain_access(self, operands: &[Expr], width: u32) -> bool {
        match self {
            Self::Load(AccessKind::Load) => width <= 64,
            Self::Store(AccessKind::Store) => operands[1].width() <= 64,
            _ => false,
        }
    }
}

impl Callees {
    /// The effects of statements.
    pub fn effects(&self, spec: &Spec, statements: &[Stmt]) -> Effects {
        let mut effects = Effects::default();
        for statement in statements {
            statement.walk(&mut |inner| self.add_own(spec, inner, &mut effects));
        }
        effects
    }

    /// The effects of a statement, without those of the blocks inside it.
    pub fn own_effects(&self, spec: &Spec, statement: &Stmt) -> Effects {
        let mut effects = Effects::default();
        self.add_own(spec, statement, &mut effects);
        effects
    }

    /// The effects of an expression.
    pub fn expr_effects(&self, spec: &Spec, expr: &Expr) -> Effects {
        let mut effects = Effects::default();
        expr.walk(&mut |part| self.add_node(spec, part, &mut effects));
        effects
    }

    fn add_own(&self, spec: &Spec, statement: &Stmt, effects: &mut Effects) {
        for input in statement.inputs() {
            input.walk(&mut |part| self.add_node(spec, part, effects));
        }
        if let Some(&(ExprKind::Storage(id) | ExprKind::Element(id, ..))) = statement.target() {
            effects.writes.insert(id);
            effects.uses_bus |= spec[id].is_reported();
        }
        effects.stops |= matches!(statement.kind, StmtKind::Raise(..) | StmtKind::Halt(_));
    }

    fn add_node(&self, spec: &Spec, expr: &Expr, effects: &mut Effects) {
        match expr.kind() {
            ExprKind::Storage(storage) | ExprKind::Element(storage, ..) => {
                effects.reads.insert(*storage);
            }
            ExprKind::Call(function, _) => {
                let callee = &self.routines[function].effects;
                effects.add(callee);
                // A routine takes `dyn Bus`, which is never hurried.
                effects.uses_full_bus |= callee.accesses_memory;
            }
            ExprKind::Intrinsic(Intrinsic::Float(op, _), _) => {
                let flags = spec.storage_for(Role::FloatFlags);
                let flags = flags.filter(|_| op.raises_flags());
                effects.reads.extend(flags);
                effects.writes.extend(flags);
            }
            ExprKind::Intrinsic(Intrinsic::Unit(family, phase), _) => {
                effects.add(&self.units[family][*phase as usize]);
                effects.uses_bus = true;
            }
            ExprKind::Intrinsic(Intrinsic::Barrier, _) => effects.uses_bus = true,
            ExprKind::Intrinsic(intrinsic, operands) => {
                let is_access = matches!(intrinsic, Intrinsic::Load(_) | Intrinsic::Store(_));
                let is_fence = *intrinsic == Intrinsic::Fence;
                effects.uses_bus = true;
                effects.uses_full_bus |=
                    !is_fence && !intrinsic.is_plain_access(operands, expr.width());
                effects.stops |= is_access || is_fence;
                effects.accesses_memory |= is_access;
                effects.stores |= matches!(intrinsic, Intrinsic::Store(_));
                effects.flushes |= *intrinsic == Intrinsic::FlushTranslations;
                effects.counts |= *intrinsic == Intrinsic::RetiredInstructions;
                if intrinsic.is_translated() {
                    effects.reads.extend(&self.memory_hooks.reads);
                    effects.writes.extend(&self.memory_hooks.writes);
                    effects.flushes |= self.memory_hooks.flushes;
                }
            }
            _ => {}
        }
    }
}
