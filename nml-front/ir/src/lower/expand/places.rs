//! Locations whose indices are evaluated, and reading and writing them.

use std::rc::Rc;

use nml_runtime::AccessKind;

use super::operands::{Binding, Node};
use super::{Expander, Frame, Mode, Slot};
use crate::{
    BinaryOp, Bits, Expr, ExprKind, Intrinsic, Role, Span, StmtKind, StorageId, StorageKind,
};

/// Somewhere that a value is kept. Indices and conditions are held in cells, so that they outlive
/// the arm of a choice in which they were evaluated.
#[derive(Clone)]
pub enum Place {
    Slot(Slot),
    Scalar(StorageId),
    /// An element, and an index that is in range.
    Element(StorageId, Slot),
    /// A mode that has a setter.
    Setter(Rc<Node>),
    Slice {
        whole: Rc<Place>,
        low: Slot,
        width: u32,
    },
    Concat {
        high: Rc<Place>,
        low: Rc<Place>,
        low_width: u32,
    },
    /// Condition, then, else.
    Select(Expr, Rc<Place>, Rc<Place>),
    /// As `Select`, on a condition that is computed at run time.
    Chosen(Slot, Rc<Place>, Rc<Place>),
}

impl<'s> Expander<'_, 's> {
    /// A new cell with this value.
    pub(super) fn hold(&mut self, name: &'s str, value: Expr) -> Slot {
        let slot = Slot::Cell(self.new_cell(name, value.width()));
        self.write_slot(&slot, value);
        slot
    }

    /// Evaluates the indices and conditions of a location. Any other expression gives a copy.
    pub(super) fn locate(&mut self, frame: &Frame, location: &Expr) -> Place {
        let place = self.step(|this| this.locate_reached(frame, location));
        place.unwrap_or_else(|| Place::Slot(Slot::Cell(self.new_cell("", location.width()))))
    }

    fn locate_reached(&mut self, frame: &Frame, location: &Expr) -> Place {
        let width = location.width();
        match location.kind() {
            ExprKind::Local(local) => Place::Slot(Slot::Cell(frame.first_cell + local.0)),
            ExprKind::Parameter(path) => match frame.parameter(path) {
                Binding::Immediate(place) => place,
                mode => self.with_node(
                    &mode,
                    &mut |this, node| match this.spec.and_rule(node.rule).setter {
                        Some(_) => Place::Setter(node.clone()),
                        None => this.locate(&Frame::of(node), this.value_of(node)),
                    },
                    &|has_form, a, b| Place::Select(has_form.clone(), a.into(), b.into()),
                ),
            },
            ExprKind::Storage(storage) => Place::Scalar(*storage),
            ExprKind::Element(storage, index, span) => {
                let index = self.value(frame, index);
                let index = self.hold("index", index);
                self.check_index(*storage, &index, *span);
                Place::Element(*storage, index)
            }
            ExprKind::Slice(whole, low) => Place::Slice {
                whole: self.locate(frame, whole).into(),
                low: self.hold("low", Expr::constant(32, (*low).into())),
                width,
            },
            ExprKind::DynamicSlice(whole, low) => {
                let whole = self.locate(frame, whole).into();
                let low = self.value(frame, low);
                let low = self.hold("low", low);
                Place::Slice { whole, low, width }
            }
            ExprKind::Concat(high, low) => Place::Concat {
                high: self.locate(frame, high).into(),
                low: self.locate(frame, low).into(),
                low_width: low.width(),
            },
            ExprKind::Select(condition, then, otherwise) => {
                let condition = self.value(frame, condition);
                let held = self.hold("condition", condition);
                let condition = self.read_slot(&held);
                self.branch_with(
                    &condition,
                    |this, is_taken| this.locate(frame, if is_taken { then } else { otherwise }),
                    &|_, a, b| Place::Chosen(held.clone(), a.into(), b.into()),
                )
            }
            _ => {
                let value = self.value(frame, location);
                Place::Slot(self.hold("value", value))
            }
        }
    }

    fn check_index(&mut self, storage: StorageId, index: &Slot, span: Span) {
        let length = self.spec[storage].length.unwrap_or(1);
        let is_in_range = self.read_slot(index).is_below(length);
        let outer = std::mem::replace(&mut self.span, span);
        self.halt_unless(&is_in_range, "index out of range");
        self.span = outer;
    }

    pub(super) fn read(&mut self, place: &Place, width: u32) -> Expr {
        let value = self.step(|this| this.read_reached(place));
        value.unwrap_or_else(|| Expr::constant(width, 0))
    }

    fn read_reached(&mut self, place: &Place) -> Expr {
        match place {
            Place::Slot(slot) => self.read_slot(slot),
            Place::Scalar(storage) => self.read_scalar(*storage),
            Place::Element(storage, index) => {
                let index = self.read_slot(index);
                self.read_element(*storage, &index)
            }
            Place::Setter(mode) => self.value(&Frame::of(mode), self.value_of(mode)),
            Place::Slice { whole, low, width } => {
                let whole = self.read(whole, self.width(whole));
                whole.dynamic_slice(&self.read_slot(low), *width)
            }
            Place::Concat { high, low, .. } => {
                let high = self.read(high, self.width(high));
                high.concat(&self.read(low, self.width(low)))
            }
            Place::Select(_, then, otherwise) | Place::Chosen(_, then, otherwise) => {
                let (condition, width) = (self.condition(place), self.width(place));
                self.select(&condition, width, |this, is_taken| {
                    this.read(if is_taken { then } else { otherwise }, width)
                })
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: Expr) {
        self.step(|this| this.write_reached(place, value));
    }

    fn write_reached(&mut self, place: &Place, value: Expr) {
        match place {
            Place::Slot(slot) => self.write_slot(slot, value),
            Place::Scalar(storage) => {
                self.note_write(*storage);
                self.write_scalar(*storage, value);
            }
            Place::Element(storage, index) => {
                let index = self.read_slot(index);
                self.write_element(*storage, &index, value);
            }
            Place::Setter(mode) => {
                let setter = self.spec.and_rule(mode.rule).setter.as_ref();
                let setter = setter.expect("the place is of a mode with a setter");
                self.inline(Some(mode), setter, vec![value], 0);
            }
            Place::Slice { whole, low, .. } => {
                let old = self.read(whole, self.width(whole));
                let old = self.share("old", old);
                let new = with_dynamic_slice(&old, &self.read_slot(low), &value);
                self.write(whole, new);
            }
            Place::Concat {
                high,
                low,
                low_width,
            } => {
                let value = self.share("value", value);
                self.write(high, value.slice(*low_width, value.width() - low_width));
                self.write(low, value.slice(0, *low_width));
            }
            Place::Select(_, then, otherwise) | Place::Chosen(_, then, otherwise) => {
                let (condition, value) = (self.condition(place), self.share("value", value));
                self.branch(&condition, |this, is_taken| {
                    this.write(if is_taken { then } else { otherwise }, value.clone());
                });
            }
        }
    }

    fn condition(&mut self, choice: &Place) -> Expr {
        match choice {
            Place::Select(condition, ..) => condition.clone(),
            Place::Chosen(held, ..) => self.read_slot(held),
            _ => true.into(),
        }
    }

    pub(super) fn width(&self, place: &Place) -> u32 {
        match place {
            Place::Slot(slot) => self.describe(slot).1,
            Place::Scalar(storage) | Place::Element(storage, _) => self.spec[*storage].ty.width(),
            Place::Setter(mode) => self.value_of(mode).width(),
            Place::Slice { width, .. } => *width,
            Place::Concat {
                high, low_width, ..
            } => self.width(high) + low_width,
            Place::Select(_, then, _) | Place::Chosen(_, then, _) => self.width(then),
        }
    }

    /// The name and the width of a slot.
    pub(super) fn describe(&self, slot: &Slot) -> (&'s str, u32) {
        match *slot {
            Slot::Cell(cell) => self.cells[cell],
            Slot::Operand(_, width) => ("operand", width),
            Slot::Reached(_) => ("is_deferred", 1),
            Slot::Storage(storage, _) => {
                let storage = &self.spec[storage];
                (&storage.declaration.name, storage.ty.width())
            }
        }
    }

    /// The value of a slot that has not been written, if that is known.
    pub(super) fn unwritten(&self, slot: &Slot) -> Option<Expr> {
        match slot {
            Slot::Operand(path, width) => {
                Some(Expr::new(ExprKind::Parameter(path.clone()), *width))
            }
            Slot::Storage(..) if self.mode == Mode::Text => {
                Some(Expr::constant(self.describe(slot).1, 0))
            }
            Slot::Reached(_) => Some(false.into()),
            Slot::Storage(..) | Slot::Cell(_) => None,
        }
    }

    pub(super) fn read_slot(&mut self, slot: &Slot) -> Expr {
        self.text.uses_storage |= matches!(slot, Slot::Storage(..));
        if self.mode == Mode::Text {
            self.closure.note_read(slot);
        }
        if let Some(value) = self.values.get(slot).cloned().or(self.unwritten(slot)) {
            return value;
        }
        let (name, width) = self.describe(slot);
        let Slot::Storage(storage, _) = *slot else {
            return Expr::constant(width, 0);
        };
        let value = self.snapshot(name, Expr::new(ExprKind::Storage(storage), width));
        self.values.insert(slot.clone(), value.clone());
        value
    }

    /// Reads a cell for the last time.
    pub(super) fn take(&mut self, cell: &Slot) -> Expr {
        let value = self.read_slot(cell);
        self.values.remove(cell);
        value
    }

    pub(super) fn write_slot(&mut self, slot: &Slot, value: Expr) {
        self.text.uses_storage |= !matches!(slot, Slot::Cell(_));
        if self.mode == Mode::Text {
            self.closure.note_write(slot, self.enclosing == 0);
        }
        let value = self.share(self.describe(slot).0, value);
        self.values.insert(slot.clone(), value);
    }

    fn is_tracked(&self, storage: StorageId) -> bool {
        let storage = &self.spec[storage];
        self.mode == Mode::Text
            || storage.role == Some(Role::Pc)
            || matches!(storage.kind, StorageKind::Variable | StorageKind::Context)
    }

    pub(super) fn read_scalar(&mut self, id: StorageId) -> Expr {
        self.note_read(id);
        let storage = &self.spec[id];
        match storage.kind {
            StorageKind::Field if self.mode == Mode::Routine => {
                let label = "this runs in a hook, a handler or a `cold` function";
                self.fail("only an instruction's own code can read its fields", label);
                Expr::constant(storage.ty.width(), 0)
            }
            StorageKind::Config(_) | StorageKind::Field if self.mode != Mode::Routine => {
                self.initial(id)
            }
            _ if self.mode == Mode::Planning => self.initial(id),
            StorageKind::MainMemory => self.read_element(id, &Expr::constant(64, 0)),
            _ if self.is_tracked(id) => self.read_slot(&Slot::Storage(id, 0)),
            _ => self.snapshot(&storage.declaration.name, self.scalar(id)),
        }
    }

    pub(super) fn write_scalar(&mut self, id: StorageId, mut value: Expr) {
        if self.spec[id].kind == StorageKind::MainMemory {
            return self.write_element(id, &Expr::constant(64, 0), value);
        }
        if self.mode == Mode::Text {
            return self.write_slot(&Slot::Storage(id, 0), value);
        }
        if self.is_tracked(id) {
            self.write_slot(&Slot::Storage(id, 0), value);
            value = self.read_slot(&Slot::Storage(id, 0));
        }
        self.emit(StmtKind::Assign(self.scalar(id), value));
        if self.mode == Mode::Action && self.spec[id].role == Some(Role::Pc) {
            let is_current = self.scalar(self.role(Role::PcIsCurrent));
            self.emit(StmtKind::Assign(is_current, true.into()));
        }
        if self.library.translation_context.contains(&id) {
            let announce = ExprKind::Intrinsic(Intrinsic::AnnounceContext, Vec::new());
            self.emit(StmtKind::Evaluate(Expr::new(announce, 0)));
        }
    }

    fn scalar(&self, storage: StorageId) -> Expr {
        Expr::new(ExprKind::Storage(storage), self.spec[storage].ty.width())
    }

    fn read_element(&mut self, id: StorageId, index: &Expr) -> Expr {
        let storage = &self.spec[id];
        let width = storage.ty.width();
        if self.mode == Mode::Text {
            self.text.uses_storage = true;
            self.closure.note_array_read(id);
            let written = self
                .values
                .range(Slot::Storage(id, 0)..=Slot::Storage(id, u128::MAX));
            return written.fold(Expr::constant(width, 0), |others, (slot, value)| {
                let Slot::Storage(_, position) = *slot else {
                    return others;
                };
                let position = Expr::constant(index.width(), position);
                index
                    .binary(BinaryOp::Equal, &position)
                    .select(value, &others)
            });
        }
        if storage.kind == StorageKind::MainMemory {
            let address = bus_address(index, width);
            return self.intrinsic(Intrinsic::Load(AccessKind::Load), vec![address], width);
        }
        self.snapshot(&storage.declaration.name, element(id, index, width))
    }

    fn write_element(&mut self, id: StorageId, index: &Expr, value: Expr) {
        if self.mode == Mode::Text {
            match index.as_constant() {
                Some(index) => self.write_slot(&Slot::Storage(id, index.low_u128()), value),
                None => self.fail(
                    "a guard, syntax or image cannot write an array at a computed index",
                    "this runs for one of them",
                ),
            }
        } else if self.spec[id].kind == StorageKind::MainMemory {
            let operands = vec![bus_address(index, value.width()), value];
            self.intrinsic(Intrinsic::Store(AccessKind::Store), operands, 0);
        } else {
            self.emit(StmtKind::Assign(element(id, index, value.width()), value));
        }
    }
}

fn element(storage: StorageId, index: &Expr, width: u32) -> Expr {
    let kind = ExprKind::Element(storage, index.clone(), Span::default());
    Expr::new(kind, width)
}

fn bus_address(index: &Expr, element_width: u32) -> Expr {
    let size = Expr::constant(64, (element_width / 8).into());
    index.zero_extend(64).binary(BinaryOp::Multiply, &size)
}

/// `old` with `part` written from the position `low` upwards. Bits past the top are dropped.
fn with_dynamic_slice(old: &Expr, low: &Expr, part: &Expr) -> Expr {
    let width = old.width();
    if let Some(low) = low.as_constant() {
        return low.below(width.into()).map_or(old.clone(), |low| {
            let low = low as u32;
            old.with_slice(low, &part.slice(0, part.width().min(width - low)))
        });
    }
    let place = |bits: &Expr| bits.zero_extend(width).binary(BinaryOp::ShiftLeft, low);
    let cleared = old.binary(
        BinaryOp::And,
        &place(&Bits::ones(part.width()).into()).not(),
    );
    let new = cleared.binary(BinaryOp::Or, &place(part));
    low.is_below(width.into()).select(&new, old)
}
