//! Registers, memories, variables and configuration, and the aliases through which they are seen.

use nml_ir::{
    BinaryOp, Declaration, Expr, ExprKind, Role, Span, Storage, StorageId, StorageKind, Type,
};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::Checker;
use super::conventions::PcName;
use super::effects::has_call;
use super::meaning::{Meaning, Place, Term, Ty, Value};
use crate::limits;
use crate::report::{Fallible, count, error};
use crate::syntax::ast::{self, StorageClass};

const CONFIG_BITS: u32 = 64;
const CONTEXT_BITS: u32 = 128;

/// A storage or an alias, as a row of elements.
#[derive(Clone)]
pub struct View {
    pub name: String,
    pub ty: Ty,
    pub length: u128,
    pub backing: Backing,
    /// Whether it converts to and from any width, as the dialect's float state does.
    pub is_elastic: bool,
    place: Place,
}

#[derive(Clone)]
pub enum Backing {
    /// The elements lie side by side in one location.
    Location(Expr),
    /// They lie in an array from this bit on, a whole number of them in each of its elements.
    Array(StorageId, u128),
}

/// What is known of the storages as a whole.
#[derive(Default)]
pub struct Stores {
    /// Those declared with `mem`.
    pub memories: Vec<StorageId>,
    /// Where a memory built-in is first used.
    pub byte_access: Option<Span>,
    /// The array element that is the program counter, and the scalar that holds it instead.
    pub pc_element: Option<(StorageId, u128, Expr)>,
    pub pc_name: Option<PcName>,
    /// How many low bits of a byte address the program counter leaves out.
    pub pc_shift: u32,
    /// Where the layout is declared.
    pub layout_span: Option<Span>,
    context_bits: u32,
}

