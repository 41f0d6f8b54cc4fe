//! A hart that is given one instruction word at a time.

use nml_runtime::{Model, Ram, Step};
use nml_tests::riscv::bytes;

pub const CODE: u64 = 0x8000_0000;
pub const DATA: u64 = 0x8001_0000;

pub const USER: u64 = 0;
pub const SUPERVISOR: u64 = 1;
pub const MACHINE: u64 = 3;

pub const A0: u64 = 10;
pub const A1: u64 = 11;

pub const SSTATUS: u32 = 0x100;
pub const MSTATUS: u32 = 0x300;
pub const MEPC: u32 = 0x341;
pub const PMPCFG0: u32 = 0x3a0;
pub const PMPADDR0: u32 = 0x3b0;

pub const MRET: u32 = 0x3020_0073;
pub const ILLEGAL_INSTRUCTION: u64 = 2;

/// The cause and the value of a trap.
pub type Trap = (u64, u64);

#[derive(Clone)]
pub struct Hart<M> {
    pub cpu: M,
    pub ram: Ram,
}

/// The default configuration, less these settings.
pub fn config_without<M: Model>(settings: &[&str]) -> M::Config {
    let mut config = M::Config::default();
    for name in settings {
        M::configure(&mut config, M::INFO.setting(name).unwrap(), 0);
    }
    config
}

impl<M: Model> Hart<M> {
    pub const ONES: u64 = M::INFO.address_mask();
    pub const TOP_BIT: u64 = 1 << (M::INFO.address_bits - 1);

    pub fn new() -> Self {
        Self::without(&[])
    }

    pub fn without(settings: &[&str]) -> Self {
        let mut ram = Ram::default();
        let cpu = M::new(config_without::<M>(settings), 0, CODE, &mut ram).unwrap();
        Self { cpu, ram }
    }

    pub fn get(&self, name: &str, index: u64) -> u64 {
        let register = self.cpu.register(M::INFO.register(name).unwrap());
        register.unwrap().get(index, 0)
    }

    pub fn set(&mut self, name: &str, index: u64, value: u64) {
        let register = self.cpu.register_mut(M::INFO.register(name).unwrap());
        register.unwrap().set(index, 0, value);
    }

    /// Runs a word at `CODE`.
    pub fn run(&mut self, word: u32) -> Result<(), Trap> {
        self.ram.set(CODE, &bytes(word));
        self.cpu.set_pc(CODE);
        match (self.cpu.step(&mut self.ram).unwrap(), self.privilege()) {
            (Step::Retired, _) => Ok(()),
            (_, MACHINE) => Err((self.get("mcause", 0), self.get("mtval", 0))),
            _ => Err((self.get("scause", 0), self.get("stval", 0))),
        }
    }

    /// Runs a word with this value in `a1`, and gives `a0`.
    pub fn apply(&mut self, word: u32, value: u64) -> Result<u64, Trap> {
        self.set("XREG", A1, value);
        self.run(word).map(|()| self.get("XREG", A0))
    }

    /// `csrr a0, csr`.
    pub fn read(&mut self, csr: u32) -> Result<u64, Trap> {
        self.apply(csr << 20 | 0x2573, 0)
    }

    /// `csrw csr, a1`.
    pub fn write(&mut self, csr: u32, value: u64) {
        self.apply(csr << 20 | 0x5_9073, value).unwrap();
    }

    pub fn privilege(&self) -> u64 {
        self.get("privilege", 0)
    }

    /// Goes from machine mode to another, with these bits of `mstatus` set.
    pub fn enter(&mut self, privilege: u64, status: u64) {
        self.write(MSTATUS, status | privilege << 11);
        self.run(MRET).unwrap();
    }
}
