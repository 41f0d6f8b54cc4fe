//! RISC-V as the tools see it: its names and its memory map.

use std::marker::PhantomData;
use std::ops::Range;

use nml_asm::Dialect;
use nml_machine::{Platform, Processor};
use nml_runtime::{Configured, Isa, Model};

use crate::{dialect, isa_string};

/// One model whose specification is or includes `riscv.nml`, on a board with Spike's RAM.
pub struct Extended<M>(PhantomData<M>);

impl<M> Default for Extended<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> Extended<M> {
    pub(crate) const fn new() -> Self {
        Self(PhantomData)
    }
}

impl<M: Model> Extended<M> {
    /// How its ISA strings start.
    fn base() -> String {
        format!("rv{}", M::INFO.address_bits)
    }
}

impl<M: Model> Platform for Extended<M> {
    fn members(&self) -> Vec<(String, Box<dyn Processor>)> {
        vec![(Self::base() + "gc", Box::new(Configured::<M>::default()))]
    }

    fn processor(&self, isa: &str) -> Option<Result<Box<dyn Processor>, String>> {
        let isa = isa.to_ascii_lowercase();
        let extensions = isa.strip_prefix(&Self::base())?;
        Some(isa_string::settings(extensions).map(|settings| {
            let mut processor: Box<dyn Processor> = Box::new(Configured::<M>::default());
            for (name, is_on) in settings {
                let setting = M::INFO.setting(name);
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
