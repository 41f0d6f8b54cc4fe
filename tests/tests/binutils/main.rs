//! The RISC-V assembler and disassembler against GNU binutils, and on what GCC writes.

mod assembler;
mod compiler;
mod disassembler;

use std::process::Command;

/// What a command prints. It has to succeed.
#[track_caller]
fn output(command: &mut Command) -> String {
    nml_tests::process::stdout_of(command).unwrap_or_else(|error| panic!("{error}"))
}

fn gnu(tool: &str) -> Command {
    Command::new(format!("riscv64-linux-gnu-{tool}"))
}

/// Fails with one of the differences for each mnemonic.
#[track_caller]
fn assert_none<'a>(differences: impl IntoIterator<Item = (&'a str, String)>) {
    let by_mnemonic = differences
        .into_iter()
        .map(|(text, difference)| (text.split(' ').next(), difference));
    let examples = Vec::from_iter(std::collections::BTreeMap::from_iter(by_mnemonic).into_values());
    assert!(examples.is_empty(), "{}", examples.join("\n"));
}
