//! MicroTESK's own specifications pass the front end unchanged.
//!
//! `NML_MICROTESK`, `NML_MICROTESK_RISCV` and `NML_MICROTESK_MIPS64` name their checkouts.

use std::path::{Path, PathBuf};

use nml_front::Options;
use nml_tests::process::corpus;

/// Checks `model/NAME.nml` in an architecture's folder.
fn check(architecture: &Path, name: &str, revision: Option<&str>) {
    let options = Options {
        revision: revision.map(|name| (architecture.join("revisions.xml"), name.into())),
        ..Options::default()
    };
    let root = architecture.join("model").join(name).with_extension("nml");
    let checked = nml_front::check(&root, &options).unwrap();
    let shown = nml_front::render(&checked.diagnostics, &checked.files, false);
    let spec = checked.spec.unwrap_or_else(|| panic!("{shown}"));
    assert_eq!(spec[spec.roots[0]].declaration.name, "instruction");
}

fn demo(name: &str) -> PathBuf {
    corpus("NML_MICROTESK", "MicroTESK")
        .join("src/main/arch/demo")
        .join(name)
}

#[test]
fn demos() {
    for name in ["cpu", "minimips", "vliw", "vmem"] {
        check(&demo(name), name, None);
    }
}

#[test]
fn x86() {
    check(&demo("x86"), "x86", Some("I8086"));
}

#[test]
fn riscv() {
    let folder = corpus("NML_MICROTESK_RISCV", "MicroTESK for RISC-V").join("src/main/arch/riscv");
    for revision in ["RV32FULL", "RV64FULL"] {
        check(&folder, "riscv", Some(revision));
    }
}

#[test]
fn mips64() {
    let folder = corpus("NML_MICROTESK_MIPS64", "MicroTESK for MIPS64")
        .join("microtesk-mips64/src/main/arch/mips64");
    check(&folder, "mips64", Some("MIPS64_R5"));
}
