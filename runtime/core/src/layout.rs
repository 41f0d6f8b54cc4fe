//! Instructions made of optional fields: unpacking and packing, both from one description.

use std::ops::Range;

use super::{ByteOrder, DecodeError, EncodeError, Encoding};

/// The most fields that a layout can have.
pub const MAX_FIELDS: usize = 32;

/// Where the fields of an instruction lie.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    /// The order of bytes in a word.
    pub order: ByteOrder,
    /// The bytes in a word. Narrower fields fill a word from its most significant end.
    pub word: usize,
    /// In memory order, ending with a boundary.
    pub items: &'a [Item],
}

/// A part of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// A field.
    Field(Field),
    /// The later fields of this section are anchored at its end.
    Padding,
    /// The end of a section, in bytes from the start of the instruction.
    Boundary(Control),
}

/// A field of one or more elements, of which the first few are present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its position among the fields.
    pub index: usize,
    /// The bytes in one element.
    pub size: usize,
    /// How many elements it can have.
    pub elements: usize,
    /// Its value where it is absent or not filled, if one was declared.
    pub default: Option<u128>,
    /// How many elements are present, or `None` for as many as there is room for.
    pub count: Option<Control>,
}

/// A number that follows from a few adjacent bits of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control {
    field: usize,
    low: u32,
    mask: u8,
    table: [u8; 1 << Self::MAX_BITS],
}

impl Control {
    /// The most bits that a control can read.
    pub const MAX_BITS: u32 = 6;

    /// `values` has the number for each value of the bits from `low` upwards. A single one makes
    /// a constant.
    pub const fn new(field: usize, low: u32, values: &[u8]) -> Self {
        let mut table = [0; 1 << Self::MAX_BITS];
        table.split_at_mut(values.len()).0.copy_from_slice(values);
        let mask = (values.len() - 1) as u8;
        Self {
            field,
            low,
            mask,
            table,
        }
    }

    /// The arguments of [`new`](Self::new).
    pub fn parts(&self) -> (usize, u32, &[u8]) {
        (self.field, self.low, &self.table[..=self.mask.into()])
    }

    fn read(&self, fields: &Fields) -> usize {
        let bits = (fields.values[self.field] >> self.low) as u8 & self.mask;
        self.table[usize::from(bits)].into()
    }

    /// Makes the number at least `needed`, and as small as the bits filled so far allow.
    fn raise_to(&self, needed: usize, fields: &mut Fields) -> Result<(), EncodeError> {
        if self.read(fields) >= needed {
            return Ok(());
        }
        let bits = |all: u128| (all >> self.low) as u8 & self.mask;
        let (filled, value) = (
            bits(fields.filled[self.field]),
            bits(fields.values[self.field]),
        );
        let number = |bits: &u8| usize::from(self.table[usize::from(*bits)]);
        let fitting =
            (0..=self.mask).filter(|it| (it ^ value) & filled == 0 && number(it) >= needed);
        let best = fitting.min_by_key(number).ok_or(EncodeError::NoRoom)?;
        fields.fill(self.field, self.low, self.mask.count_ones(), best)
    }
}

/// The values of the fields of one instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields {
    values: [u128; MAX_FIELDS],
    /// The bits that an encoder has written.
    filled: [u128; MAX_FIELDS],
    /// How many elements a decoder has found.
    counts: [u8; MAX_FIELDS],
}

impl Fields {
    /// All the elements of a field, the first lowest.
    #[inline]
    pub fn get(&self, field: usize) -> u128 {
        self.values[field]
    }

    /// Whether this many elements of a field were found when unpacking.
    #[inline]
    pub fn has(&self, field: usize, elements: u8) -> bool {
        self.counts[field] >= elements
    }

    /// Writes `width` bits of a field from `low` upwards, unless they are filled with other values.
    pub fn fill(
        &mut self,
        field: usize,
        low: u32,
        width: u32,
        value: impl Into<u128>,
    ) -> Result<(), EncodeError> {
        let (mask, value) = (u128::MAX >> (128 - width) << low, value.into() << low);
        if (self.values[field] ^ value) & mask & self.filled[field] != 0 {
            return Err(EncodeError::Conflict { field });
        }
        self.values[field] = self.values[field] & !mask | value & mask;
        self.filled[field] |= mask;
        Ok(())
    }
}

impl Field {
    /// How many elements have to be present to hold what is filled.
    fn needed(&self, fields: &Fields) -> usize {
        if self.count.is_none() && self.default == Some(fields.values[self.index]) {
            return 0;
        }
        let filled_bits = u128::BITS - fields.filled[self.index].leading_zeros();
        (filled_bits as usize).div_ceil(8 * self.size)
    }
}

