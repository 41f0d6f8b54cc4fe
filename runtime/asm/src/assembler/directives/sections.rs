//! Directives that choose the current section.

use super::{Call, located};
use crate::SectionKind;
use crate::assembler::Assembly;
use crate::assembler::cursor::{Read, fault};
use crate::assembler::source::Position;

/// What `.previous` and `.popsection` go back to.
#[derive(Default)]
pub struct SectionHistory {
    previous: usize,
    /// The current and the previous section at each `.pushsection`.
    pushed: Vec<(usize, usize)>,
}

/// The kind of a section that is given no flags.
fn usual_kind(name: &str) -> Option<SectionKind> {
    Some(match name.trim_start_matches('.').split('.').next() {
        Some("text" | "init" | "fini") => SectionKind::Code,
        Some("rodata" | "srodata") => SectionKind::Constants,
        Some("bss" | "sbss" | "tbss") => SectionKind::Zeros,
        Some("comment" | "note") => return None,
        Some(other) if other.starts_with("debug") => return None,
        _ => SectionKind::Data,
    })
}

impl Assembly<'_> {
    pub(in crate::assembler) fn start_sections(&mut self) {
        let entered = self
            .sections
            .enter(".text", Some(SectionKind::Code), Position::default());
        entered.expect("there is room for one section");
    }

    pub(super) fn enter(&mut self, name: &str, kind: Option<SectionKind>, at: usize) -> Read {
        self.history.previous = self.sections.current;
        located(at, self.sections.enter(name, kind, self.position(at)))?;
        let section = self.sections.current();
        if section.kind == Some(SectionKind::Code) && section.alignment == 1 {
            section.alignment = self.info.shortest_instruction.isolate_lowest_one() as u64;
        }
        Ok(())
    }

    pub(super) fn usual_section(&mut self, call: &Call, name: &str) -> Read {
        self.enter(name, usual_kind(name), call.at)
    }

    /// `.section name, "flags", @type`. What may follow is for merging sections, which is not done.
    pub(super) fn section(&mut self, call: &mut Call) -> Read {
        let name = match call.operands.peek() {
            Some(b'"') => call.operands.string()?,
            None | Some(b',') => return call.operands.expected("the name of a section"),
            _ => (call
                .operands
                .take_while(|byte| !matches!(byte, b',' | b' ')))
            .into(),
        };
        let name = String::from_utf8_lossy(&name);
        let flags = call.optional(|cursor| cursor.string())?;
        let is_zeros = call.optional(|cursor| {
            let start = *cursor;
            match (cursor.eat(b'@') || cursor.eat(b'%'), cursor.word()) {
                (true, b"nobits") => Ok(true),
                (
                    true,
                    b"progbits" | b"note" | b"init_array" | b"fini_array" | b"preinit_array",
                ) => Ok(false),
                _ => start.expected("`@progbits` or `@nobits`"),
            }
        })?;
        if is_zeros.is_some() && call.operands.eat(b',') {
            call.operands.take_rest();
        }
        let usual = usual_kind(&name);
        let kind = match flags {
            None => usual,
            Some(flags) if !flags.contains(&b'a') => None,
            Some(_) if is_zeros.unwrap_or(usual == Some(SectionKind::Zeros)) => {
                Some(SectionKind::Zeros)
            }
            Some(flags) if flags.contains(&b'x') => Some(SectionKind::Code),
            Some(flags) if flags.contains(&b'w') => Some(SectionKind::Data),
            Some(_) => Some(SectionKind::Constants),
        };
        self.enter(&name, kind, call.at)
    }

    pub(super) fn push_section(&mut self, call: &mut Call) -> Read {
        (self.history.pushed).push((self.sections.current, self.history.previous));
        self.section(call)
    }

    pub(super) fn pop_section(&mut self, call: &Call) -> Read {
        let Some(pushed) = self.history.pushed.pop() else {
            return fault(call.at, "there is no `.pushsection` before this");
        };
        (self.sections.current, self.history.previous) = pushed;
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Read {
        std::mem::swap(&mut self.sections.current, &mut self.history.previous);
        Ok(())
    }
}
