//! Symbolic execution of the checked IR, which inlines rules and functions and folds constants.
//!
//! Its output assigns only whole locals, storages and elements. A call or an intrinsic with an
//! effect is always the whole of a `Let` or an `Evaluate`, and every index is checked beforehand.
//! The values of locals, `var`s, context registers and the program counter are tracked, as
//! expressions whose parts never change.

mod closure;
mod control;
mod decoding;
mod deferred;
mod operands;
mod places;
mod sequences;
mod statements;
mod text;
mod units;
mod values;
mod wordings;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use self::decoding::Decoding;
use self::operands::Node;
pub use self::sequences::Emission;
pub use self::text::Image;
pub use self::wordings::{Nesting, Part, Wording};
use super::library::Library;
use super::shapes::Form;
use crate::{
    Body, Diagnostic, Expr, ExprKind, FunctionId, Local, LocalId, Path, Role, Span, Spec, Stmt,
    StmtKind, StorageId, StorageKind,
};

/// The most expressions and statements that one specification can expand to.
const MAX_STEPS: usize = 5_000_000;
/// The deepest that expansions of statements and expressions can nest.
const MAX_DEPTH: usize = 4096;
/// The most nodes in one value of a guard, a syntax or an image.
const MAX_TEXT_VALUE: usize = 20_000;
/// A value up to this size is repeated where it is used, so that it can fold there.
const MAX_REPEATED_VALUE: usize = 8;

/// Values that are known at decode time and are worth a name, by the local that names each.
pub type Statics = BTreeMap<LocalId, Expr>;

/// Whether a value is known at decode time.
pub fn is_static(statics: &Statics, value: &Expr) -> bool {
    use ExprKind::*;
    !value.any(&mut |part| match part.kind() {
        Local(local) => !statics.contains_key(local),
        Storage(_) | Element(..) | Call(..) | Intrinsic(..) => true,
        _ => false,
    })
}

/// What an instruction does. Where it completes, it returns the next address.
#[derive(Clone)]
pub struct Action {
    pub body: Body,
    pub statics: Statics,
}

/// What is being expanded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Action,
    Routine,
    /// A function that plans call. It reads only what is known at decode time.
    Planning,
    /// A guard, a syntax or an image. All storage starts at zero, and nothing is left to run.
    Text,
}

/// Something whose value is tracked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// A local of some inlined body, or an intermediate result.
    Cell(usize),
    /// An immediate operand of the instruction, and its width.
    Operand(Path, u32),
    Storage(StorageId, u128),
    /// Whether the `defer` with this number was reached.
    Reached(usize),
}

impl Slot {
    /// Whether it is a part of the operand at this path.
    fn is_inside(&self, operand: &[usize]) -> bool {
        matches!(self, Self::Operand(path, _) if path.starts_with(operand))
    }
}

/// One inlined run of a body, or of an attribute without locals.
#[derive(Clone, Default)]
struct Frame {
    /// The enclosing rule, which a function lacks.
    node: Option<Rc<Node>>,
    /// The cell of the body's first local.
    first_cell: usize,
    /// Where `return` leaves its traces, unless the body is that of a routine.
    exit: Option<Exit>,
}

#[derive(Clone, Copy)]
struct Exit {
    has_returned: usize,
    result: usize,
}

