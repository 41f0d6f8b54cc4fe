//! A specification in a line or two for each instruction.

use std::collections::BTreeMap;
use std::fmt;

use super::print::{BitField, Printer};
use super::usage::{Usage, usages};
use super::{digest, listed_families};
use crate::lower::{FamilyId, Program};
use crate::{Declaration, Role, Span, StorageKind};

/// All that a reviewer needs to know of a specification. `Display` gives it as stable text.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The instructions, and the alternatives of operands, by name.
    pub entries: BTreeMap<String, Entry>,
    /// What else old programs depend on, such as hooks and defaults, each as a name and a value.
    pub facts: BTreeMap<String, String>,
}

/// An instruction, or an alternative of an operand.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Entry {
    pub family: FamilyId,
    pub form: usize,
    pub declaration: Declaration,
    pub encodings: Vec<Encoding>,
    /// The assembly text, with operands in braces and optional parts in brackets.
    pub syntax: String,
    /// The same with numbers for the names of operands.
    pub(super) syntax_key: String,
    pub usage: Usage,
    pub digest: u64,
    /// Where the statements of its action stand.
    pub action: Option<Span>,
}

/// One way in which an entry is encoded.
#[derive(Clone, Debug)]
pub struct Encoding {
    /// The parts of its image, from the most significant.
    pub bit_fields: Vec<BitField>,
    /// The same as text.
    pub image: String,
    /// What it puts in the fields of the layout.
    pub fills: String,
    /// When it applies, or nothing if it always does.
    pub condition: String,
    /// The image with all that concerns fields, and the condition, with numbers for the names of operands.
    pub(super) keys: [String; 2],
}

impl Summary {
    /// Summarises a program.
    pub fn of(program: &Program) -> Self {
        let (spec, shapes) = (&program.spec, &program.shapes);
        let usages = usages(program);
        let mut entries = BTreeMap::new();
        for family in (0..shapes.families.len())
            .map(FamilyId)
            .filter(|&it| !shapes.is_shorthand(it))
        {
            let is_encoded = listed_families(program).any(|it| it == family);
            for (position, form) in shapes[family].forms.iter().enumerate() {
                let [named, numbered] = [true, false].map(|is_named| Printer {
                    program,
                    form,
                    is_named,
                });
                let arrangements = program.codecs[family.0]
                    .arrangements
                    .get(position)
                    .filter(|_| is_encoded);
                let encodings = arrangements.into_iter().flatten().map(|it| Encoding {
                    bit_fields: named.bit_fields(&it.image),
                    image: named.image(&it.image),
                    fills: named.fills(it),
                    condition: named.condition(it),
                    keys: [
                        numbered.image(&it.image)
                            + &numbered.fills(it)
                            + &numbered.expr(&it.field_guard),
                        numbered.condition(it),
                    ],
                });
                let entry = Entry {
                    family,
                    form: position,
                    declaration: spec[form.rule].declaration.clone(),
                    encodings: encodings.collect(),
                    syntax: named.syntax(&program.syntaxes[family.0][position]),
                    syntax_key: numbered.syntax(&program.syntaxes[family.0][position]),
                    usage: usages.get(&form.rule).cloned().unwrap_or_default(),
                    digest: digest::of_form(program, form),
                    action: spec.and_rule(form.rule).action_span,
                };
                let mut name = entry.declaration.name.clone();
                if family != shapes.instructions() {
                    name = format!("{}.{name}", shapes[family].declaration.name);
                }
                // One op may be reached through several wrappers.
                while entries.contains_key(&name) {
                    name.push('\'');
                }
                entries.insert(name, entry);
            }
        }
        Self {
            entries,
            facts: facts(program),
        }
    }
}

fn facts(program: &Program) -> BTreeMap<String, String> {
    let spec = &program.spec;
    let behaviour = |function| format!("behaviour {:016x}", digest::of_function(program, function));
    let mut facts = BTreeMap::from([(
        "byte order".into(),
        format!("{:?}", spec.byte_order).to_lowercase(),
    )]);
    if spec.instruction_order != spec.byte_order {
        let order = format!("{:?}", spec.instruction_order).to_lowercase();
        facts.insert("instruction order".into(), order);
    }
    for &function in spec.hooks.values() {
        facts.insert(
            format!("on {}", spec[function].declaration.name),
            behaviour(function),
        );
    }
    for exception in &spec.exceptions {
        let value = exception.handler.map_or("no handler".into(), behaviour);
        facts.insert(format!("exception {}", exception.declaration.name), value);
    }
    for storage in &spec.storages {
        let name = storage.declaration.name.clone();
        match &storage.kind {
            StorageKind::Config(default) => {
                facts.insert(format!("config {name}"), default.unsigned().to_string())
            }
            StorageKind::MainMemory => facts.insert("main memory".into(), name),
            _ if storage.role == Some(Role::Pc) => facts.insert("program counter".into(), name),
            _ if storage.shared => facts.insert(format!("shared {name}"), "by all harts".into()),
            _ => None,
        };
    }
    if let Some(layout) = &spec.layout {
        facts.insert(
            "layout".into(),
            format!("shape {:016x}", digest::of_data(program, &layout.items)),
        );
    }
    facts
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ("", &self.image),
            ("fills ", &self.fills),
            ("if ", &self.condition),
        ];
        let parts = parts.iter().filter(|(_, text)| !text.is_empty());
        f.write_str(&Vec::from_iter(parts.map(|(word, text)| format!("{word}{text}"))).join(" "))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.facts {
            writeln!(f, "{name}: {value}")?;
        }
        for (name, entry) in &self.entries {
            let encodings =
                Vec::from_iter(entry.encodings.iter().map(ToString::to_string)).join(" | ");
            writeln!(
                f,
                "{}",
                format!("{name}: {:?} {encodings}", entry.syntax).trim_end()
            )?;
            let Usage {
                reads,
                writes,
                raises,
            } = &entry.usage;
            f.write_str("  ")?;
            for (verb, names) in [("reads", reads), ("writes", writes), ("raises", raises)] {
                if !names.is_empty() {
                    write!(
                        f,
                        "{verb} {}; ",
                        Vec::from_iter(names.iter().cloned()).join(" ")
                    )?;
                }
            }
            writeln!(f, "behaviour {:016x}", entry.digest)?;
        }
        Ok(())
    }
}
