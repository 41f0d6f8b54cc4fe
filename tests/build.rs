//! Compiles the small specifications on which the compiler is tested.

use nml_codegen::{Build, Error};

/// Those at which values change their Rust type, and some between.
const WIDTHS: [u32; 12] = [1, 2, 7, 8, 13, 33, 64, 65, 128, 129, 200, 256];

fn spec(name: &str) -> Build {
    Build::new(format!("specs/{name}.nml"))
}

fn main() -> Result<(), Error> {
    for name in [
        "assembly",
        "bundles",
        "control",
        "dialect",
        "empty",
        "floats",
        "locations",
        "names",
        "wide",
    ] {
        spec(name).generate()?;
    }
    for width in WIDTHS {
        let build = spec("operators").define("WIDTH", width);
        build.name(format!("operators_{width}")).generate()?;
    }
    for name in ["images", "long_images"] {
        for (order, is_big) in [("little", 0), ("big", 1)] {
            let build = spec(name).define("BIG", is_big);
            build.name(format!("{name}_{order}")).generate()?;
        }
    }
    Ok(())
}
