//! This crate as a package: its version, and its text for crates that carry it as a module.

/// The version of this runtime.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Fails the build of code that was generated for another version of this runtime.
pub const fn require_version(version: &str) {
    assert!(
        version.eq_ignore_ascii_case(VERSION),
        "nml-runtime and nml-codegen must have the same version"
    );
}

macro_rules! files {
    ($($path:literal)*) => { [$(($path, include_str!($path))),*] };
}

/// The files of the runtime as a module, each with its path inside that module's folder.
pub fn files() -> impl Iterator<Item = (&'static str, String)> {
    let root = include_str!("lib.rs").replace("pub mod package;", "");
    let others = files! {
        "bits.rs"
        "bus.rs"
        "codec.rs"
        "float/encoding.rs"
        "float/fast.rs"
        "float/format.rs"
        "float/host.rs"
        "float/mod.rs"
        "float/residual.rs"
        "float/rounding.rs"
        "float/significand.rs"
        "float/soft.rs"
        "grammar.rs"
        "info.rs"
        "isa.rs"
        "layout.rs"
        "memory.rs"
        "model.rs"
        "operation.rs"
        "ram.rs"
        "stall.rs"
        "step.rs"
        "storage.rs"
        "text.rs"
        "wide.rs"
    };
    let others = others.into_iter().map(|(path, text)| (path, text.into()));
    std::iter::once(("mod.rs", root)).chain(others)
}
