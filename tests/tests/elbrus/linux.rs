//! The system calls of a Linux process.

use nml_machine::{Machine, Outcome};

use crate::support::*;

const THREAD: u64 = 0x1_0100;

/// A system call whose result goes to `%dr{result}`.
fn call(result: u32, number: u32, arguments: &str) -> String {
    let arguments = (1..).zip(arguments.split(", "));
    let moves = arguments.map(|(at, value)| format!("addd,0 0, {value}, %db[{at}]\n"));
    String::from_iter(moves)
        + &format!(
            "{{ sdisp %ctpr1, 3; addd,0 0, {number}, %db[0] }}
             call %ctpr1, wbs = 8
             addd,0 0, %db[0], %dr{result}\n"
        )
}

/// A process that runs these lines and then ends. It has 16 bytes at `buffer`.
fn process(lines: &[String], cores: usize) -> Machine {
    let start = "{ setwd wsz = 12; setbn rsz = 3, rbs = 8 }\n";
    let end = call(15, 300, "0") + ".data\n buffer: .skip 16";
    machine(
        &format!("{start}{}\n{end}", lines.join("\n")),
        "linux",
        cores,
    )
}

fn results<const N: usize>(lines: &[String]) -> [i64; N] {
    window_after(&mut process(lines, 1)).map(|value| value as i64)
}

#[test]
fn a_process_has_a_console() {
    let lines = [
        call(0, 3, "0, buffer, 4"),
        call(1, 4, "2, buffer, %dr0"),
        call(2, 3, "0, buffer, 9"),
    ];
    let mut machine = process(&lines, 1);
    assert_eq!(
        run_for(&mut machine, b"elbrus", 1000),
        (Outcome::Exited(0), "elbr".into())
    );
    assert_eq!(
        [0, 1, 2].map(|index| get(machine.hart(), "R", index)),
        [4, 4, 2]
    );
}

#[test]
fn a_process_has_no_files_and_bad_arguments_are_errors() {
    let lines = [
        call(0, 5, "buffer, 0"),
        call(1, 4, "3, buffer, 1"),
        call(2, 4, "1, 0, 1"),
        call(3, 3, "0, buffer, -1"),
        call(4, 90, "0, 4096, 3, 2, 0"),
        call(5, 90, "0, 1 << 40, 3, 0x12"),
        call(6, 90, "-4096, 8192, 3, 0x112"),
        call(7, 91, "1, 4096"),
        call(8, 120, "17, 0"),
        call(9, 248, "0, 0, 0, 0"),
    ];
    assert_eq!(
        results(&lines),
        [-38, -9, -14, -14, -9, -12, -12, -22, -38, -14]
    );
}

#[test]
fn the_break_moves_and_new_memory_is_zero() {
    let lines = [
        call(0, 45, "0"),
        call(1, 45, "0x4003000"),
        "std,2 %dr0, 0x1000, %dr0".into(),
        call(2, 45, "%dr0"),
        call(2, 45, "%dr1"),
        "ldd,0 %dr0, 0x1000, %dr2".into(),
        call(3, 45, "-1"),
    ];
    assert_eq!(results(&lines), [0x400_1000, 0x400_3000, 0, 0x400_3000]);
}

#[test]
fn mappings_are_protected() {
    let touch = "{ ldd,0,sm %dr0, 0, %dr2; std,2 %dr0, 8, %dr0 }".to_owned();
    for (change, access, wanted) in [
        (
            call(1, 91, "%dr0, 4096"),
            "ldd,0 %dr0, 0, %dr2",
            "finds no page",
        ),
        (
            call(1, 91, "%dr0, 4096"),
            "ldd,0,sm %dr0, 0, %dr2\n addd,0 0, %dr2, %dr2",
            "a poisoned operand",
        ),
        (
            call(1, 125, "%dr0, 4096, 1"),
            "std,2 %dr0, 8, %dr0",
            "finds a read-only page",
        ),
        (
            String::new(),
            "movtd,0 %dr0, %ctpr1\n ct %ctpr1",
            "finds a page that is not executable",
        ),
        (String::new(), "ldd,0 %dr0, 8192, %dr2", "finds no page"),
        (
            String::new(),
            "ldd,0 0, 0, %dr2, mas = 0x1",
            "a privileged operation in user mode",
        ),
    ] {
        let lines = [
            call(0, 90, "0, 5000, 3, 0x12"),
            touch.clone(),
            change,
            access.into(),
        ];
        let found = cause(&mut process(&lines, 1));
        assert!(found.ends_with(wanted), "{access}: {found}");
    }
}

#[test]
fn a_thread_is_joined_through_a_futex() {
    // The thread's id is stored for the parent and cleared at its end, and it gets a thread pointer.
    let flags = THREAD | 0x10_0000 | 0x20_0000 | 0x8_0000;
    let lines = [
        call(0, 120, &format!("{flags}, 0, buffer, buffer, 77")),
        "cmpedb,0 %dr0, 0, %pred0\n ibranch parent ? ~%pred0".into(),
        call(1, 327, "buffer + 4, 0"),
        "stw,2 8, buffer, %g13".into(),
        call(1, 1, "9"),
        "parent:".into(),
        call(1, 248, "buffer, 128, %dr0, 0"),
        call(2, 248, "buffer, 128, %dr0, 0"),
        "{ ldd,0 0, buffer, %dr3; ldw,2 8, buffer, %dr4 }".into(),
    ];
    let found = window_after(&mut process(&lines, 2));
    assert_eq!(found, [1001, 0, -11_i64 as u64, 1 << 32, 77]);
}

#[test]
fn a_thread_can_return_from_the_function_that_started_it() {
    let lines = [
        "{ addd,0 0, 42, %dr1; disp %ctpr1, spawn }\n call %ctpr1, wbs = 8".into(),
        "cmpedb,0 %db[0], 0, %pred0\n ibranch child ? %pred0".into(),
        call(0, 158, "0"),
        "ibranch .\n spawn: { setwd wsz = 12; setbn rsz = 3, rbs = 8 }".into(),
        call(0, 120, &format!("{THREAD}, 0")),
        "return %ctpr3\n ct %ctpr3\n child:".into(),
    ];
    assert_eq!(results(&lines), [0, 42]);
}

#[test]
fn a_wait_that_nothing_ends_times_out_or_is_stuck() {
    assert_eq!(results(&[call(0, 248, "buffer, 0, 0, buffer")]), [-110]);
    let mut machine = process(&[call(0, 248, "buffer, 0, 0, 0")], 1);
    assert_eq!(cause(&mut machine), "every hart waits for another");
}

#[test]
fn threads_are_limited() {
    let lines = [
        "again:".into(),
        call(0, 120, &format!("{THREAD}, 0")),
        "{ cmpedb,0 %dr0, 0, %pred0; cmpldb,1 0, %dr0, %pred1 }".into(),
        "ibranch . ? %pred0\n { addd,0 %dr1, 1, %dr1; ibranch again ? %pred1 }".into(),
    ];
    assert_eq!(results(&lines), [-11, 256]);
}
