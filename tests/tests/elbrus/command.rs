//! `nml` on Elbrus programs, as users run it.

use std::fs;
use std::process::Command;

use nml_tests::binaries::nml;
use tempfile::TempDir;

use crate::support::*;

/// The exit code, stdout and stderr of a command on `test.s`, which has this text.
fn commands<const N: usize>(text: &str, lines: [&str; N]) -> [(i32, String, String); N] {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("test.s"), text).unwrap();
    lines.map(|line| {
        let mut command = Command::new(nml());
        let output = command
            .current_dir(&folder)
            .args(line.split(' '))
            .output()
            .unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        (output.status.code().unwrap(), out, errors)
    })
}

#[test]
fn a_source_runs_and_so_does_its_elf_file_without_an_isa() {
    let lines = [
        "run --isa e2k test.s",
        "asm --isa e2k test.s -o test.elf",
        "run test.elf",
        "disasm test.elf",
    ];
    let [source, _, elf, listing] = commands(&data("programs/01_hello.s"), lines);
    assert_eq!((source.0, &*source.1), (14, "Hello, Elbrus\n"));
    assert_eq!(elf, source);
    assert!(
        listing.1.contains("addd,2 0x0, _f32s 0x4000000, %db[2]"),
        "{listing:?}"
    );
}

#[test]
fn the_board_and_its_cores_are_chosen() {
    let text = format!(".ignore ld_st_style\n ldd,0 0, 0xff00000010, %dg31\n{FINISH}");
    let lines = [
        "--board bare --harts 5",
        "--board bear",
        "--board bare --memory 0:512K",
        "--harts 0",
        "--board linux",
    ];
    let lines = lines.map(|options| format!("run --isa e2k {options} test.s"));
    let [bare, unknown, small, none, linux] = commands(&text, lines.each_ref().map(String::as_str));
    assert_eq!(
        [&bare, &unknown, &small, &none, &linux].map(|it| it.0),
        [5, 2, 125, 2, 125]
    );
    assert!(unknown.2.contains("unknown board `bear`"), "{unknown:?}");
    assert!(small.2.contains("the stacks need 1 MiB"), "{small:?}");
    let fault = "a load at 0xff00000010 that finds no page at pc 0x20000: ldd,0 0x0, _f64 0xff00000010, %dg31\n";
    assert!(linux.2.ends_with(fault), "{linux:?}");
}

#[test]
fn a_flat_image_runs_where_it_was_assembled_for() {
    let text = format!(".ignore ld_st_style\n ldb,0 0, code, %dg31\n{FINISH}\ncode: .byte 42");
    let assemble = "asm --isa e2k --raw test.s -o test.bin";
    let lines = [
        assemble,
        "run --isa e2k --board bare test.bin",
        "run --isa e2k --board bare --memory 0:4M test.bin",
    ];
    assert_eq!(commands(&text, lines).map(|it| it.0), [0, 42, 42]);
    let [_, linux] = commands(
        &data("programs/01_hello.s"),
        [assemble, "run --isa e2k test.bin"],
    );
    assert_eq!((linux.0, &*linux.1), (14, "Hello, Elbrus\n"));
}
