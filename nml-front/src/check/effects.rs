//! What code touches, for the places where it may touch only some things.

use std::collections::BTreeSet;

use nml_ir::{Expr, ExprKind, Instance, Intrinsic, Piece, Span, Stmt, StmtKind, StorageKind};

use super::Checker;
use crate::report::Fallible;

/// One way to depend on the machine or to change it, from the most telling to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Write,
    Defer,
    Raise,
    ReadMemory,
    ReadRegister,
    ReadVariable,
    ReadContext,
    ReadConfig,
    ReadField,
}

pub type Effects = BTreeSet<Effect>;

impl Effect {
    /// What only the code of an instruction can do.
    pub const OF_INSTRUCTIONS: [Self; 2] = [Self::Defer, Self::ReadField];

    fn describe(self) -> &'static str {
        match self {
            Self::Write => "change the machine's state",
            Self::Defer => "use `defer`",
            Self::ReadField => "read a field of the layout",
            Self::Raise => "raise an exception or halt",
            Self::ReadMemory => "read memory",
            Self::ReadRegister => "read a register",
            Self::ReadVariable => "read a variable",
            Self::ReadContext => "read a context register",
            Self::ReadConfig => "read a configuration value",
        }
    }
}

/// Whether evaluating an expression twice, or out of turn, could show.
pub fn has_call(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.kind(), ExprKind::Call(..) | ExprKind::Intrinsic(..)))
}

impl Checker<'_> {
    /// Requires that `what`, at `span`, has only the allowed effects.
    pub(super) fn restrict(
        &mut self,
        what: &str,
        span: Span,
        effects: &Effects,
        allowed: &[Effect],
    ) -> Fallible<()> {
        match effects.iter().find(|effect| !allowed.contains(effect)) {
            Some(effect) => self.fail_at(span, format!("{what} cannot {}", effect.describe())),
            None => Ok(()),
        }
    }

    /// Requires that `what`, at `span`, has none of the forbidden effects.
    pub(super) fn forbid(
        &mut self,
        what: &str,
        span: Span,
        mut effects: Effects,
        forbidden: &[Effect],
    ) -> Fallible<()> {
        effects.retain(|effect| forbidden.contains(effect));
        self.restrict(what, span, &effects, &[])
    }

    pub(super) fn expr_effects(&self, expr: &Expr, effects: &mut Effects) {
        expr.walk(&mut |part| match part.kind() {
            ExprKind::Storage(id) | ExprKind::Element(id, ..) => {
                effects.insert(match self.spec[*id].kind {
                    StorageKind::Register | StorageKind::MainMemory => Effect::ReadRegister,
                    StorageKind::Context => Effect::ReadContext,
                    StorageKind::Variable => Effect::ReadVariable,
                    StorageKind::Config(_) => Effect::ReadConfig,
                    StorageKind::Field => Effect::ReadField,
                });
            }
            ExprKind::Call(function, _) => effects.extend(&self.signatures[function.0].effects),
            ExprKind::Intrinsic(intrinsic, _) => effects.extend(match intrinsic {
                Intrinsic::Float(op, _) => op.raises_flags().then_some(Effect::Write),
                Intrinsic::Load(_) => Some(Effect::ReadMemory),
                Intrinsic::RetiredInstructions => Some(Effect::ReadRegister),
                _ => Some(Effect::Write),
            }),
            _ => {}
        });
    }

    /// Instances are left out, as their own text is checked where they are declared.
    pub(super) fn text_effects(&self, text: &[Piece], effects: &mut Effects) {
        for piece in text {
            match piece {
                Piece::Number(value, _) | Piece::Name(_, value) | Piece::Target(value) => {
                    self.expr_effects(value, effects);
                }
                Piece::If(condition, then, otherwise) => {
                    self.expr_effects(condition, effects);
                    self.text_effects(then, effects);
                    self.text_effects(otherwise, effects);
                }
                Piece::Literal(_) | Piece::Syntax(_) | Piece::Image(_) => {}
            }
        }
    }

    pub(super) fn block_effects(&self, statements: &[Stmt], effects: &mut Effects) {
        for statement in statements {
            match &statement.kind {
                StmtKind::Let(_, value)
                | StmtKind::Evaluate(value)
                | StmtKind::Return(Some(value)) => {
                    self.expr_effects(value, effects);
                }
                StmtKind::DeferAssign(..) | StmtKind::DeferCall(..) => {
                    effects.extend([Effect::Write, Effect::Defer]);
                }
                StmtKind::Assign(location, value) => {
                    effects.extend((!is_local(location)).then_some(Effect::Write));
                    self.expr_effects(location, effects);
                    self.expr_effects(value, effects);
                }
                StmtKind::If(condition, then, otherwise) => {
                    self.expr_effects(condition, effects);
                    self.block_effects(then, effects);
                    self.block_effects(otherwise, effects);
                }
                StmtKind::For { body, .. } => self.block_effects(body, effects),
                StmtKind::Raise(_, values) => {
                    effects.insert(Effect::Raise);
                    values
                        .iter()
                        .for_each(|value| self.expr_effects(value, effects));
                }
                StmtKind::Halt(_) => effects.extend([Effect::Raise]),
                StmtKind::Run(instance, _) => {
                    effects.insert(Effect::Write);
                    if let Instance::New(rule, _) = instance {
                        effects.extend(&self.rule_facts[rule.0].effects);
                    }
                }
                StmtKind::Declare(_)
                | StmtKind::Return(None)
                | StmtKind::Assert(..)
                | StmtKind::Mark(_)
                | StmtKind::Trace(_) => {}
            }
        }
    }
}

/// Whether some of a location lies in a local.
pub fn reaches_local(location: &Expr) -> bool {
    match location.kind() {
        ExprKind::Concat(a, b) | ExprKind::Select(_, a, b) => reaches_local(a) || reaches_local(b),
        _ => is_local(location),
    }
}

/// Whether a location lies wholly in locals.
fn is_local(location: &Expr) -> bool {
    match location.kind() {
        ExprKind::Local(_) => true,
        ExprKind::Slice(whole, _) | ExprKind::DynamicSlice(whole, _) => is_local(whole),
        ExprKind::Concat(a, b) | ExprKind::Select(_, a, b) => is_local(a) && is_local(b),
        _ => false,
    }
}
