//! Finding the code in a file, with the names of the places in it.

use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, elf};

use crate::elf::{architecture, header, is_32_bit};
use crate::{Architecture, ElfError, Program};

/// The code of a file. It borrows from the file's bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing<'a> {
    /// The processor that the file is for, if it says.
    pub architecture: Option<Architecture>,
    /// The stretches of code, in the order of the file.
    pub parts: Vec<Code<'a>>,
}

/// A stretch of instructions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code<'a> {
    /// The name of its section, if it has one.
    pub name: Option<&'a str>,
    /// Where it starts.
    pub address: u64,
    /// The instructions.
    pub bytes: &'a [u8],
    /// One name for each address that has any, in the order of the addresses.
    pub symbols: Vec<(u64, &'a str)>,
}

impl<'a> Listing<'a> {
    /// A flat image that lies at `address`.
    pub fn flat(bytes: &'a [u8], address: u64) -> Self {
        Self {
            architecture: None,
            parts: vec![Code {
                address,
                bytes,
                ..Code::default()
            }],
        }
    }

    /// The executable sections of any ELF file, or the segments of one that has no sections.
    pub fn from_elf(file: &'a [u8]) -> Result<Self, ElfError> {
        match is_32_bit(file) {
            true => read::<elf::FileHeader32<Endianness>>(file),
            false => read::<elf::FileHeader64<Endianness>>(file),
        }
    }
}

fn read<H: FileHeader<Endian = Endianness>>(file: &[u8]) -> Result<Listing<'_>, ElfError> {
    let (header, endian) = header::<H>(file)?;
    let parts = if header.e_shoff(endian).into() == 0 {
        let segments = Program::from_elf(file)?.segments.into_iter();
        segments
            .flat_map(|it| Listing::flat(it.bytes, it.address).parts)
            .collect()
    } else {
        sections(header, endian, file).map_err(|_| ElfError::Damaged("sections"))?
    };
    let architecture = Some(architecture(header, endian));
    Ok(Listing {
        architecture,
        parts,
    })
}

fn sections<'a, H: FileHeader>(
    header: &H,
    endian: H::Endian,
    file: &'a [u8],
) -> object::Result<Vec<Code<'a>>> {
    let sections = header.sections(endian, file)?;
    let mut parts = Vec::new();
    for section in sections.iter() {
        let is_code = section.sh_flags(endian).0 & elf::SHF_EXECINSTR.0 != 0;
        parts.push(Code {
            name: str::from_utf8(sections.section_name(endian, section)?).ok(),
            address: section.sh_addr(endian).into(),
            bytes: if is_code {
                section.data(endian, file)?
            } else {
                &[]
            },
            symbols: Vec::new(),
        });
    }
    for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
        let table = sections.symbols(endian, file, kind)?;
        // A table lists local symbols first. Those that start with `$` only tell code from data.
        for symbol in table.iter().rev() {
            if let Some(part) = parts.get_mut(usize::from(symbol.st_shndx(endian).0))
                && let Ok(name) = str::from_utf8(table.symbol_name(endian, symbol)?)
                && !(name.is_empty() || name.starts_with('$') || name.starts_with(".L"))
            {
                part.symbols.push((symbol.st_value(endian).into(), name));
            }
        }
    }
    parts.retain(|part| !part.bytes.is_empty());
    for part in &mut parts {
        part.symbols.sort_by_key(|symbol| symbol.0);
        part.symbols.dedup_by_key(|symbol| symbol.0);
    }
    Ok(parts)
}
