//! The workspace's binaries, built on first use in the profile of the caller.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::process::stdout_of;

/// The root of the workspace.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("this crate lies inside the workspace")
}

/// The `nml` binary.
pub fn nml() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| build("nml"));
    &PATH
}

/// The `nmlc` binary.
pub fn nmlc() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| build("nmlc"));
    &PATH
}

fn build(binary: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(workspace())
        .args(["build", "--workspace", "--bin", binary])
        .arg("--message-format=json-render-diagnostics");
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    stdout_of(&mut cargo)
        .unwrap_or_else(|error| panic!("{error}"))
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .unwrap_or_else(|| panic!("cargo did not say where it put {binary}"))
}
