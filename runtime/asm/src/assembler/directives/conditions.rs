//! `.if` and its relatives.

use super::{Call, leading_directive};
use crate::assembler::Assembly;
use crate::assembler::cursor::{Cursor, Read, fault};
use crate::assembler::source::{Position, Statements};

const NO_END: &str = "this `.if` has no `.endif`";

/// What a condition asks. A `bool` is the answer for which it holds.
#[derive(Clone, Copy)]
pub enum Test {
    Value(fn(i64) -> bool),
    Defined(bool),
    Blank(bool),
    Same(bool),
}

impl Assembly<'_> {
    /// Starts a text whose conditions have to end inside it, and gives those that are open.
    pub(in crate::assembler) fn begin_conditions(&mut self) -> Vec<Position> {
        std::mem::take(&mut self.expansions.conditions)
    }

    pub(in crate::assembler) fn end_conditions(&mut self, outer: Vec<Position>) {
        let open = std::mem::replace(&mut self.expansions.conditions, outer);
        if let Some(&position) = open
            .last()
            .filter(|_| !self.is_stopped && !self.expansions.is_leaving())
        {
            self.report(position, NO_END);
        }
    }

    pub(super) fn condition(&mut self, call: &mut Call, test: Test) -> Read {
        let mut holds = self.test(&mut call.operands, test);
        loop {
            match holds {
                Ok(true) => {
                    self.expansions.conditions.push(self.position(call.at));
                    return Ok(());
                }
                Ok(false) => {}
                Err(error) => return skip_arms(call).and(Err(error)),
            }
            holds = match next_arm(call.later, call.at)? {
                (b".elseif", mut operands) => self.test(&mut operands, Test::Value(|it| it != 0)),
                (b".else", mut operands) => operands.finish().map(|()| true),
                (_, mut operands) => return operands.finish(),
            };
        }
    }

    fn test(&mut self, cursor: &mut Cursor, test: Test) -> Read<bool> {
        let holds = match test {
            Test::Value(holds) => holds(self.expressions.constant(cursor)?),
            Test::Defined(wanted) => self.expressions.symbols.is_defined(cursor.name()?) == wanted,
            Test::Blank(wanted) => cursor.take_rest().is_empty() == wanted,
            Test::Same(wanted) => {
                let first = cursor.take_while(|byte| byte != b',').trim_ascii_end();
                cursor.expect(b',')?;
                (first == cursor.take_rest()) == wanted
            }
        };
        cursor.finish().map(|()| holds)
    }

    /// Goes from the end of the arm that was taken to the end of its condition.
    pub(super) fn leave_arm(&mut self, call: &mut Call) -> Read {
        call.operands.take_rest();
        call.at = self.close_condition(call.at)?.at as usize;
        skip_arms(call)
    }

    pub(super) fn close_condition(&mut self, at: usize) -> Read<Position> {
        let open = self.expansions.conditions.pop();
        open.map_or_else(|| fault(at, "there is no `.if` before this"), Ok)
    }
}

fn skip_arms(call: &mut Call) -> Read {
    while next_arm(call.later, call.at)?.0 != b".endif" {}
    Ok(())
}

/// Skips to the next `.else`, `.elseif` or `.endif` of the condition at `start`.
fn next_arm<'t>(later: &mut Statements<'t>, start: usize) -> Read<(&'static [u8], Cursor<'t>)> {
    let mut depth = 0_usize;
    for (directive, _, operands) in later.map(leading_directive) {
        let ends: [&[u8]; 3] = [b".else", b".elseif", b".endif"];
        match ends.into_iter().find(|end| *end == directive) {
            Some(end) if depth == 0 => return Ok((end, operands)),
            Some(end) => depth -= usize::from(end == b".endif"),
            None => depth += usize::from(directive.starts_with(b".if")),
        }
    }
    fault(start, NO_END)
}
