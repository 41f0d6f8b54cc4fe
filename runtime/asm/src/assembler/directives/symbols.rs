//! Directives that define and describe symbols.

use super::data::alignment;
use super::{Call, located};
use crate::assembler::Assembly;
use crate::assembler::cursor::{Cursor, Read, fault};
use crate::assembler::expression::Value;
use crate::assembler::section::Gap;
use crate::assembler::symbols::{Definition, Symbol};
use crate::{SectionKind, SymbolKind};

/// The most that a common symbol is aligned to, unless it says.
const COMMON_ALIGNMENT: u64 = 16;

impl Assembly<'_> {
    pub(super) fn mark(&mut self, call: &mut Call, change: fn(&mut Symbol)) -> Read {
        call.each(|cursor| {
            cursor
                .name()
                .map(|name| change(self.expressions.symbols.entry(name)))
        })
    }

    pub(super) fn symbol_type(&mut self, call: &mut Call) -> Read {
        let (name, cursor) = (call.operands.name()?, &mut call.operands);
        cursor.eat(b',');
        let start = *cursor;
        cursor.take_while(|byte| matches!(byte, b'@' | b'%'));
        self.expressions.symbols.entry(name).kind = match cursor.word() {
            b"function" | b"STT_FUNC" => SymbolKind::Function,
            b"object" | b"STT_OBJECT" => SymbolKind::Object,
            b"notype" | b"STT_NOTYPE" => SymbolKind::Plain,
            _ => return start.expected("`@function`, `@object` or `@notype`"),
        };
        Ok(())
    }

    pub(super) fn symbol_size(&mut self, call: &mut Call) -> Read {
        let (name, size) = self.name_and_value(&mut call.operands, b',')?;
        self.expressions.symbols.entry(name).size = Some(size);
        Ok(())
    }

    pub(super) fn set(&mut self, call: &mut Call) -> Read {
        self.assign(&mut call.operands, b',')
    }

    pub(super) fn set_once(&mut self, call: &mut Call) -> Read {
        let at = call.operands.start();
        let (name, value) = self.name_and_value(&mut call.operands, b',')?;
        self.define(name, Definition::Value(value), at)
    }

    /// `name = value`.
    pub(in crate::assembler) fn assignment(&mut self, mut cursor: Cursor) -> Read {
        self.assign(&mut cursor, b'=')?;
        cursor.finish()
    }

    fn assign(&mut self, cursor: &mut Cursor, separator: u8) -> Read {
        let at = cursor.start();
        let (name, value) = self.name_and_value(cursor, separator)?;
        if self.open.is_some() {
            return fault(at, "a symbol cannot be set inside braces");
        } else if name == b"." {
            return self.gap(Gap::Until(value), Some(0), at);
        } else if let Definition::Value(_) = self.expressions.symbols.entry(name).definition {
            self.expressions.symbols.redefine(name, value);
            return Ok(());
        }
        self.define(name, Definition::Value(value), at)
    }

    fn name_and_value<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        separator: u8,
    ) -> Read<(&'t [u8], Value)> {
        let name = cursor.name()?;
        cursor.expect(separator)?;
        Ok((name, self.expressions.read(cursor)?))
    }

    /// `.comm name, size, alignment` reserves zeros in `.bss`.
    pub(super) fn common(&mut self, call: &mut Call) -> Read {
        let (at, name) = (call.operands.start(), call.operands.name()?);
        call.operands.expect(b',')?;
        let size = self.count(&mut call.operands)?;
        let given = call.optional(|cursor| {
            let at = cursor.start();
            alignment(self.expressions.constant(cursor)?, at)
        })?;
        let multiple = given.unwrap_or(size.min(COMMON_ALIGNMENT).next_power_of_two());
        let outer = self.sections.current;
        located(
            at,
            (self.sections).enter(".bss", Some(SectionKind::Zeros), self.position(at)),
        )?;
        let reserved = (self.align_to(multiple, None, None, at))
            .and_then(|()| self.label(name, at))
            .and_then(|()| located(at, self.sections.repeat(&[0], size)));
        self.sections.current = outer;
        let symbol = self.expressions.symbols.entry(name);
        (symbol.kind, symbol.size) = (SymbolKind::Object, Some(Value::Known(size.cast_signed())));
        reserved
    }
}
