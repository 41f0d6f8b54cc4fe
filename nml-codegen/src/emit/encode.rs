//! Encoders.

use nml_ir::lower::{FamilyId, Arrangement};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{atom, doc, parameter};
use super::printer::{Parameters, Printer};
use super::repr::{is_wide, number, rust_type};
use super::types::in_range;

impl Context<'_> {
    pub(super) fn encoders(&self) -> Vec<TokenStream> {
        let body = self.encoder(self.program.shapes.instructions());
        let config = parameter("config", &body);
        let plain =
            doc("The bytes of this instruction. An operand that is out of range is an error.");
        let configured =
            doc("As [`encode`](Self::encode), in a configuration other than the default.");
        let mut items = vec![quote! {
            impl Instruction {
                #plain
                pub fn encode(&self) -> Result<Encoding, EncodeError> {
                    self.encode_with(&Config::default())
                }

                #configured
                pub fn encode_with(&self, #config: &Config) -> Result<Encoding, EncodeError> { #body }
            }
        }];
        items.extend(self.nested_families().map(|family| {
            let (name, body) = (&self.names.families[family.0], self.encoder(family));
            let ty = rust_type(self.program.codecs[family.0].word_width);
            let (doc, config) = (
                doc("The bits that stand for this operand."),
                parameter("config", &body),
            );
            quote! {
                impl #name {
                    #doc
                    pub fn image(&self, #config: &Config) -> Result<#ty, EncodeError> { #body }
                }
            }
        }));
        items
    }

    fn encoder(&self, family: FamilyId) -> TokenStream {
        self.match_forms(family, quote!(*self), |form| {
            let printer = Printer::new(self, Parameters::Form(family, form));
            let rule = self.program.shapes[family].forms[form].rule;
            let rule = &self.spec[rule].declaration.name;
            let mut code = TokenStream::new();
            for arrangement in &self.program.codecs[family.0].arrangements[form] {
                let (checks, image) = (
                    self.checks(&printer, family, form, arrangement),
                    self.image(&printer, family, arrangement),
                );
                if arrangement.applies.is(true) {
                    return quote!(#code #checks #image);
                }
                let applies = printer.expr(&arrangement.applies);
                code.extend(quote!(if #applies { #checks return #image; }));
            }
            quote!(#code Err(EncodeError::NoImage { rule: #rule }))
        })
    }

    fn checks(
        &self,
        printer: &Printer,
        family: FamilyId,
        form: usize,
        arrangement: &Arrangement,
    ) -> TokenStream {
        let names = &self.names.forms[family.0][form].fields;
        let form = &self.program.shapes[family].forms[form];
        let rule = &self.spec[form.rule].declaration.name;
        let operands = form.fields.iter().zip(names).enumerate();
        let operands = operands.filter_map(|(position, (field, variable))| {
            let limits = arrangement.limits.iter().filter(|(path, _)| path[0] == position);
            let limits = limits.map(|(_, fits)| printer.expr(fits));
            let conditions = in_range(field.ty, atom!(#variable))
                .into_iter()
                .chain(limits);
            let (name, fits) = (&field.name, conditions.reduce(|a, b| a.binary("&&", b))?);
            Some(quote!((#name, #fits)))
        });
        let operands: Vec<_> = operands.collect();
        let ranges = (!operands.is_empty())
            .then(|| quote!(codec::check_operands(#rule, [#(#operands),*])?;));
        let guard = (!arrangement.guard.is(true)).then(|| {
            let guard = printer.expr(&arrangement.guard);
            quote!(codec::check_guard(#rule, #guard)?;)
        });
        quote!(#ranges #guard)
    }

    fn image(&self, printer: &Printer, family: FamilyId, arrangement: &Arrangement) -> TokenStream {
        let (image, width) = (printer.typed(&arrangement.image), arrangement.image.width());
        let length = number(width / 8);
        match width {
            _ if family != self.program.shapes.instructions() => quote!(Ok(#image)),
            _ if is_wide(width) => {
                quote!(Ok(Encoding::from_wide_image(#image, #length, Cpu::INFO.byte_order)))
            }
            _ => quote!(Ok(Encoding::from_image(#image, #length, Cpu::INFO.byte_order))),
        }
    }
}
