//! Operations: the run-time part of instructions, with all that is known earlier made a field.

use rustc_hash::FxHashMap;

use super::effects::Callees;
use super::expand::{describes_site, is_static};
use super::stage::Stager;
use super::tidy::Tidy;
use crate::{
    Body, Constant, Declaration, Expr, ExprKind, Local, LocalId, Role, Spec, Stmt, StmtKind,
};

/// Code that an engine runs. Instructions that differ only at decode time share one.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The instructions that use it. The first gives it its name.
    pub users: Vec<Declaration>,
    /// In the body, each is the `Parameter` with its position.
    pub fields: Vec<OperationField>,
    /// The code.
    pub body: Body,
    /// The width of what it returns: 0, 1 for a branch or 64 for a jump.
    pub output_width: u32,
    /// Whether it changes nothing before its last chance to stop, and can use a hurried bus.
    pub is_restartable: bool,
}

/// A value that an operation is given at decode time.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct OperationField {
    pub name: String,
    pub width: u32,
    /// If it is only used as an index, the length of the array.
    pub slots: Option<u128>,
}

/// An operation with a value for each of its fields.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Invocation {
    /// A position in [`Program::operations`](super::Program::operations).
    pub operation: usize,
    pub arguments: Vec<Expr>,
}

/// All that tells two operations apart: their code, and which fields are indices.
type Identity = (Vec<Stmt>, Vec<Option<u128>>);

#[derive(Default)]
pub struct Operations {
    pub list: Vec<Operation>,
    positions: FxHashMap<Identity, usize>,
}

impl Operation {
    /// Whether it is how one of the instructions in `COMMON_INSTRUCTIONS` usually runs, and not a
    /// variant that checks for a trap of its own or throws its result away.
    pub fn is_common(&self, spec: &Spec, callees: &Callees) -> bool {
        let Some(Constant::String(names)) = spec.constants.get("COMMON_INSTRUCTIONS") else {
            return false;
        };
        let is_named = |user: &Declaration| names.split_whitespace().any(|it| it == user.name);
        let effects = callees.effects(spec, &self.body.statements);
        self.is_restartable
            && self.users.iter().any(is_named)
            && (!effects.stops || effects.accesses_memory)
            && (self.output_width > 0 || effects.stores || !effects.writes.is_empty())
    }
}

impl Stager<'_> {
    pub(super) fn operation(&mut self, mut statements: Vec<Stmt>, output_width: u32) -> Invocation {
        let is_restartable = is_restartable(&self.tidy, &statements);
        let mut hoister = Hoister {
            stager: self,
            fields: Vec::new(),
            arguments: Vec::new(),
            locals: Vec::new(),
            renumbered: FxHashMap::default(),
            is_destination: false,
            destinations: Vec::new(),
        };
        hoister.block(&mut statements);
        let Hoister {
            fields,
            arguments,
            locals,
            ..
        } = hoister;
        let Operations { list, positions } = &mut *self.operations;
        let identity = (
            statements.clone(),
            fields.iter().map(|it| it.slots).collect(),
        );
        let operation = *positions.entry(identity).or_insert_with(|| {
            list.push(Operation {
                users: Vec::new(),
                fields,
                body: Body { locals, statements },
                output_width,
                is_restartable,
            });
            list.len() - 1
        });
        let users = &mut list[operation].users;
        if users
            .last()
            .is_none_or(|last| last.name != self.declaration.name)
        {
            users.push(self.declaration.clone());
        }
        Invocation {
            operation,
            arguments,
        }
    }
}

/// Turns what is known at decode time into fields, and numbers the remaining locals from zero.
struct Hoister<'a, 'b> {
    stager: &'a Stager<'b>,
    fields: Vec<OperationField>,
    arguments: Vec<Expr>,
    locals: Vec<Local>,
    renumbered: FxHashMap<LocalId, LocalId>,
    /// Whether it is in the place that is assigned. That shares no field with what is read, so an
    /// instruction with two operands has the same operation as its form with three.
    is_destination: bool,
    /// `is_destination` for each field.
    destinations: Vec<bool>,
}

impl Hoister<'_, '_> {
    fn block(&mut self, statements: &mut [Stmt]) {
        for statement in statements {
            match &mut statement.kind {
                StmtKind::Assign(location, value) => {
                    self.is_destination = true;
                    *location = self.expr(location);
                    self.is_destination = false;
                    *value = self.expr(value);
                }
                _ => statement.map_inputs(|input| self.expr(input)),
            }
            if let StmtKind::Let(local, _)
            | StmtKind::Declare(local)
            | StmtKind::For { counter: local, .. } = &mut statement.kind
            {
                self.renumbered.insert(*local, LocalId(self.locals.len()));
                self.locals.push(self.stager.locals[local.0].clone());
                *local = self.renumbered[local];
            }
            statement.blocks_mut().for_each(|block| self.block(block));
        }
    }

