//! The RISC-V decoder and printer against GNU objdump. Every difference has to fall in a named class.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use nml_riscv::{rv32, rv64};
use nml_runtime::{Model, Syntax};
use nml_tests::process::stdout_of;
use nml_tests::riscv::{Xlen, bytes, field, is_compressed, words};

const WIDE_SHIFT: &str = "accepts an RV32 shift of 32 or more";
const SPARE_FENCE_BITS: &str = "refuses a fence with spare bits set";
const UNIMP: &str = "calls a word that always traps unimp";

/// What each side makes of a word. `None` is a refusal.
#[derive(Debug)]
struct Reading {
    word: u32,
    ours: Option<String>,
    theirs: Option<String>,
}

impl Reading {
    /// Why the two sides differ, if that is known.
    fn class(&self, xlen: Xlen) -> Option<&'static str> {
        match (&self.ours, &self.theirs) {
            (None, Some(theirs)) => self.class_of_extra(theirs, xlen),
            (Some(ours), None) => self.class_of_refused(ours),
            (Some(ours), Some(theirs)) => self.class_of_text(ours, theirs),
            (None, None) => None,
        }
    }

    fn class_of_extra(&self, theirs: &str, xlen: Xlen) -> Option<&'static str> {
        let word = self.word;
        let is_rv32 = xlen == Xlen::Rv32;
        Some(match mnemonic(theirs) {
            name if name.starts_with('f') && matches!(field(word, 14, 12), 5 | 6) => {
                "accepts a reserved rounding mode"
            }
            "slli" | "srli" | "srai" if is_rv32 && field(word, 25, 25) == 1 => WIDE_SHIFT,
            "c.slli" | "c.srli" | "c.srai" if is_rv32 && field(word, 12, 12) == 1 => WIDE_SHIFT,
            "c.addi16sp" if word == 0x6101 => "accepts c.addi16sp with the reserved immediate 0",
            "dret" | "hret" | "uret" | "sfence.vm" => "accepts a debug or withdrawn instruction",
            _ => return None,
        })
    }

    fn class_of_refused(&self, ours: &str) -> Option<&'static str> {
        let (bits, class) = match mnemonic(ours) {
            "fence" => (0xf00f_8f80, SPARE_FENCE_BITS),
            "fence.tso" => (0x000f_8f80, SPARE_FENCE_BITS),
            "fence.i" => (0xffff_8f80, SPARE_FENCE_BITS),
            "fcvt.d.s" | "fcvt.d.w" | "fcvt.d.wu" => {
                (0x7000, "refuses an exact conversion that does not say rne")
            }
            _ => return None,
        };
        (self.word & bits != 0).then_some(class)
    }

    fn class_of_text(&self, ours: &str, theirs: &str) -> Option<&'static str> {
        if self.word == 0xc000_1073 && theirs == "unimp" {
            return Some(UNIMP);
        }
        if ours.replace("medelegh", "0x312") == theirs {
            return Some("has no name for medelegh");
        }
        let number = format!("{:#x}", field(self.word, 31, 20));
        let mut operands: Vec<_> = theirs.split(", ").collect();
        *operands.get_mut(1)? = &number;
        (theirs.starts_with("csrr") && operands.join(", ") == ours)
            .then_some("names a CSR that the model lacks")
    }
}

fn mnemonic(text: &str) -> &str {
    text.split(' ').next().unwrap_or(text)
}

/// Whether objdump takes a word to start an instruction of more than 32 bits.
fn starts_longer_instruction(word: u32) -> bool {
    field(word, 4, 0) == 0x1f
}

/// The text of each line, in our spacing and without comments.
fn objdump(image: &[u8], xlen: Xlen) -> Vec<Option<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, image).unwrap();
    let listing = stdout_of(
        Command::new("riscv64-unknown-elf-objdump")
            .args(["-D", "-z", "-b", "binary", "-M", "no-aliases"])
            .args(["--no-show-raw-insn", "-m"])
            .arg(format!("riscv:rv{}", xlen as u32))
            .arg(file.path()),
    );
    let text = |line: &str| {
        let text = line.split_once(" #").map_or(line, |(text, _)| text).trim();
        (!text.starts_with('.')).then(|| text.replace('\t', " ").replace(',', ", "))
    };
    let listing = listing.unwrap_or_else(|error| panic!("{error}"));
    let lines = listing.lines().filter_map(|line| line.split_once(":\t"));
    lines.map(|(_, line)| text(line)).collect()
}

fn readings<M: Model>() -> Vec<Reading> {
    let mut words = words::sample();
    words.retain(|&word| !starts_longer_instruction(word));
    let image: Vec<u8> = words.iter().copied().flat_map(bytes).collect();
    let theirs = objdump(&image, Xlen::of::<M>());
    assert_eq!(theirs.len(), words.len(), "objdump gives a line a word");
    let (config, mut address) = (M::Config::default(), 0);
    let reading = |(word, theirs)| {
        let decoded = M::decode(&config, &bytes(word)).ok();
        let ours = decoded.map(|(ref instruction, _)| {
            Syntax::<M> {
                instruction,
                address,
            }
            .to_string()
        });
        address += if is_compressed(word) { 2 } else { 4 };
        Reading { word, ours, theirs }
    };
    words.into_iter().zip(theirs).map(reading).collect()
}

fn check<M: Model>() {
    let (xlen, readings) = (Xlen::of::<M>(), readings::<M>());
    let mut counts = BTreeMap::<_, usize>::new();
    // One example for each pair of mnemonics keeps a failure short.
    let mut unexplained = BTreeMap::new();
    for reading in readings.iter().filter(|it| it.ours != it.theirs) {
        let names = [&reading.ours, &reading.theirs].map(|it| it.as_deref().map(mnemonic));
        match reading.class(xlen) {
            Some(class) => *counts.entry(class).or_default() += 1,
            None => _ = unexplained.insert(names, format!("{reading:x?}")),
        }
    }
    let mut report = format!("{xlen:?}: of {} words, objdump", readings.len());
    for (class, count) in counts {
        report += &format!("\n{count:8} {class}");
    }
    println!("{report}");
    let unexplained: Vec<_> = unexplained.into_values().collect();
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
}

#[test]
fn rv32() {
    check::<rv32::Cpu>();
}

#[test]
fn rv64() {
    check::<rv64::Cpu>();
}