pub struct Expander<'a, 's> {
    spec: &'s Spec,
    library: &'a mut Library<'s>,
    mode: Mode,
    locals: Vec<Local>,
    /// The locals whose names are made up, and give way to a name from the specification.
    unnamed: BTreeSet<LocalId>,
    statics: Statics,
    /// The statements of the innermost open block.
    output: Vec<Stmt>,
    /// The name and width of each cell.
    cells: Vec<(&'s str, u32)>,
    values: BTreeMap<Slot, Expr>,
    /// Whether control can get here.
    is_reached: bool,
    /// The statement or declaration being expanded.
    span: Span,
    /// How many branches and loops enclose this point.
    enclosing: usize,
    unit: units::State,
    deferred: deferred::Queue,
    text: text::State,
    closure: closure::State,
    failure: Option<Diagnostic>,
}

impl<'a, 's> Expander<'a, 's> {
    fn new(library: &'a mut Library<'s>, mode: Mode, span: Span) -> Self {
        Self {
            spec: library.spec,
            library,
            mode,
            locals: Vec::new(),
            unnamed: BTreeSet::new(),
            statics: Statics::new(),
            output: Vec::new(),
            cells: Vec::new(),
            values: BTreeMap::new(),
            is_reached: true,
            span,
            enclosing: 0,
            unit: units::State::default(),
            deferred: deferred::Queue::default(),
            text: text::State::default(),
            closure: closure::State::default(),
            failure: None,
        }
    }

    /// The action of an instruction. Unless `moves_pc`, it ends by stepping over the instruction.
    pub fn action(
        library: &'a mut Library<'s>,
        form: &Form,
        moves_pc: bool,
    ) -> Result<Action, Diagnostic> {
        let mut this = Self::for_action(library, form);
        this.run_action(form);
        let mut next = this.read_scalar(this.role(Role::Pc));
        if !moves_pc {
            let length = this.initial(this.role(Role::InstructionLength));
            next = next.binary(crate::BinaryOp::Add, &length.zero_extend(next.width()));
        }
        this.emit(StmtKind::Return(Some(next)));
        this.finish_action()
    }

    fn for_action(library: &'a mut Library<'s>, form: &Form) -> Self {
        let span = library.spec[form.rule].declaration.span;
        let mut this = Self::new(library, Mode::Action, span);
        for id in this.storages_known_at_start() {
            this.values.insert(Slot::Storage(id, 0), this.initial(id));
        }
        this
    }

    /// The storages that can change, but whose initial values a plan knows.
    fn storages_known_at_start(&self) -> impl Iterator<Item = StorageId> + use<'s> {
        let storages = self.spec.storages.iter().enumerate();
        storages
            .filter(|(_, it)| {
                it.kind == StorageKind::Context || it.role.is_some_and(describes_site)
            })
            .map(|(id, _)| StorageId(id))
    }

    /// Whether a storage still has its initial value.
    fn is_unchanged(&self, id: StorageId) -> bool {
        self.values.get(&Slot::Storage(id, 0)) == Some(&self.initial(id))
    }

    fn run_action(&mut self, form: &Form) {
        let root = self.form_node(form, &[]);
        self.attribute(&root, "action");
        self.run_deferred();
    }

    fn finish_action(mut self) -> Result<Action, Diagnostic> {
        let statics = std::mem::take(&mut self.statics);
        self.finish().map(|body| Action { body, statics })
    }

    /// A function as a routine, whose first locals are its parameters.
    pub fn routine(library: &'a mut Library<'s>, function: FunctionId) -> Result<Body, Diagnostic> {
        Self::function(library, function, Mode::Routine)
    }

    fn function(
        library: &'a mut Library<'s>,
        function: FunctionId,
        mode: Mode,
    ) -> Result<Body, Diagnostic> {
        let function = &library.spec[function];
        let mut this = Self::new(library, mode, function.declaration.span);
        let parameters = function.body.locals[..function.parameters].iter();
        let arguments = parameters.map(|local| this.new_local(&local.name, local.width).1);
        let arguments = arguments.collect();
        let frame = this.frame(None, &function.body, arguments);
        this.statements(&frame, &function.body.statements);
        if function.result_width > 0 {
            // No path gets here, but that may rest on a loop, which Rust does not see through.
            let never_used = Expr::constant(function.result_width, 0);
            this.emit(StmtKind::Return(Some(never_used)));
        }
        this.finish()
    }

    fn finish(self) -> Result<Body, Diagnostic> {
        let (locals, statements) = (self.locals, self.output);
        self.failure.map_or(Ok(Body { locals, statements }), Err)
    }

