//! A program that is ready to be put in memory, whatever file it came from.

use std::fmt;

use nml_runtime::{ByteOrder, Info};

/// What to put in memory, and where to start. It borrows from the bytes of its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program<'a> {
    /// The processor that the file is for, if it says.
    pub architecture: Option<Architecture>,
    /// The address of the first instruction.
    pub entry: u64,
    /// The parts of memory that it occupies.
    pub segments: Vec<Segment<'a>>,
    /// The names that it defines with their addresses, global ones first.
    pub symbols: Vec<(&'a str, u64)>,
}

/// A contiguous part of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    /// Its physical address.
    pub address: u64,
    /// The bytes that it starts with.
    pub bytes: &'a [u8],
    /// Its size in memory. Zeros follow the bytes.
    pub size: u64,
}

/// What an ELF header says about the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    /// `e_machine`.
    pub machine: u16,
    /// Whether the file's class is 64-bit.
    pub is_64_bit: bool,
    /// The order of bytes.
    pub byte_order: ByteOrder,
}

impl<'a> Program<'a> {
    /// A flat image that lies at `base` and starts with its first byte.
    pub fn flat(bytes: &'a [u8], base: u64) -> Self {
        Self {
            architecture: None,
            entry: base,
            segments: vec![Segment {
                address: base,
                bytes,
                size: bytes.len() as u64,
            }],
            symbols: Vec::new(),
        }
    }

    /// The address of the symbol with this name.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        let found = self.symbols.iter().find(|symbol| symbol.0 == name);
        found.map(|symbol| symbol.1)
    }
}

impl Architecture {
    /// What the files of an instruction set say.
    pub fn of(info: &Info) -> Self {
        Self {
            machine: info.elf_machine.unwrap_or(0),
            is_64_bit: info.address_bits > 32,
            byte_order: info.byte_order,
        }
    }

    /// Whether an instruction set runs such files. One that names no ELF machine takes any.
    pub fn suits(self, info: &Info) -> bool {
        let machine = info.elf_machine.unwrap_or(self.machine);
        self == Self {
            machine,
            ..Self::of(info)
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = if self.is_64_bit { 64 } else { 32 };
        let order = match self.byte_order {
            ByteOrder::Little => "little",
            ByteOrder::Big => "big",
        };
        write!(f, "{bits}-bit {order}-endian ELF machine {}", self.machine)?;
        crate::elf::machine_name(self.machine).map_or(Ok(()), |name| write!(f, " ({name})"))
    }
}
