//! Reading expressions, with the operators and the precedence of GNU as.

use super::cursor::{Cursor, Read, fault, is_word, number, quoted};
use super::limits;
use super::section::Location;
use super::symbols::{Definition, SymbolId, Symbols};
use crate::Relocation;

/// The position of a [`Node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Known(i64),
    /// It depends on addresses, or on what is defined later.
    Later(NodeId),
}

/// A part of an expression that is evaluated later. Its operands come before it.
#[derive(Clone, Copy)]
pub enum Node {
    Constant(i64),
    Symbol(SymbolId),
    Address(Location),
    Binary(Operator, NodeId, NodeId),
    /// The function, its argument, and the address of the statement.
    Relocation(&'static Relocation, NodeId, NodeId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    And,
    Xor,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    AndAlso,
    OrElse,
}

pub const DIVISION_BY_ZERO: &str = "division by zero";

impl Operator {
    /// The operator that a text starts with, its length, and how tightly it binds.
    #[inline]
    fn starting(text: &[u8]) -> Option<(Self, usize, u8)> {
        use Operator::*;
        Some(match text {
            [b'<', b'<', ..] => (ShiftLeft, 2, 6),
            [b'>', b'>', ..] => (ShiftRight, 2, 6),
            [b'=', b'=', ..] => (Equal, 2, 3),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2, 3),
            [b'<', b'=', ..] => (AtMost, 2, 3),
            [b'>', b'=', ..] => (AtLeast, 2, 3),
            [b'&', b'&', ..] => (AndAlso, 2, 2),
            [b'|', b'|', ..] => (OrElse, 2, 1),
            [b'*', ..] => (Multiply, 1, 6),
            [b'/', ..] => (Divide, 1, 6),
            [b'%', ..] => (Remainder, 1, 6),
            [b'|', ..] => (Or, 1, 5),
            [b'&', ..] => (And, 1, 5),
            [b'^', ..] => (Xor, 1, 5),
            [b'+', ..] => (Add, 1, 4),
            [b'-', ..] => (Subtract, 1, 4),
            [b'<', ..] => (Less, 1, 3),
            [b'>', ..] => (Greater, 1, 3),
            _ => return None,
        })
    }

    /// The result, unless it divides by zero. A comparison that holds gives -1.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        use Operator::*;
        let count = u32::try_from(b).unwrap_or(u32::MAX);
        Some(match self {
            Divide | Remainder if b == 0 => return None,
            Multiply => a.wrapping_mul(b),
            Divide => a.wrapping_div(b),
            Remainder => a.wrapping_rem(b),
            ShiftLeft => a.unbounded_shl(count),
            ShiftRight => a.cast_unsigned().unbounded_shr(count).cast_signed(),
            Or => a | b,
            And => a & b,
            Xor => a ^ b,
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Equal => -i64::from(a == b),
            NotEqual => -i64::from(a != b),
            Less => -i64::from(a < b),
            AtMost => -i64::from(a <= b),
            Greater => -i64::from(a > b),
            AtLeast => -i64::from(a >= b),
            AndAlso => (a != 0 && b != 0).into(),
            OrElse => (a != 0 || b != 0).into(),
        })
    }
}

/// The symbols, and the expressions that wait for them.
#[derive(Default)]
pub struct Expressions {
    pub symbols: Symbols,
    pub nodes: Vec<Node>,
    pub relocations: &'static [Relocation],
    /// What `.` stands for.
    pub here: Location,
    /// How many times a symbol has been read.
    pub symbol_uses: usize,
    /// How many times a relocation function has been read.
    pub relocation_uses: usize,
}

impl Expressions {
    pub fn read(&mut self, cursor: &mut Cursor) -> Read<Value> {
        self.operation(cursor, 0, 0)
    }

    /// An expression whose value is needed at once.
    pub fn constant(&mut self, cursor: &mut Cursor) -> Read<i64> {
        let at = cursor.start();
        match self.read(cursor)? {
            Value::Known(value) => Ok(value),
            Value::Later(_) => fault(at, "expected a constant, but this value is not known yet"),
        }
    }

    pub fn node(&mut self, value: Value) -> NodeId {
        match value {
            Value::Known(value) => self.add(Node::Constant(value)),
            Value::Later(node) => node,
        }
    }

    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Operands joined by operators that bind more tightly than `floor`.
    fn operation(&mut self, cursor: &mut Cursor, floor: u8, depth: usize) -> Read<Value> {
        let mut left = self.operand(cursor, depth)?;
        loop {
            let mut ahead = *cursor;
            let operator = Operator::starting(ahead.rest());
            let Some((operator, length, rank)) = operator.filter(|it| it.2 > floor) else {
                return Ok(left);
            };
            cursor.at = ahead.at + length;
            let right = self.operation(cursor, rank, depth + 1)?;
            left = self.binary(operator, left, right, ahead.at)?;
        }
    }

    fn binary(&mut self, operator: Operator, a: Value, b: Value, at: usize) -> Read<Value> {
        if let (Value::Known(a), Value::Known(b)) = (a, b) {
            let result = operator.apply(a, b).map(Value::Known);
            return result.map_or_else(|| fault(at, DIVISION_BY_ZERO), Ok);
        }
        if operator == Operator::Subtract
            && let (Some(a), Some(b)) = (self.location(a), self.location(b))
            && let Some(distance) = a.distance_from(b)
        {
            return Ok(Value::Known(distance));
        }
        let node = Node::Binary(operator, self.node(a), self.node(b));
        Ok(Value::Later(self.add(node)))
    }

