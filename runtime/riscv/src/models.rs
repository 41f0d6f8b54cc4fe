//! The shipped models, and their platform.

use std::ops::Range;

use nml_asm::Dialect;
use nml_machine::{Platform, Processor};
use nml_runtime::Isa;

use crate::Extended;

/// The RV32 model.
pub mod rv32 {
    include!(concat!(env!("OUT_DIR"), "/rv32.rs"));
}

/// The RV64 model.
pub mod rv64 {
    include!(concat!(env!("OUT_DIR"), "/rv64.rs"));
}

/// The RV32 and RV64 models, on a board with Spike's RAM.
pub struct RiscV;

const MODELS: [&dyn Platform; 2] = [&Extended::<rv64::Cpu>::new(), &Extended::<rv32::Cpu>::new()];

impl Platform for RiscV {
    fn members(&self) -> Vec<(String, Box<dyn Processor>)> {
        MODELS.iter().flat_map(|model| model.members()).collect()
    }

    fn processor(&self, isa: &str) -> Option<Result<Box<dyn Processor>, String>> {
        MODELS.iter().find_map(|model| model.processor(isa))
    }

    fn ram(&self) -> Range<u64> {
        MODELS[0].ram()
    }

    fn dialect(&self, isa: &dyn Isa) -> Dialect {
        MODELS[0].dialect(isa)
    }
}
