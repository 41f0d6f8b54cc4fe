//! What the assembler needs: parsers that invert `syntax`, and what aliases stand for.

mod aliases;
mod equations;
mod labels;
mod patterns;
mod tokens;

use std::collections::BTreeMap;

pub use self::aliases::Recognition;
pub use self::patterns::{Pattern, Read};
pub use self::tokens::Token;
use super::expand::{Emission, Expander};
use super::library::Library;
use super::shapes::{FamilyId, FieldType};
use crate::Diagnostic;

/// How text is turned into instructions.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// Each comes after those of its operands.
    pub parsers: Vec<Parser>,
    /// The positions of the parsers of statements: of the slots of a wide instruction, or else of
    /// the instructions, the aliases and the pseudo ops.
    pub roots: Vec<usize>,
    /// What each form of alias and of pseudo op becomes, unless its image is of no use.
    pub sequences: BTreeMap<FamilyId, Vec<Option<Vec<Emission>>>>,
    /// For each form of instruction that has aliases, those in order.
    pub recognitions: BTreeMap<usize, Vec<Recognition>>,
}

/// The ways to write the forms of a family.
#[derive(Clone, Debug)]
pub struct Parser {
    /// What it reads.
    pub family: FamilyId,
    /// Whether it is for an operand that a spelling leaves out, and so reads nothing as any form.
    pub is_blank: bool,
    /// In the order of the specification.
    pub patterns: Vec<Pattern>,
}

/// Derives the parsers. Texts and images that cannot be used add to `warnings`.
pub(super) fn assembly(
    library: &mut Library,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Assembly, Diagnostic> {
    let (spec, shapes) = (library.spec, library.shapes);
    let mut assembly = Assembly::default();
    let mut roots = vec![shapes.instructions()];
    for family in [shapes.aliases, shapes.pseudos].into_iter().flatten() {
        if spec.layout.is_some() {
            let span = spec[shapes[family].forms[0].rule].declaration.span;
            let error = Diagnostic::error("with a layout, there are no aliases and no pseudo ops");
            return Err(error
                .at(span, "")
                .help("give the operation another spelling: `syntax = a | b`"));
        }
        assembly
            .sequences
            .insert(family, sequences(library, family, warnings)?);
        roots.push(family);
    }
    if let Some(family) = shapes.aliases {
        for (form, sequence) in assembly.sequences[&family].iter().enumerate() {
            let (instruction, found) =
                aliases::recognitions(library, family, form, sequence.as_deref())?;
            assembly
                .recognitions
                .entry(instruction)
                .or_default()
                .extend(found);
        }
    }
    if spec.layout.is_some() {
        let slots = shapes[shapes.instructions()]
            .forms
            .iter()
            .flat_map(|root| &root.fields);
        roots = Vec::from_iter(slots.filter_map(|slot| match slot.ty {
            FieldType::Family(family) => Some(family),
            _ => None,
        }));
    }
    (assembly.parsers, assembly.roots) = patterns::parsers(library, &roots)?;
    Ok(assembly)
}

fn sequences(
    library: &mut Library,
    family: FamilyId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Option<Vec<Emission>>>, Diagnostic> {
    let (spec, mut all) = (library.spec, Vec::new());
    for form in &library.shapes[family].forms {
        let mut sequence = vec![Emission::Require(Expander::guard(library, form)?)];
        sequence.extend(Expander::sequence(library, form)?);
        let odd_width = odd_width(&sequence);
        if let Some(width) = odd_width {
            let declaration = &spec[form.rule].declaration;
            let message = format!(
                "`{}` cannot be assembled: its image has a part of {width} bits, which is no instruction",
                declaration.name
            );
            warnings.push(Diagnostic::warning(message).at(declaration.span, ""));
        }
        all.push(odd_width.is_none().then_some(sequence));
    }
    Ok(all)
}

/// The width of an image in a sequence that is not whole bytes, or is too long.
fn odd_width(sequence: &[Emission]) -> Option<u32> {
    let is_odd = |width: &u32| {
        !width.is_multiple_of(8) || *width as usize > 8 * nml_runtime::Encoding::CAPACITY
    };
    sequence.iter().find_map(|emission| match emission {
        Emission::Bits(bits) => Some(bits.width()).filter(is_odd),
        Emission::If(_, then, otherwise) => odd_width(then).or_else(|| odd_width(otherwise)),
        Emission::Require(_) | Emission::Form(_) => None,
    })
}
