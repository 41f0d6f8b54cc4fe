//! What has changed between two versions of a specification.

use std::collections::BTreeMap;
use std::fmt;

use super::bdd::Set;
use super::hexadecimal;
use super::overlaps::rivals;
use super::summary::{Entry, Summary};
use super::words::{Decoder, Words};
use crate::lower::{Candidate, FamilyId, Program};

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// What sort it is.
    pub kind: ChangeKind,
    /// The instruction, or the fact, as the summary names it.
    pub name: String,
    /// An example word, with whatever else explains the change.
    pub detail: String,
}

/// The sorts of [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    /// It is gone.
    Removed,
    /// Some of its old words no longer mean what they did.
    Reencoded,
    /// Its behaviour differs.
    Changed,
    /// It is new.
    Added,
    /// It accepts more words than it did.
    Widened,
    /// Only its name differs.
    Renamed,
    /// Its assembly text differs.
    Respelled,
}

impl ChangeKind {
    /// Whether a valid binary for the old version may run differently on the new one.
    pub fn affects_binaries(self) -> bool {
        self <= Self::Changed
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reencoded => f.pad("re-encoded"),
            _ => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{:10} {}  {}", self.kind, self.name, self.detail).trim_end())
    }
}

/// The changes from one program to another, the gravest first.
pub fn diff(old: &Program, new: &Program) -> Vec<Change> {
    let (before, after) = (Summary::of(old), Summary::of(new));
    let mut differ = Differ {
        words: Words::new(),
        versions: [old, new].map(|program| Version {
            program,
            rivals: BTreeMap::new(),
        }),
        changes: Vec::new(),
    };
    let mut added: Vec<_> = after
        .entries
        .iter()
        .filter(|(name, _)| !before.entries.contains_key(*name))
        .collect();
    for (name, entry) in &before.entries {
        let is_same = |other: &Entry| other.digest == entry.digest && has_same(entry, other, 0);
        if let Some(counterpart) = after.entries.get(name) {
            differ.compare(name, [entry, counterpart]);
        } else if let Some(position) = added.iter().position(|(_, other)| is_same(other)) {
            let (new_name, counterpart) = added.remove(position);
            differ.add(ChangeKind::Renamed, name, format!("is now {new_name}"));
            differ.compare(new_name, [entry, counterpart]);
        } else {
            let example = differ.example(0, entry);
            differ.add(ChangeKind::Removed, name, example);
        }
    }
    for (name, entry) in added {
        let example = differ.example(1, entry);
        differ.add(ChangeKind::Added, name, example);
    }
    differ.compare_facts(&before.facts, &after.facts);
    differ.changes.sort_by_key(|change| change.kind);
    differ.changes
}

/// Whether two entries have the same images (0) or conditions (1), up to the names of operands.
fn has_same(a: &Entry, b: &Entry, key: usize) -> bool {
    let [a, b] = [a, b].map(|entry| entry.encodings.iter().map(|it| &it.keys[key]));
    a.eq(b)
}

struct Version<'p> {
    program: &'p Program,
    rivals: BTreeMap<FamilyId, BTreeMap<usize, Vec<usize>>>,
}

struct Differ<'p> {
    words: Words,
    /// The old one and the new one.
    versions: [Version<'p>; 2],
    changes: Vec<Change>,
}

impl<'p> Differ<'p> {
    fn add(&mut self, kind: ChangeKind, name: &str, detail: String) {
        self.changes.push(Change {
            kind,
            name: name.into(),
            detail,
        });
    }

