//! End-to-end tests, comparisons with outside tools and benchmarks.

pub mod assembly;
pub mod binaries;
pub mod differential;
pub mod process;
pub mod riscv;
pub mod workloads;
