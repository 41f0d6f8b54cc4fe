//! The RV32 and RV64 models, generated from the RISC-V specification.

mod dialect;
mod isa_string;
mod platform;

pub use self::platform::RiscV;

/// The RV32 model.
pub mod rv32 {
    include!(concat!(env!("OUT_DIR"), "/rv32.rs"));
}

/// The RV64 model.
pub mod rv64 {
    include!(concat!(env!("OUT_DIR"), "/rv64.rs"));
}
