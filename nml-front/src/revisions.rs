//! Reads `revisions.xml`, which says what names a revision makes active.

use std::collections::{BTreeMap, BTreeSet};

use nml_ir::Diagnostic;
use roxmltree::{Document, Node};

use crate::limits;
use crate::report::{Fallible, Report, error, suggest};
use crate::sources::character_span;

/// The names that `@rev` accepts.
pub type ActiveRevisions = BTreeSet<String>;

/// The names that the revision `chosen` makes active, according to the file with this text.
pub fn active(
    file: u32,
    text: &str,
    chosen: &str,
    report: &mut Report,
) -> Fallible<ActiveRevisions> {
    if text.matches('<').count() > limits::REVISION_TAGS.most {
        return Err(report.add(limits::REVISION_TAGS.error()));
    }
    let document = Document::parse(text).map_err(|fault| {
        let lines = text
            .split_inclusive('\n')
            .take(fault.pos().row as usize - 1);
        let span = character_span(file, text, lines.map(str::len).sum());
        report.add(error(
            span,
            format!("the list of revisions is not valid XML: {fault}"),
        ))
    })?;

    let mut table = Table::default();
    let mut name_of = |node: Node<'_, '_>| match node.attribute("name") {
        Some(name) => Ok(name.to_owned()),
        None => {
            let span = character_span(file, text, node.range().start);
            let message = format!("`<{}>` needs a `name`", node.tag_name().name());
            Err(report.add(error(span, message)))
        }
    };
    for node in document
        .descendants()
        .filter(|node| node.has_tag_name("revision"))
    {
        let entry = table.entries.entry(name_of(node)?).or_default();
        for child in node.children() {
            match child.tag_name().name() {
                "includes" => entry.includes.push(name_of(child)?),
                "excludes" => entry.excludes.push(name_of(child)?),
                _ => {}
            }
        }
    }
    if !table.entries.contains_key(chosen) {
        let warning = Diagnostic::warning(format!("the revision `{chosen}` is not listed"));
        report.add(suggest(
            warning,
            chosen,
            table.entries.keys().map(String::as_str),
        ));
    }
    let mut expansions = Expansions::new();
    let names = table.expand(chosen, &mut expansions).map_err(|name| {
        report.add(Diagnostic::error(format!(
            "the revision `{name}` depends on itself"
        )))
    })?;
    Ok(names.into_iter().map(String::from).collect())
}

#[derive(Default)]
struct Table {
    entries: BTreeMap<String, Entry>,
}

#[derive(Default)]
struct Entry {
    includes: Vec<String>,
    excludes: Vec<String>,
}

/// What is known of each revision. `None` marks one that is being expanded.
type Expansions<'t> = BTreeMap<&'t str, Option<BTreeSet<&'t str>>>;

impl Table {
    /// The names that `name` stands for, or else a name that leads back to itself.
    fn expand<'t>(
        &'t self,
        name: &'t str,
        known: &mut Expansions<'t>,
    ) -> Result<BTreeSet<&'t str>, &'t str> {
        if let Some(names) = known.get(name) {
            return names.clone().ok_or(name);
        }
        known.insert(name, None);
        let mut names = BTreeSet::from([name]);
        if let Some(entry) = self.entries.get(name) {
            for included in &entry.includes {
                names.append(&mut self.expand(included, known)?);
            }
            for excluded in &entry.excludes {
                names = &names - &self.expand(excluded, known)?;
            }
        }
        known.insert(name, Some(names.clone()));
        Ok(names)
    }
}
