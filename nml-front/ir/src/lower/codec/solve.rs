//! Finding the operands that an image was made from.
//!
//! The decoder encodes what it finds again and compares, so a guess here can never make it wrong.

use std::collections::BTreeMap;

use super::tables::{MAX_TABLE_BITS, compact, from_bits};
use super::{operands_in, word};
use crate::lower::expand::Decoding;
use crate::{BinaryOp, Bits, Expr, ExprKind, Path, RuleId, UnaryOp};

/// Parts of a value, by the position of their lowest bit. Each is made from the word.
type Pieces = BTreeMap<u32, Expr>;

/// What the word says about each operand.
#[derive(Default)]
pub struct Solution {
    operands: BTreeMap<Path, Pieces>,
    /// Computed values that the word holds parts of, and whether they are in the image.
    equations: Vec<Equation>,
    /// The first rule whose `decode` gave an operand.
    pub decoded_by: Option<RuleId>,
}

struct Equation {
    unknown: Expr,
    pieces: Pieces,
    is_required: bool,
}

impl Solution {
    /// Inverts an image. `conditions` settle what the image leaves open.
    pub fn of(image: &Expr, conditions: &Expr) -> Option<Self> {
        Self::decoded(image, conditions, &[]).ok()
    }

    /// As [`of`](Self::of), but what `decode` assigns comes first. Fails with a part of the image.
    pub fn decoded(image: &Expr, conditions: &Expr, decodings: &[Decoding]) -> Result<Self, Expr> {
        let mut solution = Self::default();
        if !decodings.is_empty() {
            let mut seen = Self::default();
            seen.learn(image, &word(image.width()), true);
            decodings.iter().for_each(|it| solution.follow(it, &seen));
        }
        solution.learn(image, &word(image.width()), true);
        while solution.invert_one() {}
        for condition in conditions.conjuncts() {
            solution.learn(&condition, &true.into(), false);
        }
        while solution.invert_one() || solution.tabulate_one() {}
        let mut left = solution.equations.iter();
        match left.find(|it| it.is_required && !solution.is_known(&it.unknown)) {
            Some(unsolved) => Err(unsolved.unknown.clone()),
            None => Ok(solution),
        }
    }

    /// Learns what a `decode` assigns, given the values that the word holds as they are.
    fn follow(&mut self, decoding: &Decoding, seen: &Self) {
        for (operand, value) in &decoding.assignments {
            let mut is_in_word = true;
            let value = value.substitute(&mut |part| match *part.kind() {
                ExprKind::Local(field) => {
                    let field = &decoding.fields[field.0];
                    let bits = (0..field.width()).map(|bit| seen.bit(&field.slice(bit, 1)));
                    let bits: Vec<_> = bits.collect();
                    is_in_word &= bits.iter().any(Option::is_some);
                    Some(from_bits(
                        bits.into_iter().map(|it| it.unwrap_or(false.into())),
                    ))
                }
                ExprKind::Parameter(_) if self.is_known(part) => Some(self.apply(part)),
                ExprKind::Parameter(_) => Some(seen.apply(part)),
                _ => None,
            });
            // Otherwise the rule belongs to another case of the image.
            if is_in_word {
                self.decoded_by.get_or_insert(decoding.rule);
                self.learn(operand, &value, false);
            }
        }
    }

    /// Where the word holds one bit of an operand or of a computed value.
    fn bit(&self, bit: &Expr) -> Option<Expr> {
        let (whole, position) = match bit.kind() {
            ExprKind::Constant(_) => return Some(bit.clone()),
            ExprKind::Slice(whole, position) => (whole, *position),
            _ => (bit, 0),
        };
        let pieces = match whole.kind() {
            ExprKind::Parameter(path) => self.operands.get(path)?,
            _ => {
                &self
                    .equations
                    .iter()
                    .find(|it| it.unknown == *whole)?
                    .pieces
            }
        };
        let (low, piece) = pieces.range(..=position).next_back()?;
        (position - low < piece.width()).then(|| piece.slice(position - low, 1))
    }

    /// An expression over operands as one over the word. Bits that nothing gives are zero.
    pub fn apply(&self, expr: &Expr) -> Expr {
        expr.substitute(&mut |part| {
            let ExprKind::Parameter(path) = part.kind() else {
                return None;
            };
            Some(assemble(
                self.operands.get(path).unwrap_or(&Pieces::new()),
                part.width(),
            ))
        })
    }

