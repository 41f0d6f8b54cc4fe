//! The harts of a machine, and the fixed order in which they take turns.

use std::collections::BTreeMap;

use nml_runtime::{Hart, Stop};

use crate::{Engine, Spin, Stuck, System};

/// The most harts that exist at one time.
pub const MAX_HARTS: usize = 256;

/// How many instructions a hart runs in one turn, unless the user says.
pub const DEFAULT_QUANTUM: u64 = 1000;

/// Harts that run one at a time, in the order of their numbers, each for exactly a quantum of
/// instructions unless it gives way. A number is never used twice.
pub struct Harts {
    all: BTreeMap<usize, Entry>,
    current: usize,
    next_number: usize,
    /// How many of them are ready.
    ready: usize,
    quantum: u64,
    /// What is left of the current turn. It runs down only while another hart is ready.
    left: u64,
    retired: u64,
}

struct Entry {
    engine: Box<dyn Engine>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    Waiting,
    Ended,
}

impl Harts {
    /// One hart, whose number is 0.
    pub fn new(engine: Box<dyn Engine>) -> Self {
        let state = State::Ready;
        Self {
            all: BTreeMap::from([(0, Entry { engine, state })]),
            current: 0,
            next_number: 1,
            ready: 1,
            quantum: DEFAULT_QUANTUM,
            left: DEFAULT_QUANTUM,
            retired: 0,
        }
    }

    /// Adds a ready hart just after reset, and gives its number. `None` if there are too many.
    pub fn add(
        &mut self,
        hart_id: u64,
        pc: u64,
        system: &mut System,
    ) -> Option<Result<usize, Stop<String>>> {
        (self.all.len() < MAX_HARTS).then(|| {
            let number = self.next_number;
            self.next_number += 1;
            system.select_hart(number);
            let engine = self.engine().sibling(hart_id, pc, system);
            system.select_hart(self.current);
            let (engine, state) = (engine?, State::Ready);
            self.all.insert(number, Entry { engine, state });
            self.ready += 1;
            Ok(number)
        })
    }

    /// Sets the number of instructions in a turn, to at least 1.
    pub fn set_quantum(&mut self, quantum: u64) {
        self.quantum = quantum.max(1);
        self.left = self.quantum;
    }

    /// The number of the hart that runs, or ran last.
    pub fn current(&self) -> usize {
        self.current
    }

    /// The state of a hart.
    ///
    /// # Panics
    ///
    /// If there is no such hart.
    pub fn hart(&self, number: usize) -> &dyn Hart {
        self.all[&number].engine.hart()
    }

    /// As [`hart`](Self::hart).
    pub fn hart_mut(&mut self, number: usize) -> &mut dyn Hart {
        self.entry(number).engine.hart_mut()
    }

    /// How many instructions all harts together have retired, counting those that have ended.
    pub fn retired(&self) -> u64 {
        self.retired
    }

    /// Whether some hart can run.
    pub fn has_ready(&self) -> bool {
        self.ready > 0
    }

    /// Ends the turn of the current hart.
    pub fn give_way(&mut self) {
        self.left = 0;
    }

    /// Gives the current hart no turn until it is woken.
    pub fn wait(&mut self) {
        self.set_state(self.current, State::Waiting);
    }

    /// Lets a hart that waits take turns again.
    pub fn wake(&mut self, number: usize) {
        self.set_state(number, State::Ready);
    }

    /// Ends the current hart, which is gone once another runs.
    pub fn end(&mut self) {
        self.set_state(self.current, State::Ended);
    }

    pub(crate) fn engine(&self) -> &dyn Engine {
        &*self.all[&self.current].engine
    }

    /// Runs the hart whose turn it is, at most until `until` instructions have retired in all.
    /// Some hart has to be ready.
    pub(crate) fn run(&mut self, system: &mut System, until: u64) -> Result<(), Stuck> {
        if self.left == 0 || self.all[&self.current].state != State::Ready {
            self.start_turn(system);
        }
        let is_shared = self.ready > 1;
        let allowed = (until - self.retired).min(if is_shared { self.left } else { u64::MAX });
        let engine = &mut self.entry(self.current).engine;
        let before = engine.hart().retired();
        let result = engine.run(system, before.saturating_add(allowed));
        let done = engine.hart().retired() - before;
        self.retired += done;
        self.left -= if is_shared { done } else { 0 };
        result.map_err(|stuck| Stuck {
            hart: self.among_several(self.current),
            ..stuck
        })
    }

    /// A hart's number, unless there has never been another hart to tell it from.
    pub(crate) fn among_several(&self, number: usize) -> Option<usize> {
        (self.next_number > 1).then_some(number)
    }

    /// The loop of the first ready hart, if each of them is in one that changes nothing.
    pub(crate) fn spin(&self, system: &mut System) -> Option<Spin> {
        let ready = self.all.iter().filter(|it| it.1.state == State::Ready);
        let spins = ready.map(|(&number, entry)| {
            system.select_hart(number);
            let mut spin = entry.engine.spin(system)?;
            spin.stuck.hart = self.among_several(number);
            Some(spin)
        });
        let spins: Option<Vec<_>> = spins.collect();
        system.select_hart(self.current);
        spins?.into_iter().next()
    }

    /// Counts whole turns of a spin as run, up to `limit`, if only the current hart is ready.
    pub(crate) fn skip(&mut self, spin: &Spin, limit: u64) {
        if self.ready == 1 && self.all[&self.current].state == State::Ready {
            let left = limit - self.retired;
            let skipped = left - left % spin.period;
            self.entry(self.current).engine.skip(skipped);
            self.retired += skipped;
        }
    }

    fn start_turn(&mut self, system: &mut System) {
        let last = self.current;
        let mut others = self.all.range(last + 1..).chain(&self.all);
        let next = others.find(|(_, entry)| entry.state == State::Ready);
        self.current = *next.expect("some hart is ready").0;
        self.left = self.quantum;
        system.select_hart(self.current);
        if self.all[&last].state == State::Ended {
            self.all.remove(&last);
            system.forget_hart(last);
        }
    }

    fn set_state(&mut self, number: usize, state: State) {
        let old = std::mem::replace(&mut self.entry(number).state, state);
        self.ready += usize::from(state == State::Ready);
        self.ready -= usize::from(old == State::Ready);
    }

    fn entry(&mut self, number: usize) -> &mut Entry {
        self.all.get_mut(&number).expect("there is such a hart")
    }
}
