//! What plans and operations promise to an engine, which a single step does not rely on.

use nml_runtime::{AccessKind, Bus, BusError, Model, Operation, Planner, Site, Stop};
use rand::RngExt;

use super::{Event, Memory, Random};

/// Runs an instruction, and panics if an operation that is `RESTARTABLE` changes something and then
/// stops, or if the instruction changes the context or the translations without ending its block.
pub fn check<M: Model>(
    before: &M,
    memory: &Memory,
    instruction: &M::Instruction,
    site: Site,
    random: &mut Random,
) {
    let mut auditor = Auditor {
        cpu: before.clone(),
        memory: memory.clone(),
        random,
        ends_block: false,
        endings: 0,
    };
    if M::plan(instruction, site, &mut auditor).is_err() {
        return;
    }
    assert_eq!(auditor.endings, 1, "a plan has exactly one ending");
    if !auditor.ends_block {
        let Auditor { cpu, memory, .. } = &mut auditor;
        assert_eq!(cpu.context(), before.context(), "the block has to end");
        assert!(!memory.events.contains(&Event::FlushTranslations));
        assert_eq!(cpu.interrupt(memory), before.clone().interrupt(memory));
    }
}

struct Auditor<'a, M> {
    cpu: M,
    memory: Memory,
    random: &'a mut Random,
    ends_block: bool,
    endings: usize,
}

impl<M: Model> Auditor<'_, M> {
    fn execute<O: Operation<M>>(&mut self, operation: O) -> Result<(), Stop<M::Exception>> {
        if O::RESTARTABLE {
            let mut cpu = self.cpu.clone();
            let mut bus = Hurried {
                random: self.random,
                has_seen_change: false,
            };
            if operation.execute(&mut cpu, &mut bus).is_err() {
                assert!(!bus.has_seen_change, "an operation wrote and then stopped");
                self.assert_unchanged(cpu);
            }
        }
        operation.execute(&mut self.cpu, &mut self.memory).map(drop)
    }

    /// A second try stores the same facts about the site again, so those may differ.
    fn assert_unchanged(&self, mut cpu: M) {
        cpu.set_pc(self.cpu.pc());
        cpu.set_instruction(0, 0);
        cpu.progress_mut().pc_is_current = false;
        assert_eq!(cpu, self.cpu, "an operation wrote and then stopped");
    }
}

impl<M: Model> Planner<M> for Auditor<'_, M> {
    fn cpu(&self) -> &M {
        &self.cpu
    }

    fn end_block(&mut self) {
        self.ends_block = true;
    }

    fn run(&mut self, operation: impl Operation<M, Output = ()>) -> Result<(), Stop<M::Exception>> {
        self.execute(operation)
    }

    fn go_to(&mut self, _: u64) -> Result<(), Stop<M::Exception>> {
        self.endings += 1;
        Ok(())
    }

    fn branch(
        &mut self,
        operation: impl Operation<M, Output = bool>,
        _: u64,
        _: u64,
    ) -> Result<(), Stop<M::Exception>> {
        self.endings += 1;
        self.execute(operation)
    }

    fn jump(
        &mut self,
        operation: impl Operation<M, Output = u64>,
    ) -> Result<(), Stop<M::Exception>> {
        self.endings += 1;
        self.execute(operation)
    }
}

/// Misses at random, and has only what a `RESTARTABLE` operation may use.
struct Hurried<'a> {
    random: &'a mut Random,
    has_seen_change: bool,
}

fn out_of_bounds() -> ! {
    panic!("a restartable operation used more than a hurried bus offers")
}

impl Bus for Hurried<'_> {
    fn is_hurried(&self) -> bool {
        true
    }

    fn load_cached(&mut self, _: u64, size: usize) -> Option<u64> {
        let value = self.random.random::<u64>() >> (64 - 8 * size);
        self.random.random_ratio(2, 3).then_some(value)
    }

    fn store_cached(&mut self, _: u64, _: usize, _: u64) -> bool {
        let is_stored = self.random.random_ratio(2, 3);
        self.has_seen_change |= is_stored;
        is_stored
    }

    fn register_written(&mut self, _: usize, _: u64) {
        self.has_seen_change = true;
    }

    fn read(&mut self, _: AccessKind, _: u64, _: &mut [u8]) -> Result<(), BusError> {
        out_of_bounds()
    }

    fn write(&mut self, _: AccessKind, _: u64, _: &[u8]) -> Result<(), BusError> {
        out_of_bounds()
    }

    fn cancel_reservation(&mut self) {
        out_of_bounds()
    }

    fn retired_instructions(&mut self, _: u64) -> u64 {
        out_of_bounds()
    }

    fn do_not_cache_translation(&mut self) {
        out_of_bounds()
    }

    fn flush_translations(&mut self) {
        out_of_bounds()
    }

    fn set_translation_context(&mut self, _: u128) {
        out_of_bounds()
    }
}
