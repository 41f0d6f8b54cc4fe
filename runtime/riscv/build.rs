//! Generates the RV32 and RV64 models from one specification.

use nml_codegen::{Build, Error};

fn main() -> Result<(), Error> {
    for xlen in [32, 64].into_iter().filter(|_| cfg!(feature = "models")) {
        Build::new("riscv.nml")
            .define("XLEN", xlen)
            .name(format!("rv{xlen}"))
            .deny_warnings()
            .generate()?;
    }
    Ok(())
}
