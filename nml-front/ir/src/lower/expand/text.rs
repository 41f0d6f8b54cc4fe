//! Guards, syntax and images, as functions of an instruction's operands.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::decoding::{Decoding, Fields};
use super::operands::{Binding, Node};
use super::{Expander, Frame, Mode};
use crate::lower::library::Library;
use crate::lower::shapes::Form;
use crate::{
    BinaryOp, Diagnostic, Enum, ExceptionId, Expr, ExprKind, Fill, Instance, NumberStyle, Path,
    Piece, Radix, RuleId, Stmt, StmtKind, StorageKind, Text,
};

/// The assembly text of a form. It names the syntax only of operands that are families.
pub struct Syntax {
    pub text: Text,
    /// Whether it is the same inside any other rule.
    pub is_closed: bool,
}

/// The image of a form, made of literals, numbers and conditions.
pub struct Image {
    pub text: Text,
    /// Its guards and its assertions.
    pub guard: Expr,
    /// As [`Syntax::is_closed`].
    pub is_closed: bool,
    /// The locations that it fills, each with its value.
    pub fills: Vec<Fill>,
    /// The operands that are encoded by their families, each with the width of its image.
    pub nested: BTreeMap<Path, u32>,
    /// What the `decode` attributes of its rules do.
    pub decodings: Vec<Decoding>,
    /// The conditions in it, and the fields that are more than bits of operands, each with its rule.
    pub computed: Vec<(Expr, RuleId)>,
}

#[derive(Default)]
pub struct State {
    pub uses_storage: bool,
    /// For each family whose text can be left to the family itself, the width of its image.
    closed_families: Vec<Option<u32>>,
    nested: BTreeMap<Path, u32>,
    is_in_guard: bool,
    is_in_image: bool,
    pub(super) fields: Fields,
    pub(super) decodings: Vec<Decoding>,
    computed: Vec<(Expr, RuleId)>,
}

impl State {
    /// Whether a guard is being expanded, and this operand is decoded by its family.
    pub fn guards_nested(&self, operand: &[usize]) -> bool {
        self.is_in_guard && self.nested.contains_key(operand)
    }
}

#[derive(Clone, Copy)]
enum Attribute {
    Syntax,
    Image,
}

impl<'a, 's> Expander<'a, 's> {
    /// The syntax of a form, given which families have a closed syntax.
    pub fn syntax(
        library: &'a mut Library<'s>,
        form: &Form,
        is_closed: &[bool],
    ) -> Result<Syntax, Diagnostic> {
        let closed = is_closed.iter().map(|is_closed| is_closed.then_some(0));
        let closed: Vec<_> = closed.collect();
        let (text, is_closed) = Self::closed_text(library, form, &closed, |this, root| {
            let text = this.text_attribute(root, Attribute::Syntax);
            Piece::walk_exprs(&text, &mut |part| {
                if matches!(*part.kind(), ExprKind::Initial(id) if this.spec[id].kind != StorageKind::Field)
                {
                    this.fail(
                        "a syntax cannot depend on a `config` value",
                        "the syntax of this rule does",
                    );
                }
            });
            text
        })?;
        Ok(Syntax { text, is_closed })
    }

    /// The image of a form, given the width of each family that has a closed image of one width.
    pub fn image(
        library: &'a mut Library<'s>,
        form: &Form,
        closed_widths: &[Option<u32>],
    ) -> Result<Image, Diagnostic> {
        let (image, is_closed) = Self::closed_text(library, form, closed_widths, |this, root| {
            this.text.is_in_image = true;
            let text = this.text_attribute(root, Attribute::Image);
            let mut fills = Vec::new();
            if this.spec.layout.is_some() {
                this.add_fills(root, &mut fills);
            }
            this.values.clear();
            this.text.is_in_guard = true;
            Image {
                text,
                guard: this.guards(root).and_also(&completes(&this.output)),
                fills,
                is_closed: false,
                nested: std::mem::take(&mut this.text.nested),
                decodings: std::mem::take(&mut this.text.decodings),
                computed: std::mem::take(&mut this.text.computed),
            }
        })?;
        Ok(Image { is_closed, ..image })
    }

    /// That the guards of a form hold and its `init` completes, whatever its families' own say.
    pub fn guard(library: &'a mut Library<'s>, form: &Form) -> Result<Expr, Diagnostic> {
        let choices = library.shapes.choices(&form.fields, &[]);
        let mut this = Self::for_text(library, form, Vec::new());
        this.text.nested = choices.into_iter().map(|(path, _)| (path, 0)).collect();
        let root = this.form_node(form, &[]);
        let guard = this.guards(&Binding::Rule(root.clone()));
        this.attribute(&root, "init");
        let guard = guard.and_also(&completes(&this.output));
        this.finish().map(|_| guard)
    }

