//! Encoders and decoders, both derived from images.

pub(super) mod cases;
mod faults;
mod inversion;
mod solve;
mod tables;
mod tree;

use std::collections::BTreeSet;

use nml_runtime::ByteOrder;

use self::cases::Case;
pub(super) use self::cases::{alternatives, join};
use self::faults::{Fault, Faults, image_span};
pub(super) use self::solve::Solution;
pub use self::tree::{Candidate, Decision, Match};
use super::expand::{Decoding, Expander, Image};
use super::library::Library;
use super::shapes::{FamilyId, Form};
use crate::{
    BinaryOp, Diagnostic, Expr, ExprKind, LocalId, Path, Piece, RuleId, Severity, Spec, StorageId,
    StorageKind, Type,
};

/// How a family is turned into bits and back.
#[derive(Clone, Debug, Default)]
pub struct Codec {
    /// For each form, its arrangements in the order that the encoder tries them.
    pub arrangements: Vec<Vec<Arrangement>>,
    /// The width of the longest image.
    pub longest: u32,
    /// The width of the shortest image.
    pub shortest: u32,
    /// The width of the word that the decoder reads, as the first local. An image starts where
    /// the word does in memory order.
    pub word_width: u32,
    /// What the decoder can find, in the order of the forms.
    pub candidates: Vec<Candidate>,
    /// Decisions to try in order.
    pub decoder: Vec<Decision>,
    /// Whether the images of other rules can name this family's, instead of repeating them.
    pub is_nested: bool,
}

/// One way to encode a form. Its expressions read operands and the configuration.
#[derive(Clone, Debug)]
pub struct Arrangement {
    /// Whether this is the arrangement for the operands.
    pub applies: Expr,
    /// Whether the form exists with these operands.
    pub guard: Expr,
    /// What the fields of the layout have to be as well.
    pub field_guard: Expr,
    /// For each operand that the image does not hold whole, the condition that it fits.
    pub limits: Vec<(Path, Expr)>,
    /// The operands that their families encode, each with the width of its image.
    pub nested: Vec<(Path, u32)>,
    /// The bits.
    pub image: Expr,
    /// What it puts in the fields of the layout: a field, the lowest bit there, and a value.
    pub fills: Vec<(StorageId, u32, Expr)>,
}

/// An operand as the decoder builds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decoded {
    /// An immediate.
    Immediate(Type, Expr),
    /// An AND-rule and its fields.
    Record(RuleId, Vec<Decoded>),
    /// A form of a family and its fields.
    Form(FamilyId, usize, Vec<Decoded>),
    /// Whatever the family's own decoder makes of these bits.
    Nested(FamilyId, Expr),
}

impl Decoded {
    /// Whether a family's own decoder has a part in it, and so may refuse it.
    fn has_nested(&self) -> bool {
        match self {
            Self::Immediate(..) => false,
            Self::Nested(..) => true,
            Self::Record(_, fields) | Self::Form(_, _, fields) => {
                fields.iter().any(Self::has_nested)
            }
        }
    }

    /// The path and the width of each nested image, before those are solved for.
    fn nested(&self) -> Vec<(Path, u32)> {
        match self {
            Self::Immediate(..) => Vec::new(),
            Self::Nested(_, image) => operands_in(image).into_iter().collect(),
            Self::Record(_, fields) | Self::Form(_, _, fields) => {
                fields.iter().flat_map(Self::nested).collect()
            }
        }
    }

    pub(super) fn map_exprs(&self, change: &mut impl FnMut(&Expr) -> Expr) -> Self {
        let mut all = |fields: &[Self]| fields.iter().map(|it| it.map_exprs(change)).collect();
        match self {
            Self::Record(rule, fields) => Self::Record(*rule, all(fields)),
            Self::Form(family, form, fields) => Self::Form(*family, *form, all(fields)),
            Self::Immediate(ty, value) => Self::Immediate(*ty, change(value)),
            Self::Nested(family, bits) => Self::Nested(*family, change(bits)),
        }
    }
}

