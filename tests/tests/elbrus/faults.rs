//! Faults, poison, and the rest of what no outside tool could answer.

use nml_machine::Outcome;

use crate::support::*;

/// Poisons `%dr1` and `%pred1`.
const POISON: &str = "udivd,5,sm 1, 0, %dr1\n cmpedb,0,sm %dr1, 0, %pred1\n";

#[track_caller]
fn assert_fault(text: &str, wanted: &str) {
    let found = cause(&mut machine(&format!("{text}\n{FINISH}"), "bare", 1));
    assert!(found.starts_with(wanted), "{text}: {found}");
}

#[test]
fn each_fault_has_its_cause() {
    for (text, wanted) in [
        ("addd,0 %dr16, 0, %dr0", "a register outside the window"),
        ("addd,0 0, 0, %db[2]", "a register outside the window"),
        (
            "{ setwd wsz = 4; addd,0 0, 0, %dr8 }",
            "a register outside the window",
        ),
        ("setwd wsz = 3", "a window of an illegal size"),
        ("setwd wsz = 113", "a window of an illegal size"),
        (
            "disp %ctpr1, .\n call %ctpr1, wbs = 3",
            "a window of an illegal size",
        ),
        ("ct %ctpr2", "a transfer that was not prepared"),
        (
            "disp %ctpr1, f\n call %ctpr1, wbs = 4\n f: ct %ctpr1",
            "a transfer that was not prepared",
        ),
        ("return %ctpr3\n ct %ctpr3", "a return without a call"),
        (
            "f: { setwd wsz = 8; disp %ctpr1, f }\n call %ctpr1, wbs = 4",
            "a full procedure or chain stack",
        ),
        (
            "{ std,2 0, 0, %dr0; ldd,3 0, 0, %dr1 }",
            "a load and a store in channels",
        ),
        (
            "{ ldd,0 0, 0, %dr1; std,5 0, 0, %dr0 }",
            "a load and a store in channels",
        ),
        (
            "ldd,0 0, 4, %dr0, mas = 0x7",
            "a load at 0x4 that is not aligned",
        ),
        (
            "stw,2 0, 2, %r0, mas = 0x8",
            "a store at 0x2 that is not aligned",
        ),
        (
            "std,2,sm 0, 1 << 36, %dr0",
            "a store at 0x1000000000 that reaches no memory",
        ),
        (
            "movtd,0 4, %ctpr1\n ct %ctpr1",
            "a fetch at 0x4 that is not aligned",
        ),
        (
            "rwd,0 0, %psr\n mmurr,2 %mmu_cr, %dr0",
            "a privileged operation",
        ),
        ("rwd,0 0, %psr\n rwd,0 1, %psr", "a privileged operation"),
        (
            "sdisp %ctpr1, 3\n call %ctpr1, wbs = 4",
            "a call of system entry 3",
        ),
        (".word 0x0400000f, 0", "an illegal instruction"),
        (
            ".word 0x04000001, 0x31818283",
            "the operation `faddd`, which is not modelled",
        ),
        (
            ".word 0x04100011, 0x08818283, 0x01c00000, 0",
            "the operation `paddb`, which is not modelled",
        ),
        (
            ".word 0x00001011, 0xc0001000, 0x80004000, 0",
            "the array operation `mova` is not modelled",
        ),
        (
            ".word 0x00008001, 0x20000000",
            "a control operation of this instruction is not modelled",
        ),
        ("done", "`done` is not modelled"),
    ] {
        assert_fault(text, wanted);
    }
}

#[test]
fn a_fault_names_its_instruction_and_changes_no_register() {
    let mut machine = machine(
        "nop\n { addd,0 0, 0x12345, %dr0; udivd,5 1, 0, %dr1 }",
        "linux",
        1,
    );
    let Outcome::Stuck(stuck) = run(&mut machine).0 else {
        panic!("it has to fault");
    };
    let wanted = "pc 0x20008: addd,0 0x0, _f32s 0x12345, %dr0; udivd,5 0x1, 0x0, %dr1";
    assert_eq!(stuck.location.to_string(), wanted);
    assert_eq!(get(machine.hart(), "R", 0), 0);
}

#[test]
fn a_plain_operation_faults_on_poison() {
    for text in [
        "addd,0 0, %dr1, %dr0",
        "shl_addd,1 0, 0, %dr1, %dr0",
        "std,2 0, 0, %dr1",
        "addd,0 0, 0, %dr0 ? %pred1",
        "merged,0 0, %dr1, %dr0, ~%pred0",
        "ibranch . ? ~%pred1",
        "{ pass %pred0, @p0; pass %pred1, @p1; andp @p0, @p1, @p4; pass @p4, %pred2 }\n ibranch . ? %pred2",
    ] {
        assert_fault(&format!("{POISON}{text}"), "a poisoned operand");
    }
}

