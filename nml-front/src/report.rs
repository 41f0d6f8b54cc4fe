//! Collects diagnostics, and helps to word them.

use nml_ir::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::limits;

/// Stands for an error that is already in the [`Report`], so that no other follows from it.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

/// The result of a step that reports its own errors.
pub type Fallible<T> = Result<T, Reported>;

/// The diagnostics so far.
#[derive(Default)]
pub struct Report {
    /// The warnings about declarations that nothing uses.
    pub unused: Vec<Diagnostic>,
    diagnostics: Vec<Diagnostic>,
    /// Text that is read twice, such as the body of a generic, reports each fault once.
    seen: FxHashSet<(String, Option<Span>)>,
    errors: usize,
    is_closed: bool,
}

impl Report {
    pub fn add(&mut self, diagnostic: Diagnostic) -> Reported {
        let warnings = self.diagnostics.len() - self.errors;
        let place = diagnostic.labels.first().map(|label| label.span);
        if self.is_closed
            || (!diagnostic.is_error() && warnings == limits::DIAGNOSTICS.most)
            || !self.seen.insert((diagnostic.message.clone(), place))
        {
            return Reported;
        }
        self.errors += usize::from(diagnostic.is_error());
        self.diagnostics.push(diagnostic);
        if self.errors == limits::DIAGNOSTICS.most {
            self.add(limits::DIAGNOSTICS.error());
            self.close();
        }
        Reported
    }

    /// Takes no more diagnostics, after an error that makes further work pointless.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Fails if there is an error so far.
    pub fn status(&self) -> Fallible<()> {
        if self.errors == 0 {
            Ok(())
        } else {
            Err(Reported)
        }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}

/// An error that points at one place.
pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(message).at(span, "")
}

/// The candidate of which `name` is most likely a misspelling.
pub fn closest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    // A comparison takes a step for each pair of characters.
    const MOST_STEPS: usize = 1 << 21;
    let tolerance = (name.len() / 3).min(3);
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .take(MOST_STEPS / (name.len() + 1).pow(2))
        .map(|candidate| {
            (
                strsim::osa_distance(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Adds "did you mean" to a diagnostic about `name`, if a candidate is close to it.
pub fn suggest<'c>(
    diagnostic: Diagnostic,
    name: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Diagnostic {
    match closest(name, candidates) {
        Some(candidate) => diagnostic.help(format!("did you mean `{candidate}`?")),
        None => diagnostic,
    }
}

/// A number with its noun, such as "1 bit" or "8 bits".
pub fn count(number: impl Into<u128>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