    /// The location that a value is, if it is just a label.
    pub fn location(&self, value: Value) -> Option<Location> {
        match value {
            Value::Later(node) if let Node::Address(at) = self.nodes[node.0 as usize] => Some(at),
            _ => None,
        }
    }

    fn operand(&mut self, cursor: &mut Cursor, depth: usize) -> Read<Value> {
        let at = cursor.start();
        if depth > limits::EXPRESSION_DEPTH {
            let most = limits::EXPRESSION_DEPTH;
            return fault(
                at,
                format!("an expression can nest at most {most} levels deep"),
            );
        }
        let (operator, left) = match cursor.peek() {
            Some(b'0'..=b'9') => return self.number(cursor),
            Some(first) if is_word(first) => return Ok(self.symbol(cursor)),
            Some(b'(') => return self.parenthesized(cursor, depth),
            Some(b'%') => return self.relocation(cursor, depth),
            Some(b'\'') => return character(cursor),
            Some(b'+') => (Operator::Add, 0),
            Some(b'-') => (Operator::Subtract, 0),
            Some(b'~') => (Operator::Xor, -1),
            Some(b'!') => (Operator::Equal, 0),
            _ => return cursor.expected("an expression"),
        };
        cursor.at += 1;
        let operand = self.operand(cursor, depth + 1)?;
        let result = self.binary(operator, Value::Known(left), operand, at)?;
        match operator {
            Operator::Equal => self.binary(Operator::And, result, Value::Known(1), at),
            _ => Ok(result),
        }
    }

    fn parenthesized(&mut self, cursor: &mut Cursor, depth: usize) -> Read<Value> {
        cursor.expect(b'(')?;
        let value = self.operation(cursor, 0, depth + 1)?;
        cursor.expect(b')').map(|()| value)
    }

    fn number(&mut self, cursor: &mut Cursor) -> Read<Value> {
        let (at, word) = (cursor.at, cursor.word());
        let value = match word {
            [b'0', b'x' | b'X', digits @ ..] => number(digits, 16),
            [digits @ .., b'f'] if let Some(label) = number(digits, 10) => {
                let symbol = self.symbols.forward(label);
                return Ok(self.reference(symbol));
            }
            [digits @ .., b'b'] if let Some(label) = number(digits, 10) => {
                let Some(symbol) = self.symbols.backward(label) else {
                    return fault(at, format!("there is no label `{label}:` before this"));
                };
                return Ok(self.reference(symbol));
            }
            [b'0', b'b' | b'B', digits @ ..] => number(digits, 2),
            [b'0', ..] => number(word, 8),
            _ => number(word, 10),
        };
        match value {
            Some(value) => Ok(Value::Known(value.cast_signed())),
            None if word[0] == b'0' && number(word, 10).is_some() => fault(
                at,
                format!("{} starts with 0, but is not an octal number", quoted(word)),
            ),
            None => fault(
                at,
                format!("{} is not a number of at most 64 bits", quoted(word)),
            ),
        }
    }

    fn symbol(&mut self, cursor: &mut Cursor) -> Value {
        let name = cursor.word();
        if name == b"." {
            self.symbol_uses += 1;
            return Value::Later(self.add(Node::Address(self.here)));
        }
        // Nothing is linked dynamically, so a call through the table goes straight to the function.
        if cursor.text[cursor.at..].starts_with(b"@plt") {
            cursor.at += 4;
        }
        let symbol = self.symbols.named(name);
        self.reference(symbol)
    }

    fn reference(&mut self, symbol: SymbolId) -> Value {
        self.symbol_uses += 1;
        match self.symbols[symbol].definition {
            Definition::Value(value) => value,
            Definition::Label(location) => Value::Later(self.add(Node::Address(location))),
            Definition::Missing => Value::Later(self.add(Node::Symbol(symbol))),
        }
    }

    fn relocation(&mut self, cursor: &mut Cursor, depth: usize) -> Read<Value> {
        let start = *cursor;
        cursor.at += 1;
        let name = cursor.word();
        let Some(function) = (self.relocations.iter()).find(|it| it.name.as_bytes() == name) else {
            if self.relocations.is_empty() {
                return start.expected("an expression");
            }
            let names = self
                .relocations
                .iter()
                .map(|it| format!(", `%{}`", it.name));
            return start.expected(&format!("an expression{}", String::from_iter(names)));
        };
        self.relocation_uses += 1;
        let argument = self.parenthesized(cursor, depth)?;
        let (argument, here) = (self.node(argument), self.add(Node::Address(self.here)));
        Ok(Value::Later(
            self.add(Node::Relocation(function, argument, here)),
        ))
    }
}

/// `'a'`, whose second quote is optional.
fn character(cursor: &mut Cursor) -> Read<Value> {
    cursor.at += 1;
    let Some(byte) = cursor.character()? else {
        return cursor.expected("a character");
    };
    cursor.at += usize::from(cursor.text.get(cursor.at) == Some(&b'\''));
    Ok(Value::Known(byte.into()))
}
