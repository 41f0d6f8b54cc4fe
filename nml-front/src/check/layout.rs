//! The layout of a wide instruction, and the `fills` of its fields.

use std::collections::BTreeSet;

use nml_ir::{
    Body, Declaration, Expr, ExprKind, Fill, Hook, Layout, Local, LocalId, ParameterType, Span,
    StmtKind, StorageId, StorageKind, Type,
};
use nml_runtime::Encoding;
use nml_runtime::layout::{Control, Field, Item, MAX_FIELDS};
use num_traits::ToPrimitive;

use super::Checker;
use super::meaning::{Meaning, Ty};
use crate::report::{Fallible, count, error};
use crate::syntax::ast::{self, LayoutItem, Presence};

const FIELD_BITS: u32 = 128;

impl Checker<'_> {
    pub(super) fn layout(
        &mut self,
        heading: Declaration,
        word: &ast::Expr,
        items: &[(LayoutItem, Span)],
    ) -> Fallible<()> {
        if let Some(first) = self.stores.layout_span.replace(heading.span) {
            let fault = error(heading.span, "a specification has at most one layout");
            return self.fail(fault.also(first, "the first is here"));
        }
        let bytes = self.ty(word).and_then(|ty| match ty.width() {
            width @ (8 | 16 | 32 | 64) => Ok(width as usize / 8),
            _ => self.fail_at(word.span, "a word has 1, 2, 4 or 8 bytes"),
        });
        let mut fields = Vec::new();
        let mut length = None;
        let checked = self.each(items, |this, (item, _)| match item {
            LayoutItem::Field(field) => this.layout_field(field, &mut fields).map(Item::Field),
            LayoutItem::Padding => Ok(Item::Padding),
            LayoutItem::Boundary(offset) => {
                let (control, expr) = this.control(offset, &fields, Encoding::CAPACITY)?;
                length = Some(expr);
                Ok(Item::Boundary(control))
            }
        });
        let layout = Layout {
            word: bytes?,
            items: checked?,
            fields,
        };
        self.require_sections(&layout.items, items)?;
        if let Some(position) = first_across_words(&layout) {
            let fault = error(items[position].1, "this can lie across a word boundary");
            return self.fail(fault.help("`padding` can part narrow fields from wider ones"));
        }
        match (layout.items.last(), items.last(), length) {
            (Some(Item::Boundary(_)), Some(&(_, span)), Some(length)) => {
                self.length_hook(heading, &layout, &length, span)?;
            }
            _ => {
                let fault = error(heading.span, "a layout ends with a `boundary`");
                return self.fail(fault.help("it gives the length of the instruction"));
            }
        }
        self.spec.layout = Some(layout);
        Ok(())
    }

    /// Declares a field, even if how it is present has an error.
    fn layout_field(&mut self, text: &ast::Field, fields: &mut Vec<StorageId>) -> Fallible<Field> {
        let shape = self.field_shape(text, fields.len());
        let (ty, elements) = shape.inspect_err(|&fault| self.define(&text.name, Err(fault)))?;
        let default = text.default.as_ref().map(|default| {
            let term = self.term(default)?;
            match self.assigned(&term, ty)?.as_constant() {
                Some(value) => Ok(value.low_u128()),
                None => self.fail_at(term.span, "the default of a field must be a constant"),
            }
        });
        let count = match &text.presence {
            Presence::Always => Ok(Some(Control::new(0, 0, &[elements as u8]))),
            Presence::Times(count) => self.control(count, fields, elements).map(|it| Some(it.0)),
            Presence::Spare => Ok(None),
        };
        let heading = Declaration {
            name: text.name.to_string(),
            doc: text.doc.clone(),
            span: text.name.span,
        };
        let (id, meaning) = self.add_field(heading, ty);
        self.define(&text.name, Ok(meaning));
        fields.push(id);
        Ok(Field {
            index: fields.len() - 1,
            size: ty.width() as usize / 8 / elements,
            elements,
            default: default.transpose()?,
            count: count?,
        })
    }

    /// The type of all of a field, and the number of its elements.
    fn field_shape(&mut self, text: &ast::Field, index: usize) -> Fallible<(Ty, usize)> {
        let span = text.name.span;
        if index == MAX_FIELDS {
            return self.fail_at(span, format!("a layout has at most {MAX_FIELDS} fields"));
        }
        let element = self.ty(&text.ty)?;
        let elements = text.elements.as_ref().map_or(Ok(1), |elements| {
            let term = self.term(elements)?;
            self.positive_constant(&term, "the number of elements")
        })?;
        let bits = elements.saturating_mul(element.width() as usize);
        if element.width() % 8 != 0 || bits > FIELD_BITS as usize {
            let message = format!("a field has whole bytes, and at most {FIELD_BITS} bits");
            return self.fail_at(span, message);
        }
        let all = Type::Card(bits as u32).into();
        Ok((if elements == 1 { element } else { all }, elements))
    }

    /// Tabulates a count or an offset, which is at most `most`.
    fn control(
        &mut self,
        text: &ast::Expr,
        fields: &[StorageId],
        most: usize,
    ) -> Fallible<(Control, Expr)> {
        let term = self.term(text)?;
        let expr = match &term.meaning {
            Meaning::Number(number) => Expr::constant(128, number.to_u128().unwrap_or(u128::MAX)),
            _ => self.value(&term)?.expr,
        };
        let mut read = Vec::new();
        bits_read(&expr, &mut read);
        let low = read.iter().map(|&(_, low, _)| low).min().unwrap_or(0);
        let end = read.iter().map(|&(.., end)| end).max().unwrap_or(0);
        let field = read.first().map_or(Some(0), |&(first, ..)| {
            let is_only = read.iter().all(|&(other, ..)| other == first);
            fields.iter().position(|&field| field == first && is_only)
        });
        let value_at = |bits: u128| {
            let value = replace_storage(&expr, |width| Expr::constant(width, bits << low));
            value.as_constant().map(|it| it.below(most as u128 + 1))
        };
        let values = (end - low <= Control::MAX_BITS).then(|| {
            (0..1 << (end - low))
                .map(value_at)
                .collect::<Option<Vec<_>>>()
        });
        let (Some(field), Some(Some(values))) = (field, values) else {
            let message = format!(
                "this must be a constant, or depend on up to {} adjacent bits of one earlier field",
                Control::MAX_BITS
            );
            return self.fail(error(text.span, message).help("it cannot call a function"));
        };
        let table: Option<Vec<_>> = values.iter().map(|value| Some((*value)? as u8)).collect();
        match table {
            Some(table) => Ok((Control::new(field, low, &table), expr)),
            None => self.fail_at(text.span, format!("this can be more than {most}")),
        }
    }

    fn require_sections(&mut self, items: &[Item], text: &[(LayoutItem, Span)]) -> Fallible<()> {
        let (mut has_spare, mut has_padding) = (false, false);
        for (item, &(_, span)) in items.iter().zip(text) {
            let (seen, what) = match item {
                Item::Field(Field { count: None, .. }) => (&mut has_spare, "`spare` field"),
                Item::Field(_) => continue,
                Item::Padding => (&mut has_padding, "`padding`"),
                Item::Boundary(_) => {
                    (has_spare, has_padding) = (false, false);
                    continue;
                }
            };
            if std::mem::replace(seen, true) {
                return self.fail_at(span, format!("a section has at most one {what}"));
            }
        }
        Ok(())
    }

    /// Makes the `length` hook from the last boundary, which stands at `span`.
    fn length_hook(
        &mut self,
        heading: Declaration,
        layout: &Layout,
        length: &Expr,
        span: Span,
    ) -> Fallible<()> {
        let first = match layout.items[0] {
            Item::Field(Field {
                size: size @ ..=8,
                elements: 1,
                count: Some(count),
                ..
            }) if count.parts().2 == [1] => size,
            _ => {
                let message =
                    "a layout starts with a field of at most 64 bits that is always present";
                return self.fail_at(heading.span, message);
            }
        };
        let is_later = |id: &StorageId| *id != layout.fields[0];
        if length.any(&mut |part| matches!(part.kind(), ExprKind::Storage(id) if is_later(id))) {
            return self.fail_at(span, "the last boundary can depend only on the first field");
        }
        // A field that is narrower than a word lies at its most significant end.
        let width = 8 * first.max(layout.word) as u32;
        let prefix = Expr::local(LocalId(0), width);
        let length = replace_storage(length, |field| prefix.slice(width - field, field));
        let body = Body {
            locals: vec![Local {
                name: "first".into(),
                width,
            }],
            statements: vec![StmtKind::Return(Some(length.zero_extend(8))).into()],
        };
        let heading = Declaration {
            name: "length".into(),
            ..heading
        };
        let (parameter, result) = (Type::Card(width).into(), Type::Card(8).into());
        let function = self.add_function(heading, vec![parameter], Some(result), body)?;
        self.add_hook(Hook::Length, function)
    }

    pub(super) fn fills(&mut self, equations: &[ast::Stmt]) -> Fallible<Vec<Fill>> {
        self.each(equations, |this, equation| {
            let ast::StmtKind::Assign(target, value) = &equation.kind else {
                return this.fail_at(equation.span, "`fills` holds only lines like `FIELD = value;`");
            };
            let term = this.term(target)?;
            let location = this.value(&term)?.expr;
            if !this.is_fillable(&location) {
                let fault = error(target.span, "only the fields of the layout can be filled");
                return this.fail(fault.help(
                    "write a field, a constant slice of one, or a concatenation of these and constants",
                ));
            }
            let term = this.fill_term(value)?;
            if let Some(ty) = this.own_type(&term).filter(|ty| ty.width() != location.width()) {
                let (wanted, found) = (count(location.width(), "bit"), ty.width());
                return this.fail_at(value.span, format!("expected {wanted}, found {found}"));
            }
            Ok(Fill {
                value: this.fill_text(&term, location.width())?,
                location,
                span: equation.span,
            })
        })
    }

    fn is_fillable(&self, location: &Expr) -> bool {
        match location.kind() {
            ExprKind::Constant(_) => true,
            ExprKind::Storage(id) => self.spec[*id].kind == StorageKind::Field,
            ExprKind::Slice(..) | ExprKind::Concat(..) | ExprKind::ZeroExtend(_) => {
                location.operands().all(|part| self.is_fillable(part))
            }
            _ => false,
        }
    }

    /// With a layout, requires one root whose parameters are slots.
    pub(super) fn wide_root(&mut self) -> Fallible<()> {
        let Some(layout) = self.stores.layout_span else {
            return Ok(());
        };
        let (&[root], Some(rule)) = (
            &self.spec.roots[..],
            self.spec.roots.first().and_then(|&it| self.as_and_rule(it)),
        ) else {
            let fault = error(
                layout,
                "a layout needs exactly one root, which is an AND-rule",
            );
            return self
                .fail(fault.help("declare `op instruction(..)`, with a parameter for each slot"));
        };
        if rule.image.is_some() || rule.syntax.is_some() {
            let message = "with a layout, the root has no `image` and no `syntax`";
            let fault = error(self.spec[root].declaration.span, message);
            return self.fail(fault.help("both follow from those of its slots"));
        }
        let parameters = rule.parameters.clone();
        let slots = self.each(parameters, |this, parameter| match parameter.ty {
            ParameterType::Rule(slot)
                if !this.spec[slot].is_mode && this.as_and_rule(slot).is_none() =>
            {
                Ok(())
            }
            _ => this.fail_at(
                parameter.span,
                "a slot of the root must be an OR-rule of ops",
            ),
        });
        slots.map(drop)
    }
}

