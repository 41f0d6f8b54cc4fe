//! What helps people to review a specification: warnings, summaries, differences and maps.

mod bdd;
mod diff;
mod digest;
mod lints;
mod map;
mod overlaps;
mod print;
mod summary;
mod usage;
mod words;

pub use self::diff::{Change, ChangeKind, diff};
pub use self::map::{Cell, OpcodeMap, Table, opcode_maps};
pub use self::print::BitField;
pub use self::summary::{Encoding, Entry, Summary};
pub use self::usage::Usage;
use crate::lower::{FamilyId, Program};
use crate::{Bits, Diagnostic};

/// The warnings about encodings, which every compilation gives.
pub fn encoding_warnings(program: &Program) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if program.shapes.planned.forms.is_empty() {
        let warning = Diagnostic::warning("the specification has no instructions");
        warnings.push(warning.help("declare an op named `instruction`"));
    }
    overlaps::overlaps(program, &mut warnings);
    lints::missing_operands(program, &mut warnings);
    warnings
}

/// The further warnings of a thorough check.
pub fn style_warnings(program: &Program) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    lints::ambiguous_syntax(program, &mut warnings);
    lints::unprinted_operands(program, &mut warnings);
    lints::unwritten_variables(program, &mut warnings);
    warnings
}

/// The families that have decoders of their own, the instructions first.
fn listed_families(program: &Program) -> impl Iterator<Item = FamilyId> {
    let families = (0..program.codecs.len()).rev().map(FamilyId);
    families.filter(|&it| it == program.shapes.instructions() || program.codecs[it.0].is_nested)
}

fn hexadecimal(bits: &Bits) -> String {
    match bits.width().div_ceil(4) as usize {
        0 => String::new(),
        digits => format!("0x{:0digits$x}", bits.unsigned()),
    }
}
