//! Writing ELF executables.

use nml_runtime::{ByteOrder, Encoding};
use object::elf;

use crate::executable::image;
use crate::{Executable, Section, SectionKind, Symbol, SymbolKind};

/// The sections that follow the program's own, in order.
const TABLES: [&str; 2] = [".symtab", ".strtab"];

impl Executable {
    /// An ELF file with a segment for what is only read, and one for what can be written.
    pub fn to_elf(&self) -> Vec<u8> {
        let mut file = self.writer();
        let segments = Vec::from_iter(
            self.sections
                .chunk_by(|a, b| a.kind.is_writable() == b.kind.is_writable()),
        );
        let sizes = file.sizes();
        file.bytes
            .resize(sizes.header + segments.len() * sizes.segment, 0);
        let (mut program_headers, mut section_headers) = (self.writer(), self.writer());
        let mut names = Names(vec![0]);
        section_headers.section(&SectionHeader::default());
        for sections in &segments {
            let gap = sections[0].address.wrapping_sub(file.length()) % self.page_size;
            file.bytes.resize(file.bytes.len() + gap as usize, 0);
            let offset = file.length();
            file.bytes.extend(image(sections));
            program_headers.segment(sections, offset, file.length() - offset, self.page_size);
            for section in *sections {
                let offset = (offset + (section.address - sections[0].address)).min(file.length());
                section_headers.section(&SectionHeader::of(
                    section,
                    names.add(&section.name),
                    offset,
                ));
            }
        }
        self.write_tables(&mut file, &mut section_headers, names);
        let section_offset = file.align();
        file.bytes.extend(section_headers.bytes);

        let mut header = self.header(segments.len(), section_offset);
        header.extend(program_headers.bytes);
        file.bytes[..header.len()].copy_from_slice(&header);
        file.bytes
    }

    fn writer(&self) -> Writer {
        Writer {
            bytes: Vec::new(),
            order: self.architecture.byte_order,
            word: if self.architecture.is_64_bit { 8 } else { 4 },
        }
    }

    fn header(&self, segments: usize, section_offset: u64) -> Vec<u8> {
        let mut out = self.writer();
        let (sizes, sections) = (out.sizes(), 1 + self.sections.len() + TABLES.len());
        let class = if self.architecture.is_64_bit {
            elf::ELFCLASS64
        } else {
            elf::ELFCLASS32
        };
        let order = match out.order {
            ByteOrder::Little => elf::ELFDATA2LSB,
            ByteOrder::Big => elf::ELFDATA2MSB,
        };
        out.bytes.extend(elf::ELFMAG);
        out.bytes.extend([class.0, order.0, elf::EV_CURRENT.0]);
        out.bytes.resize(16, 0);
        out.put(2, [elf::ET_EXEC.0, self.architecture.machine]);
        out.put(4, [elf::EV_CURRENT.0]);
        out.put(out.word, [self.entry, sizes.header as u64, section_offset]);
        out.put(4, [self.flags]);
        // One table holds the names of both sections and symbols.
        let counts = [
            sizes.header,
            sizes.segment,
            segments,
            sizes.section,
            sections,
            sections - 1,
        ];
        out.put(2, counts.map(|count| count as u16));
        out.bytes
    }

    fn write_tables(&self, file: &mut Writer, headers: &mut Writer, mut names: Names) {
        let [symbol_table, name_table] = TABLES.map(|name| names.add(name));
        let (offset, entry_size) = (file.align(), file.sizes().symbol);
        file.bytes.resize(file.bytes.len() + entry_size, 0);
        let (globals, locals): (Vec<_>, Vec<_>) = self.symbols.iter().partition(|it| it.is_global);
        for symbol in locals.iter().chain(&globals) {
            file.symbol(symbol, names.add(&symbol.name));
        }
        headers.section(&SectionHeader {
            name: symbol_table,
            kind: elf::SHT_SYMTAB.0,
            offset,
            size: file.length() - offset,
            link: (self.sections.len() + TABLES.len()) as u32,
            info: 1 + locals.len() as u32,
            alignment: file.word as u64,
            entry_size: entry_size as u64,
            ..SectionHeader::default()
        });
        headers.section(&SectionHeader {
            name: name_table,
            kind: elf::SHT_STRTAB.0,
            offset: file.length(),
            size: names.0.len() as u64,
            alignment: 1,
            ..SectionHeader::default()
        });
        file.bytes.extend(names.0);
    }
}

