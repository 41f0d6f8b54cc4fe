//! What the tools need to know about an instruction set beyond its specification.

use std::marker::PhantomData;
use std::ops::Range;

use nml_asm::{Architecture, Dialect, Program};
use nml_runtime::{Configured, Isa, Model};

use crate::{LoadError, Machine, Processor, System};

/// What a platform makes a machine of.
pub struct Setup<'a> {
    /// One of [`Platform::boards`].
    pub board: &'a str,
    /// One of the platform's processors.
    pub processor: &'a dyn Processor,
    /// How many cores the board has.
    pub harts: usize,
    /// Its RAM.
    pub system: System,
    /// What it runs.
    pub program: &'a Program<'a>,
}

impl Setup<'_> {
    /// The board that has only RAM, and a host interface at the symbol `tohost`.
    pub const HTIF: &'static str = "htif";
}

/// A family of processors. The defaults serve any instruction set.
pub trait Platform {
    /// Each member of the family in its default configuration, with the name that selects it.
    fn members(&self) -> Vec<(String, Box<dyn Processor>)>;

    /// The processor that an `--isa` value names, or why it names none. `None` if the value is not
    /// meant for this family.
    fn processor(&self, isa: &str) -> Option<Result<Box<dyn Processor>, String>> {
        let mut members = self.members().into_iter();
        let (_, processor) = members.find(|(name, _)| name.eq_ignore_ascii_case(isa))?;
        Some(Ok(processor))
    }

    /// The processor that runs an ELF file, unless the user names one.
    fn processor_for(&self, architecture: Architecture) -> Option<Box<dyn Processor>> {
        let mut processors = self.members().into_iter().map(|(_, processor)| processor);
        processors.find(|processor| architecture.suits(processor.info()))
    }

    /// The names of its boards. The first is the default.
    fn boards(&self) -> &'static [&'static str] {
        &[Setup::HTIF]
    }

    /// Sets up one of its boards with a program. The system's RAM is still zero.
    fn machine(&self, setup: Setup) -> Result<Machine, LoadError> {
        Machine::new(setup.processor, setup.system, setup.program)?.with_harts(setup.harts)
    }

    /// Where RAM lies, unless the user says.
    fn ram(&self) -> Range<u64> {
        0..1 << 32
    }

    /// The conventions of the assembly language of one of its processors.
    fn dialect(&self, _isa: &dyn Isa) -> Dialect {
        Dialect {
            base: self.ram().start,
            ..Dialect::default()
        }
    }
}

/// The platform of a generated model that needs no more than the defaults.
pub struct Plain<M>(PhantomData<M>);

impl<M> Default for Plain<M> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<M: Model> Platform for Plain<M> {
    fn members(&self) -> Vec<(String, Box<dyn Processor>)> {
        vec![(M::INFO.name.into(), Box::new(Configured::<M>::default()))]
    }
}

/// The end of a message about an unknown name: the one that was probably meant, or else all of them.
pub fn suggest(name: &str, known: &[&str]) -> String {
    match nml_asm::nearest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("the choices are {}", known.join(", ")),
    }
}
