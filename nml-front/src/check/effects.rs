//! What code touches, for the places where it may touch only some things.

use std::collections::BTreeMap;

use nml_ir::{Expr, ExprKind, Instance, Intrinsic, Piece, Span, Stmt, StmtKind, StorageKind};

use super::Checker;
use crate::report::{Fallible, error};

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

/// Each with the first statement that has it, or else the declaration of the storage that is read.
pub type Effects = BTreeMap<Effect, Option<Span>>;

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
        let Some((effect, cause)) = effects.iter().find(|it| !allowed.contains(it.0)) else {
            return Ok(());
        };
        let fault = error(span, format!("{what} cannot {}", effect.describe()));
        self.fail(
            cause
                .iter()
                .fold(fault, |fault, &cause| fault.also(cause, "because of this")),
        )
    }

    /// Requires that `what`, at `span`, has none of the forbidden effects.
    pub(super) fn forbid(
        &mut self,
        what: &str,
        span: Span,
        mut effects: Effects,
        forbidden: &[Effect],
    ) -> Fallible<()> {
        effects.retain(|effect, _| forbidden.contains(effect));
        self.restrict(what, span, &effects, &[])
    }

    pub(super) fn expr_effects(&self, expr: &Expr, effects: &mut Effects) {
        expr.walk(&mut |part| match part.kind() {
            ExprKind::Storage(id) | ExprKind::Element(id, ..) => {
                let effect = match self.spec[*id].kind {
                    StorageKind::Register | StorageKind::MainMemory => Effect::ReadRegister,
                    StorageKind::Context => Effect::ReadContext,
                    StorageKind::Variable => Effect::ReadVariable,
                    StorageKind::Config(_) => Effect::ReadConfig,
                    StorageKind::Field => Effect::ReadField,
                };
                effects
                    .entry(effect)
                    .or_insert(Some(self.spec[*id].declaration.span));
            }
            ExprKind::Call(function, _) => effects.extend(&self.signatures[function.0].effects),
            ExprKind::Intrinsic(intrinsic, _) => {
                let effect = match intrinsic {
                    Intrinsic::Float(op, _) => op.raises_flags().then_some(Effect::Write),
                    Intrinsic::Load(_) => Some(Effect::ReadMemory),
                    Intrinsic::RetiredInstructions => Some(Effect::ReadRegister),
                    _ => Some(Effect::Write),
                };
                effects.extend(effect.map(|it| (it, None)));
            }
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
            statement.walk(&mut |inner| {
                for effect in self.own_effects(inner) {
                    effects.entry(effect).or_insert(Some(inner.span));
                }
            });
        }
    }

    /// The effects of a statement, without those of the statements in it.
    fn own_effects(&self, statement: &Stmt) -> Vec<Effect> {
        let (direct, values): (&[Effect], Vec<&Expr>) = match &statement.kind {
            StmtKind::Let(_, value)
            | StmtKind::Evaluate(value)
            | StmtKind::Return(Some(value))
            | StmtKind::If(value, ..) => (&[], vec![value]),
            StmtKind::DeferAssign(..) | StmtKind::DeferCall(..) => {
                (&[Effect::Write, Effect::Defer], Vec::new())
            }
            StmtKind::Assign(location, value) if is_local(location) => (&[], vec![location, value]),
            StmtKind::Assign(location, value) => (&[Effect::Write], vec![location, value]),
            StmtKind::Raise(_, values) => (&[Effect::Raise], values.iter().collect()),
            StmtKind::Halt(_) => (&[Effect::Raise], Vec::new()),
            StmtKind::Run(..) => (&[Effect::Write], Vec::new()),
            StmtKind::For { .. }
            | StmtKind::Declare(_)
            | StmtKind::Return(None)
            | StmtKind::Assert(..)
            | StmtKind::Mark(_)
            | StmtKind::Trace(_) => (&[], Vec::new()),
        };
        let mut effects = match &statement.kind {
            StmtKind::Run(Instance::New(rule, _), _) => self.rule_facts[rule.0].effects.clone(),
            _ => Effects::new(),
        };
        values
            .iter()
            .for_each(|value| self.expr_effects(value, &mut effects));
        effects.into_keys().chain(direct.iter().copied()).collect()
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
