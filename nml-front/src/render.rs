//! Diagnostics as text, with the lines that they point at.

use codespan_reporting::diagnostic::{self as report, LabelStyle};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::{self, termcolor::Buffer};
use nml_ir::{Diagnostic, Severity, SourceFile};

/// Shows `diagnostics`, whose spans index `files`, with ANSI colours if `color` is set.
pub fn render(diagnostics: &[Diagnostic], files: &[SourceFile], color: bool) -> String {
    let mut sources = SimpleFiles::new();
    for file in files {
        let path = file.path.as_ref().map(|path| path.display().to_string());
        sources.add(path.unwrap_or_else(|| file.name.clone()), &file.text);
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
    let labels = diagnostic.labels.iter().filter_map(|label| {
        let file = label.span.file as usize;
        let range = label.span.start as usize..label.span.end as usize;
        // Predeclared names have an empty span, which is no place to point at.
        files.get(file)?.text.get(range.clone())?;
        let style = if label.is_primary {
            LabelStyle::Primary
        } else {
            LabelStyle::Secondary
        };
        (label.span.line > 0)
            .then(|| report::Label::new(style, file, range).with_message(&label.text))
    });
    report::Diagnostic::new(severity)
        .with_message(&diagnostic.message)
        .with_labels_iter(labels)
        .with_notes_iter(diagnostic.help.iter().map(|text| format!("help: {text}")))
}
