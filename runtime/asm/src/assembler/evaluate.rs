//! The values of expressions, once labels have addresses.

use nml_runtime::grammar::Grammar;
use rustc_hash::FxHashMap;

use super::cursor::quoted;
use super::expression::{DIVISION_BY_ZERO, Expressions, Node, NodeId, Value};
use super::limits;
use super::section::Sections;
use super::symbols::{Definition, SymbolId};
use crate::{Input, Relocation, nearest};

/// Why an expression has no value.
#[derive(Clone, Copy)]
pub enum Unknown {
    Undefined(SymbolId),
    Circular,
    TooDeep,
    DivisionByZero,
    OutOfReach(&'static Relocation),
    NoPartner(&'static Relocation),
}

/// The value of every node.
#[derive(Default)]
pub struct Values(Vec<Option<Result<i64, Unknown>>>);

impl Values {
    pub fn of(expressions: &Expressions, sections: &Sections, address_bits: u32) -> Self {
        let mut evaluator = Evaluator {
            expressions,
            sections,
            address_bits,
            relative: FxHashMap::default(),
            values: Self(vec![None; expressions.nodes.len()]),
        };
        for node in &expressions.nodes {
            if let Node::Relocation(function, argument, here) = *node
                && function.input == Input::Relative
                && let Ok(here) = evaluator.value(here, 0)
            {
                evaluator.relative.insert(here, argument);
            }
        }
        for node in 0..expressions.nodes.len() {
            // The result is kept, and whatever uses it reports an error.
            let _ = evaluator.value(NodeId(node as u32), 0);
        }
        evaluator.values
    }

    #[inline]
    pub fn get(&self, value: Value) -> Result<i64, Unknown> {
        match value {
            Value::Known(value) => Ok(value),
            Value::Later(node) => self
                .0
                .get(node.0 as usize)
                .copied()
                .flatten()
                .unwrap_or(Ok(0)),
        }
    }
}

struct Evaluator<'a> {
    expressions: &'a Expressions,
    sections: &'a Sections,
    address_bits: u32,
    /// The argument of the relative function in the instruction at each address.
    relative: FxHashMap<i64, NodeId>,
    values: Values,
}

impl Evaluator<'_> {
    fn value(&mut self, node: NodeId, depth: usize) -> Result<i64, Unknown> {
        let node = node.0 as usize;
        if let Some(known) = self.values.0[node] {
            return known;
        } else if depth > 2 * limits::EXPRESSION_DEPTH {
            return Err(Unknown::TooDeep);
        }
        self.values.0[node] = Some(Err(Unknown::Circular));
        let result = self.compute(self.expressions.nodes[node], depth + 1);
        self.values.0[node] = Some(result);
        result
    }

    fn compute(&mut self, node: Node, depth: usize) -> Result<i64, Unknown> {
        match node {
            Node::Constant(value) => Ok(value),
            Node::Address(location) => Ok(self.sections.address(location).cast_signed()),
            Node::Symbol(id) => match self.expressions.symbols[id].definition {
                Definition::Label(location) => self.compute(Node::Address(location), depth),
                Definition::Value(Value::Known(value)) => Ok(value),
                Definition::Value(Value::Later(node)) => self.value(node, depth),
                Definition::Missing if self.expressions.symbols[id].is_weak => Ok(0),
                Definition::Missing => Err(Unknown::Undefined(id)),
            },
            Node::Binary(operator, a, b) => {
                let (a, b) = (self.value(a, depth)?, self.value(b, depth)?);
                operator.apply(a, b).ok_or(Unknown::DivisionByZero)
            }
            Node::Relocation(function, argument, here) => {
                let argument = self.value(argument, depth)?;
                let input = match function.input {
                    Input::Absolute => argument,
                    Input::Relative => argument.wrapping_sub(self.value(here, depth)?),
                    Input::Partner => {
                        let target = self.relative.get(&argument).copied();
                        let target = target.ok_or(Unknown::NoPartner(function))?;
                        self.value(target, depth)?.wrapping_sub(argument)
                    }
                };
                (function.apply)(input, self.address_bits).ok_or(Unknown::OutOfReach(function))
            }
        }
    }
}

impl Unknown {
    pub fn explain(self, expressions: &Expressions, grammar: &Grammar) -> String {
        match self {
            Self::Undefined(symbol) => {
                let name = &expressions.symbols[symbol].name;
                let is_it = |member: &(&str, u64)| member.0.as_bytes() == &**name;
                if let Some(table) = grammar
                    .tables
                    .iter()
                    .find(|it| it.members.iter().any(is_it))
                {
                    return format!(
                        "expected a number or a defined symbol, found {}, which is a name from `{}`",
                        quoted(name),
                        table.name
                    );
                }
                let known = expressions.symbols.defined_names();
                let meant = nearest(&String::from_utf8_lossy(name), known);
                let hint = meant.map(|it| format!("; did you mean {}?", quoted(it.as_bytes())));
                format!(
                    "{} is not defined{}",
                    quoted(name),
                    hint.unwrap_or_default()
                )
            }
            Self::Circular => "this value is defined in terms of itself".into(),
            Self::TooDeep => format!(
                "this value waits for a chain of more than {} later definitions",
                limits::EXPRESSION_DEPTH
            ),
            Self::DivisionByZero => DIVISION_BY_ZERO.into(),
            Self::OutOfReach(function) => {
                let advice = function
                    .advice
                    .map_or(String::new(), |it| format!("; {it}"));
                format!("`%{}` cannot reach this address{advice}", function.name)
            }
            Self::NoPartner(function) => format!(
                "`%{}` takes the label of the instruction that has the rest of the distance",
                function.name
            ),
        }
    }
}
