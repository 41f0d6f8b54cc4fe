//! The interpreter on a small model whose instructions are several operations each.
//!
//! The handlers are compiled here, without optimisation, so this also runs them without tail calls.

use std::fmt;
use std::io;

use nml_asm::Program;
use nml_machine::{Console, Device, Machine, Outcome, Reply, System};
use nml_runtime::{
    Bus, ByteOrder, Configured, DecodeError, EncodeError, Encoding, Hooks, Info, Model, Operation,
    OperationVisitor, Planner, Progress, Register, Site, Stop, memory,
};

/// Four syllables of two bytes: a letter and its argument.
type Bundle = [[u8; 2]; 4];

/// Adds to the accumulator.
const ADD: u8 = b'+';
/// Stores the accumulator's low byte.
const STORE: u8 = b's';
/// Goes to an address once the bundle is done.
const JUMP: u8 = b'j';
const NOTHING: [u8; 2] = [b'.', 0];

const DEVICE: u64 = 0x1000;

#[derive(Clone, Debug, Default, PartialEq)]
struct Cpu {
    accumulator: u64,
    pc: u64,
    progress: Progress,
}

/// Aligned to more than a word, as an operation with a 128-bit field is.
#[derive(Clone, Copy)]
struct Add(u128);

impl Operation<Cpu> for Add {
    type Output = ();

    fn execute(&self, cpu: &mut Cpu, _: &mut impl Bus) -> Result<(), Stop<u8>> {
        cpu.accumulator += self.0 as u64;
        Ok(())
    }
}

/// Address 255 stands for the device.
#[derive(Clone, Copy)]
struct Store(u8);

impl Operation<Cpu> for Store {
    type Output = ();

    fn execute(&self, cpu: &mut Cpu, bus: &mut impl Bus) -> Result<(), Stop<u8>> {
        let address = if self.0 == 255 { DEVICE } else { self.0.into() };
        memory::store(cpu, bus, address, 1, cpu.accumulator)
    }
}

impl Hooks for Cpu {
    type Exception = u8;

    fn info(&self) -> &Info {
        Self::INFO
    }
}

impl Model for Cpu {
    type Instruction = u64;
    type Config = ();

    const INFO: &'static Info = &Info {
        name: "bundles",
        byte_order: ByteOrder::Little,
        instruction_order: ByteOrder::Little,
        address_bits: 16,
        elf_machine: None,
        shortest_instruction: 8,
        longest_instruction: 8,
        length_prefix: 0,
        registers: &[],
        settings: &[],
        layout: None,
        field_names: &[],
    };

    fn plan(bundle: &u64, site: Site, planner: &mut impl Planner<Self>) -> Result<(), Stop<u8>> {
        let mut next = site.address + 8;
        for &syllable in bundle.to_le_bytes().as_chunks().0 {
            match syllable {
                [ADD, amount] => planner.run(Add(amount.into()))?,
                [STORE, address] => planner.run(Store(address))?,
                [JUMP, address] => next = address.into(),
                NOTHING => {}
                [letter, _] => return Err(Stop::Exception(letter)),
            }
        }
        planner.go_to(next)
    }

    fn common_operations(visitor: &mut impl OperationVisitor<Self>) {
        visitor.run::<Add>();
        visitor.run::<Store>();
    }

    fn decode(_: &(), bytes: &[u8]) -> Result<(u64, usize), DecodeError> {
        let bytes = bytes.first_chunk().ok_or(DecodeError::Truncated)?;
        Ok((u64::from_le_bytes(*bytes), 8))
    }

    fn encode(_: &(), bundle: &u64) -> Result<Encoding, EncodeError> {
        Ok(Encoding::new(&bundle.to_le_bytes()))
    }

    fn write_syntax(bundle: &u64, _: Option<u64>, out: &mut impl fmt::Write) -> fmt::Result {
        write!(out, "{bundle:#x}")
    }

    fn zeroed(_: (), _: u64) -> Self {
        Self::default()
    }

    fn configure(_: &mut (), _: usize, _: u64) {}

    fn config(&self) -> &() {
        &()
    }

    fn pc(&self) -> u64 {
        self.pc
    }

    fn set_pc(&mut self, address: u64) {
        self.pc = address;
    }

    fn set_instruction(&mut self, _: u8, _: u64) {}

    fn progress(&self) -> &Progress {
        &self.progress
    }

    fn progress_mut(&mut self) -> &mut Progress {
        &mut self.progress
    }

    fn context(&self) -> u128 {
        0
    }

    fn translation_context(&self) -> u128 {
        0
    }

    fn register(&self, _: usize) -> Option<&dyn Register> {
        Some(&self.accumulator)
    }

    fn register_mut(&mut self, _: usize) -> Option<&mut dyn Register> {
        Some(&mut self.accumulator)
    }
}

