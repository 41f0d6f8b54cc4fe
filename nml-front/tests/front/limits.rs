//! Input past each limit is refused quickly, and input just inside the limits is accepted.

use nml_front::{Checked, render};

use crate::support::*;

const STATE: &str = "reg R[card(8)] reg G[256, card(8)]\n";

#[track_caller]
fn assert_refused(checked: &Checked, message: &str) {
    let errors = checked
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error());
    assert_eq!(
        errors.map(|error| &error.message).collect::<Vec<_>>(),
        [message]
    );
    assert!(render(&checked.diagnostics, &checked.files, false).len() < 5000);
}

#[track_caller]
fn check_refused(text: &str, message: &str) {
    assert_refused(&check(&format!("{STATE}{text}")), message);
}

/// Lines that each build on the one before.
fn chain(length: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=length)
        .map(|next| line(next, next - 1) + "\n")
        .collect()
}

/// Each way to nest, as statements this many levels deep.
fn nestings(depth: usize) -> Vec<String> {
    let around = |before: &str, core: &str, after: &str| {
        [&before.repeat(depth), core, &after.repeat(depth)].concat()
    };
    let values = [
        around("", "R", " + R"),
        around("R + (", "R", ")"),
        around("-", "R", ""),
        around("G[", "R", "]"),
        around("coerce(type_of(R), ", "R", ")"),
        around("if R == 0 then R else ", "R", " endif"),
        format!(
            "if R == 0 then 1 {} else 2 endif",
            around("elif R == 1 then 3 ", "", "")
        ),
    ];
    let statements = [
        around("if R == 0 then ", "", " endif;"),
        around("for i in 0..0 do ", "", " endfor;"),
        format!(
            "if R == 0 then {} endif;",
            around("elif R == 1 then R = 1; ", "", "")
        ),
    ];
    let all = values
        .into_iter()
        .map(|value| format!("R = {value};"))
        .chain(statements);
    all.map(|statement| format!("op a() action = {{ {statement} }}"))
        .collect()
}

#[test]
fn nesting() {
    for text in nestings(990) {
        spec(&format!("{STATE}{text}"));
    }
    for text in nestings(5500) {
        check_refused(&text, "this is nested too deeply");
    }
    check_refused(
        &format!("let a = 1{}", "+1".repeat(100_000)),
        "this is nested too deeply",
    );
    spec(&format!(
        "let a = {}1{}",
        "(".repeat(20_000),
        ")".repeat(20_000)
    ));
}

#[test]
fn sizes_of_text() {
    check_refused(&" ".repeat(1 << 24), "the specification is too large");
    check_refused(
        &format!("let a = {}", "9".repeat(10_000)),
        "this name, number or string is too long",
    );
    let many = check(&chain(200, |next, _| format!("let a{next} = nothing")));
    assert_eq!(
        summary(&many)[100..],
        ["there are too many errors to go on; the limit is 100 errors"]
    );
}

#[test]
fn macros_and_includes() {
    check_refused("#define A #A\n#A", "macros nest too deeply");
    let long_word = "x".repeat(8000);
    let doubling = chain(40, |next, last| {
        format!("#define M{next} #M{last} #M{last}")
    });
    check_refused(
        &format!("#define M0 {long_word}\n{doubling}#M40"),
        "the specification is too long",
    );

    let many = "#include \"empty.nml\"\n".repeat(5000);
    let folder = folder(&[
        ("self.nml", b"#include \"self.nml\""),
        ("many.nml", many.as_bytes()),
        ("empty.nml", b""),
    ]);
    assert_refused(
        &check_file(&folder.path().join("self.nml")),
        "includes nest too deeply",
    );
    assert_refused(
        &check_file(&folder.path().join("many.nml")),
        "too many files are included",
    );
    assert_refused(
        &check_revision(&"<a>".repeat(5000), "A", ""),
        "the list of revisions is too long",
    );
}

#[test]
fn widths_and_constants() {
    spec("type T = card(4096) let a = 2 ** 4096 - 1 mem M[2 ** 64, card(8)]");
    for text in [
        "type T = card(2 ** 80)",
        "mode M() = {2 ** 70}R",
        "mode M() = {512}R::R",
        "struct S (a: card(4096), b: bool)",
    ] {
        check_refused(text, "this value is too wide");
    }
    for text in [
        "let a = 9 ** 9 ** 9 ** 9 ** 9 ** 9",
        "let a = 2 ** (2 ** 90)",
        "let a = 1 << 2 ** 40",
        "let a = 2 ** 9000 * 2 ** 9000",
    ] {
        check_refused(text, "this constant is too large");
    }
    check_refused(
        "let a = coerce(card(4096), 3) ** coerce(card(4096), -1)",
        "this exponent is too large",
    );
    check_refused("mem M[2 ** 65, card(8)]", "this array is too long");
    check_refused(
        "op a() syntax = format(\"%99999999999999999999999d\", 1)",
        "this value is too wide",
    );
    let blocks = chain(300, |next, _| format!("b{next} = {{}}"));
    check_refused(&format!("op a() {blocks}"), "this rule is too large");
}

#[test]
fn aliases_do_not_multiply() {
    let doubling = chain(60, |next, last| {
        format!("reg a{next}[card(8)] alias = (a{last}::a{last})<11..4>")
    });
    check_refused(
        &format!("reg a0[card(8)] alias = G[0]\n{doubling}"),
        "this is too complex for an alias",
    );
    let nested = ["N[".repeat(60), "R".into(), "]".repeat(60)].concat();
    check_refused(
        &format!("reg N[4, card(4)] alias = G[0..1] mode M() = {nested}"),
        "this is too complex for an alias",
    );
}

#[test]
fn chains_of_declarations() {
    let too_deep = "functions or rules use each other too deeply";
    let calls = chain(1000, |next, last| {
        format!("function f{next}() {{ f{last}(); }}")
    });
    check_refused(&format!("function f0() {{}}\n{calls}"), too_deep);
    let choices = chain(1000, |next, last| format!("op o{next} = o{last}"));
    check_refused(&format!("op o0() action = {{}}\n{choices}"), too_deep);
    let extensions = chain(127, |next, last| {
        format!("op o{next} = leaf op o{last} |= o{next}")
    });
    check_refused(
        &format!("op leaf() action = {{}} op o0 = leaf\n{extensions}"),
        too_deep,
    );
}

#[test]
fn generics_do_not_multiply() {
    let line =
        |next, last| format!("function f{next}[N]() {{ f{last}[2 * N](); f{last}[2 * N + 1](); }}");
    let text = format!(
        "function f0[N]() {{}}\n{}function top() {{ f60[1](); }}",
        chain(60, line)
    );
    check_refused(
        &text,
        "too many generic functions and rules are instantiated",
    );

    let padding = "%4096s".repeat(10);
    let wordy = format!(
        "function f[N]() {{ trace(\"{padding}\"{}); }}\n",
        ", \"\"".repeat(10)
    );
    let calls = chain(2000, |next, _| format!("f[{next}]();"));
    check_refused(
        &format!("{wordy}function top() {{ {calls} }}"),
        "the specification is too large to check",
    );
}
