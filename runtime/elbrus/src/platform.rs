//! Elbrus as the tools see it: its name, its boards and the conventions of its assembler.

use nml_asm::{Dialect, Switch};
use nml_machine::{LoadError, Machine, Platform, Processor, Setup};
use nml_runtime::{Configured, Isa};

use crate::{bare, e2k, linux};

const LINUX: &str = "linux";
const BARE: &str = "bare";

/// The model that has instruction set v3.
const ELBRUS_4C: u64 = 3;

/// The vendor's assembler reads a store's data first unless it is told to ignore that style. The
/// specification has only the order that is printed.
const SWITCHES: &[Switch] = &[
    ignore("ld_st_style", &["stb", "sth", "stw", "std"]),
    // No idle cycles are ever added.
    ignore("strict_delay", &[]),
];

const fn ignore(word: &'static str, needed_by: &'static [&'static str]) -> Switch {
    Switch {
        directive: ".ignore",
        word,
        setting: None,
        needed_by,
    }
}

/// The e2k model, in a Linux process or on a bare board.
pub struct Elbrus;

impl Platform for Elbrus {
    fn members(&self) -> Vec<(String, Box<dyn Processor>)> {
        vec![("e2k".into(), Box::new(Configured::<e2k::Cpu>::default()))]
    }

    fn dialect(&self, isa: &dyn Isa) -> Dialect {
        let model = isa.info().setting("model").map(|it| isa.setting(it));
        let version = if model == Some(ELBRUS_4C) { 3 } else { 4 };
        Dialect {
            comment: b'!',
            data: &[(".uahalf", 2)],
            switches: SWITCHES,
            base: 0x2_0000,
            data_base: 0x400_0000,
            page_size: 4096,
            elf_flags: version << 24,
            ..Dialect::default()
        }
    }

    fn boards(&self) -> &'static [&'static str] {
        &[LINUX, BARE]
    }

    fn machine(&self, setup: Setup) -> Result<Machine, LoadError> {
        match setup.board {
            BARE => bare::machine(setup),
            _ => linux::machine(setup),
        }
    }
}
