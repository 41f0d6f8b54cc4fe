//! Errors and warnings as plain data, so that the front end and the passes report alike.

use crate::Span;

/// Something to tell the author of a specification.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Whether it stops compilation.
    pub severity: Severity,
    /// What is wrong, in one line without a full stop.
    pub message: String,
    /// The places concerned.
    pub labels: Vec<Label>,
    /// Suggestions and background.
    pub help: Vec<String>,
}

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Severity {
    Error,
    Warning,
}

/// A place that a [`Diagnostic`] points at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The text to underline.
    pub span: Span,
    /// What to write beside it, which may be empty.
    pub text: String,
    /// Whether the fault is here, not just explained from here.
    pub is_primary: bool,
}

impl Diagnostic {
    /// An error without a position.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            labels: Vec::new(),
            help: Vec::new(),
        }
    }

    /// A warning without a position.
    pub fn warning(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(message)
        }
    }

    /// Points at the fault.
    pub fn at(self, span: Span, label: impl Into<String>) -> Self {
        self.label(span, label.into(), true)
    }

    /// Points at a related place.
    pub fn also(self, span: Span, label: impl Into<String>) -> Self {
        self.label(span, label.into(), false)
    }

    /// Adds a suggestion.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }

    /// Whether it stops compilation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    fn label(mut self, span: Span, text: String, is_primary: bool) -> Self {
        self.labels.push(Label {
            span,
            text,
            is_primary,
        });
        self
    }
}
