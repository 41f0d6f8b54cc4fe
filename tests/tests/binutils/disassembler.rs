//! `nml disasm` against objdump.
//!
//! Only this is normalised: white space, objdump's comments (`# ..`) and its names for targets
//! (`<name+0x10>`), and the `0x` before a target, which objdump leaves out when it has a name.

use std::fs;
use std::path::Path;
use std::process::Command;

use nml_riscv::RiscV;
use nml_tests::assembly::Target;
use nml_tests::binaries::nml;
use nml_tests::riscv::{bytes, words};

use crate::{assert_none, gnu, output};

const LIBRARY: &str = "/usr/riscv64-linux-gnu/lib/libc.so.6";

/// The address, the bytes and the text of each instruction.
fn instructions(listing: &str) -> Vec<(&str, &str, String)> {
    fn instruction(line: &str) -> Option<(&str, &str, String)> {
        let (address, rest) = line.split_once(":\t")?;
        let (bytes, text) = rest.split_once('\t')?;
        let text = text
            .split(" #")
            .next()?
            .trim()
            .replace(", ", ",")
            .replace('\t', " ");
        let text = match text.split_once(" <") {
            Some((text, _)) => {
                let (start, target) = text.split_at(text.rfind([' ', ','])? + 1);
                format!("{start}0x{target}")
            }
            None => text,
        };
        Some((address.trim(), bytes.trim(), text))
    }
    listing.lines().filter_map(instruction).collect()
}

fn compare(ours: &str, theirs: &str) -> usize {
    let (ours, theirs) = (instructions(ours), instructions(theirs));
    let pairs = ours
        .iter()
        .zip(&theirs)
        .filter(|(ours, theirs)| ours != theirs);
    assert_none(
        pairs.map(|(ours, theirs)| (&*theirs.2, format!("{ours:?}, but objdump has {theirs:?}"))),
    );
    assert_eq!(ours.len(), theirs.len());
    ours.len()
}

fn check_library(our_options: &[&str], their_options: &[&str]) {
    let ours = output(
        Command::new(nml())
            .arg("disasm")
            .args(our_options)
            .arg(LIBRARY),
    );
    let count = compare(
        &ours,
        &output(
            gnu("objdump")
                .args(["-d", "-z"])
                .args(their_options)
                .arg(LIBRARY),
        ),
    );
    assert!(count > 200_000, "only {count} instructions");
    assert!(ours.contains(" <printf>:\n") || ours.contains(" <_IO_printf>:\n"));
    println!("{count} instructions agree");
}

#[test]
fn the_c_library_with_aliases() {
    check_library(&[], &[]);
}

#[test]
fn the_c_library_without_aliases() {
    check_library(&["--no-aliases"], &["-M", "no-aliases"]);
}

/// The words on which both sides agree without aliases, which another test is about.
#[test]
fn aliases_of_random_words() {
    for xlen in [32, 64] {
        let (target, file) = (
            Target::new(&RiscV, &format!("rv{xlen}gc")),
            tempfile::NamedTempFile::new().unwrap(),
        );
        let list = |image: &[u8], uses_aliases: bool| {
            fs::write(&file, image).unwrap();
            listings(file.path(), xlen, uses_aliases)
        };
        let mut words = Vec::from_iter(words::sample().into_iter().map(bytes));
        words.retain(|word| target.isa.disassemble(word, 0, &mut String::new()).is_ok());
        let (ours, theirs) = list(&words.concat(), false);
        let mut agreed = instructions(&ours).into_iter().zip(instructions(&theirs));
        words.retain(|_| agreed.next().is_some_and(|(ours, theirs)| ours == theirs));
        let (ours, theirs) = list(&words.concat(), true);
        let count = compare(&ours, &theirs);
        assert!(count > 400_000, "only {count} instructions");
    }
}

/// Our listing of a flat image, and objdump's.
fn listings(image: &Path, xlen: u32, uses_aliases: bool) -> (String, String) {
    let (mut ours, mut theirs) = (Command::new(nml()), gnu("objdump"));
    ours.args([
        "disasm",
        "--raw",
        "--base",
        "0x40000000",
        "--isa",
        &format!("rv{xlen}gc"),
    ]);
    theirs.args([
        "-D",
        "-z",
        "-b",
        "binary",
        "--adjust-vma=0x40000000",
        "-m",
        &format!("riscv:rv{xlen}"),
    ]);
    if !uses_aliases {
        ours.arg("--no-aliases");
        theirs.args(["-M", "no-aliases"]);
    }
    (output(ours.arg(image)), output(theirs.arg(image)))
}

#[test]
fn objdump_reads_our_executables() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (
        nml_tests::binaries::workspace().join("tests/examples/hello.s"),
        folder.path().join("hello"),
    );
    for isa in ["rv32gc", "rv64gc"] {
        output(
            Command::new(nml())
                .args(["asm", "--isa", isa])
                .arg(&source)
                .arg("-o")
                .arg(&program),
        );
        let theirs = output(gnu("objdump").arg("-d").arg(&program));
        assert!(theirs.contains("80000000 <_start>:"), "{theirs}");
        assert!(
            compare(
                &output(Command::new(nml()).arg("disasm").arg(&program)),
                &theirs
            ) > 5
        );
        let complaints = gnu("readelf")
            .args(["--all", "--enable-checks"])
            .arg(&program)
            .output()
            .unwrap()
            .stderr;
        assert_eq!(String::from_utf8_lossy(&complaints), "");
    }
}