    fn unknowns(&self, expr: &Expr) -> Vec<(Path, u32)> {
        let operands = operands_in(expr).into_iter();
        operands
            .filter(|(path, _)| !self.operands.contains_key(path))
            .collect()
    }

    fn is_known(&self, expr: &Expr) -> bool {
        self.unknowns(expr).is_empty()
    }

    /// Whether each bit of an operand that an expression reads is known, and not just taken as zero.
    fn has_every_bit(&self, expr: &Expr) -> bool {
        let whole = match expr.kind() {
            ExprKind::Slice(whole, _) => whole,
            _ => expr,
        };
        match whole.kind() {
            ExprKind::Parameter(_) => {
                (0..expr.width()).all(|it| self.bit(&expr.slice(it, 1)).is_some())
            }
            _ => expr.operands().all(|it| self.has_every_bit(it)),
        }
    }

    /// Records that `expr` equals `value`.
    fn learn(&mut self, expr: &Expr, value: &Expr, is_required: bool) {
        for (position, part) in expr.parts() {
            let value = value.slice(position, part.width());
            let (whole, low) = match part.kind() {
                ExprKind::Constant(_) => continue,
                ExprKind::Slice(whole, low) => (whole, *low),
                _ => (&part, 0),
            };
            let pieces = match whole.kind() {
                ExprKind::Parameter(path) => self.operands.entry(path.clone()).or_default(),
                _ => {
                    let mut equations = self.equations.iter();
                    let position = equations.position(|it| it.unknown == *whole);
                    let position = position.unwrap_or_else(|| {
                        self.equations.push(Equation {
                            unknown: whole.clone(),
                            pieces: Pieces::new(),
                            is_required,
                        });
                        self.equations.len() - 1
                    });
                    &mut self.equations[position].pieces
                }
            };
            add_piece(pieces, low, &compact(&value));
        }
    }

    /// Takes one equation a step towards its operands.
    fn invert_one(&mut self) -> bool {
        let mut equations = self.equations.iter().enumerate();
        let Some((position, (inner, value))) = equations.find_map(|(position, equation)| {
            let value = assemble(&equation.pieces, equation.unknown.width());
            Some((position, self.invert(&equation.unknown, &value)?))
        }) else {
            return false;
        };
        let is_required = self.equations.remove(position).is_required;
        self.learn(&inner, &value, is_required);
        true
    }

    /// An operand of `expr` and its value, if that follows from `expr` being `value`.
    fn invert(&self, expr: &Expr, value: &Expr) -> Option<(Expr, Expr)> {
        use BinaryOp::*;
        let (inner, value) = match expr.kind() {
            ExprKind::SignExtend(inner) => (inner, value.slice(0, inner.width())),
            ExprKind::Concat(..) | ExprKind::ZeroExtend(_) => (expr, value.clone()),
            ExprKind::Unary(
                op @ (UnaryOp::Not | UnaryOp::Negate | UnaryOp::ReverseBits | UnaryOp::SwapBytes),
                inner,
            ) => (inner, value.unary(*op)),
            // Some bits of an operand may follow from its others.
            ExprKind::Binary(Equal, left, right) if value.is(true) && self.is_known(expr) => {
                match [left, right].map(|it| self.has_every_bit(it)) {
                    [false, true] => (left, self.apply(right)),
                    [true, false] => (right, self.apply(left)),
                    _ => return None,
                }
            }
            _ if self.is_known(expr) => return None,
            ExprKind::Binary(op, left, right) if self.is_known(right) => {
                let is_constant = right.as_constant().is_some();
                let right = self.apply(right);
                let value = match op {
                    Equal if value.is(true) => right,
                    Add => value.binary(Subtract, &right),
                    Subtract => value.binary(Add, &right),
                    Xor => value.binary(Xor, &right),
                    And if is_constant => value.clone(),
                    Or if is_constant => value.binary(And, &right.not()),
                    ShiftLeft => value.binary(ShiftRight, &right),
                    ShiftRight | ShiftRightSigned => value.binary(ShiftLeft, &right),
                    RotateLeft => value.binary(RotateRight, &right),
                    RotateRight => value.binary(RotateLeft, &right),
                    Multiply => other_factor(value, right.as_constant()?),
                    Divide | DivideSigned if is_constant => value.binary(Multiply, &right),
                    _ => return None,
                };
                (left, value)
            }
            ExprKind::Binary(op, left, right) if self.is_known(left) => {
                let left = self.apply(left);
                let value = match op {
                    Equal if value.is(true) => left,
                    Add => value.binary(Subtract, &left),
                    Subtract => left.binary(Subtract, value),
                    Xor => value.binary(Xor, &left),
                    _ => return None,
                };
                (right, value)
            }
            _ => return None,
        };
        Some((inner.clone(), value))
    }

