//! Our assembler against GNU as, on random operands for every pattern of the grammar.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use nml_asm::Program;
use nml_riscv::RiscV;
use nml_tests::assembly::{Target, random_text, statement_patterns};
use nml_tests::binaries::workspace;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::{assert_none, gnu, output};

/// How many texts of each pattern are tried, unless none of them is accepted yet.
const TRIES: usize = 150;
const MOST_TRIES: usize = 100_000;

fn gnu_as(isa: &str, folder: &Path, text: &str) -> Command {
    fs::write(folder.join("test.s"), text).unwrap();
    let mut command = gnu("as");
    command
        .current_dir(folder)
        .args(["-mno-relax", "-mpriv-spec=1.12", "-o", "test.o", "test.s"]);
    command.arg(format!("-march={isa}"));
    command
}

/// The executable that GNU as and ld make.
fn gnu_build(isa: &str, text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    output(&mut gnu_as(isa, folder.path(), text));
    let mut linker = gnu("ld");
    linker.current_dir(&folder).args([
        "--no-relax",
        "-Ttext=0x80000000",
        "-e0",
        "-o",
        "test",
        "test.o",
    ]);
    output(linker.arg(format!("-melf{}lriscv", &isa[2..4])));
    fs::read(folder.path().join("test")).unwrap()
}

/// The lines that GNU as refuses, by their positions.
fn gnu_refusals(isa: &str, lines: &[String]) -> BTreeSet<usize> {
    let folder = tempfile::tempdir().unwrap();
    let errors = gnu_as(isa, folder.path(), &(lines.join("\n") + "\n"))
        .output()
        .unwrap()
        .stderr;
    let errors = String::from_utf8_lossy(&errors);
    let line = |error: &str| {
        error
            .strip_prefix("test.s:")?
            .split_once(": Error")?
            .0
            .parse::<usize>()
            .ok()
    };
    errors
        .lines()
        .filter_map(line)
        .map(|line| line - 1)
        .collect()
}

/// The bytes between each two of the labels `at0` to `at{count}`.
fn pieces(file: &[u8], count: usize) -> Vec<&[u8]> {
    let program = Program::from_elf(file).unwrap();
    let symbols = BTreeMap::from_iter(program.symbols.iter().copied());
    let code = program
        .segments
        .iter()
        .find(|it| (it.address..it.address + it.size).contains(&symbols["at0"]))
        .unwrap();
    let offsets = Vec::from_iter(
        (0..=count).map(|line| (symbols[&*format!("at{line}")] - code.address) as usize),
    );
    offsets
        .array_windows()
        .map(|&[start, end]| &code.bytes[start..end])
        .collect()
}

fn assert_same_bytes(isa: &str, lines: &[String]) {
    let labelled = lines.iter().map(String::as_str).chain([""]).enumerate();
    let text =
        String::from_iter(labelled.map(|(position, line)| format!("at{position}: {line}\n")));
    // objdump prints `c.jal` as `jal`, but GNU as 2.40 compresses a call only when it is spelt so.
    let their_text = match isa {
        "rv32gc" => text.replace(": jal .", ": c.jal ."),
        _ => text.clone(),
    };
    let ours = Target::new(&RiscV, isa).build(&text).to_elf();
    let theirs = gnu_build(isa, &their_text);
    let pairs = pieces(&ours, lines.len())
        .into_iter()
        .zip(pieces(&theirs, lines.len()));
    let differences = lines
        .iter()
        .zip(pairs)
        .filter(|(_, (ours, theirs))| ours != theirs);
    assert_none(differences.map(|(line, (ours, theirs))| {
        (
            &**line,
            format!("{isa}: `{line}` is {ours:02x?}, but GNU as gives {theirs:02x?}"),
        )
    }));
}

/// Random texts of every pattern: those that we accept, and those that we refuse.
fn random_lines(isa: &str) -> (Vec<String>, Vec<String>) {
    let (target, mut random) = (Target::new(&RiscV, isa), ChaCha8Rng::seed_from_u64(1));
    let (assembler, grammar) = (target.assembler(), target.isa.grammar());
    let (mut accepted, mut refused) = (BTreeSet::new(), BTreeSet::new());
    for pattern in statement_patterns(grammar) {
        let mut is_covered =
            !isa.ends_with('c') && random_text(grammar, pattern, &mut random).starts_with("c.");
        for tries in 0.. {
            let line = random_text(grammar, pattern, &mut random);
            assert!(tries < MOST_TRIES, "nothing like `{line}` is accepted");
            if assembler.assemble("test.s", &*line).is_ok() {
                is_covered = true;
                accepted.insert(line);
            } else if tries < TRIES {
                refused.insert(line);
            }
            if is_covered && tries >= TRIES {
                break;
            }
        }
    }
    (Vec::from_iter(accepted), Vec::from_iter(refused))
}

/// Whether we accept a line that GNU as has no spelling for, although objdump or we print it.
fn is_only_ours(line: &str) -> bool {
    let mnemonic = line.split(' ').next().unwrap_or(line);
    let is_exact_conversion = matches!(mnemonic, "fcvt.d.s" | "fcvt.d.w" | "fcvt.d.wu");
    line.contains("medelegh")
        || line.contains("unknown")
        || (is_exact_conversion && line.split(',').count() == 3)
}

/// Whether GNU as would accept a line only by dropping the high half of a constant.
fn is_truncated(isa: &str, line: &str) -> bool {
    let value = line
        .strip_prefix("li ")
        .and_then(|it| it.split_once(", ")?.1.parse::<i64>().ok());
    isa.starts_with("rv32")
        && value.is_some_and(|it| !(i32::MIN.into()..=u32::MAX.into()).contains(&it))
}

fn check(isa: &str) {
    let (mut accepted, mut refused) = random_lines(isa);
    accepted.retain(|line| !is_only_ours(line));
    let only_ours = gnu_refusals(isa, &accepted)
        .into_iter()
        .map(|line| &*accepted[line]);
    assert_none(only_ours.map(|line| (line, format!("{isa}: only GNU as refuses `{line}`"))));
    assert_same_bytes(isa, &accepted);

    // Only the linker finds a target out of reach, and GNU as lengthens even `c.j` for it.
    refused.retain(|line| !line.contains(" .") && !is_truncated(isa, line));
    let refusals = gnu_refusals(isa, &refused);
    let only_theirs = refused
        .iter()
        .enumerate()
        .filter(|(line, _)| !refusals.contains(line));
    assert_none(
        only_theirs.map(|(_, line)| (&**line, format!("{isa}: only GNU as accepts `{line}`"))),
    );
    println!(
        "{isa}: {} lines give the same bytes, and both refuse {}",
        accepted.len(),
        refused.len()
    );
}

#[test]
fn rv32_without_compression() {
    check("rv32g");
}

#[test]
fn rv32_with_compression() {
    check("rv32gc");
}

#[test]
fn rv64_without_compression() {
    check("rv64g");
}

#[test]
fn rv64_with_compression() {
    check("rv64gc");
}

#[test]
fn directives_and_relocations() {
    let text = fs::read_to_string(workspace().join("tests/examples/directives.s")).unwrap();
    for isa in ["rv32gc", "rv64gc"] {
        let (ours, theirs) = (
            Target::new(&RiscV, isa).build(&text).to_elf(),
            gnu_build(isa, &text),
        );
        assert_eq!(pieces(&ours, 8), pieces(&theirs, 8), "{isa}");
    }
}
