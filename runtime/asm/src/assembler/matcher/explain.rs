//! Saying why nothing can read an operation.

use std::collections::BTreeSet;

use nml_runtime::grammar::Token;

use super::Matcher;
use super::trie::{Edge, ROOT, Trie};
use crate::assembler::cursor::{Fault, Read, fault, is_word, quoted};
use crate::nearest;

/// The most alternatives that a message lists.
const MOST_EXPECTED: usize = 12;
/// The most mnemonics that a misspelt one is compared with.
const MOST_WORDS: usize = 20_000;

/// The characters that belong to the word after them.
const SIGILS: &[u8] = b"%$@";
const NUMBER: &str = "a number";

/// How far any pattern got.
#[derive(Default)]
pub struct Progress {
    at: usize,
    /// What could have stood there.
    expected: BTreeSet<String>,
    /// The furthest error inside an expression.
    fault: Option<Fault>,
}

impl Matcher<'_> {
    /// The error for an operation that has no reading.
    pub fn explain(&mut self) -> Read {
        (self.progress, self.steps) = (Some(Progress::default()), 0);
        self.walk(ROOT, self.start, None);
        let progress = self.progress.take().unwrap_or_default();
        let mnemonic = self.cursor(self.start).word();
        if let Some(fault) = progress
            .fault
            .filter(|it| it.at >= progress.at && it.at > self.start)
        {
            return Err(fault);
        } else if progress.at > self.start {
            return self.cursor(progress.at).expected(&list(progress.expected));
        } else if mnemonic.is_empty() {
            return self
                .cursor(self.start)
                .expected("an instruction, a directive or a label");
        }
        let mut known = Vec::new();
        self.trie
            .words(&mut vec![ROOT], &mut Vec::new(), &mut known);
        let known = known.iter().filter_map(|word| str::from_utf8(word).ok());
        let meant = nearest(&String::from_utf8_lossy(mnemonic), known);
        let hint = meant.map_or(String::new(), |meant| format!("; did you mean `{meant}`?"));
        fault(
            self.start,
            format!("unknown instruction {}{hint}", quoted(mnemonic)),
        )
    }

    /// Notes what can follow a node. Inside a word nothing is noted, so errors point at words.
    pub(super) fn note_progress(&mut self, id: usize, at: usize, is_outermost: bool) {
        let trie = self.trie;
        let is_table = (trie.table(0)..trie.table(trie.grammar.tables.len())).contains(&id);
        if self.joins(at, at) || is_table || at == self.start {
            return;
        }
        let node = &trie.nodes[id];
        let mut expected = Vec::new();
        for &(byte, after) in &node.bytes {
            let mut words = Vec::new();
            if is_word(byte) || SIGILS.contains(&byte) {
                trie.words(&mut vec![after as usize], &mut vec![byte], &mut words);
            } else {
                words.push(vec![byte]);
            }
            // A longer mnemonic is no help after a complete one.
            if !(is_word(byte) && is_word(self.text[at - 1])) {
                expected.extend(words.iter().map(|word| quoted(word)));
            }
        }
        expected.extend(node.edges.iter().filter_map(|edge| trie.describe(edge.0)));
        if is_outermost && !node.ends.is_empty() {
            expected.push("the end of the line".into());
        }
        self.note_expected(at, expected);
    }

    pub(super) fn note_expected(&mut self, at: usize, expected: impl IntoIterator<Item = String>) {
        let at = self.cursor(at).start();
        let Some(progress) = self.progress.as_mut().filter(|it| it.at <= at) else {
            return;
        };
        let mut expected = expected.into_iter().peekable();
        if expected.peek().is_some() && std::mem::replace(&mut progress.at, at) < at {
            progress.expected.clear();
        }
        progress.expected.extend(expected);
    }

    /// Notes an error in what starts at `start`, unless nothing of that could be read.
    pub(super) fn note_fault(&mut self, start: usize, fault: Fault) {
        if let Some(progress) = &mut self.progress
            && (fault.at > start || self.text.get(start).is_some_and(u8::is_ascii_digit))
            && progress.fault.as_ref().is_none_or(|it| it.at < fault.at)
        {
            progress.fault = Some(fault);
        }
    }
}

impl Trie {
    fn describe(&self, edge: Edge) -> Option<String> {
        Some(match edge {
            Edge::Token(Token::Number | Token::Digits(_)) => NUMBER.into(),
            Edge::Token(Token::Target | Token::Label) => "a label".into(),
            Edge::Token(Token::Name(table)) => {
                let table = &self.grammar.tables[table];
                let names = table.members.iter().map(|member| member.0);
                let names = Vec::from_iter(names.filter(|name| !name.is_empty()).take(4));
                let more = if table.members.len() > 4 { ", ..." } else { "" };
                format!("a name from `{}` ({}{more})", table.name, names.join(", "))
            }
            _ => return None,
        })
    }

    /// Adds the words that go on from `word` at the last of `nodes`. The others are where to go on
    /// when a name or an operand ends.
    fn words(&self, nodes: &mut Vec<usize>, word: &mut Vec<u8>, all: &mut Vec<Vec<u8>>) {
        let Some(id) = nodes.pop() else {
            return all.push(word.clone());
        };
        let (node, depth) = (&self.nodes[id], nodes.len());
        let mut follow = |next: &[usize], byte: Option<u8>, all: &mut Vec<Vec<u8>>| {
            if all.len() < MOST_WORDS {
                nodes.extend(next);
                word.extend(byte);
                self.words(nodes, word, all);
                word.truncate(word.len() - usize::from(byte.is_some()));
                nodes.truncate(depth);
            }
        };
        let mut may_end = node.bytes.iter().any(|edge| !is_word(edge.0));
        for &(byte, after) in node.bytes.iter().filter(|edge| is_word(edge.0)) {
            follow(&[after as usize], Some(byte), all);
        }
        for &(edge, after) in &node.edges {
            match edge {
                Edge::Token(Token::Name(table)) => {
                    follow(&[after as usize, self.table(table)], None, all)
                }
                Edge::Token(Token::Operand(rule)) => {
                    follow(&[after as usize, self.rule(rule)], None, all)
                }
                _ => may_end = true,
            }
        }
        if !node.ends.is_empty() {
            follow(&[], None, all);
        }
        if may_end {
            all.push(word.clone());
        }
        nodes.push(id);
    }
}

/// `a, b or c`.
fn list(alternatives: BTreeSet<String>) -> String {
    let takes_number = alternatives.contains(NUMBER);
    let mut alternatives = Vec::from_iter(alternatives);
    alternatives.retain(|it| !(takes_number && it.trim_matches('`').parse::<u64>().is_ok()));
    if alternatives.len() > MOST_EXPECTED {
        // Quoted words come first, and say less than descriptions do.
        alternatives.drain(..alternatives.len() - MOST_EXPECTED);
        alternatives.push("the like".into());
    }
    match alternatives.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => alternatives.concat(),
    }
}