impl Layout<'_> {
    /// The fields, in order.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = &Field> {
        fields_in(self.items)
    }

    /// Fields that hold their defaults and are ready to be filled.
    pub fn blank(&self) -> Fields {
        let mut fields = Fields::default();
        for field in self.fields() {
            fields.values[field.index] = field.default.unwrap_or(0);
        }
        fields
    }

    /// The fields of the instruction that `bytes` start with, and its length.
    pub fn unpack(&self, bytes: &[u8]) -> Result<(Fields, usize), DecodeError> {
        let mut fields = self.blank();
        let length = self.walk(&mut fields, |value, low, place| {
            let element = bytes.get(place).ok_or(DecodeError::Truncated)?;
            let mask = u128::MAX >> (128 - 8 * element.len());
            *value = *value & !(mask << low) | self.order.number(element) << low;
            Ok(())
        })?;
        if length > bytes.len() {
            return Err(DecodeError::Truncated);
        }
        Ok((fields, length))
    }

    /// The shortest instruction that holds the filled bits.
    pub fn pack(&self, mut fields: Fields) -> Result<Encoding, EncodeError> {
        // A count lies in an earlier field, which may be optional itself.
        for field in self.fields().rev() {
            if let Some(count) = &field.count {
                count.raise_to(field.needed(&fields), &mut fields)?;
            }
        }
        let mut position = 0;
        for item in self.items {
            match item {
                Item::Field(field) => {
                    let count = field.count.as_ref().map(|count| count.read(&fields));
                    position += field.size * count.unwrap_or_else(|| field.needed(&fields));
                }
                Item::Padding => {}
                Item::Boundary(end) => {
                    end.raise_to(position, &mut fields)?;
                    position = end.read(&fields);
                }
            }
        }
        let mut bytes = [0; Encoding::CAPACITY];
        let length = self.walk(&mut fields, |value, low, place| {
            let element = Encoding::from_image(*value >> low, place.len(), self.order);
            let place = bytes.get_mut(place).ok_or(DecodeError::Truncated)?;
            place.copy_from_slice(element.as_bytes());
            Ok(())
        });
        let bytes = length.ok().and_then(|length| bytes.get(..length));
        bytes.map(Encoding::new).ok_or(EncodeError::NoRoom)
    }

    /// Visits each element that is present, with its field's value, its lowest bit there and its
    /// bytes in the instruction. Gives the instruction's length.
    fn walk(
        &self,
        fields: &mut Fields,
        mut visit: impl FnMut(&mut u128, usize, Range<usize>) -> Result<(), DecodeError>,
    ) -> Result<usize, DecodeError> {
        let mut position = 0;
        for section in self
            .items
            .split_inclusive(|it| matches!(it, Item::Boundary(_)))
        {
            let mut is_from_end = false;
            for (at, item) in section.iter().enumerate() {
                let later = &section[at + 1..];
                match item {
                    Item::Field(field) => {
                        let count = match &field.count {
                            Some(count) => count.read(fields),
                            None => room(later, position, fields)? / field.size,
                        };
                        let count = count.min(field.elements);
                        for nth in 0..count {
                            let element = if is_from_end { count - 1 - nth } else { nth };
                            let place = self.place(position, field.size);
                            visit(
                                &mut fields.values[field.index],
                                8 * field.size * element,
                                place,
                            )?;
                            position += field.size;
                        }
                        let is_implied = field.count.is_none() && field.default.is_some();
                        fields.counts[field.index] =
                            if is_implied { field.elements } else { count } as u8;
                    }
                    Item::Padding => {
                        let room = room(later, position, fields)?;
                        let spare = fields_in(later).find(|field| field.count.is_none());
                        let used = spare.map_or(0, |it| it.size * it.elements.min(room / it.size));
                        position += room - used;
                        is_from_end = true;
                    }
                    Item::Boundary(_) => position += room(&section[at..], position, fields)?,
                }
            }
        }
        Ok(position)
    }

    /// The bytes of an element that comes `position` bytes into the instruction.
    fn place(&self, position: usize, size: usize) -> Range<usize> {
        let offset = position % self.word;
        let start = match self.word.checked_sub(offset + size) {
            Some(below) if self.order == ByteOrder::Little => position - offset + below,
            _ => position,
        };
        start..start + size
    }
}

fn fields_in(items: &[Item]) -> impl DoubleEndedIterator<Item = &Field> {
    items.iter().filter_map(|item| match item {
        Item::Field(field) => Some(field),
        _ => None,
    })
}

/// The bytes from `position` to the end of a section that its counted fields among `rest` leave.
fn room(rest: &[Item], position: usize, fields: &Fields) -> Result<usize, DecodeError> {
    let Some(Item::Boundary(end)) = rest.last() else {
        return Err(DecodeError::Invalid);
    };
    let size =
        |field: &Field| Some(field.size * field.count.as_ref()?.read(fields).min(field.elements));
    let taken = position + fields_in(rest).filter_map(size).sum::<usize>();
    end.read(fields)
        .checked_sub(taken)
        .ok_or(DecodeError::Invalid)
}
