//! Splitting an image until each part has one width and each operand has one form.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use num_bigint::BigUint;

use super::Decoded;
use super::tables::{compact, has_table, is_small, never_holds};
use crate::lower::expand::Image;
use crate::lower::shapes::{FamilyId, Field, FieldType, Shapes};
use crate::{Bits, Diagnostic, Expr, ExprKind, Fill, Path, Piece, RuleId, Text};

/// The most cases that the image of one form can have.
const MAX_CASES: usize = 4096;

/// Far more than an instruction can have. Operands within operands would double it without end.
const MAX_IMAGE_BITS: u32 = 1 << 14;

/// An image of one width.
#[derive(Clone)]
pub struct Case {
    /// The condition that the operands have the forms of this case.
    pub forms: Expr,
    /// The conditions that lead to this image among those of different widths.
    pub conditions: Expr,
    pub guard: Expr,
    /// The part of the guard that looks inside operands which their families decode.
    pub late_guard: Expr,
    pub image: Expr,
    /// Each location that it fills, with its value.
    pub fills: Vec<(Expr, Expr)>,
    /// The form, with a `Parameter` for each immediate and nested image.
    pub operand: Decoded,
    /// The forms of operands that are decided.
    pub choices: BTreeMap<Path, usize>,
    /// The rules of those forms.
    pub chosen: BTreeSet<RuleId>,
}

impl Case {
    /// The part of this case in which a condition holds, or the part in which it fails.
    pub fn assuming(&self, condition: &Expr, holds: bool) -> Self {
        let assume =
            |it: &Expr| it.substitute(&mut |part| (part == condition).then(|| holds.into()));
        let fact = if holds {
            condition.clone()
        } else {
            condition.not()
        };
        let fills = self.fills.iter();
        Self {
            conditions: self.conditions.and_also(&fact),
            image: assume(&self.image),
            fills: fills
                .map(|(location, it)| (location.clone(), assume(it)))
                .collect(),
            ..self.clone()
        }
    }

    /// An expression of the image, given the forms that the operands have in this case.
    pub fn decide(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |part| has_form(&self.choices, part))
    }

    /// The image above all the values that it fills in.
    pub fn bits(&self) -> Expr {
        self.fills
            .iter()
            .fold(self.image.clone(), |high, (_, value)| join(&high, value))
    }
}

/// One value above another, of which either may be empty.
pub fn join(high: &Expr, low: &Expr) -> Expr {
    match (high.width(), low.width()) {
        (0, _) => low.clone(),
        (_, 0) => high.clone(),
        _ => high.concat(low),
    }
}

/// Whether an expression reads a part of an operand that its family encodes.
pub fn looks_inside(image: &Image, part: &Expr) -> bool {
    matches!(part.kind(), ExprKind::Parameter(path)
        if (1..path.len()).any(|length| image.nested.contains_key(&path[..length])))
}

