//! Every workload gives the checksum and the instruction count that its README records.

use std::process::Command;

use nml_tests::binaries::nml;
use nml_tests::process::stdout_of;
use nml_tests::workloads::{self, EMPTY, KERNELS, Pass, Variant};

/// The scale, and the compiler, at which the results were recorded.
const SCALE: u32 = 100;
const GCC_VERSION: &str = "12.2";

/// A kernel's result in the README's table.
fn recorded(variant: Variant, kernel: &str) -> Pass {
    let readme = std::fs::read_to_string(workloads::folder().join("README.md")).unwrap();
    let (_, table) = readme.split_once("## Recorded results").unwrap();
    let rows: Vec<Vec<&str>> = table
        .lines()
        .filter_map(|line| line.strip_prefix('|'))
        .map(|row| {
            row.split('|')
                .map(|cell| cell.trim_matches([' ', '`']))
                .collect()
        })
        .collect();
    let column = rows[0]
        .iter()
        .position(|&name| name == variant.name())
        .unwrap();
    let row = rows.iter().find(|row| row[0] == kernel).unwrap();
    Pass {
        checksum: row[1].into(),
        instructions: Some(row[column].replace(',', "").parse().unwrap()),
    }
}

fn run(variant: Variant, kernel: &str) -> Pass {
    let out = tempfile::tempdir().unwrap();
    let program = workloads::build(out.path(), variant, kernel, SCALE).unwrap();
    let output = stdout_of(
        Command::new(nml())
            .args(["run", "--isa", variant.isa()])
            .arg(program),
    )
    .unwrap();
    Pass::parse(kernel, &output).unwrap_or_else(|| panic!("{kernel} printed {output:?}"))
}

fn check(variant: Variant) {
    let gcc = stdout_of(Command::new("riscv64-unknown-elf-gcc").arg("-dumpfullversion")).unwrap();
    assert!(
        gcc.starts_with(GCC_VERSION),
        "the recorded instruction counts need GCC {GCC_VERSION}, not {gcc}"
    );
    run(variant, EMPTY);
    for kernel in KERNELS.into_iter().filter(|kernel| variant.has(kernel)) {
        assert_eq!(run(variant, kernel), recorded(variant, kernel), "{kernel}");
    }
}

#[test]
fn rv64gc() {
    check(Variant::Rv64gc);
}

#[test]
fn rv64gc_sv39() {
    check(Variant::Rv64gcSv39);
}

#[test]
fn rv32im() {
    check(Variant::Rv32im);
}

#[test]
fn rv32i() {
    check(Variant::Rv32i);
}
