//! Reading ELF executables.

use nml_runtime::ByteOrder;
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{Endianness, elf};
use thiserror::Error;

use crate::{Architecture, Program, Segment};

/// Where the header says whether the file is 32-bit or 64-bit.
const CLASS_OFFSET: usize = 4;

/// Why a file is not a program in ELF.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum ElfError {
    /// This part is cut short or makes no sense.
    #[error("the ELF file is damaged or cut short: cannot read its {0}")]
    Damaged(&'static str),
    /// It still has to be linked.
    #[error("this is an ELF object file; link it into an executable first")]
    Unlinked,
    /// It expects an operating system to load shared libraries.
    #[error("this ELF file is dynamically linked; link it with -static")]
    Dynamic,
    /// It is a core dump, or of an unknown type.
    #[error("this ELF file is not an executable (its type is {0})")]
    NotExecutable(u16),
    /// No segment occupies memory.
    #[error("this ELF file has nothing to load")]
    Empty,
}

/// Whether a file starts as an ELF file does.
pub fn is_elf(file: &[u8]) -> bool {
    file.starts_with(&elf::ELFMAG)
}

impl<'a> Program<'a> {
    /// Reads an ELF executable of either class and byte order.
    pub fn from_elf(file: &'a [u8]) -> Result<Self, ElfError> {
        match is_32_bit(file) {
            true => read::<elf::FileHeader32<Endianness>>(file),
            false => read::<elf::FileHeader64<Endianness>>(file),
        }
    }
}

pub(crate) fn is_32_bit(file: &[u8]) -> bool {
    file.get(CLASS_OFFSET) == Some(&elf::ELFCLASS32.0)
}

pub(crate) fn header<H: FileHeader>(file: &[u8]) -> Result<(&H, H::Endian), ElfError> {
    H::parse(file)
        .and_then(|header| Ok((header, header.endian()?)))
        .map_err(|_| ElfError::Damaged("header"))
}

pub(crate) fn architecture<H: FileHeader<Endian = Endianness>>(
    header: &H,
    endian: Endianness,
) -> Architecture {
    Architecture {
        machine: header.e_machine(endian).0,
        is_64_bit: header.is_class_64(),
        byte_order: match endian {
            Endianness::Little => ByteOrder::Little,
            Endianness::Big => ByteOrder::Big,
        },
    }
}

fn read<H: FileHeader<Endian = Endianness>>(file: &[u8]) -> Result<Program<'_>, ElfError> {
    let (header, endian) = header::<H>(file)?;
    match header.e_type(endian) {
        elf::ET_EXEC | elf::ET_DYN => {}
        elf::ET_REL => return Err(ElfError::Unlinked),
        other => return Err(ElfError::NotExecutable(other.0)),
    }
    Ok(Program {
        architecture: Some(architecture(header, endian)),
        entry: header.e_entry(endian).into(),
        segments: segments(header, endian, file)?,
        symbols: symbols(header, endian, file).map_err(|_| ElfError::Damaged("symbol table"))?,
    })
}

fn segments<'a, H: FileHeader>(
    header: &H,
    endian: H::Endian,
    file: &'a [u8],
) -> Result<Vec<Segment<'a>>, ElfError> {
    let entries = header
        .program_headers(endian, file)
        .map_err(|_| ElfError::Damaged("program headers"))?;
    let mut segments = Vec::new();
    for entry in entries {
        let size = entry.p_memsz(endian).into();
        match entry.p_type(endian) {
            elf::PT_INTERP => return Err(ElfError::Dynamic),
            elf::PT_LOAD if size > 0 => segments.push(Segment {
                address: entry.p_paddr(endian).into(),
                bytes: (entry.data(endian, file).ok())
                    .filter(|bytes| bytes.len() as u64 <= size)
                    .ok_or(ElfError::Damaged("segments"))?,
                size,
            }),
            _ => {}
        }
    }
    if segments.is_empty() {
        return Err(ElfError::Empty);
    }
    Ok(segments)
}

fn symbols<'a, H: FileHeader>(
    header: &H,
    endian: H::Endian,
    file: &'a [u8],
) -> object::Result<Vec<(&'a str, u64)>> {
    let table = (header.sections(endian, file)?).symbols(endian, file, elf::SHT_SYMTAB)?;
    let mut symbols = Vec::new();
    // The table lists local symbols first.
    for symbol in table.iter().rev() {
        if !symbol.is_undefined(endian)
            && let Ok(name) = str::from_utf8(table.symbol_name(endian, symbol)?)
        {
            symbols.push((name, symbol.st_value(endian).into()));
        }
    }
    Ok(symbols)
}

/// The names of the machines whose files are most likely to be passed by mistake.
pub(crate) fn machine_name(machine: u16) -> Option<&'static str> {
    Some(match elf::Machine(machine) {
        elf::EM_386 => "x86",
        elf::EM_X86_64 => "x86-64",
        elf::EM_ARM => "Arm",
        elf::EM_AARCH64 => "AArch64",
        elf::EM_MIPS => "MIPS",
        elf::EM_PPC | elf::EM_PPC64 => "PowerPC",
        elf::EM_RISCV => "RISC-V",
        _ => return None,
    })
}
