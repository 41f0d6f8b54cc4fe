//! The `decode` attribute, as a function from the `var`s in an image to operands.

use std::mem::{replace, take};
use std::rc::Rc;

use super::operands::{Binding, Node};
use super::places::Place;
use super::{Expander, Slot};
use crate::{Expr, ExprKind, LocalId, RuleId, StorageId, StorageKind};

/// What the `decode` of one rule in an image does.
#[derive(Clone)]
pub struct Decoding {
    pub rule: RuleId,
    /// For each local of the assignments, what the image puts in the field that it is read from.
    pub fields: Vec<Expr>,
    /// Each immediate that it assigns, and the new value.
    pub assignments: Vec<(Expr, Expr)>,
}

/// The `var`s that an image has held so far, each with its value.
pub type Fields = Vec<(StorageId, Expr)>;

impl Expander<'_, '_> {
    /// Notes the `var`s in a field of an image.
    pub(super) fn note_fields(&mut self, field: &Expr) {
        field.walk(&mut |part| {
            if let ExprKind::Storage(id) = *part.kind()
                && self.spec[id].kind == StorageKind::Variable
            {
                let value = self.read_scalar(id);
                self.text.fields.push((id, value));
            }
        });
    }

    /// Runs the `decode` of a rule whose image has just been expanded, and leaves no other trace.
    pub(super) fn decode(&mut self, node: &Rc<Node>) {
        if !self.spec.and_rule(node.rule).blocks.contains_key("decode") || !self.is_reached {
            return;
        }
        let mut places = Vec::new();
        add_immediates(node, &mut places);
        let read_all = |this: &mut Self| -> Vec<_> {
            let places = places.iter();
            places.map(|it| this.read(it, this.width(it))).collect()
        };
        let (values, output) = (self.values.clone(), take(&mut self.output));
        let operands = read_all(self);
        self.values.retain(|it, _| !matches!(it, Slot::Storage(..)));
        for (position, (id, value)) in self.text.fields.iter().enumerate() {
            let field = Expr::local(LocalId(position), value.width());
            self.values.insert(Slot::Storage(*id, 0), field);
        }
        let before = read_all(self);
        self.attribute(node, "decode");
        let after = read_all(self);
        (self.values, self.output) = (values, output);
        if replace(&mut self.is_reached, true) {
            let assignments = operands.into_iter().zip(after).zip(before);
            let assignments = assignments.filter(|((_, after), before)| after != before);
            self.text.decodings.push(Decoding {
                rule: node.rule,
                fields: self.text.fields.iter().map(|it| it.1.clone()).collect(),
                assignments: assignments.map(|(assignment, _)| assignment).collect(),
            });
        }
    }
}

fn add_immediates<'n>(node: &'n Node, places: &mut Vec<&'n Place>) {
    for binding in &node.bindings {
        match binding {
            Binding::Immediate(place) => places.push(place),
            Binding::Rule(inner) => add_immediates(inner, places),
            Binding::Choice(..) => {}
        }
    }
}
