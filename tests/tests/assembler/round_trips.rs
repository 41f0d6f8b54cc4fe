//! Random text becomes bytes whose disassembly becomes the same text again.

use nml_riscv::RiscV;
use nml_tests::assembly::{Target, random_text, statement_patterns};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{language, rv64, wide};

/// Tries `texts`, of which at least `least` have to be accepted.
fn check(target: &Target, texts: impl Iterator<Item = String>, least: usize) {
    let (assembler, mut accepted) = (target.assembler(), 0);
    for text in texts {
        let Ok(first) = assembler.assemble("test.s", &*text) else {
            continue;
        };
        accepted += 1;
        let bytes = first.to_raw();
        let printed = target.disassemble(&bytes, first.entry, false);
        let again = assembler.assemble("test.s", printed.join("\n"));
        let again = again.unwrap_or_else(|errors| panic!("`{text}` is {printed:?}: {}", errors[0]));
        // A line by itself may be compressed where a pseudo-instruction is not.
        if printed.len() == 1 && again.to_raw().len() == bytes.len() {
            assert_eq!(
                target.disassemble(&again.to_raw(), first.entry, false),
                printed,
                "{text}"
            );
        }
        let aliases = target.disassemble(&bytes, first.entry, true);
        assert!(
            assembler.assemble("test.s", aliases.join("\n")).is_ok(),
            "`{text}` is {aliases:?}"
        );
    }
    assert!(accepted >= least, "only {accepted} were accepted");
}

fn statements<'a>(target: &'a Target, each: usize) -> impl Iterator<Item = String> + 'a {
    let (grammar, mut random) = (target.isa.grammar(), ChaCha8Rng::seed_from_u64(0));
    let patterns = statement_patterns(grammar).flat_map(move |it| std::iter::repeat_n(it, each));
    patterns.map(move |pattern| random_text(grammar, pattern, &mut random))
}

#[test]
fn risc_v() {
    for isa in ["rv32gc", "rv64gc"] {
        let target = Target::new(&RiscV, isa);
        check(&target, statements(&target, 12), 3000);
    }
}

/// Without compression a text has one encoding, so here the bytes come back too.
#[test]
fn risc_v_words() {
    let (target, mut random) = (Target::new(&RiscV, "rv64g"), ChaCha8Rng::seed_from_u64(0));
    let mut words = Vec::from_iter((0..100_000).map(|_| random.random::<u32>().to_le_bytes()));
    // A fence has bits that its text leaves out.
    words.retain(|word| {
        word[0] & 0x7f != 0x0f && target.isa.disassemble(word, 0, &mut String::new()).is_ok()
    });
    assert!(words.len() > 5000);
    for uses_aliases in [false, true] {
        let text = target
            .disassemble(words.as_flattened(), 0x8000_0000, uses_aliases)
            .join("\n");
        assert!(target.build(&text).to_raw() == words.as_flattened());
    }
}

#[test]
fn a_small_specification() {
    let target = language::target();
    check(&target, statements(&target, 100), 500);
}

#[test]
fn wide_instructions() {
    let (target, mut random) = (wide::target(), ChaCha8Rng::seed_from_u64(0));
    let assembler = target.assembler();
    let operations =
        statements(&target, 300).filter(|it| assembler.assemble("test.s", &**it).is_ok());
    let operations = Vec::from_iter(operations);
    let bundles = (0..2000).map(|count| {
        let chosen = Vec::from_iter(operations.sample(&mut random, count % 6).cloned());
        format!("{{ {} }}", chosen.join("; "))
    });
    check(&target, bundles, 1000);
}

/// The size of each branch depends on those of the others, and each has to arrive.
#[test]
fn branches_over_each_other() {
    const LINES: i32 = 5000;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let targets = Vec::from_iter((0..LINES).map(|line| {
        let reach = [80, 600, 1500][random.random_range(0..3)];
        (line + random.random_range(-reach..reach)).clamp(0, LINES - 1)
    }));
    let text = String::from_iter(targets.iter().enumerate().map(|(line, target)| {
        let start = ["beqz a0,", "bltu t0, t1,", "j"]
            .choose(&mut random)
            .unwrap();
        format!("at{line}: {start} at{target}\n")
    }));
    let (target, program) = (rv64(), rv64().build(&format!("{text}at{LINES}:")));
    let mut addresses = Vec::from_iter(program.symbols.iter().map(|symbol| symbol.value));
    addresses.sort_unstable();
    let (bytes, mut sizes) = (program.to_raw(), std::collections::BTreeSet::new());
    for (&[start, end], line) in addresses.array_windows().zip(targets) {
        let own = &bytes[(start - program.entry) as usize..(end - program.entry) as usize];
        let texts = target.disassemble(own, start, true);
        assert!(
            texts
                .last()
                .unwrap()
                .ends_with(&format!(" {:#x}", addresses[line as usize])),
            "{texts:?}"
        );
        sizes.insert(own.len());
    }
    assert_eq!(sizes, [2, 4, 6, 8].into());
}
