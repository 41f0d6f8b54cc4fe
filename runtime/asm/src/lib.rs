//! Program files for any generated instruction set.
