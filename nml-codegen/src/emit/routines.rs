//! The functions that stay calls: hooks, handlers, and those that are cold or large.

use nml_ir::lower::{Effects, Routine};
use nml_ir::{Body, FunctionId, LocalId};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::parameter;
use super::printer::{Parameters, Printer};
use super::repr::rust_type;
use super::stmt::BodyPrinter;

impl Context<'_> {
    pub(super) fn routines(&self) -> Vec<TokenStream> {
        let routines = self.program.callees.routines.iter();
        routines
            .map(|(&id, routine)| self.routine(id, routine))
            .collect()
    }

    pub(super) fn planning_functions(&self) -> Vec<TokenStream> {
        let function = |(&id, body)| {
            let mut printer = Printer::new(self, Parameters::None);
            printer.is_planning = true;
            let (own, code) = self.function_body(id, body, printer, false);
            let (at, ty) = (
                parameter("at", &code),
                rust_type(self.spec[id].result_width),
            );
            let (doc, name) = (
                self.doc(&self.spec[id].declaration),
                &self.names.planning_functions[&id],
            );
            // Every call may have been tidied away.
            quote!(#doc #[allow(dead_code)] pub fn #name(#at: &plans::Start, #(#own),*) -> #ty { #code })
        };
        self.program
            .planning_functions
            .iter()
            .map(function)
            .collect()
    }

    /// The parameters that a function has in the specification, and its code.
    fn function_body<'a>(
        &self,
        id: FunctionId,
        body: &'a Body,
        mut printer: Printer<'a>,
        can_stop: bool,
    ) -> (Vec<TokenStream>, TokenStream) {
        let locals = (0..self.spec[id].parameters).map(LocalId);
        let names: Vec<_> = locals
            .map(|local| printer.declare(local, &body[local]))
            .collect();
        let code = BodyPrinter {
            printer: &mut printer,
            body,
            can_stop,
        }
        .print();
        let parameters = names.iter().zip(&body.locals).map(|(name, local)| {
            let (name, ty) = (parameter(name, &code), rust_type(local.width));
            quote!(#name: #ty)
        });
        (parameters.collect(), code)
    }

    /// How code with these effects takes the hart, if it needs it.
    pub fn cpu_type(&self, effects: &Effects) -> Option<TokenStream> {
        if !effects.writes.is_empty() || effects.accesses_memory {
            return Some(quote!(&mut Cpu));
        }
        (!effects.reads.is_empty() || effects.counts).then(|| quote!(&Cpu))
    }

    fn routine(&self, id: FunctionId, routine: &Routine) -> TokenStream {
        let (function, Routine { body, effects }) = (&self.spec[id], routine);
        let mut printer = Printer::new(self, Parameters::None);
        printer.has_dyn_bus = true;
        let (own, code) = self.function_body(id, body, printer, effects.stops);
        let cpu = self.cpu_type(effects).map(|ty| quote!(cpu: #ty));
        let bus = effects.uses_bus.then(|| quote!(bus: &mut dyn Bus));
        let parameters = cpu.into_iter().chain(bus).chain(own);
        let ty = rust_type(function.result_width);
        let result = match function.result_width {
            _ if effects.stops => quote!(-> Executed<#ty>),
            0 => quote!(),
            _ => quote!(-> #ty),
        };
        let placement = function.cold.then(|| quote!(#[inline(never)]));
        let (doc, name) = (self.doc(&function.declaration), &self.names.routines[&id]);
        quote! {
            #doc
            #placement
            pub fn #name(#(#parameters),*) #result { #code }
        }
    }
}
