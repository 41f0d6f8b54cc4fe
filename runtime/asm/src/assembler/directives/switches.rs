//! The dialect's directives that change the configuration for the instructions after them.

use std::collections::BTreeMap;

use nml_runtime::Isa;

use super::Call;
use crate::Switch;
use crate::assembler::Assembly;
use crate::assembler::cursor::{Cursor, Read, fault};

/// A configuration, and the settings in which it was made to differ from the first.
type Variant = (Box<dyn Isa>, BTreeMap<usize, u64>);

/// The configurations that instructions are assembled in.
pub struct Variants {
    all: Vec<Variant>,
    pub current: u32,
    pushed: Vec<u32>,
    /// The switches that some mnemonics need, and that have not come yet.
    awaited: Vec<&'static Switch>,
}

impl Variants {
    pub fn new(isa: &dyn Isa, switches: &'static [Switch]) -> Self {
        Self {
            all: vec![(isa.duplicate(), BTreeMap::new())],
            current: 0,
            pushed: Vec::new(),
            awaited: switches
                .iter()
                .filter(|it| !it.needed_by.is_empty())
                .collect(),
        }
    }

    #[inline]
    pub fn get(&self, variant: u32) -> &dyn Isa {
        &*self.all[variant as usize].0
    }

    /// Refuses an operation that needs a switch which has not come yet.
    #[inline]
    pub fn admit(&self, operation: Cursor) -> Read {
        for switch in &self.awaited {
            let (
                Switch {
                    directive, word, ..
                },
                mnemonic,
            ) = (switch, { operation }.word());
            if switch
                .needed_by
                .iter()
                .any(|it| it.as_bytes().eq_ignore_ascii_case(mnemonic))
            {
                let message = format!("this operation needs `{directive} {word}` before it");
                return fault(operation.at, message);
            }
        }
        Ok(())
    }

    fn configure(&mut self, setting: usize, value: u64) {
        let (isa, changes) = &self.all[self.current as usize];
        let (mut isa, mut changes) = (isa.duplicate(), changes.clone());
        isa.configure(setting, value);
        changes.insert(setting, value);
        let known = self.all.iter().position(|variant| variant.1 == changes);
        self.current = known.unwrap_or(self.all.len()) as u32;
        if known.is_none() {
            self.all.push((isa, changes));
        }
    }
}

impl Assembly<'_> {
    pub(super) fn switch(&mut self, call: &mut Call, directive: &str) -> Read {
        let switches = self.assembler.dialect.switches.iter();
        let switches = switches.filter(|switch| switch.directive == directive);
        let (start, word) = (call.operands, call.operands.word());
        match (word, switches.clone().find(|it| it.word.as_bytes() == word)) {
            (b"push", _) => self.variants.pushed.push(self.variants.current),
            (b"pop", _) => match self.variants.pushed.pop() {
                Some(variant) => self.variants.current = variant,
                None => {
                    return fault(
                        call.at,
                        format!("there is no `{directive} push` before this"),
                    );
                }
            },
            (_, Some(switch)) => {
                self.variants
                    .awaited
                    .retain(|it| !std::ptr::eq(*it, switch));
                if let Some((name, value)) = switch.setting {
                    let Some(setting) = self.info.setting(name) else {
                        return fault(call.at, format!("the specification has no `config {name}`"));
                    };
                    self.variants.configure(setting, value);
                }
            }
            (_, None) => {
                let words = String::from_iter(switches.map(|it| format!("`{}`, ", it.word)));
                return start.expected(&format!("{words}`push` or `pop`"));
            }
        }
        Ok(())
    }
}
