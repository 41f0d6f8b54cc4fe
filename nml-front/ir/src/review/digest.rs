//! Digests of behaviour, taken from the checked IR.
//!
//! They leave out positions, comments, and the names of all but registers and exceptions, so that
//! moving, reformatting and renaming change nothing.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Write};

use crate::lower::{Form, Program};
use crate::{
    Argument, Expr, ExprKind, FunctionId, Instance, ParameterType, RuleId, RuleKind, Stmt,
    StmtKind, StorageId, StorageKind,
};

/// The digest of a form. An operand that is an OR-rule has digests of its own.
pub fn of_form(program: &Program, form: &Form) -> u64 {
    let mut digest = Digest::new(program);
    for &(wrapper, wrapped) in &form.wrappers {
        digest.rule_body(wrapper, Some(wrapped));
    }
    digest.rule_body(form.rule, None);
    digest.hash
}

/// The digest of a hook or a handler.
pub fn of_function(program: &Program, function: FunctionId) -> u64 {
    let mut digest = Digest::new(program);
    digest.function(function);
    digest.hash
}

/// The digest of plain data.
pub fn of_data(program: &Program, data: impl Debug) -> u64 {
    let mut digest = Digest::new(program);
    digest.add(data);
    digest.hash
}

/// What goes by the order in which it is met, not by its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Anonymous {
    Function(FunctionId),
    Rule(RuleId),
    Variable(StorageId),
}

struct Digest<'p> {
    program: &'p Program,
    /// FNV-1a, which is the same on every machine.
    hash: u64,
    numbers: BTreeMap<Anonymous, usize>,
}

impl Write for Digest<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.hash = (self.hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
        Ok(())
    }
}

impl<'p> Digest<'p> {
    fn new(program: &'p Program) -> Self {
        Self {
            program,
            hash: 0xcbf2_9ce4_8422_2325,
            numbers: BTreeMap::new(),
        }
    }

    fn add(&mut self, token: impl Debug) {
        // Hashing cannot fail.
        let _ = write!(self, "{token:?};");
    }

    /// Adds the number of an item, and gives whether this is the first time.
    fn meets(&mut self, item: Anonymous) -> bool {
        let next = self.numbers.len();
        let number = *self.numbers.entry(item).or_insert(next);
        self.add(number);
        number == next
    }

    fn function(&mut self, function: FunctionId) {
        if self.meets(Anonymous::Function(function)) {
            self.statements(&self.program.spec[function].body.statements);
        }
    }

    fn rule(&mut self, rule: RuleId) {
        match self.program.spec[rule].kind {
            RuleKind::Or(_) => self.add(self.program.spec[rule].ty),
            RuleKind::And(_) if self.meets(Anonymous::Rule(rule)) => self.rule_body(rule, None),
            RuleKind::And(_) => {}
        }
    }

    fn rule_body(&mut self, rule: RuleId, wrapped: Option<usize>) {
        let rule = self.program.spec.and_rule(rule);
        for (position, parameter) in rule.parameters.iter().enumerate() {
            match parameter.ty {
                _ if Some(position) == wrapped => self.add("wrapped"),
                ParameterType::Immediate(ty) => self.add(ty.width()),
                ParameterType::Rule(operand) => self.rule(operand),
            }
        }
        rule.value.iter().for_each(|value| self.expr(value));
        rule.setter
            .iter()
            .for_each(|setter| self.statements(&setter.statements));
        for (name, block) in rule.blocks.iter().filter(|(name, _)| *name != "decode") {
            self.add(name);
            self.statements(&block.statements);
        }
    }

    fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|it| self.statement(it));
        self.add("end");
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assert(..) | StmtKind::Mark(_) | StmtKind::Trace(_) => return,
            StmtKind::Let(local, _) | StmtKind::Declare(local) => self.add(("let", local.0)),
            StmtKind::Assign(location, _) | StmtKind::DeferAssign(location, _) => {
                self.add(("assign", statement.target().is_some()));
                self.expr(location);
            }
            StmtKind::DeferCall(function, _) => {
                self.add("defer");
                self.function(*function);
            }
            StmtKind::Evaluate(_) => self.add("evaluate"),
            StmtKind::If(..) => self.add("if"),
            StmtKind::For {
                counter,
                first,
                last,
                ..
            } => self.add(("for", counter.0, first, last)),
            StmtKind::Return(_) => self.add("return"),
            StmtKind::Halt(_) => self.add("halt"),
            StmtKind::Raise(exception, _) => {
                self.add(("raise", &self.program.spec[*exception].declaration.name))
            }
            StmtKind::Run(instance, attribute) => {
                self.add(("run", attribute));
                self.instance(instance);
            }
        }
        statement.inputs().into_iter().for_each(|it| self.expr(it));
        statement.blocks().for_each(|block| self.statements(block));
    }

    fn instance(&mut self, instance: &Instance) {
        let (rule, arguments) = match instance {
            Instance::Parameter(path) => return self.add(path),
            Instance::New(rule, arguments) => (*rule, arguments),
        };
        self.rule(rule);
        for argument in arguments {
            self.add(matches!(argument, Argument::Reference(_)));
            match argument {
                Argument::Value(value) | Argument::Reference(value) => self.expr(value),
                Argument::Instance(instance) => self.instance(instance),
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        self.add(expr.width());
        match expr.kind() {
            ExprKind::Constant(bits) => self.add(bits),
            ExprKind::Local(local) => self.add(("local", local.0)),
            ExprKind::Parameter(path) => self.add(path),
            ExprKind::Storage(id) | ExprKind::Initial(id) | ExprKind::Element(id, ..) => {
                self.storage(*id)
            }
            ExprKind::Unary(op, _) => self.add(op),
            ExprKind::Binary(op, ..) => self.add(op),
            ExprKind::Slice(_, low) => self.add(("slice", low)),
            ExprKind::DynamicSlice(..) => self.add("slice"),
            ExprKind::Concat(..) => self.add("concatenate"),
            ExprKind::ZeroExtend(_) => self.add("zero_extend"),
            ExprKind::SignExtend(_) => self.add("sign_extend"),
            ExprKind::Select(..) => self.add("select"),
            ExprKind::Call(function, _) => self.function(*function),
            ExprKind::Intrinsic(intrinsic, _) => self.add(intrinsic),
        }
        expr.operands().for_each(|it| self.expr(it));
    }

    fn storage(&mut self, id: StorageId) {
        let storage = &self.program.spec[id];
        let is_scratch = storage.kind == StorageKind::Variable
            && storage.role.is_none()
            && !self.program.kept_variables.contains(&id);
        if is_scratch {
            self.meets(Anonymous::Variable(id));
        } else {
            self.add((&storage.declaration.name, storage.length));
        }
    }
}
