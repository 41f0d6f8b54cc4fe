//! Carries out directives and expands macros, on tokens.

use std::rc::Rc;

use nml_ir::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Lexeme, Token, lex};
use crate::check::FACTS;
use crate::limits::{self, Limit};
use crate::report::{Fallible, Report, error, suggest};
use crate::revisions::ActiveRevisions;
use crate::sources::Sources;

const DIRECTIVES: [&str; 9] = [
    "include", "define", "undef", "ifdef", "ifndef", "if", "else", "endif", "error",
];

/// The tokens of the root file and of all that it includes.
pub fn preprocess(
    sources: &mut Sources<'_>,
    defines: &[(String, String)],
    revisions: &ActiveRevisions,
    report: &mut Report,
) -> Fallible<Vec<Lexeme>> {
    let revisions = revisions.iter().map(|name| (name.as_str(), ""));
    let macros = revisions
        .chain(defines.iter().map(|(name, text)| (&**name, &**text)))
        .map(|(name, text)| (name.into(), lex(0, text).collect()));
    let mut preprocessor = Preprocessor {
        sources,
        report,
        macros: macros.collect(),
        used: FACTS.map(Rc::from).into_iter().collect(),
        lexed: FxHashMap::default(),
        output: Vec::new(),
        tokens_read: 0,
        includes: 0,
    };
    preprocessor.file(0, 0)?;
    preprocessor.report.status()?;
    let Preprocessor { used, output, .. } = preprocessor;
    for (name, _) in defines.iter().filter(|(name, _)| !used.contains(&**name)) {
        let warning = Diagnostic::warning(format!(
            "`-D {name}` has no effect, as nothing uses that macro"
        ));
        report.add(suggest(warning, name, used.iter().map(|it| &**it)));
    }
    Ok(output)
}

/// Its methods fail only on an error after which the rest of the text makes no sense.
struct Preprocessor<'a, 'o> {
    sources: &'a mut Sources<'o>,
    report: &'a mut Report,
    macros: FxHashMap<Rc<str>, Rc<[Lexeme]>>,
    /// The macros that were tested or expanded.
    used: FxHashSet<Rc<str>>,
    lexed: FxHashMap<u32, Rc<[Lexeme]>>,
    output: Vec<Lexeme>,
    tokens_read: usize,
    includes: usize,
}

/// An `#if`, `#ifdef` or `#ifndef` whose `#endif` is still to come.
struct Conditional {
    span: Span,
    /// Whether the text around it is kept.
    is_reached: bool,
    /// Whether the current branch is the chosen one.
    is_chosen: bool,
    has_else: bool,
}

/// A directive, and the tokens after it that are not yet read.
struct Directive<'l, 'r> {
    head: &'l Lexeme,
    rest: &'r mut &'l [Lexeme],
}

impl<'l> Directive<'l, '_> {
    /// Takes the next token if it is on the directive's line and passes the test.
    fn take(&mut self, test: impl Fn(&Lexeme) -> bool) -> Option<&'l Lexeme> {
        let next = self.rest.first()?;
        let fits = next.span.line == self.head.span.line && next.token != Token::Doc && test(next);
        fits.then(|| self.rest.split_off_first())?
    }

    fn expect(
        &mut self,
        what: &str,
        test: impl Fn(&Lexeme) -> bool,
    ) -> Result<&'l Lexeme, Diagnostic> {
        let Lexeme { text, span, .. } = self.head;
        self.take(test)
            .ok_or_else(|| error(*span, format!("`{text}` needs {what}")))
    }

    fn name(&mut self) -> Result<&'l Rc<str>, Diagnostic> {
        Ok(&self.expect("the name of a macro", Lexeme::is_word)?.text)
    }

    fn string(&mut self, what: &str) -> Result<&'l Lexeme, Diagnostic> {
        self.expect(&format!("{what} in double quotes"), |next| {
            next.token == Token::String
        })
    }
}

impl Preprocessor<'_, '_> {
    fn file(&mut self, file: u32, depth: usize) -> Fallible<()> {
        let text = self.sources.text(file);
        let lex_file = || lex(file, text).take(limits::TOKENS.most + 1).collect();
        let lexemes = Rc::clone(self.lexed.entry(file).or_insert_with(lex_file));
        self.count_tokens(&lexemes, None)?;

        let mut open: Vec<Conditional> = Vec::new();
        let mut rest = &lexemes[..];
        while let Some(head) = rest.split_off_first() {
            let is_kept = open
                .last()
                .is_none_or(|last| last.is_reached && last.is_chosen);
            let mut directive = Directive {
                head,
                rest: &mut rest,
            };
            let outcome = match &*head.text {
                "#if" | "#ifdef" | "#ifndef" => {
                    let holds = if is_kept {
                        self.condition(&mut directive)
                    } else {
                        Ok(false)
                    };
                    open.push(Conditional {
                        span: head.span,
                        is_reached: is_kept && holds.is_ok(),
                        is_chosen: holds == Ok(true),
                        has_else: false,
                    });
                    holds.map(drop)
                }
                "#else" | "#endif" => end_branch(head, &mut open),
                // Skipping this one in silence would keep the wrong branch.
                "#elif" => Err(error(head.span, "there is no `#elif`")
                    .help("write `#else`, and a nested `#if` with its own `#endif`")),
                _ if !is_kept && head.token != Token::UnclosedComment => Ok(()),
                "#define" => self.define(&mut directive),
                "#undef" => directive.name().map(|name| drop(self.macros.remove(name))),
                "#error" => {
                    let text = directive.string("a message");
                    let stop = text.map(|text| error(head.span, text.unquoted()));
                    return Err(self.report.add(stop.unwrap_or_else(|fault| fault)));
                }
                "#include" => Ok(self.include(&mut directive, depth)?),
                _ => Ok(self.emit(head, head.span, 0)?),
            };
            if let Err(fault) = outcome {
                self.report.add(fault);
            }
        }
        for conditional in open {
            self.report.add(error(
                conditional.span,
                "this conditional has no `#endif` in its file",
            ));
        }
        Ok(())
    }

