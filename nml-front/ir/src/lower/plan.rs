//! Plans: what is done once, when an instruction is decoded.

use nml_runtime::Phase;

use super::operation::Invocation;
use super::shapes::FamilyId;
use crate::{Expr, Local, LocalId, Path, Stmt};

/// The plan of one form. Its expressions read operands, initial values and its own locals, and
/// call [`Program::planning_functions`](super::Program::planning_functions).
#[derive(Clone, Debug)]
pub struct Plan {
    /// Indexed by [`LocalId`].
    pub locals: Vec<Local>,
    /// The locals in use with their values, each after those that it reads.
    pub definitions: Vec<(LocalId, Expr)>,
    /// The choice of what to run.
    pub stage: Stage,
}

/// A part of a [`Plan`].
#[derive(Clone, Debug)]
pub enum Stage {
    /// Condition, then, else.
    If(Expr, Box<Stage>, Box<Stage>),
    /// The form does nothing but this `Raise` or `Halt`.
    Stop(Stmt),
    /// The form runs.
    Run {
        /// Whether the engine has to look at the context and at interrupts afterwards.
        ends_block: bool,
        /// What is left for run time.
        steps: Vec<Step>,
        /// How it finds the next instruction, unless it is only an operand of one.
        ending: Option<Ending>,
    },
}

/// One of the things that a form runs, in order.
#[derive(Clone, Debug)]
pub enum Step {
    /// An operation.
    Operation(Invocation),
    /// A phase of the plan of an operand.
    #[allow(missing_docs)]
    Unit {
        family: FamilyId,
        operand: Path,
        phase: Phase,
        /// The first element of the [`Role::Spill`](crate::Role) array that it may use.
        spill: Expr,
    },
    /// In the plan of an operand: the later steps are its deferred phase.
    Barrier,
}

/// How an instruction finds the next one.
#[derive(Clone, Debug)]
pub enum Ending {
    /// The address is known.
    GoTo(Expr),
    /// The operation returns whether to take the first address.
    Branch(Invocation, Expr, Expr),
    /// The operation returns the address.
    Jump(Invocation),
}

impl Stage {
    /// Calls `visit` on each whole expression.
    pub fn for_each_expr(&self, visit: &mut impl FnMut(&Expr)) {
        match self {
            Self::If(condition, then, otherwise) => {
                visit(condition);
                then.for_each_expr(visit);
                otherwise.for_each_expr(visit);
            }
            Self::Stop(statement) => statement.inputs().into_iter().for_each(visit),
            Self::Run { steps, ending, .. } => {
                for step in steps {
                    if let Step::Operation(operation) = step {
                        operation.arguments.iter().for_each(&mut *visit);
                    }
                }
                match ending {
                    Some(Ending::GoTo(next)) => visit(next),
                    Some(Ending::Branch(operation, taken, not_taken)) => {
                        operation
                            .arguments
                            .iter()
                            .chain([taken, not_taken])
                            .for_each(visit);
                    }
                    Some(Ending::Jump(operation)) => operation.arguments.iter().for_each(visit),
                    None => {}
                }
            }
        }
    }
}
