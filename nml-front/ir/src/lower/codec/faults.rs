//! Warnings about images that cannot be decoded, one for each cause.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use nml_runtime::Encoding;

use super::cases::Case;
use super::operands_in;
use crate::lower::expand::Image;
use crate::{Diagnostic, Expr, RuleId, Span, Spec};

/// How many more instructions with the same fault a warning names.
const MAX_NAMED: usize = 3;

/// Why one case of an image cannot be decoded.
pub enum Fault {
    NoImage,
    /// The width, and the condition under which the image has it.
    PartialBytes(u32, Expr),
    TooLong,
    /// A part of the image that does not give its operands.
    NotInvertible(Expr),
    /// An image for which `decode` gives the operands of another, and the rule that has it.
    NotUndone(String, RuleId),
}

impl Fault {
    /// The fault of an instruction that has this width under this condition, if any.
    pub fn of_width(width: u32, condition: &Expr) -> Option<Self> {
        match width {
            0 => Some(Self::NoImage),
            _ if !width.is_multiple_of(8) => Some(Self::PartialBytes(width, condition.clone())),
            _ => (width as usize > 8 * Encoding::CAPACITY).then_some(Self::TooLong),
        }
    }

    /// The rule in whose image the fault lies, unless it is in the sum of all parts.
    fn culprit(&self, image: &Image) -> Option<RuleId> {
        let operands = match self {
            Self::PartialBytes(_, value) | Self::NotInvertible(value) => operands_in(value),
            Self::NotUndone(_, rule) => return Some(*rule),
            Self::NoImage | Self::TooLong => return None,
        };
        let mut computed = image.computed.iter();
        let found = computed.find(|(value, _)| !operands_in(value).is_disjoint(&operands));
        found.map(|&(_, rule)| rule)
    }

    /// The reason, the label of the culprit, and the help.
    fn wording(&self) -> (String, &'static str, &'static str) {
        match self {
            Self::NoImage => (
                "it has no image".into(),
                "",
                "give it an `image`, or declare it as a `pseudo op`",
            ),
            Self::PartialBytes(width, condition) => (
                format!("its image has {width} bits, which are not whole bytes"),
                match condition.is(true) {
                    true => "",
                    false => "the width of this depends on an operand",
                },
                "it cannot be encoded either; count the bits of each field",
            ),
            Self::TooLong => (
                format!("its image is longer than {} bytes", Encoding::CAPACITY),
                "",
                "it cannot be encoded either; split it into several instructions",
            ),
            Self::NotInvertible(_) => (
                "its image cannot be inverted".into(),
                "the operands do not follow from what this computes",
                "compute the field into a `var` in `init`, and assign the operand from it in `decode`",
            ),
            Self::NotUndone(bits, _) => (
                format!("`decode` turns the image {bits} into operands that have another"),
                "this does not undo `init`",
                "`decode` must assign operands for which `init` gives the `var`s that were read",
            ),
        }
    }
}

/// The faults of the forms of one family.
#[derive(Default)]
pub struct Faults {
    causes: Vec<Cause>,
    /// The positions in `causes` of those that lie in each rule.
    by_culprit: BTreeMap<RuleId, Vec<usize>>,
}

struct Cause {
    fault: Fault,
    culprit: RuleId,
    /// The first rule to suffer from it, and whether that can be decoded with other operands.
    first: (RuleId, bool),
    /// The forms that its operands then have.
    forms: BTreeSet<RuleId>,
    others: BTreeSet<RuleId>,
}

impl Faults {
    /// Adds a fault of a form, which `is_partial` if other cases of it have none.
    pub fn add(
        &mut self,
        fault: Fault,
        case: &Case,
        rule: RuleId,
        image: &Image,
        is_partial: bool,
    ) {
        let culprit = fault.culprit(image).unwrap_or(rule);
        let known = self.by_culprit.entry(culprit).or_default();
        let is_same = |it: &&usize| discriminant(&self.causes[**it].fault) == discriminant(&fault);
        match known.iter().find(is_same) {
            Some(&cause) if self.causes[cause].first.0 == rule => {}
            Some(&cause) => drop(self.causes[cause].others.insert(rule)),
            None => {
                known.push(self.causes.len());
                self.causes.push(Cause {
                    fault,
                    culprit,
                    first: (rule, is_partial),
                    forms: case.chosen.clone(),
                    others: BTreeSet::new(),
                });
            }
        }
    }

    pub fn warnings(&self, spec: &Spec) -> Vec<Diagnostic> {
        self.causes.iter().map(|it| it.warning(spec)).collect()
    }
}

impl Cause {
    fn warning(&self, spec: &Spec) -> Diagnostic {
        let name = |rule: &RuleId| format!("`{}`", spec[*rule].declaration.name);
        let ((rule, is_partial), (reason, label, help)) = (self.first, self.fault.wording());
        let extent = if is_partial {
            " with some operands"
        } else {
            ""
        };
        let message = format!("{} cannot be decoded{extent}: {reason}", name(&rule));
        let decode = spec.and_rule(self.culprit).blocks.get("decode");
        let span = match (&self.fault, decode.and_then(|it| it.statements.last())) {
            (Fault::NotUndone(..), Some(statement)) => statement.span,
            _ => image_span(spec, self.culprit),
        };
        let mut warning = Diagnostic::warning(message).at(span, label);
        if self.culprit != rule {
            warning = warning.also(image_span(spec, rule), "as a part of this");
        } else if is_partial {
            for &form in &self.forms {
                warning = warning.also(image_span(spec, form), "with this as an operand");
            }
        }
        if !self.others.is_empty() {
            let named: Vec<_> = self.others.iter().take(MAX_NAMED).map(name).collect();
            let rest = match self.others.len() - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            warning = warning.help(format!("the same goes for {}{rest}", named.join(", ")));
        }
        warning.help(help)
    }
}

/// Where the image of an AND-rule stands, or else its name.
pub fn image_span(spec: &Spec, rule: RuleId) -> Span {
    let image = spec.and_rule(rule).image.as_ref();
    image.map_or(spec[rule].declaration.span, |(_, span)| *span)
}