/// Collects each storage that is read, with its lowest bit and the end of its bits.
fn bits_read(expr: &Expr, read: &mut Vec<(StorageId, u32, u32)>) {
    let (whole, low) = match expr.kind() {
        ExprKind::Slice(whole, low) => (whole, *low),
        _ => (expr, 0),
    };
    match whole.kind() {
        ExprKind::Storage(id) => read.push((*id, low, low + expr.width())),
        _ => expr.operands().for_each(|part| bits_read(part, read)),
    }
}

/// `expr` with what `value` gives for that width in place of each storage.
fn replace_storage(expr: &Expr, value: impl Fn(u32) -> Expr) -> Expr {
    expr.substitute(&mut |part| {
        matches!(part.kind(), ExprKind::Storage(_)).then(|| value(part.width()))
    })
}

/// The position of an item that may start or end inside a word, other than by lying within it.
fn first_across_words(layout: &Layout) -> Option<usize> {
    let word = layout.word;
    // Each run of fields starts at a word boundary, going away from the end that anchors it.
    let check_run = |run: &mut dyn Iterator<Item = &(usize, &Item)>| {
        let mut offsets = BTreeSet::from([0]);
        for &(position, item) in run {
            let field = match item {
                Item::Field(field) => field,
                Item::Boundary(end)
                    if end.parts().2.iter().any(|&it| usize::from(it) % word != 0) =>
                {
                    return Some(position);
                }
                _ => continue,
            };
            let counts = field.count.as_ref().map(|count| count.parts().2);
            let mut after = BTreeSet::new();
            for count in 0..=field.elements {
                if counts.is_none_or(|counts| counts.contains(&(count as u8))) {
                    after.extend(&offsets);
                }
                let fits =
                    |offset| offset + field.size <= word || offset == 0 && field.size % word == 0;
                if count < field.elements && !offsets.iter().copied().all(fits) {
                    return Some(position);
                }
                offsets = offsets.iter().map(|it| (it + field.size) % word).collect();
            }
            offsets = after;
        }
        None
    };
    let items: Vec<_> = layout.items.iter().enumerate().collect();
    let mut sections = items.split_inclusive(|(_, item)| matches!(item, Item::Boundary(_)));
    sections.find_map(|section| {
        let padding = section.iter().position(|(_, item)| **item == Item::Padding);
        let (front, back) = section.split_at(padding.unwrap_or(section.len()));
        check_run(&mut front.iter()).or_else(|| check_run(&mut back.iter().rev()))
    })
}
