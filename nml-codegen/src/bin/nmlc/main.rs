//! The nML compiler.

mod allocator;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use nml_codegen::{Build, Change, Error, Report, Toolchain};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: allocator::Recycler = allocator::Recycler;

/// Compiles an nML specification to a Rust crate.
#[derive(Parser)]
#[command(
    version,
    name = "nmlc",
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    after_help = "Example:\n  nmlc core.nml -D WIDTH=32 -o gen/"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// The root file of the specification
    #[arg(required = true)]
    spec: Option<PathBuf>,
    /// The folder for the crate. Only files that nmlc generated are replaced there
    #[arg(short, long, value_name = "DIR", required = true)]
    output: Option<PathBuf>,
    /// Gives the crate a binary with the commands of `nml`. SOURCE is the path or git URL of the
    /// toolchain [default: the checkout that nmlc was built in]
    #[arg(long, value_name = "SOURCE", num_args = 0..=1, require_equals = true)]
    tools: Option<Option<String>>,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Reports errors and every warning, and writes nothing
    #[command(after_help = "Example:\n  nmlc check core.nml --deny-warnings")]
    Check {
        /// The root file of the specification
        spec: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Prints the syntax, encoding, state and a digest of the behaviour of each instruction
    #[command(after_help = "Example:\n  nmlc summary core.nml")]
    Summary {
        /// The root file of the specification
        spec: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Lists what has changed, and exits with 1 if binaries for the old version are affected
    #[command(after_help = "Example:\n  nmlc diff released/core.nml core.nml")]
    Diff {
        /// The root file of the old version
        old: PathBuf,
        /// The root file of the new version
        new: PathBuf,
        /// Prints JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Writes a searchable reference, with bit-field diagrams and opcode maps, as index.html
    #[command(after_help = "Example:\n  nmlc doc core.nml -o reference/")]
    Doc {
        /// The root file of the specification
        spec: PathBuf,
        /// The folder for the page
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Args)]
struct Options {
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
    /// The name of the instruction set and of its crate [default: that of the root file]
    #[arg(long)]
    name: Option<String>,
    /// Makes every warning an error
    #[arg(long)]
    deny_warnings: bool,
}

impl Options {
    fn build(&self, spec: &Path) -> Build {
        let mut build = Build::new(spec);
        for definition in &self.define {
            let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
            build = build.define(name, value);
        }
        build = self.include.iter().fold(build, Build::include);
        build = self.name.iter().fold(build, Build::name);
        if let (Some(file), Some(name)) = (&self.revisions, &self.rev) {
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

/// What a command has to say.
#[derive(Default)]
struct Answer {
    stdout: String,
    stderr: String,
    code: u8,
}

impl From<Report> for Answer {
    fn from(report: Report) -> Self {
        Self {
            stderr: report.warnings,
            ..Self::default()
        }
    }
}

fn run(cli: Cli) -> Result<Answer, Error> {
    match cli.command {
        Some(Command::Check { spec, options }) => options.build(&spec).check().map(Answer::from),
        Some(Command::Summary { spec, options }) => Ok(Answer {
            stdout: options.build(&spec).summary()?,
            ..Answer::default()
        }),
        Some(Command::Diff {
            old,
            new,
            json,
            options,
        }) => Ok(match options.build(&old).diff(&options.build(&new)) {
            Ok(changes) => list_changes(&changes, json),
            // Here 1 is a verdict on the change, and there is none.
            Err(error) => Answer {
                code: 2,
                ..failure(error)
            },
        }),
        Some(Command::Doc {
            spec,
            output,
            options,
        }) => options
            .build(&spec)
            .write_reference(output)
            .map(Answer::from),
        None => {
            let (build, folder) = (
                cli.options.build(&cli.spec.unwrap_or_default()),
                cli.output.unwrap_or_default(),
            );
            let toolchain = match cli.tools {
                None => return build.write_crate(folder).map(Answer::from),
                Some(None) => Toolchain::own()?,
                Some(Some(url)) if url.contains("://") => Toolchain::git(url),
                Some(Some(path)) => Toolchain::checkout(path)?,
            };
            build.write_tools(folder, &toolchain).map(Answer::from)
        }
    }
}

fn list_changes(changes: &[Change], as_json: bool) -> Answer {
    let affects_binaries = changes.iter().any(|it| it.kind.affects_binaries());
    let stdout = if as_json {
        let change = |it: &Change| json!({ "kind": it.kind.to_string(), "name": it.name, "detail": it.detail });
        let changes: Vec<_> = changes.iter().map(change).collect();
        format!(
            "{:#}\n",
            json!({ "affects_binaries": affects_binaries, "changes": changes })
        )
    } else {
        changes.iter().map(|change| format!("{change}\n")).collect()
    };
    let stderr = if affects_binaries {
        "binaries for the old version are affected\n"
    } else {
        ""
    };
    Answer {
        stdout,
        stderr: stderr.into(),
        code: affects_binaries.into(),
    }
}

fn failure(error: Error) -> Answer {
    let (stderr, code) = match error {
        Error::Invalid { diagnostics } => (diagnostics, 1),
        error => (format!("error: {error}\n"), 2),
    };
    Answer {
        stderr,
        code,
        ..Answer::default()
    }
}

fn main() -> ExitCode {
    let mut answer = run(Cli::parse()).unwrap_or_else(failure);
    match io::stdout().write_all(answer.stdout.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            (answer.stderr, answer.code) =
                (format!("error: cannot write the output: {error}\n"), 2);
        }
        _ => {}
    }
    // There is nowhere left to report a closed stderr.
    let _ = io::stderr().write_all(answer.stderr.as_bytes());
    ExitCode::from(answer.code)
}
