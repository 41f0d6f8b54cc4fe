//! The nML front end: text to checked IR.

mod render;

use std::io;
use std::path::{Path, PathBuf};

pub use nml_ir::{Diagnostic, SourceFile, Spec};
pub use render::render;

/// What the command line can say about reading a specification.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Macros with their text. A later one replaces an earlier one of the same name.
    pub defines: Vec<(String, String)>,
    /// Folders to search for included files.
    pub include_dirs: Vec<PathBuf>,
    /// A `revisions.xml` file, and the revision to pick from it.
    pub revision: Option<(PathBuf, String)>,
}

/// The outcome of checking a specification.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The specification, unless there is an error.
    pub spec: Option<Spec>,
    /// The files that were read, which the diagnostics point into.
    pub files: Vec<SourceFile>,
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
}

/// Why there was no specification to check.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum InputError {
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
}

/// Checks the specification whose root file is `root`.
pub fn check(root: &Path, options: &Options) -> Result<Checked, InputError> {
    let text = std::fs::read_to_string(root).map_err(|error| InputError::Unreadable {
        path: root.into(),
        error,
    })?;
    Ok(check_text(&root.to_string_lossy(), &text, options))
}

/// Checks a specification given as text. Diagnostics call it `name`.
pub fn check_text(_name: &str, _text: &str, _options: &Options) -> Checked {
    Checked {
        spec: None,
        files: Vec::new(),
        diagnostics: vec![Diagnostic::error("the parser is not written yet")],
    }
}
