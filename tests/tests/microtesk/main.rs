//! MicroTESK's own specifications compile unchanged, and their models work.
//!
//! `NML_MICROTESK`, `NML_MICROTESK_RISCV` and `NML_MICROTESK_MIPS64` name their checkouts. The
//! models are generated into a temporary workspace, in which cargo runs `models.rs`.

mod sources;

use std::fs;
use std::path::Path;
use std::process::Command;

use nml_codegen::Build;
use nml_tests::process::stdout_of;

use self::sources::{NAMES, Source};

fn build(source: Source) -> Build {
    let Source { root, options } = source;
    let defines = options.defines.into_iter();
    let build = defines.fold(Build::new(root), |all, (name, text)| all.define(name, text));
    let revision = options.revision.into_iter();
    revision.fold(build, |all, (file, name)| all.revision(file, name))
}

fn cargo(folder: &Path, arguments: &[&str]) {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).arg("--offline").args(arguments);
    // The dependencies are built there already.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("");
    command.env("CARGO_TARGET_DIR", target);
    println!(
        "{}",
        stdout_of(&mut command).unwrap_or_else(|it| panic!("{it}"))
    );
}

/// Makes a generated crate use the real runtime, so that the harness knows its traits.
fn share_runtime(folder: &Path, name: &str, project: &Path) {
    let runtime = project.join("runtime/core");
    let manifest = format!(
        "[package]\nname = {name:?}\nedition = \"2024\"\n\
         [dependencies]\nnml-runtime.path = {runtime:?}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/runtime/mod.rs"), "pub use nml_runtime::*;").unwrap();
}

#[test]
fn the_models_build_and_run() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let workspace = tempfile::tempdir().unwrap();
    let mut manifest = format!(
        "[package]\nname = \"models\"\nedition = \"2024\"\n[workspace]\n\
         [[test]]\nname = \"models\"\npath = {:?}\n\
         [profile.dev]\ndebug = \"line-tables-only\"\n\
         [dependencies]\nnml-front.path = {:?}\nnml-tests.path = {:?}\n",
        project.join("tests/tests/microtesk/models.rs"),
        project.join("nml-front"),
        project.join("tests"),
    );
    for name in NAMES {
        let folder = workspace.path().join(name);
        build(Source::of(name)).write_crate(&folder).unwrap();
        cargo(&folder, &["check", "--config", "build.warnings='deny'"]);
        share_runtime(&folder, name, project);
        manifest += &format!("{name}.path = {name:?}\n");
    }
    fs::write(workspace.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(
        project.join("Cargo.lock"),
        workspace.path().join("Cargo.lock"),
    )
    .unwrap();
    cargo(workspace.path(), &["test", "--", "--nocapture"]);
}

#[test]
fn the_32_bit_riscv_compiles_too() {
    let mut source = Source::of("riscv");
    source.options.revision.as_mut().unwrap().1 = "RV32FULL".into();
    build(source).check().unwrap();
}
