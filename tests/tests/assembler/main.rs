//! The assembler and the disassembler, on RISC-V and on small specifications.

mod book;
mod command;
mod directives;
mod errors;
mod language;
mod limits;
mod round_trips;
mod wide;

use nml_riscv::RiscV;
use nml_tests::assembly::Target;

/// The code for `specs/assembly.nml`.
pub mod assembly_model {
    include!(concat!(env!("OUT_DIR"), "/assembly.rs"));
}

/// The code for `specs/wide.nml`.
pub mod wide_model {
    include!(concat!(env!("OUT_DIR"), "/wide.rs"));
}

fn rv64() -> Target<'static> {
    Target::new(&RiscV, "rv64gc")
}

/// Requires the image of each text to be the bytes beside it, which are in hexadecimal.
#[track_caller]
fn check_bytes(target: &Target, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = String::from_iter(
            target
                .build(text)
                .to_raw()
                .iter()
                .map(|it| format!("{it:02x}")),
        );
        assert_eq!(found, expected.replace(' ', ""), "{text}");
    }
}

/// Requires each text to have just the error beside it.
#[track_caller]
fn check_errors(target: &Target, cases: &[(&str, &str)]) {
    let found = cases
        .iter()
        .map(|(text, expected)| (text, target.errors(text), expected));
    let wrong = found.filter(|(_, found, expected)| *found != [**expected]);
    let wrong = Vec::from_iter(wrong.map(|(text, found, _)| format!("{text:.80}: {found:#?}")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
