//! Functions and rules with constant parameters, which are checked once for each list of arguments.

use std::rc::Rc;

use nml_ir::{Declaration, Expr, FunctionId, RuleId, Span, Type};
use num_bigint::BigInt;

use super::Checker;
use super::meaning::{Meaning, Term, Ty};
use super::scope::Frame;
use crate::limits;
use crate::report::Fallible;
use crate::syntax::ast;

/// The most characters that an instance's name takes from its arguments.
const SUFFIX_LENGTH: usize = 64;

/// A declaration that may have constant parameters.
#[derive(Clone, Copy)]
pub enum Template<'a> {
    Function(&'a ast::Function),
    Rule(ast::RuleHead, &'a ast::AndRule),
    Choice(ast::RuleHead, &'a [ast::Name], &'a [ast::Expr]),
}

impl<'a> Template<'a> {
    fn parameters(self) -> &'a [ast::Name] {
        match self {
            Self::Function(function) => &function.generics,
            Self::Rule(_, rule) => &rule.generics,
            Self::Choice(_, generics, _) => generics,
        }
    }
}

pub struct Generic<'a> {
    heading: Declaration,
    template: Template<'a>,
    /// How many globals were declared before it.
    horizon: usize,
}

/// A generic, and the arguments that it is given.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InstanceKey(usize, Vec<ArgumentKey>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum ArgumentKey {
    Number(BigInt),
    Constant(Expr, Ty),
    String(Rc<str>),
    Type(Ty),
    Storage(usize),
    Function(FunctionId),
    Rule(RuleId),
    Generic(usize),
}

impl<'a> Checker<'a> {
    /// Checks a declaration, or keeps it for later if it is generic.
    pub(super) fn template(
        &mut self,
        heading: Declaration,
        template: Template<'a>,
    ) -> Fallible<Meaning> {
        if template.parameters().is_empty() {
            return self.check_template(heading, template);
        }
        self.require_distinct("parameter", template.parameters());
        self.generics.push(Generic {
            heading,
            template,
            horizon: self.globals.count(),
        });
        Ok(Meaning::Generic(self.generics.len() - 1))
    }

    fn check_template(
        &mut self,
        heading: Declaration,
        template: Template<'_>,
    ) -> Fallible<Meaning> {
        match template {
            Template::Function(function) => self.function(heading, function).map(Meaning::Function),
            Template::Rule(head, rule) => self.and_rule(heading, head, rule).map(Meaning::Rule),
            // It only fixes some arguments of another generic, and leaves the naming to its user.
            Template::Choice(head, [_, ..], [only]) => {
                self.rule_of_kind(only, head).map(Meaning::Rule)
            }
            Template::Choice(head, _, alternatives) => self.or_rule(heading, head, alternatives),
        }
    }

    pub(super) fn instantiate(
        &mut self,
        generic: usize,
        arguments: &[Term],
        span: Span,
    ) -> Fallible<Meaning> {
        let Generic {
            ref heading,
            template,
            horizon,
        } = self.generics[generic];
        self.require_arity(
            template.parameters().len(),
            arguments.len(),
            heading.span,
            span,
        )?;
        let (meanings, keys): (Vec<_>, Vec<_>) = self
            .each(arguments, Self::generic_argument)?
            .into_iter()
            .unzip();
        let key = InstanceKey(generic, keys);
        if let Some(instance) = self.instances.get(&key) {
            return instance.clone();
        }
        self.within_total(limits::INSTANCES, self.instances.len() + 1, span)?;

        let mut heading = self.generics[generic].heading.clone();
        let suffix: String = key
            .1
            .iter()
            .map(|key| format!("_{}", self.argument_name(key)))
            .collect();
        heading
            .name
            .extend(identifier(&suffix).chars().take(SUFFIX_LENGTH));
        self.spend(heading.doc.len() / 64, span)?;
        let mut frame = Frame::with_horizon(horizon);
        for (name, meaning) in template.parameters().iter().zip(meanings) {
            frame.bind(name, Ok(meaning));
        }
        self.instantiations.push(span);
        let instance = self.in_frame(frame, |this| this.check_template(heading, template));
        self.instantiations.pop();
        self.instances.insert(key, instance.clone());
        instance
    }

    fn generic_argument(&mut self, argument: &Term) -> Fallible<(Meaning, ArgumentKey)> {
        let meaning = self
            .as_constant(argument)?
            .unwrap_or_else(|| argument.meaning.clone());
        let key = match &meaning {
            Meaning::Number(number) => ArgumentKey::Number(number.clone()),
            Meaning::Value(value) if value.expr.as_constant().is_some() => {
                ArgumentKey::Constant(value.expr.clone(), value.ty)
            }
            Meaning::String(text) => ArgumentKey::String(text.clone()),
            Meaning::Type(ty) => ArgumentKey::Type(*ty),
            Meaning::Storage(view) => ArgumentKey::Storage(*view),
            Meaning::Function(function) => ArgumentKey::Function(*function),
            Meaning::Rule(rule) => ArgumentKey::Rule(*rule),
            Meaning::Generic(generic) => ArgumentKey::Generic(*generic),
            _ => {
                return self.expected(
                    "a constant, a string, a type, a storage, a function or a rule",
                    argument,
                );
            }
        };
        Ok((meaning, key))
    }

    fn argument_name(&self, key: &ArgumentKey) -> String {
        match key {
            ArgumentKey::Number(number) => number.to_string().replace('-', "minus"),
            ArgumentKey::Constant(expr, _) => expr
                .as_constant()
                .map_or(0, |bits| bits.low_u128())
                .to_string(),
            ArgumentKey::String(text) => text.to_string(),
            ArgumentKey::Type(ty) => match ty.kind {
                Type::Float(_) => format!("float{}", ty.width()),
                _ => ty.to_string().replace(['(', ')'], ""),
            },
            ArgumentKey::Storage(view) => self.views[*view].name.clone(),
            ArgumentKey::Function(function) => self.spec[*function].declaration.name.clone(),
            ArgumentKey::Rule(rule) => self.spec[*rule].declaration.name.clone(),
            ArgumentKey::Generic(generic) => self.generics[*generic].heading.name.clone(),
        }
    }
}

/// Any text as a valid identifier.
pub fn identifier(text: &str) -> String {
    let name = text.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) && name != "_" {
        name
    } else {
        format!("n{name}")
    }
}
