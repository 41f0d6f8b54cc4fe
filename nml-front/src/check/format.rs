//! `format`, and the text of `syntax`, `image` and `trace`.

use nml_ir::{Expr, NumberStyle, Piece, Radix, Span, Text, Type};

use super::Checker;
use super::effects::{Effect, Effects};
use super::meaning::{Meaning, Term, Ty};
use super::scope::Purpose;
use crate::report::{Fallible, count, error};
use crate::syntax::ast;

/// A part of a format string.
enum Segment<'f> {
    Literal(&'f str),
    Marker(Marker),
}

/// `%`, an optional width, and a letter.
#[derive(Clone, Copy)]
struct Marker {
    letter: char,
    width: Option<usize>,
    zero_padded: bool,
}

impl Marker {
    const STRING: Self = Self {
        letter: 's',
        width: None,
        zero_padded: false,
    };

    /// Whether it prints a number as all of its bits.
    fn is_binary(self) -> bool {
        matches!(self.letter, 's' | 'S' | 'b')
    }
}

/// Splits a format string, or else gives the start of a marker that is wrong.
fn segments(mut format: &str) -> Result<Vec<Segment<'_>>, &str> {
    let mut segments = Vec::new();
    while let Some((literal, marker)) = format.split_once('%') {
        segments.push(Segment::Literal(literal));
        // An operand that is no label prints as a number, and a decoded one never is.
        let marker = marker.strip_prefix("<label>").unwrap_or(marker);
        let mut rest = marker
            .trim_start_matches(|digit: char| digit.is_ascii_digit())
            .chars();
        let digits = &marker[..marker.len() - rest.as_str().len()];
        segments.push(match rest.next() {
            Some('%') if digits.is_empty() => Segment::Literal("%"),
            Some(letter @ ('d' | 'x' | 'X' | 's' | 'S' | 'b' | 'a')) => Segment::Marker(Marker {
                letter,
                width: (!digits.is_empty())
                    .then(|| digits.parse().unwrap_or(usize::MAX))
                    .filter(|&width| width > 0),
                zero_padded: digits.starts_with('0'),
            }),
            _ => return Err(&marker[..marker.len() - rest.as_str().len()]),
        });
        format = rest.as_str();
    }
    segments.push(Segment::Literal(format));
    Ok(segments)
}

/// Roughly what copying a text costs, counted in expressions.
fn weight(text: &[Piece]) -> usize {
    let weights = text.iter().map(|piece| match piece {
        Piece::Literal(literal) => 1 + literal.len() / 16,
        Piece::If(_, then, otherwise) => 1 + weight(then) + weight(otherwise),
        _ => 1,
    });
    weights.sum()
}

/// Appends a piece, joining literals.
fn push(text: &mut Text, piece: Piece) {
    match (text.last_mut(), piece) {
        (_, Piece::Literal(more)) if more.is_empty() => {}
        (Some(Piece::Literal(last)), Piece::Literal(more)) => last.push_str(&more),
        (_, piece) => text.push(piece),
    }
}

