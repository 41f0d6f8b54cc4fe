//! Locations whose indices are evaluated, and reading and writing them.

use std::cell::RefCell;
use std::rc::Rc;

use nml_runtime::AccessKind;

use super::Evaluated;
use super::frame::{Binding, Frame, Node};
use super::run::Run;
use crate::{Bits, Body, Expr, ExprKind, Span, StorageId, StorageKind};

/// Somewhere that a value is kept.
#[derive(Clone)]
pub enum Place<'s> {
    /// A local, or the private copy of an immediate.
    Cell(Rc<RefCell<Bits>>),
    /// An element that is in range, or a scalar with the index 0.
    Element(StorageId, u128),
    /// A mode and its setter.
    Setter(Rc<Node<'s>>, &'s Body),
    Slice {
        whole: Box<Place<'s>>,
        low: Bits,
        width: u32,
    },
    Concat {
        high: Box<Place<'s>>,
        low: Box<Place<'s>>,
        low_width: u32,
    },
}

impl Place<'_> {
    pub fn holding(value: Bits) -> Self {
        Self::Cell(Rc::new(RefCell::new(value)))
    }
}

/// `width` bits from the position `low` upwards. Bits past the top read as zero.
pub fn dynamic_slice(whole: &Bits, low: &Bits, width: u32) -> Bits {
    match low.below(whole.width().into()) {
        Some(low) => whole.slice(low as u32, width),
        None => Bits::zero(width),
    }
}

impl<'s> Run<'_, 's> {
    /// Evaluates the indices and conditions of a location. Any other expression gives a copy.
    pub fn locate(&mut self, frame: &Frame<'s>, location: &Expr) -> Evaluated<Place<'s>> {
        let width = location.width();
        Ok(match location.kind() {
            ExprKind::Local(local) => frame.local(*local).clone(),
            ExprKind::Parameter(path) => match frame.parameter(path) {
                Binding::Immediate(place) => place,
                Binding::Rule(mode) => match &mode.rule.setter {
                    Some(setter) => Place::Setter(mode, setter),
                    None => self.locate(&Frame::new(Some(&mode), []), value_of(&mode))?,
                },
            },
            ExprKind::Storage(storage) => Place::Element(*storage, 0),
            ExprKind::Element(storage, index, span) => {
                let index = self.value(frame, index)?;
                self.element(*storage, &index, *span)?
            }
            ExprKind::Slice(whole, low) => Place::Slice {
                whole: self.locate(frame, whole)?.into(),
                low: Bits::new(32, *low),
                width,
            },
            ExprKind::DynamicSlice(whole, low) => Place::Slice {
                whole: self.locate(frame, whole)?.into(),
                low: self.value(frame, low)?,
                width,
            },
            ExprKind::Concat(high, low) => Place::Concat {
                high: self.locate(frame, high)?.into(),
                low: self.locate(frame, low)?.into(),
                low_width: low.width(),
            },
            ExprKind::Select(condition, then, otherwise) => {
                let chosen = self.choose(frame, condition, then, otherwise)?;
                self.locate(frame, chosen)?
            }
            _ => Place::holding(self.value(frame, location)?),
        })
    }

    pub fn read(&mut self, place: &Place<'s>) -> Evaluated<Bits> {
        Ok(match place {
            Place::Cell(cell) => cell.borrow().clone(),
            &Place::Element(storage, index) => match self.bus_address(storage, index) {
                Some(address) => {
                    let width = self.hart.spec[storage].ty.width();
                    self.load(AccessKind::Load, address, width)?
                }
                None => self.hart.get(storage, index),
            },
            Place::Setter(mode, _) => self.mode_value(mode)?,
            Place::Slice { whole, low, width } => dynamic_slice(&self.read(whole)?, low, *width),
            Place::Concat { high, low, .. } => self.read(high)?.concat(&self.read(low)?),
        })
    }

    pub fn write(&mut self, place: &Place<'s>, value: Bits) -> Evaluated<()> {
        match place {
            Place::Cell(cell) => *cell.borrow_mut() = value,
            &Place::Element(storage, index) => match self.bus_address(storage, index) {
                Some(address) => {
                    self.store(AccessKind::Store, address, &value)?;
                }
                None => self.hart.set(storage, index, &value),
            },
            Place::Setter(mode, setter) => {
                self.body(Some(mode), setter, vec![value])?;
            }
            Place::Slice { whole, low, .. } => {
                let old = self.read(whole)?;
                let new = match low.below(old.width().into()) {
                    Some(low) => old.with_slice(low as u32, &value),
                    None => old,
                };
                self.write(whole, new)?;
            }
            &Place::Concat {
                ref high,
                ref low,
                low_width,
            } => {
                self.write(high, value.slice(low_width, value.width() - low_width))?;
                self.write(low, value.slice(0, low_width))?;
            }
        }
        Ok(())
    }

    pub fn mode_value(&mut self, mode: &Rc<Node<'s>>) -> Evaluated<Bits> {
        self.value(&Frame::new(Some(mode), []), value_of(mode))
    }

    fn element(&self, storage: StorageId, index: &Bits, span: Span) -> Evaluated<Place<'s>> {
        match index.below(self.hart.spec[storage].length.unwrap_or(1)) {
            Some(index) => Ok(Place::Element(storage, index)),
            None => Err(self.halt("index out of range", span)),
        }
    }

    /// Where an element lies on the bus, if it is one of main memory.
    fn bus_address(&self, storage: StorageId, index: u128) -> Option<u64> {
        let storage = &self.hart.spec[storage];
        (storage.kind == StorageKind::MainMemory)
            .then(|| (index as u64).wrapping_mul((storage.ty.width() / 8).into()))
    }
}

fn value_of<'s>(mode: &Node<'s>) -> &'s Expr {
    let value = mode.rule.value.as_ref();
    value.expect("a mode that is used as a value has one")
}
