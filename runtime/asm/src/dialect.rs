//! What an assembler needs to know about an instruction set beyond its specification.

/// The conventions of an assembly language and of its files. The default serves any.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// Starts a comment, unless it is a part of some instruction's syntax.
    pub comment: u8,
    /// More directives for numbers, or other sizes for the usual ones, as in `(".word", 2)`.
    pub data: &'static [(&'static str, usize)],
    /// Whether `.align` takes a number of bytes, and not a power of two.
    pub align_counts_bytes: bool,
    /// The functions that are written as `%name(value)`.
    pub relocations: &'static [Relocation],
    /// Directives that take one word. Each of them also takes `push` and `pop`.
    pub switches: &'static [Switch],
    /// Directives that say nothing about the bytes, whatever follows them.
    pub remarks: &'static [&'static str],
    /// Overwrites zeros with instructions that do nothing.
    pub fill_code: fn(&mut [u8]),
    /// The address of the first section.
    pub base: u64,
    /// The writable sections start no lower than this.
    pub data_base: u64,
    /// The writable sections start at a multiple of this power of two.
    pub page_size: u64,
    /// `e_flags` of an ELF file.
    pub elf_flags: u32,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            comment: b'#',
            data: &[],
            align_counts_bytes: true,
            relocations: &[],
            switches: &[],
            remarks: &[],
            fill_code: |_| {},
            base: 0,
            data_base: 0,
            page_size: 1,
            elf_flags: 0,
        }
    }
}

impl Dialect {
    /// The same conventions, for a program whose sections follow one another from `base`.
    pub fn placed_at(self, base: u64) -> Self {
        Self {
            base,
            data_base: 0,
            ..self
        }
    }
}

/// A function that picks a part of an address. An instruction that uses one takes its longest
/// form, as it does where a linker fills the part in.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// Its name, without the `%`.
    pub name: &'static str,
    /// What it is applied to.
    pub input: Input,
    /// Gives the part, or `None` if the input is out of reach. It is also given the width of an
    /// address.
    pub apply: fn(i64, u32) -> Option<i64>,
    /// What to do about an input that is out of reach.
    pub advice: Option<&'static str>,
}

/// What a [`Relocation`] is applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Its argument.
    Absolute,
    /// The distance from the instruction to its argument.
    Relative,
    /// The input of the `Relative` function in the instruction whose address is its argument.
    Partner,
}

/// A directive with one word, such as `.option compact`.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// The directive, with its dot.
    pub directive: &'static str,
    /// The word.
    pub word: &'static str,
    /// The `config` value that it sets for the instructions that follow, if any.
    pub setting: Option<(&'static str, u64)>,
    /// The mnemonics that are refused before it, because other assemblers give them another meaning
    /// there.
    pub needed_by: &'static [&'static str],
}
