//! The shapes of instructions and of their operands, as generated types have them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use crate::{Declaration, Diagnostic, ParameterType, Path, RuleId, RuleKind, Spec, Type};

/// The most forms that a specification can have, in all its families together.
const MAX_FORMS: usize = 65_536;

/// The most operands that a rule can have, counting those inside records.
const MAX_OPERANDS: usize = 4096;

/// Ends the path to the value of an operand; see [`Shapes`].
pub const VALUE: usize = usize::MAX;

/// The position of a [`Family`] in [`Shapes::families`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FamilyId(pub usize);

impl FamilyId {
    /// Stands for [`Shapes::planned`].
    pub const PLANNED: Self = Self(usize::MAX);

    /// Stands for a record as a family of one form, which is how the assembler may read it.
    pub fn of_record(rule: RuleId) -> Self {
        Self(usize::MAX - 1 - rule.0)
    }
}

/// Every shape that an instruction or an operand can have.
///
/// In the optimised IR of a form, a `Parameter` path starts with the position of a field. After a
/// record comes the position of one of its fields. After a family come the position of a form and
/// then of one of its fields. A path that stops at a form is the condition that the operand has
/// that form, and one that stops at a family is the operand's image. [`VALUE`] in the place of a
/// form gives the operand's value.
#[derive(Clone, Debug, Default)]
pub struct Shapes {
    /// Each family comes after those of its operands, so the instructions are last.
    pub families: Vec<Family>,
    /// The fields of each AND-rule that is the type of an operand.
    pub records: BTreeMap<RuleId, Vec<Field>>,
    /// The records that are modes, by [`FamilyId::of_record`].
    pub record_families: BTreeMap<FamilyId, Family>,
    /// The instructions as they are planned, which is not a type of its own. Here an op also wraps
    /// the last of several op parameters, so that the branches of that one are seen.
    pub planned: Family,
    /// The way to each of those forms.
    pub routes: Vec<Route>,
    /// The family of the aliases, if there are any.
    pub aliases: Option<FamilyId>,
    /// The family of the pseudo ops that have an image, if there are any.
    pub pseudos: Option<FamilyId>,
}

/// A form of instruction, and the forms of operands within it.
#[derive(Clone, Debug)]
pub struct Route {
    /// The position of the form of instruction.
    pub form: usize,
    /// The position of a field of the form so far, and of the form that this has.
    pub turns: Vec<(usize, usize)>,
}

/// The instructions, or an OR-rule that is the type of an operand.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Family {
    pub declaration: Declaration,
    /// In the order that they are tried when decoding.
    pub forms: Vec<Form>,
    /// The label modes among its alternatives, which only the assembler knows.
    pub labels: Vec<Form>,
}

/// One alternative of a family. An instruction with exactly one op parameter only wraps that one,
/// so it has a form for each form of the parameter.
#[derive(Clone, Debug)]
pub struct Form {
    /// The wrappers from the outside in, each with the position of the parameter that it wraps.
    pub wrappers: Vec<(RuleId, usize)>,
    /// The AND-rule that names the form.
    pub rule: RuleId,
    /// The other parameters of the wrappers, and then those of the rule.
    pub fields: Vec<Field>,
}

/// An operand.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Field {
    pub name: String,
    pub ty: FieldType,
}

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FieldType {
    Immediate(Type),
    Record(RuleId),
    Family(FamilyId),
}

impl Index<FamilyId> for Shapes {
    type Output = Family;

    fn index(&self, id: FamilyId) -> &Family {
        if id == FamilyId::PLANNED {
            &self.planned
        } else {
            self.families
                .get(id.0)
                .unwrap_or_else(|| &self.record_families[&id])
        }
    }
}

