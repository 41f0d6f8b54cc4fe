//! Wide instructions: from operands to the fields of the layout, and from bytes back to them.

use nml_runtime::layout::Fields;
use nml_runtime::{Encoding, Stop};

use super::frame::{Binding, Frame};
use super::run::Run;
use super::{Evaluated, Evaluator};
use crate::{Bits, Expr, ExprKind, StorageId};

impl Evaluator<'_> {
    /// Gives the fields of the layout, if there is one, their values in this instruction.
    pub(super) fn unpack(&mut self, encoding: &Encoding) {
        let spec = self.spec;
        if let Some(layout) = spec.runtime_layout()
            && let Ok((fields, _)) = layout.unpack(encoding.as_bytes())
        {
            for (index, &storage) in self.field_storages().iter().enumerate() {
                self.set(storage, 0, &Bits::new(128, fields.get(index)));
            }
        }
    }

    fn field_storages(&self) -> Vec<StorageId> {
        let layouts = self.spec.layout.iter();
        layouts.flat_map(|layout| layout.fields.clone()).collect()
    }
}

impl<'s> Run<'_, 's> {
    /// Packs an instruction and makes its fields readable, if there is a layout.
    pub(super) fn pack(&mut self, instruction: &Binding<'s>) -> Evaluated<Option<Encoding>> {
        let Some(layout) = self.hart.spec.runtime_layout() else {
            return Ok(None);
        };
        let mut fields = layout.blank();
        self.fill(instruction, &mut fields)?;
        let encoding = layout.pack(fields).map_err(|_| Stop::Unencodable)?;
        self.hart.unpack(&encoding);
        Ok(Some(encoding))
    }

    fn fill(&mut self, binding: &Binding<'s>, fields: &mut Fields) -> Evaluated<()> {
        let Binding::Rule(node) = binding else {
            return Ok(());
        };
        for fill in &node.rule.fills {
            let digits = self.text(&Frame::new(Some(node), []), &fill.value, None)?;
            self.place(&fill.location, &super::text::bits_of(&digits), fields)?;
        }
        node.bindings
            .iter()
            .try_for_each(|operand| self.fill(operand, fields))
    }

    fn place(&self, location: &Expr, value: &Bits, fields: &mut Fields) -> Evaluated<()> {
        let (whole, low) = match location.kind() {
            ExprKind::Slice(whole, low) => (whole, *low),
            _ => (location, 0),
        };
        let fits = match whole.kind() {
            ExprKind::Concat(high, low) => {
                self.place(high, &value.slice(low.width(), high.width()), fields)?;
                return self.place(low, &value.slice(0, low.width()), fields);
            }
            ExprKind::ZeroExtend(low) => {
                self.place(low, &value.slice(0, low.width()), fields)?;
                value.unsigned().bits() <= low.width().into()
            }
            ExprKind::Storage(storage) => {
                let all = self.hart.field_storages();
                let field = all.iter().position(|field| field == storage);
                let field = field.expect("only fields are filled");
                fields
                    .fill(field, low, value.width(), value.low_u128())
                    .is_ok()
            }
            _ => whole.as_constant() == Some(value),
        };
        fits.then_some(()).ok_or(Stop::Unencodable)
    }
}
