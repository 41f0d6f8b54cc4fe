//! Checks names and types, and builds the IR in the same pass.
//!
//! Everything is declared before use, so declarations are simply taken in order. A declaration with
//! an error still takes its name, and whatever uses that name fails without a second message.

mod alternatives;
mod builtins;
mod constants;
mod conventions;
mod convert;
mod declarations;
mod effects;
mod expressions;
mod facts;
mod format;
mod functions;
mod generics;
mod layout;
mod meaning;
mod operators;
mod rules;
mod scope;
mod slices;
mod spellings;
mod statements;
mod storage;

use nml_ir::{Diagnostic, ExceptionId, Span, Spec};
use rustc_hash::FxHashMap;

use self::alternatives::Obligation;
use self::declarations::{Enumeration, Structure};
pub use self::facts::FACTS;
use self::functions::Signature;
use self::generics::{Generic, InstanceKey};
use self::meaning::{Meaning, Ty};
use self::rules::RuleFacts;
use self::scope::{Frame, Globals};
use self::storage::{Stores, View};
use crate::limits::{self, Limit};
use crate::report::{Fallible, Report, Reported, error};
use crate::syntax::ast;

/// The checked IR of these declarations, without its files.
pub fn check(
    declarations: &[ast::Declaration],
    defines: &[(String, String)],
    report: &mut Report,
) -> Fallible<Spec> {
    let mut checker = Checker {
        declarations,
        report,
        spec: Spec::default(),
        globals: Globals::default(),
        frame: Frame::default(),
        structures: Vec::new(),
        enumerations: Vec::new(),
        views: Vec::new(),
        stores: Stores::default(),
        signatures: Vec::new(),
        exception_types: Vec::new(),
        dialect_exceptions: FxHashMap::default(),
        rule_facts: Vec::new(),
        obligations: Vec::new(),
        generics: Vec::new(),
        instances: FxHashMap::default(),
        instantiations: Vec::new(),
        nesting: 0,
        work: 0,
    };
    checker.predeclare();
    checker.read_facts(defines);
    checker.stores.pc_name = conventions::pc_name(declarations);
    for declaration in declarations
        .iter()
        .filter(|declaration| declaration.is_active)
    {
        checker.declaration(declaration);
        if checker.report.is_closed() {
            return Err(Reported);
        }
    }
    checker.meet_obligations();
    checker.apply_conventions();
    checker.report.status()?;
    checker.report.unused = checker.unused_declarations();
    Ok(checker.spec)
}

struct Checker<'a> {
    declarations: &'a [ast::Declaration],
    report: &'a mut Report,
    spec: Spec,
    globals: Globals,
    frame: Frame,

    // What the IR does not keep, each list indexed as the IR's own is.
    structures: Vec<Structure>,
    enumerations: Vec<Enumeration>,
    views: Vec<View>,
    stores: Stores,
    signatures: Vec<Signature>,
    exception_types: Vec<Vec<Ty>>,
    dialect_exceptions: FxHashMap<String, ExceptionId>,
    rule_facts: Vec<RuleFacts>,
    obligations: Vec<Obligation>,

    generics: Vec<Generic<'a>>,
    instances: FxHashMap<InstanceKey, Fallible<Meaning>>,
    /// Where each instance that is being checked was asked for, outermost first.
    instantiations: Vec<Span>,

    nesting: usize,
    work: usize,
}

impl Checker<'_> {
    fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        self.report.add(match self.instantiations.first() {
            Some(&span) => diagnostic.also(span, "in the instance asked for here"),
            None => diagnostic,
        })
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Fallible<T> {
        Err(self.report(diagnostic))
    }

    fn fail_at<T>(&mut self, span: Span, message: impl Into<String>) -> Fallible<T> {
        self.fail(error(span, message))
    }

    fn within(&mut self, limit: Limit, amount: usize, span: Span) -> Fallible<()> {
        if amount > limit.most {
            return self.fail(limit.error_at(span));
        }
        Ok(())
    }

    /// As [`Self::within`], for a limit past which all checking stops.
    fn within_total(&mut self, limit: Limit, amount: usize, span: Span) -> Fallible<()> {
        self.within(limit, amount, span)
            .inspect_err(|_| self.report.close())
    }

    fn spend(&mut self, work: usize, span: Span) -> Fallible<()> {
        self.work += work;
        self.within_total(limits::WORK, self.work, span)?;
        if self.report.is_closed() {
            Err(Reported)
        } else {
            Ok(())
        }
    }

    /// Runs `check` on text that the IR nests this many levels deeper.
    fn nested<T>(
        &mut self,
        levels: usize,
        span: Span,
        check: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        self.spend(1, span)?;
        self.within_total(limits::NESTING, self.nesting + levels, span)?;
        self.nesting += levels;
        let result = check(self);
        self.nesting -= levels;
        result
    }

    /// Checks every item, even after one has failed.
    fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut check: impl FnMut(&mut Self, I) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let results: Vec<_> = items.into_iter().map(|item| check(self, item)).collect();
        results.into_iter().collect()
    }

    /// Reports each name that repeats an earlier one.
    fn require_distinct<'n>(&mut self, what: &str, names: impl IntoIterator<Item = &'n ast::Name>) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                let fault = error(name.span, format!("the {what} `{name}` is declared twice"));
                self.report(fault.also(first, "first here"));
            }
        }
    }
}
