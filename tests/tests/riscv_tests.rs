//! The programs of riscv-tests pass. `NML_RISCV_TESTS` names a folder of their ELF files.

use std::process::Command;

use nml_tests::binaries::nml;
use nml_tests::process::{corpus, stdout_of};

/// The groups for our extensions, each in physical memory (`p`) and perhaps in virtual memory (`v`).
const GROUPS: [&str; 14] = [
    "ui-p", "um-p", "ua-p", "uf-p", "ud-p", "uc-p", "mi-p", "si-p", "ui-v", "um-v", "ua-v", "uf-v",
    "ud-v", "uc-v",
];

/// Tests in those groups that need an extension that the model lacks. They have to fail.
const BEYOND_THE_MODEL: [&str; 1] = ["breakpoint"];

fn check(base: &str) {
    let folder = corpus("NML_RISCV_TESTS", "the ELF files of riscv-tests");
    let mut programs: Vec<String> = std::fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| !name.contains('.'))
        .collect();
    programs.sort();

    let mut surprises = Vec::new();
    for group in GROUPS {
        let prefix = format!("{base}{group}-");
        let (mut passed, mut total) = (0, 0);
        for program in &programs {
            let Some(test) = program.strip_prefix(&prefix) else {
                continue;
            };
            let misaligned = if test == "ma_data" { "_zicclsm" } else { "" };
            let outcome = stdout_of(
                Command::new(nml())
                    .args(["run", "--max-instructions", "10000000", "--isa"])
                    .arg(format!("{base}gc{misaligned}"))
                    .arg(folder.join(program)),
            );
            total += 1;
            passed += usize::from(outcome.is_ok());
            match (outcome, BEYOND_THE_MODEL.contains(&test)) {
                (Ok(_), true) => surprises.push(format!("{program} should have failed")),
                (Err(error), false) => surprises.push(error.to_string()),
                _ => {}
            }
        }
        assert!(total > 0, "{} holds no {prefix}*", folder.display());
        println!("{base}{group}: {passed} of {total} pass");
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn rv32() {
    check("rv32");
}

#[test]
fn rv64() {
    check("rv64");
}
