//! OR-rules, and the graph that rules form through their parameters and alternatives.

use nml_ir::{Declaration, ParameterType, RuleId, RuleKind, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::meaning::{Meaning, Ty};
use super::rules::RuleFacts;
use crate::limits;
use crate::report::{Fallible, count, error};
use crate::syntax::ast::{self, RuleHead};

/// A claim about all alternatives of a rule. It is checked last, since `|=` may add more.
pub enum Obligation {
    /// The mode is assigned here.
    Assignable(RuleId, Span),
    /// An instance of `found` is passed here for a parameter of the rule `wanted`.
    Fits {
        found: RuleId,
        wanted: RuleId,
        span: Span,
    },
}

impl Checker<'_> {
    pub(super) fn or_rule(
        &mut self,
        heading: Declaration,
        head: RuleHead,
        alternatives: &[ast::Expr],
    ) -> Fallible<Meaning> {
        self.require_plain(head, heading.span)?;
        let rules = self.each(alternatives, |this, alternative| {
            this.rule_of_kind(alternative, head)
        })?;
        if let ([only], [text]) = (&rules[..], alternatives)
            && let ast::ExprKind::Index(..) = *text.kind
        {
            if std::mem::take(&mut self.rule_facts[only.0].is_anonymous) {
                let declaration = &mut self.spec.rules[only.0].declaration;
                let doc = if heading.doc.is_empty() {
                    declaration.doc.clone()
                } else {
                    heading.doc
                };
                *declaration = Declaration { doc, ..heading };
            }
            return Ok(Meaning::Rule(*only));
        }
        let ty = rules.first().and_then(|first| self.rule_facts[first.0].ty);
        self.each(rules.iter().zip(alternatives), |this, (&rule, text)| {
            this.require_width(rule, ty, text.span)
        })?;
        let facts = RuleFacts {
            ty,
            ..RuleFacts::default()
        };
        self.add_rule(heading, head, RuleKind::Or(rules), facts)
            .map(Meaning::Rule)
    }

    pub(super) fn extend_rule(
        &mut self,
        name: &ast::Name,
        head: RuleHead,
        alternatives: &[ast::Expr],
    ) -> Fallible<()> {
        self.require_plain(head, name.span)?;
        let target = ast::Expr::new(ast::ExprKind::Name(name.text.clone()), name.span);
        let rule = self.rule_of_kind(&target, head)?;
        if self.as_and_rule(rule).is_some() {
            let fault = error(
                name.span,
                format!("`{name}` is not an OR-rule, so it cannot be extended"),
            );
            return self.fail(fault.also(self.spec[rule].declaration.span, "declared here"));
        }
        let enclosing = self.enclosing([rule]);
        self.spend(enclosing.len(), name.span)?;
        let added = self.each(alternatives, |this, text| {
            let alternative = this.rule_of_kind(text, head)?;
            if enclosing.contains(&alternative) {
                return this.fail_at(
                    text.span,
                    format!("with this alternative, `{name}` would contain itself"),
                );
            }
            this.add_alternative(rule, alternative, text.span)
        });
        added.map(drop)
    }

    fn add_alternative(&mut self, rule: RuleId, alternative: RuleId, span: Span) -> Fallible<()> {
        self.require_width(alternative, self.rule_facts[rule.0].ty, span)?;
        self.deepen(rule, self.rule_facts[alternative.0].depth + 1, span)?;
        self.rule_facts[alternative.0].containers.push(rule);
        if let RuleKind::Or(all) = &mut self.spec.rules[rule.0].kind {
            all.push(alternative);
        }
        Ok(())
    }

    /// Raises the depth of a rule, and of those that contain it.
    fn deepen(&mut self, rule: RuleId, depth: usize, span: Span) -> Fallible<()> {
        self.spend(1, span)?;
        if depth <= self.rule_facts[rule.0].depth {
            return Ok(());
        }
        self.within_total(limits::CALL_DEPTH, depth, span)?;
        self.rule_facts[rule.0].depth = depth;
        let containers = self.rule_facts[rule.0].containers.clone();
        containers
            .into_iter()
            .try_for_each(|container| self.deepen(container, depth + 1, span))
    }

    fn require_plain(&mut self, head: RuleHead, span: Span) -> Fallible<()> {
        if head.is_mode && head.is_pseudo {
            return self.fail_at(
                span,
                "an OR-rule cannot be a label mode, though its alternatives can",
            );
        }
        Ok(())
    }

    /// A mode if `head` is that of a mode, and otherwise an op.
    pub(super) fn rule_of_kind(&mut self, text: &ast::Expr, head: RuleHead) -> Fallible<RuleId> {
        let term = self.term(text)?;
        let (wanted, other) = if head.is_mode {
            ("a mode", "an op")
        } else {
            ("an op", "a mode")
        };
        match term.meaning {
            Meaning::Rule(rule) if self.spec[rule].is_mode == head.is_mode => Ok(rule),
            Meaning::Rule(_) => {
                self.fail_at(text.span, format!("expected {wanted}, found {other}"))
            }
            _ => self.expected(wanted, &term),
        }
    }

    /// Requires an alternative to have a value as wide as `wanted`, or like it to have none.
    fn require_width(
        &mut self,
        alternative: RuleId,
        wanted: Option<Ty>,
        span: Span,
    ) -> Fallible<()> {
        let [found, wanted] =
            [self.rule_facts[alternative.0].ty, wanted].map(|ty| ty.map(Ty::width));
        if found == wanted {
            return Ok(());
        }
        let [found, wanted] = [found, wanted]
            .map(|width| width.map_or("no value".into(), |width| count(width, "bit")));
        self.fail_at(
            span,
            format!("this alternative has {found}, but the first has {wanted}"),
        )
    }

    /// The rules that a rule has as its parameters or alternatives.
    pub(super) fn parts(&self, rule: RuleId) -> Vec<RuleId> {
        match &self.spec[rule].kind {
            RuleKind::Or(alternatives) => alternatives.clone(),
            RuleKind::And(and) => {
                let rules = and
                    .parameters
                    .iter()
                    .filter_map(|parameter| match parameter.ty {
                        ParameterType::Rule(rule) => Some(rule),
                        ParameterType::Immediate(_) => None,
                    });
                rules.collect()
            }
        }
    }

    /// These rules, and all that contain one of them however indirectly.
    pub(super) fn enclosing(&self, rules: impl IntoIterator<Item = RuleId>) -> FxHashSet<RuleId> {
        reach(rules, |rule| self.rule_facts[rule.0].containers.clone()).collect()
    }

    /// These rules, and all that they contain however indirectly.
    pub(super) fn enclosed(&self, rules: impl IntoIterator<Item = RuleId>) -> FxHashSet<RuleId> {
        reach(rules, |rule| self.parts(rule)).collect()
    }

    /// The AND-rules that a rule can turn out to be, in order.
    pub(super) fn leaves(&self, rule: RuleId) -> Vec<RuleId> {
        let is_leaf = |rule: &RuleId| self.as_and_rule(*rule).is_some();
        let alternatives = |rule| {
            if is_leaf(&rule) {
                Vec::new()
            } else {
                self.parts(rule)
            }
        };
        reach([rule], alternatives).filter(is_leaf).collect()
    }

    pub(super) fn require_assignable(&mut self, modes: Vec<RuleId>, span: Span) {
        self.obligations.extend(
            modes
                .into_iter()
                .map(|mode| Obligation::Assignable(mode, span)),
        );
    }

    /// An alternative of a mode that cannot be assigned.
    pub(super) fn unassignable(&mut self, mode: RuleId) -> Option<RuleId> {
        let leaves = self.leaves(mode);
        self.work += leaves.len() / 4;
        leaves
            .into_iter()
            .find(|leaf| !self.rule_facts[leaf.0].is_assignable)
    }

    pub(super) fn meet_obligations(&mut self) {
        let mut accepted: FxHashMap<RuleId, FxHashSet<RuleId>> = FxHashMap::default();
        for obligation in std::mem::take(&mut self.obligations) {
            let (Obligation::Assignable(_, span) | Obligation::Fits { span, .. }) = obligation;
            if self.spend(1, span).is_err() {
                return;
            }
            match obligation {
                Obligation::Assignable(mode, _) => {
                    if let Some(leaf) = self.unassignable(mode) {
                        let Declaration {
                            name,
                            span: declared,
                            ..
                        } = &self.spec[leaf].declaration;
                        let fault = error(
                            span,
                            format!("this can be the mode `{name}`, which cannot be assigned"),
                        )
                        .also(*declared, "its value is not a location")
                        .help("give the mode a `set(value)` attribute, or a location as its value");
                        self.report(fault);
                    }
                }
                Obligation::Fits { found, wanted, .. } if found != wanted => {
                    let accepted = accepted.entry(wanted).or_insert_with(|| {
                        let leaves = self.leaves(wanted);
                        self.work += leaves.len();
                        leaves.into_iter().collect()
                    });
                    let leaves = self.leaves(found);
                    self.work += leaves.len();
                    if let Some(&leaf) = leaves.iter().find(|leaf| !accepted.contains(leaf)) {
                        let [wanted, found] =
                            [wanted, leaf].map(|rule| &self.spec[rule].declaration.name);
                        self.report(error(
                            span,
                            format!("expected an instance of `{wanted}`, found one of `{found}`"),
                        ));
                    }
                }
                Obligation::Fits { .. } => {}
            }
        }
    }
}

/// The rules that `next` leads to from `starts`, each once and depth first.
fn reach(
    starts: impl IntoIterator<Item = RuleId>,
    next: impl Fn(RuleId) -> Vec<RuleId>,
) -> impl Iterator<Item = RuleId> {
    let mut seen = FxHashSet::default();
    let mut pending = Vec::from_iter(starts);
    std::iter::from_fn(move || {
        let rule = std::iter::from_fn(|| pending.pop()).find(|&rule| seen.insert(rule))?;
        pending.extend(next(rule).into_iter().rev());
        Some(rule)
    })
}