    /// The value of a mode after its `init`, if that follows from its operands alone.
    pub fn initialized_value(library: &'a mut Library<'s>, form: &Form) -> Option<Expr> {
        let mut this = Self::for_text(library, form, Vec::new());
        let mode = this.form_node(form, &[]);
        this.attribute(&mode, "init");
        let value = this.spec.and_rule(form.rule).value.as_ref()?;
        let reads_registers = value.any(&mut |part| match *part.kind() {
            ExprKind::Storage(id) | ExprKind::Element(id, ..) => {
                this.spec[id].kind != StorageKind::Variable
            }
            _ => false,
        });
        let value = this.value(&Frame::of(&mode), value);
        this.finish().ok().and((!reads_registers).then_some(value))
    }

    /// The value of a mode, if it follows from its operands alone.
    pub(super) fn own_value(library: &'a mut Library<'s>, form: &Form) -> Option<Expr> {
        let mut this = Self::for_text(library, form, Vec::new());
        let mode = this.form_node(form, &[]);
        let value = this.value(&Frame::of(&mode), this.value_of(&mode));
        let reads_state = value.any(&mut |part| matches!(part.kind(), ExprKind::Initial(_)));
        let is_own = !reads_state && !this.text.uses_storage && this.output.is_empty();
        this.finish().ok().and(is_own.then_some(value))
    }

    /// The text that describes an exception. Its locals are the exception's values.
    pub fn description(library: &'a mut Library<'s>, id: ExceptionId) -> Result<Text, Diagnostic> {
        let exception = &library.spec[id];
        let mut this = Self::new(library, Mode::Text, exception.declaration.span);
        for parameter in &exception.parameters {
            let (_, value) = this.new_local(&parameter.name, parameter.width);
            this.hold(&parameter.name, value);
        }
        let text = this.pieces(&Frame::default(), &exception.syntax);
        this.finish().map(|_| text)
    }

    pub(super) fn for_text(
        library: &'a mut Library<'s>,
        form: &Form,
        closed: Vec<Option<u32>>,
    ) -> Self {
        let span = library.spec[form.rule].declaration.span;
        let mut this = Self::new(library, Mode::Text, span);
        this.text.closed_families = closed;
        this
    }

    /// Collects what a rule and its operands fill, apart from those that their families encode.
    fn add_fills(&mut self, binding: &Binding, fills: &mut Vec<Fill>) {
        match binding {
            Binding::Immediate(_) => {}
            Binding::Choice(family, path) => match self.text.closed_families.get(family.0).copied()
            {
                Some(Some(width)) if self.leaves_to_family(*family, path) => {
                    self.text.nested.insert(path.clone(), width);
                }
                _ => {
                    self.span = self.library.shapes[*family].declaration.span;
                    self.fail(
                        "with a layout, an OR-rule needs images of one width that share no `var`",
                        "the alternatives of this rule do not have them",
                    );
                }
            },
            Binding::Rule(node) => {
                for operand in &node.bindings {
                    self.step(|this| this.add_fills(operand, fills));
                }
                for fill in &self.spec.and_rule(node.rule).fills {
                    fills.push(Fill {
                        location: self.value(&Frame::of(node), &fill.location),
                        value: self.pieces(&Frame::of(node), &fill.value),
                        span: fill.span,
                    });
                }
            }
        }
    }

    /// The condition that the guards of a rule and of all its operands hold.
    pub(super) fn guards(&mut self, binding: &Binding) -> Expr {
        match binding {
            Binding::Immediate(_) => return true.into(),
            Binding::Choice(_, path) if self.text.nested.contains_key(path) => return true.into(),
            _ => {}
        }
        let mut of_node = |this: &mut Self, node: &Rc<Node>| {
            let operands = Expr::all(node.bindings.iter().map(|operand| {
                let holds = this.step(|this| this.guards(operand));
                holds.unwrap_or_else(|| false.into())
            }));
            match &this.spec.and_rule(node.rule).guard {
                Some(guard) => operands.and_also(&this.value(&Frame::of(node), guard)),
                None => operands,
            }
        };
        self.with_node(binding, &mut of_node, &|has_form, a, b| {
            has_form.select(&a, &b)
        })
    }

