//! `nml run` as a user sees it.

use std::process::{Command, Stdio};

use nml_tests::binaries::nml;
use serde_json::Value;
use tempfile::TempDir;

use crate::elf::{self, elf, exiting_with};
use crate::guest::{Guest, TOHOST};
use crate::instructions::*;

/// `nml run OPTIONS program`, in a folder that holds that file.
fn command(options: &str, file: &[u8]) -> (Command, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("program"), file).unwrap();
    let mut command = Command::new(nml());
    command.current_dir(&folder).arg("run");
    command.args(options.split_whitespace()).arg("program");
    (command, folder)
}

/// Checks the exit code and the start of stderr, and gives stdout.
#[track_caller]
fn check(options: &str, file: &[u8], code: i32, message: &str) -> String {
    let (mut command, _folder) = command(options, file);
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.starts_with(message), "{stderr}");
    assert_eq!(stderr.is_empty(), message.is_empty(), "{stderr}");
    assert_eq!(output.status.code(), Some(code), "{stderr}");
    String::from_utf8(output.stdout).unwrap()
}

/// Prints `y` this many times, and exits.
fn printing(count: u32) -> Vec<u8> {
    let mut guest = Guest::default();
    guest.address(S0, TOHOST).constant(S1, count);
    guest.constant(T0, 'y'.into()).constant(T1, 0x0101_0000);
    let start = guest.here();
    guest.code(&[sw(T0, S0, 0), sw(T1, S0, 4)]);
    elf(guest.repeat(S1, start).exit())
}

#[test]
fn the_exit_code_is_the_programs() {
    assert_eq!(check("--engine interp", &printing(3), 0, ""), "yyy");
    let note = "note: the program exited with code";
    check("--isa RV32I", &exiting_with(7), 7, note);
    check("", &exiting_with(256), 255, &format!("{note} 256\n"));
}

#[test]
fn a_limit_gives_124() {
    let message = "error: reached the instruction limit (1) at pc 0x80000004: addi a0, a0, 7\n";
    check("--max-instructions 1", &exiting_with(7), 124, message);
}

#[test]
fn a_flat_image_runs_anywhere() {
    let mut guest = Guest::default();
    guest.code(&[auipc(A0, 0), addi(A0, A0, 1), sd(A0, ZERO, 8)]);
    let options = "--isa rv64i --memory 0:4K --base 0x40 --tohost 8";
    check(options, &guest.image, 0x20, "note");
}

#[test]
fn a_stuck_program_gives_125() {
    let mut guest = Guest::default();
    guest.code(&[addi(A0, ZERO, 1), mul(A0, A0, A0)]);
    let message = "\
error: the program cannot go on: illegal instruction (value 0x2a50533) at pc 0x80000004: 0x02a50533
note: no handler can run, because of instruction access fault (value 0x0) at pc 0x0
note: the program has no `tohost` symbol to exit through; see --tohost
";
    check("--isa rv32i", &guest.image, 125, message);
    check("--isa rv32gc --set has_m=false", &guest.image, 125, message);
}

#[test]
fn json_is_alone_on_stdout() {
    let json: Value = serde_json::from_str(&check("--json", &printing(2), 0, "yy")).unwrap();
    assert_eq!(json["outcome"], "exit");
    assert_eq!(json["code"], 0);
    assert_eq!(json["instructions"], 22);
    check("--stats", &printing(2), 0, "stats: 22 instructions in ");
}

#[test]
fn bad_files_give_125() {
    let check = |options, file: &[u8], message| {
        check(options, file, 125, &format!("error: program: {message}\n"));
    };
    let patched = |offset: usize, bytes: &[u8]| {
        let mut file = exiting_with(0);
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        file
    };
    check("", b"", "the file is empty");
    check(
        "",
        b"text",
        "this is not an ELF file; to run it as a flat image, give --isa",
    );
    check(
        "",
        &exiting_with(0)[..60],
        "the ELF file is damaged or cut short: cannot read its program headers",
    );
    check(
        "",
        &patched(elf::TYPE, &[1]),
        "this is an ELF object file; link it into an executable first",
    );
    check(
        "",
        &patched(elf::MACHINE, &[40]),
        "the program is for 32-bit little-endian ELF machine 40 (Arm), \
         but this emulator runs rv64gc, rv32gc, e2k",
    );
    check(
        "--isa rv64gc",
        &exiting_with(0),
        "the program is for 32-bit little-endian ELF machine 243 (RISC-V), \
         which the chosen instruction set does not run",
    );
    check(
        "",
        &patched(elf::SEGMENT_ADDRESS, &[0, 0, 1, 0]),
        "the segment at 0x10000 (36 bytes) does not fit in RAM, which is 0x80000000..0x100000000",
    );
    check(
        "--memory 0x80000000:4K,0x80001000:60K",
        &patched(elf::SEGMENT_SIZE, &[1, 0, 1, 0]),
        "the segment at 0x80000000 (65537 bytes) does not fit in RAM, \
         which is 0x80000000..0x80010000",
    );
}

#[test]
fn bad_usage_gives_2() {
    let check =
        |options, message| check(options, &exiting_with(0), 2, &format!("error: {message}"));
    check(
        "--isa rb32gc",
        "unknown ISA `rb32gc`; did you mean `rv32gc`?",
    );
    check(
        "--isa rv32gc_zifence",
        "bad ISA `rv32gc_zifence`: there is no extension `zifence`; did you mean `zifencei`?",
    );
    check(
        "--set has_usr=0",
        "unknown setting `has_usr`; did you mean `has_user`?",
    );
    check("--set has_m=2", "`has_m` can be at most 1, not 2");
    check("--base 0", "--base is for flat images");
    check(
        "--memory 0:100",
        "RAM at 0x0..0x64 must be one or more whole",
    );
    check("--memory 0:99999999T", "invalid value");
    check("--max-instructions many", "invalid value");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let (mut command, _folder) = command("", &printing(u32::MAX));
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &*output.stderr),
        (Some(125), &[][..])
    );
}

#[test]
fn every_help_has_an_example() {
    for arguments in [&["--help"][..], &["run", "--help"]] {
        let output = Command::new(nml()).args(arguments).output().unwrap();
        assert!(
            String::from_utf8(output.stdout)
                .unwrap()
                .contains("Example")
        );
    }
}
