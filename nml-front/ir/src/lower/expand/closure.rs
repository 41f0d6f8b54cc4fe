//! Whether the text of an operand can be left to its own type, even though it uses `var`s.
//!
//! It can if it sets each `var` before reading it, and nothing after it reads what it set.

use std::collections::BTreeSet;

use super::operands::Binding;
use super::{Expander, Slot};
use crate::lower::library::Library;
use crate::lower::shapes::{FamilyId, Form};
use crate::{Diagnostic, StorageId};

#[derive(Default)]
pub struct State {
    /// Whether the text depends on what came before it, or changes an operand.
    is_open: bool,
    /// What it has written on every path so far.
    written: BTreeSet<Slot>,
    /// What it or its operands may have written.
    changed: BTreeSet<StorageId>,
    /// The part of that whose values are unknown, because an operand was left to its type.
    hidden: BTreeSet<StorageId>,
    may_hide: bool,
    reads_hidden: bool,
}

impl State {
    pub fn note_read(&mut self, slot: &Slot) {
        if let Slot::Storage(storage, _) = slot {
            self.is_open |= !self.written.contains(slot);
            self.reads_hidden |= self.hidden.contains(storage);
        }
    }

    /// An element of an array is read, and any of them may be meant.
    pub fn note_array_read(&mut self, array: StorageId) {
        self.is_open = true;
        self.reads_hidden |= self.hidden.contains(&array);
    }

    pub fn note_write(&mut self, slot: &Slot, is_certain: bool) {
        match slot {
            Slot::Storage(storage, _) => {
                self.changed.insert(*storage);
                self.written.extend(is_certain.then(|| slot.clone()));
            }
            Slot::Cell(_) => {}
            Slot::Operand(..) | Slot::Reached(_) => self.is_open = true,
        }
    }
}

impl<'s> Expander<'_, 's> {
    /// Expands a text of a form, and says whether that is the same inside any other rule.
    pub(super) fn closed_text<T>(
        library: &mut Library<'s>,
        form: &Form,
        closed: &[Option<u32>],
        expand: impl Fn(&mut Expander<'_, 's>, &Binding) -> T,
    ) -> Result<(T, bool), Diagnostic> {
        let mut may_hide = true;
        loop {
            let mut this = Expander::for_text(library, form, closed.to_vec());
            this.closure.may_hide = may_hide;
            let root = Binding::Rule(this.form_node(form, &[]));
            let text = expand(&mut this, &root);
            let state = std::mem::take(&mut this.closure);
            this.finish()?;
            if !state.reads_hidden {
                let changed = library.changed_by_text.entry(form.rule).or_default();
                changed.extend(state.changed);
                return Ok((text, !state.is_open));
            }
            may_hide = false;
        }
    }

    /// Leaves the operand at `path` to its closed family, unless its effects are needed here.
    pub(super) fn leaves_to_family(&mut self, family: FamilyId, path: &[usize]) -> bool {
        let forms = self.library.shapes[family].forms.iter();
        let changed = forms.filter_map(|form| self.library.changed_by_text.get(&form.rule));
        let changed: BTreeSet<_> = changed.flatten().copied().collect();
        let is_left = (self.closure.may_hide || changed.is_empty())
            && !self.values.keys().any(|slot| slot.is_inside(path));
        if is_left {
            self.closure.changed.extend(&changed);
            self.closure.hidden.extend(changed);
        }
        is_left
    }
}
