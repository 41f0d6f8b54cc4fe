//! Likely mistakes in operands, syntax and `var`s.

use std::collections::{BTreeMap, BTreeSet};

use super::listed_families;
use crate::lower::{
    Arrangement, Decoded, Ending, FamilyId, Field, FieldType, Form, Invocation, Pattern, Program,
    Stage, Step, Token,
};
use crate::{
    Diagnostic, Expr, ExprKind, FunctionId, Instance, Path, Piece, RuleId, Span, Stmt, StmtKind,
    StorageId,
};

/// Warns of operands that no image holds.
pub fn missing_operands(program: &Program, warnings: &mut Vec<Diagnostic>) {
    for family in listed_families(program) {
        let forms = program.shapes[family].forms.iter();
        for (form, arrangements) in forms.zip(&program.codecs[family.0].arrangements) {
            let held = held_operands(arrangements);
            let mut missing = Vec::new();
            add_missing(program, &form.fields, &[], &held, &mut missing);
            for path in missing.iter().filter(|_| !arrangements.is_empty()) {
                let (rule, operand) = (
                    &program.spec[form.rule].declaration,
                    super::print::operand_name(program, form, path),
                );
                let message = format!(
                    "the operand `{operand}` of `{}` is missing from its image",
                    rule.name
                );
                warnings.push(
                    Diagnostic::warning(message)
                        .at(
                            parameter_span(program, form, path[0]),
                            "this is always decoded as zero",
                        )
                        .help("put it in the `image`, or remove it"),
                );
            }
        }
    }
}

fn held_operands(arrangements: &[Arrangement]) -> BTreeSet<Path> {
    let mut held = BTreeSet::new();
    for it in arrangements {
        let filled = it.fills.iter().map(|(.., value)| value);
        // A condition that is not an equation restricts an operand, but does not give its value.
        let equations = it
            .guard
            .conjuncts()
            .into_iter()
            .filter(|it| matches!(it.kind(), ExprKind::Binary(crate::BinaryOp::Equal, ..)));
        for expr in [&it.image, &it.applies]
            .into_iter()
            .chain(filled)
            .cloned()
            .chain(equations)
        {
            expr.walk(&mut |part| {
                if let ExprKind::Parameter(path) = part.kind() {
                    held.insert(path.clone());
                }
            });
        }
        held.extend(
            it.nested
                .iter()
                .filter(|(_, width)| *width == 0)
                .map(|(path, _)| path.clone()),
        );
    }
    held
}

fn add_missing(
    program: &Program,
    fields: &[Field],
    prefix: &[usize],
    held: &BTreeSet<Path>,
    missing: &mut Vec<Path>,
) {
    for (position, field) in fields.iter().enumerate() {
        let path = [prefix, &[position]].concat();
        match field.ty {
            FieldType::Record(rule) => add_missing(
                program,
                &program.shapes.records[&rule],
                &path,
                held,
                missing,
            ),
            FieldType::Family(family) if matches!(&program.shapes[family].forms[..], [only] if only.fields.is_empty()) =>
                {}
            _ if held.iter().any(|it| it.starts_with(&path)) => {}
            _ => missing.push(path),
        }
    }
}

fn parameter_span(program: &Program, form: &Form, field: usize) -> Span {
    let wrappers = form
        .wrappers
        .iter()
        .map(|&(rule, position)| (rule, Some(position)));
    let mut spans = wrappers
        .chain([(form.rule, None)])
        .flat_map(|(rule, wrapped)| {
            let parameters = program.spec.and_rule(rule).parameters.iter().enumerate();
            parameters
                .filter(move |(position, _)| Some(*position) != wrapped)
                .map(|(_, it)| it.span)
        });
    spans.nth(field).unwrap_or_default()
}