/// The cases of the image of the form at this position in a family.
pub fn of(
    shapes: &Shapes,
    image: &Image,
    family: FamilyId,
    form: usize,
) -> Result<Vec<Case>, Diagnostic> {
    let mut cases = Vec::new();
    let mut tables = HashMap::new();
    let mut compacted = |bits: Expr| {
        // `decode` finds its fields by their expressions, so those have to stay as they are.
        if !image.decodings.is_empty() || !has_table(&bits) {
            return bits;
        }
        let parts = bits.parts().into_iter();
        parts.fold(Expr::constant(0, 0), |high, (_, part)| {
            join(&high, tables.entry(part).or_insert_with_key(compact))
        })
    };
    let mut waiting = vec![BTreeMap::<Path, usize>::new()];
    while let Some(choices) = waiting.pop() {
        let mut decide = |expr: &Expr| expr.substitute(&mut |part| has_form(&choices, part));
        let text = Piece::map_exprs(&image.text, &mut decide);
        let (mut guard, mut late_guard) = (Expr::from(true), Expr::from(true));
        for condition in decide(&image.guard).conjuncts() {
            let is_late = condition.any(&mut |part| looks_inside(image, part));
            let all = if is_late { &mut late_guard } else { &mut guard };
            *all = all.and_also(&condition);
        }
        let fills = image
            .fills
            .iter()
            .map(filled)
            .collect::<Result<Vec<_>, _>>()?;
        let mut chooser = Chooser {
            shapes,
            choices: &choices,
            nested: &image.nested,
            mentioned: BTreeSet::new(),
            chosen: BTreeSet::new(),
            forms: true.into(),
        };
        Piece::walk_exprs(&text, &mut |part| chooser.mention(part));
        guard
            .and_also(&late_guard)
            .walk(&mut |part| chooser.mention(part));
        match chooser.fields(&shapes[family].forms[form].fields, &[]) {
            Err((path, count)) => waiting.extend((0..count).rev().map(|form| {
                let mut choices = choices.clone();
                choices.insert(path.clone(), form);
                choices
            })),
            Ok(fields) => cases.extend(
                alternatives(&text)?
                    .into_iter()
                    .filter(|it| !never_holds(&it.0))
                    .map(|(conditions, image)| Case {
                        forms: chooser.forms.clone(),
                        conditions,
                        guard: guard.clone(),
                        late_guard: late_guard.clone(),
                        fills: fills.clone(),
                        image: compacted(image),
                        choices: choices.clone(),
                        chosen: chooser.chosen.clone(),
                        operand: Decoded::Form(family, form, fields.clone()),
                    }),
            ),
        }
        check_count(cases.len() + waiting.len())?;
    }
    Ok(cases)
}

fn filled(fill: &Fill) -> Result<(Expr, Expr), Diagnostic> {
    let width = fill.location.width();
    let found = match &alternatives(&fill.value)?[..] {
        [(_, value)] if value.width() == width => {
            return Ok((fill.location.clone(), value.clone()));
        }
        [(_, value)] => format!("the value has {}", value.width()),
        _ => "the width of the value varies".into(),
    };
    Err(Diagnostic::error(format!("the location has {width} bits, but {found}")).at(fill.span, ""))
}

fn check_count(cases: usize) -> Result<(), Diagnostic> {
    if cases > MAX_CASES {
        let message = format!("an image has more than {MAX_CASES} arrangements");
        return Err(Diagnostic::error(message).help(
            "give the forms of each operand one width, and use its `image` rather than its value",
        ));
    }
    Ok(())
}

/// The answer, if `expr` asks for the form of an operand that is decided.
fn has_form(choices: &BTreeMap<Path, usize>, expr: &Expr) -> Option<Expr> {
    let ExprKind::Parameter(path) = expr.kind() else {
        return None;
    };
    let (form, operand) = path.split_last()?;
    choices.get(operand).map(|chosen| (chosen == form).into())
}

struct Chooser<'a> {
    shapes: &'a Shapes,
    choices: &'a BTreeMap<Path, usize>,
    nested: &'a BTreeMap<Path, u32>,
    /// The paths that the image and the guard read.
    mentioned: BTreeSet<Path>,
    chosen: BTreeSet<RuleId>,
    forms: Expr,
}

/// An operand whose form has to be decided, and how many forms it has.
type Undecided = (Path, usize);

