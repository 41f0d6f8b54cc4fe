//! Compiles nML specifications to Rust, as nmlc or from build.rs.
