//! The bounds that keep any input from using up time or memory.

/// Bytes of source text in one file.
pub const FILE_SIZE: usize = 1 << 30;
/// Bytes of text that macros, repeats and included files add up to.
pub const EXPANDED_TEXT: usize = 64 << 20;
/// What each expansion counts as, however short it is.
pub const LEAST_EXPANSION: usize = 16;
/// Macros, repeats and included files inside one another.
pub const EXPANSION_DEPTH: usize = 100;
/// The parameters of one macro.
pub const MACRO_PARAMETERS: usize = 256;
/// Operators and parentheses inside one another, and symbols that wait for later ones.
pub const EXPRESSION_DEPTH: usize = 256;
/// Bytes of code and data, with the gaps between them.
pub const OUTPUT_SIZE: u64 = 256 << 20;
/// The number of sections.
pub const SECTIONS: usize = 30_000;
/// Rounds of choosing sizes and placing labels.
pub const PASSES: usize = 64;
/// Steps in reading one operation, and in fitting the operations of one wide instruction.
pub const SEARCH_STEPS: usize = 200_000;
/// Errors after which the assembler stops.
pub const ERRORS: usize = 50;
