//! The other ways to write an instruction: spellings and aliases.

use nml_ir::Span;

use super::Checker;
use crate::report::error;
use crate::syntax::ast;

/// The texts that `|` joins in a `syntax`.
pub fn spellings(mut syntax: &ast::Expr) -> Vec<&ast::Expr> {
    let mut all = Vec::new();
    while let ast::ExprKind::Binary(ast::BinaryOp::Or, earlier, last) = &*syntax.kind {
        all.push(last);
        syntax = earlier;
    }
    all.push(syntax);
    all.reverse();
    all
}

impl Checker<'_> {
    pub(super) fn check_alias(&mut self, alias: &ast::AndRule, span: Span) {
        for needed in ["syntax", "image"] {
            if alias.attributes.iter().all(|it| &*it.name.text != needed) {
                self.report(error(span, format!("this alias has no `{needed}`")));
            }
        }
    }
}
