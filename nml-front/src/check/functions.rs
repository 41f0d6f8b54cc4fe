//! Functions, hooks and exceptions.

use nml_ir::{
    Body, Declaration, Exception, ExceptionId, Expr, ExprKind, Function, FunctionId, Hook, Piece,
    Span, Stmt, StmtKind, Type,
};

use super::Checker;
use super::declarations::ACCESS;
use super::effects::{Effect, Effects};
use super::generics::identifier;
use super::meaning::{Meaning, Term, Ty};
use super::scope::Purpose;
use super::statements::falls_through;
use crate::limits;
use crate::report::{Fallible, error, suggest};
use crate::syntax::ast::{self, Definition};

/// What a caller needs to know of a function.
pub struct Signature {
    pub effects: Effects,
    parameters: Vec<Ty>,
    result: Option<Ty>,
    /// The length of the longest chain of calls that starts with it.
    depth: usize,
}

/// The types that a hook may declare for a parameter or its result.
#[derive(Clone, Copy)]
enum Slot {
    Address,
    Prefix,
    Exactly(Type),
}

/// Each hook's name, and its declaration as the manual gives it.
const HOOKS: [(&str, Hook, &str); 8] = [
    ("reset", Hook::Reset, "()"),
    ("interrupt", Hook::Interrupt, "()"),
    ("fetch", Hook::Fetch, "(address: Address)"),
    ("length", Hook::Length, "(first: card(N)) -> card(8)"),
    ("invalid_instruction", Hook::InvalidInstruction, "()"),
    (
        "misaligned",
        Hook::Misaligned,
        "(address: Address, access: Access)",
    ),
    (
        "translate",
        Hook::Translate,
        "(address: Address, size: card(8), access: Access) -> Address",
    ),
    (
        "access_fault",
        Hook::AccessFault,
        "(address: Address, access: Access)",
    ),
];

impl Slot {
    /// The parameters and the result of a hook.
    fn of(hook: Hook) -> (&'static [Self], Option<Self>) {
        const BYTE: Slot = Slot::Exactly(Type::Card(8));
        const KIND: Slot = Slot::Exactly(ACCESS.kind);
        match hook {
            Hook::Reset | Hook::Interrupt | Hook::InvalidInstruction => (&[], None),
            Hook::Fetch => (&[Self::Address], None),
            Hook::Length => (&[Self::Prefix], Some(BYTE)),
            Hook::Misaligned | Hook::AccessFault => (&[Self::Address, KIND], None),
            Hook::Translate => (&[Self::Address, BYTE, KIND], Some(Self::Address)),
        }
    }

    fn accept(slots: &[Self], types: &[Ty]) -> bool {
        let accepts = |(slot, ty): (&Self, &Ty)| match slot {
            Self::Address => ty.is_integer() && ty.width() <= 64,
            Self::Prefix => matches!(ty.kind, Type::Card(width @ ..=64) if width % 8 == 0),
            Self::Exactly(kind) => ty.kind == *kind,
        };
        slots.len() == types.len() && slots.iter().zip(types).all(accepts)
    }
}

