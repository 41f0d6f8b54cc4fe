//! Patterns: the wordings of forms, solved for their operands.

use std::collections::{BTreeMap, BTreeSet};

use super::equations::{Equations, Solved, conjuncts_where, reads_surroundings};
use super::tokens::{self, Token};
use super::{Parser, labels};
use crate::lower::codec::Decoded;
use crate::lower::expand::{Expander, Nesting, Part, Wording};
use crate::lower::library::Library;
use crate::lower::shapes::{FamilyId, Form};
use crate::{
    BinaryOp, Diagnostic, Expr, ExprKind, LocalId, NumberStyle, Path, Piece, Radix, StorageKind,
};

/// A record with more wordings than this gets a parser, so that they do not multiply.
const MAX_INLINED_WORDINGS: usize = 4;

/// One way to write a form. Its expressions have a local for each of `reads`.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// What the text has to be.
    pub tokens: Vec<Token>,
    /// How the values of the tokens are taken, in order.
    pub reads: Vec<Read>,
    /// That some operands are written with these values.
    pub condition: Expr,
    /// The part of that which reads fields, and so is checked when an instruction is complete.
    pub field_condition: Expr,
    /// The form with those operands.
    pub operand: Decoded,
}

/// How a value is taken from a parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Read {
    /// A number of this width.
    Unsigned(u32),
    /// A signed number of this width.
    Signed(u32),
    /// The distance to an address, of this width.
    Target(u32),
    /// The address of the instruction, which is not in the text.
    Address,
    /// An operand, by the parser at this position.
    Operand(usize),
    /// An operand by this parser, which has to equal that local.
    Again(usize, LocalId),
}

/// A pattern before it is solved.
pub struct Draft {
    pub tokens: Vec<Token>,
    reads: Vec<Read>,
    pub equations: Equations,
}

/// The parsers that the roots need, and the position of each root's.
pub fn parsers(
    library: &mut Library,
    roots: &[FamilyId],
) -> Result<(Vec<Parser>, Vec<usize>), Diagnostic> {
    let mut builder = Builder {
        library,
        wordings: BTreeMap::new(),
        parsers: Vec::new(),
        positions: BTreeMap::new(),
    };
    let (shapes, mut closed) = (builder.library.shapes, BTreeSet::new());
    // With a layout, the slots are read one by one, and the root never is.
    let families = 0..roots.iter().map(|root| root.0 + 1).max().unwrap_or(0);
    let records = shapes.record_families.keys().copied();
    for family in records.chain(families.map(FamilyId)) {
        let forms = shapes[family].forms.iter();
        let forms = forms.map(|form| wordings(builder.library, form, &closed));
        let (wordings, are_closed): (Vec<_>, Vec<_>) = forms.collect::<Result<_, _>>()?;
        let is_inlined = shapes.record_families.contains_key(&family)
            && wordings[0].len() <= MAX_INLINED_WORDINGS;
        if !is_inlined && are_closed.into_iter().all(|it| it) {
            closed.insert(family);
        }
        builder.wordings.insert(family, wordings);
    }
    let roots = roots.iter().map(|&root| builder.parser(root, false));
    let roots = roots.collect::<Result<_, _>>()?;
    Ok((builder.parsers, roots))
}

/// The wordings of a form, in which operands are nested wherever nothing else looks inside them.
fn wordings(
    library: &mut Library,
    form: &Form,
    closed: &BTreeSet<FamilyId>,
) -> Result<(Vec<Wording>, bool), Diagnostic> {
    let mut nesting = Nesting {
        closed,
        inlined: BTreeSet::new(),
    };
    loop {
        let (wordings, is_closed) = Expander::wordings(library, form, &nesting)?;
        let known = nesting.inlined.len();
        for wording in &wordings {
            let mentioned = mentioned(wording);
            nesting
                .inlined
                .extend(wording.parts.iter().filter_map(|part| match part {
                    Part::Nested(_, path) if mentioned.iter().any(|it| it.starts_with(path)) => {
                        Some(path.clone())
                    }
                    _ => None,
                }));
        }
        if nesting.inlined.len() == known {
            return Ok((wordings, is_closed));
        }
    }
}

/// The paths that the values and the condition of a wording read.
fn mentioned(wording: &Wording) -> BTreeSet<Path> {
    let mut paths = BTreeSet::new();
    let mut visit = |part: &Expr| {
        if let ExprKind::Parameter(path) = part.kind() {
            paths.insert(path.clone());
        }
    };
    wording.condition.walk(&mut visit);
    for part in &wording.parts {
        if let Part::Piece(piece) = part {
            Piece::walk_exprs(std::slice::from_ref(piece), &mut visit);
        }
    }
    paths
}

