//! The directives of GNU as.

mod conditions;
mod data;
mod expansions;
mod macros;
mod sections;
mod switches;
mod symbols;

use self::conditions::Test;
pub use self::data::number_bytes;
pub use self::expansions::Expansions;
pub use self::sections::SectionHistory;
pub use self::switches::Variants;
use super::Assembly;
use super::cursor::{Cursor, Read, fault, quoted};
use super::source::Statements;
use crate::nearest;

/// A directive that is being read.
pub struct Call<'a, 't> {
    /// Where its name starts.
    at: usize,
    operands: Cursor<'a>,
    later: &'a mut Statements<'t>,
}

type Handler = fn(&mut Assembly, &mut Call) -> Read;

#[rustfmt::skip]
const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".byte"], |it, call| it.numbers(call, 1)),
    (&[".half", ".short", ".hword", ".2byte"], |it, call| it.numbers(call, 2)),
    (&[".word", ".long", ".int", ".4byte"], |it, call| it.numbers(call, 4)),
    (&[".dword", ".quad", ".8byte"], |it, call| it.numbers(call, 8)),
    (&[".float", ".single"], |it, call| it.floats(call, 4)),
    (&[".double"], |it, call| it.floats(call, 8)),
    (&[".uleb128"], |it, call| it.leb128(call, false)),
    (&[".sleb128"], |it, call| it.leb128(call, true)),
    (&[".ascii"], |it, call| it.strings(call, &[])),
    (&[".asciz", ".string"], |it, call| it.strings(call, &[0])),
    (&[".zero", ".skip", ".space"], |it, call| it.space(call)),
    (&[".fill"], |it, call| it.fill(call)),
    (&[".incbin"], |it, call| it.include_bytes(call)),
    (&[".org"], |it, call| it.origin(call)),
    (&[".align"], |it, call| it.align(call, it.assembler.dialect.align_counts_bytes)),
    (&[".balign"], |it, call| it.align(call, true)),
    (&[".p2align"], |it, call| it.align(call, false)),

    (&[".text"], |it, call| it.usual_section(call, ".text")),
    (&[".data"], |it, call| it.usual_section(call, ".data")),
    (&[".rodata"], |it, call| it.usual_section(call, ".rodata")),
    (&[".bss"], |it, call| it.usual_section(call, ".bss")),
    (&[".section"], |it, call| it.section(call)),
    (&[".pushsection"], |it, call| it.push_section(call)),
    (&[".popsection"], |it, call| it.pop_section(call)),
    (&[".previous"], |it, _| it.previous_section()),

    (&[".globl", ".global"], |it, call| it.mark(call, |symbol| symbol.is_global = true)),
    (&[".local"], |it, call| it.mark(call, |symbol| symbol.is_global = false)),
    (&[".weak"], |it, call| it.mark(call, |symbol| (symbol.is_global, symbol.is_weak) = (true, true))),
    (&[".hidden", ".internal", ".protected"], |it, call| it.mark(call, |_| {})),
    (&[".type"], |it, call| it.symbol_type(call)),
    (&[".size"], |it, call| it.symbol_size(call)),
    (&[".equ", ".set"], |it, call| it.set(call)),
    (&[".equiv"], |it, call| it.set_once(call)),
    (&[".comm", ".lcomm"], |it, call| it.common(call)),

    (&[".if", ".ifne"], |it, call| it.condition(call, Test::Value(|value| value != 0))),
    (&[".ifeq"], |it, call| it.condition(call, Test::Value(|value| value == 0))),
    (&[".iflt"], |it, call| it.condition(call, Test::Value(|value| value < 0))),
    (&[".ifle"], |it, call| it.condition(call, Test::Value(|value| value <= 0))),
    (&[".ifgt"], |it, call| it.condition(call, Test::Value(|value| value > 0))),
    (&[".ifge"], |it, call| it.condition(call, Test::Value(|value| value >= 0))),
    (&[".ifdef"], |it, call| it.condition(call, Test::Defined(true))),
    (&[".ifndef", ".ifnotdef"], |it, call| it.condition(call, Test::Defined(false))),
    (&[".ifb"], |it, call| it.condition(call, Test::Blank(true))),
    (&[".ifnb"], |it, call| it.condition(call, Test::Blank(false))),
    (&[".ifc"], |it, call| it.condition(call, Test::Same(true))),
    (&[".ifnc"], |it, call| it.condition(call, Test::Same(false))),
    (&[".else", ".elseif"], |it, call| it.leave_arm(call)),
    (&[".endif"], |it, call| it.close_condition(call.at).map(drop)),

    (&[".include"], |it, call| it.include(call)),
    (&[".rept"], |it, call| it.repeat(call)),
    (&[".irp"], |it, call| it.repeat_over(call, macros::arguments)),
    (&[".irpc"], |it, call| it.repeat_over(call, macros::characters)),
    (&[".macro"], |it, call| it.define_macro(call)),
    (&[".purgem"], |it, call| it.purge_macro(call)),
    (&[".exitm"], |it, call| it.leave_macro(call)),
    (&[".endr", ".endm"], |_, call| fault(call.at, "nothing is open for this to end")),
    (&[".end"], |it, _| it.leave_program()),
    (&[".error"], |_, call| fault(call.at, String::from_utf8_lossy(&call.operands.string()?))),

    (&[".extern", ".file", ".ident", ".loc", ".addrsig", ".addrsig_sym"], |_, call| remark(call)),
    (&[".cfi_startproc", ".cfi_endproc", ".cfi_sections", ".cfi_def_cfa", ".cfi_def_cfa_offset",
       ".cfi_def_cfa_register", ".cfi_adjust_cfa_offset", ".cfi_offset", ".cfi_rel_offset", ".cfi_register",
       ".cfi_restore", ".cfi_undefined", ".cfi_same_value", ".cfi_remember_state", ".cfi_restore_state",
       ".cfi_return_column", ".cfi_signal_frame", ".cfi_escape"], |_, call| remark(call)),
];

