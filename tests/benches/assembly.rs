//! Times decoding, disassembling and assembling beside the crate `riscv-isa` and LLVM's tools.
//!
//! The input is the code of Debian's RISC-V C library. The two sides take turns, and each figure is
//! the best of its runs.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use nml_asm::{Code, Listing};
use nml_riscv::RiscV;
use nml_riscv::rv64::{Config, Instruction};
use nml_tests::assembly::Target;
use nml_tests::binaries::nml;

const LIBRARY: &str = "/usr/riscv64-linux-gnu/lib/libc.so.6";
const EXTENSIONS: &str = "--mattr=+m,+a,+f,+d,+c";
const SOURCE_LINES: usize = 1_000_000;
const LOOP_RUNS: u32 = 30;
const PROCESS_RUNS: u32 = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::fs::read(LIBRARY).map_err(|error| format!("{LIBRARY}: {error}"))?;
    let listing = Listing::from_elf(&file)?;
    let code = listing
        .parts
        .iter()
        .max_by_key(|part| part.bytes.len())
        .ok_or("no code")?;
    println!("| Job | Ours, M/s | Peer | Its M/s | Ratio |\n|---|--:|---|--:|--:|");
    libraries(code)?;
    tools(code)
}

fn libraries(code: &Code) -> Result<(), Box<dyn Error>> {
    let config = black_box(Config::default());
    let target: riscv_isa::Target = black_box("RV64IMAFDCZicsr_Zifencei")
        .parse()
        .map_err(|_| "riscv-isa refuses the ISA string")?;
    let ours = |bytes: &[u8]| Instruction::decode_with(&config, bytes).expect("it is valid");
    let theirs = |bytes: &[u8]| riscv_isa::decode_le_bytes(bytes, &target).expect("it is whole");
    let count = walk(code, |bytes| ours(bytes).1);
    race(
        ["Decode", "`riscv-isa`"],
        (count, LOOP_RUNS),
        || walk(code, |bytes| black_box(&ours(bytes)).1),
        || walk(code, |bytes| black_box(&theirs(bytes)).1),
    );
    let (mut our_text, mut their_text) = (String::new(), String::new());
    let our_line = |text: &mut String, bytes: &[u8]| {
        let (instruction, length) = ours(bytes);
        text.clear();
        let _ = black_box(instruction.write_syntax(None, text));
        length
    };
    let their_line = |text: &mut String, bytes: &[u8]| {
        let (instruction, length) = theirs(bytes);
        text.clear();
        let _ = black_box(write!(text, "{instruction}"));
        length
    };
    race(
        ["Decode to text", "`riscv-isa`"],
        (count, LOOP_RUNS),
        || walk(code, |bytes| our_line(black_box(&mut our_text), bytes)),
        || walk(code, |bytes| their_line(black_box(&mut their_text), bytes)),
    );
    Ok(())
}

/// Steps through the code by the lengths that `read` gives, and counts the steps.
fn walk(code: &Code, mut read: impl FnMut(&[u8]) -> usize) -> usize {
    let (mut rest, mut count) = (code.bytes, 0);
    while !rest.is_empty() {
        (rest, count) = (&rest[read(rest)..], count + 1);
    }
    count
}

fn tools(code: &Code) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (text, count) = source(code);
    std::fs::write(folder.path().join("a.s"), text)?;
    let run = |program: &std::path::Path, arguments: &[&str]| {
        let mut command = Command::new(program);
        let status = command
            .args(arguments)
            .current_dir(&folder)
            .stdout(Stdio::null())
            .status();
        assert!(status.is_ok_and(|it| it.success()), "{command:?} failed");
    };
    let (nml, llvm_mc) = (
        nml(),
        [
            "-triple=riscv64",
            EXTENSIONS,
            "-filetype=obj",
            "a.s",
            "-o",
            "a.o",
        ],
    );
    race(
        ["`nml asm`", "llvm-mc"],
        (count, PROCESS_RUNS),
        || run(nml, &["asm", "--isa", "rv64gc", "a.s", "-o", "a"]),
        || run("llvm-mc".as_ref(), &llvm_mc),
    );
    race(
        ["`nml disasm`", "llvm-objdump"],
        (count, PROCESS_RUNS),
        || run(nml, &["disasm", "a"]),
        || run("llvm-objdump".as_ref(), &["-d", EXTENSIONS, "a"]),
    );
    Ok(())
}

/// Copies of the code as source with labels, and the number of instructions in that.
fn source(code: &Code) -> (String, usize) {
    let (target, mut address) = (Target::new(&RiscV, "rv64gc"), code.address);
    let mut lines = Vec::new();
    walk(code, |bytes| {
        let mut text = String::new();
        let length = target
            .isa
            .disassemble_alias(bytes, address, &mut text)
            .expect("it is valid");
        let jump = text
            .rsplit_once(" 0x")
            .filter(|_| text.starts_with(['b', 'j']));
        let jump =
            jump.and_then(|(start, end)| Some((start.len(), u64::from_str_radix(end, 16).ok()?)));
        text.truncate(jump.map_or(text.len(), |(length, _)| length));
        // A call that leaves the section goes to itself.
        let inside = code.address..code.address + code.bytes.len() as u64;
        let jump = jump.map(|(_, to)| if inside.contains(&to) { to } else { address });
        lines.push((address, text, jump));
        address += length as u64;
        length
    });
    let labels = BTreeSet::from_iter(lines.iter().filter_map(|line| line.2));
    let (mut text, copies) = (String::new(), SOURCE_LINES.div_ceil(lines.len()));
    for copy in 0..copies {
        for (address, instruction, jump) in &lines {
            if labels.contains(address) {
                text += &format!(".L{copy}_{address:x}:\n");
            }
            let operand = jump.map(|to| format!(" .L{copy}_{to:x}"));
            text += &format!("\t{instruction}{}\n", operand.unwrap_or_default());
        }
    }
    (text, copies * lines.len())
}

/// Prints a row for a job of `count` instructions.
fn race<T>(
    [job, peer]: [&str; 2],
    (count, runs): (usize, u32),
    mut ours: impl FnMut() -> T,
    mut theirs: impl FnMut() -> T,
) {
    let mut best = [0.0_f64; 2];
    for _ in 0..runs {
        for (side, best) in [&mut ours as &mut dyn FnMut() -> T, &mut theirs]
            .into_iter()
            .zip(&mut best)
        {
            let start = Instant::now();
            black_box(side());
            *best = best.max(count as f64 / start.elapsed().as_secs_f64() / 1e6);
        }
    }
    let [ours, theirs] = best;
    println!(
        "| {job} | {ours:.2} | {peer} | {theirs:.2} | {:.1} |",
        ours / theirs
    );
}
