//! What names mean while a body runs: rule instances and locals.

use std::rc::Rc;

use super::Operand;
use super::place::Place;
use crate::{AndRule, Bits, Body, LocalId, RuleId, Spec};

/// An AND-rule whose parameters are bound.
pub struct Node<'s> {
    pub rule: &'s AndRule,
    pub bindings: Vec<Binding<'s>>,
}

/// What a parameter stands for.
#[derive(Clone)]
pub enum Binding<'s> {
    Immediate(Place<'s>),
    Rule(Rc<Node<'s>>),
}

impl<'s> Binding<'s> {
    /// Binds an operand tree, with a private copy of each immediate.
    pub fn of(spec: &'s Spec, operand: &Operand) -> Self {
        match operand {
            Operand::Immediate(value) => Self::Immediate(Place::holding(value.clone())),
            Operand::Rule(rule, operands) => {
                let bindings = operands.iter().map(|operand| Self::of(spec, operand));
                Self::Rule(Node::new(spec, *rule, bindings.collect()))
            }
        }
    }

    pub fn into_node(self) -> Rc<Node<'s>> {
        match self {
            Self::Rule(node) => node,
            Self::Immediate(_) => panic!("an immediate stands where a rule is expected"),
        }
    }
}

impl<'s> Node<'s> {
    pub fn new(spec: &'s Spec, rule: RuleId, bindings: Vec<Binding<'s>>) -> Rc<Self> {
        let rule = spec.and_rule(rule);
        Rc::new(Self { rule, bindings })
    }
}

/// One run of a body, or of an attribute without locals.
pub struct Frame<'s> {
    /// The enclosing rule, which a function lacks.
    node: Option<Rc<Node<'s>>>,
    locals: Vec<Place<'s>>,
}

impl<'s> Frame<'s> {
    /// A frame whose only locals are these values.
    pub fn new(node: Option<&Rc<Node<'s>>>, locals: impl IntoIterator<Item = Bits>) -> Self {
        Self {
            node: node.cloned(),
            locals: locals.into_iter().map(Place::holding).collect(),
        }
    }

    /// A frame for a body, whose first locals are the arguments.
    pub fn for_body(node: Option<&Rc<Node<'s>>>, body: &Body, arguments: Vec<Bits>) -> Self {
        let others = body.locals[arguments.len()..].iter();
        let others = others.map(|local| Bits::zero(local.width));
        Self::new(node, arguments.into_iter().chain(others))
    }

    pub fn local(&self, local: LocalId) -> &Place<'s> {
        &self.locals[local.0]
    }

    pub fn parameter(&self, path: &[usize]) -> Binding<'s> {
        let node = self.node.clone().expect("only a rule has parameters");
        path.iter().fold(Binding::Rule(node), |binding, &position| {
            binding.into_node().bindings[position].clone()
        })
    }
}
