//! The assembler, the disassembler and program files, for any generated instruction set.

mod assembler;
mod dialect;
mod disassembler;
mod elf;
mod elf_writer;
mod executable;
mod listing;
mod program;
mod spelling;

pub use self::assembler::{Assembler, Diagnostic, Place};
pub use self::dialect::{Dialect, Input, Relocation, Switch};
pub use self::disassembler::Disassembler;
pub use self::elf::{ElfError, is_elf};
pub use self::executable::{Executable, Section, SectionKind, Symbol, SymbolKind};
pub use self::listing::{Code, Listing};
pub use self::program::{Architecture, Program, Segment};
pub use self::spelling::nearest;
