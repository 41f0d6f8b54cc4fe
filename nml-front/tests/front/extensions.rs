//! What the extensions to the dialect mean.

use std::path::Path;

use nml_front::Options;
use nml_ir::RuleKind;
use nml_ir::eval::Evaluator;
use nml_runtime::{ByteOrder, Step};

use crate::support::*;

const OUT: &str = "type B = card(8) reg out[B]";

#[test]
fn the_shipped_specification_checks_without_warnings() {
    for width in ["32", "64"] {
        let options = Options {
            defines: vec![("XLEN".into(), width.into())],
            ..Options::default()
        };
        let checked = nml_front::check(Path::new("riscv.nml"), &options).unwrap();
        assert_diagnostics(&checked, &[]);
        assert_eq!(root_names(&spec_of(checked)), ["instruction"]);
    }
}

#[test]
fn locals_and_loops() {
    assert_eq!(
        run(
            OUT,
            "for i in 3..1 do out = out * 4 + coerce(B, i); endfor;"
        ),
        0b11_10_01
    );
    assert_eq!(
        run(
            OUT,
            "let n = 300; var x: B = n - 299; if x == 1 then let x = x + 1; out = x; endif; out = out + x;"
        ),
        3
    );
}

#[test]
fn operands_are_evaluated_from_left_to_right() {
    let next = format!("{OUT} reg n[B] function next() -> B {{ n = n + 1; return n; }}");
    for (comparison, expected) in [("<", 1), ("<=", 1), (">", 0), (">=", 0)] {
        assert_eq!(
            run(&next, &format!("out<0> = next() {comparison} next();")),
            expected
        );
        assert_eq!(
            run(&next, &format!("out<0> = n {comparison} next();")),
            expected
        );
    }
    assert_eq!(run(&next, "out = ({2}next())<11..4>;"), 0x10);
    assert_eq!(
        run(&next, "if out == 1 && next() == 0 then endif; out = n;"),
        0
    );
}

#[test]
fn a_literal_in_a_concatenation_is_as_wide_as_its_digits() {
    assert_eq!(run(OUT, "out = 0b01 :: (out + 3)<1..0> :: 0x0;"), 0x70);
}

#[test]
fn a_generic_has_one_instance_for_each_list_of_arguments() {
    let spec = spec(
        "function id[T](x: T) -> T = x
        type B = card(8)
        function f(x: B) -> B = id[B](id[card(8)](x)) + cast(B, id[int(8)](0))",
    );
    let names: Vec<_> = spec
        .functions
        .iter()
        .map(|function| &function.declaration.name)
        .collect();
    assert_eq!(names, ["id_card8", "id_int8", "f"]);
}

#[test]
fn a_generic_takes_storages_and_functions() {
    let declarations =
        format!("{OUT} function twice(x: B) -> B = x + x function put[R, F, N]() {{ R = F(N); }}");
    assert_eq!(run(&declarations, "put[out, twice, 4]();"), 8);
}

#[test]
fn a_generic_sees_only_what_precedes_it() {
    let text = format!(
        "{OUT} function ones[N]() -> B = count_ones(coerce(B, N)) op count_ones() action = {{}}"
    );
    assert_eq!(run(&text, "out = ones[7]();"), 3);
}

#[test]
fn an_or_rule_names_and_documents_its_only_instance() {
    let spec = spec(
        "op shape[NAME]() syntax = NAME\n/// One.\n///\n/// Two.\n#ifndef X\nop named = shape[\"n\"]\n#endif",
    );
    let [only] = &spec.rules[..] else { panic!() };
    assert_eq!(
        (&*only.declaration.name, &*only.declaration.doc),
        ("named", "One.\n\nTwo.")
    );
    assert!(matches!(only.kind, RuleKind::And(_)));
}

#[test]
fn an_or_rule_is_extended_after_use() {
    let spec = spec(
        "op a() action = {} op All = a op instruction(x: All) action = x.action op b() action = {} op All |= b",
    );
    let RuleKind::Or(alternatives) = &spec[rule(&spec, "All")].kind else {
        panic!()
    };
    assert_eq!(*alternatives, [rule(&spec, "a"), rule(&spec, "b")]);
}

#[test]
fn enumerations_are_constants_and_name_tables() {
    let spec = spec(
        r#"type Two = card(2) enum E: Two (A, "b.c", D = 3) enum Wide: card((1 + 1) * 2) (X)
        op a(e: E) syntax = format("%s %s", E[e], E[E.D])"#,
    );
    assert_eq!(syntax(&spec, &operand(&spec, "a", &[(2, 1)])), "b.c D");
    assert_eq!(syntax(&spec, &operand(&spec, "a", &[(2, 2)])), "0x2 D");
}

#[test]
fn a_setter_replaces_assignment() {
    let declarations = format!(
        "{OUT} mode M() = out + 1 set(value) = {{ out = value * 2; }} op put(m: M) action = {{ m<1> = 1; }}"
    );
    assert_eq!(run(&declarations, "put(M()).action;"), 6);
}

#[test]
fn guards_read_immediates_and_configuration() {
    let spec = spec("config enabled: bool = true op a(i: card(2)) guard = enabled && i != 0");
    let holds = |value| {
        Evaluator::new(&spec)
            .guards_hold(&operand(&spec, "a", &[(2, value)]))
            .unwrap()
    };
    assert_eq!([holds(0), holds(1)], [false, true]);
}

#[test]
fn an_exception_carries_values_to_its_action() {
    let spec = spec(&format!(
        r#"{OUT} exception Trap(code: B) syntax = format("code %d", code) action = {{ let next = code + 1; out = next; }}
        op test() action = {{ raise Trap(4); }}"#
    ));
    let (5, Ok(Step::Trapped(raised))) = run_spec(&spec, 1) else {
        panic!()
    };
    assert_eq!(Evaluator::new(&spec).describe(&raised).unwrap(), "code 4");
}

#[test]
fn memory_built_ins_go_through_the_hooks() {
    let declarations = format!(
        r#"{OUT} let BYTE_ORDER = "big"
        on translate(address: B, size: card(8), access: Access) -> B {{ return address + 16; }}"#
    );
    assert_eq!(
        run(
            &declarations,
            "store(2, coerce(card(16), 0x1234)); out = physical_load(B, 18);"
        ),
        0x12
    );
    assert_eq!(spec(&declarations).byte_order, ByteOrder::Big);
    assert_eq!(spec("").byte_order, ByteOrder::Little);
}

#[test]
fn bit_counts() {
    for (function, expected) in [
        ("count_ones", 2),
        ("leading_zeros", 3),
        ("trailing_zeros", 1),
        ("reverse_bits", 0x48),
    ] {
        assert_eq!(
            run(OUT, &format!("out = 0x12; out = {function}(out);")),
            expected
        );
    }
}
