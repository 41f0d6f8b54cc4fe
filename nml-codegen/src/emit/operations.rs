//! Operations: what instructions do each time that they run.

use nml_ir::lower::{Invocation, Operation};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{atom, doc, initializer, parameter};
use super::printer::{Parameters, Printer};
use super::repr::{number, rust_type};
use super::stmt::BodyPrinter;
use super::types::braced;

impl Context<'_> {
    pub(super) fn operations(&self) -> impl Iterator<Item = TokenStream> {
        let operations = self.program.operations.iter().enumerate();
        operations.flat_map(|(id, operation)| self.operation(id, operation))
    }

    /// `Model::common_operations`, if the specification names any.
    pub(super) fn common_operations(&self) -> Option<TokenStream> {
        let operations = self.program.operations.iter().zip(&self.names.operations);
        let visits: Vec<_> = operations
            .filter(|(operation, _)| operation.is_common(self.spec, &self.program.callees))
            .map(|(operation, names)| {
                let name = &names.name;
                match operation.output_width {
                    0 => quote!(visitor.run::<operations::#name>();),
                    1 => quote!(visitor.branch::<operations::#name>();),
                    _ => quote!(visitor.jump::<operations::#name>();),
                }
            })
            .collect();
        (!visits.is_empty()).then(|| {
            quote! {
                fn common_operations(visitor: &mut impl runtime::OperationVisitor<Self>) {
                    #(#visits)*
                }
            }
        })
    }

    fn operation(&self, id: usize, operation: &Operation) -> [TokenStream; 2] {
        let names = &self.names.operations[id];
        let fields = names
            .fields
            .iter()
            .zip(&operation.fields)
            .map(|(name, field)| {
                let ty = match field.slots.map(number) {
                    Some(length) if field.width > 8 => quote!(Slot<#length, u16>),
                    Some(length) => quote!(Slot<#length>),
                    None => rust_type(field.width),
                };
                quote!(pub #name: #ty)
            });
        let fields = if operation.fields.is_empty() {
            quote!(;)
        } else {
            braced(fields)
        };
        let code = BodyPrinter {
            printer: &mut Printer::new(self, Parameters::Operation(id)),
            body: &operation.body,
            can_stop: true,
        }
        .print();
        let users: Vec<_> = operation.users.iter().map(|it| self.citation(it)).collect();
        let (doc, name) = (doc(&users.join(",\n")), &names.name);
        let (cpu, bus) = (parameter("cpu", &code), parameter("bus", &code));
        let output = rust_type(operation.output_width);
        let restartable = (!operation.is_restartable).then(|| {
            quote!(
                const RESTARTABLE: bool = false;
            )
        });
        [
            quote! {
                #doc
                #[derive(Clone, Copy)]
                pub struct #name #fields
            },
            quote! {
                impl Operation<Cpu> for #name {
                    type Output = #output;
                    #restartable
                    #[inline(always)]
                    fn execute(&self, #cpu: &mut Cpu, #bus: &mut impl Bus) -> Executed<#output> {
                        #code
                    }
                }
            },
        ]
    }
}

impl Printer<'_> {
    pub(super) fn invocation(&self, invocation: &Invocation) -> TokenStream {
        let names = &self.context.names.operations[invocation.operation];
        let fields = &self.context.program.operations[invocation.operation].fields;
        let values = fields
            .iter()
            .zip(&invocation.arguments)
            .map(|(field, argument)| {
                let value = self.expr(argument);
                if field.slots.is_some() {
                    atom!(Slot::new(#value))
                } else {
                    value
                }
            });
        let fields = braced(
            names
                .fields
                .iter()
                .zip(values)
                .map(|(name, it)| initializer(name, it)),
        );
        let name = &names.name;
        quote!(operations::#name #fields)
    }
}
