//! Binary decision diagrams: exact sets of bit patterns.

use rustc_hash::FxHashMap;

/// A set of assignments to the variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Set(u32);

impl Set {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(1);
}

impl From<bool> for Set {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

/// A variable, and the sets for its two values.
type Node = (u32, [Set; 2]);

/// Holds sets. An operation gives `None` once the work allowed for it is used up.
pub struct Sets {
    nodes: Vec<Node>,
    positions: FxHashMap<Node, Set>,
    choices: FxHashMap<[Set; 3], Set>,
    pub work_left: usize,
}

impl Sets {
    pub fn new() -> Self {
        let ends = [Set::NONE, Set::ALL].map(|end| (u32::MAX, [end; 2]));
        Self {
            nodes: ends.into(),
            positions: FxHashMap::default(),
            choices: FxHashMap::default(),
            work_left: 0,
        }
    }

    /// The assignments in which a variable is set.
    pub fn variable(&mut self, variable: u32) -> Set {
        self.node((variable, [Set::NONE, Set::ALL]))
    }

    /// Those of `then` that are in `condition`, and those of `otherwise` that are not.
    pub fn choose(&mut self, condition: Set, then: Set, otherwise: Set) -> Option<Set> {
        let key = [condition, then, otherwise];
        match key {
            [Set::ALL, result, _] | [Set::NONE, _, result] | [result, Set::ALL, Set::NONE] => {
                return Some(result);
            }
            _ if then == otherwise => return Some(then),
            _ if let Some(&known) = self.choices.get(&key) => return Some(known),
            _ => self.work_left = self.work_left.checked_sub(1)?,
        }
        let first = key.iter().map(|&it| self.parts(it).0).min()?;
        let mut halves = [Set::NONE; 2];
        for (value, half) in halves.iter_mut().enumerate() {
            let [condition, then, otherwise] = key.map(|set| match self.parts(set) {
                (variable, halves) if variable == first => halves[value],
                _ => set,
            });
            *half = self.choose(condition, then, otherwise)?;
        }
        let result = self.node((first, halves));
        self.choices.insert(key, result);
        Some(result)
    }

    pub fn and(&mut self, a: Set, b: Set) -> Option<Set> {
        self.choose(a, b, Set::NONE)
    }

    pub fn or(&mut self, a: Set, b: Set) -> Option<Set> {
        self.choose(a, Set::ALL, b)
    }

    pub fn xor(&mut self, a: Set, b: Set) -> Option<Set> {
        let not_b = self.without(Set::ALL, b)?;
        self.choose(a, not_b, b)
    }

    pub fn without(&mut self, set: Set, removed: Set) -> Option<Set> {
        self.choose(removed, Set::NONE, set)
    }

    /// The variables that are set in a member with few of them, unless there is no member.
    pub fn member(&self, mut set: Set) -> Option<Vec<u32>> {
        let mut variables = Vec::new();
        while set != Set::ALL && set != Set::NONE {
            let (variable, [low, high]) = self.parts(set);
            variables.extend((low == Set::NONE).then_some(variable));
            set = if low == Set::NONE { high } else { low };
        }
        (set == Set::ALL).then_some(variables)
    }

    /// The share of assignments to the variables below `end` that some member starts with.
    pub fn share(&self, set: Set, end: u32) -> f64 {
        self.share_of(set, end, &mut FxHashMap::default())
    }

    fn share_of(&self, set: Set, end: u32, known: &mut FxHashMap<Set, f64>) -> f64 {
        let (variable, halves) = self.parts(set);
        if variable >= end {
            return u8::from(set != Set::NONE).into();
        }
        if !known.contains_key(&set) {
            let [low, high] = halves.map(|half| self.share_of(half, end, known));
            known.insert(set, low.midpoint(high));
        }
        known[&set]
    }

    fn parts(&self, set: Set) -> Node {
        self.nodes[set.0 as usize]
    }

    fn node(&mut self, node: Node) -> Set {
        if node.1[0] == node.1[1] {
            return node.1[0];
        }
        *self.positions.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Set(self.nodes.len() as u32 - 1)
        })
    }
}
