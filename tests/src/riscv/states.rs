//! Random states of a hart in which instructions get far enough to be worth comparing.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Xlen;
use crate::differential::{Random, State};

const PAGE: u64 = 4096;
/// Two pages of code and then four of data. It starts a superpage of any size.
const CODE: u64 = 0x8000_0000;
const DATA: u64 = CODE + 2 * PAGE;
const END: u64 = DATA + 4 * PAGE;
/// One page table for each level, from the lowest up.
const TABLES: u64 = 0x9000_0000;

const USER: u64 = 0;
const SUPERVISOR: u64 = 1;
const MACHINE: u64 = 3;

/// Turns noise, in which nearly every step traps before it has fetched, into a state that software
/// could have set up. A few states stay as they are.
pub fn prepare(state: &mut State, random: &mut Random, xlen: Xlen) {
    if random.random_ratio(1, 16) {
        return;
    }
    state.memory.is_complete = random.random_ratio(2, 3);
    state.set("allow_misaligned", 0, random.random_range(0..2));
    choose_status(state, random);
    choose_addresses(state, random);
    protect_memory(state, random, xlen);
    match state.get("has_supervisor", 0) == 1 && random.random() {
        true => map_pages(state, random, xlen),
        false => state.set("satp", 0, 0),
    }
    let lines = match random.random_ratio(1, 8) {
        true => random.random::<u64>() & 0xaaa,
        false => 0,
    };
    state.set("mip", 0, lines);
    let roundings = if random.random_ratio(1, 8) { 8 } else { 5 };
    state.set("frm", 0, random.random_range(0..roundings));
}

/// Leaves the noise in most registers, but lets machine mode fetch and reach every CSR.
pub fn give_full_rights(state: &mut State, xlen: Xlen) {
    for setting in ["has_f", "has_user", "has_supervisor"] {
        state.set(setting, 0, 1);
    }
    state.set("privilege", 0, MACHINE);
    state.set("fs", 0, 1);
    state.set("mip", 0, 0);
    state.set("PC", 0, CODE);
    state.memory.is_complete = true;
    open_memory(state, 0, xlen);
}

/// Picks a mode and an `mstatus`, and makes the context registers agree with them.
fn choose_status(state: &mut State, random: &mut Random) {
    for (setting, needed) in [("has_d", "has_f"), ("has_supervisor", "has_user")] {
        state.set(setting, 0, state.get(setting, 0) & state.get(needed, 0));
    }
    let count = 1 + state.get("has_user", 0) + state.get("has_supervisor", 0);
    let modes = &[MACHINE, USER, SUPERVISOR][..count as usize];
    let [privilege, previous] = [(); 2].map(|()| *modes.choose(random).unwrap());
    let modifies_privilege = privilege == MACHINE && random.random_ratio(1, 3);
    let fs = *[0, 1, 1, 2, 2, 3, 3, 3].choose(random).unwrap();
    // The interrupt enables, SPP, SUM, MXR, TVM, TW and TSR.
    let free = random.random::<u64>() & 0x7c_01aa;
    let status = free | previous << 11 | fs << 13 | u64::from(modifies_privilege) << 17;
    let data_privilege = if modifies_privilege {
        previous
    } else {
        privilege
    };
    state.set("mstatus", 0, status);
    state.set("privilege", 0, privilege);
    state.set("data_privilege", 0, data_privilege);
    state.set("fs", 0, fs);
    state.set("sum", 0, status >> 18);
    state.set("mxr", 0, status >> 19);
}

/// Points the program counter at code, and many registers at data, often at the edge of a page.
fn choose_addresses(state: &mut State, random: &mut Random) {
    let offset = match random.random_ratio(1, 8) {
        true => PAGE - 2,
        false => random.random_range(0..PAGE),
    };
    let alignment = 4 >> state.get("has_c", 0);
    state.set("PC", 0, CODE + offset / alignment * alignment);
    state.set("XREG", 0, 0);
    let has_pointers = random.random_ratio(2, 3);
    for register in 1..32 {
        let pointer = match random.random_range(0..8) {
            0 => DATA + 2 * PAGE - random.random_range(0..8),
            _ => random.random_range(DATA + PAGE..END - PAGE) & !7,
        };
        if has_pointers && random.random_ratio(7, 8) {
            state.set("XREG", register, pointer);
        }
    }
}

/// Most often one entry opens all of memory, after a few that lie near the pages in use.
fn protect_memory(state: &mut State, random: &mut Random, xlen: Xlen) {
    let open = *[0, 0, 0, 0, 0, 1, 2, 3, 15, 16].choose(random).unwrap();
    for entry in 0..open {
        let start = *[CODE, CODE, TABLES].choose(random).unwrap();
        let address = (start + random.random_range(0..END - CODE)) >> 2;
        let size_bits = (1 << random.random_range(0..11)) - 1;
        state.set("pmpaddr", entry, address | size_bits);
        state.set("pmpcfg", entry, random.random::<u64>() & 0x9f);
    }
    if open < 16 {
        open_memory(state, open, xlen);
    }
}

fn open_memory(state: &mut State, entry: u128, xlen: Xlen) {
    let address_bits = (xlen as u32).min(54);
    state.set("pmpaddr", entry, (1 << address_bits) - 1);
    state.set("pmpcfg", entry, 0x1f);
}

/// Maps the pages in use to themselves, with entries that are now and then wrong in one bit.
fn map_pages(state: &mut State, random: &mut Random, xlen: Xlen) {
    let (levels, index_bits, mode) = match xlen {
        Xlen::Rv32 => (2, 10, 1 << 31),
        Xlen::Rv64 => (3, 9, 8 << 60),
    };
    let table = |level: u64| TABLES + level * PAGE;
    state.set("satp", 0, mode | (table(levels - 1) / PAGE));
    let is_user = [state.get("privilege", 0), state.get("data_privilege", 0)].contains(&USER);
    let leaf_level = random.random_range(0..levels);
    let size = xlen as u64 / 8;
    for page in CODE / PAGE..END / PAGE {
        for level in leaf_level..levels {
            let shift = level * index_bits;
            let mut entry = match level == leaf_level {
                true => page >> shift << shift << 10 | leaf_flags(random, is_user),
                false => (table(level - 1) / PAGE) << 10 | 1,
            };
            if random.random_ratio(1, 16) {
                let bits = if random.random() { 8 } else { xlen as u32 };
                entry ^= 1 << random.random_range(0..bits);
            }
            let address = table(level) + (page >> shift) % (1 << index_bits) * size;
            (state.memory).set(address, &entry.to_le_bytes()[..size as usize]);
        }
    }
}

/// Valid, readable, writable and executable, and most often accessed and dirty.
fn leaf_flags(random: &mut Random, is_user: bool) -> u64 {
    let accessed_dirty = *[3, 3, 3, 3, 3, 1, 1, 0].choose(random).unwrap();
    accessed_dirty << 6 | u64::from(is_user) << 4 | 0xf
}
