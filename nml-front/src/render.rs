//! Diagnostics as text, with the lines that they point at.

use std::ops::Range;

use codespan_reporting::diagnostic::{self as report, LabelStyle};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::{self, termcolor::Buffer};
use nml_ir::{Diagnostic, Severity, SourceFile, Span};

/// Shows `diagnostics`, whose spans index `files`, with ANSI colours if `color` is set.
pub fn render(diagnostics: &[Diagnostic], files: &[SourceFile], color: bool) -> String {
    let mut sources = SimpleFiles::new();
    for file in files {
        sources.add(shown_path(file), &file.text);
    }
    let config = term::Config {
        chars: term::Chars::ascii(),
        ..term::Config::default()
    };
    let mut buffer = if color {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    for diagnostic in diagnostics {
        term::emit_to_write_style(&mut buffer, &config, &sources, &convert(diagnostic, files))
            .expect("every label lies in a file, and a buffer takes any text");
    }
    String::from_utf8_lossy(buffer.as_slice()).into_owned()
}

fn convert(diagnostic: &Diagnostic, files: &[SourceFile]) -> report::Diagnostic<usize> {
    let severity = match diagnostic.severity {
        Severity::Error => report::Severity::Error,
        Severity::Warning => report::Severity::Warning,
    };
    let mut labels = Vec::new();
    let mut notes = Vec::new();
    for label in &diagnostic.labels {
        let Span {
            file,
            start,
            end,
            line,
        } = label.span;
        let range = start as usize..end as usize;
        // Predeclared names have an empty span, which is no place to point at.
        let is_real = |source: &&SourceFile| line > 0 && source.text.get(range.clone()).is_some();
        let Some(source) = files.get(file as usize).filter(is_real) else {
            continue;
        };
        if has_long_line(&source.text, range.clone()) {
            notes.push(format!(
                "at {}:{line}, which is too long to show",
                shown_path(source)
            ));
            continue;
        }
        let style = if label.is_primary {
            LabelStyle::Primary
        } else {
            LabelStyle::Secondary
        };
        labels.push(report::Label::new(style, file as usize, range).with_message(&label.text));
    }
    notes.extend(diagnostic.help.iter().map(|text| format!("help: {text}")));
    report::Diagnostic::new(severity)
        .with_message(&diagnostic.message)
        .with_labels(labels)
        .with_notes(notes)
}

fn shown_path(file: &SourceFile) -> String {
    file.path
        .as_ref()
        .map_or_else(|| file.name.clone(), |path| path.display().to_string())
}

/// Whether the range touches a line that would flood the terminal.
fn has_long_line(text: &str, range: Range<usize>) -> bool {
    const LONGEST_SHOWN: usize = 1000;
    let start = text[..range.start].rfind('\n').unwrap_or(0);
    let end = text[range.end..]
        .find('\n')
        .map_or(text.len(), |rest| range.end + rest);
    text[start..end]
        .lines()
        .any(|line| line.len() > LONGEST_SHOWN)
}
