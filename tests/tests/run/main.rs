//! The emulator, on programs that the generated encoder builds.

mod bundles;
mod command;
mod elf;
mod guest;
mod harts;
mod host;
mod instructions;
mod limits;
mod random;
mod self_modifying;
mod stuck;