/// Warns of instructions whose text is empty, or leaves out an operand that the action uses.
pub fn unprinted_operands(program: &Program, warnings: &mut Vec<Diagnostic>) {
    // The operations of a wide instruction are printed together, and may well be silent.
    if program.spec.layout.is_some() {
        return;
    }
    let family = program.shapes.instructions();
    for (form, text) in program.shapes[family]
        .forms
        .iter()
        .zip(&program.syntaxes[family.0])
    {
        let (declaration, rule) = (
            &program.spec[form.rule].declaration,
            program.spec.and_rule(form.rule),
        );
        if text.is_empty() {
            let warning = Diagnostic::warning(format!("`{}` has no syntax", declaration.name));
            warnings.push(warning.at(declaration.span, "this cannot be assembled or printed"));
            continue;
        }
        let (mut printed, mut used) = (BTreeSet::new(), BTreeSet::new());
        add_printed(text, &mut printed);
        for statement in rule.blocks.values().flat_map(|it| &it.statements) {
            statement.walk_exprs(&mut |part| used.extend(parameter_of(part)));
            statement.walk(&mut |inner| {
                if let Some(ExprKind::Parameter(path)) = inner.target() {
                    used.insert(path[0]);
                }
            });
        }
        // The operands of wrappers come first.
        let first = form.fields.len() - rule.parameters.len();
        for position in used
            .into_iter()
            .filter(|it| !printed.contains(&(first + it)))
        {
            let operand = &form.fields[first + position].name;
            let message = format!(
                "the operand `{operand}` of `{}` is missing from its syntax",
                declaration.name
            );
            warnings.push(
                Diagnostic::warning(message)
                    .at(
                        rule.parameters[position].span,
                        "the text does not depend on this",
                    )
                    .help(format!("a mode or an op is printed by `{operand}.syntax`")),
            );
        }
    }
}

fn parameter_of(expr: &Expr) -> Option<usize> {
    match expr.kind() {
        ExprKind::Parameter(path) => Some(path[0]),
        _ => None,
    }
}

fn add_printed(text: &[Piece], printed: &mut BTreeSet<usize>) {
    for piece in text {
        match piece {
            Piece::Number(value, _)
            | Piece::Name(_, value)
            | Piece::Target(value)
            | Piece::If(value, ..) => value.walk(&mut |part| printed.extend(parameter_of(part))),
            Piece::Syntax(Instance::Parameter(path)) | Piece::Image(Instance::Parameter(path)) => {
                printed.extend(path.first())
            }
            _ => {}
        }
        if let Piece::If(_, then, otherwise) = piece {
            add_printed(then, printed);
            add_printed(otherwise, printed);
        }
    }
}

/// Warns of texts that can be read in two ways.
pub fn ambiguous_syntax(program: &Program, warnings: &mut Vec<Diagnostic>) {
    let is_number =
        |token: &Token| matches!(token, Token::Number | Token::Digits(_) | Token::Target);
    let mut reported = BTreeSet::new();
    for parser in program.assembly.parsers.iter().filter(|it| !it.is_blank) {
        let mut first_users = BTreeMap::<String, RuleId>::new();
        for pattern in &parser.patterns {
            let Decoded::Form(family, form, _) = pattern.operand else {
                continue;
            };
            let Some(rule) = program.shapes[family].forms.get(form).map(|it| it.rule) else {
                continue;
            };
            let declaration = &program.spec[rule].declaration;
            if pattern
                .tokens
                .array_windows()
                .any(|[a, b]| is_number(a) && is_number(b))
                && reported.insert((rule, rule))
            {
                let message = format!(
                    "the syntax of `{}` has two numbers in a row",
                    declaration.name
                );
                warnings.push(
                    Diagnostic::warning(message)
                        .at(declaration.span, "nothing shows where the first one ends"),
                );
            }
            if !is_unconditional(program, family, form, pattern) {
                continue;
            }
            let first = *first_users
                .entry(format!("{:?}", pattern.tokens))
                .or_insert(rule);
            if first != rule && reported.insert((first, rule)) {
                let first = &program.spec[first].declaration;
                let message = format!(
                    "`{}` and `{}` are written the same way",
                    declaration.name, first.name
                );
                warnings.push(
                    Diagnostic::warning(message)
                        .at(declaration.span, "its text does not tell it from the other")
                        .also(first.span, "the assembler tries this first")
                        .help("change the `syntax` of one, or give one a `guard`"),
                );
            }
        }
    }
}

/// Whether a pattern spells a form for any operands. In a layout, equal spellings are how the
/// assembler is given a choice.
fn is_unconditional(program: &Program, family: FamilyId, form: usize, pattern: &Pattern) -> bool {
    let arrangements = program.codecs[family.0].arrangements.get(form);
    let is_free = |it: &Arrangement| {
        !it.guard
            .any(&mut |part| matches!(part.kind(), ExprKind::Parameter(_)))
    };
    program.spec.layout.is_none()
        && !pattern.tokens.is_empty()
        && pattern.condition.is(true)
        && arrangements.is_some_and(|all| all.iter().all(is_free))
}

