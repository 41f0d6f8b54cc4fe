//! Damaged specifications give diagnostics that can be shown, and never a panic.

use nml_front::render;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

/// A specification that uses every form of the language, with a space between any two tokens.
const SAMPLE: &str = include_str!("sample.nml");
const ROUNDS: u64 = 1000;

fn survive(text: &str) {
    let outcome = std::panic::catch_unwind(|| {
        let checked = check(text);
        render(&checked.diagnostics, &checked.files, false);
        let has_error = checked
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.is_error());
        assert_eq!(checked.spec.is_none(), has_error);
    });
    assert!(outcome.is_ok(), "{text}");
}

/// Checks the sample after a few edits to its pieces, once for each seed.
fn mutate(pieces: &[&str], edit: impl for<'p> Fn(&mut Vec<&'p str>, usize, usize)) {
    for seed in 0..ROUNDS {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut pieces = pieces.to_vec();
        for _ in 0..random.random_range(1..4) {
            let [here, there] = [(); 2].map(|()| random.random_range(0..pieces.len()));
            edit(&mut pieces, here, there);
        }
        survive(&pieces.concat());
    }
}

fn tokens() -> Vec<&'static str> {
    SAMPLE
        .split_inclusive([' ', '\n'])
        .filter(|piece| *piece != " ")
        .collect()
}

fn rearrange(pieces: &mut Vec<&str>, here: usize, there: usize) {
    match (here + there) % 4 {
        0 => drop(pieces.remove(here)),
        1 => pieces.insert(here, pieces[there]),
        2 => pieces.swap(here, there),
        _ => pieces.truncate(here + 1),
    }
    pieces.push("");
}

#[test]
fn the_sample_is_sound() {
    check_errors(SAMPLE, &[]);
}

#[test]
fn rearranged_characters() {
    let text = format!("{SAMPLE}é\0\r");
    mutate(
        &text.split_inclusive(|_| true).collect::<Vec<_>>(),
        rearrange,
    );
}

#[test]
fn rearranged_tokens() {
    mutate(&tokens(), rearrange);
}

/// These edits keep the syntax, and so reach the checker.
#[test]
fn exchanged_names_and_numbers() {
    const EXTREMES: [&str; 8] = [
        "0 ",
        "1 ",
        "64 ",
        "65 ",
        "4096 ",
        "(-1) ",
        "(2 ** 64) ",
        "\"%s\" ",
    ];
    const SYNTAX: &str = "let type struct enum config shared context mem reg var cold function on exception label \
        mode pseudo internal op alias if then elif else endif for in do endfor return raise";
    let is_operand = |piece: &str| {
        piece.starts_with(char::is_alphanumeric)
            && !SYNTAX.split(' ').any(|word| word == piece.trim())
    };
    mutate(&tokens(), |pieces, here, there| {
        let operand_from =
            |start| (start..pieces.len()).find(|&position| is_operand(pieces[position]));
        if let (Some(here), Some(source)) = (operand_from(here), operand_from(there)) {
            let is_number = pieces[here].starts_with(char::is_numeric);
            pieces[here] = if is_number {
                EXTREMES[there % EXTREMES.len()]
            } else {
                pieces[source]
            };
        }
    });
}
