//! The registers of a core, by their names in the specification.

use std::ops::Range;

use nml_runtime::{Hart, Model};

use crate::e2k::Cpu;

/// The element of `R` that is `%g13`.
pub const THREAD_POINTER: u64 = 224 + 13;

fn position(name: &str) -> usize {
    Cpu::INFO.register(name).expect("the specification has it")
}

pub fn get(hart: &dyn Hart, name: &str, index: u64) -> u64 {
    let register = hart.register(position(name));
    register.expect("the model has it").get(index, 0)
}

pub fn set(hart: &mut dyn Hart, name: &str, index: u64, value: u64) {
    let register = hart.register_mut(position(name));
    register.expect("the model has it").set(index, 0, value);
}

/// Puts a value without tags in an element of `R`.
pub fn set_plain(hart: &mut dyn Hart, index: u64, value: u64) {
    set(hart, "R", index, value);
    set(hart, "TAGS", index, 0);
}

/// Zeroes all of an array.
pub fn clear(hart: &mut dyn Hart, name: &str) {
    for index in 0..=Cpu::INFO.registers[position(name)].last_index {
        set(hart, name, index, 0);
    }
}

/// Every element of every register but the core's identity.
pub fn save(hart: &dyn Hart) -> Vec<(&'static str, u64, u64)> {
    let copied = Cpu::INFO.registers.iter().filter(|it| it.name != "hart_id");
    let elements = copied.flat_map(|it| (0..=it.last_index).map(|index| (it.name, index)));
    (elements.map(|(name, index)| (name, index, get(hart, name, index)))).collect()
}

/// One of the two stacks that calls push to.
#[derive(Clone, Copy)]
pub struct Stack {
    base: &'static str,
    extent: &'static str,
}

impl Stack {
    pub const PROCEDURE: Self = Self {
        base: "psp_lo",
        extent: "psp_hi",
    };
    pub const CHAIN: Self = Self {
        base: "pcsp_lo",
        extent: "pcsp_hi",
    };

    /// The addresses that are in use.
    pub fn used(self, hart: &dyn Hart) -> Range<u64> {
        let base = get(hart, self.base, 0);
        base..base + u64::from(get(hart, self.extent, 0) as u32)
    }

    /// Moves it to a range of less than 4 GiB. As much stays in use as before.
    pub fn place(self, hart: &mut dyn Hart, range: Range<u64>) {
        let used = self.used(hart);
        set(hart, self.base, 0, range.start);
        let extent = (range.end - range.start) << 32 | (used.end - used.start);
        set(hart, self.extent, 0, extent);
    }
}

/// Tells a core where speculative loads can succeed.
pub fn set_ram(hart: &mut dyn Hart, ram: &Range<u64>) {
    set(hart, "ram_start", 0, ram.start);
    set(hart, "ram_end", 0, ram.end);
}
