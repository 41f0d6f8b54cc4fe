//! An engine whose bus answers "pending" at random.

use nml_elbrus::e2k::{Config, Cpu};
use nml_machine::{Engine, Harts, Location, Machine, Spin, Stuck, System};
use nml_runtime::{AccessKind, Bus, BusError, Erased, Hart, Model, Replay, Stop};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{get, set};

/// Moves the one hart of a new machine to such an engine.
pub fn install(machine: &mut Machine) {
    let mut engine = Stalling::new(0, 0, machine.system_mut());
    for register in Cpu::INFO.registers {
        for index in 0..=register.last_index {
            set(
                &mut engine.cpu,
                register.name,
                index,
                get(machine.hart(), register.name, index),
            );
        }
    }
    machine.system_mut().flush_all_translations();
    *machine.harts_mut() = Harts::new(Box::new(engine));
}

struct Stalling {
    cpu: Erased<Cpu>,
    random: ChaCha8Rng,
}

impl Stalling {
    fn new(hart_id: u64, pc: u64, system: &mut System) -> Self {
        Self {
            cpu: Erased(Cpu::new(Config::default(), hart_id, pc, system).unwrap()),
            random: ChaCha8Rng::seed_from_u64(hart_id),
        }
    }
}

impl Engine for Stalling {
    fn hart(&self) -> &dyn Hart {
        &self.cpu
    }

    fn hart_mut(&mut self) -> &mut dyn Hart {
        &mut self.cpu
    }

    fn run(&mut self, system: &mut System, until: u64) -> Result<(), Stuck> {
        let mut replay = Replay::default();
        system.set_translation_context(self.cpu.0.translation_context());
        while self.cpu.retired() < until {
            let random = &mut self.random;
            match replay.step(&mut self.cpu.0, &mut SlowBus { system, random }) {
                Ok(_) | Err(Stop::Pending) => {}
                Err(stop) => {
                    return Err(Stuck {
                        hart: None,
                        cause: stop.to_string(),
                        location: self.location(system),
                        note: None,
                    });
                }
            }
        }
        Ok(())
    }

    fn sibling(
        &self,
        hart_id: u64,
        pc: u64,
        system: &mut System,
    ) -> Result<Box<dyn Engine>, Stop<String>> {
        Ok(Box::new(Self::new(hart_id, pc, system)))
    }

    fn spin(&self, _: &System) -> Option<Spin> {
        None
    }

    fn skip(&mut self, _: u64) {
        unreachable!("it finds no spin");
    }

    fn location(&self, _: &System) -> Location {
        Location {
            pc: self.cpu.pc(),
            instruction: None,
        }
    }
}

struct SlowBus<'a> {
    system: &'a mut System,
    random: &'a mut ChaCha8Rng,
}

impl SlowBus<'_> {
    fn hesitate(&mut self) -> Result<(), BusError> {
        match self.random.random_ratio(1, 8) {
            true => Err(BusError::Pending),
            false => Ok(()),
        }
    }
}

impl Bus for SlowBus<'_> {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        self.hesitate()?;
        self.system.read(kind, address, bytes)
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.hesitate()?;
        self.system.write(kind, address, bytes)
    }

    fn fence(&mut self, _: u8, _: u8) -> Result<(), BusError> {
        self.hesitate()
    }

    fn cached_translation(&mut self, kind: AccessKind, address: u64) -> Option<u64> {
        self.system.cached_translation(kind, address)
    }

    fn cache_translation(&mut self, kind: AccessKind, address: u64, physical: u64) {
        self.system.cache_translation(kind, address, physical);
    }
}
