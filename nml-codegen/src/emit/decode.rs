//! Decoders.

use nml_ir::lower::{Decision, Decoded, FamilyId, Match};
use nml_ir::{Expr, LocalId, Type};
use nml_runtime::ByteOrder;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Context;
use super::code::{Code, atom, doc, ident, initializer, parameter};
use super::dispatch::Dispatch;
use super::printer::{Parameters, Printer};
use super::repr::{is_signed, is_wide, literal, number, rust_type};
use super::types::braced;

impl Context<'_> {
    pub(super) fn decoders(&self) -> Vec<TokenStream> {
        let (decode, find) = match self.spec.layout {
            Some(_) => {
                let decode = quote! {
                    let (fields, length) = layout::LAYOUT.unpack(bytes)?;
                    Ok((Self::from_image(config, &fields).ok_or(DecodeError::Invalid)?, length))
                };
                (decode, None)
            }
            None => self.word_decoder(),
        };
        let plain = doc("Decodes the instruction that `bytes` start with, and gives its length.");
        let configured =
            doc("As [`decode`](Self::decode), in a configuration other than the default.");
        let mut items = vec![quote! {
            impl Instruction {
                #plain
                #[inline]
                pub fn decode(bytes: &[u8]) -> Result<(Self, usize), DecodeError> {
                    Self::decode_with(&Config::default(), bytes)
                }

                #configured
                #[inline]
                pub fn decode_with(config: &Config, bytes: &[u8]) -> Result<(Self, usize), DecodeError> {
                    #decode
                }
            }
        }];
        items.extend(find);
        items.extend(
            self.nested_families()
                .map(|family| self.nested_decoder(family)),
        );
        items
    }

    /// The code that decodes `bytes` as one word, and the function that it calls.
    fn word_decoder(&self) -> (TokenStream, Option<TokenStream>) {
        let instructions = self.program.shapes.instructions();
        let width = self.program.codecs[instructions.0].word_width;
        let ty = rust_type(width);
        let word = match self.spec.instruction_order {
            _ if is_wide(width) => quote!(codec::wide_window(bytes, Cpu::INFO.instruction_order)),
            ByteOrder::Little => quote!(#ty::from_le_bytes(codec::window(bytes))),
            ByteOrder::Big => quote!(#ty::from_be_bytes(codec::window(bytes))),
        };
        let body = self.decoder(instructions);
        let (config, word_name) = (parameter("config", &body), parameter("word", &body));
        let find = quote! {
            fn find(#config: &Config, #word_name: #ty) -> Option<(Instruction, usize)> { #body }
        };
        (
            quote!(codec::outcome::<Cpu>(find(config, #word), bytes)),
            Some(find),
        )
    }

    /// The families that have an encoder and a decoder of their own.
    pub fn nested_families(&self) -> impl Iterator<Item = FamilyId> {
        let codecs = self.program.codecs.iter().enumerate();
        codecs
            .filter(|(_, codec)| codec.is_nested)
            .map(|(id, _)| FamilyId(id))
    }

    fn nested_decoder(&self, family: FamilyId) -> TokenStream {
        let (name, body) = (&self.names.families[family.0], self.decoder(family));
        let width = self.program.codecs[family.0].word_width;
        let [config, fields, word] = ["config", "fields", "word"].map(|it| parameter(it, &body));
        let fields = self.spec.layout.as_ref().map(|_| quote!(#fields: &Fields,));
        let ty = rust_type(width);
        let word = (width > 0).then(|| quote!(#word: #ty));
        let doc = doc("Finds the alternative that these bits stand for.");
        quote! {
            impl #name {
                #doc
                pub fn from_image(#config: &Config, #fields #word) -> Option<Self> { #body }
            }
        }
    }

    fn decoder(&self, family: FamilyId) -> TokenStream {
        let mut printer = Printer::new(self, Parameters::None);
        printer.alias(LocalId(0), ident("word"));
        let decoder = DecoderPrinter {
            printer,
            gives_length: !self.program.codecs[family.0].is_nested,
        };
        let decisions = &self.program.codecs[family.0].decoder;
        let code = match Dispatch::of(decisions) {
            Some(dispatch) => decoder.dispatch(&dispatch),
            None => decoder.decisions(decisions),
        };
        let can_fail = !decisions.last().is_some_and(Decision::always_accepts);
        let failure = can_fail.then(|| quote!(None));
        quote!(#code #failure)
    }
}

struct DecoderPrinter<'a> {
    printer: Printer<'a>,
    gives_length: bool,
}

impl DecoderPrinter<'_> {
    fn decisions(&self, decisions: &[Decision]) -> TokenStream {
        decisions.iter().map(|it| self.decision(it)).collect()
    }

    fn dispatch(&self, dispatch: &Dispatch) -> TokenStream {
        let arms = (1_u8..=u8::MAX)
            .zip(&dispatch.arms)
            .map(|(arm, decisions)| {
                let (arm, body) = (number(arm), self.decisions(decisions));
                quote!(#arm => { #body })
            });
        let table = dispatch.table.iter().map(|&arm| number(arm));
        let length = number(dispatch.table.len() as u64);
        let index = self.printer.word(&dispatch.index).cast(quote!(usize));
        quote! {
            static ARMS: [u8; #length] = [#(#table),*];
            match ARMS[#index] { #(#arms)* _ => {} }
        }
    }

    fn decision(&self, decision: &Decision) -> TokenStream {
        match decision {
            Decision::Switch { bits, arms } => {
                let arms = arms.iter().map(|(&value, decisions)| {
                    let value = literal(&nml_ir::Bits::new(64, value));
                    let body = self.decisions(decisions);
                    quote!(#value => { #body })
                });
                // A wider type keeps the last arm reachable even if every value has its own.
                let bits = self.printer.typed(&bits.zero_extend(bits.width() + 1));
                quote!(match #bits { #(#arms)* _ => {} })
            }
            Decision::Accept(found) => self.accept(found),
        }
    }

    fn accept(&self, found: &Match) -> TokenStream {
        let context = self.printer.context;
        let mut nested = Vec::new();
        let (value, length) = (
            self.operand(&found.operand, &mut nested),
            number(found.width / 8),
        );
        let give = |value: Code| {
            let value = if self.gives_length {
                atom!((#value, #length))
            } else {
                value
            };
            quote!(return Some(#value);)
        };
        let accept = match found.operand {
            Decoded::Form(family, form, _) if !found.late_guard.is(true) => {
                let guard =
                    Printer::new(context, Parameters::Form(family, form)).expr(&found.late_guard);
                let (pattern, give) = (
                    context.form_pattern(family, form, &quote!(#guard)),
                    give(atom!(found)),
                );
                quote!(let found = #value; if matches!(found, #pattern if #guard) { #give })
            }
            _ => give(value),
        };
        let accept = nested.iter().rev().fold(
            accept,
            |inner, (name, call)| quote!(if let Some(#name) = #call { #inner }),
        );
        let present = found.present.iter().map(|(&field, &elements)| {
            let (field, elements) = (context.field_constant(field), number(elements));
            atom!(fields.has(layout::#field, #elements))
        });
        let condition = (!found.condition.is(true)).then(|| self.printer.expr(&found.condition));
        match present
            .chain(condition)
            .reduce(|all, next| all.binary("&&", next))
        {
            Some(condition) => quote!(if #condition { #accept }),
            None => accept,
        }
    }

    /// `nested` gets the operands that have their own decoder, each with the call of it.
    fn operand(&self, operand: &Decoded, nested: &mut Vec<(Ident, Code)>) -> Code {
        let context = self.printer.context;
        self.printer.decoded(operand, &mut |family, bits| {
            let name = ident(format_args!("operand_{}", nested.len()));
            let ty = &context.names.families[family.0];
            let fields = context.spec.layout.as_ref().map(|_| quote!(, fields));
            let bits = (bits.width() > 0)
                .then(|| self.printer.expr(bits))
                .into_iter();
            nested.push((
                name.clone(),
                atom!(#ty::from_image(config #fields #(, #bits)*)),
            ));
            atom!(#name)
        })
    }
}

impl Printer<'_> {
    /// An operand as a value of its type. `nested` gives those that are families of their own.
    pub fn decoded(
        &self,
        operand: &Decoded,
        nested: &mut dyn FnMut(FamilyId, &Expr) -> Code,
    ) -> Code {
        let context = self.context;
        let mut named = |names: &[Ident], fields: &[Decoded]| {
            let fields = names.iter().zip(fields);
            braced(fields.map(|(name, field)| initializer(name, self.decoded(field, nested))))
        };
        match operand {
            Decoded::Immediate(ty, value) if is_signed(*ty) => self.signed(value),
            Decoded::Immediate(Type::Card(1), value) => self.word(value),
            Decoded::Immediate(_, value) => self.expr(value),
            Decoded::Form(family, form, fields) => {
                let variant = context.variant_path(*family, *form);
                let fields = named(&context.names.forms[family.0][*form].fields, fields);
                atom!(#variant #fields)
            }
            Decoded::Record(rule, fields) => {
                let names = &context.names.records[rule];
                let fields = match &fields[..] {
                    [only] => {
                        let only = self.decoded(only, nested);
                        quote!((#only))
                    }
                    _ => named(&names.fields, fields),
                };
                let name = &names.name;
                atom!(#name #fields)
            }
            Decoded::Nested(family, bits) => nested(*family, bits),
        }
    }
}
