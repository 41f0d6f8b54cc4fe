//! Runs the token passes and the generated parser, and words what the parser refuses.

use std::rc::Rc;

use lalrpop_util::{ParseError, lalrpop_mod};
use nml_ir::{Diagnostic, Span};
use num_bigint::BigInt;

use super::ast::{Declaration, DeclarationKind, ExprKind, Name, join};
use super::keywords::{declaration_starts, mark_enum_width, mark_keywords, mark_spellings};
use super::lexer::{Lexeme, Token};
use super::marks::Marks;
use super::slices::mark_slices;
use crate::report::{Fallible, Report, error, suggest};
use crate::revisions::ActiveRevisions;

lalrpop_mod!(
    #[allow(clippy::all, unused_lifetimes)]
    grammar,
    "/syntax/grammar.rs"
);

/// The words that can start a declaration.
const HEADS: [&str; 20] = [
    "let",
    "type",
    "struct",
    "enum",
    "config",
    "shared",
    "context",
    "mem",
    "reg",
    "var",
    "cold",
    "function",
    "on",
    "exception",
    "layout",
    "label",
    "mode",
    "pseudo",
    "internal",
    "op",
];

/// Parses every declaration, and reports the first syntax error in each.
pub fn parse(
    mut lexemes: Vec<Lexeme>,
    active: &ActiveRevisions,
    report: &mut Report,
) -> Fallible<Vec<Declaration>> {
    let mut marks = Marks::extract(&mut lexemes, active, report);
    report.status()?;
    mark_keywords(&mut lexemes);
    let mut lexemes = mark_slices(lexemes);
    let starts = declaration_starts(&lexemes);
    let ends = starts.iter().copied().skip(1).chain([lexemes.len()]);

    let mut declarations = Vec::new();
    let mut follows_error = false;
    for (start, end) in starts.iter().copied().zip(ends) {
        mark_enum_width(&mut lexemes[start..end]);
        mark_spellings(&mut lexemes[start..end]);
        let lexemes = &lexemes[start..end];
        match (Context {
            lexemes,
            marks: &mut marks,
            report,
        })
        .declaration()
        {
            Ok(declaration) => {
                declarations.push(declaration);
                follows_error = false;
            }
            // After unbalanced braces, the locals of a block look like declarations.
            Err(_) if follows_error && is_local(lexemes) => {}
            Err(fault) => {
                report.add(fault);
                follows_error = true;
            }
        }
        if report.is_closed() {
            break;
        }
    }
    report.status()?;
    for span in marks.misplaced_revisions() {
        report.add(error(
            span,
            "`@rev` must stand before a declaration, an attribute or an alternative",
        ));
    }
    report.status()?;
    share_attributes(&mut declarations);
    Ok(declarations)
}

fn is_local(lexemes: &[Lexeme]) -> bool {
    matches!(lexemes[0].token, Token::Let | Token::Var)
        && lexemes
            .iter()
            .any(|lexeme| lexeme.token == Token::CloseBrace)
}

/// Gives the attributes after several headers in a row to each of them.
fn share_attributes(declarations: &mut [Declaration]) {
    let mut following = None;
    for declaration in declarations.iter_mut().rev() {
        following = match &mut declaration.kind {
            DeclarationKind::AndRule(head, rule) if !head.is_mode => {
                if let Some(attributes) = following.filter(|_| rule.attributes.is_empty()) {
                    rule.attributes = attributes;
                }
                Some(Rc::clone(&rule.attributes))
            }
            _ => None,
        };
    }
}

/// The tokens of one declaration, for the grammar's actions.
pub struct Context<'a> {
    lexemes: &'a [Lexeme],
    marks: &'a mut Marks,
    report: &'a mut Report,
}

impl Context<'_> {
    fn declaration(&mut self) -> Result<Declaration, Diagnostic> {
        let lexemes = self.lexemes;
        let tokens = lexemes
            .iter()
            .enumerate()
            .map(|(at, lexeme)| (at, lexeme.token, at + 1));
        match grammar::DeclarationParser::new().parse(self, tokens) {
            Ok((name, kind)) => Ok(Declaration {
                name,
                kind,
                doc: self.marks.take_doc(&lexemes[0]),
                is_active: self.marks.take_is_active(&lexemes[0]),
            }),
            Err(ParseError::UnrecognizedToken {
                token: (at, ..),
                expected,
            }) => Err(syntax_error(lexemes, at, &expected)),
            Err(ParseError::UnrecognizedEof { expected, .. }) => {
                Err(syntax_error(lexemes, lexemes.len(), &expected))
            }
            Err(ParseError::ExtraToken { token: (at, ..) }) => Err(syntax_error(lexemes, at, &[])),
            Err(ParseError::InvalidToken { .. } | ParseError::User { .. }) => {
                unreachable!("the tokens and the actions cannot fail")
            }
        }
    }

    /// The span of the tokens from `start` up to `end`.
    pub fn span(&self, start: usize, end: usize) -> Span {
        join(self.lexemes[start].span, self.lexemes[end - 1].span)
    }

    pub fn name(&self, at: usize) -> Name {
        let Lexeme { text, span, .. } = &self.lexemes[at];
        Name {
            text: text.clone(),
            span: *span,
        }
    }

    /// The doc comment before the token `at`.
    pub fn doc(&mut self, at: usize) -> String {
        self.marks.take_doc(&self.lexemes[at])
    }

    /// The text that a string stands for.
    pub fn quoted_name(&self, at: usize) -> Name {
        let lexeme = &self.lexemes[at];
        let parts = lexeme.unquoted().split(r"\\");
        let parts: Vec<_> = parts
            .map(|part| part.replace(r"\n", "\n").replace(r"\t", "\t"))
            .collect();
        Name {
            text: parts.join(r"\").into(),
            span: lexeme.span,
        }
    }

    pub fn number(&mut self, at: usize) -> ExprKind {
        let Lexeme { text, span, .. } = &self.lexemes[at];
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16_u32),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ => (&**text, 10),
        };
        let digits = digits.replace('_', "");
        let value = BigInt::parse_bytes(digits.as_bytes(), radix).unwrap_or_else(|| {
            let fault = error(*span, format!("`{text}` is not a number"));
            self.report
                .add(fault.help("numbers are written as `12`, `0xc` or `0b1100`"));
            BigInt::ZERO
        });
        let width = radix
            .is_power_of_two()
            .then(|| digits.len() * radix.ilog2() as usize);
        ExprKind::Number(value, width)
    }

    /// Appends the item that starts at the token `at`, unless an `@rev` drops it.
    pub fn append_if_active<T>(&mut self, mut all: Vec<T>, at: usize, item: T) -> Vec<T> {
        all.extend(self.marks.take_is_active(&self.lexemes[at]).then_some(item));
        all
    }
}