    fn condition(&mut self, directive: &mut Directive<'_, '_>) -> Result<bool, Diagnostic> {
        let name = directive.name()?;
        self.used.insert(name.clone());
        let body = self.macros.get(name);
        if &*directive.head.text != "#if" {
            return Ok(body.is_some() == (&*directive.head.text == "#ifdef"));
        }
        let form = "the form `#if NAME == text` or `#if NAME != text`";
        let test = directive.expect(form, |next| {
            matches!(next.token, Token::Equal | Token::NotEqual)
        })?;
        let wanted = directive.expect(form, |next| {
            next.is_word() || matches!(next.token, Token::Number | Token::String)
        })?;
        if let Some(extra) =
            directive.take(|next| matches!(next.token, Token::AndAlso | Token::OrElse))
        {
            return Err(
                error(extra.span, "`#if` takes one comparison").help("nest one `#if` in another")
            );
        }
        let is_equal =
            matches!(body.map(|body| &body[..]), Some([only]) if only.text == wanted.text);
        Ok(is_equal == (test.token == Token::Equal))
    }

    fn define(&mut self, directive: &mut Directive<'_, '_>) -> Result<(), Diagnostic> {
        let name = directive.name()?;
        let body = std::iter::from_fn(|| directive.take(|_| true).cloned());
        self.macros.insert(name.clone(), body.collect());
        Ok(())
    }

    fn include(&mut self, directive: &mut Directive<'_, '_>, depth: usize) -> Fallible<()> {
        let name = directive
            .string("a file name")
            .map_err(|fault| self.report.add(fault))?;
        self.includes += 1;
        self.within(limits::INCLUDES, self.includes, name.span)?;
        if depth == limits::INCLUDE_DEPTH.most {
            let fault = limits::INCLUDE_DEPTH.error_at(name.span);
            return Err(self
                .report
                .add(fault.help("a file that includes itself needs an `#ifndef` guard")));
        }
        let file = self
            .sources
            .include(name.unquoted(), name.span, self.report)?;
        self.file(file, depth + 1)
    }

    /// Passes a token on, or the text of the macro that it names, as if it stood at `span`.
    fn emit(&mut self, lexeme: &Lexeme, span: Span, depth: usize) -> Fallible<()> {
        let lexeme = Lexeme {
            span,
            ..lexeme.clone()
        };
        if let Some(fault) = lexeme.fault() {
            self.report.add(fault);
            return if self.report.is_closed() {
                self.report.status()
            } else {
                Ok(())
            };
        }
        if lexeme.token != Token::Directive {
            self.output.push(lexeme);
            return Ok(());
        }
        let name = &lexeme.text[1..];
        self.used.insert(name.into());
        let Some(body) = self.macros.get(name).cloned() else {
            let fault = error(
                span,
                format!("`#{name}` is neither a directive nor a defined macro"),
            );
            let known = self.macros.keys().map(|name| &**name).chain(DIRECTIVES);
            let mut fault = suggest(fault, name, known);
            if fault.help.is_empty() {
                fault = fault.help(format!("define it with `#define`, or pass `-D {name}=..`"));
            }
            return Err(self.report.add(fault));
        };
        self.within(limits::MACRO_DEPTH, depth + 1, span)?;
        self.count_tokens(&body, Some(span))?;
        body.iter()
            .try_for_each(|part| self.emit(part, span, depth + 1))
    }

    /// Counts tokens before they are read. `origin` is where they are used, if not where they stand.
    fn count_tokens(&mut self, lexemes: &[Lexeme], origin: Option<Span>) -> Fallible<()> {
        // A long token costs as much as several, since each use of it is copied.
        let weights = lexemes.iter().map(|lexeme| 1 + lexeme.text.len() / 64);
        self.tokens_read += weights.sum::<usize>();
        match lexemes.last() {
            Some(last) => self.within(
                limits::TOKENS,
                self.tokens_read,
                origin.unwrap_or(last.span),
            ),
            None => Ok(()),
        }
    }

    fn within(&mut self, limit: Limit, amount: usize, span: Span) -> Fallible<()> {
        if amount > limit.most {
            return Err(self.report.add(limit.error_at(span)));
        }
        Ok(())
    }
}

/// Carries out `#else` or `#endif`.
fn end_branch(head: &Lexeme, open: &mut Vec<Conditional>) -> Result<(), Diagnostic> {
    let Some(last) = open.last_mut() else {
        return Err(error(
            head.span,
            format!("`{}` has no `#if` before it", head.text),
        ));
    };
    if &*head.text == "#endif" {
        open.pop();
    } else if last.has_else {
        return Err(
            error(head.span, "this is a second `#else`").also(last.span, "of this conditional")
        );
    } else {
        last.has_else = true;
        last.is_chosen = !last.is_chosen;
    }
    Ok(())
}
