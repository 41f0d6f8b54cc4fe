//! Compares every float operation, in value and flags, with exact arithmetic on big integers.
//!
//! `NML_FLOAT_CASES` sets the number of cases, which the five formats share equally.

mod case;
mod exact;
mod generator;
mod layout;
mod reference;

use nml_runtime::float::{self, F80, Format, INEXACT};

use generator::Generator;
use layout::{DOUBLE, EXTENDED, HALF, LAYOUTS, Layout, QUAD, SINGLE};

const ALL_FLAGS: u8 = 31;

fn check(layout: Layout) {
    let total: usize = std::env::var("NML_FLOAT_CASES").map_or(300_000, |count| {
        count.parse().expect("NML_FLOAT_CASES must be a number")
    });
    let mut generator = Generator::new(layout);
    for _ in 0..total.div_ceil(LAYOUTS.len()) {
        let case = generator.case();
        let (result, raised) = reference::expect(&case);
        // The flags accrued so far choose the route, and must all survive.
        for accrued in [0, INEXACT, ALL_FLAGS & !INEXACT] {
            let (actual, expected) = (case.run(accrued), (result, accrued | raised));
            assert!(
                actual == expected,
                "in hex, {case:x?} from flags {accrued:x} gave {actual:x?}, not {expected:x?}"
            );
        }
    }
}

#[test]
fn half_precision_is_exact() {
    check(HALF);
}

#[test]
fn single_precision_is_exact() {
    check(SINGLE);
}

#[test]
fn double_precision_is_exact() {
    check(DOUBLE);
}

#[test]
fn extended_precision_is_exact() {
    check(EXTENDED);
}

#[test]
fn quadruple_precision_is_exact() {
    check(QUAD);
}

#[test]
fn bits_above_an_extended_value_are_ignored() {
    let one = 0x3fff_8000_0000_0000_0000;
    let padded = u128::MAX << 80 | one;
    assert_eq!(F80::from_u128(padded), one);
    assert_eq!(float::mul::<F80>(0, padded, padded, &mut 0), one);
}
