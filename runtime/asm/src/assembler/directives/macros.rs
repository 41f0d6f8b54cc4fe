//! Macros, and the repeats that have a parameter.

use std::ops::Range;
use std::rc::Rc;

use super::Call;
use super::expansions::{REPEATS, body};
use crate::assembler::cursor::{Cursor, Read, fault, is_word, quoted};
use crate::assembler::source::{Origin, Position, string_length};
use crate::assembler::{Assembly, limits};

pub struct Macro {
    parameters: Vec<Parameter>,
    source: u32,
    body: Range<usize>,
}

#[derive(Default)]
struct Parameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    /// Whether it takes all the arguments that are left.
    takes_rest: bool,
}

impl Assembly<'_> {
    /// `.macro name a, b=default, c:req, d:vararg`.
    pub(super) fn define_macro(&mut self, call: &mut Call) -> Read {
        let body = body(call, &[".macro"], ".endm")?;
        let cursor = &mut call.operands;
        let (at, name) = (cursor.start(), cursor.name()?);
        let mut parameters = Vec::new();
        cursor.eat(b',');
        while cursor.peek().is_some() {
            if parameters.len() == limits::MACRO_PARAMETERS {
                return fault(
                    cursor.at,
                    format!("a macro can have at most {} parameters", parameters.len()),
                );
            }
            parameters.push(parameter(cursor)?);
            cursor.eat(b',');
        }
        let definition = Macro {
            parameters,
            source: self.source,
            body,
        };
        match self
            .expansions
            .macros
            .insert(name.into(), Rc::new(definition))
        {
            Some(_) => fault(at, format!("the macro {} is defined already", quoted(name))),
            None => Ok(()),
        }
    }

    pub(super) fn purge_macro(&mut self, call: &mut Call) -> Read {
        let (at, name) = (call.operands.start(), call.operands.name()?);
        match self.expansions.macros.remove(name) {
            Some(_) => Ok(()),
            None => fault(at, format!("there is no macro {}", quoted(name))),
        }
    }

    pub(super) fn leave_macro(&mut self, call: &Call) -> Read {
        if self.expansions.open_macros == 0 {
            return fault(call.at, "this stands outside any macro");
        }
        self.expansions.leaves_macro = true;
        Ok(())
    }

    pub(in crate::assembler) fn call_macro(
        &mut self,
        definition: &Macro,
        at: usize,
        cursor: Cursor,
    ) -> Read {
        let values = definition.bind(cursor, at)?;
        self.expansions.open_macros += 1;
        let result = self.expand(definition, &values, at);
        self.expansions.open_macros -= 1;
        self.expansions.leaves_macro = false;
        result
    }

    /// `.irp name, values`, whose values `split` tells apart.
    pub(super) fn repeat_over(
        &mut self,
        call: &mut Call,
        split: for<'t> fn(&mut Cursor<'t>) -> Vec<&'t [u8]>,
    ) -> Read {
        let body = body(call, &REPEATS, ".endr")?;
        let name = call.operands.name()?.into();
        let parameters = vec![Parameter {
            name,
            ..Parameter::default()
        }];
        let definition = Macro {
            parameters,
            source: self.source,
            body,
        };
        call.operands.eat(b',');
        let mut values = split(&mut call.operands);
        values.resize(values.len().max(1), &[]);
        (values.iter()).try_for_each(|value| self.expand(&definition, &[value], call.at))
    }

    fn expand(&mut self, definition: &Macro, values: &[&[u8]], at: usize) -> Read {
        self.spend(limits::LEAST_EXPANSION + definition.body.len(), at)?;
        let source = self.sources[definition.source as usize].text.clone();
        let (mut rest, mut text) = (&source[definition.body.clone()], Vec::new());
        let serial = self.expansions.calls.to_string();
        self.expansions.calls += 1;
        while let Some(backslash) = memchr::memchr(b'\\', rest) {
            text.extend(&rest[..backslash]);
            let (value, length) = match &rest[backslash + 1..] {
                [b'@', ..] => (serial.as_bytes(), 1),
                [b'(', b')', ..] => (&b""[..], 2),
                [b'\\', ..] => (&b"\\\\"[..], 1),
                after => {
                    let length = after.iter().take_while(|&&byte| is_word(byte)).count();
                    let position = definition.position(&after[..length]);
                    position.map_or((&b"\\"[..], 0), |position| (values[position], length))
                }
            };
            self.spend(value.len(), at)?;
            text.extend(value);
            rest = &rest[backslash + 1 + length..];
        }
        text.extend(rest);
        let origin = Origin::Expansion {
            body: Position {
                source: definition.source,
                at: definition.body.start as u32,
            },
            call: self.position(at),
        };
        self.nested(at, |this| this.read_source(text, origin))
    }
}

