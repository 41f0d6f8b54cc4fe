//! What the core dialect means, as the evaluator sees it.

use nml_ir::eval::{Abandon, Evaluator};
use nml_ir::{Constant, Role};
use nml_runtime::{Ram, Step, Stop};

use crate::support::*;

const STATE: &str = "type B = card(8) type S = int(8) type F = float(23, 8)
    reg c[B] reg s[S] reg k[card(3)] reg f[F] reg g[F] reg w[card(32)] reg G[4, B]";
const NAN: &str = "f = 0x7fc00000; g = 0x3f800000;";

/// Asserts the bits of an expression after some statements.
#[track_caller]
fn check_value(setup: &str, expression: &str, expected: u128) {
    let declarations = format!("{STATE} reg out[type_of({expression})]");
    assert_eq!(
        run(&declarations, &format!("{setup} out = {expression};")),
        expected,
        "{expression}"
    );
}

#[test]
fn untyped_constants_fold() {
    for (expression, expected) in [
        ("2 ** 3 ** 2", 64),
        ("-2 ** 2", 4),
        ("-7 / 2", -3),
        ("-7 % 2", 1),
        ("1 + 2 * 3 << 1", 14),
        ("-8 >> 100", -1),
        ("2 ** 100 >> 98", 4),
        ("~5 & 0xf | 0b1_0000 ^ 1", 27),
        ("if 1 < 2 then 3 else 4 endif", 3),
        ("size_of(card(12))", 12),
    ] {
        let spec = spec(&format!("let N = {expression}"));
        assert_eq!(
            spec.constants["N"],
            Constant::Integer(expected.into()),
            "{expression}"
        );
    }
}

#[test]
fn constants_are_truncated_to_the_type_that_they_meet() {
    check_value("c = 0x81;", "c == 0x181", 1);
    check_value("c = 254;", "c < -1", 1);
    check_value("k = 2;", "1 << k", 4);
    check_value("k = 5;", "1 << k", 4);
    check_value("", "zero_extend(B, -1)", 255);
    check_value("", "sign_extend(B, 0b1000)", 8);
    check_value("f = 1;", "cast(card(32), f)", 1);
    assert_eq!(
        run(
            "reg out[card(8)]",
            "out = if out == 0 then -2 else 1 endif;"
        ),
        254
    );
}

#[test]
fn signedness_picks_the_operation() {
    check_value("s = -7;", "s / 2", 0xfd);
    check_value("s = -7;", "s % 2", 0xff);
    check_value("c = -7;", "c / 2", 124);
    check_value("s = -8;", "s >> 1", 0xfc);
    check_value("c = -8;", "c >> 1", 0x7c);
    for (comparison, expected) in [
        ("<", 1),
        ("<=", 1),
        (">", 0),
        (">=", 0),
        ("==", 0),
        ("!=", 1),
    ] {
        check_value("s = -1;", &format!("s {comparison} 0"), expected);
    }
    check_value("c = -1;", "c > 0 && c >= 255 && c <= 255", 1);
}

#[test]
fn counts_wrap_and_division_by_zero_is_defined() {
    check_value("c = 3;", "c << 9", 6);
    check_value("c = 3; w = 9;", "c << w", 6);
    check_value("c = 0x81;", "c <<< 1", 3);
    check_value("c = 0x81;", "c >>> 9", 0xc0);
    check_value("c = 3;", "c ** 6", 729 % 256);
    check_value("c = 3;", "c / G[0]", 255);
    check_value("c = 3;", "c % G[0]", 3);
}

#[test]
fn slices() {
    check_value("c = 0x12;", "c<0..3>", 2);
    check_value("s = 0x0f;", "coerce(B, s<3..0>)", 0xff);
    check_value("f = 0x80000000;", "coerce(B, f<31..30>)", 2);
    check_value("c = 0xb4; k = 2;", "c<k + 3..k>", 0xd);
    check_value("c = 0xb4; k = 5;", "c<k..k - 3>", 0xd);
    check_value("c = 0xb4; G[1] = 4;", "c<G[1] + 3..G[1]>", 0xb);
    check_value("w = 6; k = 7;", "w<k + 3..k + 2>", 3);
    check_value("k = 4; c<k + 1..k> = 3;", "c", 0x30);
}

