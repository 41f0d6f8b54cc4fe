//! The nml subcommands, for any generated instruction set.
