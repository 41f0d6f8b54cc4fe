//! What existing specifications do that a tidy reading of the dialect would refuse.

use nml_ir::eval::Operand;
use nml_ir::{Role, StorageKind};

use crate::support::*;

const TWO_REVISIONS: &str = r#"<revision name="OLD"/><revision name="NEW"/>"#;
const BYTE: &str = "type B = card(8) reg out[B] reg R[4, B]";

#[test]
fn names_under_an_inactive_revision_are_not_resolved() {
    let text = "@rev(NEW) op a(x: Missing) action = { gone = 1; }
        op b() @rev(NEW) action = { gone = 1; }
        op All = b | @rev(NEW) a";
    assert_diagnostics(&check_revision(TWO_REVISIONS, "OLD", text), &[]);
}

#[test]
fn revisions_may_declare_one_name_twice() {
    let text = r#"op a() @rev(OLD) syntax = "old" @rev(NEW) syntax = "new"
        op All = a
        @rev(OLD)
        op b() syntax = "b, old"
        @rev(NEW)
        op b() syntax = "b, new""#;
    let spec = spec_of(check_revision(TWO_REVISIONS, "NEW", text));
    assert_eq!(syntax(&spec, &operand(&spec, "a", &[])), "new");
    assert_eq!(syntax(&spec, &operand(&spec, "b", &[])), "b, new");
}

#[test]
fn directives_cut_anywhere_but_in_comments() {
    let statements = r#"
        /*
        #ifdef NEVER_CLOSED
        */
        if out == 1 then out = 1;
        #ifndef MISSING
        elif out == 0 then out = 2;
        #endif
        else out = 3; endif;
        trace("%d",
        #ifdef MISSING
          nothing, at, all
        #else
          out
        #endif
        );"#;
    assert_eq!(run(BYTE, statements), 2);
    spec("op a() action = {} op All = a\n#ifdef MISSING\n | b\n#endif\n");
}

#[test]
fn an_angle_bracket_is_a_slice_or_a_comparison() {
    let holds = |condition| {
        let declarations = "reg out[card(1)] reg a[card(8)] reg b[card(8)]";
        run(
            declarations,
            &format!("a = 0x16; b = 0x31; out = {condition};"),
        ) == 1
    };
    for condition in [
        "a<7..4> < b<7..4>",
        "a<b",
        "a < b && b > a",
        "(a < b) == (b > a)",
        "a<1>==1",
        "a<1>>=b<0>",
        "a<3..0>>b<3..0>",
        "a<7..0>>>4 == 1",
        "a < b >> 1",
        "a<b<1..0>> == 1",
        "a<8 >> 1> == 1",
        "a<7..8 >> 1> == 1",
        "a<7..8>>1> == 1",
        "a<4> - 1 == 0",
        "a<7..4><0> == 1",
    ] {
        assert!(holds(condition), "{condition}");
    }
    assert_eq!(run(BYTE, "out<3>=1;"), 8);
    spec(
        "reg R[card(8)] mode M() = R<3> syntax = \"m\" mode N() = R<3> set(v) = {} mode O() = R<3> config c: bool = true",
    );
}

#[test]
fn concatenation_binds_tighter_than_addition() {
    let declarations = "reg out[card(9)] reg a[card(8)]";
    assert_eq!(run(declarations, "a = 0x80; out = a<7>::a + a<0>::a;"), 0);
}

#[test]
fn keywords_of_other_places_are_names() {
    let declarations = "reg out[card(8)] var mod[card(8)] var priv[card(8)] var Priv[card(8)]
        var config[card(8)] var on[card(8)] var for[card(8)] var do[card(8)] var raise[card(8)]
        mode M() = config syntax = \"\"
        op exception() action = {}";
    let statements = "mod = 1; priv = 2; Priv = 4; for = 8; do = for; raise = on;
        out = mod + priv + Priv + do; exception().action;";
    assert_eq!(run(declarations, statements), 15);
}

#[test]
fn a_scalar_can_be_indexed_and_an_array_need_not_be() {
    assert_eq!(run(BYTE, "R = 5; out[0] = R[0] + R;"), 10);
}

