//! Program files for any generated instruction set.

mod elf;
mod program;

pub use self::elf::{ElfError, is_elf};
pub use self::program::{Architecture, Program, Segment};