impl Checker<'_> {
    /// Checks a function. One with an error only in its body can still be called.
    pub(super) fn function(
        &mut self,
        heading: Declaration,
        function: &ast::Function,
    ) -> Fallible<FunctionId> {
        let parameters = self.arguments(&function.parameters);
        let result = function.result.as_ref().map(|ty| self.ty(ty)).transpose()?;
        self.frame.purpose = Purpose::Function(result);
        let statements = match &function.body {
            Definition::Block(statements) => self.block(statements),
            Definition::Expr(value) => {
                let span = value.span;
                self.return_statement(Some(value), span)
                    .map(|kind| vec![Stmt { kind, span }])
            }
        };
        if let (Ok(statements), Some(ty)) = (&statements, result)
            && falls_through(statements)
        {
            let fault = error(
                heading.span,
                format!("this function can end without returning its `{ty}`"),
            );
            self.report(fault.help("end every path with `return`, `raise` or `halt`"));
        }
        let body = self.frame.finish_body(statements.unwrap_or_default());
        let id = self.add_function(heading, parameters?, result, body)?;
        self.spec.functions[id.0].cold = function.is_cold;
        if function.is_cold {
            // The error is reported, and the function can still be called.
            self.require_detached("a `cold` function", id).unwrap_or(());
        }
        Ok(id)
    }

    /// Requires that a function can run outside any instruction.
    pub(super) fn require_detached(&mut self, what: &str, function: FunctionId) -> Fallible<()> {
        let span = self.spec[function].declaration.span;
        let effects = self.signatures[function.0].effects.clone();
        self.forbid(what, span, effects, &Effect::OF_INSTRUCTIONS)
    }

    /// Binds parameters that are passed by value, and gives their types.
    fn arguments(&mut self, parameters: &[ast::Parameter]) -> Fallible<Vec<Ty>> {
        self.require_distinct(
            "parameter",
            parameters.iter().map(|parameter| &parameter.name),
        );
        let types: Vec<_> = parameters
            .iter()
            .map(|parameter| self.ty(&parameter.ty))
            .collect();
        for (parameter, &ty) in parameters.iter().zip(&types) {
            self.frame.bind_argument(&parameter.name, ty);
        }
        types.into_iter().collect()
    }

    pub(super) fn add_function(
        &mut self,
        declaration: Declaration,
        parameters: Vec<Ty>,
        result: Option<Ty>,
        body: Body,
    ) -> Fallible<FunctionId> {
        let depth = self.frame.deepest_use + 1;
        self.within_total(limits::CALL_DEPTH, depth, declaration.span)?;
        let mut effects = Effects::new();
        self.block_effects(&body.statements, &mut effects);
        self.spec.functions.push(Function {
            declaration,
            parameters: parameters.len(),
            result_width: result.map_or(0, Ty::width),
            cold: false,
            body,
        });
        self.signatures.push(Signature {
            effects,
            parameters,
            result,
            depth,
        });
        Ok(FunctionId(self.spec.functions.len() - 1))
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &[Term],
        span: Span,
    ) -> Fallible<Meaning> {
        let Signature {
            parameters,
            result,
            depth,
            ..
        } = &self.signatures[id.0];
        let (parameters, result) = (parameters.clone(), *result);
        self.frame.deepest_use = self.frame.deepest_use.max(*depth);
        let arguments =
            self.by_value(&parameters, arguments, self.spec[id].declaration.span, span)?;
        Ok(Meaning::call(ExprKind::Call(id, arguments), result))
    }

    pub(super) fn hook(&mut self, heading: Declaration, function: &ast::Function) -> Fallible<()> {
        let span = heading.span;
        let Some(&(name, hook, form)) = HOOKS.iter().find(|(name, ..)| *name == heading.name)
        else {
            let names = HOOKS.map(|(name, ..)| name);
            let fault = suggest(
                error(span, format!("there is no hook `{}`", heading.name)),
                &heading.name,
                names,
            );
            return self.fail(fault.help(format!("the hooks are {}", names.join(", "))));
        };
        if let Some(generic) = function.generics.first() {
            return self.fail_at(generic.span, "a hook cannot have constant parameters");
        }
        let id = self.function(heading, function)?;
        let Signature {
            parameters,
            result,
            effects,
            ..
        } = &self.signatures[id.0];
        let (parameter_slots, result_slot) = Slot::of(hook);
        if !Slot::accept(parameter_slots, parameters)
            || !Slot::accept(result_slot.as_slice(), result.as_slice())
        {
            let mut fault = error(
                span,
                format!("this hook must be declared as `on {name}{form}`"),
            );
            match parameter_slots.first() {
                Some(Slot::Address) => {
                    fault = fault.help("an `Address` is any integer type of at most 64 bits")
                }
                Some(Slot::Prefix) => fault = fault.help("`N` is a multiple of 8, and at most 64"),
                _ => {}
            }
            return self.fail(fault);
        }
        let effects = effects.clone();
        self.add_hook(hook, id)?;

        use Effect::*;
        let allowed: &[_] = match hook {
            Hook::Length => &[],
            Hook::Fetch => &[Raise, ReadContext, ReadConfig],
            Hook::Interrupt => &[
                Raise,
                ReadMemory,
                ReadRegister,
                ReadVariable,
                ReadContext,
                ReadConfig,
            ],
            _ => return Ok(()),
        };
        self.restrict(&format!("`on {name}`"), span, &effects, allowed)
    }

    pub(super) fn add_hook(&mut self, hook: Hook, function: FunctionId) -> Fallible<()> {
        self.require_detached("a hook", function)?;
        match self.spec.hooks.insert(hook, function) {
            None => Ok(()),
            Some(first) => self.fail(
                error(
                    self.spec[function].declaration.span,
                    "this hook is declared twice",
                )
                .also(self.spec[first].declaration.span, "also here"),
            ),
        }
    }

    pub(super) fn exception(
        &mut self,
        heading: Declaration,
        parameters: &[ast::Parameter],
        attributes: &[ast::Attribute],
    ) -> Fallible<Meaning> {
        let types = self.arguments(parameters);
        let mut exception = Exception {
            parameters: self.frame.locals().to_vec(),
            syntax: vec![Piece::Literal(heading.name.clone())],
            handler: None,
            declaration: heading,
        };
        self.require_distinct(
            "attribute",
            attributes.iter().map(|attribute| &attribute.name),
        );
        let mut action = None;
        for ast::Attribute {
            name,
            parameter,
            definition,
        } in attributes
        {
            match (&*name.text, parameter, definition) {
                ("syntax", None, Definition::Expr(text)) => {
                    exception.syntax = self
                        .text_attribute(text, Purpose::Syntax, &[])
                        .unwrap_or_default();
                }
                ("action", None, Definition::Block(statements)) => {
                    self.frame.purpose = Purpose::Behavior;
                    action = self.block(statements).ok();
                }
                _ => {
                    self.report(error(
                        name.span,
                        "an exception has only `syntax = ..` and `action = { .. }`",
                    ));
                }
            }
        }
        let types = types?;
        if let Some(statements) = action {
            let body = self.frame.finish_body(statements);
            let heading = exception.declaration.clone();
            let handler = self.add_function(heading, types.clone(), None, body)?;
            self.require_detached("a handler", handler)?;
            exception.handler = Some(handler);
        }
        Ok(Meaning::Exception(self.add_exception(exception, types)))
    }

    fn add_exception(&mut self, exception: Exception, types: Vec<Ty>) -> ExceptionId {
        self.spec.exceptions.push(exception);
        self.exception_types.push(types);
        ExceptionId(self.spec.exceptions.len() - 1)
    }

    /// The statement `exception("name")`, which declares its exception on first use.
    pub(super) fn dialect_raise(&mut self, name: &str, span: Span) -> Meaning {
        let id = self
            .dialect_exceptions
            .get(name)
            .copied()
            .unwrap_or_else(|| {
                let exception = Exception {
                    declaration: Declaration {
                        name: identifier(name),
                        doc: String::new(),
                        span,
                    },
                    parameters: Vec::new(),
                    syntax: vec![Piece::Literal(name.into())],
                    handler: None,
                };
                let id = self.add_exception(exception, Vec::new());
                self.dialect_exceptions.insert(name.into(), id);
                id
            });
        Meaning::Statement(StmtKind::Raise(id, Vec::new()))
    }
}

impl Meaning {
    /// A call or an intrinsic, which is a statement if it has no result.
    pub fn call(call: ExprKind, result: Option<Ty>) -> Self {
        match result {
            Some(ty) => Self::computed(Expr::new(call, ty.width()), ty),
            None => Self::Statement(StmtKind::Evaluate(Expr::new(call, 0))),
        }
    }
}
