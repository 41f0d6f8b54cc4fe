//! The `nml` command.

fn main() {}
