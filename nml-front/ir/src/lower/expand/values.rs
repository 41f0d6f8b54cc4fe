//! Expressions, calls and intrinsics.

use std::rc::Rc;

use super::operands::{Binding, Node};
use super::{Exit, Expander, Frame, Mode, Slot, describes_site, is_static};
use crate::{Body, Expr, ExprKind, FunctionId, Intrinsic, Role, StmtKind, StorageId, StorageKind};

/// A function of more nodes than this is called by plans, not repeated in each.
const MAX_INLINED_IN_PLAN: usize = 40;

impl<'s> Expander<'_, 's> {
    pub(super) fn value(&mut self, frame: &Frame, expr: &Expr) -> Expr {
        let value = self.step(|this| this.value_reached(frame, expr));
        value.unwrap_or_else(|| Expr::constant(expr.width(), 0))
    }

    pub(super) fn values(&mut self, frame: &Frame, exprs: &[Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.value(frame, expr)).collect()
    }

    fn value_reached(&mut self, frame: &Frame, expr: &Expr) -> Expr {
        let width = expr.width();
        match expr.kind() {
            ExprKind::Local(_) | ExprKind::Storage(_) | ExprKind::Element(..) => {
                let place = self.locate(frame, expr);
                self.read(&place, width)
            }
            ExprKind::Parameter(path) => match frame.parameter(path) {
                Binding::Immediate(place) => self.read(&place, width),
                mode => self.mode_value(&mode, width),
            },
            ExprKind::Select(condition, then, otherwise) => {
                let condition = self.value(frame, condition);
                self.select(&condition, width, |this, is_taken| {
                    this.value(frame, if is_taken { then } else { otherwise })
                })
            }
            ExprKind::Call(function, arguments) => {
                let arguments = self.values(frame, arguments);
                self.call(*function, arguments)
            }
            ExprKind::Intrinsic(intrinsic, operands) => {
                let operands = self.values(frame, operands);
                self.intrinsic(*intrinsic, operands, width)
            }
            _ => expr.map_operands(|operand| self.value(frame, operand)),
        }
    }

    pub(super) fn call(&mut self, id: FunctionId, arguments: Vec<Expr>) -> Expr {
        let function = &self.spec[id];
        let width = function.result_width;
        if self.is_planned(id, &arguments) {
            return self.call_when_planning(id, arguments);
        }
        if matches!(self.mode, Mode::Text | Mode::Planning) || self.library.is_inlined(id) {
            return self.inline(None, &function.body, arguments, width);
        }
        match self.library.routine(id) {
            Ok(_) => self.perform("result", Expr::new(ExprKind::Call(id, arguments), width)),
            Err(failure) => {
                self.failure.get_or_insert(failure);
                Expr::constant(width, 0)
            }
        }
    }

    /// Whether a call is known at decode time, and is too large to repeat in each plan.
    fn is_planned(&mut self, id: FunctionId, arguments: &[Expr]) -> bool {
        let facts = self.library.function_facts(id);
        let folds = !facts.reads_storage && arguments.iter().all(|it| it.as_constant().is_some());
        let is_context = |id: &StorageId| self.spec[*id].kind == StorageKind::Context;
        self.mode == Mode::Action
            && (facts.loops || facts.size > MAX_INLINED_IN_PLAN)
            && !(facts.needs_run || folds || self.spec[id].result_width == 0)
            && arguments.iter().all(|it| is_static(&self.statics, it))
            && self
                .storages_known_at_start()
                .filter(is_context)
                .all(|it| self.is_unchanged(it))
    }

    fn call_when_planning(&mut self, id: FunctionId, arguments: Vec<Expr>) -> Expr {
        if !self.library.planning_functions.contains_key(&id) {
            match Expander::function(self.library, id, Mode::Planning) {
                Ok(body) => drop(self.library.planning_functions.insert(id, body)),
                Err(failure) => self.failure = self.failure.take().or(Some(failure)),
            }
        }
        let function = &self.spec[id];
        let call = Expr::new(ExprKind::Call(id, arguments), function.result_width);
        self.name_static(&function.declaration.name, call)
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: Vec<Expr>,
        width: u32,
    ) -> Expr {
        if self.mode == Mode::Text {
            self.fail(
                "a guard, syntax or image cannot use memory, floats or the state of a run",
                "this runs for one of them",
            );
        } else if self.library.in_memory_hook && intrinsic.is_translated() {
            self.fail(
                "a memory hook cannot access a virtual address, as that would call it again",
                "use `physical_load`, `walk_load` or their stores",
            );
        }
        let name = match intrinsic {
            Intrinsic::Load(_) => "loaded",
            _ => "result",
        };
        self.perform(
            name,
            Expr::new(ExprKind::Intrinsic(intrinsic, operands), width),
        )
    }

    /// Makes a call or uses an intrinsic, and gives its result.
    pub(super) fn perform(&mut self, name: &str, call: Expr) -> Expr {
        let effects = self.library.callees.expr_effects(self.spec, &call);
        // An action stores the facts about its site only for code that needs them.
        for &storage in effects.reads.union(&effects.writes) {
            if self.mode == Mode::Action && self.spec[storage].role.is_some_and(describes_site) {
                let value = self.read_scalar(storage);
                self.write_scalar(storage, value);
            }
        }
        let result = if call.width() == 0 {
            self.emit(StmtKind::Evaluate(call));
            Expr::constant(0, 0)
        } else {
            self.snapshot(name, call)
        };
        for &storage in &effects.writes {
            self.note_write(storage);
            self.values.remove(&Slot::Storage(storage, 0));
            // Where two arms meet, the other one's program counter may not be stored.
            if self.spec[storage].role == Some(Role::Pc) {
                self.read_scalar(storage);
            }
        }
        result
    }

    /// A frame for a body, whose first locals are the arguments.
    pub(super) fn frame(
        &mut self,
        node: Option<&Rc<Node>>,
        body: &'s Body,
        arguments: Vec<Expr>,
    ) -> Frame {
        let first_cell = self.cells.len();
        for local in &body.locals {
            self.new_cell(&local.name, local.width);
        }
        for (cell, argument) in (first_cell..).zip(arguments) {
            self.write_slot(&Slot::Cell(cell), argument);
        }
        Frame {
            node: node.cloned(),
            first_cell,
            exit: None,
        }
    }

    /// Runs a function, a setter or a block attribute in place, and gives what it returns.
    pub(super) fn inline(
        &mut self,
        node: Option<&Rc<Node>>,
        body: &'s Body,
        arguments: Vec<Expr>,
        result_width: u32,
    ) -> Expr {
        let mut frame = self.frame(node, body, arguments);
        let exit = Exit {
            has_returned: self.new_cell("has_returned", 1),
            result: self.new_cell("result", result_width),
        };
        frame.exit = Some(exit);
        self.write_slot(&Slot::Cell(exit.has_returned), false.into());
        self.statements(&frame, &body.statements);
        let result = self.read_slot(&Slot::Cell(exit.result));
        self.release_cells(frame.first_cell);
        result
    }

    /// Forgets the cells from `first` on.
    pub(super) fn release_cells(&mut self, first: usize) {
        let range = Slot::Cell(first.max(self.deferred.held_cells))..Slot::Cell(usize::MAX);
        self.values.extract_if(range, |_, _| true).for_each(drop);
    }
}
