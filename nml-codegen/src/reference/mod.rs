//! A reference manual for a specification, as one page of HTML that needs nothing else.

mod maps;

use std::fmt::{self, Display, Write};

use nml_ir::Span;
use nml_ir::lower::Program;
use nml_ir::review::{Encoding, Entry, Summary, opcode_maps};

use crate::output::MARK;

/// The page for an instruction set with this name.
pub fn page(program: &Program, name: &str) -> String {
    let summary = Summary::of(program);
    let mut entries: Vec<_> = summary.entries.iter().collect();
    // The instructions are the last family.
    entries.sort_by_key(|(_, entry)| (std::cmp::Reverse(entry.family), entry.form));
    Page {
        program,
        name,
        entries,
    }
    .to_string()
}

struct Page<'a> {
    program: &'a Program,
    name: &'a str,
    /// With their names, by family and in the order of the specification.
    entries: Vec<(&'a String, &'a Entry)>,
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Text(self.name);
        writeln!(f, "<!doctype html><!-- {MARK} -->")?;
        writeln!(
            f,
            r#"<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#
        )?;
        writeln!(
            f,
            "<title>{name} instruction set</title>\n<style>\n{}</style>",
            include_str!("page.css")
        )?;
        writeln!(
            f,
            r#"<nav><h1>{name}</h1><input type="search" aria-label="Search" placeholder="Search">"#
        )?;
        writeln!(
            f,
            r##"<output></output><a class="browse" href="#maps">Opcode maps</a><ul>"##
        )?;
        for (name, _) in &self.entries {
            writeln!(f, r##"<li><a href="#op-{0}">{0}</a>"##, Text(name))?;
        }
        writeln!(f, r#"</ul></nav><main><section id="maps" class="browse">"#)?;
        opcode_maps(self.program)
            .iter()
            .try_for_each(|map| self.write_map(f, map))?;
        writeln!(f, "</section>")?;
        for family in self.entries.chunk_by(|(_, a), (_, b)| a.family == b.family) {
            let heading = &self.program.shapes[family[0].1.family].declaration.name;
            writeln!(f, r#"<h2 class="browse">{}</h2>"#, Text(heading))?;
            family
                .iter()
                .try_for_each(|(name, entry)| self.write_entry(f, name, entry))?;
        }
        writeln!(
            f,
            "</main><script>\n{}</script></html>",
            include_str!("page.js")
        )
    }
}

impl Page<'_> {
    fn write_entry(&self, f: &mut fmt::Formatter<'_>, name: &str, entry: &Entry) -> fmt::Result {
        let (name, place) = (Text(name), self.program.spec.locate(entry.declaration.span));
        writeln!(
            f,
            r##"<article id="op-{name}"><h3><a href="#op-{name}">{name}</a> <small>{}</small></h3>"##,
            Text(&place)
        )?;
        if !entry.syntax.is_empty() {
            writeln!(
                f,
                r#"<p><code class="syntax">{}</code>"#,
                Text(&entry.syntax)
            )?;
        }
        for paragraph in entry
            .declaration
            .doc
            .split("\n\n")
            .filter(|it| !it.is_empty())
        {
            f.write_str("<p>")?;
            for (text, tag) in paragraph.split('`').zip(["span", "code"].iter().cycle()) {
                write!(f, "<{tag}>{}</{tag}>", Text(text))?;
            }
        }
        entry
            .encodings
            .iter()
            .try_for_each(|it| write_diagram(f, it))?;
        f.write_str("<dl>")?;
        let usage = &entry.usage;
        for (verb, names) in [
            ("Reads", &usage.reads),
            ("Writes", &usage.writes),
            ("Raises", &usage.raises),
        ] {
            if !names.is_empty() {
                let names = Vec::from_iter(names.iter().cloned()).join(", ");
                writeln!(f, "<dt>{verb}<dd>{}", Text(&names))?;
            }
        }
        f.write_str("</dl>")?;
        if let Some(action) = entry.action {
            // An instance is declared after the action of its generic, and gives that its arguments.
            let name = entry.declaration.span;
            let is_instance = name.file != action.file || name.start > action.end;
            let instance = self.line_from(name).filter(|_| is_instance);
            let parts = Vec::from_iter(instance.into_iter().chain(self.source(action)));
            write!(f, "<pre>{}</pre>", Text(&parts.join("\n\n")))?;
        }
        f.write_str("</article>\n")
    }

    fn line_from(&self, span: Span) -> Option<String> {
        let file = &self.program.spec.files.get(span.file as usize)?.text;
        file.get(span.start as usize..)?
            .lines()
            .next()
            .map(Into::into)
    }

    /// Text of the specification, without the indent of its first line.
    fn source(&self, span: Span) -> Option<String> {
        let file = &self.program.spec.files.get(span.file as usize)?.text;
        let indent = file.get(..span.start as usize)?.rsplit('\n').next()?;
        let lines = file.get(span.start as usize..span.end as usize)?.lines();
        Some(Vec::from_iter(lines.map(|line| line.strip_prefix(indent).unwrap_or(line))).join("\n"))
    }
}

fn write_diagram(f: &mut fmt::Formatter<'_>, encoding: &Encoding) -> fmt::Result {
    let mut end: u32 = encoding.bit_fields.iter().map(|it| it.width).sum();
    f.write_str(r#"<div class="bits">"#)?;
    for field in &encoding.bit_fields {
        let class = if field.is_fixed { "fixed" } else { "operand" };
        write!(
            f,
            r#"<div class="{class}" style="flex-grow:{}"><p><i>{}</i>"#,
            field.width,
            end - 1
        )?;
        end -= field.width;
        if field.width > 1 {
            write!(f, "<i>{end}</i>")?;
        }
        write!(f, "</p><code>{}</code></div>", Text(&field.text))?;
    }
    f.write_str("</div>\n")?;
    for (label, text) in [("Fills", &encoding.fills), ("Only if", &encoding.condition)] {
        if !text.is_empty() {
            writeln!(f, "<p>{label} <code>{}</code>", Text(text))?;
        }
    }
    Ok(())
}

/// Displays text so that it stays text, in an element or in an attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' => write!(f, "&#{};", u32::from(letter)),
            _ => f.write_char(letter),
        })
    }
}
