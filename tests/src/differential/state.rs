//! The state of a hart in the evaluator, copied to and compared with that of generated code.

use std::collections::BTreeSet;

use nml_ir::eval::Evaluator;
use nml_ir::{Bits, Hook, Role, Spec, Storage, StorageId, StorageKind};
use nml_runtime::{Info, Model, Register};
use rand::RngExt;

use super::values::corner_biased;
use super::{Memory, Random};

/// Of a longer array, only some elements start other than zero.
const MAX_FILLED_LENGTH: u128 = 128;

/// A hart in the evaluator, and its memory.
pub struct State<'s> {
    spec: &'s Spec,
    pub(super) hart: Evaluator<'s>,
    /// What the hart's bus leads to.
    pub memory: Memory,
}

impl<'s> State<'s> {
    /// A hart before reset, in a configuration that is mostly the default.
    pub(super) fn configured(spec: &'s Spec, random: &mut Random) -> Self {
        let mut hart = Evaluator::new(spec);
        for (id, storage) in storages(spec) {
            let is_setting = matches!(storage.kind, StorageKind::Config(_));
            if is_setting && random.random_ratio(1, 3) || storage.role == Some(Role::HartId) {
                hart.set(id, 0, &corner_biased(random, storage.ty.width()));
            }
        }
        let memory = Memory::random(random, !spec.hooks.contains_key(&Hook::Translate));
        Self { spec, hart, memory }
    }

    /// Fills all storage. That includes the `var`s that generated code does not keep, which shows
    /// that their old values do not matter.
    pub(super) fn scramble(&mut self, random: &mut Random) {
        use StorageKind::{Context, Register, Variable};
        self.hart.retired = corner_biased(random, 63).low_u64();
        for (id, storage) in storages(self.spec) {
            let is_free = matches!(
                storage.role,
                None | Some(Role::Pc | Role::FloatFlags | Role::FloatRounding)
            );
            if !is_free || !matches!(storage.kind, Register | Context | Variable) {
                continue;
            }
            let length = storage.length.unwrap_or(1);
            for position in 0..length.min(MAX_FILLED_LENGTH) {
                let index = match length {
                    ..=MAX_FILLED_LENGTH => position,
                    _ => corner_biased(random, 64).low_u128() % length,
                };
                let value = corner_biased(random, storage.ty.width());
                self.hart.set(id, index, &value);
            }
        }
    }

    /// The low 64 bits of an element of the storage with this name.
    pub fn get(&self, name: &str, index: u128) -> u64 {
        self.hart.get(self.storage(name), index).low_u64()
    }

    /// Replaces an element of the storage with this name, keeping the bits that fit.
    pub fn set(&mut self, name: &str, index: u128, value: u64) {
        let storage = self.storage(name);
        self.hart.set(storage, index, &Bits::new(64, value));
    }

    fn storage(&self, name: &str) -> StorageId {
        let found = storages(self.spec).find(|(_, it)| it.declaration.name == name);
        found.unwrap_or_else(|| panic!("there is no `{name}`")).0
    }

    /// The storage of each register of a model.
    fn registers(&self, info: &Info) -> impl Iterator<Item = StorageId> {
        info.registers.iter().map(|it| self.storage(it.name))
    }

    /// The same configuration for generated code.
    pub(super) fn config<M: Model>(&self) -> M::Config {
        let mut config = M::Config::default();
        for (position, setting) in M::INFO.settings.iter().enumerate() {
            M::configure(&mut config, position, self.get(setting.name, 0));
        }
        config
    }

    /// The same hart for generated code.
    pub(super) fn cpu<M: Model>(&self) -> M {
        let mut cpu = M::zeroed(self.config::<M>(), self.hart.role(Role::HartId));
        cpu.progress_mut().retired = self.hart.retired;
        for (position, id) in self.registers(M::INFO).enumerate() {
            self.copy(id, cpu.register_mut(position).unwrap());
        }
        cpu
    }

    fn copy(&self, id: StorageId, register: &mut dyn Register) {
        for index in self.hart.occupied(id) {
            let value = self.hart.get(id, index);
            for (position, word) in value.unsigned().iter_u64_digits().enumerate() {
                register.set(index as u64, position, word);
            }
        }
    }

    /// Panics unless `cpu` is this hart, and has told `bus` of all that changed since `before`.
    pub(super) fn assert_same<M: Model>(&self, before: &M, cpu: &M, bus: &Memory) {
        for (position, id) in self.registers(M::INFO).enumerate() {
            let reported = bus.reported_writes.iter().filter(|it| it.0 == position);
            let registers = [before, cpu].map(|it| it.register(position).unwrap());
            self.assert_same_register(id, registers, reported.map(|it| it.1).collect());
        }
        // This also covers the runtime's own state, and stray elements of sparse arrays.
        assert_eq!(*cpu, self.cpu::<M>());
        assert_eq!(bus.events, self.memory.events, "the bus saw other requests");
        let context = cpu.translation_context();
        assert_eq!(bus.translation_context, context, "the bus was not told");
    }

    fn assert_same_register(
        &self,
        id: StorageId,
        registers: [&dyn Register; 2],
        reported: BTreeSet<u64>,
    ) {
        let storage = &self.spec[id];
        let (name, words) = (&storage.declaration.name, storage.ty.width().div_ceil(64));
        let is_reported = storage.is_reported() && storage.role != Some(Role::FloatFlags);
        let first = 0..storage.length.unwrap_or(1).min(MAX_FILLED_LENGTH);
        for index in first.chain(self.hart.occupied(id)).collect::<BTreeSet<_>>() {
            let expected = self.hart.get(id, index);
            let mut expected = expected.unsigned().iter_u64_digits();
            for word in 0..words as usize {
                let [old, new] = registers.map(|it| it.get(index as u64, word));
                let expected = expected.next().unwrap_or(0);
                assert!(
                    new == expected,
                    "word {word} of {name}[{index}] went from {old:#x} to {new:#x}, not {expected:#x}"
                );
                assert!(
                    new == old || !is_reported || reported.contains(&(index as u64)),
                    "the write to {name}[{index}] was not reported"
                );
            }
        }
    }
}

fn storages(spec: &Spec) -> impl Iterator<Item = (StorageId, &Storage)> {
    (0..).map(StorageId).zip(&spec.storages)
}
