//! Cutting one variant of an action into operations, and finding how it ends.

use std::collections::{BTreeMap, BTreeSet};

use super::expand::is_static;
use super::plan::{Ending, Stage, Step};
use super::shapes::FamilyId;
use super::stage::{Stager, add_locals};
use crate::{BinaryOp, Expr, ExprKind, Intrinsic, Local, LocalId, Role, Span, Stmt, StmtKind};

/// The first element of the spill array for each local that outlives its operation.
type Spilled = BTreeMap<LocalId, u32>;

impl Stager<'_> {
    pub(super) fn leaf(&mut self, mut statements: Vec<Stmt>, ends_block: bool) -> Stage {
        self.expose_branch(&mut statements);
        let returned = statements.pop_if(|last| matches!(last.kind, StmtKind::Return(_)));
        let next = returned
            .as_ref()
            .and_then(|it| it.inputs().first().copied().cloned());
        // If it always stops, any address will do.
        let next = next.unwrap_or_else(|| Expr::constant(64, 0));
        let (output, targets) = match self.branch_parts(&next) {
            _ if is_static(self.statics(), &next) => (None, None),
            Some([condition, taken, not_taken]) => (Some(condition), Some([taken, not_taken])),
            None => (Some(next.zero_extend(64)), None),
        };
        let output_width = output.as_ref().map_or(0, Expr::width);
        if returned.is_some() {
            if self.unit.is_none() {
                self.clear_site(&mut statements);
            }
            statements.push(StmtKind::Return(output).into());
        }

        let mut steps = self.steps(&statements, output_width);
        let last = steps.pop_if(|_| output_width > 0);
        let ending = match (last, targets.map(|both| both.map(|it| it.zero_extend(64)))) {
            (Some(Step::Operation(last)), Some([taken, not_taken])) => {
                Ending::Branch(last, taken, not_taken)
            }
            (Some(Step::Operation(last)), None) => Ending::Jump(last),
            _ => Ending::GoTo(next.zero_extend(64)),
        };
        Stage::Run {
            ends_block,
            steps,
            ending: self.unit.is_none().then_some(ending),
        }
    }

    /// The condition and the two addresses, if `next` chooses between known ones.
    fn branch_parts(&self, next: &Expr) -> Option<[Expr; 3]> {
        match next.kind() {
            ExprKind::Select(condition, taken, not_taken)
                if is_static(self.statics(), taken) && is_static(self.statics(), not_taken) =>
            {
                Some([condition, taken, not_taken].map(Expr::clone))
            }
            _ => None,
        }
    }

    /// If an earlier operation chooses between known addresses, has it keep only the condition.
    fn expose_branch(&mut self, statements: &mut Vec<Stmt>) {
        let Some(StmtKind::Return(Some(next))) = statements.last().map(|it| &it.kind) else {
            return;
        };
        let is_assigned = statements
            .iter()
            .any(|it| it.any(&mut |it| it.target() == Some(next.kind())));
        let definition = statements
            .iter()
            .enumerate()
            .find_map(|(at, it)| match &it.kind {
                StmtKind::Let(local, value) if *next.kind() == ExprKind::Local(*local) => {
                    Some((at, self.branch_parts(value)?))
                }
                _ => None,
            });
        if let Some((at, [condition, taken, not_taken])) = definition.filter(|_| !is_assigned) {
            let is_taken = LocalId(self.locals.len());
            self.locals.push(Local {
                name: "is_taken".into(),
                width: 1,
            });
            let next = Expr::local(is_taken, 1).select(&taken, &not_taken);
            statements.pop();
            statements.push(StmtKind::Return(Some(next)).into());
            statements.insert(at, StmtKind::Let(is_taken, condition).into());
            *statements = self.tidy.run(std::mem::take(statements));
        }
    }

    /// Clears what operations stored about their site, which is zero between instructions.
    fn clear_site(&self, statements: &mut Vec<Stmt>) {
        let spec = self.tidy.spec;
        for storage in self.tidy.callees.effects(spec, statements).writes {
            if let Some(Role::PcIsCurrent | Role::InstructionLength | Role::InstructionBits) =
                spec[storage].role
            {
                let width = spec[storage].ty.width();
                let location = Expr::new(ExprKind::Storage(storage), width);
                statements.push(StmtKind::Assign(location, Expr::constant(width, 0)).into());
            }
        }
    }

    fn steps(&mut self, statements: &[Stmt], output_width: u32) -> Vec<Step> {
        let parts: Vec<_> = statements.split(|it| it.cut().is_some()).collect();
        let mut cuts = statements.iter().filter_map(Stmt::cut);
        let (mut spilled, mut used) = (Spilled::new(), 0);
        for part in &parts {
            for local in self.free_locals(part) {
                spilled.entry(local).or_insert_with(|| {
                    let words = self.locals[local.0].width.div_ceil(64);
                    used += words;
                    used - words
                });
            }
        }
        let mut steps = Vec::new();
        let mut unit_spills = BTreeMap::new();
        for part in parts {
            let cut = cuts.next();
            let code = self.with_spills(part, &spilled);
            if !matches!(
                &code[..],
                [] | [Stmt {
                    kind: StmtKind::Return(None),
                    ..
                }]
            ) {
                let output_width = if cut.is_some() { 0 } else { output_width };
                steps.push(Step::Operation(self.operation(code, output_width)));
            }
            steps.extend(cut.map(|cut| match cut {
                (Intrinsic::Unit(family, phase), [operand, run]) => {
                    let family = FamilyId(family);
                    let first = *unit_spills.entry(run.as_constant()).or_insert_with(|| {
                        let size = self.spills.get(&Some(family)).copied().unwrap_or(0);
                        used += size;
                        used - size
                    });
                    let ExprKind::Parameter(operand) = operand.kind().clone() else {
                        unreachable!("a unit is an operand");
                    };
                    Step::Unit {
                        family,
                        operand,
                        phase,
                        spill: self.spill_index(first),
                    }
                }
                _ => Step::Barrier,
            }));
        }
        let most = self.spills.entry(self.unit).or_default();
        *most = used.max(*most);
        steps
    }

    /// The locals that statements read at run time but do not declare.
    fn free_locals(&self, statements: &[Stmt]) -> BTreeSet<LocalId> {
        let (mut read, mut declared) = (BTreeSet::new(), BTreeSet::new());
        for statement in statements {
            statement.walk(&mut |inner| {
                inner
                    .inputs()
                    .into_iter()
                    .for_each(|it| add_locals(it, &mut read));
                declared.extend(declared_local(inner));
            });
        }
        read.retain(|it| !declared.contains(it) && !self.statics().contains_key(it));
        read
    }

    /// The code of one operation, which takes and leaves values in the spill array.
    fn with_spills(&self, part: &[Stmt], spilled: &Spilled) -> Vec<Stmt> {
        let words = |local: LocalId| {
            let width = self.locals[local.0].width;
            let lows = (0..width).step_by(64).zip(spilled[&local]..);
            lows.map(move |(low, index)| (low, (width - low).min(64), self.spill_element(index)))
        };
        let mut code = Vec::<Stmt>::new();
        for local in self.free_locals(part) {
            let words = words(local).map(|(_, width, element)| element.slice(0, width));
            let value = words.reduce(|low, high| high.concat(&low));
            code.extend(value.map(|value| StmtKind::Let(local, value).into()));
        }
        code.extend_from_slice(part);
        for local in part
            .iter()
            .filter_map(declared_local)
            .filter(|it| spilled.contains_key(it))
        {
            let value = Expr::local(local, self.locals[local.0].width);
            code.extend(words(local).map(|(low, width, element)| {
                StmtKind::Assign(element, value.slice(low, width).zero_extend(64)).into()
            }));
        }
        if !spilled.is_empty() {
            self.tidy.inline(&mut code);
        }
        if self.unit.is_some() {
            code.pop_if(|last| last.kind == StmtKind::Return(None));
            if !Stmt::never_complete(&code) {
                self.clear_site(&mut code);
            }
        }
        code
    }

    fn spill_index(&self, offset: u32) -> Expr {
        let offset = Expr::constant(8, offset.into());
        match self.unit {
            Some(_) => Expr::new(ExprKind::Initial(self.spill()), 8).binary(BinaryOp::Add, &offset),
            None => offset,
        }
    }

    fn spill_element(&self, offset: u32) -> Expr {
        Expr::new(
            ExprKind::Element(self.spill(), self.spill_index(offset), Span::default()),
            64,
        )
    }

    fn spill(&self) -> crate::StorageId {
        let storage = self.tidy.spec.storage_for(Role::Spill);
        storage.expect("every role has a storage by now")
    }
}

fn declared_local(statement: &Stmt) -> Option<LocalId> {
    match statement.kind {
        StmtKind::Let(local, _)
        | StmtKind::Declare(local)
        | StmtKind::For { counter: local, .. } => Some(local),
        _ => None,
    }
}
