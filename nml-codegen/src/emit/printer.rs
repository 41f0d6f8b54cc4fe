//! What names mean inside one generated function: its locals, operands and storage.

use nml_ir::lower::{FamilyId, FieldType, VALUE};
use nml_ir::{Expr, ExprKind, Local, LocalId, Path, Role, StorageId, StorageKind, Type};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use rustc_hash::FxHashMap;

use super::Context;
use super::code::{Code, Tightness, atom};
use super::names::Namespace;
use super::repr::{convert, is_signed, mask, rust_type};

/// What `Parameter` expressions stand for.
#[derive(Clone, Copy)]
pub enum Parameters {
    None,
    /// The fields of this form, each in a variable of its name.
    Form(FamilyId, usize),
    /// The fields of this operation, in `self`.
    Operation(usize),
}

pub struct Printer<'a> {
    pub context: &'a Context<'a>,
    pub parameters: Parameters,
    /// Whether `bus` is a `dyn Bus`.
    pub has_dyn_bus: bool,
    /// Whether the code is part of a plan, and so finds initial values in `at`.
    pub is_planning: bool,
    variables: Namespace,
    locals: FxHashMap<LocalId, Ident>,
    /// The variables that hold the images of operands.
    images: FxHashMap<Path, Ident>,
}

impl<'a> Printer<'a> {
    pub fn new(context: &'a Context<'a>, parameters: Parameters) -> Self {
        let mut variables = Namespace::for_variables();
        if let Parameters::Form(family, form) = parameters {
            for field in &context.program.shapes[family].forms[form].fields {
                variables.snake(&field.name);
            }
        }
        Self {
            context,
            parameters,
            has_dyn_bus: false,
            variables,
            locals: FxHashMap::default(),
            images: FxHashMap::default(),
            is_planning: false,
        }
    }

    pub fn declare(&mut self, id: LocalId, local: &Local) -> Ident {
        self.declare_named(id, &local.name)
    }

    pub fn declare_named(&mut self, id: LocalId, name: &str) -> Ident {
        let name = self.variables.snake(name);
        self.alias(id, name.clone());
        name
    }

    /// Makes a local stand for a variable that exists already.
    pub fn alias(&mut self, id: LocalId, name: Ident) {
        self.locals.insert(id, name);
    }

