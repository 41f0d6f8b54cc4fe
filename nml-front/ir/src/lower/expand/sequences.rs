//! The instructions that an alias or a pseudo op stands for.

use std::rc::Rc;

use super::operands::{Binding, Node};
use super::{Expander, Frame};
use crate::lower::codec::{Decoded, alternatives};
use crate::lower::library::Library;
use crate::lower::shapes::{FamilyId, Field, FieldType, Form};
use crate::{Diagnostic, Expr, ExprKind, Piece};

/// A part of what an alias or a pseudo op becomes. Its expressions read that one's operands.
#[derive(Clone, Debug)]
pub enum Emission {
    /// Refuses the operands unless the condition holds.
    Require(Expr),
    /// An instruction, an alias or a pseudo op. Its nested operands are `Parameter`s.
    Form(Decoded),
    /// An image that is no instance of those.
    Bits(Expr),
    /// Condition, then, else.
    If(Expr, Vec<Emission>, Vec<Emission>),
}

impl<'a, 's> Expander<'a, 's> {
    /// What a form becomes, in memory order, apart from its own guard.
    pub fn sequence(
        library: &'a mut Library<'s>,
        form: &Form,
    ) -> Result<Vec<Emission>, Diagnostic> {
        let mut this = Self::for_text(library, form, Vec::new());
        let root = this.form_node(form, &[]);
        this.attribute(&root, "init");
        let image = this.spec.and_rule(form.rule).image.as_ref();
        let emissions = this.emissions(&Frame::of(&root), image.map_or(&[], |(text, _)| text));
        this.finish().map(|_| emissions)
    }

    fn emissions(&mut self, frame: &Frame, text: &[Piece]) -> Vec<Emission> {
        if !self.joins_ops(frame, text) {
            return self.raw(frame, text);
        }
        let emissions = text
            .iter()
            .filter_map(|piece| self.step(|this| this.emission(frame, piece)));
        emissions.flatten().collect()
    }

    /// Whether a text has nothing but the images of ops.
    fn joins_ops(&mut self, frame: &Frame, text: &[Piece]) -> bool {
        text.iter().all(|piece| match piece {
            Piece::If(_, then, otherwise) => {
                self.joins_ops(frame, then) && self.joins_ops(frame, otherwise)
            }
            Piece::Image(instance) => match self.instance(frame, instance) {
                Binding::Rule(node) => !self.spec[node.rule].is_mode,
                Binding::Choice(family, _) => self
                    .library
                    .shapes
                    .is_operation(self.spec, FieldType::Family(family)),
                Binding::Immediate(_) => false,
            },
            _ => false,
        })
    }

    fn emission(&mut self, frame: &Frame, piece: &Piece) -> Vec<Emission> {
        let instance = match piece {
            Piece::Image(instance) => instance,
            Piece::If(condition, then, otherwise) => {
                let condition = self.value(frame, condition);
                let arm = |this: &mut Self, is_taken| {
                    this.emissions(frame, if is_taken { then } else { otherwise })
                };
                return self.branch_with(&condition, arm, &|condition, then, otherwise| {
                    vec![Emission::If(condition.clone(), then, otherwise)]
                });
            }
            _ => unreachable!("only the images of ops are joined"),
        };
        let (binding, shapes) = (self.instance(frame, instance), self.library.shapes);
        let mut families = [Some(shapes.instructions()), shapes.aliases, shapes.pseudos]
            .into_iter()
            .flatten();
        if let Binding::Rule(node) = &binding
            && let Some(form) = families.find_map(|family| self.as_form(node, family))
        {
            return vec![Emission::Form(form)];
        }
        let mut emissions = vec![Emission::Require(self.guards(&binding))];
        emissions.extend(self.raw(frame, std::slice::from_ref(piece)));
        emissions
    }

    fn raw(&mut self, frame: &Frame, text: &[Piece]) -> Vec<Emission> {
        let images = alternatives(&self.pieces(frame, text)).unwrap_or_else(|error| {
            self.failure
                .get_or_insert(error.at(self.span, "in this rule"));
            Vec::new()
        });
        let images = images.into_iter().filter(|(_, bits)| bits.width() > 0);
        let emission = |(condition, bits): (Expr, Expr)| match condition.is(true) {
            true => Emission::Bits(bits),
            false => Emission::If(condition, vec![Emission::Bits(bits)], Vec::new()),
        };
        images.map(emission).collect()
    }

    /// The form of a family that an instance is. Wrappers without operands may be left out.
    fn as_form(&mut self, node: &Rc<Node>, family: FamilyId) -> Option<Decoded> {
        let mut forms = self.library.shapes[family].forms.iter().enumerate();
        forms.find_map(|(position, form)| {
            let first = form.wrappers.iter().position(|it| it.0 == node.rule);
            let (mut node, mut bindings) = (node, Vec::new());
            for &(wrapper, wrapped) in &form.wrappers[first.unwrap_or(form.wrappers.len())..] {
                let Some(Binding::Rule(inner)) =
                    node.bindings.get(wrapped).filter(|_| wrapper == node.rule)
                else {
                    return None;
                };
                bindings.extend(
                    node.bindings[..wrapped]
                        .iter()
                        .chain(&node.bindings[wrapped + 1..]),
                );
                node = inner;
            }
            if node.rule != form.rule || bindings.len() + node.bindings.len() != form.fields.len() {
                return None;
            }
            let fields =
                self.as_fields(bindings.into_iter().chain(&node.bindings), &form.fields)?;
            Some(Decoded::Form(family, position, fields))
        })
    }

    fn as_fields<'b>(
        &mut self,
        bindings: impl Iterator<Item = &'b Binding>,
        fields: &[Field],
    ) -> Option<Vec<Decoded>> {
        let operand = |(binding, field): (&Binding, &Field)| match (binding, field.ty) {
            (Binding::Immediate(place), FieldType::Immediate(ty)) => {
                Some(Decoded::Immediate(ty, self.read(place, ty.width())))
            }
            (Binding::Rule(node), FieldType::Record(rule)) => {
                let fields =
                    self.as_fields(node.bindings.iter(), &self.library.shapes.records[&rule])?;
                Some(Decoded::Record(rule, fields))
            }
            (Binding::Rule(node), FieldType::Family(family)) => self.as_form(node, family),
            (Binding::Choice(own, path), FieldType::Family(family)) if *own == family => Some(
                Decoded::Nested(family, Expr::new(ExprKind::Parameter(path.clone()), 0)),
            ),
            _ => None,
        };
        bindings.zip(fields).map(operand).collect()
    }

    /// The values of the parameters of a mode.
    pub(super) fn immediates(&mut self, mode: &Node) -> Vec<Expr> {
        let parameters = self.spec.and_rule(mode.rule).parameters.iter();
        let value =
            |(binding, parameter): (&Binding, &crate::Parameter)| match (binding, parameter.ty) {
                (Binding::Immediate(place), crate::ParameterType::Immediate(ty)) => {
                    self.read(place, ty.width())
                }
                _ => unreachable!("the parameters of a mode are immediates"),
            };
        mode.bindings.iter().zip(parameters).map(value).collect()
    }
}
