//! Matching the tokens that stand for values.

use nml_runtime::grammar::Token;

use super::{Item, Matcher, Return};
use crate::assembler::cursor::{Cursor, Fault, number, quoted};
use crate::assembler::expression::Value;

impl Matcher<'_> {
    /// A name, or else a number if some values have no name.
    #[inline]
    pub(super) fn name(&mut self, table: usize, at: usize, node: usize, outer: Option<&Return>) {
        let matches = self.matches;
        self.call(self.trie.table(table), at, node, outer);
        if matches != self.matches || self.trie.grammar.tables[table].is_complete {
            return;
        }
        let start = self.cursor(at).start();
        if start > self.start
            && !self.joins(at, start)
            && let Some((item, end)) = self.expression(Token::Number, start)
            && let Value::Known(_) = item.value
        {
            self.go_on(item, node, end, outer);
        }
    }

    /// A value that starts at `at`. Inside a word, as in `r5`, it is only digits.
    pub(super) fn hole(&mut self, token: Token, at: usize, node: usize, outer: Option<&Return>) {
        let (radix, prefers_digits) = match token {
            Token::Keywords(words) => return self.keywords(words, at, node, outer),
            Token::Digits(radix) => (radix, true),
            _ => (10, false),
        };
        let matches = self.matches;
        let mut tried = None;
        for is_digits in [prefers_digits, !prefers_digits] {
            let found = match is_digits {
                true if matches!(token, Token::Target | Token::Label) => None,
                true if token == Token::Number && self.is_octal(at) => None,
                true => self.digits(radix, at),
                false if self.joins(at, at) => None,
                false => self.expression(token, at),
            };
            if let Some((item, end)) = found
                && tried.replace(end) != Some(end)
            {
                self.go_on(item, node, end, outer);
            }
            if matches != self.matches {
                return;
            }
        }
    }

    #[inline]
    fn go_on(&mut self, item: Item, node: usize, at: usize, outer: Option<&Return>) {
        self.path.push(item);
        self.walk(node, at, outer);
        self.path.pop();
    }

    /// Whether a number that is not inside a word has a leading zero.
    fn is_octal(&self, at: usize) -> bool {
        let mut cursor = self.cursor(at);
        cursor.eat(b'-');
        !self.joins(at, at) && matches!(cursor.rest(), [b'0', b'0'..=b'9', ..])
    }

    fn digits(&self, radix: u32, at: usize) -> Option<(Item, usize)> {
        let mut cursor = self.cursor(at);
        let sign = if cursor.eat(b'-') { -1 } else { 1 };
        let digits = cursor.take_while(|byte| char::from(byte).is_digit(radix));
        let value = number(digits, radix)?.cast_signed().wrapping_mul(sign);
        Some((Item::known(value, at), cursor.at))
    }

    #[inline]
    fn expression(&mut self, token: Token, at: usize) -> Option<(Item, usize)> {
        let (mut cursor, expressions) = (self.cursor(at), &mut *self.expressions);
        let (symbols, relocations) = (expressions.symbol_uses, expressions.relocation_uses);
        let mut value = match expressions.read(&mut cursor) {
            Ok(value) => value,
            Err(fault) => {
                self.note_fault(at, fault);
                return None;
            }
        };
        let mut guesses = 2 * u8::from(symbols != expressions.symbol_uses);
        match (token, value) {
            (Token::Label, Value::Known(_)) => return None,
            // Where a label mode and a number can both stand, a label picks the mode.
            (Token::Label, _) => guesses /= 2,
            // Its distance depends on where the instruction comes to lie.
            (Token::Target, _) => value = Value::Later(expressions.node(value)),
            _ => {}
        }
        let item = Item {
            value,
            at: at as u32,
            guesses,
            is_relocated: relocations != expressions.relocation_uses,
        };
        Some((item, cursor.at))
    }

    fn keywords(&mut self, words: &[&str], at: usize, node: usize, outer: Option<&Return>) {
        let first = self.path.len();
        self.path.extend(words.iter().map(|_| Item::known(0, at)));
        let (mut end, mut missing) = (at, Vec::from_iter(words.iter().copied().map(Some)));
        loop {
            self.walk(node, end, outer);
            let mut cursor = self.cursor(end);
            if end > at && !cursor.eat(b',') {
                break;
            }
            let Some((position, item, after)) = self.keyword(&missing, cursor) else {
                break;
            };
            (missing[position], self.path[first + position], end) = (None, item, after);
        }
        self.path.truncate(first);
    }

    /// `word = value`: the position of the word among those missing, the value, and its end.
    fn keyword(
        &mut self,
        missing: &[Option<&str>],
        mut cursor: Cursor,
    ) -> Option<(usize, Item, usize)> {
        let (start, word) = (cursor, cursor.word());
        let Some(position) = missing
            .iter()
            .position(|it| it.map(str::as_bytes) == Some(word))
        else {
            let words = missing.iter().flatten();
            self.note_expected(start.at, words.map(|word| quoted(word.as_bytes())));
            return None;
        };
        let is_assigned = cursor.expect(b'=');
        is_assigned
            .map_err(|fault: Fault| self.note_fault(start.at, fault))
            .ok()?;
        let (item, end) = self.expression(Token::Number, cursor.start())?;
        Some((position, item, end))
    }
}