    /// Encodes an operand that is a family, and keeps its image for later expressions.
    pub fn declare_image(&mut self, path: &Path, width: u32) -> TokenStream {
        let fields = self.context.spec.layout.as_ref().map(|_| quote!(, fields));
        let (image, _) = self.field(
            path,
            &[quote!(image(config #fields)?), quote!(Default::default())],
        );
        if width == 0 {
            return quote!(#image;);
        }
        let name = self.variables.snake("image");
        self.images.insert(path.clone(), name.clone());
        quote!(let #name = #image;)
    }

    /// An operand that is a family.
    pub fn family_operand(&self, path: &[usize]) -> Code {
        let (operand, _) = self.field(path, &[quote!(), quote!(unreachable!())]);
        operand
    }

    pub fn local(&self, id: LocalId) -> Code {
        let name = &self.locals[&id];
        atom!(#name)
    }

    pub fn initial(&self, id: StorageId) -> Code {
        let storage = &self.context.spec[id];
        let field = &self.context.names.storages[id.0];
        match storage.kind {
            _ if storage.role == Some(Role::Spill) => atom!(spill),
            _ if self.is_planning => atom!(at.#field),
            StorageKind::Field => self.context.field_value(id),
            _ => atom!(config.#field),
        }
    }

    /// An operand's bits. Those above its width may be set if it is signed.
    pub fn unmasked_parameter(&self, path: &[usize], width: u32) -> Code {
        match self.operand(path) {
            (value, Some(ty)) if is_signed(ty) => {
                convert(value.cast(rust_type(width.max(2))), width.max(2), width)
            }
            (value, Some(Type::Card(1))) => convert(value, 8, 1),
            (value, _) => value,
        }
    }

    pub fn parameter(&self, path: &[usize], width: u32) -> Code {
        let value = self.unmasked_parameter(path, width);
        match self.operand(path) {
            (_, Some(ty)) if is_signed(ty) => mask(value, width),
            _ => value,
        }
    }

    /// The operand that an expression is, if users give it as a signed integer.
    pub fn signed_operand(&self, expr: &Expr) -> Option<Code> {
        let ExprKind::Parameter(path) = expr.kind() else {
            return None;
        };
        let (value, ty) = self.operand(path);
        ty.is_some_and(is_signed).then_some(value)
    }

    /// An operand as it is stored, and its type if users give it.
    fn operand(&self, path: &[usize]) -> (Code, Option<Type>) {
        let names = &self.context.names;
        match self.parameters {
            Parameters::Operation(operation) => {
                let field = &names.operations[operation].fields[path[0]];
                (atom!(self.#field), None)
            }
            _ => match self.images.get(path) {
                Some(image) => (atom!(#image), None),
                None => self.field(path, &[quote!(), quote!(Default::default())]),
            },
        }
    }

    /// Writes the text of an operand that is a family.
    pub fn nested_syntax(&self, path: &[usize]) -> TokenStream {
        let fields = self.context.spec.layout.as_ref().map(|_| quote!(fields,));
        let (code, _) = self.field(
            path,
            &[quote!(write_syntax(origin, #fields out)), quote!(Ok(()))],
        );
        code.into_token_stream()
    }

    /// A part of a form's field. The first of `ends` is the method to call, if any, on a family,
    /// and the second stands in if an operand on the way has another form.
    fn field(&self, path: &[usize], ends: &[TokenStream; 2]) -> (Code, Option<Type>) {
        let Parameters::Form(family, form) = self.parameters else {
            unreachable!("only a form has operands");
        };
        let field = &self.context.names.form(family, form).fields[path[0]];
        let ty = self.context.program.shapes[family].forms[form].fields[path[0]].ty;
        self.part(atom!(#field), ty, &path[1..], ends)
    }

    fn part(
        &self,
        whole: Code,
        ty: FieldType,
        path: &[usize],
        ends: &[TokenStream; 2],
    ) -> (Code, Option<Type>) {
        let [method, stand_in] = ends;
        let Context { program, names, .. } = self.context;
        let (family, form, rest) = match (ty, path) {
            (FieldType::Immediate(ty), _) => return (whole, Some(ty)),
            (FieldType::Record(rule), _) => {
                let field = whole.dot(self.context.record_member(rule, path[0]));
                return self.part(
                    field,
                    program.shapes.records[&rule][path[0]].ty,
                    &path[1..],
                    ends,
                );
            }
            (FieldType::Family(_), []) if method.is_empty() => return (whole, None),
            (FieldType::Family(_), []) => return (whole.dot(method.clone()), None),
            (FieldType::Family(_), [VALUE]) => return (whole.dot(quote!(value())), None),
            (FieldType::Family(family), [form, rest @ ..]) => (family, *form, rest),
        };
        let variant = self.context.variant_path(family, form);
        let [position, rest @ ..] = rest else {
            let pattern = self.context.form_pattern(family, form, &quote!());
            return (atom!(matches!(#whole, #pattern)), None);
        };
        let forms = &program.shapes[family].forms;
        let field = &names.forms[family.0][form].fields[*position];
        // No name from the specification ends in an underscore, unless it is a keyword.
        let (inner, ty) = self.part(atom!(part_), forms[form].fields[*position].ty, rest, ends);
        let others = (forms.len() > 1).then(|| quote!(_ => #stand_in,));
        let choice = quote!(match #whole { #variant { #field: part_, .. } => #inner, #others });
        (Code::new(choice, Tightness::Match), ty)
    }
}

impl Context<'_> {
    /// A storage as a field of the hart `cpu`.
    pub fn storage(&self, cpu: Code, id: StorageId) -> Code {
        let (storage, field) = (&self.spec[id], &self.names.storages[id.0]);
        cpu.dot(match storage.kind {
            StorageKind::Config(_) => quote!(config.#field),
            _ if storage.role == Some(Role::PcIsCurrent) => quote!(progress.pc_is_current),
            _ if storage.role == Some(Role::Spill) => quote!(#field.0),
            _ => quote!(#field),
        })
    }

    /// The storage that plays a role, as a field of the hart `cpu`.
    pub fn role(&self, cpu: Code, role: Role) -> Code {
        self.storage(cpu, self.storage_for(role))
    }

    pub fn storage_for(&self, role: Role) -> StorageId {
        let storage = self.spec.storage_for(role);
        storage.expect("a program has a storage for every role")
    }
}