#[test]
fn concatenations_and_repeats() {
    check_value("c = 1; k = 2;", "c::k", 0b1010);
    check_value("s = -1;", "coerce(card(20), s::s)", 0xfffff);
    check_value("s = -1;", "coerce(card(20), s::c)", 0x0ff00);
    check_value("c::k = 0b1010;", "k::c", 0x201);
    check_value("k = 5;", "{3}k", 0b101_101_101);
    check_value("k = 5;", "{2}k<0>::k", 0b11_101);
}

#[test]
fn conversions() {
    check_value("c = 0x80;", "sign_extend(card(16), c)", 0xff80);
    check_value("s = -1;", "zero_extend(int(16), s)", 0xff);
    check_value("s = -1;", "coerce(card(16), s)", 0xffff);
    check_value("c = -1;", "coerce(int(16), c)", 0xff);
    check_value("w = -1;", "int_to_float(F, w)", 0xbf80_0000);
    check_value("w = -1;", "unsigned_to_float(F, w)", 0x4f80_0000);
    check_value("f = 0x3fc00000;", "float_to_int(int(32), f)", 2);
    check_value(
        "f = 0x3fc00000; float_rounding_mode = 3;",
        "float_to_int(int(32), f)",
        1,
    );
    check_value(
        "f = 0x3f800000;",
        "float_to_float(float(52, 11), f)",
        0x3ff << 52,
    );
    check_value("", "is_type(B, c) && !is_type(B, s)", 1);
}

#[test]
fn floats_follow_ieee_754() {
    for comparison in ["<", "<=", ">", ">=", "=="] {
        check_value(NAN, &format!("f {comparison} g"), 0);
    }
    check_value(NAN, "f != g && is_nan(f) && !is_signaling_nan(f)", 1);
    check_value(NAN, "g + g > g && g + g >= g && -g < g", 1);
    check_value(NAN, "sqrt(g + g + g + g)", 0x4000_0000);
    check_value(NAN, "fused_multiply_add(g, g, g)", 0x4000_0000);
    check_value(
        "g = 0x3f800000; f = g / f; w = float_exception_flags;",
        "w",
        8,
    );
    check_value(
        "w = 0x21; float_exception_flags = w;",
        "float_exception_flags",
        1,
    );
}

#[test]
fn the_first_field_of_a_structure_is_lowest() {
    let declarations = "struct Inner (a: card(1), b: card(2)) struct Outer (x: card(1), inner: Inner) reg out[Outer]";
    assert_eq!(run(declarations, "out.inner.b = 2; out.x = 1;"), 0b1001);
}

#[test]
fn aliases() {
    let declarations = "reg out[card(8)] reg G[4, card(8)] reg i[card(4)]
        reg low[card(4)] alias = G[1]<3..0>
        reg bit[card(1)] alias = low<2>
        reg nibble[4, card(4)] alias = G[2..3]
        reg pair[4, card(2)] alias = nibble[1..2]
        reg middle[2, card(8)] alias = G[1..2]
        reg half[2, card(4)] alias = out
        reg all[8, card(4)] alias = G
        reg wide[card(16)] alias = G[1]::G[0]";
    assert_eq!(run(declarations, "bit = 1; out = G[1];"), 4);
    assert_eq!(
        run(declarations, "nibble[0] = 1; nibble[1] = 2; out = G[2];"),
        0x21
    );
    assert_eq!(run(declarations, "i = 3; nibble[i] = 7; out = G[3];"), 0x70);
    assert_eq!(run(declarations, "i = 1; pair[i] = 3; out = G[2];"), 0xc0);
    assert_eq!(run(declarations, "i = 1; middle[i] = 9; out = G[2];"), 9);
    assert_eq!(run(declarations, "i = 1; half[i] = 9; half[0] = 1;"), 0x91);
    assert_eq!(
        run(declarations, "wide = 0x1234; i = 2; out = all[i]::all[0];"),
        0x24
    );

    let spec = spec(&format!(
        "{declarations} op test() action = {{ i = 2; out = middle[i]; }}"
    ));
    assert!(matches!(
        run_spec(&spec, 1).1,
        Err(Stop::Exception(Abandon::Halt { .. }))
    ));
}