impl Shapes {
    pub(super) fn of(spec: &Spec, warnings: &mut Vec<Diagnostic>) -> Result<Self, Diagnostic> {
        let mut builder = Builder {
            spec,
            shapes: Self::default(),
            families: BTreeMap::new(),
            forms: 0,
            operands: BTreeMap::new(),
            dropped: BTreeMap::new(),
        };
        builder.shapes.aliases =
            builder.shorthands("Alias", "Another way to write an instruction.", true)?;
        builder.shapes.pseudos = builder.shorthands(
            "Pseudo",
            "Text that the assembler turns into instructions.",
            false,
        )?;
        let span = spec.roots.first().map(|&root| spec[root].declaration.span);
        let declaration = Declaration {
            name: "Instruction".into(),
            doc: "An instruction with its operands.".into(),
            span: span.unwrap_or_default(),
        };
        builder.family(declaration, &spec.roots, spec.layout.is_none())?;
        let instructions = builder.shapes[builder.shapes.instructions()].clone();
        builder.shapes.planned.declaration = instructions.declaration;
        for (position, form) in instructions.forms.iter().enumerate() {
            let route = Route {
                form: position,
                turns: Vec::new(),
            };
            builder.add_planned(form.clone(), form.fields.len(), route)?;
        }
        warnings.extend(builder.dropped.into_values());
        Ok(builder.shapes)
    }

    /// Whether an operand of this type is a choice among ops.
    pub(super) fn is_operation(&self, spec: &Spec, ty: FieldType) -> bool {
        matches!(ty, FieldType::Family(family)
            if self[family].forms.first().is_some_and(|form| !spec[form.rule].is_mode))
    }

    /// Whether a family is that of the aliases or of the pseudo ops, which have no codec.
    pub fn is_shorthand(&self, family: FamilyId) -> bool {
        [self.aliases, self.pseudos].contains(&Some(family))
    }

    /// The operands that are families, among fields at `path` and the records in them.
    pub(super) fn choices(&self, fields: &[Field], path: &[usize]) -> Vec<(Path, FamilyId)> {
        let choices = fields.iter().enumerate().map(|(position, field)| {
            let path = [path, &[position]].concat();
            match field.ty {
                FieldType::Immediate(_) => Vec::new(),
                FieldType::Record(rule) => self.choices(&self.records[&rule], &path),
                FieldType::Family(family) => vec![(path, family)],
            }
        });
        choices.flatten().collect()
    }

    /// The family of whole instructions.
    pub fn instructions(&self) -> FamilyId {
        FamilyId(self.families.len() - 1)
    }
}

struct Builder<'s> {
    spec: &'s Spec,
    shapes: Shapes,
    families: BTreeMap<RuleId, FamilyId>,
    forms: usize,
    /// How many operands each rule has, counting those inside records.
    operands: BTreeMap<RuleId, usize>,
    /// The rules that have no form, each with the reason.
    dropped: BTreeMap<RuleId, Diagnostic>,
}

