//! Walking and rewriting statements and text.
//!
//! These methods do not look inside `Run` and `Trace`, which functions and the optimised IR can
//! do without.

use crate::{Expr, ExprKind, Piece, Span, Stmt, StmtKind, Text};

impl From<StmtKind> for Stmt {
    /// A statement that has no position.
    fn from(kind: StmtKind) -> Self {
        Self {
            kind,
            span: Span::default(),
        }
    }
}

impl Stmt {
    /// The expressions that it evaluates before it acts or runs a block. Of a location, these are
    /// its operands.
    pub fn inputs(&self) -> Vec<&Expr> {
        use StmtKind::*;
        match &self.kind {
            Let(_, value) | Evaluate(value) | If(value, ..) | Assert(value, _) => vec![value],
            Assign(location, value) | DeferAssign(location, value) => {
                [value].into_iter().chain(location.operands()).collect()
            }
            Return(value) => value.iter().collect(),
            Raise(_, values) | DeferCall(_, values) => values.iter().collect(),
            Declare(_) | For { .. } | Run(..) | Halt(_) | Mark(_) | Trace(_) => Vec::new(),
        }
    }

    /// Passes each of its [`inputs`](Self::inputs) through `change`.
    pub fn map_inputs(&mut self, mut change: impl FnMut(&Expr) -> Expr) {
        use StmtKind::*;
        match &mut self.kind {
            Let(_, value) | Evaluate(value) | If(value, ..) | Assert(value, _) => {
                *value = change(value);
            }
            Assign(location, value) | DeferAssign(location, value) => {
                *value = change(value);
                *location = location.map_operands(change);
            }
            Return(value) => value.iter_mut().for_each(|value| *value = change(value)),
            Raise(_, values) | DeferCall(_, values) => {
                values.iter_mut().for_each(|value| *value = change(value))
            }
            Declare(_) | For { .. } | Run(..) | Halt(_) | Mark(_) | Trace(_) => {}
        }
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Vec<Stmt>> {
        let blocks = match &self.kind {
            StmtKind::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            StmtKind::For { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// The blocks directly inside it.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let blocks = match &mut self.kind {
            StmtKind::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            StmtKind::For { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// Whether `test` holds for this statement or any inside it.
    pub fn any(&self, test: &mut impl FnMut(&Stmt) -> bool) -> bool {
        test(self) || self.blocks().flatten().any(|inner| inner.any(test))
    }

    /// Calls `visit` on this statement and every one inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Stmt)) {
        visit(self);
        self.blocks().flatten().for_each(|inner| inner.walk(visit));
    }

    /// Calls `visit` on every part of the inputs of this statement and of those inside it.
    pub fn walk_exprs(&self, visit: &mut impl FnMut(&Expr)) {
        self.walk(&mut |statement| {
            for input in statement.inputs() {
                input.walk(visit);
            }
        });
    }

    /// The local or storage that it assigns as a whole, or the element.
    pub fn target(&self) -> Option<&ExprKind> {
        match &self.kind {
            StmtKind::Assign(location, _) => Some(location.kind()),
            _ => None,
        }
    }

    /// Whether every path through these statements returns, raises or halts.
    pub fn never_complete(statements: &[Stmt]) -> bool {
        statements.iter().any(|statement| match &statement.kind {
            StmtKind::Return(_) | StmtKind::Raise(..) | StmtKind::Halt(_) => true,
            StmtKind::If(_, then, otherwise) => {
                Self::never_complete(then) && Self::never_complete(otherwise)
            }
            _ => false,
        })
    }
}

impl Piece {
    /// Calls `visit` on every part of the values and conditions in a text.
    pub fn walk_exprs(text: &[Piece], visit: &mut impl FnMut(&Expr)) {
        for piece in text {
            match piece {
                Self::Number(value, _) | Self::Name(_, value) | Self::Target(value) => {
                    value.walk(visit);
                }
                Self::If(condition, then, otherwise) => {
                    condition.walk(visit);
                    Self::walk_exprs(then, visit);
                    Self::walk_exprs(otherwise, visit);
                }
                Self::Literal(_) | Self::Syntax(_) | Self::Image(_) => {}
            }
        }
    }

    /// A text with its values and conditions passed through `change`. Only the chosen arm of a
    /// constant condition stays.
    pub fn map_exprs(text: &[Piece], change: &mut impl FnMut(&Expr) -> Expr) -> Text {
        let mut result = Text::new();
        for piece in text {
            match piece {
                Self::Number(value, style) => result.push(Self::Number(change(value), *style)),
                Self::Name(table, value) => result.push(Self::Name(*table, change(value))),
                Self::Target(offset) => result.push(Self::Target(change(offset))),
                Self::If(condition, then, otherwise) => match change(condition) {
                    known if known.is(true) => result.extend(Self::map_exprs(then, change)),
                    known if known.is(false) => result.extend(Self::map_exprs(otherwise, change)),
                    condition => result.push(Self::If(
                        condition,
                        Self::map_exprs(then, change),
                        Self::map_exprs(otherwise, change),
                    )),
                },
                Self::Literal(_) | Self::Syntax(_) | Self::Image(_) => result.push(piece.clone()),
            }
        }
        result
    }
}
