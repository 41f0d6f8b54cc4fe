//! AND-rules: their parameters, their attributes and their instances.

use std::collections::BTreeSet;

use nml_ir::{
    AndRule, Argument, Body, Declaration, Diagnostic, Expr, ExprKind, Instance, Parameter,
    ParameterType, Piece, Rule, RuleId, RuleKind, Span, Stmt, StmtKind,
};

use super::Checker;
use super::alternatives::Obligation;
use super::effects::{Effect, Effects};
use super::meaning::{Meaning, Place, Term, Ty, Value};
use super::scope::Purpose;
use super::spellings::spellings;
use crate::limits;
use crate::report::{Fallible, closest, error, suggest};
use crate::syntax::ast::{self, Definition, RuleHead};

/// The blocks that every rule has, if only empty.
const STANDARD_BLOCKS: [&str; 3] = ["action", "init", "decode"];
const OTHER_ATTRIBUTES: [&str; 5] = ["syntax", "image", "fills", "guard", "set"];

/// What is known of a rule beyond its IR.
#[derive(Default)]
pub struct RuleFacts {
    /// The type of a mode's value.
    pub ty: Option<Ty>,
    /// Whether an AND-rule is a mode that can be assigned.
    pub is_assignable: bool,
    /// Whether a mode's value may depend on more than its operands.
    pub reads_state: bool,
    pub is_internal: bool,
    /// Whether it is an instance of a generic that no OR-rule has given a name.
    pub is_anonymous: bool,
    /// Whether some rule or function makes an instance of it.
    pub is_instantiated: bool,
    /// The rules that have it as a parameter or an alternative.
    pub containers: Vec<RuleId>,
    /// The length of the longest chain of rules and functions that starts with it.
    pub depth: usize,
    pub parameters: Vec<Slot>,
    /// What its own blocks do that only an instruction can.
    pub effects: Effects,
}

/// The type of a rule's parameter.
#[derive(Clone, Copy)]
pub enum Slot {
    Immediate(Ty),
    Rule(RuleId),
}

impl Slot {
    /// What the parameter at the end of this path stands for.
    fn meaning(self, path: Vec<usize>) -> Meaning {
        match self {
            Self::Rule(rule) => Meaning::Instance(Instance::Parameter(path), rule),
            Self::Immediate(ty) => {
                let expr = Expr::new(ExprKind::Parameter(path), ty.width());
                Meaning::Value(Value {
                    expr,
                    ty,
                    place: Place::PLAIN,
                })
            }
        }
    }
}

