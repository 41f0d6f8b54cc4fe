//! What a specification makes the assembler accept, with no platform of its own.

use nml_machine::Plain;
use nml_tests::assembly::Target;

use crate::{check_bytes, check_errors};

pub fn target() -> Target<'static> {
    Target::new(
        Box::leak(Box::new(Plain::<crate::assembly_model::Cpu>::default())),
        "assembly",
    )
}

#[test]
fn every_spelling_and_every_name_is_accepted() {
    check_bytes(
        &target(),
        &[
            ("add one, two", "1042"),
            ("add r1 ,r2", "1042"),
            ("r1+=two", "1042"),
            ("add.w sp, # -1", "11ff"),
            ("add zero, #2 * 3 // six", "1026"),
            ("high r2, $1F", "221f"),
            ("r2 = 30 + 1", "221f"),
            ("value = 31; r2 = value", "221f"),
            ("twice #3, #1 + 2", "7023"),
        ],
    );
}

#[test]
fn a_printed_value_is_solved_for_its_operands() {
    check_bytes(
        &target(),
        &[
            ("out data, 8", "6075"),
            ("out 0x9, 1", "6009"),
            ("out data", "6005"),
            ("out status", "6050"),
        ],
    );
}

#[test]
fn keyword_operands_come_in_any_order_or_not_at_all() {
    check_bytes(
        &target(),
        &[
            ("setup depth = 2, mask = 0xf, fast = 1", "512f"),
            ("setup fast=1, depth=1+1", "5120"),
            ("setup", "5000"),
        ],
    );
}

#[test]
fn a_label_picks_the_label_mode_and_a_number_the_other() {
    check_bytes(
        &target(),
        &[
            (
                "back: branch 5; branch back; branch ahead; ahead:",
                "3005 30ff 3001",
            ),
            ("jump there; there: jump 7", "4002 4007"),
        ],
    );
}

#[test]
fn the_instructions_of_a_pseudo_op_lie_in_order() {
    check_bytes(
        &target(),
        &[
            ("set one, 3", "1063"),
            ("set one, 0x1203; .half 0x0102", "1063 2112 0102"),
            ("marker 9", "ff09"),
        ],
    );
}

#[test]
fn aliases_work_both_ways() {
    let target = target();
    let bytes = target
        .build("inc two; push #4; add.w sp, one; add two, #2; set one, 1")
        .to_raw();
    let texts = |uses_aliases| target.disassemble(&bytes, 0, uses_aliases).join("; ");
    assert_eq!(
        texts(true),
        "inc two; push #4; push one; add two, #2; inc one"
    );
    assert_eq!(
        texts(false),
        "add two, #1; add.w sp, #4; add.w sp, one; add two, #2; add one, #1"
    );
}

#[test]
fn the_guards_inside_an_image_apply() {
    let mut target = target();
    target.isa.configure(0, 0);
    check_bytes(&target, &[("set one, 3", "1063")]);
    let refusal = "1:1 `high` does not exist with these operands in this configuration";
    check_errors(&target, &[("set one, 0x100", refusal)]);
}

#[test]
fn refusals() {
    check_errors(
        &target(),
        &[
            (
                "add one, #16",
                "1:11 expected a number from -16 to 15, found 16",
            ),
            ("high r4, $00", "1:7 expected a number from 0 to 3, found 4"),
            (
                "out data, 9",
                "1:1 no form of this instruction takes these operands",
            ),
            (
                "twice one, two",
                "1:1 no form of this instruction takes these operands",
            ),
            (
                "set one, 0x10",
                "1:1 `constant` does not exist with these operands in this configuration",
            ),
            (
                "setup fast = 1, fast = 0",
                "1:17 expected `depth` or `mask`, found `fast`",
            ),
            (
                "branch . + 256",
                "1:8 expected a target from -256 to 255 bytes away, but this is 256 away",
            ),
            (
                "branch . + 3",
                "1:1 no form of this instruction takes these operands",
            ),
            (
                ".skip 0x10001",
                "1:1 the section `.text` ends past the last address, 0xffff",
            ),
        ],
    );
}

#[test]
fn mistakes_in_a_specification() {
    let base = r#"op one(x: card(8)) syntax = format("one %d", x) image = format("%8s", x)
                  op instruction = one "#;
    for (text, expected) in [
        (r#"alias op a() syntax = "a""#, "this alias has no `image`"),
        (r#"op a() syntax = "a" | 1"#, "expected text"),
        (
            r#"alias op a() syntax = "a" image = "00000000""#,
            "the image of an alias is that of one instruction",
        ),
        (
            r#"alias op a(x: card(16)) syntax = "a" image = one(coerce(card(8), x * x)).image"#,
            "do not follow from those of its instruction",
        ),
        (
            r#"pseudo op a() syntax = "a" image = "101""#,
            "its image has a part of 3 bits",
        ),
    ] {
        let checked =
            nml_front::check_text("test.nml", &format!("{base} {text}"), &Default::default());
        let mut diagnostics = checked.diagnostics;
        let lowered = checked
            .spec
            .map(|spec| nml_ir::lower::lower(spec, &mut diagnostics));
        diagnostics.extend(lowered.and_then(Result::err));
        let shown = nml_front::render(&diagnostics, &checked.files, false);
        assert!(shown.contains(expected), "{text}: {shown}");
    }
}
