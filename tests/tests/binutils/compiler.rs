//! What GCC writes for a C program assembles, and runs as the program does on the host.

use std::process::Command;

use nml_tests::binaries::{nml, workspace};

use crate::output;

/// What a program prints, and its exit code.
fn outcome(command: &mut Command) -> (String, Option<i32>) {
    let output = command.output().unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    (
        String::from_utf8_lossy(&output.stdout).into(),
        output.status.code(),
    )
}

#[test]
fn a_freestanding_program() {
    let (source, folder) = (
        workspace().join("tests/examples/freestanding.c"),
        tempfile::tempdir().unwrap(),
    );
    let (native, assembly) = (
        folder.path().join("native"),
        folder.path().join("program.s"),
    );
    output(
        Command::new("cc")
            .arg("-DHOST")
            .arg(&source)
            .arg("-o")
            .arg(&native),
    );
    let expected = outcome(&mut Command::new(native));
    assert_eq!(expected.0.len(), 9);
    // The small code model reaches only the first 2 GiB on RV64.
    let builds: [(&str, &[&str], &[&str]); 5] = [
        ("rv64gc", &["-mabi=lp64d", "-mcmodel=medany"], &[]),
        (
            "rv64gc",
            &[
                "-mabi=lp64d",
                "-mcmodel=medany",
                "-mexplicit-relocs",
                "-g",
                "-ffunction-sections",
                "-fdata-sections",
            ],
            &[],
        ),
        (
            "rv64g",
            &["-mabi=lp64d", "-mcmodel=medlow", "-fcommon"],
            &["--memory", "0x10000:1M"],
        ),
        ("rv64gc", &["-mabi=lp64d", "-fPIE"], &[]),
        ("rv32gc", &["-mabi=ilp32d"], &[]),
    ];
    for (isa, options, board) in builds {
        for level in ["-O0", "-O2", "-Os"] {
            let mut compiler = Command::new("riscv64-unknown-elf-gcc");
            compiler
                .args([
                    "-S",
                    "-mno-relax",
                    "-ffreestanding",
                    "-ffp-contract=off",
                    level,
                ])
                .args(options);
            output(
                compiler
                    .arg(format!("-march={isa}"))
                    .arg(&source)
                    .arg("-o")
                    .arg(&assembly),
            );
            let mut run = Command::new(nml());
            run.args(["run", "--max-instructions", "10000000", "--isa", isa])
                .args(board);
            assert_eq!(
                outcome(run.arg(&assembly)),
                expected,
                "{isa} {options:?} {level}"
            );
        }
    }
}
