//! `nml run`.

use std::io::{self, BufWriter, Write};
use std::time::Instant;

use clap::{Args, ValueEnum};
use nml_machine::{Console, Platform};

use crate::board::BoardOptions;
use crate::failure::Failure;
use crate::report::Report;
use crate::values;

const AFTER_HELP: &str = "\
The exit code is the program's own, 124 at the limit, 125 if the program cannot start or can never
end, and 2 for bad usage.

Examples:
  nml run program.elf
  nml run hello.s
  nml run --isa rv32imac --max-instructions 1000000 --stats program.elf
  nml run --isa rv32i --memory 0:64K --base 0x1000 --tohost 0x8000 image.bin";

/// Run a program
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Options {
    #[command(flatten)]
    board: BoardOptions,
    /// How instructions are executed
    #[arg(long, value_enum, default_value_t = Engine::Interp)]
    engine: Engine,
    /// Stop when exactly this many instructions have retired
    #[arg(long, value_name = "N", value_parser = values::number)]
    max_instructions: Option<u64>,
    /// Print the instruction count and the speed on stderr at the end
    #[arg(long)]
    stats: bool,
    /// Print the outcome and figures as JSON; the program's own output then goes to stderr
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    /// The threaded interpreter
    Interp,
}

/// Gives the exit code.
pub fn run(options: &Options, platforms: &[&dyn Platform]) -> Result<u8, Failure> {
    let mut board = match options.engine {
        Engine::Interp => options.board.build(platforms)?,
    };
    let output: Box<dyn Write> = match options.json {
        true => Box::new(io::stderr()),
        false => Box::new(io::stdout()),
    };
    let mut console = Console {
        input: &mut io::stdin(),
        output: &mut BufWriter::new(output),
        errors: &mut io::stderr(),
    };
    let start = Instant::now();
    let outcome = board.machine.run(options.max_instructions, &mut console);
    let report = Report {
        seconds: start.elapsed().as_secs_f64(),
        outcome: outcome.map_err(Failure::output)?,
        board: &board,
    };
    report.explain();
    if options.stats {
        report.tell_figures();
    }
    if options.json {
        writeln!(io::stdout(), "{:#}", report.to_json()).map_err(Failure::output)?;
    }
    Ok(report.exit_code())
}
