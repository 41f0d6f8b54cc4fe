//! The emulator, on small programs.

mod bundles;
