//! Generated modules as files: one for `include!`, or a crate that stands alone.

use std::path::PathBuf;

use nml_runtime::package;

use crate::Toolchain;
use crate::emit::{self, Module};
use crate::output::MARK;

/// Lints that object to the shape of a specification, which its author cannot see from here.
const ALLOWED_LINTS: &str = "\
    clippy::all,
    clippy::pedantic,
    missing_docs,
    rustdoc::all,
    unused_comparisons,
    unused_imports,";

/// What the modules have in scope, through `use super::*`.
const PRELUDE: &str = "\
#[allow(unused_imports)]
use {
    self::runtime::grammar::{self, Grammar, Parse, Refusal},
    self::runtime::layout::Fields,
    self::runtime::text::{self, Piece},
    self::runtime::{
        AccessKind, Bus, DecodeError, EncodeError, Encoding, Halt, Hooks, Info, Operation, Planner,
        Phase, Progress, Register, Site, Slot, Sparse, Stop, Syntax, Wide, bits, codec, float, memory,
    },
    std::fmt,
};

pub use self::runtime::{Model, Ram};

/// The result of code that can raise an exception or stop the run.
type Executed<T> = Result<T, Stop<Exception>>;
";

const TOOLS_PROFILE: &str = "\
# `cargo run` rebuilds quickly, and `cargo run --release` runs long programs.
[profile.dev]
debug = false
";

/// Generated code, and where it came from.
pub struct Layout {
    pub name: String,
    /// The root file of the specification, and the options that matter.
    pub origin: String,
    pub modules: Vec<Module>,
}

impl Layout {
    /// One file that depends on the `nml-runtime` crate.
    pub fn single_file(&self) -> String {
        let modules = self.modules.iter().map(|module| {
            let Module {
                name,
                summary,
                text,
                ..
            } = module;
            let body = indent(&format!("use super::*;\n\n{text}"));
            format!("\n/// {summary}\n#[allow(\n    {ALLOWED_LINTS}\n)]\nmod {name} {{\n{body}}}\n")
        });
        let modules: String = modules.collect();
        format!(
            "{}\n{}{}{PRELUDE}{modules}",
            self.header("//"),
            runtime_import(),
            self.exports()
        )
    }

    /// The files of a crate that carries the runtime as a module, by their paths inside it.
    pub fn standalone_crate(&self) -> Vec<(PathBuf, String)> {
        let mut files = self.library("pub mod runtime;\n\n", "");
        files.extend(package::files().map(|(path, text)| {
            let text = format!(
                "// {MARK}, from nml-runtime {}.\n\n{text}",
                package::VERSION
            );
            (runtime_file(path), text)
        }));
        files
    }

    /// The files of a crate whose binary has the commands of `nml`.
    pub fn tools_crate(&self, toolchain: &Toolchain) -> Vec<(PathBuf, String)> {
        let tables = format!(
            "[dependencies]\n{}{}\n{TOOLS_PROFILE}\n",
            toolchain.dependency("nml-commands", "runtime/commands"),
            toolchain.dependency("nml-runtime", "runtime/core"),
        );
        let main = format!(
            "{}\nfn main() -> std::process::ExitCode {{\n    \
             nml_commands::main(&[&nml_commands::Plain::<{}::Cpu>::default()])\n}}\n",
            self.header("//"),
            self.crate_name(),
        );
        let mut files = self.library(&runtime_import(), &tables);
        files.push((module_file("main"), main));
        files
    }

    /// `runtime` brings in the module of that name, and `tables` go in the manifest.
    fn library(&self, runtime: &str, tables: &str) -> Vec<(PathBuf, String)> {
        let header = self.header("//");
        let mut declarations: Vec<_> = self
            .modules
            .iter()
            .map(|it| format!("mod {};\n", it.name))
            .collect();
        declarations.sort();
        let root = format!(
            "{header}\n//! Decodes, encodes, prints and executes instructions.\n//!\n\
             //! Start from [`Instruction`], and from [`Cpu`] with its trait [`Model`].\n\n\
             #![allow(\n    {ALLOWED_LINTS}\n)]\n\n{}\n{runtime}{}{PRELUDE}",
            declarations.concat(),
            self.exports(),
        );
        let mut files = vec![
            ("Cargo.toml".into(), self.manifest(tables)),
            (module_file("lib"), root),
        ];
        files.extend(self.modules.iter().map(|module| {
            let Module {
                name,
                summary,
                text,
                ..
            } = module;
            (
                module_file(name),
                format!("{header}\n//! {summary}\n\nuse super::*;\n\n{text}"),
            )
        }));
        files
    }

    fn crate_name(&self) -> String {
        emit::crate_name(&self.name)
    }

    fn header(&self, comment: &str) -> String {
        let origin: String = self.origin.chars().flat_map(char::escape_debug).collect();
        format!("{comment} {MARK} from {origin}. Edit the specification, not this file.\n")
    }

    fn exports(&self) -> String {
        let exported = self.modules.iter().filter(|it| it.is_exported);
        let lines = exported.map(|it| format!("pub use self::{}::*;\n", it.name));
        lines.chain(["\n".into()]).collect()
    }

    fn manifest(&self, tables: &str) -> String {
        format!(
            "{}\n[package]\nname = \"{}\"\nversion = \"0.0.0\"\nedition = \"2024\"\nrust-version = \"{}\"\n\n\
             [lib]\ndoctest = false\n\n{tables}\
             # This crate belongs to no workspace, wherever it lies.\n[workspace]\n",
            self.header("#"),
            self.crate_name(),
            env!("CARGO_PKG_RUST_VERSION"),
        )
    }
}

/// The sources that some generated crate has, by their paths inside it.
pub fn possible_files() -> impl Iterator<Item = PathBuf> {
    let modules = emit::module_names().chain(["main"]).map(module_file);
    modules.chain(package::files().map(|(path, _)| runtime_file(path)))
}

fn module_file(name: &str) -> PathBuf {
    format!("src/{name}.rs").into()
}

fn runtime_file(path: &str) -> PathBuf {
    PathBuf::from("src/runtime").join(path)
}

fn runtime_import() -> String {
    let check = format!(
        "const _: () = runtime::package::require_version({:?});",
        package::VERSION
    );
    format!("pub use nml_runtime as runtime;\n\n{check}\n\n")
}

fn indent(text: &str) -> String {
    let line = |line: &str| match line {
        "" => "\n".into(),
        _ => format!("    {line}\n"),
    };
    text.lines().map(line).collect()
}
