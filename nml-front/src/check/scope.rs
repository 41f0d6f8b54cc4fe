//! What names mean: in the whole specification, and inside the declaration being checked.

use std::cell::Cell;
use std::rc::Rc;

use nml_ir::{Body, Diagnostic, Expr, ExprKind, Local, LocalId, Span, Stmt, StorageKind, Type};
use rustc_hash::FxHashMap;

use super::meaning::{Meaning, Place, Ty, Value};
use super::{Checker, builtins};
use crate::report::{Fallible, error, suggest};
use crate::syntax::ast;

#[derive(Default)]
pub struct Globals {
    declared: FxHashMap<Rc<str>, Global>,
    /// These may be shadowed by a declaration.
    predeclared: FxHashMap<&'static str, Meaning>,
}

struct Global {
    meaning: Fallible<Meaning>,
    span: Span,
    /// How many globals came before it.
    order: usize,
    is_used: Cell<bool>,
}

impl Global {
    fn used(&self) -> &Self {
        self.is_used.set(true);
        self
    }
}

impl Globals {
    pub fn count(&self) -> usize {
        self.declared.len()
    }

    /// What the specification itself declares under this name, and where.
    pub fn get(&self, name: &str) -> Option<(&Fallible<Meaning>, Span)> {
        self.declared
            .get(name)
            .map(|global| (&global.used().meaning, global.span))
    }

    pub fn predeclare(&mut self, name: &'static str, meaning: Meaning) {
        self.predeclared.insert(name, meaning);
    }
}

/// What the text being checked is for, where that limits what it may say.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Behavior,
    Guard,
    Syntax,
    Image,
    /// The body of a function, with the type of its result.
    Function(Option<Ty>),
}

/// The state of checking one declaration, or one instance of a generic.
#[derive(Default)]
pub struct Frame {
    pub purpose: Purpose,
    /// The block attributes so far that a statement can run by name.
    pub blocks: Vec<Rc<str>>,
    /// The depth of the deepest function or rule that is used.
    pub deepest_use: usize,
    /// How many globals are visible, if not all: a generic sees only those declared before it.
    horizon: Option<usize>,
    /// The meanings of each name, innermost last.
    bindings: FxHashMap<Rc<str>, Vec<Fallible<Meaning>>>,
    /// The names in the order that they were bound.
    bound: Vec<Rc<str>>,
    locals: Vec<Local>,
}

impl Frame {
    pub fn with_horizon(horizon: usize) -> Self {
        Self {
            horizon: Some(horizon),
            ..Self::default()
        }
    }

    pub fn bind(&mut self, name: &ast::Name, meaning: Fallible<Meaning>) {
        self.bindings
            .entry(name.text.clone())
            .or_default()
            .push(meaning);
        self.bound.push(name.text.clone());
    }

    /// Adds a local to the body being built, and binds its name.
    pub fn bind_local(&mut self, name: &ast::Name, ty: Ty, place: Place) -> LocalId {
        let id = LocalId(self.locals.len());
        self.locals.push(Local {
            name: name.to_string(),
            width: ty.width(),
        });
        let expr = Expr::new(ExprKind::Local(id), ty.width());
        self.bind(name, Ok(Meaning::Value(Value { expr, ty, place })));
        id
    }

    /// Binds a parameter of a function, an exception or a setter.
    pub fn bind_argument(&mut self, name: &ast::Name, ty: Fallible<Ty>) {
        const BY_VALUE: Place = Place::ReadOnly("it is an argument; copy it into a `var` first");
        match ty {
            Ok(ty) => drop(self.bind_local(name, ty, BY_VALUE)),
            Err(reported) => self.bind(name, Err(reported)),
        }
    }

    pub fn locals(&self) -> &[Local] {
        &self.locals
    }

    /// Ends the body being built.
    pub fn finish_body(&mut self, statements: Vec<Stmt>) -> Body {
        Body {
            locals: std::mem::take(&mut self.locals),
            statements,
        }
    }
}

