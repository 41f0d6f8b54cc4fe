//! The layout of a wide instruction, and the values of its fields.

use nml_ir::StorageId;
use nml_runtime::layout::{Control, Field, Item};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Context;
use super::code::{Code, atom, doc, ident};
use super::repr::{convert, debug_name, literal, number};

impl Context<'_> {
    pub(super) fn layout(&self) -> Vec<TokenStream> {
        let Some(layout) = &self.spec.layout else {
            return Vec::new();
        };
        let mut items = vec![quote!(
            use super::runtime::layout::{Control, Field, Item, Layout};
        )];
        items.extend((0u32..).zip(&layout.fields).map(|(index, &id)| {
            let doc = self.doc(&self.spec[id].declaration);
            let (name, index) = (self.field_constant(id), number(index));
            quote!(#doc pub const #name: usize = #index;)
        }));
        let parts = layout.items.iter().map(|item| match item {
            Item::Field(field) => self.field_item(field),
            Item::Padding => quote!(Item::Padding),
            Item::Boundary(end) => {
                let end = self.control(end);
                quote!(Item::Boundary(#end))
            }
        });
        let (order, word) = (
            debug_name(self.spec.instruction_order),
            number(layout.word as u64),
        );
        let doc = doc("The fields in memory order.");
        items.push(quote! {
            #doc
            pub const LAYOUT: Layout<'static> = Layout {
                order: runtime::ByteOrder::#order,
                word: #word,
                items: &[#(#parts),*],
            };
        });
        items
    }

    fn field_item(&self, field: &Field) -> TokenStream {
        let optional =
            |value: Option<TokenStream>| value.map_or(quote!(None), |it| quote!(Some(#it)));
        let index = self.field_index(field.index);
        let (size, elements) = (number(field.size as u64), number(field.elements as u64));
        let default = field.default.map(|it| literal(&nml_ir::Bits::new(128, it)));
        let default = optional(default.map(|it| quote!(#it)));
        let count = optional(field.count.as_ref().map(|it| self.control(it)));
        quote!(Item::Field(Field { index: #index, size: #size, elements: #elements, default: #default, count: #count }))
    }

    fn control(&self, control: &Control) -> TokenStream {
        let (field, low, values) = control.parts();
        let (field, low) = (self.field_index(field), number(low));
        let values = values.iter().map(|&it| number(it));
        quote!(Control::new(#field, #low, &[#(#values),*]))
    }

    fn field_index(&self, index: usize) -> Option<Ident> {
        Some(self.field_constant(self.spec.layout.as_ref()?.fields[index]))
    }

    /// The constant in the module `layout` that holds the position of a field.
    pub fn field_constant(&self, id: StorageId) -> Ident {
        ident(self.names.storages[id.0].to_string().to_uppercase())
    }

    /// The value of a field in `fields`.
    pub fn field_value(&self, id: StorageId) -> Code {
        let name = self.field_constant(id);
        convert(
            atom!(fields.get(layout::#name)),
            128,
            self.spec[id].ty.width(),
        )
    }

    /// The bytes in the shortest instruction and in the longest.
    pub fn instruction_lengths(&self) -> [u32; 2] {
        if let Some(Item::Boundary(end)) = self.spec.layout.as_ref().and_then(|it| it.items.last())
        {
            let lengths = end.parts().2.iter().copied();
            return [lengths.clone().min(), lengths.max()].map(|it| it.map_or(0, u32::from));
        }
        let codec = &self.program.codecs[self.program.shapes.instructions().0];
        [codec.shortest / 8, codec.longest / 8]
    }
}