struct Builder<'l, 's> {
    library: &'l mut Library<'s>,
    /// For each family, the wordings of each form.
    wordings: BTreeMap<FamilyId, Vec<Vec<Wording>>>,
    parsers: Vec<Parser>,
    positions: BTreeMap<(FamilyId, bool), usize>,
}

impl Builder<'_, '_> {
    fn parser(&mut self, family: FamilyId, is_blank: bool) -> Result<usize, Diagnostic> {
        if let Some(&position) = self.positions.get(&(family, is_blank)) {
            return Ok(position);
        }
        let shapes = self.library.shapes;
        let is_statement = family == shapes.instructions() || shapes.is_shorthand(family);
        let mut patterns = Vec::new();
        let forms = match is_blank {
            true => vec![vec![Wording::of(Vec::new())]; shapes[family].forms.len()],
            false => self.wordings.remove(&family).unwrap_or_default(),
        };
        for (position, mut wordings) in forms.into_iter().enumerate() {
            wordings.retain(|wording| !(is_statement && wording.parts.is_empty()));
            patterns.extend(self.patterns(family, position, &wordings)?);
        }
        if !is_blank {
            patterns.extend(labels::patterns(self.library, family)?);
        }
        self.positions
            .insert((family, is_blank), self.parsers.len());
        self.parsers.push(Parser {
            family,
            is_blank,
            patterns,
        });
        Ok(self.parsers.len() - 1)
    }

    fn patterns(
        &mut self,
        family: FamilyId,
        position: usize,
        wordings: &[Wording],
    ) -> Result<Vec<Pattern>, Diagnostic> {
        let (spec, shapes) = (self.library.spec, self.library.shapes);
        let form = &shapes[family].forms[position];
        let choices = shapes.choices(&form.fields, &[]);
        let is_choice = |part: &Expr| matches!(part.kind(), ExprKind::Parameter(path) if choices.iter().any(|it| path.starts_with(&it.0)));
        let hint = conjuncts_where(&Expander::guard(self.library, form)?, |it| {
            !it.any(&mut |part| is_choice(part))
        });
        let mut patterns = Vec::<Pattern>::new();
        for wording in wordings {
            let mut draft = Draft::new(wording.condition.clone(), hint.clone());
            for part in &wording.parts {
                match part {
                    Part::Piece(piece) => draft.piece(piece),
                    Part::Label(parameters) => {
                        let values = draft.label(parameters.iter().map(Expr::width), 64).0;
                        draft
                            .equations
                            .values
                            .extend(parameters.iter().cloned().zip(values));
                    }
                    Part::Nested(family, path) => draft.nested(self.parser(*family, false)?, path),
                }
            }
            let mentioned = mentioned(wording);
            for (path, family) in &choices {
                let mut used = mentioned.iter().chain(draft.equations.nested.keys());
                if !used.any(|it| it.starts_with(path)) {
                    draft.nested(self.parser(*family, true)?, path);
                }
            }
            let solved = draft.solve(self.library, family, position);
            for pattern in solved.map_err(|error| {
                error.at(
                    spec[form.rule].declaration.span,
                    "in the syntax of this rule",
                )
            })? {
                // A spelling without conditions makes the same one with some needless.
                let is_general = pattern.condition.is(true) && pattern.field_condition.is(true);
                patterns.retain(|it| {
                    !(is_general
                        && it.tokens == pattern.tokens
                        && it.reads == pattern.reads
                        && it.operand == pattern.operand)
                });
                patterns.push(pattern);
            }
        }
        Ok(patterns)
    }
}

impl Draft {
    pub fn new(condition: Expr, hint: Expr) -> Self {
        Self {
            tokens: Vec::new(),
            reads: Vec::new(),
            equations: Equations::new(condition, hint),
        }
    }

    fn read(&mut self, read: Read, width: u32) -> Expr {
        self.reads.push(read);
        Expr::local(LocalId(self.reads.len() - 1), width)
    }

    fn piece(&mut self, piece: &Piece) {
        match piece {
            Piece::Literal(text) => tokens::push_text(&mut self.tokens, text),
            Piece::Number(value, style) => self.number(value, *style),
            Piece::Name(table, value) => self.value(Token::Name(*table), value, Read::Unsigned),
            Piece::Target(offset) => {
                self.value(Token::Target, narrowed(offset, true), Read::Target)
            }
            Piece::If(..) | Piece::Syntax(_) | Piece::Image(_) => {
                unreachable!("a wording has none of these")
            }
        }
    }

