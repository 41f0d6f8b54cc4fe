//! Building small programs and running them.

use nml_asm::Program;
use nml_machine::{Console, Machine, Outcome, Platform, System};
use nml_riscv::RiscV;
use nml_riscv::rv64::{Config, Cpu, Instruction};
use nml_runtime::{Hart, Model};

use crate::instructions::*;

/// Where programs start.
pub const BASE: u64 = 0x8000_0000;
pub const PAGE: u64 = 0x1000;
pub const TOHOST: u64 = BASE + 8 * PAGE;
pub const FROMHOST: u64 = TOHOST + 8;

/// The bytes of instructions. Those of RV32 are a subset, apart from a few compressed ones.
pub fn encode(instructions: &[Instruction]) -> Vec<u8> {
    let encode = |instruction| Cpu::encode(&Config::default(), instruction).unwrap();
    (instructions.iter().map(encode))
        .flat_map(|encoding| encoding.as_bytes().to_vec())
        .collect()
}

pub fn word(instruction: Instruction) -> u32 {
    u32::from_le_bytes(encode(&[instruction]).try_into().unwrap())
}

/// A memory image from [`BASE`] up, with a place at which more is put.
#[derive(Clone, Default)]
pub struct Guest {
    pub image: Vec<u8>,
    offset: usize,
}

impl Guest {
    pub fn here(&self) -> u64 {
        BASE + self.offset as u64
    }

    pub fn at(&mut self, address: u64) -> &mut Self {
        self.offset = (address - BASE) as usize;
        self
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let end = self.offset + bytes.len();
        self.image.resize(self.image.len().max(end), 0);
        self.image[self.offset..end].copy_from_slice(bytes);
        self.offset = end;
        self
    }

    pub fn code(&mut self, instructions: &[Instruction]) -> &mut Self {
        self.bytes(&encode(instructions))
    }

    /// Loads a register with 32 bits, which RV64 sign-extends.
    pub fn constant(&mut self, register: u8, value: u32) -> &mut Self {
        let (upper, lower) = split(value);
        self.code(&[lui(register, upper), addi(register, register, lower)])
    }

    pub fn address(&mut self, register: u8, address: u64) -> &mut Self {
        let (upper, lower) = split(address.wrapping_sub(self.here()) as u32);
        self.code(&[auipc(register, upper), addi(register, register, lower)])
    }

    /// The distance from the next instruction to an address.
    pub fn distance(&self, address: u64) -> i32 {
        address.wrapping_sub(self.here()) as i32
    }

    /// Counts a register down, and goes back to `start` until it is zero.
    pub fn repeat(&mut self, counter: u8, start: u64) -> &mut Self {
        self.code(&[addi(counter, counter, -1)]);
        self.code(&[bne(counter, ZERO, self.distance(start))])
    }

    /// Exits with the code in `a0`, storing the request as RV32 has to.
    pub fn exit(&mut self) -> &mut Self {
        self.code(&[slli(A0, A0, 1), addi(A0, A0, 1)]);
        self.address(T6, TOHOST);
        self.code(&[sw(A0, T6, 0), sw(ZERO, T6, 4), jal(ZERO, 0)])
    }

    pub fn machine(&self, isa: &str) -> Machine {
        let processor = RiscV.processor(isa).unwrap().unwrap();
        let mut program = Program::flat(&self.image, BASE);
        program.symbols = vec![("tohost", TOHOST), ("fromhost", FROMHOST)];
        Machine::new(&*processor, System::new(&[RiscV.ram()]).unwrap(), &program).unwrap()
    }

    pub fn outcome(&self, isa: &str) -> Outcome {
        run(&mut self.machine(isa), None).outcome
    }
}

/// The immediates of a `lui` or `auipc` and of the `addi` after it.
fn split(value: u32) -> (u32, i32) {
    (value.wrapping_add(0x800) >> 12, (value << 20) as i32 >> 20)
}

pub struct Run {
    pub outcome: Outcome,
    pub output: String,
    pub errors: String,
}

pub fn run(machine: &mut Machine, limit: Option<u64>) -> Run {
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let mut console = Console {
        input: &mut std::io::empty(),
        output: &mut output,
        errors: &mut errors,
    };
    Run {
        outcome: machine.run(limit, &mut console).unwrap(),
        output: String::from_utf8(output).unwrap(),
        errors: String::from_utf8(errors).unwrap(),
    }
}

/// An integer register.
pub fn x(hart: &dyn Hart, index: u8) -> u64 {
    let registers = hart.register(Cpu::INFO.register("XREG").unwrap()).unwrap();
    registers.get(index.into(), 0)
}
