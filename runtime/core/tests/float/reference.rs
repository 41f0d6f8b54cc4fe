//! What each case must give: special operands by rule, all others by exact arithmetic.

use std::cmp::Ordering;

use nml_runtime::float::{DIVIDE_BY_ZERO, DOWN, INVALID, NEAREST_EVEN};
use num_bigint::{BigInt, Sign};

use crate::case::{Case, Operation};
use crate::exact::Exact;
use crate::layout::Layout;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Finite,
    Infinite,
    QuietNan,
    SignalingNan,
}

/// An operand. `exact` is meaningful only if it is finite.
#[derive(Clone)]
struct Value {
    kind: Kind,
    negative: bool,
    exact: Exact,
}

impl Value {
    fn decode(layout: Layout, bits: u128) -> Self {
        let (negative, field, significand) = layout.split(bits);
        let integer_bit = layout.integer_bit();
        let kind = match significand.cmp(&integer_bit) {
            Ordering::Less if field != 0 => Kind::SignalingNan,
            _ if field != layout.special_field() => Kind::Finite,
            Ordering::Equal => Kind::Infinite,
            _ if significand >= integer_bit / 2 * 3 => Kind::QuietNan,
            _ => Kind::SignalingNan,
        };
        let numerator = significand as i128 * if negative { -1 } else { 1 };
        let exponent = field.max(1) - layout.bias + 1 - i64::from(layout.precision);
        let exact = Exact::new(numerator, exponent);
        Self {
            kind,
            negative,
            exact,
        }
    }

    fn is_zero(&self) -> bool {
        self.kind == Kind::Finite && self.exact.sign() == Sign::NoSign
    }

    fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    fn is_nan(&self) -> bool {
        matches!(self.kind, Kind::QuietNan | Kind::SignalingNan)
    }
}

/// The result of a case and the flags it raises.
pub fn expect(case: &Case) -> (u128, u8) {
    use Operation::*;
    let Case {
        layout,
        operation,
        rounding,
        operands,
    } = *case;
    let decode = |bits| Value::decode(layout, bits);
    let values = operands.map(decode);
    let [a, b, c] = &values;
    let minus_b = &decode(operands[1] ^ layout.sign_bit());
    let used = match operation {
        FromSigned | FromUnsigned => &[],
        Add | Sub | Mul | Div | Rem | Eq | Lt | Le => &values[..2],
        MulAdd => &values[..],
        _ => &values[..1],
    };
    let has_nan = used.iter().any(Value::is_nan);
    let signals = used.iter().any(|value| value.kind == Kind::SignalingNan);
    let nan_flags = if signals { INVALID } else { 0 };
    let is_infinity_times_zero = a.is_infinite() && b.is_zero() || a.is_zero() && b.is_infinite();
    let negative = a.negative != b.negative;
    let layout = match operation {
        Convert(target) => target,
        _ => layout,
    };
    let out = Output { layout, rounding };

    match operation {
        IsNan => (has_nan.into(), 0),
        IsSignalingNan => (signals.into(), 0),
        ToSigned(width) => integer(rounding, a, -(1 << (width - 1)), (1 << (width - 1)) - 1),
        ToUnsigned(width) => integer(rounding, a, 0, (1 << width) - 1),
        FromSigned => out.finite(&Exact::new(operands[0] as i64, 0), false),
        FromUnsigned => out.finite(&Exact::new(operands[0] as u64, 0), false),

        Eq if has_nan => (0, nan_flags),
        Lt | Le if has_nan => (0, INVALID),
        // Read as a number, an infinity's encoding is beyond every finite value.
        Eq => (difference_sign(a, minus_b).is_eq().into(), 0),
        Lt => (difference_sign(a, minus_b).is_lt().into(), 0),
        Le => (difference_sign(a, minus_b).is_le().into(), 0),

        Mul | MulAdd if is_infinity_times_zero => out.nan(INVALID),
        _ if has_nan => out.nan(nan_flags),

        Add => out.sum(a, b),
        Sub => out.sum(a, minus_b),
        Mul => out.value(&product(a, b)),
        MulAdd => out.sum(&product(a, b), c),
        Convert(_) => out.value(a),

        Div if a.is_infinite() && b.is_infinite() || a.is_zero() && b.is_zero() => out.nan(INVALID),
        Div if a.is_infinite() => (out.infinity(negative), 0),
        Div if b.is_infinite() => out.finite(&Exact::new(0, 0), negative),
        Div if b.is_zero() => (out.infinity(negative), DIVIDE_BY_ZERO),
        Div => out.finite(&a.exact.over(&b.exact), negative),

        Rem if a.is_infinite() || b.is_zero() => out.nan(INVALID),
        Rem if b.is_infinite() => out.value(a),
        Rem => {
            let (quotient, _) = a.exact.over(&b.exact).count(NEAREST_EVEN, 0);
            let subtrahend = Exact::new(quotient, 0).times(&minus_b.exact);
            out.finite(&a.exact.plus(&subtrahend), a.negative)
        }

        Sqrt if a.negative && !a.is_zero() => out.nan(INVALID),
        Sqrt | Round if a.is_infinite() => out.value(a),
        Sqrt => out.finite(&a.exact.root(), a.negative),
        Round => {
            let (count, flags) = a.exact.count(rounding, 0);
            (out.finite(&Exact::new(count, 0), a.negative).0, flags)
        }
    }
}

