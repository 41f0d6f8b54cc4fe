//! Finding every way in which the grammar can read an operation.

mod explain;
mod holes;
mod trie;

use std::ops::Range;

use nml_runtime::grammar::Token;

use self::explain::Progress;
pub use self::trie::Trie;
use self::trie::{Edge, Node, ROOT};
use super::cursor::{Cursor, Read, fault, is_word};
use super::expression::{Expressions, Value};
use super::limits;
use super::source::Position;

/// What a token matched.
#[derive(Clone, Copy)]
pub struct Item {
    pub value: Value,
    /// Its offset in the source.
    pub at: u32,
    /// How much of it rests on taking words for symbols. The readings with the least win, so a
    /// register's name is a symbol only where no register can stand.
    guesses: u8,
    pub is_relocated: bool,
}

/// One way to read an operation.
#[derive(Clone)]
pub struct Reading {
    /// Its position among the grammar's roots.
    pub root: u32,
    pub pattern: u32,
    /// What the pattern's tokens matched.
    pub items: Range<u32>,
}

/// An instruction, or a part of a wide one.
#[derive(Clone)]
pub struct Operation {
    /// In the order of the specification.
    pub readings: Range<u32>,
    pub position: Position,
}

/// The operations that are not encoded yet.
#[derive(Default)]
pub struct Pending {
    pub operations: Vec<Operation>,
    pub readings: Vec<Reading>,
    pub items: Vec<Item>,
}

impl Pending {
    pub fn readings(&self, operation: &Operation) -> &[Reading] {
        &self.readings[operation.readings.start as usize..operation.readings.end as usize]
    }

    pub fn items(&self, reading: &Reading) -> &[Item] {
        &self.items[reading.items.start as usize..reading.items.end as usize]
    }
}

/// Where to go on when an operand or a name ends.
#[derive(Clone, Copy)]
struct Return<'a> {
    node: usize,
    /// The item that gets the number of the pattern, or the value of the name.
    item: usize,
    outer: Option<&'a Return<'a>>,
}

pub struct Matcher<'a> {
    trie: &'a Trie,
    expressions: &'a mut Expressions,
    pending: &'a mut Pending,
    /// The items on the way to the current node.
    path: &'a mut Vec<Item>,
    text: &'a [u8],
    start: usize,
    /// The first of this operation's readings.
    first: usize,
    /// How many times the whole text has matched.
    matches: usize,
    fewest_guesses: u32,
    steps: usize,
    /// Kept only when a failure is explained.
    progress: Option<Progress>,
}

impl<'a> Matcher<'a> {
    pub fn new(
        trie: &'a Trie,
        expressions: &'a mut Expressions,
        pending: &'a mut Pending,
        path: &'a mut Vec<Item>,
        statement: Cursor<'a>,
    ) -> Self {
        Self {
            first: pending.readings.len(),
            trie,
            expressions,
            pending,
            path,
            text: statement.text,
            start: statement.at,
            matches: 0,
            fewest_guesses: u32::MAX,
            steps: 0,
            progress: None,
        }
    }

    /// Adds the operation to those that are pending, if anything can read it.
    #[inline]
    pub fn read(&mut self, position: Position) -> Read<bool> {
        self.walk(ROOT, self.start, None);
        if self.steps > limits::SEARCH_STEPS {
            return fault(self.start, "there are too many ways to read this");
        } else if self.matches > 1 {
            let Pending {
                readings, items, ..
            } = &mut *self.pending;
            let values = |reading: &Reading| {
                let items = &items[reading.items.start as usize..reading.items.end as usize];
                items.iter().map(|item| match item.value {
                    Value::Known(value) => value,
                    Value::Later(_) => 0,
                })
            };
            readings[self.first..].sort_by(|a, b| {
                let by_pattern = (a.root, a.pattern).cmp(&(b.root, b.pattern));
                by_pattern.then_with(|| values(a).cmp(values(b)))
            });
        } else if self.matches == 0 {
            return Ok(false);
        }
        let readings = self.first as u32..self.pending.readings.len() as u32;
        self.pending
            .operations
            .push(Operation { readings, position });
        Ok(true)
    }

    /// Whether the bytes before `end` and at `start` could be of one word.
    #[inline]
    fn joins(&self, end: usize, start: usize) -> bool {
        end > self.start
            && is_word(self.text[end - 1])
            && self.text.get(start).is_some_and(|&it| is_word(it))
    }

    #[inline]
    fn cursor(&self, at: usize) -> Cursor<'a> {
        let text = self.text;
        Cursor { text, at }
    }

    fn walk(&mut self, mut id: usize, mut at: usize, outer: Option<&Return>) {
        self.steps += 1;
        while self.steps <= limits::SEARCH_STEPS {
            let (node, next) = (&self.trie.nodes[id], self.cursor(at).start());
            let is_parted = next > at && self.joins(at, next);
            if self.progress.is_some() {
                self.note_progress(id, at, outer.is_none());
            }
            if !node.ends.is_empty() {
                self.end(node, at, outer);
            }
            for &(edge, after) in &node.edges {
                match edge {
                    Edge::Space if !self.joins(at, at) => self.walk(after as usize, next, outer),
                    Edge::Space => {}
                    // An operand may be empty, or start with a space of its own.
                    Edge::Token(Token::Operand(rule)) => {
                        self.call(self.trie.rule(rule), at, after as usize, outer);
                    }
                    Edge::Token(Token::Name(table)) => self.name(table, at, after as usize, outer),
                    Edge::Token(_) if is_parted => {}
                    Edge::Token(token) => self.hole(token, next, after as usize, outer),
                }
            }
            match self.text.get(next).and_then(|&byte| node.after(byte)) {
                Some(after) if !is_parted => (id, at) = (after, next + 1),
                _ => return,
            }
        }
    }

    /// Walks from `start`, and goes on at `node` wherever that ends.
    #[inline]
    fn call(&mut self, start: usize, at: usize, node: usize, outer: Option<&Return>) {
        let item = self.path.len();
        self.path.push(Item::known(0, at));
        self.walk(start, at, Some(&Return { node, item, outer }));
        self.path.pop();
    }

    #[inline]
    fn end(&mut self, node: &Node, at: usize, outer: Option<&Return>) {
        match outer {
            Some(outer) => {
                for end in &node.ends {
                    self.path[outer.item].value = Value::Known(end.value);
                    self.walk(outer.node, at, outer.outer);
                }
            }
            None if self.cursor(at).peek().is_none() => self.accept(node),
            None => {}
        }
    }

    fn accept(&mut self, node: &Node) {
        self.matches += 1;
        let guesses = self.path.iter().map(|item| u32::from(item.guesses)).sum();
        if guesses > self.fewest_guesses {
            return;
        }
        let Pending {
            readings, items, ..
        } = &mut *self.pending;
        if guesses < self.fewest_guesses {
            self.fewest_guesses = guesses;
            if let Some(first) = readings.get(self.first) {
                items.truncate(first.items.start as usize);
            }
            readings.truncate(self.first);
        }
        let start = items.len() as u32;
        items.extend_from_slice(self.path);
        readings.extend(node.ends.iter().map(|end| Reading {
            root: end.root,
            pattern: end.value as u32,
            items: start..items.len() as u32,
        }));
    }
}

impl Item {
    #[inline]
    fn known(value: i64, at: usize) -> Self {
        Self {
            value: Value::Known(value),
            at: at as u32,
            guesses: 0,
            is_relocated: false,
        }
    }
}