impl Builder<'_> {
    fn family(
        &mut self,
        declaration: Declaration,
        rules: &[RuleId],
        unwraps: bool,
    ) -> Result<FamilyId, Diagnostic> {
        let mut forms = Vec::new();
        self.add_forms(&mut forms, rules, unwraps.then_some(&[]), &[])?;
        let mut labels = self.leaves(rules);
        labels.retain(|&rule| self.spec[rule].is_pseudo && self.spec[rule].is_mode);
        let labels = self.plain_forms(labels)?;
        self.shapes.families.push(Family {
            declaration,
            forms,
            labels,
        });
        Ok(self.shapes.instructions())
    }

    /// Adds the family of the aliases or of the other pseudo ops, unless it would be empty.
    fn shorthands(
        &mut self,
        name: &str,
        doc: &str,
        is_alias: bool,
    ) -> Result<Option<FamilyId>, Diagnostic> {
        let rules = self.spec.rules.iter().enumerate().filter(|(_, rule)| {
            let is_wanted = matches!(&rule.kind, RuleKind::And(it) if it.image.is_some() && it.is_alias == is_alias);
            is_wanted && rule.is_pseudo && !rule.is_mode
        });
        let forms = self.plain_forms(rules.map(|(id, _)| RuleId(id)).collect())?;
        if forms.is_empty() {
            return Ok(None);
        }
        let declaration = Declaration {
            name: name.into(),
            doc: doc.into(),
            ..Declaration::default()
        };
        self.shapes.families.push(Family {
            declaration,
            forms,
            labels: Vec::new(),
        });
        Ok(Some(FamilyId(self.shapes.families.len() - 1)))
    }

    /// The forms of AND-rules that wrap nothing.
    fn plain_forms(&mut self, rules: Vec<RuleId>) -> Result<Vec<Form>, Diagnostic> {
        let mut forms = Vec::new();
        for rule in rules {
            self.count_form(rule)?;
            let (wrappers, fields) = (Vec::new(), self.fields(rule, None)?);
            if !self.drops(rule, &fields) {
                forms.push(Form {
                    wrappers,
                    rule,
                    fields,
                });
            }
        }
        Ok(forms)
    }

    /// `wrappers` are those passed so far, or `None` if no rule counts as one.
    fn add_forms(
        &mut self,
        forms: &mut Vec<Form>,
        rules: &[RuleId],
        wrappers: Option<&[(RuleId, usize)]>,
        outer_fields: &[Field],
    ) -> Result<(), Diagnostic> {
        for rule in self.alternatives(rules) {
            self.count_form(rule)?;
            let wrapped = wrappers.and(self.wrapped_parameter(rule));
            let wrappers = wrappers.unwrap_or_default();
            let own_fields = self.fields(rule, wrapped.map(|(position, _)| position))?;
            let fields = [outer_fields, &own_fields].concat();
            match wrapped {
                Some((position, inner)) => {
                    let wrappers = [wrappers, &[(rule, position)]].concat();
                    self.add_forms(forms, &[inner], Some(&wrappers), &fields)?;
                }
                None if self.drops(rule, &fields) => {}
                None => forms.push(Form {
                    wrappers: wrappers.to_vec(),
                    rule,
                    fields,
                }),
            }
        }
        Ok(())
    }

    fn count_form(&mut self, rule: RuleId) -> Result<(), Diagnostic> {
        self.forms += 1;
        // A form of instruction is counted as a type and again as a plan.
        if self.forms > 2 * MAX_FORMS {
            let message = format!("there are more than {MAX_FORMS} forms of instruction");
            let span = self.spec[rule].declaration.span;
            return Err(Diagnostic::error(message).at(span, "this is one too many"));
        }
        Ok(())
    }

    /// The last `own_fields` of the form are those of the form at the end of the route.
    fn add_planned(
        &mut self,
        form: Form,
        own_fields: usize,
        route: Route,
    ) -> Result<(), Diagnostic> {
        self.count_form(form.rule)?;
        let parameters = self.spec.and_rule(form.rule).parameters.len();
        let first = form.fields.len() - parameters;
        let mut fields = form.fields[first..].iter().enumerate().rev();
        let last = fields.find(|(_, field)| self.shapes.is_operation(self.spec, field.ty));
        let Some((
            position,
            &Field {
                ty: FieldType::Family(family),
                ..
            },
        )) = last
        else {
            self.shapes.planned.forms.push(form);
            self.shapes.routes.push(route);
            return Ok(());
        };
        for (choice, inner) in self.shapes[family].forms.clone().iter().enumerate() {
            let (mut form, mut route) = (form.clone(), route.clone());
            form.wrappers
                .push((std::mem::replace(&mut form.rule, inner.rule), position));
            form.fields.remove(first + position);
            form.fields.extend_from_slice(&inner.fields);
            route
                .turns
                .push((own_fields - parameters + position, choice));
            self.add_planned(form, inner.fields.len(), route)?;
        }
        Ok(())
    }

    /// The AND-rules that these rules stand for, without those that are never decoded.
    fn alternatives(&self, rules: &[RuleId]) -> Vec<RuleId> {
        let mut leaves = self.leaves(rules);
        leaves.retain(|&rule| !self.spec[rule].is_pseudo);
        leaves
    }

    /// The AND-rules that these rules stand for, apart from those in an OR-rule of pseudo ops.
    fn leaves(&self, rules: &[RuleId]) -> Vec<RuleId> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        let mut waiting: Vec<_> = rules.iter().rev().copied().collect();
        while let Some(rule) = waiting.pop() {
            match &self.spec[rule].kind {
                _ if !seen.insert(rule) => {}
                RuleKind::Or(_) if self.spec[rule].is_pseudo => {}
                RuleKind::And(_) => found.push(rule),
                RuleKind::Or(alternatives) => waiting.extend(alternatives.iter().rev()),
            }
        }
        found
    }

    fn wrapped_parameter(&self, rule: RuleId) -> Option<(usize, RuleId)> {
        let parameters = self.spec.and_rule(rule).parameters.iter().enumerate();
        let mut ops = parameters.filter_map(|(position, parameter)| match parameter.ty {
            ParameterType::Rule(inner) if !self.spec[inner].is_mode => Some((position, inner)),
            _ => None,
        });
        ops.next().filter(|_| ops.next().is_none())
    }

    /// Whether a rule cannot exist, because one of its operands has no form.
    fn drops(&mut self, rule: RuleId, fields: &[Field]) -> bool {
        let choices = self.shapes.choices(fields, &[]).into_iter();
        let mut families = choices.map(|(_, family)| &self.shapes[family]);
        let Some(empty) = families.find(|it| it.forms.is_empty()) else {
            return false;
        };
        let (dropped, empty) = (&self.spec[rule].declaration, &empty.declaration);
        let message = format!(
            "`{}` is left out: `{}` has no alternative that can be decoded",
            dropped.name, empty.name
        );
        let warning = Diagnostic::warning(message)
            .at(dropped.span, "")
            .also(empty.span, "this is the type of an operand")
            .help("a pseudo op, a label mode or an alternative of another revision does not count");
        self.dropped.insert(rule, warning);
        true
    }

    fn fields(&mut self, rule: RuleId, except: Option<usize>) -> Result<Vec<Field>, Diagnostic> {
        let parameters = self.spec.and_rule(rule).parameters.iter().enumerate();
        let fields = parameters
            .filter(|&(position, _)| Some(position) != except)
            .map(|(_, parameter)| {
                let name = parameter.name.clone();
                self.field_type(parameter.ty).map(|ty| Field { name, ty })
            });
        let fields = fields.collect::<Result<Vec<_>, _>>()?;
        let inner = fields.iter().map(|field| match field.ty {
            FieldType::Record(record) => self.operands[&record],
            _ => 0,
        });
        let count = fields.len() + inner.sum::<usize>();
        if count > MAX_OPERANDS {
            let error = Diagnostic::error(format!("a rule has more than {MAX_OPERANDS} operands"));
            let span = self.spec[rule].declaration.span;
            return Err(error.at(span, "counting the operands of its operands"));
        }
        let most = self.operands.entry(rule).or_default();
        *most = count.max(*most);
        Ok(fields)
    }

    fn field_type(&mut self, ty: ParameterType) -> Result<FieldType, Diagnostic> {
        let rule = match ty {
            ParameterType::Immediate(ty) => return Ok(FieldType::Immediate(ty)),
            ParameterType::Rule(rule) => rule,
        };
        if let RuleKind::And(_) = self.spec[rule].kind {
            if !self.shapes.records.contains_key(&rule) {
                let fields = self.fields(rule, None)?;
                if self.spec[rule].is_mode {
                    let (wrappers, fields) = (Vec::new(), fields.clone());
                    let family = Family {
                        declaration: self.spec[rule].declaration.clone(),
                        forms: vec![Form {
                            wrappers,
                            rule,
                            fields,
                        }],
                        labels: Vec::new(),
                    };
                    self.shapes
                        .record_families
                        .insert(FamilyId::of_record(rule), family);
                }
                self.shapes.records.insert(rule, fields);
            }
            return Ok(FieldType::Record(rule));
        }
        if !self.families.contains_key(&rule) {
            let family = self.family(self.spec[rule].declaration.clone(), &[rule], false)?;
            self.families.insert(rule, family);
        }
        Ok(FieldType::Family(self.families[&rule]))
    }
}