impl Checker<'_> {
    pub(super) fn predeclare_storages(&mut self) {
        let predeclared = [
            (
                "float_exception_flags",
                Role::FloatFlags,
                5,
                "The floating-point exceptions that have accrued.",
            ),
            (
                "float_rounding_mode",
                Role::FloatRounding,
                3,
                "How floating-point operations round.",
            ),
            (
                "instruction_length",
                Role::InstructionLength,
                8,
                "The instruction's length in bytes.",
            ),
            (
                "instruction_bits",
                Role::InstructionBits,
                64,
                "The low bits of the instruction's image.",
            ),
            ("hart_id", Role::HartId, 64, "The number of this hart."),
        ];
        for (name, role, width, doc) in predeclared {
            let declaration = Declaration {
                name: name.into(),
                doc: doc.into(),
                span: Span::default(),
            };
            let kind = if role == Role::FloatFlags {
                StorageKind::Register
            } else {
                StorageKind::Variable
            };
            let (id, mut view) = self.add_storage(declaration, kind, Type::Card(width).into(), 1);
            self.spec.storages[id.0].role = Some(role);
            match role {
                Role::FloatFlags | Role::FloatRounding => view.is_elastic = true,
                // A built-in function reads this one.
                Role::HartId => continue,
                _ => view.place = Place::ReadOnly("the runtime sets it"),
            }
            let meaning = self.add_view(view);
            self.globals.predeclare(name, meaning);
        }
    }

    /// The value of a predeclared storage.
    pub(super) fn role_value(&self, role: Role) -> Expr {
        self.scalar(
            self.spec
                .storage_for(role)
                .expect("the role is predeclared"),
        )
    }

    fn scalar(&self, id: StorageId) -> Expr {
        Expr::new(ExprKind::Storage(id), self.spec[id].ty.width())
    }

    fn add_storage(
        &mut self,
        declaration: Declaration,
        kind: StorageKind,
        ty: Ty,
        length: u128,
    ) -> (StorageId, View) {
        let (id, name) = (
            StorageId(self.spec.storages.len()),
            declaration.name.clone(),
        );
        self.spec.storages.push(Storage {
            declaration,
            kind,
            ty: ty.kind,
            length: (length > 1).then_some(length),
            shared: false,
            role: None,
        });
        let backing = if length > 1 {
            Backing::Array(id, 0)
        } else {
            Backing::Location(self.scalar(id))
        };
        (
            id,
            View {
                name,
                ty,
                length,
                backing,
                is_elastic: false,
                place: Place::PLAIN,
            },
        )
    }

    fn add_view(&mut self, view: View) -> Meaning {
        self.views.push(view);
        Meaning::Storage(self.views.len() - 1)
    }

    pub(super) fn add_field(&mut self, heading: Declaration, ty: Ty) -> (StorageId, Meaning) {
        let (id, view) = self.add_storage(heading, StorageKind::Field, ty, 1);
        let place = Place::ReadOnly("it is a field of the instruction; encode it with `fills`");
        (id, self.add_view(View { place, ..view }))
    }

    pub(super) fn config(
        &mut self,
        heading: Declaration,
        ty: &ast::Expr,
        default: &ast::Expr,
    ) -> Fallible<Meaning> {
        let (ty, term) = (self.ty(ty), self.term(default));
        let (ty, term) = (ty?, term?);
        if ty.width() > CONFIG_BITS {
            return self.fail_at(
                heading.span,
                format!("a `config` has at most {CONFIG_BITS} bits"),
            );
        }
        let Some(default) = self.assigned(&term, ty)?.as_constant().cloned() else {
            return self.fail_at(term.span, "the default of a `config` must be a constant");
        };
        let (_, view) = self.add_storage(heading, StorageKind::Config(default), ty, 1);
        let place = Place::ReadOnly("a `config` is fixed when the machine starts");
        Ok(self.add_view(View { place, ..view }))
    }

    pub(super) fn storage(
        &mut self,
        heading: Declaration,
        storage: &ast::Storage,
    ) -> Fallible<Meaning> {
        let length = storage
            .length
            .as_ref()
            .map_or(Ok(1), |length| self.array_length(length));
        let (ty, length) = (self.ty(&storage.ty)?, length?);
        if storage.class == StorageClass::Context {
            if length > 1 || storage.alias.is_some() || storage.is_shared {
                return self.fail_at(
                    heading.span,
                    "a context register cannot be an array, an alias or shared",
                );
            }
            if self.stores.context_bits + ty.width() > CONTEXT_BITS {
                let message =
                    format!("the context registers together have more than {CONTEXT_BITS} bits");
                return self.fail_at(heading.span, message);
            }
            self.stores.context_bits += ty.width();
        }
        if let Some(target) = &storage.alias {
            return self.alias(heading.name, target, ty, length);
        }
        let kind = match storage.class {
            StorageClass::Memory | StorageClass::Register => StorageKind::Register,
            StorageClass::Context => StorageKind::Context,
            StorageClass::Variable => StorageKind::Variable,
        };
        let pc_name = self.stores.pc_name.as_ref();
        let is_pc = length == 1 && heading.name == pc_name.map_or("PC", |it| &it.name);
        let (id, mut view) = self.add_storage(heading, kind, ty, length);
        if is_pc {
            view.backing = Backing::Location(self.widen_pc(id));
        }
        self.spec.storages[id.0].shared = storage.is_shared;
        match storage.class {
            StorageClass::Memory => self.stores.memories.push(id),
            StorageClass::Register if length > 1 => self.split_off_pc(id, ty, length),
            _ => {}
        }
        Ok(self.add_view(view))
    }

    /// The runtime needs a scalar program counter, so an element that is one gets its own storage.
    fn split_off_pc(&mut self, array: StorageId, ty: Ty, length: u128) {
        let declaration = &self.spec[array].declaration;
        if let Some(PcName { name, index, .. }) = &self.stores.pc_name
            && *name == declaration.name
            && *index < length
        {
            let index = *index;
            let declaration = Declaration {
                name: "PC".into(),
                doc: String::new(),
                span: declaration.span,
            };
            let (scalar, _) = self.add_storage(declaration, StorageKind::Register, ty, 1);
            self.stores.pc_element = Some((array, index, self.widen_pc(scalar)));
        }
    }

    /// Makes a new register hold the address of a byte, and gives the part that was declared.
    fn widen_pc(&mut self, id: StorageId) -> Expr {
        let (shift, ty) = (self.stores.pc_shift, &mut self.spec.storages[id.0].ty);
        let width = ty.width();
        if shift > 0 {
            *ty = Type::Card(width + shift);
        }
        self.scalar(id).slice(shift, width)
    }

    /// The bits of a register that count in the unit of the program counter, if it has any.
    pub(super) fn in_pc_units(&self, id: StorageId) -> Option<Expr> {
        let shift = self.stores.pc_shift;
        let width = self.spec[id].ty.width().checked_sub(shift)?;
        Some(self.scalar(id).slice(shift, width))
    }

    fn array_length(&mut self, length: &ast::Expr) -> Fallible<u128> {
        let term = self.term(length)?;
        let last = self.integer_constant(&term)? - 1_u8;
        if last < BigInt::ZERO {
            return self.fail_at(length.span, "an array needs at least one element");
        }
        self.within(limits::INDEX_BITS, last.bits() as usize, length.span)?;
        Ok(last.to_u128().unwrap_or(0) + 1)
    }

    fn alias(
        &mut self,
        name: String,
        target: &ast::Expr,
        ty: Ty,
        length: u128,
    ) -> Fallible<Meaning> {
        let bits = length * u128::from(ty.width());
        let whole = self.alias_target(target, bits)?;
        let target_bits = whole.length * u128::from(whole.ty.width());
        if bits != target_bits {
            let (alias, found) = (count(bits, "bit"), count(target_bits, "bit"));
            return self.fail_at(
                target.span,
                format!("the alias has {alias}, but its target has {found}"),
            );
        }
        if matches!(whole.backing, Backing::Array(..)) && whole.ty.width() % ty.width() != 0 {
            let fault = error(
                target.span,
                format!("elements of `{ty}` do not divide those of `{}`", whole.ty),
            );
            return self.fail(fault.help("to join elements, alias their concatenation with `::`"));
        }
        Ok(self.add_view(View {
            name,
            ty,
            length,
            is_elastic: false,
            ..whole
        }))
    }

    /// What an alias of this many bits stands for.
    fn alias_target(&mut self, target: &ast::Expr, bits: u128) -> Fallible<View> {
        if let ast::ExprKind::Range(array, first, last) = &*target.kind {
            return self.range(array, first, last);
        }
        let term = self.term(target)?;
        if let Meaning::Storage(view) = term.meaning
            && bits > self.views[view].ty.width().into()
        {
            return Ok(self.views[view].clone());
        }
        let Value { expr, ty, place } = self.value(&term)?;
        self.within(limits::ALIAS_SIZE, size(&expr), target.span)?;
        if !is_fixed_location(&expr) {
            return self.fail_at(
                target.span,
                "an alias must name storage, with constant indices and bounds",
            );
        }
        Ok(View {
            name: String::new(),
            ty,
            length: 1,
            backing: Backing::Location(expr),
            is_elastic: false,
            place,
        })
    }

    fn range(&mut self, array: &ast::Expr, first: &ast::Expr, last: &ast::Expr) -> Fallible<View> {
        let array = self.term(array)?;
        let Meaning::Storage(view) = array.meaning else {
            return self.expected("an array", &array);
        };
        let whole = self.views[view].clone();
        let bounds = self.each([first, last], |this, bound| {
            let term = this.term(bound)?;
            this.constant_index(&term, whole.length)
        })?;
        let (first, length) = (bounds[0].min(bounds[1]), bounds[0].abs_diff(bounds[1]) + 1);
        let width = u128::from(whole.ty.width());
        let backing = match &whole.backing {
            Backing::Location(all) => {
                Backing::Location(all.slice((first * width) as u32, (length * width) as u32))
            }
            Backing::Array(id, start) => Backing::Array(*id, start + first * width),
        };
        Ok(View {
            length,
            backing,
            ..whole
        })
    }

    /// A typed index is unsigned, whatever its type.
    fn constant_index(&mut self, index: &Term, length: u128) -> Fallible<u128> {
        let number = match &index.meaning {
            Meaning::Value(Value { expr, ty, .. }) if ty.is_integer() => expr
                .as_constant()
                .map(|bits| bits.unsigned().clone().into()),
            _ => None,
        };
        let number = number.map_or_else(|| self.integer_constant(index), Ok)?;
        match number.to_u128().filter(|&number| number < length) {
            Some(number) => Ok(number),
            None => {
                let elements = count(length, "element");
                self.fail_at(
                    index.span,
                    format!("the index {number} is out of range for {elements}"),
                )
            }
        }
    }

    /// An element by a constant index that is in range.
    pub(super) fn fixed_element(&self, view: usize, index: u128, span: Span) -> Value {
        let View {
            ty, backing, place, ..
        } = &self.views[view];
        let offset = index * u128::from(ty.width());
        let (whole, low) = match backing {
            Backing::Location(all) => (all.clone(), offset),
            Backing::Array(id, start) => {
                let stride = u128::from(self.spec[*id].ty.width());
                let index = Expr::constant(64, (start + offset) / stride);
                (
                    self.array_element(*id, index, span),
                    (start + offset) % stride,
                )
            }
        };
        Value {
            expr: whole.slice(low as u32, ty.width()),
            ty: *ty,
            place: place.clone(),
        }
    }

    pub(super) fn element(&mut self, view: usize, index: &Term, span: Span) -> Fallible<Value> {
        let View {
            ty,
            length,
            backing,
            place,
            ..
        } = self.views[view].clone();
        if index.meaning.as_integer().is_some() {
            let index = self.constant_index(index, length)?;
            return Ok(self.fixed_element(view, index, span));
        }
        let position = self.unsigned_operand(index)?;
        let expr = match backing {
            Backing::Location(_) if length == 1 => {
                return self.fail_at(
                    index.span,
                    "this storage is not an array, so its only index is 0",
                );
            }
            Backing::Location(all) => all.dynamic_slice(&scaled(&position, ty.width()), ty.width()),
            Backing::Array(id, start) => {
                let is_whole =
                    self.spec[id].length == Some(length) && self.spec[id].ty.width() == ty.width();
                // All but a plain array need the index more than once.
                if !is_whole
                    || self
                        .stores
                        .pc_element
                        .as_ref()
                        .is_some_and(|(array, ..)| *array == id)
                {
                    self.within(limits::ALIAS_SIZE, size(&position), index.span)?;
                    if has_call(&position) {
                        let fault =
                            error(index.span, "the index of this array cannot call a function");
                        return self.fail(fault.help("compute the index with `let` first"));
                    }
                }
                if is_whole {
                    self.array_element(id, position, span)
                } else {
                    self.range_element(id, start, &self.views[view], &position, span)
                }
            }
        };
        Ok(Value { expr, ty, place })
    }

    /// An element of a view of the bits of `array` from `start` on.
    fn range_element(
        &self,
        array: StorageId,
        start: u128,
        view: &View,
        index: &Expr,
        span: Span,
    ) -> Expr {
        let width = view.ty.width();
        let per_element = u128::from(self.spec[array].ty.width() / width);
        let past_end = self.spec[array].length.unwrap_or(1);
        let needed = (past_end * per_element).ilog2() + 1;
        let wide = index.zero_extend(index.width().max(needed).next_multiple_of(32));
        let number = |value| Expr::constant(wide.width(), value);

        let position = wide.binary(BinaryOp::Add, &number(start / u128::from(width)));
        let mut outer = position.binary(BinaryOp::Divide, &number(per_element));
        // An index past the alias becomes one past the array, which stops the run.
        if 1_u128
            .checked_shl(index.width())
            .is_none_or(|values| values > view.length)
        {
            outer = wide
                .binary(BinaryOp::Less, &number(view.length))
                .select(&outer, &number(past_end));
        }
        let element = self.array_element(array, outer, span);
        if per_element == 1 {
            return element;
        }
        let inner = position.binary(BinaryOp::Remainder, &number(per_element));
        element.dynamic_slice(&scaled(&inner.slice(0, 16), width), width)
    }

    fn array_element(&self, array: StorageId, index: Expr, span: Span) -> Expr {
        let element = Expr::new(
            ExprKind::Element(array, index.clone(), span),
            self.spec[array].ty.width(),
        );
        match &self.stores.pc_element {
            &Some((holder, pc_index, ref pc)) if holder == array => {
                let wide = index.zero_extend(index.width().max(64));
                let is_pc = wide.binary(BinaryOp::Equal, &Expr::constant(wide.width(), pc_index));
                is_pc.select(pc, &element)
            }
            _ => element,
        }
    }
}

/// `index * width`, wide enough not to wrap.
fn scaled(index: &Expr, width: u32) -> Expr {
    let wide = index.zero_extend((index.width() + width.ilog2() + 1).next_multiple_of(32));
    wide.binary(
        BinaryOp::Multiply,
        &Expr::constant(wide.width(), width.into()),
    )
}

/// The number of operations in an expression, counted only to just past the limit for an alias.
fn size(expr: &Expr) -> usize {
    let mut size = 0;
    expr.any(&mut |_| {
        size += 1;
        size > limits::ALIAS_SIZE.most
    });
    size
}

fn is_fixed_location(expr: &Expr) -> bool {
    match expr.kind() {
        ExprKind::Storage(_) => true,
        ExprKind::Element(_, index, _) => index.as_constant().is_some(),
        ExprKind::Slice(..) | ExprKind::Concat(..) => expr.operands().all(is_fixed_location),
        _ => false,
    }
}
