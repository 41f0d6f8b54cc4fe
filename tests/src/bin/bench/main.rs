//! Times `nml run` beside other RISC-V simulators on the workloads.

mod measure;
mod report;
mod simulator;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nml_tests::workloads::{self, EMPTY, KERNELS, Variant};

use crate::report::{Report, Row, StartUp, Table};
use crate::simulator::{Kind, Simulator};

/// Times `nml run` beside other RISC-V simulators on the workloads.
///
/// The simulators take turns, and each figure is the best wall time of a whole process.
#[derive(Parser)]
struct Options {
    /// How many times each simulator runs each program.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The kernels to run.
    #[arg(long, value_delimiter = ',', default_values = KERNELS, value_parser = KERNELS)]
    kernels: Vec<String>,
    /// The builds of them to run.
    #[arg(long, value_delimiter = ',', default_values = ["rv64gc", "rv64gc-sv39"])]
    variants: Vec<Variant>,
    /// The simulators to compare with, found on PATH. NML_SPIKE may give Spike's path instead.
    #[arg(long, value_delimiter = ',', num_args = 0.., default_values = ["spike", "qemu"])]
    peers: Vec<Kind>,
    /// The amount of work in percent. Checksums are recorded for these amounts.
    #[arg(
        long,
        default_value = "100",
        value_parser = PossibleValuesParser::new(["1", "10", "100"]).try_map(|scale| scale.parse::<u32>())
    )]
    scale: u32,
    /// Print JSON instead of tables.
    #[arg(long)]
    json: bool,
}

/// Short runs are noisy and cheap, so they are repeated this many times as often.
const SHORT_RUN_FACTOR: u32 = 5;

fn main() -> ExitCode {
    let options = Options::parse();
    if cfg!(debug_assertions) {
        eprintln!("warning: timing a debug build; pass --release to cargo");
    }
    match benchmark(&options) {
        Ok(report) if options.json => println!("{:#}", report.to_json()),
        Ok(report) => print!("{report}"),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn benchmark(options: &Options) -> io::Result<Report> {
    let mut simulators = Vec::new();
    let mut missing = Vec::new();
    for &kind in [Kind::Nml].iter().chain(&options.peers) {
        match Simulator::find(kind) {
            Some(simulator) => simulators.push(simulator),
            None => missing.push(kind.name()),
        }
    }
    let out = tempfile::tempdir()?;
    let build = |variant, kernel: &str| {
        Ok::<_, io::Error>(measure::Program {
            variant,
            kernel: kernel.into(),
            path: workloads::build(out.path(), variant, kernel, options.scale)?,
        })
    };

    let mut tables = Vec::new();
    for &variant in &options.variants {
        let mut rows = Vec::new();
        for kernel in options.kernels.iter().filter(|kernel| variant.has(kernel)) {
            let race = measure::race(&simulators, &build(variant, kernel)?, options.runs)?;
            rows.push(Row {
                kernel: kernel.clone(),
                instructions: race.instructions,
                seconds: race.seconds,
            });
        }
        if !rows.is_empty() {
            tables.push(Table { variant, rows });
        }
    }

    let short_runs = options.runs.saturating_mul(SHORT_RUN_FACTOR);
    let empty = build(Variant::Rv64gc, EMPTY)?;
    let start_up = simulators
        .iter()
        .zip(measure::race(&simulators, &empty, short_runs)?.seconds)
        .map(|(simulator, seconds)| {
            let peak_kib = measure::peak_kib(simulator, &empty)?;
            Ok(StartUp { seconds, peak_kib })
        })
        .collect::<io::Result<_>>()?;

    Ok(Report {
        runs: options.runs,
        scale: options.scale,
        simulators: simulators.iter().map(Simulator::name).collect(),
        missing,
        tables,
        start_up,
        compile_seconds: measure::compile_seconds(options.runs)?,
    })
}
