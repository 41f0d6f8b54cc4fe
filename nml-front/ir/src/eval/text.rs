//! Guards, syntax and images: what can be said of an instruction without running it.

use std::rc::Rc;

use nml_runtime::text::Target;
use nml_runtime::{ByteOrder, Encoding, Ram, Stop};

use super::frame::{Binding, Frame, Node};
use super::run::Run;
use super::{Evaluated, Evaluator, Operand, Raised};
use crate::{Bits, NumberStyle, Piece, Radix, StorageId, StorageKind, Text};

impl<'s> Evaluator<'s> {
    /// Whether the guard of every rule in an operand tree holds.
    pub fn guards_hold(&self, operand: &Operand) -> Evaluated<bool> {
        let binding = Binding::of(self.spec, operand);
        self.aside(|run| {
            if self.is_wide(operand) {
                run.pack(&binding)?;
            }
            run.guards_hold(&binding)
        })
    }

    /// The assembly text of a rule. Branch targets are absolute if `address` is given.
    pub fn syntax(&self, operand: &Operand, address: Option<u64>) -> Evaluated<String> {
        let node = Binding::of(self.spec, operand).into_node();
        self.aside(|run| {
            if !self.is_wide(operand) {
                return run.syntax(&node, address);
            }
            run.pack(&Binding::Rule(node.clone()))?;
            let slots = node.bindings.iter().cloned();
            let texts = slots.map(|slot| run.syntax(&slot.into_node(), address));
            let mut texts = texts.collect::<Evaluated<Vec<_>>>()?;
            texts.retain(|text| !text.is_empty());
            Ok(texts.join("; "))
        })
    }

    /// Whether it is a whole instruction of a specification with a layout.
    fn is_wide(&self, operand: &Operand) -> bool {
        self.spec.layout.is_some()
            && matches!(operand, Operand::Rule(rule, _) if self.spec.roots.contains(rule))
    }

    /// The image of a rule.
    pub fn image(&self, operand: &Operand) -> Evaluated<Bits> {
        let node = Binding::of(self.spec, operand).into_node();
        Ok(bits_of(&self.aside(|run| run.image(&node))?))
    }

    /// The image of an instruction in memory order, if its guards and assertions hold and it fills
    /// whole bytes.
    pub fn encode(&self, instruction: &Operand) -> Evaluated<Encoding> {
        let binding = Binding::of(self.spec, instruction);
        if let Some(packed) = self.aside(|run| run.pack(&binding))? {
            let holds = self.guards_hold(instruction)?;
            return holds.then_some(packed).ok_or(Stop::Unencodable);
        }
        let image = self.image(instruction)?;
        if !self.guards_hold(instruction)? || image.width() % 8 != 0 {
            return Err(Stop::Unencodable);
        }
        let mut bytes = image.unsigned().to_bytes_le();
        bytes.resize(image.width() as usize / 8, 0);
        if self.spec.instruction_order == ByteOrder::Big {
            bytes.reverse();
        }
        Ok(Encoding::new(&bytes))
    }

    /// The text that describes an exception.
    pub fn describe(&self, raised: &Raised) -> Evaluated<String> {
        let frame = Frame::new(None, raised.values.clone());
        self.aside(|run| run.text(&frame, &self.spec[raised.exception].syntax, None))
    }

    /// Works on a new hart with this one's configuration and fields, so that `var`s start at zero and what
    /// is written to them is lost.
    fn aside<T>(&self, work: impl FnOnce(&mut Run<'_, 's>) -> T) -> T {
        let mut hart = Self::new(self.spec);
        hart.checks_assertions = true;
        for (id, storage) in self.spec.storages.iter().enumerate() {
            if let StorageKind::Config(_) | StorageKind::Field = storage.kind {
                hart.set(StorageId(id), 0, &self.get(StorageId(id), 0));
            }
        }
        work(&mut Run {
            hart: &mut hart,
            bus: &mut Ram::default(),
        })
    }
}

impl<'s> Run<'_, 's> {
    fn guards_hold(&mut self, binding: &Binding<'s>) -> Evaluated<bool> {
        let Binding::Rule(node) = binding else {
            return Ok(true);
        };
        for operand in &node.bindings {
            if !self.guards_hold(operand)? {
                return Ok(false);
            }
        }
        match &node.rule.guard {
            Some(guard) => self.choose(&Frame::new(Some(node), []), guard, true, false),
            None => Ok(true),
        }
    }

    fn syntax(&mut self, node: &Rc<Node<'s>>, address: Option<u64>) -> Evaluated<String> {
        self.text_attribute(node, node.rule.syntax.as_ref(), address)
    }

    fn image(&mut self, node: &Rc<Node<'s>>) -> Evaluated<String> {
        let image = node.rule.image.as_ref().map(|(text, _)| text);
        self.text_attribute(node, image, None)
    }

    fn text_attribute(
        &mut self,
        node: &Rc<Node<'s>>,
        text: Option<&Text>,
        address: Option<u64>,
    ) -> Evaluated<String> {
        self.attribute(node, "init")?;
        let pieces = text.map_or(&[][..], Vec::as_slice);
        self.text(&Frame::new(Some(node), []), pieces, address)
    }

    pub(super) fn text(
        &mut self,
        frame: &Frame<'s>,
        pieces: &[Piece],
        address: Option<u64>,
    ) -> Evaluated<String> {
        pieces
            .iter()
            .map(|piece| self.piece(frame, piece, address))
            .collect()
    }

    fn piece(
        &mut self,
        frame: &Frame<'s>,
        piece: &Piece,
        address: Option<u64>,
    ) -> Evaluated<String> {
        Ok(match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Number(value, style) => number(&self.value(frame, value)?, *style),
            Piece::Name(table, value) => {
                let value = self.value(frame, value)?;
                let mut members = self.hart.spec[*table].members.iter();
                match members.find(|(_, member)| member.unsigned() == value.unsigned()) {
                    Some((name, _)) => name.clone(),
                    None => format!("{:#x}", value.unsigned()),
                }
            }
            Piece::Target(offset) => Target {
                origin: address,
                offset: self.value(frame, offset)?.low_u64() as i64,
                mask: self.hart.info.address_mask(),
            }
            .to_string(),
            Piece::Syntax(instance) => {
                let node = self.instance(frame, instance)?;
                self.syntax(&node, address)?
            }
            Piece::Image(instance) => {
                let node = self.instance(frame, instance)?;
                self.image(&node)?
            }
            Piece::If(condition, then, otherwise) => {
                let chosen = self.choose(frame, condition, then, otherwise)?;
                self.text(frame, chosen, address)?
            }
        })
    }
}

/// The value of the digits of an image.
pub(super) fn bits_of(digits: &str) -> Bits {
    let value = num_bigint::BigUint::parse_bytes(digits.as_bytes(), 2);
    Bits::new(digits.len() as u32, value.unwrap_or_default())
}

fn number(value: &Bits, style: NumberStyle) -> String {
    let digits = match style.radix {
        Radix::Binary => format!("{:b}", value.unsigned()),
        Radix::Decimal => value.unsigned().to_string(),
        Radix::SignedDecimal => value.signed().to_string(),
        Radix::LowerHex => format!("{:x}", value.unsigned()),
        Radix::UpperHex => format!("{:X}", value.unsigned()),
    };
    let width = style.width;
    match digits.strip_prefix('-') {
        _ if !style.zero_padded => format!("{digits:>width$}"),
        Some(magnitude) => format!("-{magnitude:0>0$}", width.saturating_sub(1)),
        None => format!("{digits:0>width$}"),
    }
}
