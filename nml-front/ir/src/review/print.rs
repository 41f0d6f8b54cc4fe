//! Operands, conditions, images and syntax as short text for people.

use super::digest;
use crate::lower::{Arrangement, Field, FieldType, Form, Program, VALUE};
use crate::{BinaryOp, Expr, ExprKind, Instance, Piece, UnaryOp};

/// Adjacent bits of an image that have one meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitField {
    /// How many there are.
    pub width: u32,
    /// The digits if they are fixed, or else what they hold.
    pub text: String,
    /// Whether they are fixed.
    pub is_fixed: bool,
}

/// The name of the operand at a path, or of the question that the path asks of it.
pub fn operand_name(program: &Program, form: &Form, path: &[usize]) -> String {
    Printer {
        program,
        form,
        is_named: true,
    }
    .operand(path)
}

/// Prints the expressions of one form.
#[derive(Clone, Copy)]
pub struct Printer<'p> {
    pub program: &'p Program,
    pub form: &'p Form,
    /// Whether operands go by their names, or else by their positions.
    pub is_named: bool,
}

impl Printer<'_> {
    fn operand(self, path: &[usize]) -> String {
        let name = self.field_name(&self.form.fields, path[0]);
        name + &self.within(self.form.fields[path[0]].ty, &path[1..])
    }

    fn field_name(self, fields: &[Field], position: usize) -> String {
        if self.is_named {
            fields[position].name.clone()
        } else {
            format!("#{position}")
        }
    }

    fn within(self, ty: FieldType, path: &[usize]) -> String {
        let shapes = &self.program.shapes;
        let field = |fields: &[Field], position: usize, rest| match fields {
            [only] => self.within(only.ty, rest),
            _ => format!(
                ".{}{}",
                self.field_name(fields, position),
                self.within(fields[position].ty, rest)
            ),
        };
        match (ty, path) {
            (FieldType::Record(rule), [position, rest @ ..]) => {
                field(&shapes.records[&rule], *position, rest)
            }
            (FieldType::Family(family), [form, rest @ ..]) if *form != VALUE => {
                let form = &shapes[family].forms[*form];
                let name = &self.program.spec[form.rule].declaration.name;
                match rest {
                    [] => format!(" is {name}"),
                    [position, rest @ ..] => field(&form.fields, *position, rest),
                }
            }
            _ => String::new(),
        }
    }

    /// An expression, much as nML writes it.
    pub fn expr(self, expr: &Expr) -> String {
        let inner = |it: &Expr| match it.kind() {
            ExprKind::Binary(..) | ExprKind::Select(..) | ExprKind::Concat(..) => {
                format!("({})", self.expr(it))
            }
            _ => self.expr(it),
        };
        match expr.kind() {
            ExprKind::Constant(bits) => bits.unsigned().to_string(),
            ExprKind::Parameter(path) => self.operand(path),
            ExprKind::Initial(storage) => self.program.spec[*storage].declaration.name.clone(),
            ExprKind::Slice(whole, low) if expr.width() == 1 => format!("{}<{low}>", inner(whole)),
            ExprKind::Slice(whole, low) => {
                format!("{}<{}..{low}>", inner(whole), low + expr.width() - 1)
            }
            ExprKind::ZeroExtend(value) => self.expr(value),
            ExprKind::SignExtend(value) => format!("sign_extend({})", self.expr(value)),
            ExprKind::Concat(high, low) => format!("{}::{}", inner(high), inner(low)),
            ExprKind::Unary(UnaryOp::Not, value) => match value.kind() {
                ExprKind::Binary(BinaryOp::Equal, a, b) => format!("{} != {}", inner(a), inner(b)),
                ExprKind::Binary(BinaryOp::Less | BinaryOp::LessSigned, a, b) => {
                    format!("{} >= {}", inner(a), inner(b))
                }
                _ => format!(
                    "{}{}",
                    if expr.width() == 1 { "!" } else { "~" },
                    inner(value)
                ),
            },
            ExprKind::Unary(op, value) => format!("{op:?}({})", self.expr(value)),
            ExprKind::Binary(op, a, b) => format!("{} {} {}", inner(a), operator(*op), inner(b)),
            ExprKind::Select(a, b, otherwise) if expr.width() == 1 && otherwise.is(false) => {
                format!("{} && {}", self.expr(a), self.expr(b))
            }
            ExprKind::Select(a, then, b) if expr.width() == 1 && then.is(true) => {
                format!("({} || {})", self.expr(a), self.expr(b))
            }
            ExprKind::Select(condition, then, otherwise) => {
                format!(
                    "if {} then {} else {} endif",
                    self.expr(condition),
                    self.expr(then),
                    self.expr(otherwise)
                )
            }
            _ => Vec::from_iter(expr.operands().map(inner)).join(" @ "),
        }
    }

    /// The parts of an image, from the most significant.
    pub fn bit_fields(self, image: &Expr) -> Vec<BitField> {
        let mut spans = Vec::<BitField>::new();
        for (_, part) in image
            .parts()
            .into_iter()
            .filter(|(_, part)| part.width() > 0)
        {
            let (width, constant) = (part.width(), part.as_constant());
            let digits = constant.map(|bits| format!("{:01$b}", bits.unsigned(), width as usize));
            match (spans.last_mut(), digits) {
                (Some(last), Some(digits)) if last.is_fixed => {
                    last.width += width;
                    last.text += &digits;
                }
                (_, digits) => spans.push(BitField {
                    width,
                    is_fixed: digits.is_some(),
                    text: digits.unwrap_or_else(|| self.expr(&part)),
                }),
            }
        }
        spans
    }

    /// The parts of an image in a row, with the width of each operand.
    pub fn image(self, image: &Expr) -> String {
        let fields = self.bit_fields(image).into_iter().map(|field| match field {
            _ if field.is_fixed || field.text.ends_with('>') => field.text,
            _ => format!("{}:{}", field.text, field.width),
        });
        Vec::from_iter(fields).join(" ")
    }

    /// What an arrangement puts in the fields of the layout.
    pub fn fills(self, arrangement: &Arrangement) -> String {
        let fills = arrangement.fills.iter().map(|(field, low, value)| {
            let name = &self.program.spec[*field].declaration.name;
            format!(
                "{name}<{}..{low}> = {}",
                low + value.width() - 1,
                self.image(value)
            )
        });
        Vec::from_iter(fills).join(", ")
    }

    /// When an arrangement is used, or nothing if it always is.
    pub fn condition(self, arrangement: &Arrangement) -> String {
        const MOST_CHARACTERS: usize = 120;
        let text = |condition: &Expr| (!condition.is(true)).then(|| self.expr(condition));
        let own = text(&arrangement.applies.and_also(&arrangement.guard));
        // With all its functions inlined, a condition on fields can be too long for anyone to read.
        let on_fields = text(&arrangement.field_guard).map(|text| match text.len() {
            ..=MOST_CHARACTERS => text,
            _ => format!("fields {:016x}", digest::of_data(self.program, text)),
        });
        Vec::from_iter(own.into_iter().chain(on_fields)).join(" && ")
    }

    /// Assembly text with the names of operands in the place of their values.
    pub fn syntax(self, text: &[Piece]) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Name(table, value)
                if let Some((name, _)) = (self.program.spec[*table].members.iter())
                    .find(|(_, member)| value.as_constant() == Some(member)) =>
            {
                name.clone()
            }
            Piece::Number(value, _) | Piece::Name(_, value) | Piece::Target(value) => {
                let mut names = Vec::new();
                value.walk(&mut |part| {
                    if let ExprKind::Parameter(path) = part.kind() {
                        names.push(self.operand(path));
                    }
                });
                names.dedup();
                match (&names[..], self.is_named) {
                    ([only], true) => format!("{{{only}}}"),
                    (_, true) => format!("{{{}}}", self.expr(value)),
                    (_, false) => format!("{{{} {}}}", self.expr(value), self.style(piece)),
                }
            }
            Piece::If(_, then, otherwise) => match [then, otherwise].map(|it| self.syntax(it)) {
                [only, none] | [none, only] if none.is_empty() => format!("[{only}]"),
                [then, otherwise] => format!("({then}|{otherwise})"),
            },
            Piece::Syntax(Instance::Parameter(path)) => format!("{{{}}}", self.operand(path)),
            Piece::Syntax(_) | Piece::Image(_) => String::new(),
        };
        text.iter().map(piece).collect()
    }

    /// All that decides how a piece prints its value.
    fn style(self, piece: &Piece) -> String {
        match piece {
            Piece::Number(_, style) => format!("{style:?}"),
            Piece::Name(table, _) => format!(
                "{:x}",
                digest::of_data(self.program, &self.program.spec[*table].members)
            ),
            _ => String::new(),
        }
    }
}

fn operator(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide | DivideSigned => "/",
        Remainder | RemainderSigned => "%",
        Power => "**",
        And => "&",
        Or => "|",
        Xor => "^",
        ShiftLeft => "<<",
        ShiftRight | ShiftRightSigned => ">>",
        RotateLeft => "<<<",
        RotateRight => ">>>",
        Equal => "==",
        Less | LessSigned => "<",
    }
}
