//! What the tests share: checking text, and running the result on the evaluator.

use std::fs;
use std::path::Path;

use nml_front::{Checked, Options, Spec, check_text, render};
use nml_ir::eval::{Evaluator, Operand, Outcome};
use nml_ir::{Bits, RuleId, Severity, StorageId};
use nml_runtime::Ram;
use tempfile::TempDir;

pub fn check(text: &str) -> Checked {
    check_text("test.nml", text, &Options::default())
}

/// Each diagnostic as `line:column message`, with its file unless that is the root, and its help.
pub fn summary(checked: &Checked) -> Vec<String> {
    let lines = checked.diagnostics.iter().map(|diagnostic| {
        let mut line = String::new();
        if let Some(span) = diagnostic.labels.first().map(|label| label.span) {
            let file = &checked.files[span.file as usize];
            let before = file.text[..span.start as usize]
                .rsplit('\n')
                .next()
                .unwrap();
            if span.file != 0 {
                line += &format!("{}:", file.name);
            }
            line += &format!("{}:{} ", span.line, before.chars().count() + 1);
        }
        if diagnostic.severity == Severity::Warning {
            line += "warning: ";
        }
        diagnostic
            .help
            .iter()
            .fold(line + &diagnostic.message, |line, help| line + "; " + help)
    });
    lines.collect()
}

/// Asserts the place and text of every diagnostic. The help may be left out of an expectation.
#[track_caller]
pub fn assert_diagnostics(checked: &Checked, expected: &[&str]) {
    let mut found = summary(checked);
    for (found, expected) in found.iter_mut().zip(expected) {
        if found.starts_with(&format!("{expected}; ")) {
            found.truncate(expected.len());
        }
    }
    assert_eq!(found, expected);
    let has_error = checked
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.is_error());
    assert_eq!(checked.spec.is_none(), has_error);
}

#[track_caller]
pub fn check_errors(text: &str, expected: &[&str]) {
    assert_diagnostics(&check(text), expected);
}

#[track_caller]
pub fn spec_of(checked: Checked) -> Spec {
    let shown = render(&checked.diagnostics, &checked.files, false);
    checked.spec.unwrap_or_else(|| panic!("{shown}"))
}

#[track_caller]
pub fn spec(text: &str) -> Spec {
    spec_of(check(text))
}

/// A temporary folder with these files.
pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn check_file(root: &Path) -> Checked {
    nml_front::check(root, &Options::default()).unwrap()
}

/// Checks text under one revision of a list with these entries.
pub fn check_revision(entries: &str, chosen: &str, text: &str) -> Checked {
    let list = format!("<revisions>{entries}</revisions>");
    let folder = folder(&[("revisions.xml", list.as_bytes())]);
    let options = Options {
        revision: Some((folder.path().join("revisions.xml"), chosen.into())),
        ..Options::default()
    };
    check_text("test.nml", text, &options)
}

pub fn rule(spec: &Spec, name: &str) -> RuleId {
    RuleId(
        spec.rules
            .iter()
            .position(|rule| rule.declaration.name == name)
            .expect(name),
    )
}

pub fn storage(spec: &Spec, name: &str) -> StorageId {
    StorageId(
        spec.storages
            .iter()
            .position(|storage| storage.declaration.name == name)
            .expect(name),
    )
}

pub fn root_names(spec: &Spec) -> Vec<&str> {
    spec.roots
        .iter()
        .map(|&root| spec[root].declaration.name.as_str())
        .collect()
}

/// A rule with immediates, each a width and a value.
pub fn operand(spec: &Spec, name: &str, immediates: &[(u32, u128)]) -> Operand {
    let immediates = immediates
        .iter()
        .map(|&(width, value)| Operand::Immediate(Bits::new(width, value)));
    Operand::Rule(rule(spec, name), immediates.collect())
}

pub fn syntax(spec: &Spec, operand: &Operand) -> String {
    Evaluator::new(spec).syntax(operand, None).unwrap()
}

pub fn image(spec: &Spec, operand: &Operand) -> String {
    let bits = Evaluator::new(spec).image(operand).unwrap();
    (0..bits.width())
        .rev()
        .map(|bit| if bits.bit(bit) { '1' } else { '0' })
        .collect()
}

/// Resets a hart and runs the op `test` this many times. Gives `out` and the last outcome.
pub fn run_spec(spec: &Spec, times: usize) -> (u128, Outcome) {
    let (mut hart, mut ram) = (Evaluator::new(spec), Ram::default());
    hart.reset(&mut ram).unwrap();
    let outcome = (0..times)
        .map(|_| hart.execute(&operand(spec, "test", &[]), &mut ram))
        .reduce(|_, last| last);
    (
        hart.get(storage(spec, "out"), 0).low_u128(),
        outcome.unwrap(),
    )
}

/// The register `out` after these statements.
#[track_caller]
pub fn run(declarations: &str, statements: &str) -> u128 {
    let (out, outcome) = run_spec(
        &spec(&format!(
            "{declarations}\nop test() action = {{ {statements} }}"
        )),
        1,
    );
    outcome.unwrap();
    out
}
