//! Labels and named values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::expression::Value;
use super::section::Location;
use crate::SymbolKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(u32);

#[derive(Clone, Copy, Default)]
pub enum Definition {
    #[default]
    Missing,
    Label(Location),
    Value(Value),
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub name: Rc<[u8]>,
    pub definition: Definition,
    pub is_global: bool,
    /// A weak symbol that stays undefined is zero.
    pub is_weak: bool,
    pub kind: SymbolKind,
    pub size: Option<Value>,
}

/// What `1b` and `1f` stand for.
#[derive(Default)]
struct Numeric {
    backward: Option<SymbolId>,
    forward: Option<SymbolId>,
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    by_name: FxHashMap<Rc<[u8]>, SymbolId>,
    numeric: FxHashMap<u64, Numeric>,
}

impl std::ops::Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl Symbols {
    /// The symbol that a name stands for now, which may be defined later.
    pub fn named(&mut self, name: &[u8]) -> SymbolId {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let name = Rc::<[u8]>::from(name);
            let id = add(&mut self.all, name.clone());
            self.by_name.insert(name, id);
            id
        })
    }

    pub fn entry(&mut self, name: &[u8]) -> &mut Symbol {
        let id = self.named(name);
        &mut self.all[id.0 as usize]
    }

    pub fn is_defined(&self, name: &[u8]) -> bool {
        let id = self.by_name.get(name);
        id.is_some_and(|&id| !matches!(self[id].definition, Definition::Missing))
    }

    /// Gives a name a new value. Earlier uses keep the old one.
    pub fn redefine(&mut self, name: &[u8], value: Value) {
        let symbol = Symbol {
            definition: Definition::Value(value),
            ..self.entry(name).clone()
        };
        let id = SymbolId(self.all.len() as u32);
        self.by_name.insert(symbol.name.clone(), id);
        self.all.push(symbol);
    }

    pub fn backward(&self, number: u64) -> Option<SymbolId> {
        self.numeric.get(&number)?.backward
    }

    pub fn forward(&mut self, number: u64) -> SymbolId {
        let forward = &mut self.numeric.entry(number).or_default().forward;
        *forward.get_or_insert_with(|| add(&mut self.all, format!("{number}f").as_bytes().into()))
    }

    pub fn define_numeric(&mut self, number: u64, location: Location) {
        let id = self.forward(number);
        self.all[id.0 as usize].definition = Definition::Label(location);
        let (backward, forward) = (Some(id), None);
        self.numeric.insert(number, Numeric { backward, forward });
    }

    /// The symbols that names stand for at the end, but for those that start with `.L`.
    pub fn visible(&self) -> impl Iterator<Item = &Symbol> {
        let is_current = |(id, symbol): &(u32, &Symbol)| {
            !symbol.name.starts_with(b".L")
                && self.by_name.get(&symbol.name) == Some(&SymbolId(*id))
        };
        (0..).zip(&self.all).filter(is_current).map(|it| it.1)
    }

    /// The names that have a definition.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        let defined = (self.all.iter()).filter(|it| !matches!(it.definition, Definition::Missing));
        defined.filter_map(|symbol| str::from_utf8(&symbol.name).ok())
    }
}

fn add(all: &mut Vec<Symbol>, name: Rc<[u8]>) -> SymbolId {
    all.push(Symbol {
        name,
        ..Symbol::default()
    });
    SymbolId(all.len() as u32 - 1)
}
