//! Putting the executable together once everything has its address.

use super::directives::number_bytes;
use super::encoder::Cause;
use super::placement::{NoSize, Pass};
use super::section::{Content, Section, too_large};
use super::symbols::{Definition, Symbol};
use super::{Assembly, limits};
use crate::{Architecture, Executable, SectionKind};

impl Assembly<'_> {
    /// `order` lists the sections by address.
    pub(super) fn executable(&mut self, order: &[usize], pass: &Pass) -> Option<Executable> {
        self.check_gaps(pass);
        self.check_sizes(order)?;
        let mut contents = Vec::from_iter(
            (self.sections.all.iter().zip(&pass.contents))
                .map(|(section, encoded)| self.bytes(section, encoded)),
        );
        self.patch(&mut contents, pass);

        let (mut sections, mut positions) = (Vec::new(), vec![None; order.len()]);
        for &id in order {
            let section = &self.sections.all[id];
            if let Some(kind) = section.kind.filter(|_| section.size() > 0) {
                positions[id] = Some(sections.len());
                sections.push(crate::Section {
                    name: section.name.clone(),
                    kind,
                    address: section.address,
                    alignment: section.alignment,
                    size: section.size(),
                    bytes: std::mem::take(&mut contents[id]),
                });
            }
        }
        let symbols = self.expressions.symbols.visible();
        let symbols = Vec::from_iter(symbols.filter_map(|it| self.symbol(it, &positions, pass)));
        let dialect = &self.assembler.dialect;
        let start = symbols.iter().find(|symbol| symbol.name == "_start");
        let first = sections.first().map_or(dialect.base, |first| first.address);
        Some(Executable {
            architecture: Architecture::of(self.info),
            flags: dialect.elf_flags,
            page_size: dialect.page_size,
            entry: start.map_or(first, |start| start.value),
            sections,
            symbols,
            included: std::mem::take(&mut self.expansions.included),
        })
    }

    fn check_gaps(&mut self, pass: &Pass) {
        let mut errors = Vec::new();
        for section in &self.sections.all {
            for fragment in &section.fragments {
                let offset = fragment
                    .offset
                    .saturating_add(fragment.total - fragment.size);
                if let Content::Gap(gap, _) = fragment.content
                    && let Err(error) = gap.size(section.address, offset, &pass.values)
                {
                    errors.push((fragment.position, error));
                }
            }
        }
        for (position, error) in errors {
            match error {
                NoSize::Unknown(cause) => self.report_cause(position, cause),
                NoSize::Negative(size) => {
                    let size = size.unsigned_abs();
                    self.report(position, format!("this would move {size} bytes backwards"));
                }
            }
        }
    }

    fn check_sizes(&mut self, order: &[usize]) -> Option<()> {
        let (base, last) = (self.assembler.dialect.base, self.info.address_mask());
        let mut left_out = 0_u64;
        for &id in order {
            let section = &self.sections.all[id];
            let end = u128::from(section.address) + u128::from(section.size());
            let stored = match section.kind {
                _ if section.size() == 0 => continue,
                None => {
                    left_out = left_out.saturating_add(section.size());
                    left_out.into()
                }
                Some(SectionKind::Zeros) => 0,
                Some(_) => end - u128::from(base),
            };
            let message = if stored > limits::OUTPUT_SIZE.into() {
                too_large()
            } else if end - 1 > last.min(u64::MAX - 1).into() {
                format!(
                    "the section `{}` ends past the last address, {last:#x}",
                    section.name
                )
            } else {
                continue;
            };
            let largest = section.fragments.iter().max_by_key(|it| it.size);
            let largest = largest.filter(|it| it.size > section.length);
            self.report(largest.map_or(section.position, |it| it.position), message);
            return None;
        }
        Some(())
    }

    /// The known bytes of a section with its fragments between them.
    fn bytes(&self, section: &Section, mut encoded: &[u8]) -> Vec<u8> {
        if section.is_zeros() {
            return Vec::new();
        }
        let (mut bytes, mut copied) = (Vec::with_capacity(section.size() as usize), 0);
        for fragment in &section.fragments {
            let (offset, size) = (fragment.offset as usize, fragment.size as usize);
            bytes.extend(&section.bytes[std::mem::replace(&mut copied, offset)..offset]);
            let Content::Gap(_, fill) = fragment.content else {
                bytes.extend(encoded.split_off(..size).unwrap_or_default());
                continue;
            };
            let start = bytes.len();
            bytes.resize(start + size, fill.unwrap_or(0));
            if fill.is_none() && section.kind == Some(SectionKind::Code) {
                (self.assembler.dialect.fill_code)(&mut bytes[start..]);
            }
        }
        bytes.extend(&section.bytes[copied..]);
        bytes
    }

    fn patch(&mut self, contents: &mut [Vec<u8>], pass: &Pass) {
        for patch in std::mem::take(&mut self.sections.patches) {
            let section = patch.location.section as usize;
            let offset = self.sections.address(patch.location) - self.sections.all[section].address;
            let value = pass.values.get(patch.value);
            match value.map(|value| number_bytes(value, patch.size, self.info.byte_order)) {
                Ok(Ok(bytes)) => contents[section][offset as usize..][..patch.size]
                    .copy_from_slice(bytes.as_bytes()),
                Ok(Err(message)) => self.report(patch.position, message),
                Err(unknown) => self.report_cause(patch.position, Cause::Unknown(unknown)),
            }
        }
    }

    /// The entry of a symbol that has a value. `positions` says where each section went.
    fn symbol(
        &self,
        symbol: &Symbol,
        positions: &[Option<usize>],
        pass: &Pass,
    ) -> Option<crate::Symbol> {
        let (value, location) = match symbol.definition {
            Definition::Missing => return None,
            Definition::Label(location) => (self.sections.address(location), Some(location)),
            Definition::Value(value) => (
                pass.values.get(value).ok()?.cast_unsigned(),
                self.expressions.location(value),
            ),
        };
        let size = symbol.size.and_then(|size| pass.values.get(size).ok());
        Some(crate::Symbol {
            name: String::from_utf8_lossy(&symbol.name).into(),
            value,
            size: size.unwrap_or(0).cast_unsigned(),
            section: location.and_then(|location| positions[location.section as usize]),
            kind: symbol.kind,
            is_global: symbol.is_global,
        })
    }
}