/// A directive that only debuggers and linkers have a use for.
fn remark(call: &mut Call) -> Read {
    call.operands.take_rest();
    Ok(())
}

impl Assembly<'_> {
    pub(super) fn directive(&mut self, mut operands: Cursor, later: &mut Statements) -> Read {
        let (at, name) = (operands.at, operands.word());
        let is_it = |other: &str| other.as_bytes().eq_ignore_ascii_case(name);
        let (dialect, mut call) = (
            &self.assembler.dialect,
            Call {
                at,
                operands,
                later,
            },
        );
        let here = self.sections.here();
        if let Some(&(_, size)) = dialect.data.iter().find(|it| is_it(it.0)) {
            self.numbers(&mut call, size)?;
        } else if let Some(switch) = dialect.switches.iter().find(|it| is_it(it.directive)) {
            self.switch(&mut call, switch.directive)?;
        } else if dialect.remarks.iter().any(|it| is_it(it)) {
            remark(&mut call)?;
        } else if let Some((_, handler)) =
            DIRECTIVES.iter().find(|it| it.0.iter().any(|it| is_it(it)))
        {
            handler(self, &mut call)?;
        } else {
            let known = (DIRECTIVES
                .iter()
                .flat_map(|it| it.0)
                .chain(dialect.remarks)
                .copied())
            .chain(dialect.data.iter().map(|it| it.0))
            .chain(dialect.switches.iter().map(|it| it.directive));
            let meant = nearest(&String::from_utf8_lossy(name), known);
            let hint = meant.map_or(String::new(), |meant| format!("; did you mean `{meant}`?"));
            return fault(at, format!("unknown directive {}{hint}", quoted(name)));
        }
        if self.open.is_some_and(|open| open.location == here) && self.sections.here() != here {
            return fault(at, "only operations can stand inside braces");
        }
        call.operands.finish()
    }
}

impl<'a> Call<'a, '_> {
    /// Runs `read` on each of the operands, of which there may be none.
    fn each(&mut self, mut read: impl FnMut(&mut Cursor<'a>) -> Read) -> Read {
        let mut has_more = self.operands.peek().is_some();
        while has_more {
            read(&mut self.operands)?;
            has_more = self.operands.eat(b',');
        }
        Ok(())
    }

    /// The operand after the next comma, unless it is left out.
    fn optional<T>(&mut self, read: impl FnOnce(&mut Cursor<'a>) -> Read<T>) -> Read<Option<T>> {
        let is_given =
            self.operands.eat(b',') && !matches!(self.operands.peek(), None | Some(b','));
        is_given.then(|| read(&mut self.operands)).transpose()
    }
}

/// The result of something that a directive at this offset does.
fn located<T>(at: usize, result: Result<T, String>) -> Read<T> {
    result.or_else(|message| fault(at, message))
}

/// The directive that follows the labels of a statement, if any, with its offset and its operands.
fn leading_directive(mut statement: Cursor<'_>) -> (Vec<u8>, usize, Cursor<'_>) {
    loop {
        let (at, word) = (statement.start(), statement.word());
        if word.is_empty() || !statement.eat(b':') {
            let directive = if word.starts_with(b".") { word } else { &[] };
            return (directive.to_ascii_lowercase(), at, statement);
        }
    }
}
