//! Compares `Wide` with num-bigint on seeded values.

use nml_runtime::wide::Wide;
use num_bigint::BigUint;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn big<const N: usize>(value: Wide<N>) -> BigUint {
    BigUint::from_bytes_le(&value.0.map(u64::to_le_bytes).concat())
}

fn ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

/// A value of any length, whose limbs often start or stop a carry.
fn sample<const N: usize>(rng: &mut ChaCha8Rng) -> Wide<N> {
    let mut limbs = [0; N];
    for limb in &mut limbs[..rng.random_range(0..N + 3).min(N)] {
        *limb = match rng.random_range(0..6) {
            0 => 0,
            1 => u64::MAX,
            2 => 1 << rng.random_range(0..64),
            3 => rng.random::<u64>() >> rng.random_range(0..64),
            _ => rng.random(),
        };
    }
    Wide(limbs)
}

fn check_arithmetic<const N: usize>(a: Wide<N>, b: Wide<N>) {
    let (x, y) = (&big(a), &big(b));
    let modulus = &(ones(Wide::<N>::BITS) + 1u8);
    assert_eq!(big(a.wrapping_add(b)), (x + y) % modulus);
    assert_eq!(big(a.wrapping_sub(b)), (modulus + x - y) % modulus);
    assert_eq!(big(a.wrapping_mul(b)), x * y % modulus);
    assert_eq!(big(a.wrapping_neg()), (modulus - x) % modulus);
    assert_eq!(a.checked_div(b).map(big), (y.bits() > 0).then(|| x / y));
    assert_eq!(a.checked_rem(b).map(big), (y.bits() > 0).then(|| x % y));
    assert_eq!(a.cmp(&b), x.cmp(y));
}

fn check_bits<const N: usize>(a: Wide<N>, b: Wide<N>, count: u32) {
    let (x, y) = (&big(a), &big(b));
    let width = Wide::<N>::BITS;
    assert_eq!(big(!a), x ^ ones(width));
    assert_eq!(big(a & b), x & y);
    assert_eq!(big(a | b), x | y);
    assert_eq!(big(a ^ b), x ^ y);
    assert_eq!(big(a << count), (x << count) & ones(width));
    assert_eq!(big(a >> count), x >> count);
    assert_eq!(a.count_ones(), x.count_ones() as u32);
    assert_eq!(a.leading_zeros(), width - x.bits() as u32);
    let trailing_zeros = x.trailing_zeros().map_or(width, |zeros| zeros as u32);
    assert_eq!(a.trailing_zeros(), trailing_zeros);

    let reversed = |radix, length| {
        let mut digits = x.to_radix_le(radix);
        digits.resize(length, 0);
        BigUint::from_radix_be(&digits, radix).unwrap()
    };
    assert_eq!(big(a.reverse_bits()), reversed(2, 64 * N));
    assert_eq!(big(a.swap_bytes()), reversed(256, 8 * N));
}

fn check_conversions<const N: usize>(a: Wide<N>) {
    let x = &big(a);
    assert_eq!(BigUint::from(a.low()), x & ones(128));
    assert_eq!(big(Wide::<N>::from(a.low())), x & ones(128));
    assert_eq!(big(a.resize::<3>()), x & ones(192));
    assert_eq!(big(a.resize::<20>()), *x);
}

fn check_text<const N: usize>(a: Wide<N>, width: usize) {
    macro_rules! text {
        ($value:expr) => {
            format!(
                "{0} {0:x} {0:X} {0:b} {0:1$} {0:01$} {0:#01$x} {0:<1$X} {0:#01$b}",
                $value, width
            )
        };
    }
    assert_eq!(text!(a), text!(big(a)));
}

fn check<const N: usize>() {
    let mut rng = ChaCha8Rng::seed_from_u64(N as u64);
    assert_eq!(big(Wide::<N>::default()), BigUint::ZERO);
    for width in 0..=Wide::<N>::BITS {
        assert_eq!(big(Wide::<N>::mask(width)), ones(width));
    }
    for _ in 0..5_000 {
        let (a, b) = (sample::<N>(&mut rng), sample(&mut rng));
        let count = rng.random_range(0..Wide::<N>::BITS);
        check_arithmetic(a, b);
        check_arithmetic(a.wrapping_mul(b), b);
        check_bits(a, b, count);
        check_conversions(a);
        check_text(a, count as usize);
    }
}

#[test]
fn widths_that_primitives_cover_match_big_integers() {
    check::<1>();
    check::<2>();
}

#[test]
fn wider_values_match_big_integers() {
    check::<3>();
    check::<4>();
    check::<9>();
}
