//! Dropping values that nothing reads and stores that are overwritten.

use std::collections::BTreeSet;

use super::Tidy;
use crate::lower::expand::describes_site;
use crate::{ExprKind, Intrinsic, LocalId, Role, Stmt, StmtKind, StorageId, StorageKind};

/// What matters to the code from some point on.
#[derive(Clone, Default, PartialEq)]
struct Needs {
    /// The locals that may be read before they are assigned.
    locals: BTreeSet<LocalId>,
    /// The scalars that are written again before anything can see them.
    overwritten: BTreeSet<StorageId>,
    /// The translation context is announced again before anything can use it.
    is_announced: bool,
}

impl Needs {
    fn join(&mut self, other: Self) {
        self.locals.extend(other.locals);
        self.overwritten.retain(|it| other.overwritten.contains(it));
        self.is_announced &= other.is_announced;
    }
}

impl Tidy<'_> {
    pub(super) fn prune(&self, statements: &mut Vec<Stmt>) {
        self.prune_block(statements, &mut Needs::default(), &mut BTreeSet::new());
    }

    /// `assigned` collects the locals whose assignments stay, and so need a declaration.
    fn prune_block(
        &self,
        statements: &mut Vec<Stmt>,
        needs: &mut Needs,
        assigned: &mut BTreeSet<LocalId>,
    ) {
        statements.reverse();
        statements.retain_mut(|statement| {
            let stays = self.stays(statement, needs, assigned);
            if stays {
                self.add_needs(statement, needs);
            }
            stays
        });
        statements.reverse();
    }

    fn stays(
        &self,
        statement: &mut Stmt,
        needs: &mut Needs,
        assigned: &mut BTreeSet<LocalId>,
    ) -> bool {
        let has_effect =
            |value: &crate::Expr| !self.callees.expr_effects(self.spec, value).only_reads();
        match &mut statement.kind {
            StmtKind::Let(local, _) if needs.locals.remove(local) => {}
            StmtKind::Let(local, _) if assigned.contains(local) => {
                statement.kind = StmtKind::Declare(*local);
            }
            StmtKind::Let(_, value) if has_effect(value) => {
                statement.kind = StmtKind::Evaluate(value.clone());
            }
            StmtKind::Let(..) => return false,
            StmtKind::Declare(local) => {
                needs.locals.remove(local);
                return assigned.contains(local);
            }
            StmtKind::Assign(location, _) => match *location.kind() {
                ExprKind::Local(local) if needs.locals.remove(&local) => {
                    assigned.insert(local);
                }
                ExprKind::Storage(id) => return self.is_kept(id) && needs.overwritten.insert(id),
                ExprKind::Element(id, ..) => return self.is_kept(id),
                _ => return false,
            },
            StmtKind::Evaluate(call) => match call.kind() {
                ExprKind::Intrinsic(Intrinsic::AnnounceContext, _) => {
                    return !std::mem::replace(&mut needs.is_announced, true);
                }
                _ => return has_effect(call),
            },
            StmtKind::If(_, then, otherwise) => {
                let mut other_needs = needs.clone();
                self.prune_block(then, needs, assigned);
                self.prune_block(otherwise, &mut other_needs, assigned);
                needs.join(other_needs);
                return !then.is_empty() || !otherwise.is_empty();
            }
            StmtKind::For { body, .. } => {
                let pruned = loop {
                    let (mut turn, mut at_start) = (body.clone(), needs.clone());
                    self.prune_block(&mut turn, &mut at_start, assigned);
                    at_start.join(needs.clone());
                    if std::mem::replace(needs, at_start) == *needs {
                        break turn;
                    }
                };
                *body = pruned;
                return !body.is_empty();
            }
            StmtKind::Return(_) => *needs = self.needs_at_return(),
            StmtKind::Raise(..) | StmtKind::Halt(_) => *needs = Needs::default(),
            _ => unreachable!("expansion leaves no other statement"),
        }
        true
    }

    /// An instruction that completes leaves the facts about its site to the engine.
    fn needs_at_return(&self) -> Needs {
        let storages = self.spec.storages.iter().enumerate();
        let left_to_engine = storages.filter(|(_, storage)| {
            let is_left = |role| describes_site(role) || role == Role::PcIsCurrent;
            self.statics.is_some() && storage.role.is_some_and(is_left)
        });
        Needs {
            overwritten: left_to_engine.map(|(id, _)| StorageId(id)).collect(),
            ..Needs::default()
        }
    }

    fn is_kept(&self, storage: StorageId) -> bool {
        self.spec[storage].kind != StorageKind::Variable || self.kept_variables.contains(&storage)
    }

    fn add_needs(&self, statement: &Stmt, needs: &mut Needs) {
        for input in statement.inputs() {
            input.walk(&mut |part| {
                if let ExprKind::Local(local) = part.kind() {
                    needs.locals.insert(*local);
                }
            });
        }
        let effects = self.callees.own_effects(self.spec, statement);
        if effects.stops || matches!(statement.cut(), Some((Intrinsic::Barrier, _))) {
            needs.overwritten.clear();
            needs.is_announced = false;
        }
        needs.overwritten.retain(|it| !effects.reads.contains(it));
    }
}
