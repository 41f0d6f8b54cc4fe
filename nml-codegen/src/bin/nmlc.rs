//! The nML compiler.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use nml_codegen::{Build, Error, Report};

/// Compiles an nML specification to a Rust crate.
#[derive(Parser)]
#[command(
    version,
    name = "nmlc",
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    after_help = "Example:\n  nmlc specs/riscv.nml -D XLEN=32 -o gen/"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    input: Input,
    /// The folder for the crate. Only files that nmlc generated are replaced there
    #[arg(short, long, value_name = "DIR", required = true)]
    output: Option<PathBuf>,
    /// The name of the crate [default: that of SPEC]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Reports errors and warnings, and writes nothing
    #[command(after_help = "Example:\n  nmlc check specs/riscv.nml --deny-warnings")]
    Check(Input),
}

#[derive(Args)]
struct Input {
    /// The root file of the specification
    #[arg(required = true)]
    spec: Option<PathBuf>,
    /// Defines a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Adds a folder to search for included files
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// The revisions.xml file that --rev picks from
    #[arg(long, value_name = "FILE", requires = "rev")]
    revisions: Option<PathBuf>,
    /// The revision to compile
    #[arg(long, value_name = "NAME", requires = "revisions")]
    rev: Option<String>,
    /// Makes every warning an error
    #[arg(long)]
    deny_warnings: bool,
}

impl Input {
    fn build(self) -> Build {
        let mut build = Build::new(self.spec.unwrap_or_default());
        for definition in &self.define {
            let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
            build = build.define(name, value);
        }
        build = self.include.into_iter().fold(build, Build::include);
        if let Some((file, name)) = self.revisions.zip(self.rev) {
            build = build.revision(file, name);
        }
        if self.deny_warnings {
            build = build.deny_warnings();
        }
        if io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() {
            build = build.colored();
        }
        build
    }
}

fn run(cli: Cli) -> Result<Report, Error> {
    match cli.command {
        Some(Command::Check(input)) => input.build().check(),
        None => {
            let build = cli.name.into_iter().fold(cli.input.build(), Build::name);
            build.write_crate(cli.output.unwrap_or_default())
        }
    }
}

fn main() -> ExitCode {
    let (message, code) = match run(Cli::parse()) {
        Ok(report) => (report.warnings, 0),
        Err(Error::Invalid { diagnostics }) => (diagnostics, 1),
        Err(error) => (format!("error: {error}\n"), 2),
    };
    // There is nowhere left to report a closed stderr.
    let _ = io::stderr().write_all(message.as_bytes());
    ExitCode::from(code)
}
