//! Errors that end a command, and the exit codes that they lead to.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

/// What was given to be checked or translated is wrong.
pub const WRONG_INPUT: u8 = 1;
/// The command line makes no sense, or a file cannot be used.
pub const BAD_USAGE: u8 = 2;
/// The program was stopped at the limit.
pub const LIMIT: u8 = 124;
/// The program could not be started, or can never end.
pub const OWN_ERROR: u8 = 125;

pub struct Failure {
    code: u8,
    message: Option<String>,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self {
            code: BAD_USAGE,
            message: Some(message.to_string()),
        }
    }

    pub fn own(message: impl Display) -> Self {
        Self {
            code: OWN_ERROR,
            message: Some(message.to_string()),
        }
    }

    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::own(format_args!("{}: {message}", path.display()))
    }

    pub fn with_code(self, code: u8) -> Self {
        Self { code, ..self }
    }

    /// A reader that has gone away, as `head` does, wants no more output and no complaint.
    pub fn output(error: io::Error) -> Self {
        let is_unwanted = error.kind() == io::ErrorKind::BrokenPipe;
        Self {
            code: OWN_ERROR,
            message: (!is_unwanted).then(|| format!("cannot write the output: {error}")),
        }
    }

    /// Prints the message, and gives the exit code.
    pub fn report(self) -> u8 {
        if let Some(message) = self.message {
            tell("error", message);
        }
        self.code
    }
}

/// Prints a diagnostic. If that fails, there is nowhere left to say so.
pub fn tell(label: &str, message: impl Display) {
    let _ = writeln!(io::stderr(), "{label}: {message}");
}
