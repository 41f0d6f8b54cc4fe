//! The RV32 and RV64 models, generated from the RISC-V specification.
//!
//! A crate with a model of its own turns off the default feature `models`, and uses [`Extended`].

mod dialect;
mod isa_string;
#[cfg(feature = "models")]
mod models;
mod platform;

#[cfg(feature = "models")]
pub use self::models::{RiscV, rv32, rv64};
pub use self::platform::Extended;
