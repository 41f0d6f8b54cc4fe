//! Facts about a processor that its text may leave out, and that `-D` can then give.

use nml_ir::{Diagnostic, Span};
use nml_runtime::ByteOrder;

use super::Checker;
use crate::report::Fallible;
use crate::syntax::ast;

pub const PC_UNIT: &str = "PC_UNIT";

const BYTE_ORDER: &str = "BYTE_ORDER";
const INSTRUCTION_ORDER: &str = "INSTRUCTION_ORDER";
/// The constants that `-D` overrides.
pub const FACTS: [&str; 3] = [BYTE_ORDER, INSTRUCTION_ORDER, PC_UNIT];

const ORDERS: [(&str, ByteOrder); 2] = [("little", ByteOrder::Little), ("big", ByteOrder::Big)];
/// Each number of bytes, and its logarithm.
const UNITS: [(&str, u32); 5] = [("1", 0), ("2", 1), ("4", 2), ("8", 3), ("16", 4)];

impl Checker<'_> {
    /// Reads them ahead of time, because the program counter is declared in its unit.
    pub(super) fn read_facts(&mut self, defines: &[(String, String)]) {
        let orders = "\"little\" or \"big\"";
        let data = self.fact(BYTE_ORDER, defines, &ORDERS, orders);
        self.spec.byte_order = data.ok().flatten().unwrap_or_default();
        let code = self.fact(INSTRUCTION_ORDER, defines, &ORDERS, orders);
        self.spec.instruction_order = code.ok().flatten().unwrap_or(self.spec.byte_order);
        let unit = self.fact(PC_UNIT, defines, &UNITS, "written as 1, 2, 4, 8 or 16");
        self.stores.pc_shift = unit.ok().flatten().unwrap_or(0);
    }

    fn fact<T: Copy>(
        &mut self,
        name: &str,
        defines: &[(String, String)],
        choices: &[(&str, T)],
        expected: &str,
    ) -> Fallible<Option<T>> {
        let given = defines.iter().rfind(|(other, _)| other == name);
        let given = given.map(|(_, text)| (text.trim_matches('"').to_owned(), Span::default()));
        let Some((text, span)) = given.or_else(|| self.declared(name)) else {
            return Ok(None);
        };
        match choices.iter().find(|(choice, _)| *choice == text) {
            Some(&(_, value)) => Ok(Some(value)),
            None if span == Span::default() => {
                let fault = Diagnostic::error(format!("`{name}` must be {expected}"));
                self.fail(fault.help(format!("it is given as `-D {name}={text}`")))
            }
            None => self.fail_at(span, format!("`{name}` must be {expected}")),
        }
    }

    /// The literal that a declaration gives this name, or no text if it is something else.
    fn declared(&self, name: &str) -> Option<(String, Span)> {
        let mut declarations = self.declarations.iter();
        let declaration = declarations.find(|it| it.is_active && &*it.name.text == name)?;
        let text = match &declaration.kind {
            ast::DeclarationKind::Let(value) => match &*value.kind {
                ast::ExprKind::String(text) => text.to_string(),
                ast::ExprKind::Number(number, _) => number.to_string(),
                _ => String::new(),
            },
            _ => String::new(),
        };
        Some((text, declaration.name.span))
    }
}
