//! Directives, macros and revisions.

use nml_front::{Checked, Options, check_text};

use crate::support::*;

fn constant_names(checked: Checked) -> Vec<String> {
    spec_of(checked).constants.into_keys().collect()
}

#[test]
fn a_macro_expands_only_after_a_hash() {
    let declarations = "#define TWO 1 + #ONE\n#define ONE 1\nlet TWO = 10 reg out[card(8)]";
    assert_eq!(run(declarations, "out = TWO + (#TWO);"), 12);
}

#[test]
fn conditionals_nest_and_compare_text() {
    let text = "#define W 64
        #if W == 64
          #if W != 64
            let a = $
          #else
            let b = 1
          #endif
        #else
          #error \"unreached\"
          #include \"missing\"
          #ifndef X
            let c = 1
          #endif
        #endif
        #undef W
        #ifdef W let d = 1 #else let e = 1 #endif";
    assert_eq!(constant_names(check(text)), ["b", "e"]);
}

#[test]
fn the_last_definition_on_the_command_line_counts() {
    let defines = vec![("N".into(), "a".into()), ("N".into(), "b".into())];
    let options = Options {
        defines,
        ..Options::default()
    };
    assert_eq!(
        constant_names(check_text("test.nml", "let #N = 1", &options)),
        ["b"]
    );
}

#[test]
fn faulty_directives() {
    check_errors("#error \"no way\"\nlet = ", &["1:1 no way"]);
    check_errors(
        "#ifdef A\nlet a = 1",
        &["1:1 this conditional has no `#endif` in its file"],
    );
    check_errors(
        "#endif\n#else",
        &[
            "1:1 `#endif` has no `#if` before it",
            "2:1 `#else` has no `#if` before it",
        ],
    );
    check_errors(
        "#ifdef A\n#else\n#else\n#endif",
        &["3:1 this is a second `#else`"],
    );
    check_errors("#ifdef A\n#elif B\n#endif", &["2:1 there is no `#elif`"]);
    check_errors(
        "#ifdef\nA\n#endif",
        &["1:1 `#ifdef` needs the name of a macro"],
    );
    check_errors(
        "#if A > 1\n#endif",
        &["1:1 `#if` needs the form `#if NAME == text` or `#if NAME != text`"],
    );
    check_errors(
        "#if A == 1 && B == 2\n#endif",
        &["1:12 `#if` takes one comparison"],
    );
    check_errors(
        "#include <a>",
        &["1:1 `#include` needs a file name in double quotes"],
    );
    check_errors(
        "#inclde \"a\"",
        &["1:1 `#inclde` is neither a directive nor a defined macro; did you mean `include`?"],
    );
    check_errors(
        "#define A nothing\nlet a = #A",
        &["2:9 unknown name `nothing`"],
    );
}

#[test]
fn a_revision_includes_and_excludes_others() {
    let entries = r#"
        <revision name="V1"><includes name="DROPPED"/><includes name="KEPT"/></revision>
        <revision name="V2"><includes name="V1"/><excludes name="DROPPED"/></revision>
        <revision name="V2"><includes name="MERGED"/></revision>"#;
    let text = "@rev(DROPPED) let a = 1 @rev(KEPT) let b = 1 @rev(MERGED) let c = 1
        #ifdef V1
        let d = 1
        #endif
        #define MACRO
        @rev(MACRO) let e = 1";
    assert_eq!(
        constant_names(check_revision(entries, "V2", text)),
        ["b", "c", "d"]
    );
}

#[test]
fn faulty_revisions() {
    let check_list =
        |entries, expected| assert_diagnostics(&check_revision(entries, "ONE", ""), &[expected]);
    check_list(
        r#"<revision name="ONE"><includes name="ONE"/></revision>"#,
        "the revision `ONE` depends on itself",
    );
    check_list(
        r#"<revision name="one"/>"#,
        "warning: the revision `ONE` is not listed; did you mean `one`?",
    );
    check_list(
        "<revision/>",
        "revisions.xml:1:12 `<revision>` needs a `name`",
    );
    assert!(summary(&check_revision("<", "ONE", ""))[0].contains("is not valid XML"));
    check_errors(
        "@rev(A, B) let a = 1",
        &["1:1 `@rev` needs one name in parentheses"],
    );
    check_errors(
        "let a = @rev(A) 1",
        &["1:9 `@rev` must stand before a declaration, an attribute or an alternative"],
    );
}
