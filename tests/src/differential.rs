//! Compares generated code with the plain evaluator, on seeded random instructions and states.
//!
//! `NML_CASES_FACTOR` multiplies the number of cases.

mod codec;
mod memory;
mod operands;
mod promises;
mod state;
mod step;
mod values;

use std::hash::Hash;
use std::path::Path;
use std::{env, thread};

use nml_front::Options;
use nml_ir::lower::{Form, Program, lower};
use nml_ir::{Role, Spec};
use nml_runtime::Model;
use rand_chacha::ChaCha8Rng;

pub use self::codec::{RoundTrips, check_every_word, check_round_trips};
pub use self::memory::{Event, Memory};
pub use self::state::State;
pub use self::step::{Observation, check_encodings, check_steps};
pub use self::values::corner_biased;

/// The source of every random choice.
pub type Random = ChaCha8Rng;

/// The passes recurse as deeply as a specification nests.
const STACK_BYTES: usize = 256 << 20;

/// A generated model. Its instructions and exceptions are taken apart through `Hash`.
pub trait Generated: Model<Instruction: Hash, Exception: Hash> {}

impl<M: Model<Instruction: Hash, Exception: Hash>> Generated for M {}

/// The specification that a model was generated from.
pub struct Reference {
    /// Only its checked IR and its shapes are read.
    program: Program,
    /// Whether the specification has a program counter of its own.
    moves_pc: bool,
}

impl Reference {
    /// Reads a specification with these macros.
    ///
    /// # Panics
    ///
    /// If it does not compile.
    pub fn load(root: &Path, defines: &[(&str, u32)]) -> Self {
        let defines = defines.iter();
        let options = Options {
            defines: defines
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            ..Options::default()
        };
        Self::load_with(root, &options)
    }

    /// As [`load`](Self::load), with any options.
    pub fn load_with(root: &Path, options: &Options) -> Self {
        let checked = nml_front::check(root, options).unwrap();
        let spec = (checked.spec).unwrap_or_else(|| panic!("{:#?}", checked.diagnostics));
        let moves_pc = spec.storage_for(Role::Pc).is_some();
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = worker.spawn(|| lower(spec, &mut Vec::new()).unwrap());
        let program = worker.unwrap().join().unwrap();
        Self { program, moves_pc }
    }

    /// The checked IR.
    pub fn spec(&self) -> &Spec {
        &self.program.spec
    }

    /// The name of each form of instruction.
    pub fn form_names(&self) -> Vec<&str> {
        let name = |form: &Form| &*self.spec()[form.rule].declaration.name;
        self.forms().iter().map(name).collect()
    }

    fn forms(&self) -> &[Form] {
        let shapes = &self.program.shapes;
        &shapes[shapes.instructions()].forms
    }
}

fn cases_factor() -> usize {
    env::var("NML_CASES_FACTOR").map_or(1, |text| {
        text.parse().expect("NML_CASES_FACTOR is a whole number")
    })
}
