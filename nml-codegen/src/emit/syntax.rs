//! Assembly text, and the descriptions of exceptions.

use std::collections::BTreeSet;

use nml_ir::lower::FamilyId;
use nml_ir::{EnumId, Expr, Instance, NumberStyle, Piece, Radix, Text};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{doc, parameter};
use super::printer::{Parameters, Printer};
use super::repr::number;

impl Context<'_> {
    pub(super) fn syntax(&self) -> Vec<TokenStream> {
        let at = doc(
            "Displays this instruction as it reads at an address, with absolute branch targets.",
        );
        let mut items = vec![quote! {
            impl Instruction {
                #at
                pub fn at(&self, address: u64) -> Syntax<'_, Cpu> {
                    Syntax { instruction: self, address }
                }
            }
        }];
        for (id, texts) in self.program.syntaxes.iter().enumerate().rev() {
            let (family, name) = (FamilyId(id), &self.names.families[id]);
            if self.program.shapes.pseudos == Some(family) {
                continue;
            }
            let is_wide = self.spec.layout.is_some();
            let is_operand = family != self.program.shapes.instructions();
            let body = self.match_forms(family, quote!(*self), |form| {
                if is_wide && !is_operand {
                    return self.slots_syntax(family, form);
                }
                Printer::new(self, Parameters::Form(family, form)).text(&texts[form])
            });
            let name_of_fields = parameter("fields", &body);
            let fields = (is_wide && is_operand).then(|| quote!(#name_of_fields: &Fields,));
            let no_fields = fields.as_ref().map(|_| quote!(&layout::LAYOUT.blank(),));
            let (origin, out) = (parameter("origin", &body), parameter("out", &body));
            let doc = doc(
                "Writes the assembly text. `origin` is the instruction's address, if it is known.",
            );
            items.push(quote! {
                impl #name {
                    #doc
                    pub fn write_syntax(&self, #origin: Option<u64>, #fields #out: &mut impl fmt::Write) -> fmt::Result {
                        #body
                    }
                }
            });
            items.push(quote! {
                impl fmt::Display for #name {
                    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                        self.write_syntax(None, #no_fields out)
                    }
                }
            });
        }
        items
    }

    fn slots_syntax(&self, family: FamilyId, form: usize) -> TokenStream {
        let slots = &self.names.forms[family.0][form].fields;
        quote! {
            let (fields, mut out) = (self.fields(), text::Slots::new(out));
            #(#slots.write_syntax(origin, &fields, out.slot())?;)*
            Ok(())
        }
    }

    /// A function for each enumeration that some text names a member of.
    pub(super) fn name_tables(&self) -> Vec<TokenStream> {
        let mut used = BTreeSet::new();
        let texts = self
            .program
            .syntaxes
            .iter()
            .flatten()
            .chain(&self.program.descriptions);
        texts.for_each(|text| add_tables(text, &mut used));
        let table = |id: EnumId| {
            let mut seen = BTreeSet::new();
            let mut members = Vec::from_iter(&self.spec[id].members);
            members.retain(|(_, value)| seen.insert(value));
            let is_list = (0..)
                .zip(&members)
                .all(|(position, (_, value))| value.low_u128() == position);
            let names = members.iter().map(|(name, _)| name);
            let values = members.iter().map(|(_, value)| number(value.low_u128()));
            let body = match is_list {
                true => quote!(Piece::named(&[#(#names),*], value)),
                false => {
                    quote!(match value { #(#values => Piece::Text(#names),)* _ => Piece::Unnamed(value) })
                }
            };
            let inline = is_list.then(|| quote!(#[inline]));
            let (doc, name) = (
                self.doc(&self.spec[id].declaration),
                &self.names.enums[id.0],
            );
            quote! {
                #doc
                #inline
                pub fn #name(value: u128) -> Piece<'static> { #body }
            }
        };
        used.into_iter().map(table).collect()
    }
}

fn add_tables(text: &Text, tables: &mut BTreeSet<EnumId>) {
    for piece in text {
        match piece {
            Piece::Name(table, _) => {
                tables.insert(*table);
            }
            Piece::If(_, then, otherwise) => {
                add_tables(then, tables);
                add_tables(otherwise, tables);
            }
            _ => {}
        }
    }
}

impl Printer<'_> {
    /// Code that writes a text to `out`, and gives the result of that.
    pub fn text(&self, text: &Text) -> TokenStream {
        let step = |piece: &Piece| match piece {
            Piece::Literal(text) => quote!(out.write_str(#text)),
            Piece::If(condition, then, otherwise) => {
                let is_chain = matches!(otherwise[..], [Piece::If(..)]);
                let (then, otherwise) = (self.text(then), self.text(otherwise));
                let condition = self.expr(condition);
                match is_chain {
                    true => quote!(if #condition { #then } else #otherwise),
                    false => quote!(if #condition { #then } else { #otherwise }),
                }
            }
            Piece::Syntax(Instance::Parameter(path)) => self.nested_syntax(path),
            _ => {
                let piece = self.piece(piece);
                quote!(#piece.write(out))
            }
        };
        let mut steps = Vec::from_iter(join_literals(text).iter().map(step));
        let last = steps.pop().unwrap_or_else(|| quote!(Ok(())));
        quote!(#(#steps?;)* #last)
    }

    fn piece(&self, piece: &Piece) -> TokenStream {
        match piece {
            Piece::Number(value, style) => self.number(value, *style),
            Piece::Name(table, value) => {
                let table = &self.context.names.enums[table.0];
                let value = self.expr(&value.zero_extend(128));
                quote!(names::#table(#value))
            }
            Piece::Target(offset) => {
                let offset = self.signed(offset);
                quote!(Piece::Target(text::Target { origin, offset: #offset, mask: Cpu::INFO.address_mask() }))
            }
            Piece::Literal(_) | Piece::If(..) | Piece::Syntax(_) | Piece::Image(_) => {
                unreachable!("these are written on their own")
            }
        }
    }

    fn number(&self, value: &Expr, style: NumberStyle) -> TokenStream {
        let is_plain = style.width <= 1 && value.width() <= 64;
        let unsigned = || self.expr(&value.zero_extend(64));
        let (variant, argument) = match style.radix {
            Radix::Decimal if is_plain => (quote!(Decimal), unsigned()),
            Radix::LowerHex if is_plain => (quote!(Hex), unsigned()),
            Radix::SignedDecimal if is_plain => {
                (quote!(Signed), self.signed(&value.resize(64, true)))
            }
            _ => return self.formatted_number(value, style),
        };
        quote!(Piece::#variant(#argument))
    }

    fn formatted_number(&self, value: &Expr, style: NumberStyle) -> TokenStream {
        let (word, width) = (self.word(value), number(value.width()));
        let (kind, argument) = match style.radix {
            Radix::Binary => ("b", quote!(#word)),
            Radix::Decimal => ("", quote!(#word)),
            Radix::SignedDecimal => ("", quote!(text::TwosComplement(#word, #width))),
            Radix::LowerHex => ("x", quote!(#word)),
            Radix::UpperHex => ("X", quote!(#word)),
        };
        let padding = if style.zero_padded { "0" } else { "" };
        let format = format!(
            "{{:{padding}{}{kind}}}",
            style.width.clamp(1, u16::MAX.into())
        );
        quote!(Piece::Formatted(format_args!(#format, #argument)))
    }
}

fn join_literals(text: &Text) -> Text {
    let mut joined = Text::new();
    for piece in text {
        match (joined.last_mut(), piece) {
            (_, Piece::Literal(more)) if more.is_empty() => {}
            (Some(Piece::Literal(last)), Piece::Literal(more)) => last.push_str(more),
            _ => joined.push(piece.clone()),
        }
    }
    joined
}
