//! Building the programs in `tests/workloads`, and reading what they print.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;

use crate::binaries::workspace;
use crate::process::stdout_of;

/// The kernels that do work.
pub const KERNELS: [&str; 7] = ["lexer", "sort", "sha256", "chase", "vm", "sprawl", "nbody"];

/// The kernel that only starts and stops.
pub const EMPTY: &str = "empty";

/// A way to build the kernels for RISC-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Variant {
    /// RV64GC in machine mode.
    Rv64gc,
    /// RV64GC in user mode, with paging.
    Rv64gcSv39,
    /// RV32IM in machine mode.
    Rv32im,
    /// RV32I in machine mode.
    Rv32i,
}

impl Variant {
    /// Its name in the makefile.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rv64gc => "rv64gc",
            Self::Rv64gcSv39 => "rv64gc-sv39",
            Self::Rv32im => "rv32im",
            Self::Rv32i => "rv32i",
        }
    }

    /// The least ISA string that runs it.
    pub fn isa(self) -> &'static str {
        match self {
            Self::Rv64gc | Self::Rv64gcSv39 => "rv64gc",
            Self::Rv32im => "rv32im_zicsr",
            Self::Rv32i => "rv32i_zicsr",
        }
    }

    /// The width of its registers.
    pub fn xlen(self) -> u32 {
        match self {
            Self::Rv64gc | Self::Rv64gcSv39 => 64,
            Self::Rv32im | Self::Rv32i => 32,
        }
    }

    /// Whether it has this kernel. The RV32 variants have no floating point.
    pub fn has(self, kernel: &str) -> bool {
        self.xlen() == 64 || kernel != "nbody"
    }
}

/// The folder of the sources.
pub fn folder() -> PathBuf {
    workspace().join("tests/workloads")
}

/// Builds a kernel under `out` with `scale` percent of its work, and gives the ELF file's path.
pub fn build(out: &Path, variant: Variant, kernel: &str, scale: u32) -> io::Result<PathBuf> {
    stdout_of(
        Command::new("make")
            .current_dir(folder())
            .arg(format!("OUT={}", out.display()))
            .arg(format!("VARIANTS={}", variant.name()))
            .arg(format!("KERNELS={kernel}"))
            .arg(format!("SCALE={scale}")),
    )?;
    Ok(out.join(variant.name()).join(kernel).with_extension("elf"))
}

/// What a kernel prints when its checksum is the expected one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// The checksum, in hexadecimal.
    pub checksum: String,
    /// How far `minstret` advanced, if the kernel saw it advance.
    pub instructions: Option<u64>,
}

impl Pass {
    /// Reads a kernel's output. There is no result unless it passed.
    pub fn parse(kernel: &str, output: &str) -> Option<Self> {
        let after = |prefix: &str| output.lines().find_map(|line| line.strip_prefix(prefix));
        let checksum = after(&format!("{kernel} checksum="))?.strip_suffix(" PASS")?;
        Some(Self {
            checksum: checksum.into(),
            instructions: after("instret=").and_then(|count| count.parse().ok()),
        })
    }
}
