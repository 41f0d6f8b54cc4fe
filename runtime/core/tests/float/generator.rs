//! Seeded cases that crowd around ties, cancellation and the ends of each range.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::case::{Case, Operation};
use crate::layout::{EXTENDED, LAYOUTS, Layout};

pub struct Generator {
    rng: ChaCha8Rng,
    layout: Layout,
}

impl Generator {
    pub fn new(layout: Layout) -> Self {
        let rng = ChaCha8Rng::seed_from_u64(layout.width.into());
        Self { rng, layout }
    }

    pub fn case(&mut self) -> Case {
        let operation = self.operation();
        let mut operands = self.operands(operation);
        if self.layout == EXTENDED && self.rng.random_ratio(1, 50) {
            // This gives the encodings that the x87 never produces.
            operands[self.rng.random_range(0..3)] ^= EXTENDED.integer_bit();
        }
        Case {
            layout: self.layout,
            operation,
            rounding: self.pick(&[0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 7]),
            operands,
        }
    }

    fn operation(&mut self) -> Operation {
        use Operation::*;
        let any_width = self.rng.random_range(1..=64);
        let width = self.pick(&[32, 64, any_width]);
        let convert = Convert(self.pick(&LAYOUTS));
        let (to_signed, to_unsigned) = (ToSigned(width), ToUnsigned(width));
        match self.rng.random_range(0..8) {
            0 => self.pick(&[Eq, Lt, Le, IsNan, IsSignalingNan]),
            1 | 2 => self.pick(&[Round, FromSigned, FromUnsigned, to_signed, to_unsigned]),
            _ => self.pick(&[Add, Sub, Mul, Div, Rem, Sqrt, MulAdd, MulAdd, convert]),
        }
    }

    fn operands(&mut self, operation: Operation) -> [u128; 3] {
        use Operation::*;
        let [a, b, c] = [(); 3].map(|()| self.value());
        let precision = i64::from(self.layout.precision);
        let exponent = self.layout.split(a).1 - self.layout.bias;
        // Running the inverse operation on a corner gives operands whose result is next to it.
        match (operation, self.rng.random_range(0..4)) {
            (FromSigned | FromUnsigned, _) => [self.integer().into(), 0, 0],
            (_, 0) => [a, b, c],
            (Add | Sub | Rem | Eq | Lt | Le, 1) => [a, self.near(a) ^ self.sign(), 0],
            (Add, 2) => [a, self.near_result(Sub, b, a), 0],
            (Rem, 2) => {
                let scale = self.rng.random_range(-1..8);
                let quotient = self.value_at(scale);
                [self.near_result(Mul, quotient, b), b, 0]
            }
            (Add | Sub | Rem | Eq | Lt | Le, _) => {
                let distance = self.rng.random_range(-precision - 3..=precision + 3);
                [a, self.value_at(exponent + distance), 0]
            }
            (Mul, _) => [a, self.near_result(Div, b, a), 0],
            (Div, 1) => [a, self.near_result(Div, a, b), 0],
            (Div, _) => [self.near_result(Mul, a, b), b, 0],
            (Sqrt, 1) => [a & !self.layout.sign_bit(), 0, 0],
            (Sqrt, _) => [self.near_result(Mul, a, a), 0, 0],
            (MulAdd, 1) => [a, self.near_result(Div, b, a), c],
            (MulAdd, 2) => [a, self.near_result(Div, c, a), self.near(c) ^ self.sign()],
            (MulAdd, _) => {
                let distance = self.rng.random_range(-2 * precision - 3..=precision + 3);
                let product = exponent + self.layout.split(b).1 - self.layout.bias;
                [a, b, self.value_at(product + distance)]
            }
            (Convert(target), _) => {
                let exponent = self.exponent(target);
                [self.value_at(exponent), 0, 0]
            }
            (ToSigned(width) | ToUnsigned(width), 1) => {
                let exponent = i64::from(width) - self.rng.random_range(0..3);
                [self.value_at(exponent), 0, 0]
            }
            (Round | ToSigned(_) | ToUnsigned(_), _) => {
                let exponent = self.rng.random_range(-3..precision + 2);
                [self.value_at(exponent), 0, 0]
            }
            (IsNan | IsSignalingNan, _) => [self.value_at(self.layout.bias + 1), 0, 0],
        }
    }

    fn value(&mut self) -> u128 {
        if self.rng.random_ratio(1, 12) {
            let field = self.pick(&[0, self.layout.special_field()]);
            return self.layout.join(self.rng.random(), field, 0);
        }
        if self.rng.random_ratio(1, 6) {
            // Underflow and overflow begin within a step of these.
            let field = self.pick(&[1, 1, self.layout.special_field()]);
            let boundary = self.layout.join(self.rng.random(), field, 0);
            return self.near(boundary);
        }
        let exponent = self.exponent(self.layout);
        self.value_at(exponent)
    }

    fn exponent(&mut self, layout: Layout) -> i64 {
        let (bias, precision) = (layout.bias, i64::from(layout.precision));
        match self.rng.random_range(0..10) {
            0 => self.rng.random_range(bias - 1..=bias + 1),
            1 | 2 => self.rng.random_range(-bias..=2 - bias),
            3 => self.rng.random_range(-precision - 2..precision + 6) - bias,
            4 | 5 => self.rng.random_range(-bias..=bias),
            _ => self.rng.random_range(-precision / 2..=precision / 2),
        }
    }

    /// A value in the given binade, or as close to it as the format allows.
    fn value_at(&mut self, exponent: i64) -> u128 {
        let layout = self.layout;
        let field = exponent + layout.bias;
        let significand = layout.integer_bit() | self.pattern(layout.precision - 1);
        let subnormal_shift = (1 - field).clamp(0, layout.precision.into());
        let field = field.clamp(0, layout.special_field());
        layout.join(self.rng.random(), field, significand >> subnormal_shift)
    }

    fn near_result(&mut self, operation: Operation, a: u128, b: u128) -> u128 {
        let case = Case {
            layout: self.layout,
            operation,
            rounding: 0,
            operands: [a, b, 0],
        };
        self.near(case.run(0).0)
    }

    /// The value itself, or one a step or two from it.
    fn near(&mut self, bits: u128) -> u128 {
        let (negative, field, significand) = self.layout.split(bits);
        let binade = self.layout.integer_bit();
        let rank = (field as u128 * binade + significand % binade)
            .saturating_add_signed(self.pick(&[-2, -1, 0, 0, 0, 1, 2]))
            .min(self.layout.special_field() as u128 * binade);
        self.layout.join(negative, (rank / binade) as i64, rank)
    }

    fn sign(&mut self) -> u128 {
        self.pick(&[0, self.layout.sign_bit()])
    }

    fn integer(&mut self) -> u64 {
        let length = self.rng.random_range(0..64);
        let magnitude = (self.pick(&[0, 1, 1]) << length | self.pattern(length)) as u64;
        self.pick(&[magnitude, magnitude.wrapping_neg()])
    }

    /// `width` bits, rich in long runs.
    fn pattern(&mut self, width: u32) -> u128 {
        let [first, second] = [(); 2].map(|()| 1u128 << self.rng.random_range(0..=width));
        let noise: u128 = self.rng.random();
        let bits = self.pick(&[
            0,
            noise % 4,
            first,
            first | second,
            first - 1,
            (first - 1) ^ (second - 1),
            noise & !(first - 1),
            noise & !(first - 1),
            noise,
        ]);
        self.pick(&[bits, bits, !bits]) % (1 << width)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }
}
