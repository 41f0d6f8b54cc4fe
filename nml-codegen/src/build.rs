//! The compiler as a library, for build scripts and for `nmlc`.

use std::path::{Path, PathBuf};
use std::{env, panic, thread};

use nml_front::{Checked, Options};
use nml_ir::lower::{Program, lower};
use nml_ir::{Diagnostic, Severity};

use crate::layout::Layout;
use crate::{Error, emit, output};

/// The passes recurse as deeply as a specification nests. Only what they use is ever touched.
const STACK_BYTES: usize = 512 << 20;

/// A specification with the options to compile it with.
#[derive(Clone, Debug)]
pub struct Build {
    root: PathBuf,
    options: Options,
    name: Option<String>,
    denies_warnings: bool,
    has_color: bool,
}

/// What compiling found, besides errors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The warnings with their source lines, or nothing.
    pub warnings: String,
}

/// The files that were read, and what came of them.
type Compiled<T> = (Vec<PathBuf>, Result<(T, Report), Error>);

impl Build {
    /// Starts from the root file of a specification. A bare name such as `riscv.nml` that is not on
    /// disk names a specification that ships with the compiler.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            options: Options::default(),
            name: None,
            denies_warnings: false,
            has_color: false,
        }
    }

    /// Defines a macro, as `-D` does.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.options.defines.push((name.into(), value.to_string()));
        self
    }

    /// Adds a folder to search for included files, as `-I` does.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.include_dirs.push(folder.into());
        self
    }

    /// Picks a revision from a `revisions.xml` file.
    pub fn revision(mut self, file: impl Into<PathBuf>, name: impl Into<String>) -> Self {
        self.options.revision = Some((file.into(), name.into()));
        self
    }

    /// Names the output. The default is the name of the root file without its extension.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Makes every warning an error.
    pub fn deny_warnings(mut self) -> Self {
        self.denies_warnings = true;
        self
    }

    /// Shows diagnostics with ANSI colours.
    pub fn colored(mut self) -> Self {
        self.has_color = true;
        self
    }

    /// In a build script: writes `NAME.rs` to `OUT_DIR`, passes warnings on to cargo, and has it
    /// run the script again when a file of the specification changes.
    pub fn generate(&self) -> Result<(), Error> {
        let folder = env::var_os("OUT_DIR").ok_or(Error::NotInBuildScript)?;
        let (inputs, outcome) = self.compile(|program| self.layout(program).single_file())?;
        let revisions = self.options.revision.iter().map(|(file, _)| file);
        for input in inputs.iter().chain(revisions) {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        // Without any such line, cargo would run the script after every change to the package.
        println!("cargo::rerun-if-env-changed=OUT_DIR");
        let (text, report) = outcome?;
        for line in report.warnings.lines() {
            println!("cargo::warning={line}");
        }
        let file = format!("{}.rs", self.output_name());
        output::write(Path::new(&folder), &[(file.into(), text)])
    }

    /// Writes a library crate that has no dependencies to `folder`.
    pub fn write_crate(&self, folder: impl AsRef<Path>) -> Result<Report, Error> {
        let folder = folder.as_ref();
        let (files, report) = self
            .compile(|program| self.layout(program).standalone_crate())?
            .1?;
        output::write(folder, &files)?;
        for name in emit::module_names() {
            let module = PathBuf::from(format!("src/{name}.rs"));
            if files.iter().all(|(path, _)| *path != module) {
                output::remove_stale(folder.join(module))?;
            }
        }
        Ok(report)
    }

    /// Checks the specification, and writes nothing.
    pub fn check(&self) -> Result<Report, Error> {
        self.compile(|_| ())?.1.map(|((), report)| report)
    }

    fn compile<T: Send>(
        &self,
        finish: impl FnOnce(&Program) -> T + Send,
    ) -> Result<Compiled<T>, Error> {
        let work = || {
            let Checked {
                spec,
                files,
                mut diagnostics,
            } = nml_front::check(&self.root, &self.options)?;
            let lowered = spec.map(|spec| lower(spec, &mut diagnostics));
            let program = lowered.and_then(|it| it.map_err(|error| diagnostics.push(error)).ok());
            if self.denies_warnings {
                diagnostics
                    .iter_mut()
                    .for_each(|it| it.severity = Severity::Error);
            }
            let text = nml_front::render(&diagnostics, &files, self.has_color);
            let outcome = match program {
                Some(program) if !diagnostics.iter().any(Diagnostic::is_error) => {
                    Ok((finish(&program), Report { warnings: text }))
                }
                _ => Err(Error::Invalid { diagnostics: text }),
            };
            Ok((
                files.into_iter().filter_map(|file| file.path).collect(),
                outcome,
            ))
        };
        thread::scope(|scope| {
            let thread = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work);
            thread
                .map_err(Error::Thread)?
                .join()
                .unwrap_or_else(|it| panic::resume_unwind(it))
        })
    }

    fn output_name(&self) -> String {
        let stem = || {
            self.root
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        self.name.clone().unwrap_or_else(stem)
    }

    fn layout(&self, program: &Program) -> Layout {
        let mut origin = program.spec.files[0].name.clone();
        for (name, value) in &self.options.defines {
            origin += &format!(" -D {name}={value}");
        }
        if let Some((_, revision)) = &self.options.revision {
            origin += &format!(" --rev {revision}");
        }
        let name = self.output_name();
        Layout {
            modules: emit::modules(program, &name),
            name,
            origin,
        }
    }
}