#[test]
fn poison_that_is_not_looked_at_does_no_harm() {
    let text = "addd,0 0, %dr1, %dr0 ? %pred0
        addd,0 %dr63, 0, %dr0 ? %pred0
        merged,0 7, %dr1, %dr0, %pred0
        { pass %pred0, @p0; pass %pred1, @p1; landp @p0, @p1, @p4; pass @p4, %pred2 }
        ibranch . ? %pred2
        adds,0 0, 1, %r1
        adds,0 %r1, 1, %r2
        gettagd,2 %dr1, %r3";
    assert_eq!(
        registers_after(&format!("{POISON}{text}")),
        [7, 0xffff_ffff_0000_0001, 2, 0b0100]
    );
}

#[test]
fn tags_are_copied_and_survive_a_call() {
    let text = "puttagd,2 5, 0b1010, %dr0
        movtd,0 %dr0, %dr1
        disp %ctpr1, callee
        call %ctpr1, wbs = 4
        { gettagd,2 %dr1, %r2; gettags,5 %r1, %r3; ibranch end }
        callee: { addd,0 0, 0, %dr1; return %ctpr3 }
        ct %ctpr3
        end:";
    assert_eq!(registers_after(text), [5, 5, 0b1010, 0b10]);
}

#[test]
fn a_call_saves_what_its_own_instruction_writes() {
    let text = "disp %ctpr1, callee
        { addd,0 0, 3, %dr0; addd,1 0, 4, %dr8; cmpedb,3 0, 0, %pred5; call %ctpr1, wbs = 4 }
        { addd,0 0, %dr8, %dr1 ? %pred5; ibranch end }
        callee: { setwd wsz = 40; addd,0 0, 1, %dr63; cmpedb,1 0, 1, %pred5; return %ctpr3 }
        { addd,0 %dr0, %dr63, %dr0; ct %ctpr3 }
        end:";
    assert_eq!(registers_after(text), [3, 5]);
}

#[test]
fn of_two_writes_the_later_channel_wins() {
    let text = "{ addd,4 0, 2, %dr0; addd,1 0, 1, %dr0; cmpedb,0 0, 0, %pred3
          pass %pred0, @p0; andp @p0, @p0, @p4; pass @p4, %pred3 }
        addd,0 0, 1, %dr1 ? %pred3";
    assert_eq!(registers_after(text), [2, 0]);
}

#[test]
fn x86_flags_become_predicates() {
    let (carry, parity, zero, sign, overflow) = (1, 1 << 2, 1 << 6, 1 << 7, 1 << 11);
    for (flags, wanted) in [
        (carry, "b be"),
        (parity, "p"),
        (zero, "e be le"),
        (sign, "s l le"),
        (sign | overflow, "o s"),
    ] {
        let holds = |test: &&str| {
            let text = format!("cctop{test},0 {flags}, %pred0\n addd,0 0, 1, %dr0 ? %pred0");
            registers_after(&text) == [1]
        };
        let tests = ["o", "b", "e", "be", "s", "p", "l", "le"].into_iter();
        assert_eq!(Vec::from_iter(tests.filter(holds)).join(" "), wanted);
    }
}

#[test]
fn a_loop_has_a_prologue_and_an_epilogue() {
    // Three turns and two more of epilogue, of which the first two are prologue.
    let status = 3_u64 | 2 << 32 | 1 << 37 | 2 << 48;
    for (extra, stores) in [
        (0, 0x0101_0000),
        (1_u64 << 53, 0x01_0101_0000),
        (1 << 60, 0x01_0101_0101),
    ] {
        let text = format!(
            "{{ rwd,0 {}, %lsr; addd,1 0, 1, %dr7; disp %ctpr1, turn }}
             turn: {{ loop_mode; addd,0 %dr0, 1, %dr0; addd,1 %dr1, 1, %dr1 ? %pcnt0; stb,2 %dr0, 0x100, %r7
               alc alcf=1, alct=1; ct %ctpr1 ? %NOT_LOOP_END }}
             {{ ldd,0 0, 0x100, %dr2; pass %lcntex, @p0; andp @p0, @p0, @p4; pass @p4, %pred0 }}
             addd,0 0, 1, %dr3 ? %pred0",
            status | extra
        );
        assert_eq!(registers_after(&text), [5, 3, stores, 1]);
    }
}

#[test]
fn state_registers_show_the_core() {
    let text = "rrd,0 %ip, %dr0
        rrd,0 %nip, %dr1
        rrd,0 %clkr, %dr2
        rwd,0 -1, %osr0
        rws,0 5, %osr0
        rrd,0 %osr0, %dr3";
    assert_eq!(
        registers_after(text),
        [0x2_0000, 0x2_0020, 2, 0xffff_ffff_0000_0005]
    );
}
