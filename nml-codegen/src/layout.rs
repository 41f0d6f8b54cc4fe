//! Generated modules as files: one for `include!`, or a crate that stands alone.

use std::path::PathBuf;

use nml_runtime::package;

use crate::emit::{Module, snake_case};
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
        format!(
            "{}\npub use nml_runtime as runtime;\n\n\
             const _: () = runtime::package::require_version({:?});\n\n{}{PRELUDE}{}",
            self.header("//"),
            package::VERSION,
            self.exports(),
            modules.collect::<String>(),
        )
    }

    /// The files of a crate that carries the runtime as a module, by their paths inside it.
    pub fn standalone_crate(&self) -> Vec<(PathBuf, String)> {
        let header = self.header("//");
        let declarations = self.modules.iter().map(|it| format!("mod {};\n", it.name));
        let mut declarations: Vec<_> = declarations.collect();
        declarations.push("pub mod runtime;\n".into());
        declarations.sort_by_key(|line| line.trim_start_matches("pub ").to_owned());
        let root = format!(
            "{header}\n//! Decodes, encodes, prints and executes instructions.\n//!\n\
             //! Start from [`Instruction`], and from [`Cpu`] with its trait [`Model`].\n\n\
             #![allow(\n    {ALLOWED_LINTS}\n)]\n\n{}\n{}{PRELUDE}",
            declarations.concat(),
            self.exports(),
        );
        let mut files = vec![
            ("Cargo.toml".into(), self.manifest()),
            ("src/lib.rs".into(), root),
        ];
        files.extend(self.modules.iter().map(|module| {
            let Module {
                name,
                summary,
                text,
                ..
            } = module;
            let text = format!("{header}\n//! {summary}\n\nuse super::*;\n\n{text}");
            (format!("src/{name}.rs").into(), text)
        }));
        files.extend(package::files().map(|(path, text)| {
            let text = format!(
                "// {MARK}, from nml-runtime {}.\n\n{text}",
                package::VERSION
            );
            (PathBuf::from("src/runtime").join(path), text)
        }));
        files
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

    fn manifest(&self) -> String {
        format!(
            "{}\n[package]\nname = \"{}\"\nversion = \"0.0.0\"\nedition = \"2024\"\n\n\
             [lib]\ndoctest = false\n\n\
             # This crate belongs to no workspace, wherever it lies.\n[workspace]\n",
            self.header("#"),
            snake_case(&self.name),
        )
    }
}

fn indent(text: &str) -> String {
    let line = |line: &str| match line {
        "" => "\n".into(),
        _ => format!("    {line}\n"),
    };
    text.lines().map(line).collect()
}
