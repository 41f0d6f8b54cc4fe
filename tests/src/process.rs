//! Running other programs.

use std::env;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// Runs a command and gives what it printed. An error says how it failed to start or to succeed.
pub fn stdout_of(command: &mut Command) -> io::Result<String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| io::Error::other(format!("cannot run {command:?}: {error}")))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(format!(
        "{command:?} ended with {}\n{stdout}{stderr}",
        output.status
    )))
}

/// The program of this name on `PATH`.
pub fn find_on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// The folder, outside this repository, that an environment variable names.
///
/// # Panics
///
/// If the variable is unset or names no folder, so that a test cannot pass without its input.
pub fn corpus(variable: &str, contents: &str) -> PathBuf {
    match env::var_os(variable).map(PathBuf::from) {
        Some(folder) if folder.is_dir() => folder,
        _ => panic!("set {variable} to a folder that holds {contents}"),
    }
}