#[test]
fn main_memory_is_the_shared_mem_or_else_the_largest() {
    let main = |text| {
        let spec = spec(text);
        let memories = spec
            .storages
            .into_iter()
            .filter(|storage| storage.kind == StorageKind::MainMemory);
        memories
            .map(|storage| storage.declaration.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        main("mem flag[card(1)] mem small[4, card(8)] mem big[2 ** 53, card(64)]"),
        ["big"]
    );
    assert_eq!(
        main("mem big[2 ** 53, card(64)] shared mem small[4, card(8)]"),
        ["small"]
    );
    assert!(main("mem flag[card(1)]").is_empty());
}

#[test]
fn the_parameter_of_a_mode_is_read_from_outside() {
    let declarations = format!(
        "{BYTE} mode X(i: B) = R[i] op peek(x: X) action = {{ out = x.i<0..3>::x.i<3..0>; }}"
    );
    assert_eq!(run(&declarations, "peek(X(2)).action;"), 0x22);
}

#[test]
fn helpers_are_not_roots() {
    let helpers = r#"reg out[card(8)]
        mode Name(i: card(2)) syntax = format("r%d", i)
        mode Bump() action = { out = out + 1; }
        op helper() action = { Bump().action; }
        op spare() action = {}
        op test() syntax = Name(2).syntax image = "00000000" action = { helper().action; }"#;
    let spec = spec(helpers);
    assert_eq!(root_names(&spec), ["test"]);
    assert_eq!(syntax(&spec, &operand(&spec, "test", &[])), "r2");
    assert_eq!(run_spec(&spec, 1).0, 1);
}

#[test]
fn a_mode_is_written_through_a_concatenation_or_a_choice() {
    let declarations = format!(
        "{BYTE} mode Padded() = R[0]<3..0>::out<3..0>
        mode Half(high: card(1)) = if high == 0 then out<0..3> else out<4..7> endif
        op fill(p: Padded, h: Half) action = {{ p = 0xf3; h = 9; }}"
    );
    assert_eq!(run(&declarations, "fill(Padded(), Half(1)).action;"), 0x93);
}

#[test]
fn adding_zero_makes_an_argument_a_copy() {
    let declarations = format!(
        "{BYTE} mode Out() = out op set(x: B) action = {{ x = 7; }}
        op copy(m: Out) action = {{ set(m + 0).action; }}"
    );
    assert_eq!(run(&declarations, "set(out).action;"), 7);
    assert_eq!(
        run(&declarations, "set(out + 0).action; copy(Out()).action;"),
        0
    );
}

#[test]
fn init_sets_opcodes_and_decode_sets_parameters() {
    let spec = spec(
        r#"var code[card(2)] var field[card(2)]
        op a(i: card(2)) init = { code = 2; field = i; } decode = { i = field; }
          image = format("%s%s", code, field)"#,
    );
    assert_eq!(image(&spec, &operand(&spec, "a", &[(2, 1)])), "1001");
}

#[test]
fn images_hold_more_than_fields() {
    let spec = spec(
        r#"mode Nothing() image = format("")
        op sum(a: card(3), b: card(3)) image = format("1%3s%3s", a + b - 1, a<0>::a<2..1>)
        op table(i: card(1)) image = format("%s%s", if i == 0 then "00" else "111" endif, Nothing().image)"#,
    );
    assert_eq!(
        image(&spec, &operand(&spec, "sum", &[(3, 1), (3, 4)])),
        "1100100"
    );
    assert_eq!(image(&spec, &operand(&spec, "table", &[(1, 0)])), "00");
    assert_eq!(image(&spec, &operand(&spec, "table", &[(1, 1)])), "111");
}

#[test]
fn only_the_format_string_has_markers() {
    let spec = spec(r#"op a() syntax = format("%s%%", "%AX") op b() syntax = "%d""#);
    assert_eq!(syntax(&spec, &operand(&spec, "a", &[])), "%AX%");
    assert_eq!(syntax(&spec, &operand(&spec, "b", &[])), "%d");
}

#[test]
fn the_root_may_be_internal_or_a_choice_and_may_be_called() {
    let called = spec(
        r#"op a() image = "0" op instruction16(x: a) image = x.image
        op instruction_body = a
        internal op instruction(x: instruction_body) action = x.action
        pseudo op twice() action = { instruction(a()).action; instruction(a()).action; }"#,
    );
    assert_eq!(root_names(&called), ["instruction", "instruction16"]);
    assert_eq!(
        root_names(&spec(r#"op a() image = "0" op instruction = a"#)),
        ["instruction"]
    );
}

#[test]
fn constants_may_be_wide_or_negative() {
    assert_eq!(
        run(
            "reg out[card(128)]",
            "out = 2 ** 127 + 0x1ffffffffffffffff;"
        ),
        (1 << 127) + (1 << 65) - 1
    );
    assert_eq!(run("reg out[card(33)]", "out = -1;"), (1 << 33) - 1);
}

#[test]
fn floats_integers_and_conditions_mix_in_assignments() {
    let declarations = "reg out[card(1)] reg f[float(23, 8)] reg w[card(32)]";
    assert_eq!(
        run(
            declarations,
            "w = 0x80000000; f = w; if w == 0 then else endif; out = f == 0;"
        ),
        1
    );
}

#[test]
fn parameters_shadow_and_targets_join_and_the_pc_comes_later() {
    let text = r#"let PC = "ip" reg out[card(8)] var t[card(8)] mem M[16, card(8)] reg ip[card(8)]
        op put(t: card(8)) action = { out<7..4>::M[1]<3..0> = t; }
        op test() action = { t = 1; put(0x5a).action; out = out + M[1]; }"#;
    let spec = spec(text);
    assert_eq!(spec.storage_for(Role::Pc), Some(storage(&spec, "ip")));
    assert_eq!(run_spec(&spec, 1).0, 0x5a);
}

#[test]
fn encodings_may_overlap() {
    let spec = spec(
        r#"op a() image = "0" op b() image = "0" op Both = a | b op instruction(x: Both) image = x.image"#,
    );
    let wrapped = Operand::Rule(rule(&spec, "instruction"), vec![operand(&spec, "b", &[])]);
    assert_eq!(image(&spec, &wrapped), "0");
}

#[test]
fn headers_in_a_row_share_their_attributes() {
    let spec = spec(r#"op a(x: card(2)) op b(x: card(3)) image = format("%s", x)"#);
    assert_eq!(image(&spec, &operand(&spec, "a", &[(2, 1)])), "01");
    assert_eq!(image(&spec, &operand(&spec, "b", &[(3, 1)])), "001");
}

#[test]
fn a_typed_constant_adapts_to_its_partner() {
    assert_eq!(
        run(
            BYTE,
            "if out == coerce(card(1), 0) then out = coerce(int(2), -1); endif;"
        ),
        0xff
    );
}

#[test]
fn a_conversion_to_the_same_type_only_warns() {
    check_errors(
        "reg w[card(32)] op a() action = { w = float_to_int(card(32), w); }",
        &["1:62 warning: this has the type `card(32)` already, so it is not converted"],
    );
}

#[test]
fn a_constant_that_fits_as_signed_or_unsigned_gets_no_warning() {
    check_errors(
        "reg R[card(8)] reg S[int(8)]
        op a() action = { R = -128; S = 255; R = R & ~0x80; R = coerce(card(8), 256); }",
        &[],
    );
}
