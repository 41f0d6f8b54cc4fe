//! Layouts, `fills` and `defer`.

use nml_front::Spec;
use nml_ir::Bits;
use nml_ir::eval::{Evaluator, Operand};
use nml_runtime::{Ram, Stop};

use crate::book::blocks;
use crate::support::*;

fn example() -> Spec {
    spec(blocks(include_str!("../../../book/src/wide.md"), "nml")[0])
}

/// The manual's instruction with two operations, each a name, a target and a source.
fn pair(spec: &Spec, operations: [(&str, u8, Operand); 2]) -> Operand {
    let slots = ["busy_LEFT", "busy_RIGHT"].into_iter().zip(operations);
    let slots = slots.map(|(slot, (name, target, source))| {
        let operands = vec![Operand::Immediate(Bits::new(4, target)), source];
        let operation = Operand::Rule(rule(spec, name), operands);
        Operand::Rule(rule(spec, slot), vec![operation])
    });
    Operand::Rule(spec.roots[0], slots.collect())
}

#[test]
fn operations_read_their_inputs_before_any_writes() {
    let spec = example();
    let register = |index| operand(&spec, "Register", &[(4, index)]);
    let swap = pair(&spec, [("move", 1, register(2)), ("move", 2, register(1))]);
    assert_eq!(syntax(&spec, &swap), "move r1, r2; move r2, r1");

    let (mut hart, file) = (Evaluator::new(&spec), storage(&spec, "R"));
    hart.set(file, 1, &Bits::new(32, 5_u8));
    hart.execute(&swap, &mut Ram::default()).unwrap();
    assert_eq!([1, 2].map(|index| hart.get(file, index).low_u64()), [0, 5]);
    assert_eq!(hart.get(storage(&spec, "PC"), 0).low_u64(), 8);
}

#[test]
fn operations_share_bits_only_where_they_agree() {
    let spec = example();
    let literal = |value| operand(&spec, "literal_0", &[(16, value)]);
    let encode = |second| {
        let both = pair(&spec, [("add", 1, literal(7)), ("add", 2, literal(second))]);
        Evaluator::new(&spec).encode(&both)
    };
    let bytes = [0x07, 0x00, 0x30, 0x02, 0x50, 0x02, 0x07, 0x00];
    assert_eq!(encode(7).unwrap().as_bytes(), bytes);
    assert_eq!(encode(8), Err(Stop::Unencodable));
}

#[test]
fn an_or_rule_can_be_generic_and_so_can_an_argument() {
    let declarations = "reg out[card(8)]
        function twice[T](x: T) -> T = x + x
        op apply[F, T]() action = { out = F[T](21); }
        op skip()
        op Choice[F] = apply[F, card(8)] | skip
        op outer(inner: Choice[twice]) action = { inner.action; }";
    assert_eq!(
        run(declarations, "outer(apply[twice, card(8)]()).action;"),
        42
    );
}

#[test]
fn the_new_words_are_still_names() {
    let names = "reg layout[card(8)] reg field[card(8)] reg defer[card(8)] reg out[card(8)]";
    assert_eq!(
        run(
            names,
            "defer = 2; field = 3; layout = defer; out = layout + field;"
        ),
        5
    );
}

/// Checks a layout with these items after its head, and then these declarations on line 2.
#[track_caller]
fn check_wide(items: &str, declarations: &str, expected: &str) {
    let root = "op idle() fills = {} op Slot = idle op instruction(slot: Slot)";
    let text = format!("layout card(8) {{ field H: card(8); {items} }}\n{declarations}\n{root}");
    check_errors(&text, &[expected]);
}

#[test]
fn a_wrong_layout_is_refused() {
    for (items, expected) in [
        ("", "1:1 a layout ends with a `boundary`"),
        (
            "field A: card(4); boundary 2;",
            "1:42 a field has whole bytes, and at most 128 bits",
        ),
        (
            "field A: card(8) times H<1..0>; boundary 2;",
            "1:59 this can be more than 1",
        ),
        (
            "padding; padding; boundary 2;",
            "1:45 a section has at most one `padding`",
        ),
        (
            "boundary H;",
            "1:45 this must be a constant, or depend on up to 6 adjacent bits of one earlier field",
        ),
        (
            "field A: card(8); boundary A<1..0>;",
            "1:54 the last boundary can depend only on the first field",
        ),
    ] {
        check_wide(items, "", expected);
    }
}

#[test]
fn fields_and_defer_belong_to_instructions() {
    for (declarations, expected) in [
        ("op a() action = { H = 1; }", "2:19 this cannot be assigned"),
        (
            "op a(x: card(4)) fills = { H = x; }",
            "2:32 expected 8 bits, found 4",
        ),
        (
            "op a() fills = { H<0> = H<1>; }",
            "2:25 `fills` cannot read a field of the layout",
        ),
        (
            "reg R[bool] op a() fills = { R = 1; }",
            "2:30 only the fields of the layout can be filled",
        ),
        (
            "cold function f() -> card(8) = H",
            "2:15 a `cold` function cannot read a field of the layout",
        ),
        (
            "reg R[card(8)] on reset() { defer R = 1; }",
            "2:19 a hook cannot use `defer`",
        ),
        (
            "op a() action = { var x = H; defer x = 1; }",
            "2:36 a write to a local cannot be deferred",
        ),
        (
            "reg R[card(8)] function f() { defer R = 1; } op a() action = { defer f(); }",
            "2:70 a deferred function cannot use `defer`",
        ),
    ] {
        check_wide("boundary 1;", declarations, expected);
    }
}

#[test]
fn a_field_that_can_lie_across_words_is_refused() {
    let text = "layout card(16) { field H: card(16);\nfield A: card(8) times H<0>;\nfield B: card(16); boundary 8; }";
    let checked = nml_front::check_text("test.nml", text, &nml_front::Options::default());
    let first = &checked.diagnostics[0];
    assert_eq!(first.message, "this can lie across a word boundary");
    assert_eq!(first.labels[0].span.line, 3);
}
