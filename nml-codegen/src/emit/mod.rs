//! The optimised IR as Rust modules.

mod aliases;
mod assemble;
mod calls;
mod code;
mod decode;
mod dispatch;
mod encode;
mod exceptions;
mod expr;
mod fields;
mod format;
mod model;
mod names;
mod operations;
mod plans;
mod printer;
mod repr;
mod routines;
mod state;
mod stmt;
mod syntax;
mod types;

use nml_ir::lower::Program;
use nml_ir::{Declaration, Spec};
use proc_macro2::TokenStream;

use self::format::format;
use self::names::Names;
pub use self::names::crate_name;
use crate::{Error, threads};

/// One module of generated code.
pub struct Module {
    pub name: &'static str,
    /// What it holds, in a sentence.
    pub summary: &'static str,
    /// Whether its public items are part of the interface.
    pub is_exported: bool,
    /// Its items, formatted.
    pub text: String,
}

/// What every part of the generator reads.
struct Context<'a> {
    /// The name of the instruction set.
    name: &'a str,
    program: &'a Program,
    spec: &'a Spec,
    names: Names,
}

type Items = fn(&Context) -> String;

/// Each module's name, whether it is exported, its summary and its items.
#[rustfmt::skip]
const MODULES: [(&str, bool, &str, Items); 15] = [
    ("instructions", true, "The instructions and their operands.", |it| format(it.types())),
    ("state", true, "The configuration and the machine state.", |it| format(it.state())),
    ("exceptions", true, "The exceptions.", |it| format(it.exceptions())),
    ("layout", false, "Where the fields of an instruction lie.", |it| format(it.layout())),
    ("decode", false, "Bytes to instructions.", |it| format(it.decoders())),
    ("encode", false, "Instructions to bytes.", |it| format(it.encoders())),
    ("syntax", false, "Instructions to text.", |it| format(it.syntax())),
    ("names", false, "The names of the members of enumerations.", |it| format(it.name_tables())),
    ("assemble", false, "Text to instructions.", |it| format(it.assembler())),
    ("aliases", false, "Aliases and pseudo-instructions to instructions, and back.", |it| format(it.aliases())),
    ("plans", false, "What each instruction works out once, when it is decoded.", |it| format(it.plans())),
    ("planning", false, "The functions that plans call.", |it| format(it.planning_functions())),
    ("operations", false, "What instructions do each time that they run.", |it| format(it.operations())),
    ("routines", false, "Hooks, handlers, and the functions that are not inlined.", |it| format(it.routines())),
    ("model", false, "The runtime's traits, implemented for the machine state.", |it| format(it.model())),
];

/// The names of the modules that some specification may have.
pub fn module_names() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|module| module.0)
}

/// The modules for an instruction set with this name, without those that would be empty.
pub fn modules(program: &Program, name: &str) -> Result<Vec<Module>, Error> {
    // Tokens cannot pass between threads, so each has a context of its own.
    let mut modules = threads::share(MODULES.len(), || {
        let context = Context {
            name,
            program,
            spec: &program.spec,
            names: Names::of(program),
        };
        move |job| {
            // The largest modules stand last, and the threads end together if those start first.
            let (name, is_exported, summary, items) = MODULES[MODULES.len() - 1 - job];
            Module {
                name,
                summary,
                is_exported,
                text: items(&context),
            }
        }
    })?;
    modules.reverse();
    modules.retain(|module: &Module| !module.text.is_empty());
    Ok(modules)
}

impl Context<'_> {
    /// The name of a declaration, and where it stands.
    fn citation(&self, declaration: &Declaration) -> String {
        match declaration.span.line {
            0 => format!("`{}`", declaration.name),
            _ => format!(
                "`{}` ({})",
                declaration.name,
                self.spec.locate(declaration.span)
            ),
        }
    }

    /// The doc comment of a declaration, followed by its citation.
    fn doc(&self, declaration: &Declaration) -> TokenStream {
        let citation = self.citation(declaration);
        code::doc(format!("{}\n\n{citation}", declaration.doc).trim_start())
    }
}
