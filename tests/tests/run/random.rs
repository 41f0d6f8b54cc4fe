//! The interpreter against single steps on a bus with no caches, on random programs that trap,
//! take interrupts, change their own code and have their pages mapped anew.

use std::collections::BTreeSet;

use nml_machine::{Machine, Outcome, Platform};
use nml_riscv::RiscV;
use nml_runtime::{AccessKind, Bus, BusError, Hart, Info, Isa, Step};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::guest::{BASE, Guest, PAGE, encode, run};
use crate::instructions::*;

const PROGRAMS: u64 = 60;
const INSTRUCTIONS: u64 = 10_000;

const USER: u32 = 0;
const HANDLER: u64 = BASE + 0x200;
/// Four pages of code and data. With paging they lie at the same addresses, but on other frames.
const WINDOW: u64 = BASE + 4 * PAGE;
const WINDOW_PAGES: u64 = 4;
/// The page tables lie where no random store is likely to reach, since it would have no fence.
const TABLES: u64 = BASE + 0x95 * PAGE;
const LEAVES: u64 = TABLES + 2 * PAGE;

/// Random instructions compute in these, and never change the pointers into the window.
const SCRATCH: [u8; 7] = [ZERO, RA, S0, S1, A0, A1, 12];
const POINTERS: [u8; 4] = [18, 19, 20, 21];

/// Memory with no TLB and no idea of code.
struct Reference {
    ram: Vec<u8>,
    reservation: Option<u64>,
}

impl Reference {
    fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], BusError> {
        let rest = self.ram.get_mut(address.wrapping_sub(BASE) as usize..);
        (rest.and_then(|rest| rest.get_mut(..size))).ok_or(BusError::Unmapped)
    }
}

impl Bus for Reference {
    fn read(&mut self, kind: AccessKind, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        bytes.copy_from_slice(self.bytes(address, bytes.len())?);
        if kind == AccessKind::Reserve {
            self.reservation = Some(address);
        }
        Ok(())
    }

    fn write(&mut self, kind: AccessKind, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        let is_refused =
            kind == AccessKind::Conditional && self.reservation.take() != Some(address);
        let target = self.bytes(address, bytes.len())?;
        if is_refused {
            return Err(BusError::NotReserved);
        }
        target.copy_from_slice(bytes);
        Ok(())
    }

    fn cancel_reservation(&mut self) {
        self.reservation = None;
    }
}

struct Generator<'a> {
    random: ChaCha8Rng,
    isa: &'a dyn Isa,
    guest: Guest,
}

