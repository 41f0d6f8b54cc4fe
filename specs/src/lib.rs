//! The nML specifications that ship with the toolchain.
