//! The example crates and `--tools`, built and run as the manual says.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A folder for a crate. It lasts between runs, as do the dependencies that are built beside it.
fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("examples")
        .join(name);
    fs::create_dir_all(&folder).unwrap();
    // With the workspace's versions, every dependency is downloaded already.
    fs::copy(workspace().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    folder
}

fn example_file(path: &str) -> String {
    fs::read_to_string(workspace().join("tests/examples").join(path)).unwrap()
}

/// Copies files of an example out of the checkout, as a user would.
fn copy_of(name: &str, files: &[&str]) -> PathBuf {
    let folder = scratch(name);
    for file in ["Cargo.toml", "build.rs", "src/main.rs"]
        .iter()
        .chain(files)
    {
        let text = example_file(&format!("{name}/{file}"));
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(
            path,
            text.replace("../../..", workspace().to_str().unwrap()),
        )
        .unwrap();
    }
    folder
}

/// The exit code, the output and the messages of a cargo command.
fn cargo(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO"));
    command
        .current_dir(folder)
        .args(["--offline", "--quiet"])
        .args(arguments.split(' '));
    let output = command
        .env("CARGO_TARGET_DIR", folder.with_file_name("target"))
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

fn check_exit(folder: &Path, program: &str, expected: i32) {
    let (code, _, messages) = cargo(folder, &format!("run -- run {program}"));
    assert!(
        code == expected && !messages.contains("warning"),
        "{code}: {messages}"
    );
}

#[test]
fn an_edit_of_a_custom_instruction_runs_after_one_command() {
    let folder = copy_of("mac", &["mac.nml", "squares.s"]);
    check_exit(&folder, "squares.s", 55);
    let doubled = example_file("mac/mac.nml").replace("rd + rs1", "rd + 2 * rs1");
    fs::write(folder.join("mac.nml"), doubled).unwrap();
    check_exit(&folder, "squares.s", 110);

    fs::write(
        folder.join("mac.nml"),
        example_file("mac/mac.nml").replace("rs2;", "rs3;"),
    )
    .unwrap();
    let (_, _, messages) = cargo(&folder, "check");
    assert!(
        messages.contains("unknown name `rs3`") && messages.contains("mac.nml:7:"),
        "{messages}"
    );
}

#[test]
fn a_new_instruction_set_runs_assembles_and_disassembles() {
    let snapshot = "tests/snapshots/summary__the_instruction_set_is_as_reviewed.snap";
    let folder = copy_of("tiny", &["tiny.nml", "sum.s", "tests/summary.rs", snapshot]);
    check_exit(&folder, "sum.s", 55);
    assert_eq!(
        cargo(&folder, "run -- asm --isa tiny sum.s -o sum.bin --raw").0,
        0
    );
    let (_, listing, _) = cargo(&folder, "run -- disasm --isa tiny --raw sum.bin");
    assert!(listing.contains("\tloop r1, 0x4\n"), "{listing}");
    let (code, results, messages) = cargo(&folder, "test --test summary");
    assert!(
        code == 0 && results.contains("1 passed"),
        "{results}{messages}"
    );
}

#[test]
fn tools_give_any_specification_the_commands() {
    let folder = scratch("tools");
    let mut nmlc = Command::new(env!("CARGO_BIN_EXE_nmlc"));
    nmlc.arg(workspace().join("tests/examples/tiny/tiny.nml"))
        .arg("-o")
        .arg(&folder);
    assert!(
        nmlc.args(["--tools", "--name", "tiny_tools"])
            .status()
            .unwrap()
            .success()
    );
    fs::write(folder.join("sum.s"), example_file("tiny/sum.s")).unwrap();
    check_exit(&folder, "sum.s", 55);
}

#[test]
fn the_manual_shows_the_examples_as_they_are() {
    let page = fs::read_to_string(workspace().join("book/src/own-isa.md")).unwrap();
    let files = "mac/mac.nml mac/build.rs mac/src/main.rs mac/squares.s \
                 tiny/tiny.nml tiny/src/main.rs tiny/sum.s tiny/tests/summary.rs";
    let blocks = page
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|it| it.split_once('\n').unwrap().1);
    assert_eq!(
        Vec::from_iter(blocks),
        Vec::from_iter(files.split(' ').map(example_file))
    );
}