impl Generator<'_> {
    fn is_rv64(&self) -> bool {
        self.isa.info().address_bits == 64
    }

    fn entry_size(&self) -> u64 {
        u64::from(self.isa.info().address_bits) / 8
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn program(mut self) -> Guest {
        let privilege = self.pick(&[USER, 1, 3]);
        self.start_up(privilege);
        self.handler();
        self.page_tables(privilege);
        self.guest.at(WINDOW);
        while self.guest.here() < WINDOW + WINDOW_PAGES * PAGE {
            let bytes = self.instruction();
            self.guest.bytes(&bytes);
        }
        self.guest
    }

    /// Turns on floats, paging and an interrupt, and enters the window in some mode.
    fn start_up(&mut self, privilege: u32) {
        for pointer in POINTERS {
            let offset = self.random.random_range(0..WINDOW_PAGES * PAGE / 8) * 8;
            self.guest.address(pointer, WINDOW + offset);
        }
        let mode_bit = self.entry_size() as u8 * 8 - 1;
        // Sometimes the second page of the window has two protection entries, and so no TLB entry.
        let boundary = WINDOW + self.pick(&[0, 0, 0, PAGE + 0x800]);
        let guest = &mut self.guest;
        guest.constant(T0, (boundary >> 2) as u32);
        guest.code(&[csrw(PMPADDR0, T0), addi(T0, ZERO, -1), csrw(PMPADDR1, T0)]);
        guest.code(&[csrw(MCOUNTEREN, T0), csrw(SCOUNTEREN, T0), csrw(MIE, T0)]);
        guest.constant(T0, 0x0f0f).code(&[csrw(PMPCFG0, T0)]);
        guest.address(T0, HANDLER).code(&[csrw(MTVEC, T0)]);
        guest.address(T0, WINDOW).code(&[csrw(MEPC, T0)]);
        guest.constant(T0, (TABLES / PAGE) as u32);
        guest.code(&[addi(T1, ZERO, 1), slli(T1, T1, mode_bit), add(T0, T0, T1)]);
        guest.code(&[csrw(SATP, T0)]);
        guest.constant(T0, 1 << 13 | privilege << 11 | 1 << 7);
        guest.code(&[csrw(MSTATUS, T0), mret()]);
    }

    /// Swaps the frames of two pages now and then, and goes on elsewhere in the window.
    fn handler(&mut self) {
        let size = self.entry_size() as i32;
        let guest = self.guest.at(HANDLER);
        guest.code(&[csrw(MIP, ZERO), addi(T3, T3, 1), andi(T5, T3, 7)]);
        guest.address(T6, LEAVES + (WINDOW - BASE) / PAGE * size as u64);
        guest.code(&[bne(T5, ZERO, 24), lw(T4, T6, 0), lw(T5, T6, size)]);
        guest.code(&[sw(T5, T6, 0), sw(T4, T6, size), sfence_vma()]);
        guest.code(&[csrr(T5, MEPC), andi(T4, T3, 0xfe), add(T5, T5, T4)]);
        guest.constant(T6, (WINDOW_PAGES * PAGE - 1) as u32);
        guest.code(&[and(T5, T5, T6)]).address(T6, WINDOW);
        guest.code(&[add(T5, T5, T6), csrw(MEPC, T5), mret()]);
    }

    fn page_tables(&mut self, privilege: u32) {
        let size = self.entry_size();
        let mut entries = match self.is_rv64() {
            true => vec![
                (TABLES + (BASE >> 30) * size, (TABLES + PAGE) >> 2 | 1),
                (TABLES + PAGE, LEAVES >> 2 | 1),
            ],
            false => vec![(TABLES + (BASE >> 22) * size, LEAVES >> 2 | 1)],
        };
        let user = if privilege == USER { 0x10 } else { 0 };
        for page in 0..WINDOW_PAGES {
            let frame = WINDOW + self.random.random_range(0..WINDOW_PAGES) * PAGE;
            // Most pages allow all. Others are untouched, read-only, not executable or the user's.
            let unusual = self.pick(&[0x0f, 0x4b, 0xc7, 0xdf]);
            let flags = self.pick(&[0xcf, 0xcf, 0xcf, unusual]) | user;
            let index = (WINDOW - BASE) / PAGE + page;
            entries.push((LEAVES + index * size, frame >> 2 | flags));
        }
        for (address, entry) in entries {
            let bytes = entry.to_le_bytes();
            self.guest.at(address).bytes(&bytes[..size as usize]);
        }
    }

    fn instruction(&mut self) -> Vec<u8> {
        let [rd, a, b] = [(); 3].map(|()| self.pick(&SCRATCH));
        let pointer = self.pick(&POINTERS);
        let offset = self.random.random_range(-512..512) * self.pick(&[4, 4, 4, 4, 4, 1]);
        let distance = self.random.random_range(-6..30) * 2;
        let csr = self.pick(&[FFLAGS, FRM, SSTATUS, MIP, MINSTRET, INSTRET]);
        encode(&[match self.random.random_range(0..100) {
            0..30 => addi(rd, a, offset),
            30..36 => lw(rd, pointer, offset),
            36..39 => lhu(rd, pointer, offset),
            39..42 => sw(a, pointer, offset),
            42..44 => sh(a, pointer, offset),
            44..49 => bne(a, b, distance),
            49..54 => beq(a, b, distance),
            54..56 => jal(rd, distance * 50),
            56..58 => jalr(rd, pointer, offset),
            58 => ret(),
            59 => csrr(rd, csr),
            60 => csrw(csr, a),
            61 => lr_w(rd, pointer),
            62 => sc_w(rd, a, pointer),
            63 => amoadd_w(rd, a, pointer),
            64 => auipc(rd, 0),
            65..75 => return self.any_valid(2, |bits| bits & 0x03fd),
            _ => {
                let registers = u32::from(rd) << 7 | u32::from(a) << 15 | u32::from(b) << 20;
                let opcode = self.pick(&[0x13, 0x1b, 0x33, 0x33, 0x3b, 0x37, 0x43, 0x53]);
                return self.any_valid(4, |bits| bits & 0xfe00_7000 | registers | opcode);
            }
        }])
    }

    /// Random bits, shaped by `adjust`, that are an instruction or else few enough to be illegal.
    fn any_valid(&mut self, length: usize, adjust: impl Fn(u32) -> u32) -> Vec<u8> {
        let mut bytes = Vec::new();
        for _ in 0..200 {
            bytes = adjust(self.random.random()).to_le_bytes()[..length].to_vec();
            if self.isa.disassemble(&bytes, 0, &mut String::new()).is_ok() {
                break;
            }
        }
        bytes
    }
}

