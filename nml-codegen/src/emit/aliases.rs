//! What aliases and pseudo ops become, and the alias that an instruction is.

use nml_ir::lower::{Decoded, Emission, FamilyId};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{doc, parameter};
use super::printer::{Parameters, Printer};

impl Context<'_> {
    pub(super) fn aliases(&self) -> Vec<TokenStream> {
        let families = self.program.assembly.sequences.keys();
        let expanders = families.map(|&family| self.expander(family));
        self.recognizer().into_iter().chain(expanders).collect()
    }

    /// `Model::write_alias`, if there are aliases.
    pub(super) fn alias_method(&self) -> Option<TokenStream> {
        self.program.shapes.aliases?;
        Some(quote! {
            fn write_alias(config: &Config, instruction: &Instruction, address: Option<u64>, out: &mut impl fmt::Write) -> fmt::Result {
                match instruction.alias(config) {
                    Some(alias) => alias.write_syntax(address, out),
                    None => instruction.write_syntax(address, out),
                }
            }
        })
    }

    fn recognizer(&self) -> Option<TokenStream> {
        let ty = &self.names.families[self.program.shapes.aliases?.0];
        let (instructions, all) = (
            self.program.shapes.instructions(),
            &self.program.assembly.recognitions,
        );
        let arms = all.iter().map(|(&form, recognitions)| {
            let printer = Printer::new(self, Parameters::Form(instructions, form));
            let body = recognitions
                .iter()
                .rev()
                .fold(quote!({ None }), |others, found| {
                    let alias =
                        printer.decoded(&found.alias, &mut |_, operand| printer.expr(operand));
                    let condition = printer.expr(&found.condition);
                    match found.condition.is(true) {
                        true => quote!({ Some(#alias) }),
                        false => quote!(if #condition { Some(#alias) } else #others),
                    }
                });
            let pattern = self.form_pattern(instructions, form, &body);
            quote!(#pattern => #body,)
        });
        let others =
            (all.len() < self.program.shapes[instructions].forms.len()).then(|| quote!(_ => None));
        let body = quote!(match *self { #(#arms)* #others });
        let (doc, config) = (
            doc("The first alias that stands for this instruction."),
            parameter("config", &body),
        );
        Some(quote! {
            impl Instruction {
                #doc
                pub fn alias(&self, #config: &Config) -> Option<#ty> { #body }
            }
        })
    }

    fn expander(&self, family: FamilyId) -> TokenStream {
        let body = self.match_forms(family, quote!(self), |form| {
            let rule = &self.spec[self.program.shapes[family].forms[form].rule]
                .declaration
                .name;
            let Some(sequence) = &self.program.assembly.sequences[&family][form] else {
                return quote!(Err(EncodeError::NoImage { rule: #rule }));
            };
            let code = Printer::new(self, Parameters::Form(family, form)).sequence(rule, sequence);
            quote!(#code Ok(()))
        });
        let (ty, doc) = (
            &self.names.families[family.0],
            doc("Appends the bytes of the instructions that this stands for."),
        );
        let (config, out) = (parameter("config", &body), parameter("out", &body));
        quote! {
            impl #ty {
                #doc
                pub(super) fn expand(self, #config: &Config, #out: &mut Vec<u8>) -> Result<(), EncodeError> { #body }
            }
        }
    }
}

impl Printer<'_> {
    fn sequence(&self, rule: &str, sequence: &[Emission]) -> TokenStream {
        let code = sequence.iter().map(|emission| match emission {
            Emission::Require(guard) if guard.is(true) => quote!(),
            Emission::Require(guard) => {
                let guard = self.expr(guard);
                quote!(codec::check_guard(#rule, #guard)?;)
            }
            Emission::Form(form) => {
                let &Decoded::Form(family, ..) = form else {
                    unreachable!("an op is emitted as a form");
                };
                let value = self.decoded(form, &mut |_, operand| self.expr(operand));
                self.context.append(family, quote!(#value))
            }
            Emission::Bits(bits) => {
                let encoding = self.encoding(bits);
                quote!(out.extend(#encoding.as_bytes());)
            }
            Emission::If(condition, then, otherwise) => {
                let (condition, then) = (self.expr(condition), self.sequence(rule, then));
                let other = self.sequence(rule, otherwise);
                match otherwise[..] {
                    [] => quote!(if #condition { #then }),
                    [Emission::If(..)] => quote!(if #condition { #then } else #other),
                    _ => quote!(if #condition { #then } else { #other }),
                }
            }
        });
        code.collect()
    }
}
