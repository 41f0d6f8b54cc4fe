//! The formats as the standards describe them, apart from the crate's own constants.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub width: u32,
    pub precision: u32,
    pub bias: i64,
}

pub const HALF: Layout = Layout {
    width: 16,
    precision: 11,
    bias: 15,
};
pub const SINGLE: Layout = Layout {
    width: 32,
    precision: 24,
    bias: 127,
};
pub const DOUBLE: Layout = Layout {
    width: 64,
    precision: 53,
    bias: 1023,
};
pub const EXTENDED: Layout = Layout {
    width: 80,
    precision: 64,
    bias: 16383,
};
pub const QUAD: Layout = Layout {
    width: 128,
    precision: 113,
    bias: 16383,
};
pub const LAYOUTS: [Layout; 5] = [HALF, SINGLE, DOUBLE, EXTENDED, QUAD];

impl Layout {
    /// The exponent field of infinities and NaNs.
    pub fn special_field(self) -> i64 {
        2 * self.bias + 1
    }

    pub fn integer_bit(self) -> u128 {
        1 << (self.precision - 1)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width - 1)
    }

    /// Builds a canonical encoding; the integer bit of `significand` is ignored.
    pub fn join(self, negative: bool, field: i64, significand: u128) -> u128 {
        let mut bits = significand % self.integer_bit() + field as u128 * self.field_unit();
        if self == EXTENDED && field != 0 {
            bits += self.integer_bit();
        }
        bits + u128::from(negative) * self.sign_bit()
    }

    /// The sign, the exponent field, and the significand with its integer bit.
    pub fn split(self, bits: u128) -> (bool, i64, u128) {
        let field = (bits % self.sign_bit() / self.field_unit()) as i64;
        let mut significand = bits % self.field_unit();
        if self != EXTENDED && field != 0 {
            significand += self.integer_bit();
        }
        (bits >= self.sign_bit(), field, significand)
    }

    fn field_unit(self) -> u128 {
        self.integer_bit() << u32::from(self == EXTENDED)
    }
}
