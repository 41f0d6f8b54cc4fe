//! Giving labels addresses and fragments sizes, again and again until both agree.

use super::encoder::{Cause, Encoder, Failure};
use super::evaluate::Values;
use super::expression::Value;
use super::section::{Content, Gap, Section};
use super::source::Position;
use super::{Assembly, limits};
use crate::{Executable, SectionKind};

/// After this many passes nothing shrinks any more, so that sizes cannot go round in a circle.
const FREE_PASSES: usize = 16;

/// What a pass has worked out. It is right if the pass changed nothing.
#[derive(Default)]
pub struct Pass {
    pub values: Values,
    /// For each section, the bytes of the fragments that are not gaps.
    pub contents: Vec<Vec<u8>>,
    failures: Vec<Failure>,
    /// A fragment or a section whose size or address it changed.
    changed: Option<Position>,
}

impl Assembly<'_> {
    pub(super) fn link(&mut self) -> Option<Executable> {
        let mut order = Vec::from_iter(0..self.sections.all.len());
        order.sort_by_key(|&section| self.sections.all[section].kind);
        let mut pass = Pass::default();
        self.place(&order, &mut pass);
        for number in 0..limits::PASSES {
            pass = Pass {
                values: Values::of(&self.expressions, &self.sections, self.info.address_bits),
                ..Pass::default()
            };
            for section in 0..order.len() {
                self.encode_fragments(section, number >= FREE_PASSES, &mut pass);
            }
            self.place(&order, &mut pass);
            if pass.changed.is_none() {
                break;
            }
        }
        if let Some(position) = pass.changed {
            let most = limits::PASSES;
            self.report(
                position,
                format!("the size of this has not settled after {most} passes"),
            );
            return None;
        }
        for failure in std::mem::take(&mut pass.failures) {
            self.report_cause(failure.position, failure.cause);
        }
        self.executable(&order, &pass)
    }

    pub(super) fn report_cause(&mut self, position: Position, cause: Cause) {
        if !self.is_stopped {
            self.report(
                position,
                cause.explain(&self.expressions, self.assembler.isa),
            );
        }
    }

    /// Encodes instructions and numbers for the addresses of the pass before.
    fn encode_fragments(&mut self, section: usize, only_grows: bool, pass: &mut Pass) {
        let section = &mut self.sections.all[section];
        let mut contents = Vec::new();
        for fragment in &mut section.fragments {
            let (start, least) = (
                contents.len(),
                if only_grows {
                    fragment.size as usize
                } else {
                    0
                },
            );
            let result = match fragment.content {
                Content::Gap(..) => continue,
                Content::Variable { value, is_signed } => match pass.values.get(value) {
                    Ok(value) => {
                        push_leb128(&mut contents, value, is_signed, least);
                        Ok(())
                    }
                    Err(unknown) => Err(Failure {
                        position: fragment.position,
                        cause: Cause::Unknown(unknown),
                    }),
                },
                Content::Instruction {
                    ref operations,
                    variant,
                } => {
                    let offset = fragment
                        .offset
                        .wrapping_add(fragment.total.wrapping_sub(fragment.size));
                    let encoder = Encoder {
                        isa: self.variants.get(variant),
                        info: self.info,
                        pending: &self.pending,
                        values: &pass.values,
                        address: section.address.wrapping_add(offset),
                    };
                    let operations = &self.pending.operations
                        [operations.start as usize..operations.end as usize];
                    encoder.encode(operations, &mut self.scratch).map(|()| {
                        contents.extend(&self.scratch.bytes);
                        let end = contents.len();
                        contents.resize(end.max(start + least), 0);
                        (self.assembler.dialect.fill_code)(&mut contents[end..]);
                    })
                }
            };
            if let Err(failure) = result {
                pass.failures.push(failure);
                contents.resize(start + fragment.size as usize, 0);
            }
            let size = (contents.len() - start) as u64;
            if std::mem::replace(&mut fragment.size, size) != size {
                pass.changed = Some(fragment.position);
            }
        }
        pass.contents.push(contents);
    }

    /// Lays the sections out one after another, and sizes the gaps in them.
    fn place(&mut self, order: &[usize], pass: &mut Pass) {
        let dialect = &self.assembler.dialect;
        let (mut next, mut is_writable) = (dialect.base, false);
        for &section in order {
            let section = &mut self.sections.all[section];
            let mut alignment = section.alignment;
            if section.kind.is_some_and(SectionKind::is_writable)
                && (section.length > 0 || !section.fragments.is_empty())
                && !std::mem::replace(&mut is_writable, true)
            {
                alignment = alignment.max(dialect.page_size);
                next = next.max(dialect.data_base);
            }
            let aligned = next.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
            let address = section.kind.map_or(0, |_| aligned);
            size_gaps(section, pass);
            if std::mem::replace(&mut section.address, address) != address {
                pass.changed.get_or_insert(section.position);
            }
            if section.kind.is_some() {
                next = address.saturating_add(section.size());
            }
        }
    }
}

fn size_gaps(section: &mut Section, pass: &mut Pass) {
    let mut total = 0_u64;
    for fragment in &mut section.fragments {
        if let Content::Gap(gap, _) = fragment.content {
            let offset = fragment.offset.saturating_add(total);
            // A gap that has no size is reported at the end.
            let size = gap.size(section.address, offset, &pass.values).unwrap_or(0);
            if std::mem::replace(&mut fragment.size, size) != size {
                pass.changed = Some(fragment.position);
            }
        }
        total = total.saturating_add(fragment.size);
        fragment.total = total;
    }
}

/// Why a gap has no size.
pub enum NoSize {
    Unknown(Cause),
    Negative(i64),
}

impl Gap {
    /// Its size at an offset in a section that starts at `base`.
    pub fn size(self, base: u64, offset: u64, values: &Values) -> Result<u64, NoSize> {
        let get = |value| {
            values
                .get(value)
                .map_err(|it| NoSize::Unknown(Cause::Unknown(it)))
        };
        let size = match self {
            Self::Align(multiple, most) => {
                let size = offset.wrapping_neg() % multiple;
                return Ok(if size <= most { size } else { 0 });
            }
            Self::Size(size) => get(size)?,
            Self::Until(end) => {
                let is_address =
                    matches!(end, Value::Later(_)) && get(end)?.cast_unsigned() >= base;
                let start = offset.wrapping_add(if is_address { base } else { 0 });
                get(end)?.wrapping_sub_unsigned(start)
            }
        };
        u64::try_from(size).map_err(|_| NoSize::Negative(size))
    }
}

/// Appends a number in LEB128, in at least `least` bytes.
pub fn push_leb128(bytes: &mut Vec<u8>, value: i64, is_signed: bool, least: usize) {
    let mut rest: i128 = if is_signed {
        value.into()
    } else {
        value.cast_unsigned().into()
    };
    for count in 1.. {
        let low = (rest & 0x7f) as u8;
        rest >>= 7;
        let is_last = count >= least && rest == -i128::from(is_signed && low & 0x40 != 0);
        bytes.push(low | u8::from(!is_last) << 7);
        if is_last {
            return;
        }
    }
}
