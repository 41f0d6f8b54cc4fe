//! The nML front end: text to checked IR.
//!
//! ```
//! let options = nml_front::Options::default();
//! let checked = nml_front::check_text("tiny.nml", "reg R[card(8)]", &options);
//! assert!(checked.spec.is_some());
//! eprint!("{}", nml_front::render(&checked.diagnostics, &checked.files, false));
//! ```

mod check;
mod limits;
mod render;
mod report;
mod revisions;
mod sources;
mod syntax;

use std::path::{Path, PathBuf};
use std::{io, panic, thread};

pub use nml_ir::{Diagnostic, SourceFile, Spec};
pub use render::render;

use report::{Fallible, Report};
use sources::{RawFile, Sources};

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
    /// Warnings about unused declarations, other than those in files that ship with the compiler.
    pub unused: Vec<Diagnostic>,
}

/// Why there was no specification to check.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum InputError {
    #[error("cannot read {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
}

/// Checks the specification whose root file is `root`.
///
/// A bare name that is not on disk is looked up among the files that ship with the compiler.
pub fn check(root: &Path, options: &Options) -> Result<Checked, InputError> {
    let is_bare = root.parent() == Some(Path::new(""));
    let embedded = root.to_str().filter(|_| is_bare && !root.exists());
    match embedded.and_then(RawFile::embedded) {
        Some(file) => check_file(file, options),
        None => check_file(read(root)?, options),
    }
}

/// Checks a specification given as text. Diagnostics call it `name`.
pub fn check_text(name: &str, text: &str, options: &Options) -> Checked {
    check_file(RawFile::new(Path::new(name), text.into()), options)
        .unwrap_or_else(|error| Checked::failure(error.to_string()))
}

impl Checked {
    fn failure(message: String) -> Self {
        Self {
            spec: None,
            files: Vec::new(),
            diagnostics: vec![Diagnostic::error(message)],
            unused: Vec::new(),
        }
    }
}

fn read(path: &Path) -> Result<RawFile, InputError> {
    RawFile::read(path).map_err(|error| InputError::Unreadable {
        path: path.into(),
        error,
    })
}

fn check_file(root: RawFile, options: &Options) -> Result<Checked, InputError> {
    let revision = match &options.revision {
        Some((path, name)) => Some((read(path)?, name.as_str())),
        None => None,
    };
    let work = || {
        let mut sources = Sources::new(&options.include_dirs);
        let mut report = Report::default();
        let spec = compile(root, revision, options, &mut sources, &mut report);
        let files = sources.files;
        let mut unused = std::mem::take(&mut report.unused);
        unused.retain(|it| {
            it.labels
                .iter()
                .all(|it| files[it.span.file as usize].path.is_some())
        });
        Checked {
            spec: spec.ok().map(|spec| Spec {
                files: files.clone(),
                ..spec
            }),
            files,
            diagnostics: report.into_diagnostics(),
            unused,
        }
    };
    // On a thread of its own, how deeply text may nest does not depend on the caller's stack.
    let builder = thread::Builder::new().stack_size(limits::STACK_BYTES);
    Ok(thread::scope(|scope| {
        match builder.spawn_scoped(scope, work) {
            Ok(worker) => worker
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(error) => Checked::failure(format!("cannot start a thread: {error}")),
        }
    }))
}

/// The stages in order. Each runs only if those before it found no error.
fn compile(
    root: RawFile,
    revision: Option<(RawFile, &str)>,
    options: &Options,
    sources: &mut Sources<'_>,
    report: &mut Report,
) -> Fallible<Spec> {
    sources.add(root, None, report)?;
    let mut active = revisions::ActiveRevisions::new();
    if let Some((list, chosen)) = revision {
        let file = sources.add(list, None, report)?;
        active = revisions::active(file, sources.text(file), chosen, report)?;
    }
    let lexemes = syntax::preprocess(sources, &options.defines, &active, report)?;
    let declarations = syntax::parse(lexemes, &active, report)?;
    check::check(&declarations, &options.defines, report)
}