impl Checker<'_> {
    pub(super) fn predeclare(&mut self) {
        for builtin in builtins::all() {
            self.globals
                .predeclare(builtin.name, Meaning::Builtin(builtin));
        }
        self.globals
            .predeclare("bool", Meaning::Type(Type::Bool.into()));
        self.globals
            .predeclare("true", Meaning::condition(true.into()));
        self.globals
            .predeclare("false", Meaning::condition(false.into()));
        self.predeclare_access();
        self.predeclare_storages();
    }

    /// A warning for each declaration that nothing names and that no tool looks for.
    pub(super) fn unused_declarations(&self) -> Vec<Diagnostic> {
        let is_for_tools = |meaning: &Meaning| match *meaning {
            Meaning::Rule(rule) => self.spec[rule].is_pseudo || self.spec.roots.contains(&rule),
            Meaning::String(_) => true,
            _ => false,
        };
        let is_found_by_kind = |span| {
            let mut storages = self.spec.storages.iter();
            storages.any(|it| {
                matches!(it.kind, StorageKind::MainMemory | StorageKind::Field)
                    && it.declaration.span == span
            })
        };
        let mut unused: Vec<_> = (self.globals.declared.iter())
            .filter(|(_, it)| {
                !it.is_used.get() && it.meaning.as_ref().is_ok_and(|it| !is_for_tools(it))
            })
            .filter(|(name, it)| !is_found_by_kind(it.span) && ***name != *super::facts::PC_UNIT)
            .collect();
        unused.sort_by_key(|(_, global)| global.order);
        let warn = |(name, global): (&Rc<str>, &Global)| {
            let warning =
                Diagnostic::warning(format!("`{name}` is never used")).at(global.span, "");
            match global.meaning {
                Ok(Meaning::Rule(rule)) if !self.spec[rule].is_mode => warning
                    .help("to make it an instruction, add it to an OR-rule: `op Rule |= name`"),
                _ => warning,
            }
        };
        unused.into_iter().map(warn).collect()
    }

    /// Runs `check` in a frame of its own.
    pub(super) fn in_frame<T>(&mut self, frame: Frame, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = check(self);
        self.frame = outer;
        result
    }

    /// Runs `check`, and then forgets the names that it bound.
    pub(super) fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.bound.len();
        let result = check(self);
        for name in self.frame.bound.drain(outer..) {
            self.frame.bindings.get_mut(&name).and_then(Vec::pop);
        }
        result
    }

    pub(super) fn define(&mut self, name: &ast::Name, meaning: Fallible<Meaning>) {
        let Some(first) = self.globals.declared.get(&name.text) else {
            let global = Global {
                meaning,
                span: name.span,
                order: self.globals.count(),
                is_used: Cell::new(false),
            };
            self.globals.declared.insert(name.text.clone(), global);
            return;
        };
        let mut fault = error(name.span, format!("`{name}` is declared twice"));
        if first.span == name.span {
            fault = fault.help("its file is included twice; give the file an `#ifndef` guard");
        } else {
            fault = fault.also(first.span, "first here");
        }
        self.report(fault);
    }

    pub(super) fn lookup(&mut self, name: &str, span: Span) -> Fallible<Meaning> {
        if let Some(meaning) = self.frame.bindings.get(name).and_then(|all| all.last()) {
            return meaning.clone();
        }
        let horizon = self.frame.horizon.unwrap_or(usize::MAX);
        if let Some(global) = self
            .globals
            .declared
            .get(name)
            .filter(|global| global.order < horizon)
        {
            return global.used().meaning.clone();
        }
        if let Some(meaning) = self.globals.predeclared.get(name) {
            return Ok(meaning.clone());
        }

        // Looking for a hint goes through every name.
        self.spend((self.declarations.len() + self.frame.bound.len()) / 8, span)?;
        let fault = error(span, format!("unknown name `{name}`"));
        let namesakes = self.declarations.iter().filter(|other| {
            &*other.name.text == name
                && !matches!(
                    other.kind,
                    ast::DeclarationKind::Hook(_)
                        | ast::DeclarationKind::Layout(..)
                        | ast::DeclarationKind::Extension(..)
                )
        });
        let fault = match namesakes.min_by_key(|other| !other.is_active) {
            Some(other) if other.is_active => fault
                .also(other.name.span, "declared here")
                .help("a name can be used only after the end of its declaration"),
            Some(other) => fault.also(
                other.name.span,
                "declared here, under an `@rev` that is not active",
            ),
            None => {
                let in_scope = self.frame.bound.iter().chain(self.globals.declared.keys());
                let known = in_scope
                    .map(|name| &**name)
                    .chain(self.globals.predeclared.keys().copied());
                suggest(fault, name, known)
            }
        };
        self.fail(fault)
    }
}
