//! Finding files, and their encodings.

use std::path::Path;

use nml_front::{InputError, Options, render};

use crate::support::*;

#[test]
fn includes_are_searched_in_order_and_get_portable_names() {
    let folder = folder(&[
        ("top/root.nml", b"#include \"sub/a.nml\""),
        ("top/sub/a.nml", b"#include \"b.nml\"\n#include \"c.nml\"\n#include \"d.nml\"\n#include \"../e.nml\"\n#include \"riscv/config.nml\""),
        ("top/sub/b.nml", b""),
        ("top/b.nml", b"wrong"),
        ("top/c.nml", b""),
        ("top/e.nml", b""),
        ("extra/c.nml", b"wrong"),
        ("extra/d.nml", b""),
    ]);
    let options = Options {
        include_dirs: vec![folder.path().join("extra")],
        ..Options::default()
    };
    let spec = spec_of(nml_front::check(&folder.path().join("top/root.nml"), &options).unwrap());
    let names: Vec<_> = spec.files.iter().map(|file| &file.name).collect();
    assert_eq!(
        names,
        [
            "root.nml",
            "sub/a.nml",
            "sub/b.nml",
            "c.nml",
            "d.nml",
            "e.nml",
            "riscv/config.nml"
        ]
    );
    assert_eq!(spec.files[6].path, None);
}

#[test]
fn an_error_points_into_the_included_file() {
    let folder = folder(&[
        ("root.nml", b"#include \"a.nml\"\n#include \"a.nml\""),
        ("a.nml", b"\nlet a = b"),
    ]);
    let checked = check_file(&folder.path().join("root.nml"));
    assert_diagnostics(
        &checked,
        &[
            "a.nml:2:9 unknown name `b`",
            "a.nml:2:5 `a` is declared twice; its file is included twice; give the file an `#ifndef` guard",
        ],
    );
    assert!(render(&checked.diagnostics, &checked.files, false).contains("a.nml:2:9"));
}

#[test]
fn missing_files() {
    check_errors(
        "#include \"nowhere.nml\"\nlet a = b",
        &["1:10 cannot find `nowhere.nml`"],
    );
    check_errors("#include \".\"", &["1:10 cannot find `.`"]);
    for root in ["nowhere.nml", "./riscv.nml", "."] {
        let outcome = nml_front::check(Path::new(root), &Options::default());
        assert!(
            matches!(outcome, Err(InputError::Unreadable { .. })),
            "{root}"
        );
    }
}

#[test]
fn what_editors_differ_in_changes_nothing() {
    let clean = "/// Größe.\n#define N 8\nreg R[card(#N)] // π\nop a() action = { R = 1; }\n";
    let dump = |text: &str| format!("{:?}", spec(text));
    for variant in [
        &clean.replace('\n', "\r\n"),
        &format!("\u{feff}{clean}"),
        clean.trim_end(),
    ] {
        assert_eq!(dump(variant), dump(clean));
    }
    let rules = |text: &str| format!("{:?}", spec(text).rules);
    assert_eq!(rules(&clean.replace(' ', "\t")), rules(clean));
}

#[test]
fn other_encodings_and_languages_are_named() {
    let utf16: Vec<_> = "let a = 1"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let marked = [&[0xff, 0xfe], &utf16[..]].concat();
    let folder = folder(&[
        ("a.nml", &utf16),
        ("b.nml", &marked),
        ("c.nml", b"let a = 1\n// caf\xe9"),
        ("d.mmu", b""),
    ]);
    for (name, expected) in [
        ("a.nml", "`a.nml` is UTF-16 text; save it as UTF-8"),
        ("b.nml", "`b.nml` is UTF-16 text"),
        ("c.nml", "2:7 `c.nml` is not valid UTF-8"),
        (
            "d.mmu",
            "`d.mmu` is an MMU specification, and these are out of scope",
        ),
    ] {
        assert_diagnostics(&check_file(&folder.path().join(name)), &[expected]);
    }
}