impl Chooser<'_> {
    fn mention(&mut self, part: &Expr) {
        if let ExprKind::Parameter(path) = part.kind() {
            self.mentioned.insert(path.clone());
        }
    }

    fn fields(&mut self, fields: &[Field], path: &[usize]) -> Result<Vec<Decoded>, Undecided> {
        let fields = fields.iter().enumerate();
        fields
            .map(|(position, field)| self.field(field.ty, [path, &[position]].concat()))
            .collect()
    }

    fn field(&mut self, ty: FieldType, path: Path) -> Result<Decoded, Undecided> {
        let parameter = |path: &Path, width| Expr::new(ExprKind::Parameter(path.clone()), width);
        let family = match ty {
            FieldType::Immediate(ty) => {
                return Ok(Decoded::Immediate(ty, parameter(&path, ty.width())));
            }
            FieldType::Record(rule) if self.nested.contains_key(&path) => FamilyId::of_record(rule),
            FieldType::Record(rule) => {
                let fields = self.fields(&self.shapes.records[&rule], &path)?;
                return Ok(Decoded::Record(rule, fields));
            }
            FieldType::Family(family) => family,
        };
        if let Some(&width) = self.nested.get(&path) {
            return Ok(Decoded::Nested(family, parameter(&path, width)));
        }
        let forms = &self.shapes[family].forms;
        let form = match self.choices.get(&path) {
            Some(&form) => form,
            None if self.mentioned.iter().any(|it| it.starts_with(&path)) => {
                return Err((path, forms.len()));
            }
            // The image says nothing of this operand, so it can hold only one value.
            None => 0,
        };
        let path = [&path[..], &[form]].concat();
        if forms.len() > 1 {
            self.chosen.insert(forms[form].rule);
            self.forms = self.forms.and_also(&parameter(&path, 1));
        }
        Ok(Decoded::Form(
            family,
            form,
            self.fields(&forms[form].fields, &path)?,
        ))
    }
}

/// The images that a text can have, each with the condition under which it does.
pub fn alternatives(text: &Text) -> Result<Vec<(Expr, Expr)>, Diagnostic> {
    let mut all = vec![(Expr::from(true), Expr::constant(0, 0))];
    for piece in text {
        let options = piece_alternatives(piece)?;
        check_count(all.len() * options.len())?;
        let combined = all.iter().flat_map(|(before, high)| {
            options.iter().filter_map(move |(condition, low)| {
                let image = join(high, low);
                let is_excluded = before.conjuncts().contains(&condition.not());
                (!is_excluded).then(|| (before.and_also(condition), image))
            })
        });
        all = combined.collect();
        if all.iter().any(|(_, image)| image.width() > MAX_IMAGE_BITS) {
            return Err(Diagnostic::error(format!(
                "an image has more than {MAX_IMAGE_BITS} bits"
            )));
        }
    }
    Ok(all)
}

fn piece_alternatives(piece: &Piece) -> Result<Vec<(Expr, Expr)>, Diagnostic> {
    let bits = match piece {
        Piece::Literal(digits) => {
            let value = BigUint::parse_bytes(digits.as_bytes(), 2).unwrap_or_default();
            Bits::new(digits.len() as u32, value).into()
        }
        Piece::Number(value, _) => value.clone(),
        Piece::If(condition, then, otherwise) => {
            let (then, otherwise) = (alternatives(then)?, alternatives(otherwise)?);
            if let ([(_, a)], [(_, b)]) = (&then[..], &otherwise[..])
                && a.width() == b.width()
            {
                condition.select(a, b)
            } else if let Some(rows) = with_row(condition, &then, &otherwise) {
                return Ok(rows);
            } else {
                let arms = [(condition.clone(), then), (condition.not(), otherwise)];
                let under = |(outer, arm): (Expr, Vec<(Expr, Expr)>)| {
                    let arm = arm.into_iter();
                    arm.map(move |(inner, image)| (outer.and_also(&inner), image))
                };
                return Ok(arms.into_iter().flat_map(under).collect());
            }
        }
        _ => unreachable!("an expanded image has only digits, numbers and conditions"),
    };
    Ok(vec![(true.into(), bits)])
}

/// Adds a constant row to the small table of its width among `others`, so that it needs no case.
fn with_row(
    condition: &Expr,
    row: &[(Expr, Expr)],
    others: &[(Expr, Expr)],
) -> Option<Vec<(Expr, Expr)>> {
    let [(_, row)] = row else {
        return None;
    };
    let table = others.iter().position(|(_, table)| {
        row.as_constant().is_some()
            && table.width() == row.width()
            && is_small(&condition.select(row, table))
    })?;
    let all = others.iter().enumerate();
    let all = all.map(|(position, (applies, image))| match position == table {
        true => (condition.or_else(applies), condition.select(row, image)),
        false => (condition.not().and_also(applies), image.clone()),
    });
    Some(all.collect())
}
