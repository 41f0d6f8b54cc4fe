//! From text to a syntax tree: the lexer, the preprocessor, two token passes and the parser.

pub mod ast;
mod keywords;
mod lexer;
mod marks;
mod parser;
mod preprocess;
mod slices;

pub use parser::parse;
pub use preprocess::preprocess;
