//! Rule instances whose parameters are bound, and the attributes that run on them.

use std::rc::Rc;

use super::places::Place;
use super::{Expander, Frame, Mode, Slot};
use crate::lower::shapes::{FamilyId, Field, FieldType, Form, VALUE};
use crate::{Argument, Expr, ExprKind, Instance, Path, RuleId};

/// An AND-rule whose parameters are bound.
pub struct Node {
    pub rule: RuleId,
    pub bindings: Vec<Binding>,
    /// Where it lies, if it is a record among the operands of the form.
    pub operand: Option<Path>,
}

/// What a parameter stands for.
#[derive(Clone)]
pub enum Binding {
    Immediate(Place),
    Rule(Rc<Node>),
    /// An operand of the instruction whose form is known only at decode time.
    Choice(FamilyId, Path),
}

impl Frame {
    pub fn of(node: &Rc<Node>) -> Self {
        Self {
            node: Some(node.clone()),
            ..Self::default()
        }
    }

    pub fn parameter(&self, path: &[usize]) -> Binding {
        let node = self.node.clone().expect("only a rule has parameters");
        path.iter()
            .fold(Binding::Rule(node), |binding, &position| match binding {
                Binding::Rule(node) => node.bindings[position].clone(),
                _ => unreachable!("a path leads only through AND-rules"),
            })
    }
}

impl Expander<'_, '_> {
    /// The outermost rule of a form whose fields lie at `path`.
    pub(super) fn form_node(&mut self, form: &Form, path: &[usize]) -> Rc<Node> {
        let mut bindings = self.field_bindings(&form.fields, path);
        let mut take = |rule: RuleId, inner: Option<(usize, Rc<Node>)>| {
            let count = self.spec.and_rule(rule).parameters.len() - usize::from(inner.is_some());
            let mut bindings = bindings.split_off(bindings.len() - count);
            if let Some((position, inner)) = inner {
                bindings.insert(position, Binding::Rule(inner));
            }
            Rc::new(Node {
                rule,
                bindings,
                operand: None,
            })
        };
        let innermost = take(form.rule, None);
        let wrappers = form.wrappers.iter().rev();
        wrappers.fold(innermost, |inner, &(rule, position)| {
            take(rule, Some((position, inner)))
        })
    }

    fn field_bindings(&mut self, fields: &[Field], path: &[usize]) -> Vec<Binding> {
        let bind = |(position, field): (usize, &Field)| {
            let path = [path, &[position]].concat();
            match field.ty {
                FieldType::Immediate(ty) => {
                    Binding::Immediate(Place::Slot(Slot::Operand(path, ty.width())))
                }
                FieldType::Family(family) => Binding::Choice(family, path),
                FieldType::Record(rule) => {
                    let fields = &self.library.shapes.records[&rule];
                    let bindings = self.step(|this| this.field_bindings(fields, &path));
                    let bindings = bindings.unwrap_or_default();
                    let operand = Some(path);
                    Binding::Rule(Rc::new(Node {
                        rule,
                        bindings,
                        operand,
                    }))
                }
            }
        };
        fields.iter().enumerate().map(bind).collect()
    }

    pub(super) fn instance(&mut self, frame: &Frame, instance: &Instance) -> Binding {
        let (rule, arguments) = match instance {
            Instance::Parameter(path) => return frame.parameter(path),
            Instance::New(rule, arguments) => (*rule, arguments),
        };
        let parameters = &self.spec.and_rule(rule).parameters;
        let bindings = arguments.iter().zip(parameters);
        let bindings = bindings.map(|(argument, parameter)| match argument {
            Argument::Value(value) => {
                let value = self.value(frame, value);
                Binding::Immediate(Place::Slot(self.hold(&parameter.name, value)))
            }
            Argument::Reference(location) => Binding::Immediate(self.locate(frame, location)),
            Argument::Instance(instance) => self.instance(frame, instance),
        });
        let bindings = bindings.collect();
        Binding::Rule(Rc::new(Node {
            rule,
            bindings,
            operand: None,
        }))
    }

    /// Does `work` on the rule that a binding stands for, once for each form that it may have.
    /// `join` combines the results of two arms, given their condition.
    pub(super) fn with_node<T>(
        &mut self,
        binding: &Binding,
        work: &mut dyn FnMut(&mut Self, &Rc<Node>) -> T,
        join: &dyn Fn(&Expr, T, T) -> T,
    ) -> T {
        match binding {
            Binding::Rule(node) => work(self, node),
            Binding::Choice(family, path) => {
                let forms = &self.library.shapes[*family].forms;
                self.with_forms(forms, 0, path, work, join)
            }
            Binding::Immediate(_) => unreachable!("an immediate stands where a rule is expected"),
        }
    }

    fn with_forms<T>(
        &mut self,
        forms: &[Form],
        first: usize,
        operand: &[usize],
        work: &mut dyn FnMut(&mut Self, &Rc<Node>) -> T,
        join: &dyn Fn(&Expr, T, T) -> T,
    ) -> T {
        let path = [operand, &[first]].concat();
        let has_form = match forms.len() - first {
            1 => true.into(),
            _ => Expr::new(ExprKind::Parameter(path.clone()), 1),
        };
        let arm = |this: &mut Self, is_taken| {
            if is_taken {
                let node = this.form_node(&forms[first], &path);
                work(this, &node)
            } else {
                this.with_forms(forms, first + 1, operand, work, join)
            }
        };
        self.branch_with(&has_form, arm, join)
    }

    /// The value of a mode parameter.
    pub(super) fn mode_value(&mut self, binding: &Binding, width: u32) -> Expr {
        if let Binding::Choice(family, path) = binding
            && (self.mode == Mode::Action || self.text.guards_nested(path))
            && !self.values.keys().any(|slot| slot.is_inside(path))
            && self.has_own_value(*family)
        {
            return Expr::new(ExprKind::Parameter([path, &[VALUE][..]].concat()), width);
        }
        let result = Slot::Cell(self.new_cell("operand", width));
        let mut evaluate = |this: &mut Self, node: &Rc<Node>| {
            let value = this.value(&Frame::of(node), this.value_of(node));
            this.values.insert(result.clone(), value);
        };
        self.with_node(binding, &mut evaluate, &|_, (), ()| ());
        self.take(&result)
    }

    /// Whether the value of every form of a family follows from its operands alone.
    fn has_own_value(&mut self, family: FamilyId) -> bool {
        let forms = &self.library.shapes[family].forms;
        if !self.library.values.contains_key(&family) {
            let values = forms
                .iter()
                .map(|form| Expander::own_value(self.library, form));
            let values = values.collect::<Option<_>>().filter(|_| forms.len() > 1);
            self.library.values.insert(family, values);
        }
        self.library.values[&family].is_some()
    }

    /// Runs the block attribute with this name, if the rule has it.
    pub(super) fn attribute(&mut self, node: &Rc<Node>, name: &str) {
        if name == "action" {
            self.attribute(node, "init");
        }
        if let Some(block) = self.spec.and_rule(node.rule).blocks.get(name) {
            self.inline(Some(node), block, Vec::new(), 0);
        }
    }
}

impl<'s> Expander<'_, 's> {
    pub(super) fn value_of(&self, mode: &Node) -> &'s Expr {
        let value = self.spec.and_rule(mode.rule).value.as_ref();
        value.expect("a mode that is used as a value has one")
    }
}