/// A string table.
struct Names(Vec<u8>);

impl Names {
    fn add(&mut self, name: &str) -> u32 {
        let offset = self.0.len();
        self.0.extend(name.bytes().chain([0]));
        offset as u32
    }
}

#[derive(Default)]
struct SectionHeader {
    name: u32,
    kind: u32,
    flags: u64,
    address: u64,
    offset: u64,
    size: u64,
    link: u32,
    info: u32,
    alignment: u64,
    entry_size: u64,
}

impl SectionHeader {
    fn of(section: &Section, name: u32, offset: u64) -> Self {
        let (kind, access) = match section.kind {
            SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_EXECINSTR.0),
            SectionKind::Constants => (elf::SHT_PROGBITS, 0),
            SectionKind::Data => (elf::SHT_PROGBITS, elf::SHF_WRITE.0),
            SectionKind::Zeros => (elf::SHT_NOBITS, elf::SHF_WRITE.0),
        };
        Self {
            name,
            kind: kind.0,
            flags: elf::SHF_ALLOC.0 | access,
            address: section.address,
            offset,
            size: section.size,
            alignment: section.alignment,
            ..Self::default()
        }
    }
}

/// The bytes in each of ELF's records.
struct Sizes {
    header: usize,
    segment: usize,
    section: usize,
    symbol: usize,
}

struct Writer {
    bytes: Vec<u8>,
    order: ByteOrder,
    /// The bytes in an address.
    word: usize,
}

impl Writer {
    fn sizes(&self) -> Sizes {
        Sizes {
            header: 40 + 3 * self.word,
            segment: 8 + 6 * self.word,
            section: 16 + 6 * self.word,
            symbol: 8 + 2 * self.word,
        }
    }

    fn length(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Pads to a whole word, and gives the offset after that.
    fn align(&mut self) -> u64 {
        self.bytes
            .resize(self.bytes.len().next_multiple_of(self.word), 0);
        self.length()
    }

    fn put(&mut self, size: usize, values: impl IntoIterator<Item: Into<u128>>) {
        for value in values {
            self.bytes
                .extend(Encoding::from_image(value, size, self.order).as_bytes());
        }
    }

    fn segment(&mut self, sections: &[Section], offset: u64, stored: u64, alignment: u64) {
        let (first, last) = (&sections[0], &sections[sections.len() - 1]);
        let access = if first.kind.is_writable() {
            elf::PF_W
        } else {
            elf::PF_X
        };
        let flags = Some(elf::PF_R.0 | access.0);
        let size = last.address - first.address + last.size;
        self.put(4, [elf::PT_LOAD.0]);
        self.put(4, flags.filter(|_| self.word == 8));
        self.put(
            self.word,
            [offset, first.address, first.address, stored, size],
        );
        self.put(4, flags.filter(|_| self.word == 4));
        self.put(self.word, [alignment]);
    }

    fn section(&mut self, header: &SectionHeader) {
        self.put(4, [header.name, header.kind]);
        self.put(
            self.word,
            [header.flags, header.address, header.offset, header.size],
        );
        self.put(4, [header.link, header.info]);
        self.put(self.word, [header.alignment, header.entry_size]);
    }

    fn symbol(&mut self, symbol: &Symbol, name: u32) {
        let binding = if symbol.is_global {
            elf::STB_GLOBAL
        } else {
            elf::STB_LOCAL
        };
        let kind = match symbol.kind {
            SymbolKind::Plain => elf::STT_NOTYPE,
            SymbolKind::Object => elf::STT_OBJECT,
            SymbolKind::Function => elf::STT_FUNC,
        };
        let place = [symbol.value, symbol.size];
        let (before, after) = place.split_at(if self.word == 4 { 2 } else { 0 });
        self.put(4, [name]);
        self.put(4, before.iter().copied());
        self.bytes.extend([binding.0 << 4 | kind.0, 0]);
        self.put(
            2,
            [symbol
                .section
                .map_or(elf::SHN_ABS.0, |section| section as u16 + 1)],
        );
        self.put(8, after.iter().copied());
    }
}
