//! Operands whose actions are planned on their own, once for all the instructions that have them.
//!
//! Inlining each slot of a wide instruction would multiply their alternatives.

use nml_runtime::Phase;

use super::deferred::Deferred;
use super::operands::Binding;
use super::{Action, Expander, Mode, Slot, describes_site};
use crate::lower::effects::Effects;
use crate::lower::library::Library;
use crate::lower::shapes::{FamilyId, FieldType, Form};
use crate::{Diagnostic, Expr, ExprKind, Intrinsic, Role, StmtKind, StorageId, StorageKind};

#[derive(Default)]
pub struct State {
    /// Whether the action being expanded is that of a unit, not of a whole instruction.
    is_unit: bool,
    /// Whether it has done something that only the whole instruction can plan.
    needs_instruction: bool,
    runs: u128,
}

impl Expander<'_, '_> {
    /// Leaves the action of an operand to its family's own plan, if that can be done.
    pub(super) fn run_as_unit(&mut self, binding: &Binding) -> bool {
        let Binding::Choice(family, path) = binding else {
            return false;
        };
        let is_apart = self.mode == Mode::Action
            && self.enclosing == 0
            && !self.deferred.is_running
            && self
                .library
                .shapes
                .is_operation(self.spec, FieldType::Family(*family))
            && self
                .storages_known_at_start()
                .all(|it| self.is_unchanged(it))
            && !self.values.keys().any(|slot| slot.is_inside(path));
        if !is_apart || !self.is_unit(*family) {
            return false;
        }
        self.unit.runs += 1;
        let operand = Expr::new(ExprKind::Parameter(path.clone()), 0);
        let operands = vec![operand, Expr::constant(32, self.unit.runs)];
        let [now, deferred] = [Phase::Now, Phase::Deferred].map(|phase| {
            Expr::new(
                ExprKind::Intrinsic(Intrinsic::Unit(family.0, phase), operands.clone()),
                0,
            )
        });
        self.perform("", now);
        if self.library.callees.units[&family.0][Phase::Deferred as usize].uses_bus {
            self.defer(Deferred::Unit(deferred));
        }
        true
    }

    fn is_unit(&mut self, family: FamilyId) -> bool {
        if !self.library.units.contains_key(&family) {
            let forms = self.library.shapes[family].forms.iter();
            let actions = forms.map(|form| Expander::unit_action(self.library, form));
            let actions: Option<Vec<_>> =
                actions.collect::<Result<_, _>>().unwrap_or_else(|failure| {
                    self.failure.get_or_insert(failure);
                    None
                });
            if let Some(actions) = &actions {
                let effects = phase_effects(self.library, actions);
                self.library.callees.units.insert(family.0, effects);
            }
            self.library.units.insert(family, actions);
        }
        self.library.units[&family].is_some()
    }

    fn unit_action(library: &mut Library, form: &Form) -> Result<Option<Action>, Diagnostic> {
        let mut this = Expander::for_action(library, form);
        this.unit.is_unit = true;
        this.run_action(form);
        this.emit(StmtKind::Return(None));
        let stands_alone = !this.unit.needs_instruction;
        this.finish_action()
            .map(|action| stands_alone.then_some(action))
    }

    /// Other units run before what this one deferred, and may change any storage.
    pub(super) fn end_first_phase(&mut self) {
        if self.unit.is_unit {
            let barrier = ExprKind::Intrinsic(Intrinsic::Barrier, Vec::new());
            self.emit(StmtKind::Evaluate(Expr::new(barrier, 0)));
            self.values.retain(|slot, _| match slot {
                Slot::Storage(id, _) => self.spec[*id].role.is_some_and(describes_site),
                _ => true,
            });
        }
    }

    /// By the deferred phase, the instruction may have moved the program counter.
    pub(super) fn note_read(&mut self, id: StorageId) {
        self.unit.needs_instruction |=
            self.deferred.is_running && self.spec[id].role == Some(Role::Pc);
    }

    /// Later units are planned with the program counter and the context as they were at the start.
    pub(super) fn note_write(&mut self, id: StorageId) {
        let storage = &self.spec[id];
        self.unit.needs_instruction |= storage.role == Some(Role::Pc)
            || storage.kind == StorageKind::Context && !self.deferred.is_running;
    }
}

/// What the two phases of a family may do. A phase that exists uses the bus.
fn phase_effects(library: &Library, actions: &[Action]) -> [Effects; 2] {
    let mut phases = [Effects::default(), Effects::default()];
    for action in actions {
        let statements = &action.body.statements;
        let parts = statements.split(|it| matches!(it.cut(), Some((Intrinsic::Barrier, _))));
        for (effects, part) in phases.iter_mut().zip(parts) {
            effects.add(&library.callees.effects(library.spec, part));
            effects.uses_bus = true;
        }
    }
    // A unit stores and clears the facts about its site by itself.
    let is_own = |role| describes_site(role) || role == Role::PcIsCurrent;
    for effects in &mut phases {
        effects
            .reads
            .retain(|&it| !library.spec[it].role.is_some_and(is_own));
        effects
            .writes
            .retain(|&it| !library.spec[it].role.is_some_and(is_own));
    }
    phases
}
