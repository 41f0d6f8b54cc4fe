//! What the compiler says about wrong specifications.
//!
//! In a `.cases` file, each line of `---` starts a specification. All of them include the text
//! before the first. After a change, read the new snapshots with `cargo insta review`.

use std::fs;
use std::path::MAIN_SEPARATOR;

use nml_codegen::{Build, Error};

/// The errors and warnings of a specification, which must have some.
fn diagnostics(build: impl Fn(Build) -> Build, common: &str, text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("wrong.nml");
    let include = if common.is_empty() {
        ""
    } else {
        "#include \"common.nml\"\n"
    };
    fs::write(folder.path().join("common.nml"), common).unwrap();
    fs::write(&root, [include, text].concat()).unwrap();
    let shown = match build(Build::new(root)).write_crate(folder.path().join("gen")) {
        Ok(report) => report.warnings,
        Err(Error::Invalid { diagnostics }) => diagnostics,
        Err(other) => panic!("{other}"),
    };
    assert!(!shown.is_empty(), "nothing is said about:\n{text}");
    shown.replace(&format!("{}{MAIN_SEPARATOR}", folder.path().display()), "")
}

macro_rules! topics {
    ($($topic:ident)*) => {$(
        #[test]
        fn $topic() {
            let mut cases = include_str!(concat!(stringify!($topic), ".cases")).split("---\n");
            let common = cases.next().unwrap();
            let shown: Vec<_> = cases.map(|text| diagnostics(|it| it, common, text)).collect();
            insta::assert_snapshot!(stringify!($topic), shown.join("---\n"), "");
        }
    )*};
}

topics!(preprocessor syntax names types statements formats storage rules images lowering);

#[test]
fn options() {
    let shown = diagnostics(|it| it.define("BYTE_ORDER", "Big"), "", "");
    insta::assert_snapshot!(shown);
}
