//! Generates the model from the specification.

use nml_codegen::{Build, Error};

fn main() -> Result<(), Error> {
    Build::new("elbrus.nml")
        .name("e2k")
        .deny_warnings()
        .generate()?;
    Ok(())
}
