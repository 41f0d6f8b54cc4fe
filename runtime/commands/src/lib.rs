//! The `nml` subcommands, for any generated instruction set.
//!
//! This is all that a binary needs to give them to a generated `Cpu`:
//!
//! ```
//! # use std::process::ExitCode;
//! # fn wrap<Cpu: nml_runtime::Model>() -> ExitCode {
//! nml_commands::main(&[&nml_commands::Plain::<Cpu>::default()])
//! # }
//! ```

mod asm;
mod board;
mod disasm;
mod failure;
mod files;
mod processors;
mod report;
mod run;
mod values;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
pub use nml_machine::{Plain, Platform};

/// Tools generated from an nML specification of an instruction set.
#[derive(Parser)]
#[command(name = "nml", version, after_help = "Example:\n  nml run program.elf")]
struct Options {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Options),
    Asm(asm::Options),
    Disasm(disasm::Options),
}

/// Runs the command that the process's arguments name, for the instruction sets of these platforms.
pub fn main(platforms: &[&dyn Platform]) -> ExitCode {
    let code = match Options::parse().command {
        Command::Run(options) => run::run(&options, platforms),
        Command::Asm(options) => asm::run(&options, platforms),
        Command::Disasm(options) => disasm::run(&options, platforms),
    };
    ExitCode::from(code.unwrap_or_else(failure::Failure::report))
}
