//! The Elbrus model, generated from its specification, with a Linux process and a bare board.

mod bare;
mod linux;
mod platform;
mod registers;

pub use self::platform::Elbrus;

/// The model of instruction sets v3 and v4.
pub mod e2k {
    include!(concat!(env!("OUT_DIR"), "/e2k.rs"));
}
