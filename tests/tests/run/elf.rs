//! ELF files, whole and damaged.

use nml_asm::Program;
use nml_machine::{Machine, Outcome, Platform, System};
use nml_riscv::RiscV;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::guest::{BASE, Guest, TOHOST, run};
use crate::instructions::*;

/// Where some fields lie in the result of [`elf`].
pub const TYPE: usize = 16;
pub const MACHINE: usize = 18;
pub const SEGMENT_ADDRESS: usize = 64;
pub const SEGMENT_SIZE: usize = 72;

/// An RV32 executable with one segment and the symbol `tohost`.
pub fn elf(guest: &Guest) -> Vec<u8> {
    const NAMES: &[u8] = b"\0tohost\0";
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let halves = |low: u32, high: u32| low | high << 16;
    let (base, size) = (BASE as u32, guest.image.len() as u32);
    let (segments, image) = (52, 84);
    let symbols = image + size;
    let names = symbols + 32;
    let sections = names + NAMES.len() as u32;
    let parts: [Vec<u8>; _] = [
        b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".into(),
        words(&[halves(2, 243), 1, base, segments, sections, 0]),
        words(&[halves(52, 32), halves(1, 40), halves(3, 2)]),
        words(&[1, image, base, base, size, size, 7, 4]),
        guest.image.clone(),
        words(&[0, 0, 0, 0, 1, TOHOST as u32, 8, halves(0x11, 0xfff1)]),
        NAMES.into(),
        words(&[0; 10]),
        words(&[0, 2, 0, 0, symbols, 32, 2, 1, 4, 16]),
        words(&[0, 3, 0, 0, names, NAMES.len() as u32, 0, 0, 1, 0]),
    ];
    parts.concat()
}

pub fn exiting_with(code: u32) -> Vec<u8> {
    elf(Guest::default().constant(A0, code).exit())
}

fn outcome(file: &[u8]) -> Result<Outcome, String> {
    let program = Program::from_elf(file).map_err(|error| error.to_string())?;
    let processor = RiscV.processor_for(program.architecture.unwrap());
    let system = System::new(&[RiscV.ram()]).unwrap();
    let mut machine = Machine::new(&*processor.ok_or("foreign")?, system, &program)
        .map_err(|error| error.to_string())?;
    Ok(run(&mut machine, Some(10_000)).outcome)
}

#[test]
fn every_truncation_is_an_error() {
    let file = exiting_with(5);
    assert_eq!(outcome(&file), Ok(Outcome::Exited(5)));
    for length in 0..file.len() {
        let error = outcome(&file[..length]).unwrap_err();
        assert!(error.contains("damaged or cut short"), "{length}: {error}");
    }
}

#[test]
fn no_damage_causes_a_panic_or_a_hang() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let original = exiting_with(5);
    let (mut refused, mut ran) = (0, 0);
    for _ in 0..2000 {
        let mut file = original.clone();
        for _ in 0..random.random_range(1..4) {
            let start = random.random_range(0..file.len() - 4);
            let length = random.random_range(1..=4);
            let byte = [0, 2, 0x7f, 0xff, random.random()][random.random_range(0..5)];
            file[start..start + length].fill(byte);
        }
        match outcome(&file) {
            Ok(_) => ran += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 200 && ran > 200, "{refused} refused, {ran} ran");
}
