//! Tests of the front end through its public interface.

mod book;
mod extensions;
mod files;
mod limits;
mod mutation;
mod preprocessor;
mod quirks;
mod semantics;
mod support;
mod wide;