#[test]
fn an_index_out_of_range_stops_the_run_and_names_its_line() {
    let spec =
        spec("reg out[card(8)] reg G[4, card(8)]\nop test() action = { out = 4;\nout = G[out]; }");
    let halt = Abandon::Halt {
        reason: "index out of range".into(),
        source: "test.nml:3".into(),
    };
    assert_eq!(run_spec(&spec, 1).1, Err(Stop::Exception(halt)));
}

#[test]
fn variables_outlive_an_instruction() {
    let spec = spec("reg out[card(8)] var t[card(8)] op test() action = { t = t + 1; out = t; }");
    assert_eq!(run_spec(&spec, 3).0, 3);
}

#[test]
fn a_location_is_passed_by_reference() {
    let declarations =
        "reg out[card(8)] reg a[card(8)] op late(x: card(8)) action = { a = 5; out = x; }";
    assert_eq!(run(declarations, "late(a).action;"), 5);
    assert_eq!(run(declarations, "late(a + 1).action;"), 1);
}

#[test]
fn an_exception_keeps_earlier_writes_and_runs_the_special_op() {
    let spec = spec(
        r#"reg out[card(8)]
        op test() action = { out = 1; exception("Bad thing"); out = 100; }
        op exception() action = { out = out + 2; }"#,
    );
    let (out, outcome) = run_spec(&spec, 1);
    let Ok(Step::Trapped(raised)) = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!(out, 3);
    assert_eq!(
        Evaluator::new(&spec).describe(&raised).unwrap(),
        "Bad thing"
    );
    assert_eq!(spec[raised.exception].declaration.name, "Bad_thing");
}

#[test]
fn instantiate_receives_the_number_of_the_hart() {
    let spec = spec("reg out[card(8)] op instantiate(id: card(8)) action = { out = id; }");
    let mut hart = Evaluator::new(&spec);
    hart.set_role(Role::HartId, 3);
    hart.reset(&mut Ram::default()).unwrap();
    assert_eq!(hart.get(storage(&spec, "out"), 0).low_u64(), 3);
}

#[test]
fn the_program_counter_may_be_an_element() {
    let spec = spec(
        r#"reg R[16, card(8)] let PC = "R[15]" reg out[card(8)]
        op test() action = { R[15] = 4; out = 15; R[out] = R[out] + 1; out = R[14] + R[15]; }"#,
    );
    let mut hart = Evaluator::new(&spec);
    hart.execute(&operand(&spec, "test", &[]), &mut Ram::default())
        .unwrap();
    assert_eq!((hart.role(Role::Pc), run_spec(&spec, 1).0), (5, 5));
}

#[test]
fn blocks_run_by_name() {
    let declarations = "reg out[card(8)]
        op counter() step = { out = out + 1; } action = { step; step; }
        op outer(c: counter) action = { c.step; c.action; }";
    assert_eq!(run(declarations, "outer(counter()).action;"), 3);
}

#[test]
fn markers() {
    let spec = spec(
        r#"op a(c: card(8), s: int(8)) syntax = format("%d %d %x %04X %s %b %3d|%3s %S %<label>d %a %d\t",
            c, s, s, c, c, s<1..0>, c<0>, "x", "up", c, s, -5)"#,
    );
    let text = syntax(&spec, &operand(&spec, "a", &[(8, 0x2a), (8, 0xfe)]));
    assert_eq!(text, "42 -2 fe 002A 00101010 10   0|  x UP 42 .-2 -5\t");
}
