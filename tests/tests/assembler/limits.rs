//! Input that is huge, endless or garbled is refused, and never hangs or panics.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{check_errors, rv64, wide};

const TOO_MUCH_TEXT: &str = "macros, repeats and included files can add up to at most 64 MiB";
const TOO_LARGE: &str = "a program can have at most 256 MiB of code and data";

#[test]
fn each_limit_is_named() {
    let chain = String::from_iter((0..1000).map(|it| format!("s{it} = s{}\n", it + 1)));
    check_errors(
        &rv64(),
        &[
            (
                ".macro m; m; m; .endm; m",
                "1:2 macros, repeats and included files can nest at most 100 deep",
            ),
            (".rept 1 << 62; .endr", &format!("1:1 {TOO_MUCH_TEXT}")),
            (
                ".macro m a; m \\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a\\a; .endm; m x",
                &format!("1:2 {TOO_MUCH_TEXT}"),
            ),
            (".skip 1 << 40", &format!("1:7 {TOO_LARGE}")),
            (".fill 1 << 62, 8", &format!("1:7 {TOO_LARGE}")),
            (".org 1 << 40", &format!("1:6 {TOO_LARGE}")),
            (
                ".bss; .skip 1 << 62; .skip 1 << 62; .skip 1 << 62; .skip 1 << 62",
                "1:1 the section `.bss` ends past the last address, 0xffffffffffffffff",
            ),
            (".align 31", "1:8 expected a number from 0 to 30, found 31"),
            (
                "a: .skip b - a + 1; b:",
                "1:10 the size of this has not settled after 64 passes",
            ),
            (
                &format!(".byte {}1", "(".repeat(100_000)),
                "1:264 an expression can nest at most 256 levels deep",
            ),
            (
                &format!(".byte s0\n{chain}s1000 = 1"),
                "1:7 this value waits for a chain of more than 256 later definitions",
            ),
        ],
    );
    assert_eq!(rv64().errors(&"wrong\n".repeat(1000)).len(), 50);
}

#[test]
fn long_lines_and_long_chains_are_fine() {
    let sum = format!("a: .dword a{}", " + 1".repeat(100_000));
    assert_eq!(rv64().build(&sum).to_raw(), 0x8001_86a0_u64.to_le_bytes());
    let steps = "a: n = a; .rept 20000; n = n + 1; .endr; .half n - a";
    assert_eq!(rv64().build(steps).to_raw(), 20_000_u16.to_le_bytes());
}

#[test]
fn garbled_source_never_panics() {
    let bundles = "top: { add,0 r1, end; add,1 r2, 16\n branch r1, top }\nend: select 5\n.word end";
    let samples = [
        (rv64(), include_str!("../../examples/directives.s")),
        (wide::target(), bundles),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (target, sample) in samples {
        let assembler = target.assembler();
        for _ in 0..1500 {
            let mut text = Vec::from(sample);
            for _ in 0..random.random_range(1..6) {
                let (at, from) = (
                    random.random_range(0..text.len()),
                    random.random_range(0..text.len()),
                );
                match random.random_range(0..4) {
                    0 => text[at] = random.random(),
                    1 => text[at] = *b"\"'\\(){},;:%=-. \n".choose(&mut random).unwrap(),
                    2 => drop(text.splice(
                        at..at,
                        Vec::from_iter(text[from..].iter().copied().take(12)),
                    )),
                    _ => drop(text.drain(at + 1..text.len().min(at + 9))),
                }
            }
            match assembler.assemble("test.s", text) {
                Ok(executable) => assert!(nml_asm::is_elf(&executable.to_elf())),
                Err(errors) => assert!(errors[0].to_string().starts_with("test.s:")),
            }
        }
    }
}

#[test]
fn garbled_files_never_panic_the_disassembler() {
    let (target, mut random) = (rv64(), ChaCha8Rng::seed_from_u64(0));
    let disassembler = nml_asm::Disassembler {
        isa: &*target.isa,
        uses_aliases: true,
    };
    let sample = target.build("_start: li a0, 1 << 40; other: ret").to_elf();
    let parts = [0..120, 4096..sample.len()];
    for _ in 0..3000 {
        let mut file = sample.clone();
        for _ in 0..4 {
            let part = parts.choose(&mut random).unwrap().clone();
            file[random.random_range(part)] = random.random();
        }
        if let Ok(listing) = nml_asm::Listing::from_elf(&file) {
            disassembler.write(&listing, &mut std::io::sink()).unwrap();
        }
    }
}