    fn fail(&mut self, message: &str, label: &str) {
        let diagnostic = Diagnostic::error(message).at(self.span, label);
        self.failure.get_or_insert(diagnostic);
    }

    /// Does one step of the expansion, unless it has failed or has used up its limits.
    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.library.steps += 1;
        if self.library.steps > MAX_STEPS {
            let label = format!("the limit of {MAX_STEPS} operations is passed here");
            self.fail("the specification is too large once inlined", &label);
        } else if self.library.depth > MAX_DEPTH {
            let label = format!("the limit of {MAX_DEPTH} levels is passed here");
            self.fail("calls and expressions are nested too deeply", &label);
        }
        if self.failure.is_some() || !self.is_reached {
            return None;
        }
        self.library.depth += 1;
        let result = work(self);
        self.library.depth -= 1;
        Some(result)
    }

    fn role(&self, role: Role) -> StorageId {
        let storage = self.spec.storage_for(role);
        storage.expect("every role has a storage by now")
    }

    fn initial(&self, storage: StorageId) -> Expr {
        Expr::new(ExprKind::Initial(storage), self.spec[storage].ty.width())
    }

    fn emit(&mut self, kind: StmtKind) {
        if self.is_reached {
            // Without positions, equal code compares equal. Only a halt reports its own.
            let mut statement = Stmt::from(kind);
            if let StmtKind::Halt(_) = statement.kind {
                statement.span = self.span;
            }
            self.is_reached = !Stmt::never_complete(std::slice::from_ref(&statement));
            self.output.push(statement);
        }
    }

    fn new_local(&mut self, name: &str, width: u32) -> (LocalId, Expr) {
        let local = LocalId(self.locals.len());
        let name = name.to_owned();
        self.locals.push(Local { name, width });
        (local, Expr::local(local, width))
    }

    fn new_cell(&mut self, name: &'s str, width: u32) -> usize {
        self.cells.push((name, width));
        self.cells.len() - 1
    }

    /// Evaluates an expression here and now.
    fn snapshot(&mut self, name: &str, value: Expr) -> Expr {
        let (local, result) = self.new_local(name, value.width());
        self.unnamed.insert(local);
        self.emit(StmtKind::Let(local, value));
        result
    }

    /// A value in a form that can be used many times.
    fn share(&mut self, name: &str, value: Expr) -> Expr {
        use ExprKind::*;
        if self.mode == Mode::Text {
            if !value.exceeds(MAX_TEXT_VALUE) {
                return value;
            }
            let label = format!("it has more than {MAX_TEXT_VALUE} operations");
            self.fail("a value in a guard, syntax or image is too large", &label);
            return Expr::constant(value.width(), 0);
        }
        let is_static = is_static(&self.statics, &value);
        let computes = value.any(&mut |part| {
            matches!(
                part.kind(),
                Unary(..) | Binary(..) | DynamicSlice(..) | Select(..)
            )
        });
        let selects = value.any(&mut |part| matches!(part.kind(), Select(..)));
        if (is_static && !selects || !computes) && !value.exceeds(MAX_REPEATED_VALUE) {
            return value;
        }
        if !is_static || self.mode != Mode::Action {
            return self.snapshot(name, value);
        }
        self.name_static(name, value)
    }

    /// A local for a value that is known at decode time.
    fn name_static(&mut self, name: &str, value: Expr) -> Expr {
        let recent = self.statics.iter().rev().take(64);
        if let Some((&local, _)) = recent.into_iter().find(|(_, known)| **known == value) {
            return Expr::local(local, value.width());
        }
        let (local, result) = self.new_local(name, value.width());
        self.statics.insert(local, value);
        result
    }
}

/// Whether the storage in this role says where the instruction is or what it looks like.
pub fn describes_site(role: Role) -> bool {
    matches!(
        role,
        Role::Pc | Role::InstructionLength | Role::InstructionBits
    )
}