/// Warns of `var`s that an instruction can read before it writes them.
pub fn unwritten_variables(program: &Program, warnings: &mut Vec<Diagnostic>) {
    let mut flows = Flows {
        program,
        routines: BTreeMap::new(),
        units: BTreeMap::new(),
    };
    let mut reported = BTreeSet::new();
    for (form, plan) in program
        .shapes
        .planned
        .forms
        .iter()
        .zip(&program.plans[&FamilyId::PLANNED])
    {
        for id in flows.stage(&plan.stage).exposed {
            let variable = &program.spec[id];
            if program.kept_variables.contains(&id)
                && variable.role.is_none()
                && reported.insert(id)
            {
                let message = format!(
                    "`{}` can be read before it is written",
                    variable.declaration.name
                );
                warnings.push(Diagnostic::warning(message)
                    .at(program.spec[form.rule].declaration.span, "this sees what an earlier instruction left in it")
                    .also(variable.declaration.span, "")
                    .help("if it is meant to carry a value between instructions, declare it with `reg`"));
            }
        }
    }
}

/// What code reads before it has written it, and what it writes on every path.
#[derive(Clone, Default)]
struct Flow {
    exposed: BTreeSet<StorageId>,
    written: BTreeSet<StorageId>,
}

impl Flow {
    fn then(&mut self, next: &Self) {
        self.exposed.extend(next.exposed.difference(&self.written));
        self.written.extend(&next.written);
    }

    fn or(mut self, other: Self) -> Self {
        self.exposed.extend(other.exposed);
        self.written.retain(|it| other.written.contains(it));
        self
    }
}

struct Flows<'p> {
    program: &'p Program,
    routines: BTreeMap<FunctionId, Flow>,
    units: BTreeMap<FamilyId, Flow>,
}

impl Flows<'_> {
    fn stage(&mut self, stage: &Stage) -> Flow {
        let mut flow = Flow::default();
        match stage {
            Stage::If(_, then, otherwise) => return self.stage(then).or(self.stage(otherwise)),
            // Nothing runs afterwards to find anything unwritten.
            Stage::Stop(_) => flow.written.clone_from(&self.program.kept_variables),
            Stage::Run { steps, ending, .. } => {
                for step in steps {
                    match step {
                        Step::Operation(operation) => flow.then(&self.operation(operation)),
                        Step::Unit { family, .. } => flow.then(&self.unit(*family)),
                        Step::Barrier => {}
                    }
                }
                if let Some(Ending::Branch(last, ..) | Ending::Jump(last)) = ending {
                    flow.then(&self.operation(last));
                }
            }
        }
        flow
    }

    fn unit(&mut self, family: FamilyId) -> Flow {
        if !self.units.contains_key(&family) {
            let forms = self.program.plans[&family]
                .iter()
                .map(|plan| self.stage(&plan.stage));
            let flow = forms.reduce(Flow::or).unwrap_or_default();
            self.units.insert(family, flow);
        }
        self.units[&family].clone()
    }

    fn operation(&mut self, invocation: &Invocation) -> Flow {
        self.block(
            &self.program.operations[invocation.operation]
                .body
                .statements,
        )
    }

    fn block(&mut self, statements: &[Stmt]) -> Flow {
        let mut flow = Flow::default();
        for statement in statements {
            for input in statement.inputs() {
                input.walk(&mut |part| flow.then(&self.node(part)));
            }
            if let Some(&(ExprKind::Storage(id) | ExprKind::Element(id, ..))) = statement.target() {
                flow.written.insert(id);
            }
            if matches!(statement.kind, StmtKind::Raise(..) | StmtKind::Halt(_)) {
                flow.written.extend(&self.program.kept_variables);
            }
            let blocks = statement.blocks().map(|block| self.block(block));
            flow.then(&blocks.reduce(Flow::or).unwrap_or_default());
        }
        flow
    }

    fn node(&mut self, part: &Expr) -> Flow {
        match *part.kind() {
            ExprKind::Storage(id) | ExprKind::Element(id, ..) => Flow {
                exposed: [id].into(),
                ..Flow::default()
            },
            ExprKind::Call(function, _) => {
                if !self.routines.contains_key(&function) {
                    let flow =
                        self.block(&self.program.callees.routines[&function].body.statements);
                    self.routines.insert(function, flow);
                }
                self.routines[&function].clone()
            }
            _ => Flow::default(),
        }
    }
}