impl Checker<'_> {
    /// The text of a `syntax` or an `image`, which may have only the allowed effects.
    pub(super) fn text_attribute(
        &mut self,
        expr: &ast::Expr,
        purpose: Purpose,
        allowed: &[Effect],
    ) -> Fallible<Text> {
        self.frame.purpose = purpose;
        let term = self.term(expr)?;
        if self.own_type(&term).is_some() || matches!(term.meaning, Meaning::Number(_)) {
            return self.fail(
                self.mismatch("text", &term)
                    .help("print a number with `format`"),
            );
        }
        let (mut text, mut effects) = (Text::new(), Effects::new());
        self.print(Marker::STRING, &term, None, &mut text)?;
        self.text_effects(&text, &mut effects);
        let what = if purpose == Purpose::Image {
            "an image"
        } else {
            "this `syntax`"
        };
        self.restrict(what, expr.span, &effects, allowed)?;
        Ok(text)
    }

    /// The value of a line of `fills`, which is checked as an image is.
    pub(super) fn fill_term(&mut self, value: &ast::Expr) -> Fallible<Term> {
        self.frame.purpose = Purpose::Image;
        self.term(value)
    }

    /// The digits that a line of `fills` puts in this many bits.
    pub(super) fn fill_text(&mut self, value: &Term, width: u32) -> Fallible<Text> {
        let marker = Marker {
            width: Some(width as usize),
            ..Marker::STRING
        };
        let (mut text, mut effects) = (Text::new(), Effects::new());
        self.print(marker, value, None, &mut text)?;
        self.text_effects(&text, &mut effects);
        self.restrict("`fills`", value.span, &effects, &[Effect::ReadConfig])?;
        Ok(text)
    }

    /// A format string with its arguments.
    pub(super) fn format(&mut self, format: &Term, arguments: &[Term]) -> Fallible<Text> {
        let string = self.string(format)?;
        let segments =
            segments(&string).map_err(|marker| {
                let fault = error(format.span, format!("`%{marker}` is not a marker"));
                self.report(fault.help(
                    "the markers are %d, %x, %X, %s, %S, %b and %a, and `%%` is a percent sign",
                ))
            })?;
        let markers = segments
            .iter()
            .filter(|segment| matches!(segment, Segment::Marker(_)))
            .count();
        if markers != arguments.len() {
            let (markers, arguments) = (
                count(markers as u64, "marker"),
                count(arguments.len() as u64, "argument"),
            );
            return self.fail_at(
                format.span,
                format!("this format has {markers}, but is given {arguments}"),
            );
        }
        let mut text = Text::new();
        let mut next = 0;
        self.each(segments, |this, segment| match segment {
            Segment::Literal(literal) => this.print_literal(literal, format.span, &mut text),
            Segment::Marker(marker) => {
                next += 1;
                this.checked_width(marker.width.unwrap_or(0), format.span)?;
                this.print(marker, &arguments[next - 1], None, &mut text)
            }
        })?;
        self.spend(weight(&text), format.span)?;
        Ok(text)
    }

    fn print_literal(&mut self, literal: &str, span: Span, text: &mut Text) -> Fallible<()> {
        if self.frame.purpose != Purpose::Image {
            push(text, Piece::Literal(literal.into()));
            return Ok(());
        }
        let digits = literal.replace([' ', '_'], "");
        if let Some(other) = digits.chars().find(|digit| !matches!(digit, '0' | '1')) {
            return self.fail_at(
                span,
                format!(
                    "an image consists of 0 and 1, but this has `{}`",
                    other.escape_debug()
                ),
            );
        }
        push(text, Piece::Literal(digits));
        Ok(())
    }

    /// Appends an argument. `sibling` is the type of another arm of the `if` that it is in.
    fn print(
        &mut self,
        marker: Marker,
        argument: &Term,
        sibling: Option<Ty>,
        text: &mut Text,
    ) -> Fallible<()> {
        let is_image = self.frame.purpose == Purpose::Image;
        match (&argument.meaning, marker.letter) {
            (Meaning::Choice(choice), _) => {
                let sibling = sibling.or(choice.ty);
                let [then, otherwise] = [&choice.then, &choice.otherwise].map(|arm| {
                    let mut text = Text::new();
                    self.print(marker, arm, sibling, &mut text).map(|()| text)
                });
                let (then, otherwise) = (then?, otherwise?);
                let pieces = match choice.condition.as_constant() {
                    Some(holds) if holds.is_zero() => otherwise,
                    Some(_) => then,
                    None => vec![Piece::If(choice.condition.clone(), then, otherwise)],
                };
                pieces.into_iter().for_each(|piece| push(text, piece));
                Ok(())
            }
            (Meaning::String(string), 's' | 'S') => {
                let width = marker.width.filter(|_| !is_image).unwrap_or(0);
                let string = if marker.letter == 'S' {
                    string.to_uppercase()
                } else {
                    string.to_string()
                };
                self.print_literal(&format!("{string:>width$}"), argument.span, text)
            }
            (Meaning::Text(pieces), _) if is_image && matches!(pieces[..], [Piece::Name(..)]) => {
                self.fail_at(
                    argument.span,
                    "an image cannot use the names of an enumeration",
                )
            }
            (Meaning::Text(pieces), 's' | 'S') if is_image || marker.letter == 's' => {
                pieces.iter().for_each(|piece| push(text, piece.clone()));
                Ok(())
            }
            (Meaning::String(_) | Meaning::Text(_), letter) => self.fail(
                error(argument.span, format!("`%{letter}` cannot print this text"))
                    .help("use `%s`"),
            ),
            _ => {
                let piece = self.number_piece(marker, argument, sibling)?;
                push(text, piece);
                Ok(())
            }
        }
    }

    fn number_piece(
        &mut self,
        marker: Marker,
        argument: &Term,
        sibling: Option<Ty>,
    ) -> Fallible<Piece> {
        let value = match (&argument.meaning, sibling, marker.width) {
            (Meaning::Number(_), Some(ty), _) => self.value_as(argument, ty)?,
            (Meaning::Number(number), None, _) if !marker.is_binary() => {
                let width = self.checked_width(number.bits() as usize + 1, argument.span)?;
                self.value_as(argument, Type::Int(width.max(64)).into())?
            }
            (Meaning::Number(_), None, Some(width)) => {
                self.value_as(argument, Type::Card(width as u32).into())?
            }
            (Meaning::Number(_), None, None) => {
                let fault = error(argument.span, "this constant has no width");
                return self.fail(fault.help("give the marker one, as in `%3s`"));
            }
            (Meaning::Instance(..), ..) if self.own_type(argument).is_none() => {
                return self.fail(
                    self.mismatch("a value or text", argument)
                        .help("add `.syntax` or `.image`"),
                );
            }
            _ => self.value(argument)?,
        };
        let (bits, is_image) = (
            value.ty.width() as usize,
            self.frame.purpose == Purpose::Image,
        );
        let style = |radix| NumberStyle {
            radix,
            width: marker.width.unwrap_or(0),
            zero_padded: marker.zero_padded,
        };
        let style = match marker.letter {
            _ if marker.is_binary() || (is_image && bits == 1 && marker.letter != 'a') => {
                if let Some(width) = marker.width.filter(|&width| width != bits) {
                    let message = format!(
                        "the marker asks for {}, but this has {bits}",
                        count(width as u64, "bit")
                    );
                    return self.fail_at(argument.span, message);
                }
                NumberStyle {
                    radix: Radix::Binary,
                    width: bits,
                    zero_padded: true,
                }
            }
            letter if is_image => {
                return self.fail(
                    error(argument.span, format!("`%{letter}` does not print bits"))
                        .help("in an image, use `%s`"),
                );
            }
            'a' => return self.target(&value.expr, argument.span),
            'x' => style(Radix::LowerHex),
            'X' => style(Radix::UpperHex),
            _ if value.ty.is_signed() => style(Radix::SignedDecimal),
            _ => style(Radix::Decimal),
        };
        Ok(match value.expr.as_constant() {
            Some(constant) if style.radix == Radix::Binary => {
                Piece::Literal(format!("{:0bits$b}", constant.unsigned()))
            }
            _ => Piece::Number(value.expr, style),
        })
    }

    fn target(&mut self, offset: &Expr, span: Span) -> Fallible<Piece> {
        if offset.width() > 64 {
            return self.fail_at(span, "the offset of a branch target has at most 64 bits");
        }
        Ok(Piece::Target(offset.resize(64, true)))
    }
}
