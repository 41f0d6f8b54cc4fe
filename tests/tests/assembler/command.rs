//! `nml asm`, `nml disasm`, and `nml run` on source.

use std::fs;
use std::path::Path;
use std::process::Command;

use nml_tests::binaries::{nml, workspace};

/// The exit code, the output and the errors of `nml` in a folder.
pub fn run(folder: &Path, arguments: &str) -> (i32, String, String) {
    let output = Command::new(nml())
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn the_first_example_runs_from_source_and_from_elf() {
    let greeting = (0, "Hello, world!\n".into(), String::new());
    assert_eq!(run(workspace(), "run tests/examples/hello.s"), greeting);
    let folder = folder_with(&[("hello.S", include_str!("../../examples/hello.s"))]);
    assert_eq!(
        run(folder.path(), "run --isa rv32i --memory 0x4000:64K hello.S"),
        greeting
    );
    assert_eq!(run(folder.path(), "asm --isa rv32ic hello.S -o hello").0, 0);
    assert_eq!(run(folder.path(), "run hello"), greeting);
}

#[test]
fn a_flat_image_disassembles_with_or_without_aliases() {
    let folder = folder_with(&[("a.s", "top: li a0, 1; j top; .word 0xffffffff; .byte 3")]);
    assert_eq!(
        run(
            folder.path(),
            "asm --isa rv32ic --raw --base 0x100 a.s -o a"
        )
        .0,
        0
    );
    let expected = "     100:\t4505              \tli a0, 1
     102:\tbffd              \tj 0x100
     104:\tffffffff          \t.4byte 0xffffffff
     108:\t03                \t.byte 0x03
";
    assert_eq!(
        run(folder.path(), "disasm --isa rv32ic --raw --base 0x100 a").1,
        expected
    );
    assert!(
        run(folder.path(), "disasm --isa rv32ic --raw --no-aliases a")
            .1
            .contains("\tc.j 0x80000000\n")
    );
}

#[test]
fn files_are_found_beside_their_includer_and_in_given_folders() {
    let folder = folder_with(&[
        (
            "src/main.s",
            ".include \"part/a.s\"\n.incbin \"far.bin\", 1, 2",
        ),
        ("src/part/a.s", ".incbin \"near.bin\""),
        ("src/part/near.bin", "ab"),
        ("other/far.bin", "cdef"),
        ("again.s", ".include \"again.s\""),
    ]);
    assert_eq!(
        run(
            folder.path(),
            "asm --isa rv64gc --raw -I other src/main.s -o out"
        )
        .0,
        0
    );
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"abde");
    assert!(
        run(folder.path(), "asm --isa rv64gc again.s -o out")
            .2
            .contains("nest at most 100 deep")
    );
}

#[test]
fn failures_have_their_codes_and_leave_the_output_alone() {
    let folder = folder_with(&[("bad.s", "nop 1"), ("good.s", "nop"), ("out", "earlier")]);
    for (arguments, code, message) in [
        (
            "asm --isa rv64gc bad.s -o out",
            1,
            "bad.s:1:5: error: expected the end of the line",
        ),
        ("run bad.s", 125, "bad.s:1:5: error: "),
        ("asm --isa rv64gc absent.s -o out", 2, "error: absent.s: "),
        (
            "asm --isa rv64gc good.s -o absent/out",
            2,
            "error: absent/out: ",
        ),
        (
            "asm --isa rv64gc good.s -o good.s",
            2,
            "the output would replace the source",
        ),
        ("asm --isa rv46 good.s -o out", 2, "unknown ISA `rv46`"),
        ("disasm good.s", 2, "give --raw and --isa"),
    ] {
        let (found, output, errors) = run(folder.path(), arguments);
        assert_eq!((found, &*output), (code, ""), "{arguments}");
        assert!(errors.contains(message), "{arguments}: {errors}");
    }
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn an_included_file_is_not_replaced() {
    let main = ".include \"part.s\"\n.incbin \"data\"";
    let folder = folder_with(&[("main.s", main), ("part.s", "nop"), ("data", "nop")]);
    for output in ["part.s", "./data"] {
        let (code, _, errors) = run(
            folder.path(),
            &format!("asm --isa rv64gc main.s -o {output}"),
        );
        assert_eq!(code, 2);
        assert!(
            errors.contains("a file that the source includes"),
            "{errors}"
        );
        assert_eq!(fs::read(folder.path().join(output)).unwrap(), b"nop");
    }
}

#[test]
fn a_run_that_fails_names_the_likely_mistake() {
    let negative = "li a0, (-1 << 1) | 1; sd a0, tohost, t0; j .; .data; tohost: .dword 0";
    let folder = folder_with(&[
        ("blank.s", "# nothing\n"),
        ("misnamed.asm", "li a0, 1\n"),
        ("negative.s", negative),
        (
            "third.s",
            "csrr a0, mhartid; li a1, 2; bne a0, a1, .; ecall",
        ),
        ("idle.s", "j ."),
    ]);
    let ignored =
        "request 0xffffffffffffffff in `tohost` was ignored; an exit code cannot be negative";
    for (arguments, message) in [
        ("blank.s", "blank.s: this source has no code to run"),
        ("misnamed.asm", "source has to be named `.s`"),
        ("--isa rv64gc misnamed.asm", "source has to be named `.s`"),
        ("negative.s", ignored),
        ("--harts 4 third.s", "go on: hart 2: environment call"),
        ("--harts 2 idle.s", "go on: hart 0: a loop"),
    ] {
        let (code, _, errors) = run(folder.path(), &format!("run {arguments}"));
        assert_eq!(code, 125, "{arguments}");
        assert!(errors.contains(message), "{arguments}: {errors}");
    }
}