/// Ends the run with the byte that is stored to it, and refuses a zero.
struct Finisher;

impl Device for Finisher {
    fn read(&mut self, _: u64, _: &mut [u8]) -> Reply {
        Reply::Refused
    }

    fn write(&mut self, _: u64, bytes: &[u8]) -> Reply {
        match bytes[0] {
            0 => Reply::Refused,
            code => Reply::Exit(code.into()),
        }
    }
}

/// The outcome, the accumulator and the instruction count.
fn run(bundles: &[Bundle], limit: u64) -> (Outcome, u64, u64) {
    let mut system = System::new(std::slice::from_ref(&(0..DEVICE))).unwrap();
    system.attach(DEVICE..DEVICE + 1, Box::new(Finisher));
    let program = Program::flat(bundles.as_flattened().as_flattened(), 0);
    let mut machine = Machine::new(&Configured::<Cpu>::default(), system, &program).unwrap();
    let (output, errors) = (&mut io::sink(), &mut io::sink());
    let input = &mut std::io::empty();
    let outcome = machine.run(
        Some(limit),
        &mut Console {
            input,
            output,
            errors,
        },
    );
    let hart = machine.hart();
    let accumulator = hart.register(0).unwrap().get(0, 0);
    (outcome.unwrap(), accumulator, hart.retired())
}

fn cause(outcome: Outcome) -> String {
    match outcome {
        Outcome::Stuck(stuck) => format!("{} at {}", stuck.cause, stuck.location.pc),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_limit_falls_between_bundles() {
    let program = [
        [[ADD, 1]; 4],
        [NOTHING; 4],
        [[ADD, 1], [JUMP, 0], [ADD, 1], NOTHING],
    ];
    for limit in (0..400).chain([1_000_000]) {
        let sum = limit / 3 * 6 + u64::min(limit % 3, 1) * 4;
        assert_eq!(run(&program, limit), (Outcome::Limit, sum, limit));
    }
}

#[test]
fn a_bundle_that_changes_code_finishes_first() {
    let program = [
        // The first store changes this bundle too late to matter, and the second the next in time.
        [[ADD, 5], [STORE, 7], [STORE, 9], [ADD, 1]],
        [[ADD, 100], NOTHING, NOTHING, [STORE, 255]],
    ];
    assert_eq!(run(&program, 10), (Outcome::Exited(11), 11, 2));
}

#[test]
fn a_device_ends_the_run_after_the_whole_bundle() {
    let program = [[[ADD, 7], [STORE, 255], [ADD, 1], [ADD, 1]], [[ADD, 1]; 4]];
    assert_eq!(run(&program, 1000), (Outcome::Exited(7), 9, 1));
}

#[test]
fn a_bundle_that_stops_keeps_its_earlier_operations() {
    let (outcome, accumulator, retired) =
        run(&[[NOTHING; 4], [[ADD, 2], [9, 0], NOTHING, [ADD, 1]]], 9);
    assert_eq!(cause(outcome), "unhandled exception: 9 at 8");
    assert_eq!((accumulator, retired), (2, 1));
}

#[test]
fn a_refused_access_faults() {
    let (outcome, ..) = run(&[[[STORE, 255]; 4]], 9);
    assert_eq!(cause(outcome), "no memory or device at 0x1000 at 0");
}
