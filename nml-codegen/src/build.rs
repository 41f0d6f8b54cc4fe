//! The compiler as a library, for build scripts and for `nmlc`.

use std::env;
use std::path::{Path, PathBuf};

use nml_front::{Checked, Options};
use nml_ir::lower::{Program, lower};
use nml_ir::review::{self, Change, Summary};
use nml_ir::{Diagnostic, Severity};

use crate::layout::{self, Layout};
use crate::{Error, Toolchain, emit, output, reference, threads};

/// The most warnings that one run shows.
const MAX_WARNINGS: usize = 100;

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

/// Which warnings to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scrutiny {
    Encodings,
    Everything,
}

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
        let (inputs, outcome) = threads::run(|| {
            let mut inputs = Vec::new();
            let compiled = self.compile(Scrutiny::Encodings, &mut inputs);
            let outcome = compiled
                .and_then(|(program, report)| Ok((self.layout(&program)?.single_file(), report)));
            (inputs, outcome)
        })?;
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
        self.write_crate_with(folder.as_ref(), Layout::standalone_crate)
    }

    /// Writes a crate to `folder` whose binary has the commands of `nml` for this instruction set.
    pub fn write_tools(
        &self,
        folder: impl AsRef<Path>,
        toolchain: &Toolchain,
    ) -> Result<Report, Error> {
        self.write_crate_with(folder.as_ref(), |layout| layout.tools_crate(toolchain))
    }

    /// Writes a reference manual to `index.html` in `folder`.
    pub fn write_reference(&self, folder: impl AsRef<Path>) -> Result<Report, Error> {
        let (page, report) =
            self.with_program(|program| Ok(reference::page(program, &self.output_name())))?;
        output::write(folder.as_ref(), &[("index.html".into(), page)]).map(|()| report)
    }

    /// Checks the specification, and writes nothing. Besides the warnings that every compilation
    /// gives, this looks for ambiguous syntax, unwritten `var`s and unused declarations.
    pub fn check(&self) -> Result<Report, Error> {
        threads::run(|| Ok(self.compile(Scrutiny::Everything, &mut Vec::new())?.1))?
    }

    /// A line or two for each instruction, which change only when the instruction does.
    pub fn summary(&self) -> Result<String, Error> {
        Ok(self
            .with_program(|program| Ok(Summary::of(program).to_string()))?
            .0)
    }

    /// What has changed from this specification to a newer one, the gravest first.
    pub fn diff(&self, new: &Self) -> Result<Vec<Change>, Error> {
        let compare = |old: &Program| Ok(new.with_program(|new| Ok(review::diff(old, new)))?.0);
        Ok(self.with_program(compare)?.0)
    }

    fn write_crate_with(
        &self,
        folder: &Path,
        files: impl Fn(&Layout) -> Vec<(PathBuf, String)> + Sync,
    ) -> Result<Report, Error> {
        let (files, report) = self.with_program(|program| Ok(files(&self.layout(program)?)))?;
        output::write(folder, &files)?;
        let stale =
            layout::possible_files().filter(|old| files.iter().all(|(path, _)| path != old));
        stale
            .map(|path| folder.join(path))
            .try_for_each(output::remove_stale)?;
        Ok(report)
    }

    fn with_program<T: Send>(
        &self,
        work: impl Fn(&Program) -> Result<T, Error> + Sync,
    ) -> Result<(T, Report), Error> {
        threads::run(|| {
            let (program, report) = self.compile(Scrutiny::Encodings, &mut Vec::new())?;
            Ok((work(&program)?, report))
        })?
    }

    /// `inputs` gets the files that were read, even if they have errors.
    fn compile(
        &self,
        scrutiny: Scrutiny,
        inputs: &mut Vec<PathBuf>,
    ) -> Result<(Program, Report), Error> {
        let Checked {
            spec,
            files,
            mut diagnostics,
            unused,
        } = nml_front::check(&self.root, &self.options)?;
        inputs.extend(files.iter().filter_map(|file| file.path.clone()));
        let lowered = spec.map(|spec| lower(spec, &mut diagnostics));
        let program = lowered.and_then(|it| it.map_err(|error| diagnostics.push(error)).ok());
        if let Some(program) = &program {
            diagnostics.extend(review::encoding_warnings(program));
            if scrutiny == Scrutiny::Everything {
                diagnostics.extend(review::style_warnings(program).into_iter().chain(unused));
            }
            if diagnostics.len() > MAX_WARNINGS {
                let hidden = diagnostics.split_off(MAX_WARNINGS).len();
                diagnostics.push(Diagnostic::warning(format!(
                    "further warnings are not shown: {hidden}"
                )));
            }
        }
        if self.denies_warnings {
            diagnostics
                .iter_mut()
                .for_each(|it| it.severity = Severity::Error);
        }
        let text = nml_front::render(&diagnostics, &files, self.has_color);
        match program {
            Some(program) if !diagnostics.iter().any(Diagnostic::is_error) => {
                Ok((program, Report { warnings: text }))
            }
            _ => Err(Error::Invalid { diagnostics: text }),
        }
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

    fn layout(&self, program: &Program) -> Result<Layout, Error> {
        let mut origin = program.spec.files[0].name.clone();
        for (name, value) in &self.options.defines {
            origin += &format!(" -D {name}={value}");
        }
        if let Some((_, revision)) = &self.options.revision {
            origin += &format!(" --rev {revision}");
        }
        let name = self.output_name();
        Ok(Layout {
            modules: emit::modules(program, &name)?,
            name,
            origin,
        })
    }
}
