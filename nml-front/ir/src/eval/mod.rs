//! A plain evaluator of the checked IR, against which the passes and generated code are tested.
//!
//! It walks a [`Spec`] as it stands and uses no pass, so it is slow and easy to check by reading.
//! It shares only the memory built-ins and the float operations with generated code.

mod fields;
mod float;
mod frame;
mod intrinsic;
mod place;
mod run;
mod step;
mod text;

use std::collections::BTreeMap;

use nml_runtime::{Info, Step, Stop};

pub use self::step::Decoder;
use crate::{Bits, ExceptionId, Role, RuleId, Spec, StorageId, StorageKind};

/// An instruction, or an operand of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The value of an immediate parameter, at the parameter's width.
    Immediate(Bits),
    /// An AND-rule with an operand for each of its parameters.
    Rule(RuleId, Vec<Operand>),
}

/// An exception with the values that it carries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Raised {
    pub exception: ExceptionId,
    pub values: Vec<Bits>,
}

/// How a specification abandons what it is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Abandon {
    /// It raised an exception.
    Raise(Raised),
    /// It stopped the run. This stands in for [`Stop::Halt`], whose text must be static.
    Halt {
        /// What went wrong.
        reason: String,
        /// The file and line in the specification.
        source: String,
    },
}

/// The result of evaluating any part of a specification.
pub type Evaluated<T> = Result<T, Stop<Abandon>>;

/// How a step ended.
pub type Outcome = Evaluated<Step<Raised>>;

/// The state of one hart of a specification, and all that can be done with it.
///
/// Methods that take an [`Operand`] panic if it does not fit the rules that it names.
pub struct Evaluator<'s> {
    spec: &'s Spec,
    /// Holds only what the memory built-ins ask for.
    info: Info,
    /// The elements that are not zero, by storage and index. Main memory lies on the bus.
    elements: BTreeMap<(StorageId, u128), Bits>,
    /// Whether a false `assert` stops the run, as it does for syntax and images.
    checks_assertions: bool,
    deferred: Vec<run::Deferred<'s>>,
    /// How many instructions have retired.
    pub retired: u64,
}

impl<'s> Evaluator<'s> {
    /// A hart before its `reset` hook: configuration at its defaults and all other storage zero.
    pub fn new(spec: &'s Spec) -> Self {
        let pc = spec.storage_for(Role::Pc);
        let mut evaluator = Self {
            spec,
            info: Info {
                name: "",
                byte_order: spec.byte_order,
                instruction_order: spec.instruction_order,
                address_bits: pc.map_or(64, |pc| spec[pc].ty.width()),
                elf_machine: None,
                shortest_instruction: 0,
                longest_instruction: 0,
                length_prefix: 0,
                registers: &[],
                settings: &[],
                layout: None,
                field_names: &[],
            },
            elements: BTreeMap::new(),
            checks_assertions: false,
            deferred: Vec::new(),
            retired: 0,
        };
        for (id, storage) in spec.storages.iter().enumerate() {
            if let StorageKind::Config(default) = &storage.kind {
                evaluator.set(StorageId(id), 0, default);
            }
        }
        evaluator
    }

    /// One element of a storage other than main memory. A scalar has the index 0.
    pub fn get(&self, storage: StorageId, index: u128) -> Bits {
        match self.elements.get(&(storage, index)) {
            Some(value) => value.clone(),
            None => Bits::zero(self.spec[storage].ty.width()),
        }
    }

    /// Replaces one element of a storage other than main memory, keeping the bits that fit.
    pub fn set(&mut self, storage: StorageId, index: u128, value: &Bits) {
        let value = value.resize(self.spec[storage].ty.width(), false);
        if value.is_zero() {
            self.elements.remove(&(storage, index));
        } else {
            self.elements.insert((storage, index), value);
        }
    }

    /// The indices at which a storage is not zero, in order.
    pub fn occupied(&self, storage: StorageId) -> impl Iterator<Item = u128> {
        self.elements
            .range((storage, 0)..=(storage, u128::MAX))
            .map(|(&(_, index), _)| index)
    }

    /// The low 64 bits of the storage that plays this role, or 0 if there is none.
    pub fn role(&self, role: Role) -> u64 {
        self.spec
            .storage_for(role)
            .map_or(0, |storage| self.get(storage, 0).low_u64())
    }

    /// Sets the storage that plays this role, if there is one.
    pub fn set_role(&mut self, role: Role, value: u64) {
        if let Some(storage) = self.spec.storage_for(role) {
            self.set(storage, 0, &Bits::new(64, value));
        }
    }
}
