//! The type of exceptions, and the call of each one's handler.

use nml_ir::LocalId;
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{atom, doc, parameter};
use super::printer::{Parameters, Printer};
use super::repr::rust_type;
use super::types::{braced, pattern};

impl Context<'_> {
    pub(super) fn exceptions(&self) -> Vec<TokenStream> {
        let variants = self.spec.exceptions.iter().zip(&self.names.exceptions);
        let variants = variants.map(|(exception, names)| {
            let fields = names
                .fields
                .iter()
                .zip(&exception.parameters)
                .map(|(name, local)| {
                    let ty = rust_type(local.width);
                    quote!(#name: #ty)
                });
            let (doc, name, fields) = (
                self.doc(&exception.declaration),
                &names.name,
                braced(fields),
            );
            quote!(#doc #name #fields)
        });
        let description = self.match_exceptions(quote!(*self), |id| {
            let mut printer = Printer::new(self, Parameters::None);
            for (local, name) in self.names.exceptions[id].fields.iter().enumerate() {
                printer.alias(LocalId(local), name.clone());
            }
            printer.text(&self.program.descriptions[id])
        });
        let has_target = super::code::mentions(&description, &super::code::ident("origin"));
        let origin = has_target.then(|| quote!(let origin = None;));
        let out = parameter("out", &description);
        let doc = doc("Why an instruction was abandoned.");
        vec![
            quote! {
                #doc
                #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
                pub enum Exception { #(#variants,)* }
            },
            quote! {
                impl fmt::Display for Exception {
                    fn fmt(&self, #out: &mut fmt::Formatter<'_>) -> fmt::Result { #origin #description }
                }
            },
        ]
    }

    /// The method of `Model` that runs handlers, if there are any.
    pub(super) fn handle_method(&self) -> Option<TokenStream> {
        self.spec.exceptions.iter().find_map(|it| it.handler)?;
        let body = self.match_exceptions(quote!(exception), |id| {
            let Some(handler) = self.spec.exceptions[id].handler else {
                return quote!(Err(Stop::Exception(exception)));
            };
            let values = self.names.exceptions[id]
                .fields
                .iter()
                .map(|name| atom!(#name));
            self.fallible_call(handler, values.collect(), None)
        });
        let bus = parameter("bus", &body);
        Some(
            quote!(fn handle(&mut self, #bus: &mut dyn Bus, exception: Exception) -> Executed<()> { #body }),
        )
    }

    fn match_exceptions(
        &self,
        value: TokenStream,
        arm: impl Fn(usize) -> TokenStream,
    ) -> TokenStream {
        let arms = self.names.exceptions.iter().enumerate().map(|(id, names)| {
            let (name, body) = (&names.name, arm(id));
            let pattern = pattern(quote!(Exception::#name), &names.fields, &body);
            quote!(#pattern => { #body })
        });
        quote!(match #value { #(#arms)* })
    }
}