    /// Finds the small operands of one equation by trying their values against all equations.
    fn tabulate_one(&mut self) -> bool {
        let mut groups = self.equations.iter().map(|it| self.unknowns(&it.unknown));
        let bits = |group: &[(Path, u32)]| group.iter().map(|(_, width)| width).sum::<u32>();
        let Some(group) = groups.find(|group| (1..=MAX_TABLE_BITS).contains(&bits(group))) else {
            return false;
        };
        let operands = group.iter();
        let operands =
            operands.map(|(path, width)| Expr::new(ExprKind::Parameter(path.clone()), *width));
        let Some(all) = operands.reduce(|high, low| high.concat(&low)) else {
            return false;
        };
        let mut table = Vec::<(Expr, Expr)>::new();
        for value in 0..1 << all.width() {
            let value = Expr::constant(all.width(), value);
            let fits = self.fits(&group, &value);
            if !fits.is(false) && table.iter().all(|(earlier, _)| *earlier != fits) {
                table.push((fits, value));
            }
        }
        let last = table
            .pop()
            .map_or(Expr::constant(all.width(), 0), |it| it.1);
        let rows = table.iter().rev();
        let found = rows.fold(last, |others, (fits, value)| fits.select(value, &others));
        self.learn(&all, &found, true);
        true
    }

    /// The condition that the word agrees with this value of the group's operands, side by side.
    fn fits(&self, group: &[(Path, u32)], value: &Expr) -> Expr {
        let mut assume = |part: &Expr| {
            let ExprKind::Parameter(path) = part.kind() else {
                return None;
            };
            let position = group.iter().position(|(other, _)| other == path)?;
            let low = group[position + 1..].iter().map(|(_, width)| width).sum();
            Some(value.slice(low, part.width()))
        };
        let mut fits = Expr::from(true);
        for equation in &self.equations {
            let assumed = equation.unknown.substitute(&mut assume);
            if assumed != equation.unknown && self.is_known(&assumed) {
                let result = self.apply(&assumed);
                for (&low, piece) in &equation.pieces {
                    let expected = result.slice(low, piece.width());
                    fits = fits.and_also(&piece.binary(BinaryOp::Equal, &expected));
                }
            }
        }
        fits
    }
}

/// The least number that gives `product` when multiplied by `factor`, wrapping, if any does.
fn other_factor(product: &Expr, factor: &Bits) -> Expr {
    let twos = factor.unary(UnaryOp::TrailingZeros);
    let odd = factor.binary(BinaryOp::ShiftRight, &twos);
    // An odd number to the power of 2 ** width is 1, so one power less is its inverse.
    let inverse = odd.binary(BinaryOp::Power, &Bits::ones(odd.width()));
    let scaled = product.binary(BinaryOp::Multiply, &inverse.into());
    scaled.binary(BinaryOp::ShiftRight, &twos.into())
}

/// Adds those bits of `value`, which lies from `low` upwards, that are not known yet.
fn add_piece(pieces: &mut Pieces, low: u32, value: &Expr) {
    let end = low + value.width();
    let mut next = low;
    let taken = pieces
        .iter()
        .map(|(&start, it)| (start, start + it.width()));
    for (start, stop) in taken.chain([(end, end)]).collect::<Vec<_>>() {
        if next < start.min(end) {
            pieces.insert(next, value.slice(next - low, start.min(end) - next));
        }
        next = next.max(stop);
    }
}

fn assemble(pieces: &Pieces, width: u32) -> Expr {
    let zero = Expr::from(Bits::zero(width));
    let pieces = pieces.iter();
    pieces.fold(zero, |all, (&low, piece)| all.with_slice(low, piece))
}
