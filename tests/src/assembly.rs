//! Assembling and disassembling for any platform, and random text for any grammar.

use nml_asm::{Assembler, Diagnostic, Disassembler, Executable, Listing};
use nml_machine::{Platform, Processor};
use nml_runtime::grammar::{Grammar, Pattern, Token};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

/// A processor with the platform that it belongs to.
pub struct Target<'a> {
    platform: &'a dyn Platform,
    /// The instruction set.
    pub isa: Box<dyn Processor>,
}

impl<'a> Target<'a> {
    /// The processor that an `--isa` value names.
    pub fn new(platform: &'a dyn Platform, isa: &str) -> Self {
        let isa = platform
            .processor(isa)
            .expect("the platform has it")
            .unwrap();
        Self { platform, isa }
    }

    /// An assembler with the platform's conventions.
    pub fn assembler(&self) -> Assembler<'_> {
        Assembler::new(&*self.isa, self.platform.dialect(&*self.isa))
    }

    /// Assembles a text as the file `test.s`.
    pub fn assemble(&self, text: &str) -> Result<Executable, Vec<Diagnostic>> {
        self.assembler().assemble("test.s", text)
    }

    /// Assembles a text that has no errors.
    #[track_caller]
    pub fn build(&self, text: &str) -> Executable {
        self.assemble(text).unwrap_or_else(|errors| {
            panic!(
                "{}",
                Vec::from_iter(errors.iter().map(Diagnostic::to_string)).join("\n")
            )
        })
    }

    /// Each error of a text as `line:column message`.
    pub fn errors(&self, text: &str) -> Vec<String> {
        let errors = self.assemble(text).err().unwrap_or_default().into_iter();
        errors
            .map(|it| format!("{}:{} {}", it.place.line, it.place.column, it.message))
            .collect()
    }

    /// The text of each instruction in some bytes.
    pub fn disassemble(&self, bytes: &[u8], address: u64, uses_aliases: bool) -> Vec<String> {
        let (isa, mut listing) = (&*self.isa, Vec::new());
        let disassembler = Disassembler { isa, uses_aliases };
        disassembler
            .write(&Listing::flat(bytes, address), &mut listing)
            .unwrap();
        let listing = String::from_utf8(listing).unwrap();
        listing
            .lines()
            .filter_map(|line| Some(line.rsplit_once('\t')?.1.into()))
            .collect()
    }
}

/// The patterns that a statement can have.
pub fn statement_patterns(grammar: &Grammar) -> impl Iterator<Item = Pattern> {
    grammar
        .roots
        .iter()
        .flat_map(|&root| grammar.rules[root])
        .copied()
}

/// Text of the shape of a pattern, whose values need not be valid. Small numbers, numbers near powers
/// of two and repeated names come up often, since those are what special encodings are for.
pub fn random_text(grammar: &Grammar, pattern: Pattern, random: &mut ChaCha8Rng) -> String {
    let (mut text, mut latest) = (String::new(), None);
    for token in pattern {
        text += &match *token {
            Token::Text(text) => text.into(),
            Token::Number | Token::Digits(10) => random_number(random).to_string(),
            Token::Digits(2) => format!("{:b}", random_number(random)),
            Token::Digits(_) => format!("{:x}", random_number(random)),
            Token::Target | Token::Label => {
                format!(".{:+}", (random_number(random) as i32 / 2) & !1)
            }
            Token::Operand(rule) => {
                random_text(grammar, grammar.rules[rule].choose(random).unwrap(), random)
            }
            Token::Keywords(words) => Vec::from_iter(
                words
                    .iter()
                    .map(|word| format!("{word} = {}", random.random_range(0..2))),
            )
            .join(", "),
            Token::Name(table) => {
                let members = grammar.tables[table].members;
                let wanted = match random.random_range(0..6) {
                    0 | 1 => latest,
                    2 => Some(random.random_range(0..3)),
                    3 => Some(random.random_range(8..16)),
                    _ => None,
                };
                let fitting = Vec::from_iter(members.iter().filter(|it| Some(it.1) == wanted));
                let (name, value) = fitting
                    .choose(random)
                    .copied()
                    .or(members.choose(random))
                    .unwrap();
                latest = Some(*value);
                (*name).into()
            }
        };
    }
    text
}

fn random_number(random: &mut ChaCha8Rng) -> i64 {
    let bits = match random.random_range(0..8) {
        0..4 => random.random_range(1..7),
        4..7 => random.random_range(1..22),
        _ => random.random_range(1..=64),
    };
    let number = match random.random_range(0..4) {
        0 => (1_i64 << (bits - 1)).wrapping_add(random.random_range(-2..2)),
        _ => (random.random::<u64>() >> (64 - bits)).cast_signed(),
    };
    let number = number << [0, 0, 0, 2, 3, 4, 12].choose(random).unwrap();
    if random.random_ratio(1, 3) {
        number.wrapping_neg()
    } else {
        number
    }
}