/// The codec of each family. Images that cannot be used add to `warnings`.
pub(super) fn codecs(
    library: &mut Library,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Codec>, Diagnostic> {
    let (spec, shapes) = (library.spec, library.shapes);
    let mut codecs = Vec::<Codec>::new();
    let mut closed_widths = Vec::new();
    for (id, family) in shapes.families.iter().enumerate() {
        if shapes.is_shorthand(FamilyId(id)) {
            closed_widths.push(None);
            codecs.push(Codec::default());
            continue;
        }
        // With a layout, an instruction has no image of its own, and is decoded as its slots are.
        let is_instruction = FamilyId(id) == shapes.instructions() && spec.layout.is_none();
        let mut builder = Builder::default();
        let (mut faults, mut is_closed) = (Faults::default(), true);
        for form in &family.forms {
            let image = image(library, form, &closed_widths)?;
            is_closed &= image.is_closed;
            let span = image_span(spec, form.rule);
            let cases = cases::of(
                shapes,
                &image,
                FamilyId(id),
                builder.codec.arrangements.len(),
            );
            let cases = cases.map_err(|error| error.at(span, "in this image"))?;
            builder.codec.arrangements.push(Vec::new());
            let found = cases.iter();
            let found = found
                .filter_map(|it| Some((it, builder.add(spec, it, &image, is_instruction).err()?)));
            let found: Vec<_> = found.collect();
            let is_partial = found.len() < cases.len();
            for (case, fault) in found {
                faults.add(fault, case, form.rule, &image, is_partial);
            }
        }
        let mut found = faults.warnings(spec);
        if spec.layout.is_some()
            && let Some(warning) = found.pop()
        {
            return Err(Diagnostic {
                severity: Severity::Error,
                ..warning
            });
        }
        let Codec {
            shortest, longest, ..
        } = builder.codec;
        let is_whole =
            found.is_empty() && shortest == longest && (longest > 0 || spec.layout.is_some());
        builder.codec.is_nested = is_closed && is_whole && !is_instruction;
        closed_widths.push(builder.codec.is_nested.then_some(longest));
        // An operand with a fault is expanded in each instruction, which may yet invert it.
        if is_instruction {
            warnings.append(&mut found);
        }
        codecs.push(builder.finish(spec.instruction_order, is_instruction));
    }
    Ok(codecs)
}

/// The image of a form, with the images of its operands nested wherever nothing else looks inside
/// those operands.
fn image(library: &mut Library, form: &Form, closed: &[Option<u32>]) -> Result<Image, Diagnostic> {
    let image = Expander::image(library, form, closed)?;
    let mut looks_inside = false;
    for text in [&image.text]
        .into_iter()
        .chain(image.fills.iter().map(|fill| &fill.value))
    {
        Piece::walk_exprs(text, &mut |part| {
            looks_inside |= cases::looks_inside(&image, part)
        });
    }
    match library.spec.layout {
        _ if !looks_inside => Ok(image),
        None => Expander::image(library, form, &[]),
        Some(_) => {
            let message =
                "with a layout, only the image of an OR-rule can be encoded, not its value";
            Err(Diagnostic::error(message).at(image_span(library.spec, form.rule), "in this rule"))
        }
    }
}

#[derive(Default)]
struct Builder {
    codec: Codec,
    candidates: Vec<tree::Candidate>,
}

impl Builder {
    /// Adds an arrangement to the latest form, or says why it cannot be decoded.
    fn add(
        &mut self,
        spec: &Spec,
        case: &Case,
        image: &Image,
        is_instruction: bool,
    ) -> Result<(), Fault> {
        let width = case.image.width();
        if is_instruction && let Some(fault) = Fault::of_width(width, &case.conditions) {
            return Err(fault);
        }
        let codec = &mut self.codec;
        let is_first = codec.arrangements.iter().rev().all(Vec::is_empty);
        codec.shortest = if is_first {
            width
        } else {
            codec.shortest.min(width)
        };
        codec.longest = codec.longest.max(width);

        let decodings = image.decodings.iter().map(|decoding| Decoding {
            fields: decoding.fields.iter().map(|it| case.decide(it)).collect(),
            ..decoding.clone()
        });
        let arrangements = codec.arrangements.last_mut().expect("a form was started");
        let solved = inversion::invert(case, &decodings.collect::<Vec<_>>())
            .inspect_err(|_| arrangements.push(arrangement(spec, case, None)))?;
        for (case, solution) in &solved {
            arrangements.push(arrangement(spec, case, Some(solution)));
            self.candidates
                .push(tree::Candidate::new(spec, case, solution));
        }
        Ok(())
    }

    fn finish(mut self, order: ByteOrder, is_instruction: bool) -> Codec {
        let longest = self.codec.longest;
        self.codec.word_width = match longest {
            _ if !is_instruction => longest,
            0..=128 => longest.next_power_of_two().max(8),
            _ => longest.next_multiple_of(64),
        };
        if is_instruction || self.codec.is_nested {
            (self.codec.candidates, self.codec.decoder) =
                tree::decoder(self.candidates, self.codec.word_width, order);
        }
        self.codec
    }
}

fn arrangement(spec: &Spec, case: &Case, solution: Option<&Solution>) -> Arrangement {
    // The other fields are not filled yet, so the encoder decodes its result to check these.
    let mut is_field = |part: &Expr| matches!(*part.kind(), ExprKind::Initial(id) if spec[id].kind == StorageKind::Field);
    let conditions = case.guard.and_also(&case.late_guard).conjuncts();
    let (field_guards, mut guards): (Vec<_>, _) = conditions
        .into_iter()
        .partition(|condition| condition.any(&mut is_field));
    let mut fills = Vec::new();
    for (location, value) in &case.fills {
        for (position, part) in location.parts() {
            let value = value.slice(position, part.width());
            match field_part(&part) {
                Some((field, low)) => fills.push((field, low, value)),
                None => guards.push(value.binary(BinaryOp::Equal, &part)),
            }
        }
    }
    Arrangement {
        applies: case.forms.and_also(&case.conditions),
        guard: Expr::all(guards),
        field_guard: Expr::all(field_guards),
        limits: solution.map_or(Vec::new(), |it| limits(case, it)),
        nested: case.operand.nested(),
        image: case.image.clone(),
        fills,
    }
}

/// The field and the lowest bit of a part of a location, unless it is a constant.
fn field_part(part: &Expr) -> Option<(StorageId, u32)> {
    match part.kind() {
        ExprKind::Initial(field) => Some((*field, 0)),
        ExprKind::Slice(whole, low) => Some((field_part(whole)?.0, *low)),
        _ => None,
    }
}

/// The conditions that each operand comes back from the image as it went in.
fn limits(case: &Case, solution: &Solution) -> Vec<(Path, Expr)> {
    let mut limits = Vec::new();
    case.operand.map_exprs(&mut |operand| {
        let recovered = with_word(&solution.apply(operand), &case.bits());
        let parts = recovered.parts().into_iter();
        let fits = Expr::all(parts.map(|(low, part)| {
            operand
                .slice(low, part.width())
                .binary(BinaryOp::Equal, &part)
        }));
        let fits = tables::compact(&fits);
        if let ExprKind::Parameter(path) = operand.kind()
            && operand.width() > 0
            && !fits.is(true)
        {
            limits.push((path.clone(), fits));
        }
        operand.clone()
    });
    limits
}

/// The bits being decoded.
fn word(width: u32) -> Expr {
    Expr::local(LocalId(0), width)
}

/// An expression over the bits being decoded, with `bits` in their place.
pub(super) fn with_word(expr: &Expr, bits: &Expr) -> Expr {
    expr.substitute(&mut |part| matches!(part.kind(), ExprKind::Local(_)).then(|| bits.clone()))
}

/// The path and the width of each operand that an expression reads.
fn operands_in(expr: &Expr) -> BTreeSet<(Path, u32)> {
    let mut operands = BTreeSet::new();
    expr.walk(&mut |part| {
        if let ExprKind::Parameter(path) = part.kind() {
            operands.insert((path.clone(), part.width()));
        }
    });
    operands
}
