//! Random values that are often at the edges of their range.

use nml_ir::{BinaryOp, Bits, Spec, UnaryOp};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Random;

/// The width of each float format, and that of its exponent.
const FLOATS: [(u32, u32); 5] = [(16, 5), (32, 8), (64, 11), (80, 15), (128, 15)];

/// Any value, with equal chances.
pub fn uniform(random: &mut Random, width: u32) -> Bits {
    let words = (0..width.div_ceil(64)).map(|_| Bits::new(64, random.random::<u64>()));
    let all = words.fold(Bits::zero(0), |all, word| all.concat(&word));
    all.slice(0, width)
}

/// A value that is often small, near a power of two, or a special float.
pub fn corner_biased(random: &mut Random, width: u32) -> Bits {
    let small = |random: &mut Random| Bits::new(width, random.random_range(0..3u8));
    let power = |position: u32| Bits::zero(width).with_slice(position, &true.into());
    match random.random_range(0..12) {
        0 => small(random),
        1 => small(random).unary(UnaryOp::Not),
        2 => power(width - 1).binary(BinaryOp::Subtract, &small(random)),
        3 => power(random.random_range(0..width)).binary(BinaryOp::Subtract, &small(random)),
        4 => Bits::new(width, random.random_range(0..=2 * width)),
        5 | 6 => {
            let narrow = random.random_range(1..=width);
            uniform(random, narrow).resize(width, random.random())
        }
        7 | 8 => float(random, width),
        _ => uniform(random, width),
    }
}

/// As [`corner_biased`], but often a member of one of the specification's enumerations.
pub fn operand(random: &mut Random, spec: &Spec, width: u32) -> Bits {
    let mut tables = spec.enums.iter().map(|table| &table.members);
    let table = tables.rfind(|members| members.iter().any(|(_, it)| it.width() == width));
    match table.and_then(|members| members.choose(random)) {
        Some((_, member)) if random.random() => member.clone(),
        _ => corner_biased(random, width),
    }
}

/// A float of some format that fits, under ones.
fn float(random: &mut Random, width: u32) -> Bits {
    let fitting = FLOATS.partition_point(|&(bits, _)| bits <= width);
    let Some(&(bits, exponent_bits)) = FLOATS[fitting.saturating_sub(2)..fitting].choose(random)
    else {
        return uniform(random, width);
    };
    let bias = (1u32 << (exponent_bits - 1)) - 1;
    let near_integers = bias - 2 + random.random_range(0..68);
    let exponents = [0, 1, bias, near_integers, 2 * bias, 2 * bias + 1];
    let exponent = Bits::new(exponent_bits, *exponents.choose(random).unwrap());
    let fraction = corner_biased(random, bits - 1 - exponent_bits);
    let value = uniform(random, 1).concat(&exponent).concat(&fraction);
    Bits::ones(width).with_slice(0, &value)
}
