//! Float operations, dispatched on their format at run time.

use nml_runtime::float::{self, Format};

use crate::{Bits, FloatFormat, FloatOp};

/// Calls a function that is generic over a format, after any other type arguments.
macro_rules! in_format {
    ($format:expr, $function:ident$(::<$leading:ty>)?($($argument:expr),*)) => {
        match $format {
            FloatFormat::F16 => $function::<$($leading,)? float::F16>($($argument),*),
            FloatFormat::F32 => $function::<$($leading,)? float::F32>($($argument),*),
            FloatFormat::F64 => $function::<$($leading,)? float::F64>($($argument),*),
            FloatFormat::F80 => $function::<$($leading,)? float::F80>($($argument),*),
            FloatFormat::F128 => $function::<$($leading,)? float::F128>($($argument),*),
        }
    };
}

/// Applies an operation whose result has `width` bits, and adds to `flags`.
pub fn apply(
    op: FloatOp,
    format: FloatFormat,
    operands: &[Bits],
    width: u32,
    flags: &mut u8,
) -> Bits {
    let result = in_format!(format, apply_in(op, operands, width, flags));
    Bits::new(width, result)
}

fn apply_in<F: Format>(op: FloatOp, operands: &[Bits], width: u32, flags: &mut u8) -> u128 {
    let (rounding, operands) = if op.rounds() {
        (operands[0].low_u64() as u8, &operands[1..])
    } else {
        (float::NEAREST_EVEN, operands)
    };
    let at = |position: usize| F::from_u128(operands[position].low_u128());
    let integer = operands[0].low_u64();
    match op {
        FloatOp::Add => float::add::<F>(rounding, at(0), at(1), flags).into(),
        FloatOp::Subtract => float::sub::<F>(rounding, at(0), at(1), flags).into(),
        FloatOp::Multiply => float::mul::<F>(rounding, at(0), at(1), flags).into(),
        FloatOp::Divide => float::div::<F>(rounding, at(0), at(1), flags).into(),
        FloatOp::Remainder => float::rem::<F>(rounding, at(0), at(1), flags).into(),
        FloatOp::SquareRoot => float::sqrt::<F>(rounding, at(0), flags).into(),
        FloatOp::MultiplyAdd => float::mul_add::<F>(rounding, at(0), at(1), at(2), flags).into(),
        FloatOp::Round => float::round::<F>(rounding, at(0), flags).into(),
        FloatOp::Convert(to) => in_format!(to, convert::<F>(rounding, at(0), flags)),
        FloatOp::FromSigned => float::from_signed::<F>(rounding, integer as i64, flags).into(),
        FloatOp::FromUnsigned => float::from_unsigned::<F>(rounding, integer, flags).into(),
        FloatOp::ToSigned => float::to_signed::<F>(rounding, at(0), width, flags) as u128,
        FloatOp::ToUnsigned => float::to_unsigned::<F>(rounding, at(0), width, flags).into(),
        FloatOp::Equal => float::eq::<F>(at(0), at(1), flags).into(),
        FloatOp::Less => float::lt::<F>(at(0), at(1), flags).into(),
        FloatOp::LessOrEqual => float::le::<F>(at(0), at(1), flags).into(),
        FloatOp::IsNan => float::is_nan::<F>(at(0)).into(),
        FloatOp::IsSignalingNan => float::is_signaling_nan::<F>(at(0)).into(),
    }
}

fn convert<From: Format, To: Format>(rounding: u8, value: From::Bits, flags: &mut u8) -> u128 {
    float::convert::<From, To>(rounding, value, flags).into()
}
