//! Running a hart on a bus that can answer "pending".

use super::{AccessKind, Bus, BusError, Encoding, Model, Step, Stop};

/// Steps one hart on a bus that can stall.
///
/// When the bus answers [`BusError::Pending`], the step's register writes are undone. The next call
/// runs the step again, and answers the requests that had finished from a log, so the bus sees
/// each of them complete exactly once. The hart must not be changed while a step is pending.
#[derive(Debug, Default)]
pub struct Replay {
    finished: Vec<Answer>,
}

impl Replay {
    /// As [`Model::step`]. [`Stop::Pending`] leaves the hart as it was; call again to go on.
    pub fn step<M: Model>(
        &mut self,
        cpu: &mut M,
        bus: &mut dyn Bus,
    ) -> Result<Step<M::Exception>, Stop<M::Exception>> {
        let before = cpu.clone();
        let mut replaying = Replaying {
            bus,
            finished: &mut self.finished,
            position: 0,
            written: Vec::new(),
        };
        let outcome = cpu.step(&mut replaying);
        if outcome == Err(Stop::Pending) {
            *cpu = before;
        } else {
            for (register, index) in replaying.written {
                replaying.bus.register_written(register, index);
            }
            self.finished.clear();
        }
        outcome
    }
}

/// What the bus said to one request.
#[derive(Clone, Copy, Debug)]
struct Answer {
    status: Result<(), BusError>,
    data: [u8; Encoding::CAPACITY],
    number: Option<u64>,
}

struct Replaying<'a> {
    bus: &'a mut dyn Bus,
    finished: &'a mut Vec<Answer>,
    position: usize,
    written: Vec<(usize, u64)>,
}

impl Replaying<'_> {
    /// The logged answer to the next request, or else a new one from `ask`.
    fn once(&mut self, ask: impl FnOnce(&mut dyn Bus, &mut Answer)) -> Answer {
        self.position += 1;
        if let Some(answer) = self.finished.get(self.position - 1) {
            return *answer;
        }
        let mut answer = Answer {
            status: Ok(()),
            data: [0; Encoding::CAPACITY],
            number: None,
        };
        ask(self.bus, &mut answer);
        if answer.status != Err(BusError::Pending) {
            self.finished.push(answer);
        }
        answer
    }
}

impl Bus for Replaying<'_> {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        let size = bytes.len();
        let answer = self
            .once(|bus, answer| answer.status = bus.read(kind, address, &mut answer.data[..size]));
        bytes.copy_from_slice(&answer.data[..size]);
        answer.status
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.once(|bus, answer| answer.status = bus.write(kind, address, bytes))
            .status
    }

    fn fence(&mut self, before: u8, after: u8) -> Result<(), BusError> {
        self.once(|bus, answer| answer.status = bus.fence(before, after))
            .status
    }

    fn cancel_reservation(&mut self) {
        self.once(|bus, _| bus.cancel_reservation());
    }

    fn register_written(&mut self, register: usize, index: u64) {
        self.written.push((register, index));
    }

    fn retired_instructions(&mut self, counted: u64) -> u64 {
        self.once(|bus, answer| answer.number = Some(bus.retired_instructions(counted)))
            .number
            .unwrap_or(counted)
    }

    fn cached_translation(&mut self, kind: AccessKind, address: u64) -> Option<u64> {
        self.once(|bus, answer| answer.number = bus.cached_translation(kind, address))
            .number
    }

    fn cache_translation(&mut self, kind: AccessKind, address: u64, physical: u64) {
        self.once(|bus, _| bus.cache_translation(kind, address, physical));
    }

    fn do_not_cache_translation(&mut self) {
        self.once(|bus, _| bus.do_not_cache_translation());
    }

    fn flush_translations(&mut self) {
        self.once(|bus, _| bus.flush_translations());
    }

    fn set_translation_context(&mut self, context: u128) {
        self.once(|bus, _| bus.set_translation_context(context));
    }
}