    fn number(&mut self, value: &Expr, style: NumberStyle) {
        let is_signed = style.radix == Radix::SignedDecimal;
        let token = match style.radix {
            Radix::Binary if tokens::strip_prefix(&mut self.tokens, "0b") => Token::Number,
            Radix::Binary => Token::Digits(2),
            Radix::LowerHex | Radix::UpperHex if tokens::strip_prefix(&mut self.tokens, "0x") => {
                Token::Number
            }
            Radix::LowerHex | Radix::UpperHex => Token::Digits(16),
            // An expression would take a leading zero for octal.
            _ if style.zero_padded && style.width > 1 => Token::Digits(10),
            _ => match value.as_constant() {
                Some(bits) if !tokens::awaits_keyword_value(&self.tokens) => {
                    let number = if is_signed {
                        bits.signed()
                    } else {
                        bits.unsigned().clone().into()
                    };
                    return tokens::push_text(&mut self.tokens, &number.to_string());
                }
                _ => Token::Number,
            },
        };
        self.value(
            token,
            narrowed(value, is_signed),
            if is_signed {
                Read::Signed
            } else {
                Read::Unsigned
            },
        );
    }

    fn value(&mut self, token: Token, value: &Expr, read: fn(u32) -> Read) {
        let width = value.width().min(u64::BITS);
        let (read, is_signed) = (read(width), !matches!(read(width), Read::Unsigned(_)));
        let known = self.read(read, width).resize(value.width(), is_signed);
        self.equations.values.push((value.clone(), known));
        self.tokens.push(token);
    }

    /// A label within a distance of `reach` bits. Gives its address and then the instruction's, at
    /// these widths, and the distance.
    pub fn label(&mut self, widths: impl Iterator<Item = u32>, reach: u32) -> (Vec<Expr>, Expr) {
        self.tokens.push(Token::Label);
        let distance = self.read(Read::Target(reach), reach);
        let current = self.read(Read::Address, u64::BITS);
        let target = current.binary(BinaryOp::Add, &distance.resize(u64::BITS, true));
        let values = [target, current].into_iter().zip(widths);
        (
            values
                .map(|(value, width)| value.zero_extend(width))
                .collect(),
            distance,
        )
    }

    fn nested(&mut self, parser: usize, path: &Path) {
        self.tokens.push(Token::Operand(parser));
        match self.equations.nested.get(path).map(Expr::kind) {
            Some(&ExprKind::Local(first)) => self.reads.push(Read::Again(parser, first)),
            _ => {
                let operand = self.read(Read::Operand(parser), 0);
                self.equations.nested.insert(path.clone(), operand);
            }
        }
    }

    pub fn solve(
        mut self,
        library: &Library,
        family: FamilyId,
        form: usize,
    ) -> Result<Vec<Pattern>, Diagnostic> {
        tokens::gather_keywords(&mut self.tokens);
        let reads_fields = |expr: &Expr| {
            expr.any(&mut |part| matches!(*part.kind(), ExprKind::Initial(id) if library.spec[id].kind == StorageKind::Field))
        };
        let pattern = |Solved {
                           condition, operand, ..
                       }| {
            // No text can give an operand that follows only from fields or the configuration.
            let mut is_usable = true;
            operand.map_exprs(&mut |value| {
                is_usable &= !reads_surroundings(value);
                value.clone()
            });
            let operand = match operand {
                Decoded::Form(_, _, fields)
                    if library.shapes.record_families.contains_key(&family) =>
                {
                    Decoded::Record(library.shapes[family].forms[0].rule, fields)
                }
                _ => operand,
            };
            is_usable.then(|| Pattern {
                tokens: self.tokens.clone(),
                reads: self.reads.clone(),
                field_condition: conjuncts_where(&condition, reads_fields),
                condition: conjuncts_where(&condition, |it| !reads_fields(it)),
                operand,
            })
        };
        let solved = self.equations.solve(library.shapes, family, form)?;
        Ok(solved.into_iter().filter_map(pattern).collect())
    }
}

/// A value without an extension that does not change how it is printed.
fn narrowed(value: &Expr, is_signed: bool) -> &Expr {
    match value.kind() {
        ExprKind::SignExtend(inner) if is_signed => inner,
        ExprKind::ZeroExtend(inner) if !is_signed => inner,
        _ => value,
    }
}