fn state(hart: &dyn Hart, info: &Info) -> Vec<(&'static str, u64, u64)> {
    let mut state = vec![("pc", 0, hart.pc()), ("retired", 0, hart.retired())];
    for (position, register) in info.registers.iter().enumerate() {
        let values = hart.register(position).unwrap();
        let indices = 0..=register.last_index;
        state.extend(indices.map(|index| (register.name, index, values.get(index, 0))));
    }
    state
}

/// Gives the kinds of trap that the program took.
fn compare(base: &str, seed: u64) -> BTreeSet<String> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut processor = RiscV.processor(base).unwrap().unwrap();
    let info = processor.info();
    for setting in ["allow_misaligned", "update_accessed_dirty"] {
        processor.configure(info.setting(setting).unwrap(), random.random_range(0..2));
    }
    let generator = Generator {
        random: random.clone(),
        isa: &*processor,
        guest: Guest::default(),
    };
    let mut ram = generator.program().image;
    ram.resize(ram.len().next_multiple_of(PAGE as usize), 0);
    let size = ram.len() as u64;
    let system = nml_machine::System::new(std::slice::from_ref(&(BASE..BASE + size))).unwrap();
    let program = nml_asm::Program::flat(&ram, BASE);
    let mut machine = Machine::new(&*processor, system, &program).unwrap();
    let mut bus = Reference {
        ram,
        reservation: None,
    };
    let mut hart = processor.hart(0, BASE, &mut bus).unwrap();

    let mut traps = BTreeSet::new();
    while hart.retired() < INSTRUCTIONS {
        let stride = *[3, 3, 40, 40, 200, 600].choose(&mut random).unwrap();
        let limit = hart.retired() + random.random_range(1..stride);
        let outcome = run(&mut machine, Some(limit)).outcome;
        assert_eq!(outcome, Outcome::Limit, "seed {seed}");
        while hart.retired() < limit {
            if let Step::Trapped(text) = hart.step(&mut bus).unwrap() {
                traps.extend(text.split(" (").next().map(String::from));
            }
        }
        let pairs = std::iter::zip(state(machine.hart(), info), state(&*hart, info));
        for (ours, expected) in pairs {
            assert_eq!(ours, expected, "seed {seed} after {limit} instructions");
        }
        let is_same = machine.system().peek(BASE, size) == Some(&bus.ram);
        assert!(is_same, "seed {seed}: memory differs after {limit}");
        // Random code soon ends up in a small loop.
        if hart.pc() >= WINDOW && random.random() {
            let pc = WINDOW + random.random_range(0..WINDOW_PAGES * PAGE / 2) * 2;
            hart.set_pc(pc);
            machine.hart_mut().set_pc(pc);
        }
    }
    traps
}

fn check(base: &str) {
    let traps: BTreeSet<_> = (0..PROGRAMS).flat_map(|seed| compare(base, seed)).collect();
    for expected in [
        "illegal instruction",
        "instruction access fault",
        "instruction page fault",
        "load address misaligned",
        "load page fault",
        "store page fault",
        "supervisor software interrupt",
    ] {
        assert!(traps.contains(expected), "no {expected} in {traps:?}");
    }
}

#[test]
fn rv32() {
    check("rv32gc");
}

#[test]
fn rv64() {
    check("rv64gc");
}
