//! Opcode maps as HTML tables.

use std::fmt;

use nml_ir::lower::FamilyId;
use nml_ir::review::{Cell, OpcodeMap, Table};

use super::{Page, Text};

/// The most names that a cell shows.
const MAX_NAMES: usize = 5;

impl Page<'_> {
    pub(super) fn write_map(&self, f: &mut fmt::Formatter<'_>, map: &OpcodeMap) -> fmt::Result {
        let family = &self.program.shapes[map.family].declaration.name;
        writeln!(
            f,
            "<h2>Opcode map: {}, {} bits</h2>",
            Text(family),
            map.width
        )?;
        if !map.marks.is_empty() {
            let bits: Vec<_> = map.marks.iter().map(|&(bit, _)| bit).collect();
            let value: String = map.marks.iter().map(|&(_, is_set)| digit(is_set)).collect();
            writeln!(f, "<p>All have {} = {value}.", ranges(&bits))?;
        }
        self.write_table(f, map.family, &map.table)
    }

    fn write_table(
        &self,
        f: &mut fmt::Formatter<'_>,
        family: FamilyId,
        table: &Table,
    ) -> fmt::Result {
        let (rows, columns) = table.bits.split_at(table.bits.len().saturating_sub(3));
        write!(f, r#"<table class="map"><tr><th>"#)?;
        for (bits, arrow) in [(columns, '→'), (rows, '↓')] {
            if !bits.is_empty() {
                write!(f, "<div>{} {arrow}</div>", ranges(bits))?;
            }
        }
        for column in 0..1 << columns.len() {
            write!(f, "<th>{}", digits(column, columns))?;
        }
        for (row, cells) in table.cells.chunks(1 << columns.len()).enumerate() {
            write!(f, "\n<tr><th>{}", digits(row, rows))?;
            cells
                .iter()
                .try_for_each(|cell| self.write_cell(f, family, cell))?;
        }
        f.write_str("</table>\n")?;
        for (number, cell) in table.cells.iter().enumerate() {
            if let Some(inner) = &cell.table {
                let (bits, value) = (ranges(&table.bits), digits(number, &table.bits));
                write!(
                    f,
                    "<details><summary>{bits} = {value}: {} forms</summary>",
                    cell.forms.len()
                )?;
                self.write_table(f, family, inner)?;
                f.write_str("</details>\n")?;
            }
        }
        Ok(())
    }

    fn write_cell(&self, f: &mut fmt::Formatter<'_>, family: FamilyId, cell: &Cell) -> fmt::Result {
        let class = match cell.free {
            1.0 => return f.write_str(r#"<td class="free">free"#),
            0.0 if cell.forms.is_empty() => {
                return f.write_str(r#"<td class="other">another length"#);
            }
            0.0 => "full",
            _ => "partial",
        };
        write!(f, r#"<td class="{class}">"#)?;
        let first = self
            .entries
            .partition_point(|(_, entry)| entry.family > family);
        for form in cell.forms.iter().take(MAX_NAMES) {
            let (name, entry) = self.entries[first + form];
            write!(
                f,
                r##"<a href="#op-{}">{}</a> "##,
                Text(name),
                Text(&entry.declaration.name)
            )?;
        }
        if cell.forms.len() > MAX_NAMES {
            write!(f, "and {} more", cell.forms.len() - MAX_NAMES)?;
        }
        if cell.free > 0.0 {
            write!(
                f,
                "<small>{:.1}% free</small>",
                (100.0 * cell.free).clamp(0.1, 99.9)
            )?;
        }
        Ok(())
    }
}

/// The value of some bits in binary.
fn digits(value: usize, bits: &[u32]) -> String {
    let positions = (0..bits.len()).rev();
    positions
        .map(|position| digit(value >> position & 1 == 1))
        .collect()
}

fn digit(is_set: bool) -> char {
    if is_set { '1' } else { '0' }
}

/// Positions in descending order, as `bits 14..12, 6`.
fn ranges(bits: &[u32]) -> String {
    let runs = bits
        .chunk_by(|high, low| *high == low + 1)
        .map(|run| match run {
            [high, .., low] => format!("{high}..{low}"),
            _ => run[0].to_string(),
        });
    let noun = if bits.len() == 1 { "bit" } else { "bits" };
    format!("{noun} {}", Vec::from_iter(runs).join(", "))
}
