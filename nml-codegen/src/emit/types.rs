//! The types of instructions and their operands.

use nml_ir::lower::{FamilyId, Field, FieldType};
use nml_ir::{RuleId, Type};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Context;
use super::code::{Code, atom, doc, mentions, parse};
use super::printer::{Parameters, Printer};
use super::repr::{container, is_signed, is_wide, number, operand_type, rust_type};

/// The fields of a variant in braces, or nothing if it has none.
pub fn braced(fields: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let fields: Vec<_> = fields.into_iter().collect();
    if fields.is_empty() {
        quote!()
    } else {
        quote!({ #(#fields),* })
    }
}

impl Context<'_> {
    pub(super) fn types(&self) -> Vec<TokenStream> {
        let shapes = &self.program.shapes;
        let families = (0..shapes.families.len()).rev().map(FamilyId);
        let families = families.flat_map(|family| self.family(family));
        let records = shapes.records.keys().flat_map(|&rule| self.record(rule));
        families.chain(records).collect()
    }

    fn family(&self, id: FamilyId) -> Vec<TokenStream> {
        let (family, name) = (&self.program.shapes[id], &self.names.families[id.0]);
        let variants = family
            .forms
            .iter()
            .zip(&self.names.forms[id.0])
            .map(|(form, variant)| {
                let (doc, name) = (self.doc(&self.spec[form.rule].declaration), &variant.name);
                let fields = variant
                    .fields
                    .iter()
                    .zip(&form.fields)
                    .map(|(name, field)| {
                        let ty = self.field_type(field.ty);
                        quote!(#name: #ty)
                    });
                let fields = braced(fields);
                quote!(#doc #name #fields)
            });
        let doc = self.doc(&family.declaration);
        let mut items = vec![quote! {
            #doc
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum #name { #(#variants,)* }
        }];
        if id != self.program.shapes.instructions() && !self.program.shapes.is_shorthand(id) {
            let arms = family.forms.iter().enumerate().map(|(position, form)| {
                let names = self.names.forms[id.0][position].fields.iter();
                let fits = all_in_range(&form.fields, names.map(|name| atom!(#name)));
                let pattern = self.form_pattern(id, position, &fits.to_token_stream());
                quote!(#pattern => #fits,)
            });
            items.push(range_check(name, quote!(match self { #(#arms)* })));
        }
        if let Some(values) = self.program.values.get(&id) {
            let body = self.match_forms(id, quote!(self), |form| {
                Printer::new(self, Parameters::Form(id, form))
                    .expr(&values[form])
                    .into_token_stream()
            });
            let (doc, ty) = (
                super::code::doc("The bits of its value."),
                rust_type(values[0].width()),
            );
            items.push(quote!(impl #name { #doc pub fn value(self) -> #ty { #body } }));
        }
        items
    }

    fn record(&self, rule: RuleId) -> Vec<TokenStream> {
        let (fields, names) = (
            &self.program.shapes.records[&rule],
            &self.names.records[&rule],
        );
        let types: Vec<_> = fields.iter().map(|it| self.field_type(it.ty)).collect();
        let (name, members) = (&names.name, &names.fields);
        let body = match &types[..] {
            [] => quote!(;),
            [only] => quote!((pub #only);),
            _ => quote!({ #(pub #members: #types,)* }),
        };
        let members = (0..fields.len()).map(|it| atom!(self).dot(self.record_member(rule, it)));
        let doc = self.doc(&self.spec[rule].declaration);
        vec![
            quote! {
                #doc
                #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
                pub struct #name #body
            },
            range_check(name, all_in_range(fields, members).into_token_stream()),
        ]
    }

    /// How a field of a record is named. The only field of one has no name.
    pub fn record_member(&self, rule: RuleId, position: usize) -> TokenStream {
        match &self.names.records[&rule].fields[..] {
            [_] => parse(0),
            fields => fields[position].to_token_stream(),
        }
    }

    pub fn field_type(&self, ty: FieldType) -> TokenStream {
        match ty {
            FieldType::Immediate(ty) => operand_type(ty),
            FieldType::Record(rule) => self.names.records[&rule].name.to_token_stream(),
            FieldType::Family(family) => self.names.families[family.0].to_token_stream(),
        }
    }

    pub fn variant_path(&self, family: FamilyId, form: usize) -> TokenStream {
        let (ty, variant) = (
            &self.names.families[family.0],
            &self.names.forms[family.0][form].name,
        );
        quote!(#ty::#variant)
    }

    /// A pattern for a form that binds the fields which `body` reads.
    pub fn form_pattern(&self, family: FamilyId, form: usize, body: &TokenStream) -> TokenStream {
        pattern(
            self.variant_path(family, form),
            &self.names.forms[family.0][form].fields,
            body,
        )
    }

    /// A `match` on `value` with an arm for each form of a family.
    pub fn match_forms(
        &self,
        family: FamilyId,
        value: TokenStream,
        mut arm: impl FnMut(usize) -> TokenStream,
    ) -> TokenStream {
        let arms = (0..self.program.shapes[family].forms.len()).map(|form| {
            let body = arm(form);
            let pattern = self.form_pattern(family, form, &body);
            quote!(#pattern => { #body })
        });
        quote!(match #value { #(#arms)* })
    }
}

/// A pattern for a variant that binds the fields which `body` reads.
pub fn pattern(variant: TokenStream, fields: &[Ident], body: &TokenStream) -> TokenStream {
    let used = fields.iter().filter(|field| mentions(body, field));
    let mut parts: Vec<_> = used.map(ToTokens::to_token_stream).collect();
    if parts.len() < fields.len() {
        parts.push(quote!(..));
    }
    let parts = braced(parts);
    quote!(#variant #parts)
}

fn range_check(ty: &Ident, body: TokenStream) -> TokenStream {
    let doc = doc("Whether each number in it fits the width that the specification gives it.");
    quote! {
        impl #ty {
            #doc
            #[inline]
            pub fn is_in_range(self) -> bool { #body }
        }
    }
}

fn all_in_range(fields: &[Field], values: impl Iterator<Item = Code>) -> Code {
    let checks = fields
        .iter()
        .zip(values)
        .filter_map(|(field, value)| in_range(field.ty, value));
    checks
        .reduce(|all, next| all.binary("&&", next))
        .unwrap_or_else(|| atom!(true))
}

/// The condition that a value fits its declared type, unless it always does.
pub fn in_range(ty: FieldType, value: Code) -> Option<Code> {
    let ty = match ty {
        FieldType::Immediate(ty) => ty,
        FieldType::Record(_) | FieldType::Family(_) => {
            return Some(value.dot(quote!(is_in_range())));
        }
    };
    let width = ty.width();
    let padding = container(width.max(2)) - width;
    (ty != Type::Bool && padding > 0).then(|| match width {
        _ if is_wide(width) => value
            .dot(quote!(leading_zeros()))
            .binary(">=", number(padding)),
        _ if is_signed(ty) => {
            let limit = number(1u128 << (width - 1));
            atom!((-#limit..#limit).contains(&#value))
        }
        _ => value.binary("<", number(1u128 << width)),
    })
}
