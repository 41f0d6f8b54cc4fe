//! Wide instructions: choosing slots, and sharing fields.

use nml_machine::Plain;
use nml_tests::assembly::Target;

use crate::check_errors;

pub fn target() -> Target<'static> {
    Target::new(
        Box::leak(Box::new(Plain::<crate::wide_model::Cpu>::default())),
        "wide",
    )
}

/// Requires a text to disassemble as these instructions, and to have this many bytes.
#[track_caller]
fn check(text: &str, expected: &[&str], length: usize) {
    let (target, bytes) = (target(), target().build(text).to_raw());
    assert_eq!(target.disassemble(&bytes, 0, true), expected);
    assert_eq!(bytes.len(), length);
}

#[test]
fn operations_come_in_any_order_and_on_any_lines() {
    let both = "{ add,0 r1, r2; add,1 r3, r4; jump r5 }";
    check("{ jump r5; add,1 r3, r4; add,0 r1, r2 }", &[both], 16);
    check(
        "start: {\r\n add,1 r3, r4 # second\n\n jump r5\n add,0 r1, r2\n}",
        &[both],
        16,
    );
    check(
        "jump r1\n{} { jump r2 }",
        &["{ jump r1 }", "{ }", "{ jump r2 }"],
        24,
    );
}

#[test]
fn an_operation_that_can_go_anywhere_makes_way() {
    check("select r1", &["{ select r1 }"], 8);
    check(
        "{ select r1; add,0 r2, r3 }",
        &["{ add,0 r2, r3; select r1 }"],
        8,
    );
    check(
        "{ select r1; widen l2, r3 }",
        &["{ select r1; widen l2, r3 }"],
        8,
    );
}

#[test]
fn equal_literals_share_a_field_and_others_do_not() {
    check(
        "{ add,0 r1, 7; add,1 r2, 7; jump r0 }",
        &["{ add,0 r1, 7; add,1 r2, 7; jump r0 }"],
        16,
    );
    check(
        "{ add,0 r1, 7; add,1 r2, 8; jump r0 }",
        &["{ add,0 r1, 7; add,1 r2, 8; jump r0 }"],
        24,
    );
}

#[test]
fn labels_settle_although_literals_change_the_length() {
    let text = "top: { add,0 r1, end; add,1 r2, 16; branch r1, top }\nend: branch r2, end";
    check(
        text,
        &[
            "{ add,0 r1, 24; add,1 r2, 16; branch r1, 0x0 }",
            "{ branch r2, 0x18 }",
        ],
        32,
    );
}

#[test]
fn a_text_that_depends_on_fields_has_to_agree_with_them() {
    check(
        "{ exchange r1, r2!; modes 0 }",
        &["{ exchange r1, r2!; modes 0x0 }"],
        16,
    );
    check_errors(
        &target(),
        &[(
            "exchange r1, r2!",
            "1:1 these operations do not make a valid instruction together",
        )],
    );
}

#[test]
fn refusals_point_at_the_operation() {
    check_errors(
        &target(),
        &[
            ("{ add,2 r1, r2 }", "1:7 expected `0` or `1`, found `2`"),
            (
                "{ jump r1; branch r1, . }",
                "1:12 other operations take every slot that can hold this one",
            ),
            (
                "{ select r1; select r2; select r3 }",
                "1:25 other operations take every slot that can hold this one",
            ),
            (
                "{ jump r1; select 0x800000 }",
                "1:19 expected a number from -8388608 to 8388607, found 8388608",
            ),
            ("{ jump r1", "1:1 this `{` has no `}`"),
            ("}", "1:1 this `}` has no `{`"),
            (
                "{ here: jump r1\n}",
                "1:3 a label cannot stand inside braces",
            ),
            (
                "{ here: jump r1 }",
                "1:3 a label cannot stand inside braces",
            ),
            (
                "{\n.byte 1\n}",
                "2:1 only operations can stand inside braces",
            ),
        ],
    );
}
