//! Doc comments and `@rev`, which belong to the token after them and so stay out of the grammar.

use std::collections::BTreeMap;

use nml_ir::Span;

use super::ast::join;
use super::lexer::{Lexeme, Token};
use crate::report::{Report, error};
use crate::revisions::ActiveRevisions;

/// What stood before tokens, by the number of each token.
#[derive(Default)]
pub struct Marks {
    docs: BTreeMap<usize, String>,
    /// Where each `@rev` stood, and whether its revision is active.
    revisions: BTreeMap<usize, (Span, bool)>,
}

impl Marks {
    /// Moves the marks out of the tokens.
    pub fn extract(
        lexemes: &mut Vec<Lexeme>,
        active: &ActiveRevisions,
        report: &mut Report,
    ) -> Self {
        let mut marks = Self::default();
        let mut kept = Vec::with_capacity(lexemes.len());
        let mut rest = std::mem::take(lexemes).into_iter();
        while let Some(lexeme) = rest.next() {
            match (lexeme.token, rest.as_slice()) {
                (Token::Doc, _) => {
                    let line = &lexeme.text["///".len()..];
                    let doc = marks.docs.entry(kept.len()).or_default();
                    doc.push_str(line.strip_prefix(' ').unwrap_or(line).trim_end());
                    doc.push('\n');
                }
                (Token::Rev, [open, name, close, ..])
                    if (open.token, close.token) == (Token::OpenParen, Token::CloseParen)
                        && name.is_word() =>
                {
                    let span = join(lexeme.span, close.span);
                    let (_, is_active) = marks.revisions.entry(kept.len()).or_insert((span, true));
                    *is_active &= active.contains(&*name.text);
                    rest.nth(2);
                }
                (Token::Rev, _) => {
                    report.add(error(lexeme.span, "`@rev` needs one name in parentheses"));
                }
                _ => kept.push(Lexeme {
                    number: kept.len(),
                    ..lexeme
                }),
            }
        }
        *lexemes = kept;
        marks
    }

    pub fn take_doc(&mut self, lexeme: &Lexeme) -> String {
        let doc = self.docs.remove(&lexeme.number).unwrap_or_default();
        doc.trim_matches('\n').into()
    }

    /// Whether what starts at this token is kept.
    pub fn take_is_active(&mut self, lexeme: &Lexeme) -> bool {
        self.revisions
            .remove(&lexeme.number)
            .is_none_or(|(_, is_active)| is_active)
    }

    /// Where an `@rev` stands before something that cannot have one.
    pub fn misplaced_revisions(&self) -> impl Iterator<Item = Span> {
        self.revisions.values().map(|&(span, _)| span)
    }
}
