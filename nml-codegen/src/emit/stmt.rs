//! Statements as Rust.

use nml_ir::{Body, Expr, ExprKind, Stmt, StmtKind, StorageId};
use proc_macro2::TokenStream;
use quote::quote;

use super::code::{Code, atom, initializer};
use super::printer::{Parameters, Printer};
use super::repr::{convert, number, rust_type};

/// Prints the body of one function.
pub struct BodyPrinter<'a, 'p> {
    pub printer: &'p mut Printer<'a>,
    pub body: &'a Body,
    /// Whether the function gives a `Result`.
    pub can_stop: bool,
}

impl BodyPrinter<'_, '_> {
    pub fn print(mut self) -> TokenStream {
        let statements = &self.body.statements;
        if Stmt::never_complete(statements) {
            return self.block(statements, true);
        }
        let (block, end) = (self.block(statements, false), self.result(None));
        quote!(#block #end)
    }

    /// If `is_last`, the value of the block is that of the function.
    fn block(&mut self, statements: &[Stmt], is_last: bool) -> TokenStream {
        let last = statements.len().wrapping_sub(1);
        (0..statements.len())
            .map(|at| {
                self.statement(
                    &statements[at],
                    &statements[at + 1..],
                    is_last && at == last,
                )
            })
            .collect()
    }

    fn statement(&mut self, statement: &Stmt, rest: &[Stmt], is_last: bool) -> TokenStream {
        let leave = |value| {
            if is_last {
                value
            } else {
                quote!(return #value;)
            }
        };
        match &statement.kind {
            StmtKind::Let(local, value) => {
                let value = self.printer.typed(value);
                let name = self.printer.declare(*local, &self.body[*local]);
                let mut assigns = |it: &Stmt| it.target() == Some(&ExprKind::Local(*local));
                let mutable = rest
                    .iter()
                    .any(|it| it.any(&mut assigns))
                    .then(|| quote!(mut));
                quote!(let #mutable #name = #value;)
            }
            StmtKind::Declare(local) => {
                let name = self.printer.declare(*local, &self.body[*local]);
                let ty = rust_type(self.body[*local].width);
                quote!(let #name: #ty;)
            }
            // rustc warns of this, which is what saving and restoring a register comes to.
            StmtKind::Assign(location, value)
                if location == value && matches!(value.kind(), ExprKind::Storage(_)) =>
            {
                quote!()
            }
            StmtKind::Assign(location, value) => self.printer.assignment(location, value),
            StmtKind::Evaluate(call) => {
                let discard = (call.width() > 0).then(|| quote!(let _ =));
                let call = self.printer.expr(call);
                quote!(#discard #call;)
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.printer.expr(condition);
                let then = self.block(then, is_last);
                let rest = self.block(otherwise, is_last);
                match &otherwise[..] {
                    [] => quote!(if #condition { #then }),
                    [
                        Stmt {
                            kind: StmtKind::If(..),
                            ..
                        },
                    ] => quote!(if #condition { #then } else #rest),
                    _ => quote!(if #condition { #then } else { #rest }),
                }
            }
            StmtKind::For {
                counter,
                first,
                last,
                body,
            } => {
                let name = self.printer.declare(*counter, &self.body[*counter]);
                let body = self.block(body, false);
                let name = super::code::parameter(name, &body);
                let low = super::repr::typed_literal(&nml_ir::Bits::new(32, *first.min(last)));
                let high = number(*first.max(last));
                let range = if first <= last {
                    quote!(#low..=#high)
                } else {
                    quote!((#low..=#high).rev())
                };
                quote!(for #name in #range { #body })
            }
            StmtKind::Return(value) => leave(self.result(value.as_ref())),
            StmtKind::Raise(..) | StmtKind::Halt(_) => leave(self.printer.stop(statement)),
            _ => unreachable!("expansion leaves no other statement"),
        }
    }

    fn result(&self, value: Option<&Expr>) -> TokenStream {
        match (value.map(|value| self.printer.expr(value)), self.can_stop) {
            (Some(value), true) => quote!(Ok(#value)),
            (None, true) => quote!(Ok(())),
            (value, false) => quote!(#value),
        }
    }
}

impl Printer<'_> {
    /// The `Err` for a `Raise` or a `Halt`.
    pub fn stop(&self, statement: &Stmt) -> TokenStream {
        match &statement.kind {
            StmtKind::Raise(exception, values) => {
                let variant = &self.context.names.exceptions[exception.0];
                let fields = variant.fields.iter().zip(values);
                let fields = fields.map(|(name, value)| initializer(name, self.expr(value)));
                let (name, fields) = (&variant.name, super::types::braced(fields));
                quote!(Err(Stop::Exception(Exception::#name #fields)))
            }
            StmtKind::Halt(reason) => {
                let source = self.context.spec.locate(statement.span);
                quote!(Err(Stop::Halt(&Halt { reason: #reason, source: #source })))
            }
            _ => unreachable!("no other statement stops"),
        }
    }

    fn assignment(&self, location: &Expr, value: &Expr) -> TokenStream {
        let value = self.expr(value);
        let (storage, index) = match location.kind() {
            ExprKind::Storage(storage) => (*storage, None),
            ExprKind::Element(storage, index, _) => (*storage, Some(self.index(*storage, index))),
            _ => {
                let local = self.expr(location);
                return quote!(#local = #value;);
            }
        };
        if self.context.spec[storage].is_reported() {
            let (writer, index) = (self.context.writer(storage), index.iter());
            return quote!(cpu.#writer(bus, #(#index,)* #value););
        }
        self.context.assignment(atom!(cpu), storage, index, value)
    }

    pub(super) fn element(&self, storage: StorageId, index: &Expr) -> Code {
        let array = self.context.storage(atom!(cpu), storage);
        let index = self.index(storage, index);
        if self.context.spec[storage].is_sparse() {
            array.dot(quote!(at(#index)))
        } else {
            atom!(#array[#index])
        }
    }

    fn index(&self, storage: StorageId, index: &Expr) -> Code {
        let program = self.context.program;
        match (index.kind(), self.parameters) {
            // An index that is out of range is never reached, but Rust would refuse it.
            (ExprKind::Constant(bits), _) => number(
                bits.below(program.spec[storage].length.unwrap_or(1))
                    .unwrap_or(0),
            ),
            _ if self.context.spec[storage].is_sparse() => self.expr(&index.zero_extend(64)),
            (ExprKind::Parameter(path), Parameters::Operation(operation))
                if program.operations[operation].fields[path[0]]
                    .slots
                    .is_some() =>
            {
                self.expr(index).dot(quote!(index()))
            }
            _ => convert(self.typed(index), index.width(), index.width().min(128))
                .cast(quote!(usize)),
        }
    }
}
