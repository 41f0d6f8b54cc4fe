//! Compiles nML specifications to Rust: decoders, encoders, printers and executors.
//!
//! Add `nml-codegen` to a crate's `[build-dependencies]` and `nml-runtime` to its `[dependencies]`,
//! and call [`generate`] from `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), nml_codegen::Error> {
//!     nml_codegen::generate("isa/core.nml")
//! }
//! ```
//!
//! Then give the output a module of its own:
//!
//! ```text
//! pub mod core {
//!     include!(concat!(env!("OUT_DIR"), "/core.rs"));
//! }
//! ```
//!
//! [`Build`] takes options, and can write a crate that stands alone, as `nmlc` does.

mod build;
mod emit;
mod error;
mod layout;
mod output;
mod reference;
mod threads;
mod toolchain;

use std::path::PathBuf;

pub use build::{Build, Report};
pub use error::Error;
pub use nml_ir::review::{Change, ChangeKind};
pub use toolchain::Toolchain;

/// The summary of the specification with this root file, for a snapshot test. See [`Build::summary`].
///
/// ```
/// assert!(nml_codegen::summary("riscv.nml")?.contains("\naddi: "));
/// # Ok::<(), nml_codegen::Error>(())
/// ```
pub fn summary(root: impl Into<PathBuf>) -> Result<String, Error> {
    Build::new(root).summary()
}

/// In a build script: compiles the specification with this root file. See [`Build::generate`].
pub fn generate(root: impl Into<PathBuf>) -> Result<(), Error> {
    Build::new(root).generate()
}
