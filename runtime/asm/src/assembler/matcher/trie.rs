//! A grammar as a tree in which patterns share their beginnings, and so are found by mnemonic.

use nml_runtime::grammar::{Grammar, Token};

use crate::assembler::cursor::is_word;

/// Where all statements start.
pub const ROOT: usize = 0;

/// A step that is not one literal byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// The end of a word.
    Space,
    /// Any token but text.
    Token(Token),
}

/// A pattern or a name that ends at a node.
#[derive(Clone, Copy)]
pub struct End {
    /// Which of the grammar's roots the pattern belongs to, if it is a statement's.
    pub root: u32,
    /// The number of the pattern, or the value of the name.
    pub value: i64,
}

#[derive(Default)]
pub struct Node {
    pub bytes: Vec<(u8, u32)>,
    pub edges: Vec<(Edge, u32)>,
    pub ends: Vec<End>,
}

pub struct Trie {
    pub grammar: &'static Grammar,
    pub nodes: Vec<Node>,
}

impl Trie {
    pub fn new(grammar: &'static Grammar) -> Self {
        let mut trie = Self {
            grammar,
            nodes: Vec::new(),
        };
        let starts = trie.table(grammar.tables.len());
        trie.nodes.resize_with(starts, Node::default);
        for (root, &rule) in (0..).zip(grammar.roots) {
            trie.add_rule(ROOT, rule, root);
        }
        let mut is_operand = vec![false; grammar.rules.len()];
        for token in grammar.rules.iter().copied().flatten().copied().flatten() {
            if let Token::Operand(rule) = *token
                && !std::mem::replace(&mut is_operand[rule], true)
            {
                trie.add_rule(trie.rule(rule), rule, 0);
            }
        }
        for (position, table) in grammar.tables.iter().enumerate() {
            for &(name, value) in table.members {
                let (end, value) = (
                    trie.add_text(trie.table(position), name),
                    value.cast_signed(),
                );
                trie.nodes[end].ends.push(End { root: 0, value });
            }
        }
        trie
    }

    /// The node at which a rule starts as an operand.
    pub fn rule(&self, rule: usize) -> usize {
        ROOT + 1 + rule
    }

    /// The node at which the names of a table start.
    pub fn table(&self, table: usize) -> usize {
        self.rule(self.grammar.rules.len()) + table
    }

    /// Whether some text has this byte.
    pub fn uses(&self, byte: u8) -> bool {
        self.nodes.iter().any(|node| node.after(byte).is_some())
    }

    fn add_rule(&mut self, start: usize, rule: usize, root: u32) {
        for (value, pattern) in (0..).zip(self.grammar.rules[rule]) {
            let end = pattern.iter().fold(start, |node, token| match *token {
                Token::Text(text) => self.add_text(node, text),
                token => self.add_edge(node, Edge::Token(token), |node| &mut node.edges),
            });
            self.nodes[end].ends.push(End { root, value });
        }
    }

    fn add_text(&mut self, mut node: usize, text: &str) -> usize {
        let text = text.as_bytes();
        for (at, &byte) in text.iter().enumerate() {
            if !byte.is_ascii_whitespace() {
                node = self.add_edge(node, byte, |node| &mut node.bytes);
                continue;
            }
            // Beside punctuation a space is optional, as it is where the text has none.
            let neighbours = [text[..at].last(), text[at..].trim_ascii_start().first()];
            if neighbours.into_iter().flatten().all(|&it| is_word(it)) {
                node = self.add_edge(node, Edge::Space, |node| &mut node.edges);
            }
        }
        node
    }

    fn add_edge<T: PartialEq>(
        &mut self,
        node: usize,
        label: T,
        edges: fn(&mut Node) -> &mut Vec<(T, u32)>,
    ) -> usize {
        let next = self.nodes.len();
        let edges = edges(&mut self.nodes[node]);
        if let Some((_, known)) = edges.iter().find(|(other, _)| *other == label) {
            return *known as usize;
        }
        edges.push((label, next as u32));
        self.nodes.push(Node::default());
        next
    }
}

impl Node {
    #[inline]
    pub fn after(&self, byte: u8) -> Option<usize> {
        let edge = self.bytes.iter().find(|edge| edge.0 == byte);
        edge.map(|edge| edge.1 as usize)
    }
}
