//! Encoders.

use nml_ir::Expr;
use nml_ir::lower::{Arrangement, FamilyId};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{Code, atom, doc, ident, mentions, parameter};
use super::printer::{Parameters, Printer};
use super::repr::{is_wide, number, rust_type};
use super::types::in_range;

impl Context<'_> {
    pub(super) fn encoders(&self) -> Vec<TokenStream> {
        let (body, wide_methods) = match self.spec.layout {
            Some(_) => self.packer(),
            None => (self.encoder(self.program.shapes.instructions()), quote!()),
        };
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

                #wide_methods
            }
        }];
        items.extend(self.nested_families().map(|it| self.nested_encoder(it)));
        items
    }

    /// The code that encodes a wide instruction, and the methods that go with it.
    fn packer(&self) -> (TokenStream, TokenStream) {
        let root = self
            .spec
            .roots
            .first()
            .map(|&it| &self.spec[it].declaration.name);
        let body = quote! {
            let encoding = self.pack(Some(config))?;
            let is_valid = Self::decode_with(config, encoding.as_bytes()).is_ok();
            codec::check_guard(#root, is_valid).map(|()| encoding)
        };
        let doc = doc("The fields of its encoding, or blank ones if it has none.");
        let methods = quote! {
            #doc
            pub fn fields(&self) -> Fields {
                let unpacked = self.pack(None).ok().and_then(|it| layout::LAYOUT.unpack(it.as_bytes()).ok());
                unpacked.map_or_else(|| layout::LAYOUT.blank(), |(fields, _)| fields)
            }

            fn pack(&self, config: Option<&Config>) -> Result<Encoding, EncodeError> {
                let mut fields = layout::LAYOUT.blank();
                self.image(config, &mut fields)?;
                layout::LAYOUT.pack(fields)
            }
        };
        (body, methods)
    }

    fn nested_encoder(&self, family: FamilyId) -> TokenStream {
        let (name, body) = (&self.names.families[family.0], self.encoder(family));
        let ty = rust_type(self.program.codecs[family.0].word_width);
        let (config, fields) = (parameter("config", &body), parameter("fields", &body));
        let (doc, parameters) = match self.spec.layout {
            Some(_) => (
                doc(
                    "Fills its fields, and gives its image. Without `config`, guards on that are skipped.",
                ),
                quote!(#config: Option<&Config>, #fields: &mut Fields),
            ),
            None => (
                doc("The bits that stand for this operand."),
                quote!(#config: &Config),
            ),
        };
        quote! {
            impl #name {
                #doc
                pub fn image(&self, #parameters) -> Result<#ty, EncodeError> { #body }
            }
        }
    }

    fn encoder(&self, family: FamilyId) -> TokenStream {
        self.match_forms(family, quote!(*self), |form| {
            let rule = self.program.shapes[family].forms[form].rule;
            let rule = &self.spec[rule].declaration.name;
            let mut code = TokenStream::new();
            for arrangement in &self.program.codecs[family.0].arrangements[form] {
                let mut printer = Printer::new(self, Parameters::Form(family, form));
                let nested = arrangement.nested.iter();
                let mut steps: TokenStream = nested
                    .map(|(path, width)| printer.declare_image(path, *width))
                    .collect();
                steps.extend(self.checks(&printer, family, form, arrangement));
                steps.extend(arrangement.fills.iter().map(|(field, low, value)| {
                    let (field, low) = (self.field_constant(*field), number(*low));
                    let (width, value) = (number(value.width()), printer.typed(value));
                    quote!(fields.fill(layout::#field, #low, #width, #value)?;)
                }));
                let image = self.image(&printer, family, arrangement);
                if arrangement.applies.is(true) {
                    return quote!(#code #steps #image);
                }
                let applies = printer.expr(&arrangement.applies);
                code.extend(quote!(if #applies { #steps return #image; }));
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
            let limits = arrangement
                .limits
                .iter()
                .filter(|(path, _)| path[0] == position);
            let limits = limits.map(|(_, fits)| printer.expr(fits));
            let is_checked = arrangement
                .nested
                .iter()
                .any(|(path, _)| *path == [position]);
            let range = in_range(field.ty, atom!(#variable)).filter(|_| !is_checked);
            let fits = range
                .into_iter()
                .chain(limits)
                .reduce(|a, b| a.binary("&&", b))?;
            let name = &field.name;
            Some(quote!((#name, #fits)))
        });
        let operands: Vec<_> = operands.collect();
        let ranges = (!operands.is_empty())
            .then(|| quote!(codec::check_operands(#rule, [#(#operands),*])?;));
        let guard = (!arrangement.guard.is(true)).then(|| {
            let mut guard = printer.expr(&arrangement.guard);
            if self.spec.layout.is_some() && mentions(&quote!(#guard), &ident("config")) {
                guard = atom!(config.is_none_or(|config| #guard));
            }
            quote!(codec::check_guard(#rule, #guard)?;)
        });
        quote!(#ranges #guard)
    }

    fn image(&self, printer: &Printer, family: FamilyId, arrangement: &Arrangement) -> TokenStream {
        let width = arrangement.image.width();
        if width == 0 {
            return quote!(Ok(()));
        }
        let image = match self.program.codecs[family.0].is_nested {
            true => printer.typed(&arrangement.image),
            false => printer.encoding(&arrangement.image),
        };
        quote!(Ok(#image))
    }
}

impl Printer<'_> {
    /// The bytes of an instruction that has this image.
    pub fn encoding(&self, image: &Expr) -> Code {
        let (width, image) = (image.width(), self.typed(image));
        let length = number(width / 8);
        match is_wide(width) {
            true => atom!(Encoding::from_wide_image(#image, #length, Cpu::INFO.instruction_order)),
            false => atom!(Encoding::from_image(#image, #length, Cpu::INFO.instruction_order)),
        }
    }
}
