//! Taking the measurements.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use nml_tests::binaries::{nmlc, workspace};
use nml_tests::process::{find_on_path, stdout_of};
use nml_tests::workloads::{Pass, Variant};

use crate::simulator::Simulator;

/// A workload that is built.
pub struct Program {
    pub variant: Variant,
    pub kernel: String,
    pub path: PathBuf,
}

/// How the simulators did on one program.
pub struct Race {
    /// How many instructions the first simulator counted.
    pub instructions: u64,
    /// The best time of each.
    pub seconds: Vec<f64>,
}

/// Runs the simulators in turn, so that a slow spell of the machine falls on all of them.
pub fn race(simulators: &[Simulator], program: &Program, runs: u32) -> io::Result<Race> {
    let Program {
        variant,
        kernel,
        path,
    } = program;
    if io::stderr().is_terminal() {
        eprintln!("timing {kernel} ({})", variant.name());
    }
    let mut instructions = None;
    let mut seconds = vec![f64::INFINITY; simulators.len()];
    for _ in 0..runs {
        for (simulator, best) in simulators.iter().zip(&mut seconds) {
            let (elapsed, output) = timed(&mut simulator.command(*variant, path))?;
            let pass = Pass::parse(kernel, &output).ok_or_else(|| {
                let name = simulator.name();
                io::Error::other(format!("{kernel} did not pass on {name}: {output:?}"))
            })?;
            instructions.get_or_insert(pass.instructions);
            *best = best.min(elapsed);
        }
    }
    let instructions = instructions
        .flatten()
        .ok_or_else(|| io::Error::other(format!("{kernel} printed no instruction count")))?;
    Ok(Race {
        instructions,
        seconds,
    })
}

/// The most memory that a run keeps resident, or `None` without GNU time to measure it.
pub fn peak_kib(simulator: &Simulator, program: &Program) -> io::Result<Option<u64>> {
    let Some(time) = find_on_path("time") else {
        return Ok(None);
    };
    let run = simulator.command(program.variant, &program.path);
    let figure = tempfile::NamedTempFile::new()?;
    stdout_of(
        Command::new(time)
            .args(["--format=%M", "--output"])
            .arg(figure.path())
            .arg(run.get_program())
            .args(run.get_args()),
    )?;
    let kib = fs::read_to_string(figure)?.trim().parse();
    kib.map(Some).map_err(io::Error::other)
}

/// The best time that `nmlc` takes to turn the RISC-V specification into a new crate.
pub fn compile_seconds(runs: u32) -> io::Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..runs {
        let out = tempfile::tempdir()?;
        let mut command = Command::new(nmlc());
        command
            .arg(workspace().join("specs/riscv.nml"))
            .arg("-o")
            .arg(out.path());
        best = best.min(timed(&mut command)?.0);
    }
    Ok(best)
}

fn timed(command: &mut Command) -> io::Result<(f64, String)> {
    let start = Instant::now();
    let output = stdout_of(command)?;
    Ok((start.elapsed().as_secs_f64(), output))
}
