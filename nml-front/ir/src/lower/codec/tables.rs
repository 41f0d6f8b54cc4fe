//! Values that depend on so few bits that each case can be worked out.
//!
//! A chain of `if`s, composed with its own inverse, would otherwise be repeated at every use.

use super::cases::join;
use crate::{BinaryOp, Bits, Expr, ExprKind};

/// A value that depends on up to this many bits is worked out for each of their values.
pub const MAX_TABLE_BITS: u32 = 8;
/// The most bits in a table that is kept as one constant.
const MAX_LOOKUP_BITS: u32 = 128;

/// An operand, a field or the word, and the position of one of its bits.
type Input = (Expr, u32);

/// Whether a value depends on few enough bits to be worked out.
pub fn is_small(value: &Expr) -> bool {
    add_inputs(value, &mut Vec::new())
}

/// Whether a condition can be shown never to hold.
pub fn never_holds(condition: &Expr) -> bool {
    let is_never = |it: &Expr| Table::of(it).is_some_and(|it| it.rows.iter().all(Bits::is_zero));
    is_never(condition) || condition.conjuncts().iter().any(is_never)
}

/// Whether a value chooses among numbers anywhere.
pub fn has_table(value: &Expr) -> bool {
    value.any(&mut |part| match part.kind() {
        ExprKind::Select(..) => part.width() > 1,
        kind => matches!(kind, ExprKind::DynamicSlice(..)),
    })
}

/// The same value, with each small table in it as a choice of bits or as one lookup.
pub fn compact(value: &Expr) -> Expr {
    value.substitute(&mut |part| {
        if !has_table(part) {
            return Some(part.clone());
        }
        let table = Table::of(part)?;
        // A lookup would hide the fixed bits of a concatenation from the decision tree.
        let is_whole = part.parts().len() == 1;
        table
            .as_wiring()
            .or_else(|| table.as_lookup().filter(|_| is_whole))
    })
}

struct Table {
    /// The bits of the index, from the lowest up.
    inputs: Vec<Input>,
    rows: Vec<Bits>,
}

impl Table {
    fn of(value: &Expr) -> Option<Self> {
        let mut inputs = Vec::new();
        if !add_inputs(value, &mut inputs) {
            return None;
        }
        let wholes: Vec<_> = inputs.iter().map(|(whole, _)| whole.clone()).collect();
        inputs.sort_by_key(|(whole, bit)| (wholes.iter().position(|it| it == whole), *bit));
        let row = |index: usize| {
            let known = evaluate(value, &|part| {
                let (whole, low) = as_input(part)?;
                let first = inputs.iter().position(|it| it.0 == *whole && it.1 == low)?;
                Some(Expr::constant(part.width(), (index >> first) as u128))
            });
            known.as_constant().cloned()
        };
        let rows = (0..1 << inputs.len()).map(row).collect::<Option<_>>()?;
        Some(Self { inputs, rows })
    }

    /// The value, if each of its bits is a constant or a bit of the index.
    fn as_wiring(&self) -> Option<Expr> {
        let source = |bit: u32| {
            let column = || self.rows.iter().map(|row| row.bit(bit)).enumerate();
            let first = self.rows[0].bit(bit);
            if column().all(|(_, it)| it == first) {
                return Some(first.into());
            }
            let is_copy = |input: &usize| column().all(|(row, it)| it == (row >> input & 1 == 1));
            let (whole, position) = &self.inputs[(0..self.inputs.len()).find(is_copy)?];
            Some(whole.slice(*position, 1))
        };
        let bits = (0..self.rows[0].width()).map(source);
        Some(from_bits(bits.collect::<Option<Vec<_>>>()?))
    }

    fn as_lookup(&self) -> Option<Expr> {
        let width = self.rows[0].width();
        if width * self.rows.len() as u32 > MAX_LOOKUP_BITS {
            return None;
        }
        let rows = self.rows.iter();
        let all = rows.fold(Bits::zero(0), |low, row| row.concat(&low));
        let index = from_bits(self.inputs.iter().map(|(whole, bit)| whole.slice(*bit, 1)));
        let stride = Expr::constant(8, width.into());
        let position = index.zero_extend(8).binary(BinaryOp::Multiply, &stride);
        Some(Expr::from(all).dynamic_slice(&position, width))
    }
}

/// As [`Expr::substitute`], but it does not visit the arm that a known condition rules out.
fn evaluate(value: &Expr, input: &impl Fn(&Expr) -> Option<Expr>) -> Expr {
    input(value).unwrap_or_else(|| match value.kind() {
        ExprKind::Select(condition, then, otherwise) => match evaluate(condition, input) {
            known if known.is(true) => evaluate(then, input),
            known if known.is(false) => evaluate(otherwise, input),
            _ => value.clone(),
        },
        _ => value.map_operands(|operand| evaluate(operand, input)),
    })
}

/// The value that has these bits, from the lowest up.
pub fn from_bits(bits: impl IntoIterator<Item = Expr>) -> Expr {
    // Joining a bit to the part just below it lets slices of one value merge.
    let mut parts = Vec::<Expr>::new();
    for bit in bits {
        match parts.last().map(|low| bit.concat(low)) {
            Some(merged) if merged.parts().len() == 1 => {
                parts.pop();
                parts.push(merged);
            }
            _ => parts.push(bit),
        }
    }
    let parts = parts.iter();
    parts.fold(Expr::constant(0, 0), |low, high| join(high, &low))
}

/// The input that an expression is a part of, and its lowest bit there.
fn as_input(part: &Expr) -> Option<(&Expr, u32)> {
    match part.kind() {
        ExprKind::Parameter(_) | ExprKind::Local(_) | ExprKind::Initial(_) => Some((part, 0)),
        ExprKind::Slice(whole, low) => Some((as_input(whole)?.0, *low)),
        _ => None,
    }
}

/// Adds the bits that a value reads, unless they are too many.
fn add_inputs(value: &Expr, inputs: &mut Vec<Input>) -> bool {
    let Some((whole, low)) = as_input(value) else {
        return value.operands().all(|it| add_inputs(it, inputs));
    };
    (low..low + value.width()).all(|bit| {
        if !inputs.iter().any(|it| it.1 == bit && it.0 == *whole) {
            inputs.push((whole.clone(), bit));
        }
        inputs.len() <= MAX_TABLE_BITS as usize
    })
}
