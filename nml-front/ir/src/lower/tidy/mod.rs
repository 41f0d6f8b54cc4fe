//! Clean-up of expanded code, so that it does no needless work and reads as if written by hand.

mod inline;
mod prune;
mod simplify;

use std::collections::BTreeSet;

use super::effects::Callees;
use super::expand::Statics;
use crate::{Expr, Spec, Stmt, StorageId};

pub struct Tidy<'a> {
    pub spec: &'a Spec,
    pub callees: &'a Callees,
    /// The `var`s that some code reads without having written them. Stores to others are dropped.
    pub kept_variables: &'a BTreeSet<StorageId>,
    /// The values known at decode time, if the code is an action.
    pub statics: Option<&'a Statics>,
}

impl Tidy<'_> {
    pub fn run(&self, statements: Vec<Stmt>) -> Vec<Stmt> {
        self.assuming(statements, None)
    }

    /// Tidies code for the case that a condition known at decode time has the given value.
    pub fn assuming(&self, statements: Vec<Stmt>, fact: Option<(&Expr, bool)>) -> Vec<Stmt> {
        let mut statements = self.simplify(statements, fact);
        for _ in 0..2 {
            self.prune(&mut statements);
            self.inline(&mut statements);
            statements = self.simplify(statements, None);
        }
        self.prune(&mut statements);
        statements
    }
}
