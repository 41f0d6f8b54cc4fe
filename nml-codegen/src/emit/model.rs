//! The runtime's traits, implemented for the machine state.

use nml_ir::{Constant, FunctionId, Hook, LocalId, Role, StorageId, StorageKind};
use proc_macro2::TokenStream;
use quote::quote;

use super::Context;
use super::code::{Code, atom, ident, initializer, parameter};
use super::repr::{convert, debug_name, number, resize};

impl Context<'_> {
    pub(super) fn model(&self) -> Vec<TokenStream> {
        vec![self.info(), self.memory_hooks(), self.model_impl()]
    }

    fn info(&self) -> TokenStream {
        let registers = self.registers().map(|id| {
            let (storage, field) = (&self.spec[id], &self.names.storages[id.0]);
            let (name, width) = (&storage.declaration.name, number(storage.ty.width()));
            let last_index = storage.length.map_or(0, |length| length - 1);
            let last_index = number(last_index.min(u64::MAX.into()));
            quote!(runtime::RegisterInfo {
                name: #name, width: #width, last_index: #last_index, offset: std::mem::offset_of!(Cpu, #field)
            })
        });
        let settings = self.settings().map(|(id, default)| {
            let name = &self.spec[id].declaration.name;
            let (width, default) = (number(default.width()), number(default.low_u64()));
            quote!(runtime::SettingInfo { name: #name, width: #width, default: #default })
        });
        let elf_machine = match self.spec.constants.get("ELF_MACHINE") {
            Some(Constant::Integer(value)) => u16::try_from(value).ok().map(number),
            _ => None,
        };
        let elf_machine = elf_machine.map_or(quote!(None), |value| quote!(Some(#value)));
        let [shortest, longest] = self.instruction_lengths().map(|it| number(it.max(1)));
        let (layout, field_names) = match &self.spec.layout {
            Some(layout) => (quote!(Some(layout::LAYOUT)), &layout.fields[..]),
            None => (quote!(None), &[][..]),
        };
        let field_names = field_names
            .iter()
            .map(|&id| &self.spec[id].declaration.name);
        let length_hook = self.spec.hooks.get(&Hook::Length);
        let prefix =
            number(length_hook.map_or(0, |&hook| self.spec[hook].body[LocalId(0)].width / 8));
        let (name, order) = (self.name, debug_name(self.spec.byte_order));
        let instruction_order = debug_name(self.spec.instruction_order);
        let address_bits = number(self.width(self.storage_for(Role::Pc)));
        quote! {
            const INFO: Info = Info {
                name: #name,
                byte_order: runtime::ByteOrder::#order,
                instruction_order: runtime::ByteOrder::#instruction_order,
                address_bits: #address_bits,
                elf_machine: #elf_machine,
                shortest_instruction: #shortest,
                longest_instruction: #longest,
                length_prefix: #prefix,
                registers: &[#(#registers),*],
                settings: &[#(#settings),*],
                layout: #layout,
                field_names: &[#(#field_names),*],
            };
        }
    }

    fn width(&self, storage: StorageId) -> u32 {
        self.spec[storage].ty.width()
    }

    fn memory_hooks(&self) -> TokenStream {
        let (address, size, kind) = (("address", 64), ("size", 8), ("kind", 3));
        let translate = self.hook(Hook::Translate, "translate", &[address, size, kind]);
        let misaligned = self.hook(Hook::Misaligned, "misaligned", &[address, kind]);
        let access_fault = self.hook(Hook::AccessFault, "access_fault", &[address, kind]);
        quote! {
            impl Hooks for Cpu {
                type Exception = Exception;

                #[inline(always)]
                fn info(&self) -> &Info { &INFO }

                #translate
                #misaligned
                #access_fault
            }
        }
    }

    /// The method that calls a hook, if it is declared. `parameters` have a name and a width.
    fn hook(&self, hook: Hook, method: &str, parameters: &[(&str, u32)]) -> Option<TokenStream> {
        let function = *self.spec.hooks.get(&hook)?;
        let declared = parameters.iter().zip(&self.spec[function].body.locals);
        let (signature, arguments): (Vec<_>, Vec<_>) = declared
            .map(
                |(&(name, width), local)| match (ident(name), super::repr::rust_type(width)) {
                    (name, _) if name == "kind" => {
                        (quote!(kind: AccessKind), atom!(kind).cast(quote!(u8)))
                    }
                    (name, ty) => (quote!(#name: #ty), resize(atom!(#name), width, local.width)),
                },
            )
            .unzip();
        let has_result = self.spec[function].result_width > 0;
        let body = self.fallible_call(function, arguments, has_result.then_some(64));
        let result = if has_result { quote!(u64) } else { quote!(()) };
        let (method, bus) = (ident(method), parameter("bus", &body));
        Some(
            quote!(fn #method(&mut self, #bus: &mut dyn Bus, #(#signature),*) -> Executed<#result> { #body }),
        )
    }

    /// A call of a routine on `self` as a `Result`, with its value at `width` if it has one.
    pub fn fallible_call(
        &self,
        function: FunctionId,
        arguments: Vec<Code>,
        width: Option<u32>,
    ) -> TokenStream {
        let call = self.call(function, atom!(self), arguments);
        let stops = self.program.callees.routines[&function].effects.stops;
        let from = self.spec[function].result_width;
        match width {
            _ if stops && width.is_none_or(|to| super::repr::container(from) == to) => {
                quote!(#call)
            }
            None => quote!(#call; Ok(())),
            Some(to) => {
                let value = convert(if stops { atom!(#call?) } else { call }, from, to);
                quote!(Ok(#value))
            }
        }
    }

    fn length_method(&self) -> Option<TokenStream> {
        let function = *self.spec.hooks.get(&Hook::Length)?;
        let first = resize(atom!(first), 64, self.spec[function].body[LocalId(0)].width);
        let length = self.call(function, atom!(self), vec![first]);
        Some(quote!(#[inline] fn length(first: u64) -> usize { #length.into() }))
    }

    /// Context registers side by side in one number.
    fn packed(&self, registers: impl Iterator<Item = StorageId>) -> Code {
        let mut position = 0;
        let terms = registers.map(|id| {
            let value = convert(self.storage(atom!(self), id), self.width(id), 128);
            let low = position;
            position += self.width(id);
            if low == 0 {
                value
            } else {
                value.binary("<<", number(low))
            }
        });
        terms
            .reduce(|all, term| all.binary("|", term))
            .unwrap_or_else(|| number(0u8))
    }

    fn constructor_methods(&self) -> TokenStream {
        let fields = self.fields().map(|id| {
            let value = match self.spec[id].role {
                Some(Role::HartId) => atom!(hart_id),
                _ => self.zero(id),
            };
            initializer(&self.names.storages[id.0], value)
        });
        let settings = self.settings().enumerate().map(|(position, (id, _))| {
            let (position, name) = (number(position as u64), &self.names.storages[id.0]);
            let value = resize(atom!(value), 64, self.width(id));
            quote!(#position => config.#name = #value,)
        });
        let values = (0_u64..).zip(self.settings()).map(|(position, (id, _))| {
            let (position, name) = (number(position), &self.names.storages[id.0]);
            let value = convert(atom!(config.#name), self.width(id), 64);
            quote!(#position => #value,)
        });
        let getter = self.settings().next().map(|_| {
            quote!(fn setting(config: &Config, setting: usize) -> u64 { match setting { #(#values)* _ => 0 } })
        });
        let configure = quote!(match setting { #(#settings)* _ => {} });
        let (config, value) = (
            parameter("config", &configure),
            parameter("value", &configure),
        );
        quote! {
            fn zeroed(config: Config, hart_id: u64) -> Self {
                Self { #(#fields,)* progress: Progress::default(), config }
            }

            fn configure(#config: &mut Config, setting: usize, #value: u64) { #configure }

            #getter
        }
    }

    fn state_methods(&self) -> TokenStream {
        let role = |role| self.role(atom!(self), role);
        let (pc, pc_width) = (role(Role::Pc), self.width(self.storage_for(Role::Pc)));
        let (address, new_pc) = (
            convert(pc.clone(), pc_width, 64),
            resize(atom!(address), 64, pc_width),
        );
        let (length, bits) = (role(Role::InstructionLength), role(Role::InstructionBits));
        let context = self.packed(
            self.storages()
                .filter(|&id| self.spec[id].kind == StorageKind::Context),
        );
        let translation_context = self.packed(self.program.translation_context.iter().copied());
        let positions: Vec<_> = (0u64..)
            .zip(self.registers())
            .map(|(it, _)| number(it))
            .collect();
        let fields: Vec<_> = self
            .registers()
            .map(|id| &self.names.storages[id.0])
            .collect();
        quote! {
            #[inline] fn config(&self) -> &Config { &self.config }
            #[inline] fn pc(&self) -> u64 { #address }
            #[inline] fn set_pc(&mut self, address: u64) { #pc = #new_pc; }
            #[inline] fn set_instruction(&mut self, length: u8, bits: u64) { #length = length; #bits = bits; }
            #[inline] fn progress(&self) -> &Progress { &self.progress }
            #[inline] fn progress_mut(&mut self) -> &mut Progress { &mut self.progress }
            #[inline] fn context(&self) -> u128 { #context }
            #[inline] fn translation_context(&self) -> u128 { #translation_context }

            fn register(&self, register: usize) -> Option<&dyn Register> {
                Some(match register { #(#positions => &self.#fields,)* _ => return None })
            }

            fn register_mut(&mut self, register: usize) -> Option<&mut dyn Register> {
                Some(match register { #(#positions => &mut self.#fields,)* _ => return None })
            }
        }
    }

    fn model_impl(&self) -> TokenStream {
        let (constructors, state) = (self.constructor_methods(), self.state_methods());
        let assembler = self.assembler_methods();
        let common_operations = self.common_operations();
        let hooks = [
            self.handle_method(),
            self.hook(Hook::Reset, "reset", &[]),
            self.hook(Hook::Interrupt, "interrupt", &[]),
            self.hook(Hook::Fetch, "before_fetch", &[("address", 64)]),
            self.length_method(),
            self.hook(Hook::InvalidInstruction, "invalid_instruction", &[]),
        ];
        quote! {
                   impl Model for Cpu {
                       type Instruction = Instruction;
                       type Config = Config;
                       const INFO: &'static Info = &INFO;

                       #constructors

                       #[inline]
                       fn decode(config: &Config, bytes: &[u8]) -> Result<(Instruction, usize), DecodeError> {
                           Instruction::decode_with(config, bytes)
                       }

                       fn encode(config: &Config, instruction: &Instruction) -> Result<Encoding, EncodeError> {
                           instruction.encode_with(config)
                       }

                       fn write_syntax(instruction: &Instruction, address: Option<u64>, out: &mut impl fmt::Write) -> fmt::Result {
                           instruction.write_syntax(address, out)
                       }

                       #[inline]
                       fn plan(instruction: &Instruction, site: Site, planner: &mut impl Planner<Self>) -> Executed<()> {
                           let at = plans::Start::new(instruction, site, planner.cpu());
        instruction.plan(planner, &at)
                       }

                       #assembler
                       #common_operations
                       #state
                       #(#hooks)*
                   }
               }
    }
}
