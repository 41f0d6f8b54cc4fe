//! Expressions, statements and calls.

use std::ops::ControlFlow;
use std::rc::Rc;

use nml_runtime::{Bus, Stop};

use super::frame::{Binding, Frame, Node};
use super::place::{Place, dynamic_slice};
use super::{Abandon, Evaluated, Evaluator, Raised};
use crate::{Argument, Bits, Body, Expr, ExprKind, FunctionId, Instance, Span, Stmt, StmtKind};

/// A hart and its bus, for as long as some part of the specification runs.
pub struct Run<'a, 's> {
    pub hart: &'a mut Evaluator<'s>,
    pub bus: &'a mut dyn Bus,
}

/// What a `defer` leaves for the end of the instruction.
pub enum Deferred<'s> {
    Write(Place<'s>, Bits),
    Call(FunctionId, Vec<Bits>),
}

/// Whether statements ran to their end, or returned this value.
type Flow = ControlFlow<Bits>;

/// The value of a call that returns nothing.
pub fn nothing() -> Bits {
    Bits::zero(0)
}

impl<'s> Run<'_, 's> {
    pub fn value(&mut self, frame: &Frame<'s>, expr: &Expr) -> Evaluated<Bits> {
        let width = expr.width();
        Ok(match expr.kind() {
            ExprKind::Constant(bits) => bits.clone(),
            ExprKind::Local(_) | ExprKind::Storage(_) | ExprKind::Element(..) => {
                let place = self.locate(frame, expr)?;
                self.read(&place)?
            }
            ExprKind::Initial(_) => unreachable!("the checked IR has no initial values"),
            ExprKind::Parameter(path) => match frame.parameter(path) {
                Binding::Immediate(place) => self.read(&place)?,
                Binding::Rule(mode) => self.mode_value(&mode)?,
            },
            ExprKind::Unary(op, operand) => self.value(frame, operand)?.unary(*op),
            ExprKind::Binary(op, left, right) => {
                let left = self.value(frame, left)?;
                left.binary(*op, &self.value(frame, right)?)
            }
            ExprKind::Slice(whole, low) => self.value(frame, whole)?.slice(*low, width),
            ExprKind::DynamicSlice(whole, low) => {
                dynamic_slice(&self.value(frame, whole)?, &self.value(frame, low)?, width)
            }
            ExprKind::Concat(high, low) => {
                let high = self.value(frame, high)?;
                high.concat(&self.value(frame, low)?)
            }
            ExprKind::ZeroExtend(operand) => self.value(frame, operand)?.resize(width, false),
            ExprKind::SignExtend(operand) => self.value(frame, operand)?.resize(width, true),
            ExprKind::Select(condition, then, otherwise) => {
                let chosen = self.choose(frame, condition, then, otherwise)?;
                self.value(frame, chosen)?
            }
            ExprKind::Call(function, arguments) => {
                let arguments = self.values(frame, arguments)?;
                self.body(None, &self.hart.spec[*function].body, arguments)?
            }
            ExprKind::Intrinsic(intrinsic, operands) => {
                let operands = self.values(frame, operands)?;
                self.intrinsic(*intrinsic, &operands, width)?
            }
        })
    }

    /// `then` if the condition holds, else `otherwise`.
    pub fn choose<T>(
        &mut self,
        frame: &Frame<'s>,
        condition: &Expr,
        then: T,
        otherwise: T,
    ) -> Evaluated<T> {
        let holds = !self.value(frame, condition)?.is_zero();
        Ok(if holds { then } else { otherwise })
    }

    /// Runs a function, a setter or a block attribute, and gives what it returns.
    pub fn body(
        &mut self,
        node: Option<&Rc<Node<'s>>>,
        body: &Body,
        arguments: Vec<Bits>,
    ) -> Evaluated<Bits> {
        let frame = Frame::for_body(node, body, arguments);
        let flow = self.statements(&frame, &body.statements)?;
        Ok(flow.break_value().unwrap_or_else(nothing))
    }

    /// Runs the block attribute with this name, if the rule has it.
    pub fn attribute(&mut self, node: &Rc<Node<'s>>, name: &str) -> Evaluated<()> {
        if name == "action" {
            self.attribute(node, "init")?;
        }
        if let Some(block) = node.rule.blocks.get(name) {
            self.body(Some(node), block, Vec::new())?;
        }
        Ok(())
    }

    /// Runs the action of an instruction, and then what that deferred.
    pub fn instruction(&mut self, root: &Rc<Node<'s>>) -> Evaluated<()> {
        self.hart.deferred.clear();
        self.attribute(root, "action")?;
        for deferred in std::mem::take(&mut self.hart.deferred) {
            match deferred {
                Deferred::Write(place, value) => self.write(&place, value)?,
                Deferred::Call(function, arguments) => {
                    self.body(None, &self.hart.spec[function].body, arguments)?;
                }
            }
        }
        Ok(())
    }

    pub fn instance(&mut self, frame: &Frame<'s>, instance: &Instance) -> Evaluated<Rc<Node<'s>>> {
        match instance {
            Instance::Parameter(path) => Ok(frame.parameter(path).into_node()),
            Instance::New(rule, arguments) => {
                let bindings = arguments.iter().map(|argument| self.bind(frame, argument));
                let bindings = bindings.collect::<Evaluated<_>>()?;
                Ok(Node::new(self.hart.spec, *rule, bindings))
            }
        }
    }

    pub fn halt(&self, reason: &str, span: Span) -> Stop<Abandon> {
        Stop::Exception(Abandon::Halt {
            reason: reason.to_owned(),
            source: self.hart.spec.locate(span),
        })
    }

    fn values(&mut self, frame: &Frame<'s>, exprs: &[Expr]) -> Evaluated<Vec<Bits>> {
        exprs.iter().map(|expr| self.value(frame, expr)).collect()
    }

    fn bind(&mut self, frame: &Frame<'s>, argument: &Argument) -> Evaluated<Binding<'s>> {
        Ok(match argument {
            Argument::Value(value) => Binding::Immediate(Place::holding(self.value(frame, value)?)),
            Argument::Reference(location) => Binding::Immediate(self.locate(frame, location)?),
            Argument::Instance(instance) => Binding::Rule(self.instance(frame, instance)?),
        })
    }

    fn statements(&mut self, frame: &Frame<'s>, statements: &[Stmt]) -> Evaluated<Flow> {
        for statement in statements {
            if let returned @ Flow::Break(_) = self.statement(frame, statement)? {
                return Ok(returned);
            }
        }
        Ok(Flow::Continue(()))
    }

    fn statement(&mut self, frame: &Frame<'s>, statement: &Stmt) -> Evaluated<Flow> {
        match &statement.kind {
            StmtKind::Let(local, value) => {
                let value = self.value(frame, value)?;
                self.write(frame.local(*local), value)?;
            }
            StmtKind::Assign(location, value) => {
                let value = self.value(frame, value)?;
                let place = self.locate(frame, location)?;
                self.write(&place, value)?;
            }
            StmtKind::DeferAssign(location, value) => {
                let value = self.value(frame, value)?;
                let place = self.locate(frame, location)?;
                self.hart.deferred.push(Deferred::Write(place, value));
            }
            StmtKind::DeferCall(function, arguments) => {
                let arguments = self.values(frame, arguments)?;
                self.hart
                    .deferred
                    .push(Deferred::Call(*function, arguments));
            }
            StmtKind::Evaluate(call) => {
                self.value(frame, call)?;
            }
            StmtKind::If(condition, then, otherwise) => {
                let chosen = self.choose(frame, condition, then, otherwise)?;
                return self.statements(frame, chosen);
            }
            &StmtKind::For {
                counter,
                first,
                last,
                ref body,
            } => {
                for done in 0..=first.abs_diff(last) {
                    let count = if first <= last {
                        first + done
                    } else {
                        first - done
                    };
                    self.write(frame.local(counter), Bits::new(32, count))?;
                    if let returned @ Flow::Break(_) = self.statements(frame, body)? {
                        return Ok(returned);
                    }
                }
            }
            StmtKind::Return(Some(value)) => return Ok(Flow::Break(self.value(frame, value)?)),
            StmtKind::Return(None) => return Ok(Flow::Break(nothing())),
            StmtKind::Run(instance, attribute) => {
                let node = self.instance(frame, instance)?;
                self.attribute(&node, attribute)?;
            }
            StmtKind::Raise(exception, values) => {
                return Err(Stop::Exception(Abandon::Raise(Raised {
                    exception: *exception,
                    values: self.values(frame, values)?,
                })));
            }
            StmtKind::Halt(reason) => return Err(self.halt(reason, statement.span)),
            StmtKind::Assert(claim, _) if self.hart.checks_assertions => {
                if self.value(frame, claim)?.is_zero() {
                    return Err(self.halt("assertion failed", statement.span));
                }
            }
            StmtKind::Declare(_)
            | StmtKind::Assert(..)
            | StmtKind::Mark(_)
            | StmtKind::Trace(_) => {}
        }
        Ok(Flow::Continue(()))
    }
}