    fn is_known(&self, expr: &Expr) -> bool {
        expr.as_constant().is_none() && is_static(&self.stager.action.statics, expr)
    }

    fn expr(&mut self, expr: &Expr) -> Expr {
        let width = expr.width();
        let spec = self.stager.tidy.spec;
        match expr.kind() {
            // A constant index becomes a field too, which spares an implied register an operation.
            &ExprKind::Element(storage, ref index, span)
                if is_static(&self.stager.action.statics, index) && !spec[storage].is_sparse() =>
            {
                let length = spec[storage].length;
                let index = self.field(
                    index.zero_extend(if length > Some(256) { 16 } else { 8 }),
                    length,
                );
                Expr::new(ExprKind::Element(storage, index, span), width)
            }
            // Widening is free at run time, and small operations make better use of the cache.
            ExprKind::SignExtend(inner) if self.is_known(inner) && inner.width() <= 32 => {
                let narrow = inner.resize(width.min(32), true);
                self.field(narrow, None).resize(width, true)
            }
            ExprKind::ZeroExtend(inner) if self.is_known(inner) && inner.width() < 32 => {
                let narrow = inner.zero_extend(width.min(32));
                let signed = narrow.width() == 32;
                self.field(narrow, None).resize(width, signed)
            }
            _ if self.is_known(expr) => self.field(expr.clone(), None),
            ExprKind::Local(local) => Expr::local(self.renumbered[local], width),
            _ => expr.map_operands(|operand| self.expr(operand)),
        }
    }

    fn field(&mut self, value: Expr, slots: Option<u128>) -> Expr {
        let width = value.width();
        let position = (0..self.fields.len()).find(|&it| {
            self.arguments[it] == value
                && self.fields[it].slots == slots
                && self.destinations[it] == self.is_destination
        });
        let position = position.unwrap_or_else(|| {
            let name = self.name(&value);
            self.fields.push(OperationField { name, width, slots });
            self.arguments.push(value);
            self.destinations.push(self.is_destination);
            self.fields.len() - 1
        });
        Expr::new(ExprKind::Parameter(vec![position]), width)
    }

    /// The name of the first named thing that a value is made from.
    fn name(&self, value: &Expr) -> String {
        let mut name = None;
        value.any(&mut |part| {
            name = match part.kind() {
                ExprKind::Parameter(path) => Some((self.stager.operand_name)(path)),
                ExprKind::Local(local) => Some(self.stager.locals[local.0].name.clone()),
                ExprKind::Initial(id) => Some(self.stager.tidy.spec[*id].declaration.name.clone()),
                _ => None,
            };
            name.is_some()
        });
        name.unwrap_or_else(|| "value".into())
    }
}

fn is_restartable(tidy: &Tidy, statements: &[Stmt]) -> bool {
    !tidy.callees.effects(tidy.spec, statements).uses_full_bus
        && changes_state(tidy, statements, false).is_some()
}

/// Whether the state may have changed once the statements complete, or `None` if they may stop
/// after a change.
fn changes_state(tidy: &Tidy, statements: &[Stmt], mut has_changed: bool) -> Option<bool> {
    let is_harmless = |role| describes_site(role) || role == Role::PcIsCurrent;
    for statement in statements {
        let effects = tidy.callees.own_effects(tidy.spec, statement);
        // A second try stores the same facts about the site again.
        let mut written = effects.writes.iter().map(|&it| tidy.spec[it].role);
        let writes = written.any(|role| !role.is_some_and(is_harmless));
        let calls = (statement.inputs().iter()).any(|it| matches!(it.kind(), ExprKind::Call(..)));
        if effects.stops && (has_changed || calls && writes) {
            return None;
        }
        has_changed |= writes || effects.stores;
        has_changed = match &statement.kind {
            StmtKind::If(_, then, otherwise) => {
                changes_state(tidy, then, has_changed)?
                    | changes_state(tidy, otherwise, has_changed)?
            }
            StmtKind::For { body, .. } => {
                changes_state(tidy, body, changes_state(tidy, body, has_changed)?)?
            }
            _ => has_changed,
        };
    }
    Some(has_changed)
}
