//! The manual's examples compile.

use crate::support::*;

/// The contents of each code block with this tag.
pub fn blocks<'p>(page: &'p str, tag: &str) -> Vec<&'p str> {
    let opening = format!("```{tag}\n");
    let blocks: Vec<_> = page
        .split(opening.as_str())
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    assert!(!blocks.is_empty());
    blocks
}

const LANGUAGE: &str = include_str!("../../../book/src/language.md");
const EXTENSIONS: &str = include_str!("../../../book/src/extensions.md");

#[test]
fn the_examples_of_the_dialect_form_one_specification() {
    check_errors(&blocks(LANGUAGE, "nml").concat(), &[]);
}

#[test]
fn the_example_of_a_diagnostic_is_what_the_compiler_prints() {
    let text = "reg R[card(8)]\nreg W[card(16)]\nop narrow() action = { R = W; }";
    let checked = nml_front::check_text("cpu.nml", text, &nml_front::Options::default());
    let shown = nml_front::render(&checked.diagnostics, &checked.files, false);
    assert_eq!(shown.trim(), blocks(LANGUAGE, "text")[0].trim());
}

#[test]
fn each_example_of_an_extension_compiles() {
    // What the examples take for granted, unless they declare it.
    let surroundings = [
        ("enum Privilege", "enum Privilege: card(2) (User)"),
        (
            "enum Cause",
            "enum Cause: card(4) (Breakpoint) reg last_cause[Cause]",
        ),
        (
            "reg PC",
            "reg PC[card(32)] reg epc[card(32)] reg vector[card(32)]",
        ),
        ("reg XREG", "reg XREG[32, card(64)]"),
        ("mode X(", "mode X(i: card(5)) = XREG[i]"),
    ];
    for example in blocks(EXTENSIONS, "nml") {
        let needed = surroundings
            .iter()
            .filter(|(start, _)| !example.contains(start));
        let text: Vec<_> = needed.map(|(_, text)| *text).chain([example]).collect();
        check_errors(&text.join("\n"), &[]);
    }
}