    fn compare(&mut self, name: &str, [old, new]: [&Entry; 2]) {
        let both = self.decoded(0, old).zip(self.decoded(1, new));
        let differences = both.and_then(|(was, is)| {
            self.words
                .ask(|it| Some([it.sets.without(was, is)?, it.sets.without(is, was)?]))
        });
        let [lost, gained] = differences.unwrap_or([Set::NONE; 2]);
        let [lost, gained] = [self.word_in(0, old, lost), self.word_in(1, new, gained)];
        if !has_same(old, new, 0) || differences.is_none() && !has_same(old, new, 1) {
            let [was, is] = [(0, old, lost), (1, new, gained)]
                .map(|(version, entry, word)| word.unwrap_or_else(|| self.example(version, entry)));
            let [from, to] = [old, new].map(|it| {
                it.encodings
                    .first()
                    .map(ToString::to_string)
                    .unwrap_or_default()
            });
            let [was, is] =
                [(was, from), (is, to)].map(|(word, encoding)| format!("{word} ({encoding})"));
            self.add(
                ChangeKind::Reencoded,
                name,
                format!("{} is now {}", was.trim(), is.trim()),
            );
        } else if let Some(word) = lost {
            self.add(
                ChangeKind::Reencoded,
                name,
                format!("{word} is no longer decoded as it"),
            );
        } else if let Some(word) = gained {
            self.add(ChangeKind::Widened, name, word);
        }
        if old.digest != new.digest {
            let example = self.example(0, old);
            self.add(ChangeKind::Changed, name, example);
        }
        if old.syntax_key != new.syntax_key {
            let detail = if old.syntax == new.syntax {
                format!("{:?} prints its operands differently", old.syntax)
            } else {
                format!("{:?} is now {:?}", old.syntax, new.syntax)
            };
            self.add(ChangeKind::Respelled, name, detail);
        }
    }

    fn compare_facts(&mut self, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) {
        for name in old
            .keys()
            .chain(new.keys().filter(|it| !old.contains_key(*it)))
        {
            // Whatever uses a `config` value or an exception changes with it. The rest act by themselves.
            let acts_alone = !name.starts_with("config ") && !name.starts_with("exception ");
            match (old.get(name), new.get(name)) {
                (was, is) if was == is => {}
                (Some(was), Some(is)) => {
                    self.add(ChangeKind::Changed, name, format!("{was} is now {is}"))
                }
                (None, _) if acts_alone => self.add(ChangeKind::Changed, name, "is new".into()),
                (None, _) => self.add(ChangeKind::Added, name, String::new()),
                (_, None) => self.add(ChangeKind::Removed, name, String::new()),
            }
        }
    }

    fn candidates(
        &self,
        version: usize,
        entry: &Entry,
    ) -> (Decoder<'p>, Vec<(usize, &'p Candidate)>) {
        let decoder = Decoder {
            program: self.versions[version].program,
            family: entry.family,
        };
        let all = decoder.candidates();
        let first = all.partition_point(|it| it.form() < entry.form);
        (
            decoder,
            (first..)
                .zip(&all[first..])
                .take_while(|(_, it)| it.form() == entry.form)
                .collect(),
        )
    }

    /// The words that are decoded as an entry, because no earlier one takes them.
    fn decoded(&mut self, version: usize, entry: &Entry) -> Option<Set> {
        let (decoder, candidates) = self.candidates(version, entry);
        let rivals = self.versions[version].rivals.entry(entry.family);
        let rivals = rivals.or_insert_with(|| self::rivals(decoder.candidates()));
        self.words.ask(|question| {
            candidates
                .iter()
                .try_fold(Set::NONE, |all, (position, candidate)| {
                    let mut own = question.matched(decoder, candidate)?;
                    for &earlier in rivals.get(position).into_iter().flatten() {
                        let taken = question.accepted(decoder, &decoder.candidates()[earlier])?;
                        own = question.sets.without(own, taken)?;
                    }
                    question.sets.or(all, own)
                })
        })
    }

    fn word_in(&self, version: usize, entry: &Entry, set: Set) -> Option<String> {
        let (decoder, candidates) = self.candidates(version, entry);
        let word = self.words.member(decoder, set)?;
        let (_, candidate) = candidates
            .iter()
            .find(|(_, it)| word.binary(crate::BinaryOp::And, &it.mask) == it.value)?;
        Some(hexadecimal(&decoder.image(&word, candidate)))
    }

    /// A word of an entry: one that is decoded as it if that can be told, or else its fixed bits.
    fn example(&mut self, version: usize, entry: &Entry) -> String {
        let set = self.decoded(version, entry).unwrap_or(Set::NONE);
        let (decoder, candidates) = self.candidates(version, entry);
        let fixed = || {
            candidates
                .first()
                .map(|(_, it)| hexadecimal(&decoder.image(&it.value, it)))
        };
        self.word_in(version, entry, set)
            .or_else(fixed)
            .unwrap_or_default()
    }
}