/// Describes the token at `at`, or the end, where the parser expected these terminals.
fn syntax_error(lexemes: &[Lexeme], at: usize, expected: &[String]) -> Diagnostic {
    let expected: Vec<_> = expected.iter().map(|name| name.trim_matches('"')).collect();
    let found = lexemes.get(at);
    let previous = &lexemes[at.saturating_sub(1)];
    let starts_line = |lexeme: &Lexeme, before: &Lexeme| {
        (lexeme.span.file, lexeme.span.line) != (before.span.file, before.span.line)
    };

    let ends_statement = found.is_none_or(|found| {
        starts_line(found, previous)
            || matches!(
                found.token,
                Token::CloseBrace | Token::Elif | Token::Else | Token::Endif | Token::Endfor
            )
    });
    if expected.contains(&";") && ends_statement {
        return error(
            previous.span,
            format!("expected `;` after `{}`", previous.text),
        );
    }
    let wanted = if at == 0 {
        "a declaration".into()
    } else {
        describe_expected(&expected)
    };
    let Some(found) = found else {
        return error(
            previous.span,
            format!("expected {wanted} after `{}`", previous.text),
        );
    };
    // A misspelt keyword is a name, which passes for the start of an attribute.
    if at > 0 && expected == ["(", "="] && previous.token == Token::Name && found.is_word() {
        let message = format!(
            "expected a declaration or an attribute, found `{previous}`",
            previous = previous.text
        );
        return suggest(error(previous.span, message), &previous.text, HEADS);
    }

    let fault = error(
        found.span,
        format!("expected {wanted}, found `{}`", found.text),
    );
    let expects = |terminal| expected.contains(&terminal);
    match found.token {
        Token::Name if at == 0 || expected.is_empty() => suggest(fault, &found.text, HEADS),
        Token::Name => suggest(fault, &found.text, expected.iter().copied()),
        Token::If if expects("(") && expects("a number") => {
            fault.help("as an operand, an `if` needs parentheses")
        }
        Token::Assign if expects("then") => fault.help("write `==` to compare"),
        Token::Endif if expects("else") => fault.help("an `if` that gives a value needs an `else`"),
        Token::CloseBrace if expects("endif") => {
            fault.help("each `if` ends with `endif;`, and `elif` continues one")
        }
        Token::CloseBrace if at > 0 && previous.token == Token::CloseBrace && !expects("}") => {
            fault.help("there is one `}` too many")
        }
        Token::Semicolon
            if !lexemes[..at]
                .iter()
                .any(|lexeme| lexeme.token == Token::OpenBrace) =>
        {
            fault.help("only statements end in `;`")
        }
        _ if found.is_word() && expects("a name") && !expects("endif") && !expects("}") => fault
            .help(format!(
                "`{}` is a keyword, and so cannot be a name",
                found.text
            )),
        _ => fault,
    }
}

/// Sums up terminals, leaving out those that merely continue an expression.
fn describe_expected(expected: &[&str]) -> String {
    const OPERAND_STARTS: [&str; 10] = [
        "a name", "a number", "a string", "(", "{", "+", "-", "~", "!", "if",
    ];
    const STATEMENT_STARTS: [&str; 6] = ["let", "var", "for", "return", "raise", "defer"];
    const CONTINUATIONS: [&str; 26] = [
        "(", "[", ".", "slice<", "::", "||", "&&", "|", "^", "&", "==", "!=", "<", "<=", ">", ">=",
        "<<", ">>", "<<<", ">>>", "+", "-", "*", "/", "%", "**",
    ];
    let mut rest = expected.to_vec();
    let mut parts = Vec::new();
    if rest.contains(&"a number") {
        let is_statement = rest.contains(&"return");
        parts.push(
            if is_statement {
                "a statement"
            } else {
                "an expression"
            }
            .to_owned(),
        );
        rest.retain(|name| !OPERAND_STARTS.contains(name) && !STATEMENT_STARTS.contains(name));
    } else if rest.contains(&"slice<") {
        rest.retain(|name| !CONTINUATIONS.contains(name));
    }
    parts.extend(
        rest.iter()
            .filter(|&&name| !matches!(name, "width(" | "spelling|"))
            .map(|name| match *name {
                "slice>" => "`>`".into(),
                _ if name.starts_with("a ") => (*name).to_owned(),
                _ => format!("`{name}`"),
            }),
    );
    match parts.split_last() {
        None => "a declaration".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}
