//! The conventions of RISC-V assembly, as GNU as has them.

use nml_asm::{Dialect, Input, Relocation, Switch};
use nml_runtime::Isa;

/// `e_flags` for code that may have compressed instructions.
const FLAG_COMPRESSED: u32 = 1;
/// `e_flags` for passing singles, and doubles too, in floating-point registers.
const FLAG_SINGLE_ABI: u32 = 2;
const FLAG_DOUBLE_ABI: u32 = 4;

const NOP: [u8; 4] = [0x13, 0, 0, 0];
const COMPRESSED_NOP: [u8; 2] = [1, 0];

const USE_RELATIVE: &str = "use `la`, or compile with `-mcmodel=medany`";

#[rustfmt::skip]
const RELOCATIONS: &[Relocation] = &[
    Relocation { name: "hi", input: Input::Absolute, apply: high_part, advice: Some(USE_RELATIVE) },
    Relocation { name: "lo", input: Input::Absolute, apply: low_part, advice: None },
    Relocation { name: "pcrel_hi", input: Input::Relative, apply: high_part, advice: None },
    Relocation { name: "pcrel_lo", input: Input::Partner, apply: low_part, advice: None },
];

const SWITCHES: &[Switch] = &[
    option("rvc", Some(("has_c", 1))),
    option("norvc", Some(("has_c", 0))),
    // These are for a linker, and there is none.
    option("pic", None),
    option("nopic", None),
    option("relax", None),
    option("norelax", None),
];

const fn option(word: &'static str, setting: Option<(&'static str, u64)>) -> Switch {
    Switch {
        directive: ".option",
        word,
        setting,
        needed_by: &[],
    }
}

pub fn dialect(isa: &dyn Isa, base: u64) -> Dialect {
    let has = |name| {
        isa.info()
            .setting(name)
            .is_some_and(|it| isa.setting(it) != 0)
    };
    let float_abi = match (has("has_d"), has("has_f")) {
        (true, _) => FLAG_DOUBLE_ABI,
        (_, true) => FLAG_SINGLE_ABI,
        _ => 0,
    };
    Dialect {
        align_counts_bytes: false,
        relocations: RELOCATIONS,
        switches: SWITCHES,
        remarks: &[".attribute"],
        fill_code,
        base,
        page_size: 4096,
        elf_flags: float_abi | if has("has_c") { FLAG_COMPRESSED } else { 0 },
        ..Dialect::default()
    }
}

/// What `lui` or `auipc` loads, so that adding the low part gives the value.
fn high_part(value: i64, address_bits: u32) -> Option<i64> {
    let rounded = value.wrapping_add(0x800);
    let is_reached = address_bits == 32 || i32::try_from(rounded).is_ok();
    is_reached.then_some(rounded >> 12 & 0xf_ffff)
}

fn low_part(value: i64, _address_bits: u32) -> Option<i64> {
    Some(value << 52 >> 52)
}

/// The gap ends on a boundary, so whatever is not a whole `nop` comes first.
fn fill_code(gap: &mut [u8]) {
    let (rest, words) = gap.as_rchunks_mut();
    words.fill(NOP);
    if let Some(half) = rest.last_chunk_mut() {
        *half = COMPRESSED_NOP;
    }
}
