//! The configuration and the machine state.

use std::collections::BTreeSet;

use nml_ir::{Bits, Role, StorageId, StorageKind};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Context;
use super::code::{Code, atom, doc, ident};
use super::repr::{literal, number, rust_type};

impl Context<'_> {
    pub(super) fn state(&self) -> Vec<TokenStream> {
        let mut items = self.config();
        let fields = self.fields().map(|id| {
            let (doc, name) = (
                self.doc(&self.spec[id].declaration),
                &self.names.storages[id.0],
            );
            let ty = self.storage_type(id);
            quote!(#doc pub #name: #ty)
        });
        let doc = doc("The state of one hart. [`Model`] has the methods that run it.");
        items.push(quote! {
            #doc
            #[derive(Clone, Debug, PartialEq, Eq)]
            #[repr(C)]
            pub struct Cpu {
                #(#fields,)*
                pub(super) progress: Progress,
                pub(super) config: Config,
            }
        });
        let written = self.written_storages();
        let registers = self.registers().enumerate();
        let registers =
            registers.filter(|(_, id)| written.contains(id) && self.spec[*id].is_reported());
        let writers = registers.map(|(position, id)| self.writer_method(position, id));
        items.push(quote!(impl Cpu { #(#writers)* }));
        items
    }

    fn config(&self) -> Vec<TokenStream> {
        let fields = self.settings().map(|(id, _)| {
            let (doc, name) = (
                self.doc(&self.spec[id].declaration),
                &self.names.storages[id.0],
            );
            let ty = self.storage_type(id);
            quote!(#doc pub #name: #ty)
        });
        let defaults = self.settings().map(|(id, default)| {
            let (name, default) = (&self.names.storages[id.0], literal(default));
            quote!(#name: #default)
        });
        let doc = doc("The choices that are fixed when a machine starts.");
        vec![
            quote! {
                #doc
                #[derive(Clone, Debug, PartialEq, Eq)]
                #[repr(C)]
                pub struct Config { #(#fields,)* }
            },
            quote! {
                impl Default for Config {
                    fn default() -> Self { Self { #(#defaults,)* } }
                }
            },
        ]
    }

    pub fn storages(&self) -> impl Iterator<Item = StorageId> + use<> {
        (0..self.spec.storages.len()).map(StorageId)
    }

    /// The `config` values with their defaults.
    pub fn settings(&self) -> impl Iterator<Item = (StorageId, &Bits)> {
        self.storages().filter_map(|id| match &self.spec[id].kind {
            StorageKind::Config(default) => Some((id, default)),
            _ => None,
        })
    }

    /// The storages that are fields of `Cpu`.
    pub fn fields(&self) -> impl Iterator<Item = StorageId> {
        self.storages().filter(|id| match self.spec[*id].kind {
            StorageKind::Register | StorageKind::Context => true,
            StorageKind::Variable => {
                self.program.kept_variables.contains(id)
                    && self.spec[*id].role != Some(Role::PcIsCurrent)
            }
            StorageKind::MainMemory | StorageKind::Config(_) | StorageKind::Field => false,
        })
    }

    /// The fields that tools see as registers.
    pub fn registers(&self) -> impl Iterator<Item = StorageId> {
        use Role::{HartId, InstructionBits, InstructionLength, Spill};
        let is_hidden = |role| matches!(role, InstructionLength | InstructionBits | HartId | Spill);
        self.fields()
            .filter(move |&id| !self.spec[id].role.is_some_and(is_hidden))
    }

    fn storage_type(&self, id: StorageId) -> TokenStream {
        let element = rust_type(self.spec[id].ty.width());
        match self.spec[id].length.map(number) {
            None => element,
            Some(_) if self.spec[id].role == Some(Role::Spill) => quote!(runtime::Spill),
            Some(_) if self.spec[id].is_sparse() => quote!(Sparse<#element>),
            Some(length) => quote!([#element; #length]),
        }
    }

    pub fn zero(&self, id: StorageId) -> Code {
        let element = literal(&Bits::zero(self.spec[id].ty.width()));
        match self.spec[id].length.map(number) {
            None => element,
            Some(_) if self.spec[id].role == Some(Role::Spill) => atom!(runtime::Spill::default()),
            Some(_) if self.spec[id].is_sparse() => atom!(Sparse::default()),
            Some(length) => atom!([#element; #length]),
        }
    }

    /// The storages that some statement assigns.
    fn written_storages(&self) -> BTreeSet<StorageId> {
        let routines = self.program.callees.routines.values().map(|it| &it.body);
        let bodies = routines.chain(self.program.operations.iter().map(|it| &it.body));
        let mut written = BTreeSet::new();
        for statement in bodies.flat_map(|body| &body.statements) {
            statement.walk(&mut |inner| {
                use nml_ir::ExprKind::{Element, Storage};
                if let Some(Storage(id) | Element(id, ..)) = inner.target() {
                    written.insert(*id);
                }
            });
        }
        written
    }

    /// The method that writes a register and tells the bus.
    pub fn writer(&self, id: StorageId) -> Ident {
        ident(format_args!("assign_{}", self.names.storages[id.0]))
    }

    fn writer_method(&self, position: usize, id: StorageId) -> TokenStream {
        let (parameter, reported) = match self.spec[id].length {
            None => (None, quote!(0)),
            Some(_) if self.spec[id].is_sparse() => (Some(quote!(index: u64,)), quote!(index)),
            Some(_) => (Some(quote!(index: usize,)), quote!(index as u64)),
        };
        let index = parameter.as_ref().map(|_| atom!(index));
        let assignment = self.assignment(atom!(self), id, index, atom!(value));
        let (name, ty) = (self.writer(id), rust_type(self.spec[id].ty.width()));
        let position = number(position as u64);
        quote! {
            #[inline(always)]
            pub(super) fn #name(&mut self, bus: &mut (impl Bus + ?Sized), #parameter value: #ty) {
                #assignment
                bus.register_written(#position, #reported);
            }
        }
    }

    /// Writes a storage of the hart `cpu`.
    pub fn assignment(
        &self,
        cpu: Code,
        id: StorageId,
        index: Option<Code>,
        value: Code,
    ) -> TokenStream {
        let storage = self.storage(cpu, id);
        match index {
            None => quote!(#storage = #value;),
            Some(index) if self.spec[id].is_sparse() => quote!(#storage.put(#index, #value);),
            Some(index) => quote!(#storage[#index] = #value;),
        }
    }
}
