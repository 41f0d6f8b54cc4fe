//! One operation with its operands, and how to run it on the crate.

use nml_runtime::float::{self, F16, F32, F64, F80, F128, Format};

use crate::layout::{DOUBLE, EXTENDED, HALF, Layout, SINGLE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Sqrt,
    MulAdd,
    Round,
    Convert(Layout),
    FromSigned,
    FromUnsigned,
    ToSigned(u32),
    ToUnsigned(u32),
    Eq,
    Lt,
    Le,
    IsNan,
    IsSignalingNan,
}

/// Integer operands and results are held as 64-bit two's complement.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub layout: Layout,
    pub operation: Operation,
    pub rounding: u8,
    pub operands: [u128; 3],
}

macro_rules! with_format {
    ($layout:expr, $format:ident => $body:expr) => {
        match $layout {
            HALF => with_format!(F16 as $format => $body),
            SINGLE => with_format!(F32 as $format => $body),
            DOUBLE => with_format!(F64 as $format => $body),
            EXTENDED => with_format!(F80 as $format => $body),
            _ => with_format!(F128 as $format => $body),
        }
    };
    ($chosen:ident as $format:ident => $body:expr) => {{
        type $format = $chosen;
        $body
    }};
}

impl Case {
    /// The crate's result, and the flags after starting from `flags`.
    pub fn run(&self, mut flags: u8) -> (u128, u8) {
        let result = with_format!(self.layout, F => self.run_in::<F>(&mut flags));
        (result, flags)
    }

    fn run_in<F: Format>(&self, flags: &mut u8) -> u128 {
        use Operation::*;
        let rounding = self.rounding;
        let [a, b, c] = self.operands.map(F::from_u128);
        let integer = self.operands[0] as u64;
        match self.operation {
            Add => float::add::<F>(rounding, a, b, flags).into(),
            Sub => float::sub::<F>(rounding, a, b, flags).into(),
            Mul => float::mul::<F>(rounding, a, b, flags).into(),
            Div => float::div::<F>(rounding, a, b, flags).into(),
            Rem => float::rem::<F>(rounding, a, b, flags).into(),
            Sqrt => float::sqrt::<F>(rounding, a, flags).into(),
            MulAdd => float::mul_add::<F>(rounding, a, b, c, flags).into(),
            Round => float::round::<F>(rounding, a, flags).into(),
            Convert(target) => with_format!(target, To => convert::<F, To>(rounding, a, flags)),
            FromSigned => float::from_signed::<F>(rounding, integer as i64, flags).into(),
            FromUnsigned => float::from_unsigned::<F>(rounding, integer, flags).into(),
            ToSigned(width) => (float::to_signed::<F>(rounding, a, width, flags) as u64).into(),
            ToUnsigned(width) => float::to_unsigned::<F>(rounding, a, width, flags).into(),
            Eq => float::eq::<F>(a, b, flags).into(),
            Lt => float::lt::<F>(a, b, flags).into(),
            Le => float::le::<F>(a, b, flags).into(),
            IsNan => float::is_nan::<F>(a).into(),
            IsSignalingNan => float::is_signaling_nan::<F>(a).into(),
        }
    }
}

fn convert<From: Format, To: Format>(rounding: u8, a: From::Bits, flags: &mut u8) -> u128 {
    float::convert::<From, To>(rounding, a, flags).into()
}
