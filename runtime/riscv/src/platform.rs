//! RISC-V as the tools see it: its names and its memory map.

use std::ops::Range;

use nml_asm::Dialect;
use nml_machine::{Platform, Processor};
use nml_runtime::{Configured, Isa};

use crate::{dialect, isa_string, rv32, rv64};

/// The RV32 and RV64 models, on a board with Spike's RAM.
pub struct RiscV;

type NewProcessor = fn() -> Box<dyn Processor>;

/// How the ISA strings of each model start.
const BASES: [(&str, NewProcessor); 2] = [
    ("rv64", || Box::new(Configured::<rv64::Cpu>::default())),
    ("rv32", || Box::new(Configured::<rv32::Cpu>::default())),
];

impl Platform for RiscV {
    fn members(&self) -> Vec<(String, Box<dyn Processor>)> {
        BASES.map(|(base, new)| (format!("{base}gc"), new())).into()
    }

    fn processor(&self, isa: &str) -> Option<Result<Box<dyn Processor>, String>> {
        let isa = isa.to_ascii_lowercase();
        let (extensions, new) =
            (BASES.iter()).find_map(|(base, new)| Some((isa.strip_prefix(base)?, new)))?;
        Some(isa_string::settings(extensions).map(|settings| {
            let mut processor = new();
            for (name, is_on) in settings {
                let setting = processor.info().setting(name);
                processor.configure(setting.expect("the specification has it"), is_on.into());
            }
            processor
        }))
    }

    fn ram(&self) -> Range<u64> {
        0x8000_0000..0x1_0000_0000
    }

    fn dialect(&self, isa: &dyn Isa) -> Dialect {
        dialect::dialect(isa, self.ram().start)
    }
}