impl Macro {
    fn position(&self, name: &[u8]) -> Option<usize> {
        self.parameters.iter().position(|it| it.name == name)
    }

    /// The text of each parameter in a call.
    fn bind<'t>(&'t self, mut cursor: Cursor<'t>, at: usize) -> Read<Vec<&'t [u8]>> {
        let mut values: Vec<&[u8]> = vec![&[]; self.parameters.len()];
        let mut next = 0;
        while cursor.peek().is_some() {
            let mut ahead = cursor;
            let named = self.position(ahead.word());
            let named = named.filter(|_| ahead.eat(b'=') && ahead.peek() != Some(b'='));
            let position = named.unwrap_or(next);
            match named {
                Some(_) => cursor = ahead,
                None => next += 1,
            }
            values[position] = match self.parameters.get(position) {
                Some(parameter) if parameter.takes_rest => cursor.take_rest(),
                Some(_) => argument(&mut cursor),
                None => return cursor.expected("no more arguments"),
            };
            cursor.eat(b',');
        }
        for (value, parameter) in values.iter_mut().zip(&self.parameters) {
            if value.is_empty() && parameter.is_required {
                return fault(
                    at,
                    format!("expected a value for {}", quoted(&parameter.name)),
                );
            } else if value.is_empty() {
                *value = &parameter.default;
            }
        }
        Ok(values)
    }
}

fn parameter(cursor: &mut Cursor) -> Read<Parameter> {
    let mut parameter = Parameter {
        name: cursor.name()?.into(),
        ..Parameter::default()
    };
    if cursor.eat(b':') {
        match (*cursor, cursor.word()) {
            (_, b"req") => parameter.is_required = true,
            (_, b"vararg") => parameter.takes_rest = true,
            (start, _) => return start.expected("`req` or `vararg`"),
        }
    }
    if cursor.eat(b'=') {
        parameter.default = argument(cursor).into();
    }
    Ok(parameter)
}

/// A string without its quotes, or else the text up to a comma or to a space between two words.
fn argument<'t>(cursor: &mut Cursor<'t>) -> &'t [u8] {
    let rest = cursor.rest();
    if rest.starts_with(b"\"") {
        let string = &rest[1..string_length(rest)];
        cursor.at += 1 + string.len();
        return string.strip_suffix(b"\"").unwrap_or(string);
    }
    let (mut length, mut depth) = (0, 0_usize);
    while let Some(&byte) = rest.get(length) {
        let spaces = rest[length..].iter().take_while(|&&it| it == b' ').count();
        let starts_word = |next: &u8| is_word(*next) || *next == b'"';
        let parts_words = spaces > 0
            && is_word(rest[length - 1])
            && rest.get(length + spaces).is_some_and(starts_word);
        match byte {
            _ if depth == 0 && (byte == b',' || parts_words) => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        length += spaces.max(1);
    }
    cursor.at += length;
    rest[..length].trim_ascii_end()
}

pub fn arguments<'t>(cursor: &mut Cursor<'t>) -> Vec<&'t [u8]> {
    let mut all = Vec::new();
    while cursor.peek().is_some() {
        all.push(argument(cursor));
        cursor.eat(b',');
    }
    all
}

pub fn characters<'t>(cursor: &mut Cursor<'t>) -> Vec<&'t [u8]> {
    argument(cursor).chunks(1).collect()
}