    fn text_attribute(&mut self, binding: &Binding, attribute: Attribute) -> Text {
        if let Binding::Choice(family, path) = binding
            && let Some(&Some(width)) = self.text.closed_families.get(family.0)
            && self.leaves_to_family(*family, path)
        {
            self.text.nested.insert(path.clone(), width);
            let image = Expr::new(ExprKind::Parameter(path.clone()), width);
            return vec![match attribute {
                Attribute::Syntax => Piece::Syntax(Instance::Parameter(path.clone())),
                Attribute::Image => Piece::Number(image, binary(width)),
            }];
        }
        let mut of_node = |this: &mut Self, node: &Rc<Node>| {
            this.attribute(node, "init");
            let rule = this.spec.and_rule(node.rule);
            let text = match attribute {
                Attribute::Syntax => rule.syntax.as_ref(),
                Attribute::Image => rule.image.as_ref().map(|(text, _)| text),
            };
            let earlier_fields = this.text.fields.len();
            let text = text.map_or(Text::new(), |text| this.pieces(&Frame::of(node), text));
            if this.text.is_in_image {
                this.decode(node);
            }
            // The next alternative does not have the fields of this one.
            if let Binding::Choice(..) = binding {
                this.text.fields.truncate(earlier_fields);
            }
            text
        };
        self.with_node(binding, &mut of_node, &choice)
    }

    pub(super) fn pieces(&mut self, frame: &Frame, pieces: &[Piece]) -> Text {
        let expanded = pieces.iter();
        let expanded = expanded.filter_map(|piece| self.step(|this| this.piece(frame, piece)));
        expanded.flatten().collect()
    }

    fn piece(&mut self, frame: &Frame, piece: &Piece) -> Text {
        let (instance, attribute) = match piece {
            Piece::Syntax(instance) => (instance, Attribute::Syntax),
            Piece::Image(instance) => (instance, Attribute::Image),
            Piece::If(condition, then, otherwise) => {
                let condition = self.text_value(frame, condition);
                let arm = |this: &mut Self, is_taken| {
                    this.pieces(frame, if is_taken { then } else { otherwise })
                };
                return self.branch_with(&condition, arm, &choice);
            }
            Piece::Name(table, value) if value.width() > u128::BITS => {
                let value = self.value(frame, value);
                return name_by_comparing(&self.spec[*table], &value);
            }
            _ => {
                let piece = std::slice::from_ref(piece);
                return Piece::map_exprs(piece, &mut |value| self.text_value(frame, value));
            }
        };
        let binding = self.instance(frame, instance);
        self.text_attribute(&binding, attribute)
    }

    /// A number or a condition in a text.
    fn text_value(&mut self, frame: &Frame, expr: &Expr) -> Expr {
        use ExprKind::*;
        let value = self.value(frame, expr);
        if let Some(node) = frame.node.as_ref().filter(|_| self.text.is_in_image) {
            self.note_fields(expr);
            let mut computes = |it: &Expr| {
                matches!(
                    it.kind(),
                    Unary(..) | Binary(..) | DynamicSlice(..) | Select(..)
                )
            };
            if value.width() == 1 || value.any(&mut computes) {
                self.text.computed.push((value.clone(), node.rule));
            }
        }
        value
    }
}

/// The name of a value that is too wide for a name table.
fn name_by_comparing(table: &Enum, value: &Expr) -> Text {
    let hex = NumberStyle {
        radix: Radix::LowerHex,
        width: 0,
        zero_padded: false,
    };
    let unnamed = vec![
        Piece::Literal("0x".into()),
        Piece::Number(value.clone(), hex),
    ];
    let members = table.members.iter().rev();
    members.fold(unnamed, |others, (name, member)| {
        let is_member = value.binary(BinaryOp::Equal, &member.clone().into());
        choice(&is_member, vec![Piece::Literal(name.clone())], others)
    })
}

fn binary(width: u32) -> NumberStyle {
    NumberStyle {
        radix: Radix::Binary,
        width: width as usize,
        zero_padded: true,
    }
}

fn choice(condition: &Expr, then: Text, otherwise: Text) -> Text {
    if then == otherwise {
        return then;
    }
    vec![Piece::If(condition.clone(), then, otherwise)]
}

/// The condition under which statements that only branch and stop run to their end.
fn completes(statements: &[Stmt]) -> Expr {
    Expr::all(statements.iter().map(|statement| match &statement.kind {
        StmtKind::If(condition, then, otherwise) => {
            condition.select(&completes(then), &completes(otherwise))
        }
        _ => false.into(),
    }))
}