fn difference_sign(a: &Value, minus_b: &Value) -> Ordering {
    a.exact.plus(&minus_b.exact).compare_with_zero()
}

fn product(a: &Value, b: &Value) -> Value {
    Value {
        kind: if a.is_infinite() { a.kind } else { b.kind },
        negative: a.negative != b.negative,
        exact: a.exact.times(&b.exact),
    }
}

fn integer(rounding: u8, a: &Value, min: i128, max: i128) -> (u128, u8) {
    let (count, flags) = a.exact.count(rounding, 0);
    let is_in_range = BigInt::from(min) <= count && count <= BigInt::from(max);
    let (value, flags) = match a.kind {
        Kind::Finite if is_in_range => (i128::try_from(count).unwrap(), flags),
        Kind::Finite | Kind::Infinite if a.negative => (min, INVALID),
        _ => (max, INVALID),
    };
    ((value as u64).into(), flags)
}

/// Where a result goes.
struct Output {
    layout: Layout,
    rounding: u8,
}

impl Output {
    fn nan(&self, flags: u8) -> (u128, u8) {
        (
            self.infinity(false) | (self.layout.integer_bit() / 2),
            flags,
        )
    }

    fn infinity(&self, negative: bool) -> u128 {
        self.layout.join(negative, self.layout.special_field(), 0)
    }

    fn finite(&self, exact: &Exact, negative_if_zero: bool) -> (u128, u8) {
        match exact.sign() {
            Sign::NoSign => (self.layout.join(negative_if_zero, 0, 0), 0),
            _ => exact.encode(self.rounding, self.layout),
        }
    }

    fn value(&self, value: &Value) -> (u128, u8) {
        match value.kind {
            Kind::Infinite => (self.infinity(value.negative), 0),
            _ => self.finite(&value.exact, value.negative),
        }
    }

    fn sum(&self, a: &Value, b: &Value) -> (u128, u8) {
        let opposed = a.negative != b.negative;
        let negative_if_zero = if opposed {
            self.rounding == DOWN
        } else {
            a.negative
        };
        match (a.is_infinite(), b.is_infinite()) {
            (true, true) if opposed => self.nan(INVALID),
            (true, _) => self.value(a),
            (_, true) => self.value(b),
            _ => self.finite(&a.exact.plus(&b.exact), negative_if_zero),
        }
    }
}
