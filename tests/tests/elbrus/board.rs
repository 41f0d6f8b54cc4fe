//! The bare board with several cores.

use nml_machine::{Machine, Outcome};

use crate::support::*;

/// Leaves the number of the core within its node in `%dr0`.
const IDENTIFY: &str = "rrd,0 %idr, %dr1\n getfd,0 %dr1, 15 | 5 << 6, %dr0\n";

fn board(text: &str, cores: usize, quantum: u64) -> Machine {
    let mut machine = machine(&format!("{IDENTIFY}{text}"), "bare", cores);
    machine.harts_mut().set_quantum(quantum);
    machine
}

#[test]
fn cores_take_turns_of_exactly_a_quantum() {
    let text = "addd,0 %dr0, 48, %dr2\n again: { stb,2 0, 0xff00000000, %r2; ibranch again }";
    let mut whole = board(text, 3, 5);
    assert_eq!(
        run_for(&mut whole, b"", 27),
        (Outcome::Limit, "001122000001111122".into())
    );

    let mut pieces = board(text, 3, 5);
    let output = String::from_iter((1..=27).map(|limit| run_for(&mut pieces, b"", limit).1));
    assert_eq!(output, "001122000001111122");
}

#[test]
fn each_core_has_its_identity_and_its_stacks() {
    let mut machine = board(
        "getsp,0 0, %dr2\n ldd,0 0, 0xff00000010, %dr3\n ibranch .",
        10,
        100,
    );
    assert_eq!(run_for(&mut machine, b"", 1000).0, Outcome::Limit);
    let core = machine.harts().hart(9);
    let wanted = [
        1,
        1 << 20 | 1 << 15 | 7,
        (1 << 32) - (9 << 20) - (512 << 10),
        10,
    ];
    assert_eq!([0, 1, 2, 3].map(|index| get(core, "R", index)), wanted);
}

#[test]
fn a_store_by_another_core_to_the_line_breaks_a_lock() {
    for (offset, failures) in [(0, 1), (56, 1), (64, 0)] {
        // Core 1 first stores while there is no lock, and then the same value while there is one.
        let text = format!(
            "cmpedb,0 %dr0, 0, %pred0
             ibranch other ? ~%pred0
             nop
             ldd,0 0, 0x1000, %dr2, mas = 0x7
             nop
             {{ std,2 0, 0x1000, %dr2, mas = 0x2; rbranch failed }}
             {FINISH}
             failed: addd,0 0, 1, %dg31
             {FINISH}
             other: std,2 0, 0x1000 + {offset}, %dr7
             std,2 0, 0x1000 + {offset}, %dr7
             ibranch ."
        );
        assert_eq!(run(&mut board(&text, 2, 1)).0, Outcome::Exited(failures));
    }
}

#[test]
fn a_core_sees_code_that_another_has_changed() {
    let text = format!(
        "cmpedb,0 %dr0, 0, %pred0
         ibranch other ? ~%pred0
         patched: ibranch patched
         {FINISH}
         other: {{ std,2 0, patched, %dr7; std,5 8, patched, %dr7 }}
         ibranch ."
    );
    assert_eq!(run(&mut board(&text, 2, 50)).0, Outcome::Exited(0));
}

#[test]
fn a_board_whose_cores_all_idle_is_stuck() {
    let mut console = nml_machine::Console {
        input: &mut std::io::empty(),
        output: &mut std::io::sink(),
        errors: &mut std::io::sink(),
    };
    let outcome = board("ibranch .", 4, 1000).run(None, &mut console).unwrap();
    assert!(matches!(outcome, Outcome::Stuck(it) if it.cause == "a loop that nothing can end"));
}