impl Checker<'_> {
    /// Checks a rule. One with errors only in its attributes can still be used.
    pub(super) fn and_rule(
        &mut self,
        heading: Declaration,
        head: RuleHead,
        text: &ast::AndRule,
    ) -> Fallible<RuleId> {
        let members = text.parameters.len() + text.attributes.len();
        self.within(limits::RULE_MEMBERS, members, heading.span)?;
        self.spend(members, heading.span)?;
        self.require_distinct(
            "parameter",
            text.parameters.iter().map(|parameter| &parameter.name),
        );
        let slots: Vec<_> = text
            .parameters
            .iter()
            .map(|parameter| self.slot(head, &parameter.ty))
            .collect();
        for (position, (parameter, slot)) in text.parameters.iter().zip(&slots).enumerate() {
            self.frame.bind(
                &parameter.name,
                slot.map(|slot| slot.meaning(vec![position])),
            );
        }
        if head.is_mode && head.is_pseudo && !matches!(slots.len(), 1 | 2) {
            let fault = error(heading.span, "a label mode has one or two parameters");
            self.report(fault.help("they receive the label's address and the instruction's own"));
        }
        let value = text
            .value
            .as_ref()
            .map(|value| self.mode_value(head, value))
            .transpose();
        let ty = value
            .as_ref()
            .map(|value| value.as_ref().map(|value| value.ty))
            .map_err(|&reported| reported);

        let mut rule = AndRule::default();
        self.require_distinct(
            "attribute",
            text.attributes.iter().map(|attribute| &attribute.name),
        );
        for attribute in text.attributes.iter() {
            // The error is reported, and the rule stays usable without the attribute.
            self.attribute(attribute, ty, &mut rule).unwrap_or(());
        }
        self.warn_of_misspelt_blocks(&text.attributes);
        if head.is_alias {
            rule.is_alias = true;
            self.check_alias(text, heading.span);
        }

        let (slots, value) = (slots.into_iter().collect::<Fallible<Vec<_>>>()?, value?);
        let parameters = text
            .parameters
            .iter()
            .zip(&slots)
            .map(|(parameter, slot)| Parameter {
                name: parameter.name.to_string(),
                span: parameter.name.span,
                ty: match *slot {
                    Slot::Immediate(ty) => ParameterType::Immediate(ty.kind),
                    Slot::Rule(rule) => ParameterType::Rule(rule),
                },
            });
        rule.parameters = parameters.collect();
        let mut effects = Effects::new();
        for block in rule.blocks.values() {
            self.block_effects(&block.statements, &mut effects);
        }
        effects.retain(|effect, _| Effect::OF_INSTRUCTIONS.contains(effect));
        let facts = RuleFacts {
            effects,
            reads_state: value.as_ref().is_some_and(|Value { expr: value, .. }| {
                !value.is_pure()
                    || value.any(&mut |it| matches!(it.kind(), nml_ir::ExprKind::Storage(_)))
            }),
            ty: ty?,
            is_assignable: rule.setter.is_some()
                || matches!(
                    value,
                    Some(Value {
                        place: Place::Location(_),
                        ..
                    })
                ),
            is_internal: head.is_internal,
            is_anonymous: !text.generics.is_empty(),
            parameters: slots,
            ..RuleFacts::default()
        };
        rule.value = value.map(|value| value.expr);
        self.add_rule(heading, head, RuleKind::And(rule.into()), facts)
    }

    pub(super) fn add_rule(
        &mut self,
        declaration: Declaration,
        head: RuleHead,
        kind: RuleKind,
        facts: RuleFacts,
    ) -> Fallible<RuleId> {
        let (id, span) = (RuleId(self.spec.rules.len()), declaration.span);
        let ty = facts.ty.map(|ty| ty.kind);
        self.spec.rules.push(Rule {
            declaration,
            is_mode: head.is_mode,
            is_pseudo: head.is_pseudo,
            ty,
            kind,
        });
        self.rule_facts.push(facts);
        let mut deepest = self.frame.deepest_use;
        for part in self.parts(id) {
            self.rule_facts[part.0].containers.push(id);
            self.rule_facts[id.0].reads_state |= self.rule_facts[part.0].reads_state;
            deepest = deepest.max(self.rule_facts[part.0].depth);
        }
        self.rule_facts[id.0].depth = deepest + 1;
        self.within_total(limits::CALL_DEPTH, deepest + 1, span)?;
        Ok(id)
    }

    fn slot(&mut self, head: RuleHead, ty: &ast::Expr) -> Fallible<Slot> {
        let term = self.term(ty)?;
        let rule = match term.meaning {
            Meaning::Type(ty) => return Ok(Slot::Immediate(ty)),
            Meaning::Rule(_) if head.is_mode => {
                return self.fail_at(ty.span, "the parameters of a mode must be immediates");
            }
            Meaning::Rule(rule) => rule,
            _ => return self.expected("a type, a mode or an op", &term),
        };
        if self.rule_facts[rule.0].is_internal && !head.is_internal {
            return self.fail_at(
                ty.span,
                "only an internal op can have an internal op as a parameter",
            );
        }
        if self.spec[rule].is_pseudo && !head.is_pseudo {
            let fault = error(
                ty.span,
                "only a pseudo op can have a pseudo op or a label mode as a parameter",
            );
            return self
                .fail(fault.help("put it in an OR-rule with an alternative that can be decoded"));
        }
        Ok(Slot::Rule(rule))
    }

    fn mode_value(&mut self, head: RuleHead, value: &ast::Expr) -> Fallible<Value> {
        if !head.is_mode {
            return self.fail_at(value.span, "only a mode can have a value");
        }
        let term = self.term(value)?;
        self.value(&term)
    }

    /// Checks an attribute of a rule whose value has the type `ty`, and adds it.
    fn attribute(
        &mut self,
        attribute: &ast::Attribute,
        ty: Fallible<Option<Ty>>,
        rule: &mut AndRule,
    ) -> Fallible<()> {
        const IMAGE_EFFECTS: [Effect; 2] = [Effect::ReadVariable, Effect::ReadConfig];
        const TEXT_EFFECTS: [Effect; 3] =
            [Effect::ReadVariable, Effect::ReadConfig, Effect::ReadField];
        let ast::Attribute {
            name,
            parameter,
            definition,
        } = attribute;
        self.frame.purpose = Purpose::Behavior;
        match (&*name.text, parameter, definition) {
            ("set", Some(parameter), Definition::Block(_)) => {
                let Some(ty) = ty.transpose() else {
                    return self.fail_at(name.span, "only a mode with a value can have `set`");
                };
                rule.setter = Some(self.in_block(|this| {
                    this.frame.bind_argument(parameter, ty);
                    this.block_attribute(definition)
                }));
            }
            (_, Some(_), _) | ("set", _, Definition::Expr(_)) => {
                return self.fail_at(
                    name.span,
                    "the only attribute with a parameter is `set(value) = { .. }`",
                );
            }
            ("syntax", _, Definition::Expr(text)) => {
                rule.spellings = self.each(spellings(text), |this, text| {
                    this.text_attribute(text, Purpose::Syntax, &TEXT_EFFECTS)
                })?;
                rule.syntax = Some(rule.spellings.remove(0));
            }
            ("image", _, Definition::Expr(text)) => {
                rule.image = Some((
                    self.text_attribute(text, Purpose::Image, &IMAGE_EFFECTS)?,
                    text.span,
                ));
            }
            // Without a layout, `fills` is a block like any other.
            ("fills", _, Definition::Block(equations)) if self.stores.layout_span.is_some() => {
                rule.fills = self.fills(equations)?;
            }
            ("fills", _, Definition::Expr(_)) => {
                return self.fail_at(
                    name.span,
                    "`fills` is a block of lines like `FIELD = value;`",
                );
            }
            ("guard", _, Definition::Expr(condition)) => rule.guard = Some(self.guard(condition)?),
            ("syntax" | "image", ..) => {
                return self.fail_at(
                    name.span,
                    format!("`{name}` is a string or a `format(..)`, not a block"),
                );
            }
            (other, _, Definition::Expr(_)) if !STANDARD_BLOCKS.contains(&other) => {
                let fault = error(name.span, format!("unknown attribute `{name}`"));
                return self.fail(suggest(
                    fault,
                    other,
                    STANDARD_BLOCKS.into_iter().chain(OTHER_ATTRIBUTES),
                ));
            }
            (other, ..) => {
                let block = self.block_attribute(definition);
                if matches!(other, "init" | "decode") {
                    let mut effects = Effects::new();
                    self.block_effects(&block.statements, &mut effects);
                    self.forbid(&format!("`{other}`"), name.span, effects, &[Effect::Defer])?;
                }
                rule.blocks.insert(other.into(), block);
                if let ("action", ast::Definition::Block(statements)) = (other, definition) {
                    let ends = statements.first().zip(statements.last());
                    rule.action_span = ends.map(|(first, last)| Span {
                        end: last.span.end,
                        ..first.span
                    });
                }
                // `action` runs `init`, which could lead back to the block that ran it.
                if other != "action" {
                    self.frame.blocks.push(name.text.clone());
                    self.frame.deepest_use += usize::from(!STANDARD_BLOCKS.contains(&other));
                }
            }
        }
        Ok(())
    }

    /// The body of a block, which is empty if it has an error.
    fn block_attribute(&mut self, definition: &Definition) -> Body {
        let statements = match definition {
            Definition::Block(statements) => self.block(statements),
            Definition::Expr(expr) => self.effect(expr).map(|kind| {
                vec![Stmt {
                    kind,
                    span: expr.span,
                }]
            }),
        };
        self.frame.finish_body(statements.unwrap_or_default())
    }

    fn guard(&mut self, condition: &ast::Expr) -> Fallible<Expr> {
        self.frame.purpose = Purpose::Guard;
        let term = self.term(condition)?;
        let guard = self.condition(&term)?;
        let mut effects = Effects::new();
        self.expr_effects(&guard, &mut effects);
        self.restrict(
            "a guard",
            condition.span,
            &effects,
            &[Effect::ReadConfig, Effect::ReadField],
        )?;
        Ok(guard)
    }

    /// Any name is allowed for a block, so a misspelt `action` would silently never run.
    fn warn_of_misspelt_blocks(&mut self, attributes: &[ast::Attribute]) {
        let is_missing = |name: &&str| {
            attributes
                .iter()
                .all(|attribute| &*attribute.name.text != *name)
        };
        let missing: Vec<_> = STANDARD_BLOCKS.into_iter().filter(is_missing).collect();
        for ast::Attribute {
            name, definition, ..
        } in attributes
        {
            if matches!(definition, Definition::Block(_))
                && !STANDARD_BLOCKS.contains(&&*name.text)
                && let Some(meant) = closest(&name.text, missing.iter().copied())
            {
                let warning =
                    Diagnostic::warning(format!("`{name}` runs only where it is called by name"));
                self.report(
                    warning
                        .at(name.span, "")
                        .help(format!("did you mean `{meant}`?")),
                );
            }
        }
    }

    /// A rule applied to arguments.
    pub(super) fn instance(
        &mut self,
        rule: RuleId,
        arguments: &[Term],
        span: Span,
    ) -> Fallible<Meaning> {
        let Rule {
            declaration, kind, ..
        } = &self.spec[rule];
        if let RuleKind::Or(_) = kind {
            let fault = error(
                span,
                format!(
                    "`{}` is an OR-rule, which takes no arguments",
                    declaration.name
                ),
            );
            return self.fail(fault.help("name one of its alternatives"));
        }
        let (declared, facts) = (declaration.span, &mut self.rule_facts[rule.0]);
        facts.is_instantiated = true;
        self.frame.deepest_use = self.frame.deepest_use.max(facts.depth);
        let slots = facts.parameters.clone();
        self.require_arity(slots.len(), arguments.len(), declared, span)?;
        let arguments = self.each(arguments.iter().zip(slots), |this, (argument, slot)| {
            this.rule_argument(argument, slot)
        })?;
        Ok(Meaning::Instance(Instance::New(rule, arguments), rule))
    }

    fn rule_argument(&mut self, argument: &Term, slot: Slot) -> Fallible<Argument> {
        match (slot, &argument.meaning) {
            (Slot::Rule(wanted), Meaning::Instance(instance, found)) => {
                self.obligations.push(Obligation::Fits {
                    found: *found,
                    wanted,
                    span: argument.span,
                });
                Ok(Argument::Instance(instance.clone()))
            }
            (Slot::Rule(wanted), _) => {
                let what = format!("an instance of `{}`", self.spec[wanted].declaration.name);
                self.expected(&what, argument)
            }
            (Slot::Immediate(ty), _) => {
                let value = self.value_as(argument, ty)?;
                Ok(match value.place {
                    Place::Location(modes)
                        if modes.iter().all(|&mode| self.unassignable(mode).is_none()) =>
                    {
                        self.require_assignable(modes, argument.span);
                        Argument::Reference(value.expr)
                    }
                    _ => Argument::Value(value.expr),
                })
            }
        }
    }

    /// The attribute or parameter of an instance that has this name.
    pub(super) fn rule_member(
        &mut self,
        instance: &Instance,
        rule: RuleId,
        name: &ast::Name,
    ) -> Fallible<Option<Meaning>> {
        let text = |piece| Ok(Some(Meaning::Text(vec![piece])));
        let run = || {
            Ok(Some(Meaning::Statement(StmtKind::Run(
                instance.clone(),
                name.to_string(),
            ))))
        };
        match (&*name.text, self.frame.purpose) {
            ("syntax", Purpose::Image) => {
                return self.fail_at(name.span, "an image cannot use `syntax`");
            }
            ("image", Purpose::Syntax) => {
                return self.fail_at(name.span, "`syntax` cannot use an image");
            }
            ("syntax", _) => return text(Piece::Syntax(instance.clone())),
            ("image", _) => return text(Piece::Image(instance.clone())),
            (block, _) if STANDARD_BLOCKS.contains(&block) => return run(),
            _ => {}
        }
        if let (Instance::Parameter(path), RuleKind::And(and)) = (instance, &self.spec[rule].kind)
            && let Some(position) = and
                .parameters
                .iter()
                .position(|parameter| parameter.name == *name.text)
        {
            let slot = self.rule_facts[rule.0].parameters[position];
            return Ok(Some(slot.meaning([path, &[position][..]].concat())));
        }
        let leaves = self.leaves(rule);
        self.spend(leaves.len(), name.span)?;
        let has_block = |&leaf: &RuleId| {
            self.as_and_rule(leaf)
                .is_some_and(|and| and.blocks.contains_key(&*name.text))
        };
        if leaves.iter().any(has_block) {
            run()
        } else {
            Ok(None)
        }
    }

    pub(super) fn rule_member_names(&self, rule: RuleId) -> Vec<String> {
        let mut names: BTreeSet<_> = ["syntax", "image"]
            .into_iter()
            .chain(STANDARD_BLOCKS)
            .collect();
        if let Some(and) = self.as_and_rule(rule) {
            names.extend(
                and.parameters
                    .iter()
                    .map(|parameter| parameter.name.as_str()),
            );
            names.extend(and.blocks.keys().map(String::as_str));
        }
        names.into_iter().map(String::from).collect()
    }

    pub(super) fn as_and_rule(&self, rule: RuleId) -> Option<&AndRule> {
        match &self.spec[rule].kind {
            RuleKind::And(and) => Some(and),
            RuleKind::Or(_) => None,
        }
    }
}
