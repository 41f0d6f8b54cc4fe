//! Splits text into tokens.

use std::rc::Rc;

use logos::{FilterResult, Lexer, Logos};
use nml_ir::{Diagnostic, Span};

use crate::limits;
use crate::report::error;
use crate::sources::count_lines;

/// The kinds of token. Built-in functions, types and attributes are plain names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\n\f]+")]
#[rustfmt::skip]
pub enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    /// Anything that starts with a digit, so that a bad number is one token.
    #[regex("[0-9][A-Za-z0-9_]*")] Number,
    #[regex(r#""[^"\n]*""#)] String,
    #[regex(r#""[^"\n]*"#)] UnclosedString,
    #[token("//", line_comment)] Doc,
    #[token("/*", block_comment)] UnclosedComment,
    #[regex("#[A-Za-z_][A-Za-z0-9_]*")] Directive,
    #[token("@rev")] Rev,

    #[token("alias")] Alias,
    #[token("elif")] Elif,
    #[token("else")] Else,
    #[token("endif")] Endif,
    #[token("enum")] Enum,
    #[token("function")] Function,
    #[token("if")] If,
    #[token("internal")] Internal,
    #[token("label")] Label,
    #[token("let")] Let,
    #[token("mem")] Mem,
    #[token("mode")] Mode,
    #[token("op")] Op,
    #[token("pseudo")] Pseudo,
    #[token("reg")] Reg,
    #[token("return")] Return,
    #[token("shared")] Shared,
    #[token("struct")] Struct,
    #[token("then")] Then,
    #[token("type")] Type,
    #[token("var")] Var,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token("::")] Concat,
    #[token(".")] Dot,
    #[token("..")] Range,
    #[token("->")] Arrow,
    #[token("=")] Assign,
    #[token("|=")] Extend,
    #[token("||")] OrElse,
    #[token("&&")] AndAlso,
    #[token("|")] Or,
    #[token("^")] Xor,
    #[token("&")] And,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("<")] Less,
    #[token("<=")] LessOrEqual,
    #[token(">")] Greater,
    #[token("<<")] ShiftLeft,
    #[token("<<<")] RotateLeft,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("**")] Power,
    #[token("~")] Tilde,
    #[token("!")] Bang,

    // The slice pass makes these from `<`, `>` and `=`.
    OpenSlice, CloseSlice, GreaterOrEqual, ShiftRight, RotateRight,
    // The keyword pass makes these from names.
    Boundary, Cold, Config, Context, Defer, Do, Endfor, Exception, Field, For, In, Layout, On,
    Padding, Raise, Spare, Times,
    /// The `(` after `enum Name: card`, as opposed to the one before the members.
    OpenWidth,
    /// A `|` between the spellings of a `syntax`, which unlike operands may be a bare `if`.
    NextSpelling,
    /// A character that starts no token.
    Stray,
}

/// A token with its text and position.
#[derive(Clone, Debug)]
pub struct Lexeme {
    pub token: Token,
    pub text: Rc<str>,
    pub span: Span,
    /// Whether no space lies between it and the token before.
    pub is_attached: bool,
    /// Its key in the [`Marks`](super::marks::Marks), once those are extracted.
    pub number: usize,
}

impl Lexeme {
    /// Whether it is a name or a keyword.
    pub fn is_word(&self) -> bool {
        self.text
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// The text between the quotes of a string.
    pub fn unquoted(&self) -> &str {
        self.text.trim_matches('"')
    }

    /// What is wrong with it, if it is no proper token.
    pub fn fault(&self) -> Option<Diagnostic> {
        let span = self.span;
        Some(match self.token {
            Token::UnclosedComment => {
                error(span, "this comment is never closed").help("end it with `*/`")
            }
            Token::UnclosedString => {
                error(span, "this string is never closed").help("end it with `\"` on the same line")
            }
            Token::Stray => {
                let character = self.text.chars().next().unwrap_or_default();
                match character {
                    '!'..='~' => error(span, format!("unexpected character `{character}`")),
                    _ => error(
                        span,
                        format!("unexpected character U+{:04X}", u32::from(character)),
                    )
                    .help("outside comments and strings, only ASCII is allowed; retype it"),
                }
            }
            _ if self.text.len() > limits::TOKEN_BYTES.most => limits::TOKEN_BYTES.error_at(span),
            _ => return None,
        })
    }
}

/// The kind of the token at `position`, if there is one.
pub fn token_at(lexemes: &[Lexeme], position: usize) -> Option<Token> {
    lexemes.get(position).map(|lexeme| lexeme.token)
}

/// The tokens of the file with this number and text.
pub fn lex(file: u32, text: &str) -> impl Iterator<Item = Lexeme> {
    let (mut line, mut previous_end) = (1, 0);
    Token::lexer(text).spanned().map(move |(token, range)| {
        line += count_lines(&text[previous_end..range.start]);
        let is_attached = previous_end == range.start;
        previous_end = range.end;
        let token = token.unwrap_or(Token::Stray);
        let end = match token {
            Token::UnclosedComment => range.start + "/*".len(),
            _ => range.end,
        };
        Lexeme {
            token,
            text: text[range.start..end].into(),
            span: Span {
                file,
                start: range.start as u32,
                end: end as u32,
                line,
            },
            is_attached,
            number: 0,
        }
    })
}

/// Skips a comment, unless it starts with exactly three slashes.
fn line_comment(lexer: &mut Lexer<'_, Token>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
    if rest.starts_with('/') && !rest.starts_with("//") {
        FilterResult::Emit(())
    } else {
        FilterResult::Skip
    }
}

/// Skips a comment, unless it has no end.
fn block_comment(lexer: &mut Lexer<'_, Token>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    match rest.find("*/") {
        Some(end) => {
            lexer.bump(end + "*/".len());
            FilterResult::Skip
        }
        None => {
            lexer.bump(rest.len());
            FilterResult::Emit(())
        }
    }
}
