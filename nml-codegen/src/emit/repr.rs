//! The Rust types that hold values, and moving values between them.
//!
//! One bit is a `bool`. Any other value lies in the low bits of the smallest word that holds it,
//! with zeros above.

use nml_ir::{Bits, Type};
use proc_macro2::TokenStream;
use quote::quote;

use super::code::{Code, atom, ident, parse};

/// The width of the type that holds a value.
pub fn container(width: u32) -> u32 {
    match width {
        1 => 1,
        0..=128 => width.next_power_of_two().max(8),
        _ => width.next_multiple_of(64),
    }
}

pub fn is_wide(width: u32) -> bool {
    width > 128
}

/// Whether a value fills a primitive integer.
pub fn is_native(width: u32) -> bool {
    (8..=128).contains(&width) && width.is_power_of_two()
}

pub fn rust_type(width: u32) -> TokenStream {
    match width {
        0 => quote!(()),
        1 => quote!(bool),
        _ if is_wide(width) => parse(format_args!("Wide<{}>", width.div_ceil(64))),
        _ => parse(format_args!("u{}", container(width))),
    }
}

pub fn signed_type(width: u32) -> TokenStream {
    parse(format_args!("i{}", container(width.max(8))))
}

/// Whether users give an immediate of this type as a signed integer.
pub fn is_signed(ty: Type) -> bool {
    matches!(ty, Type::Int(width) if !is_wide(width))
}

/// The type in which users give an immediate.
pub fn operand_type(ty: Type) -> TokenStream {
    match ty {
        Type::Bool => rust_type(1),
        _ if is_signed(ty) => signed_type(ty.width()),
        _ => rust_type(ty.width().max(2)),
    }
}

/// A constant whose type follows from where it stands.
pub fn literal(bits: &Bits) -> Code {
    constant(bits, "")
}

/// A constant that says its type.
pub fn typed_literal(bits: &Bits) -> Code {
    constant(bits, &format!("_u{}", container(bits.width())))
}

fn constant(bits: &Bits, suffix: &str) -> Code {
    match bits.width() {
        1 => {
            let value = !bits.is_zero();
            atom!(#value)
        }
        width if is_wide(width) => {
            let words = (0..width.div_ceil(64)).map(|word| literal(&bits.slice(64 * word, 64)));
            atom!(Wide([#(#words),*]))
        }
        _ => {
            let digits = match bits.low_u128() {
                small @ 0..10 => parse(format_args!("{small}{suffix}")),
                large => parse(format_args!("{large:#x}{suffix}")),
            };
            atom!(#digits)
        }
    }
}

pub fn number(value: impl Into<u128>) -> Code {
    let digits = parse(value.into());
    atom!(#digits)
}

/// Moves a value to the type for another width. Bits above a narrower width may stay set.
pub fn convert(value: Code, from: u32, to: u32) -> Code {
    let words = parse(to.div_ceil(64));
    match (container(from), container(to)) {
        (from, to) if from == to => value,
        (_, 1) if is_wide(from) => convert(value.dot(quote!(low())), 128, 1),
        (_, 1) => value.binary("&", number(1u8)).binary("!=", number(0u8)),
        _ if is_wide(from) && is_wide(to) => value.dot(quote!(resize::<#words>())),
        _ if is_wide(from) => convert(value.dot(quote!(low())), 128, to),
        _ if is_wide(to) => {
            let value = convert(value, from, 128);
            atom!(Wide::<#words>::from(#value))
        }
        _ => value.cast(rust_type(to)),
    }
}

/// Clears the bits of a word that lie above a width.
pub fn mask(value: Code, width: u32) -> Code {
    if container(width) == width {
        return value;
    }
    value.binary("&", literal(&Bits::ones(width)))
}

/// A value at another width, truncated or widened with zeros.
pub fn resize(value: Code, from: u32, to: u32) -> Code {
    let value = convert(value, from, to);
    if to < from { mask(value, to) } else { value }
}

/// The name of a variant of one of the runtime's enums, or of one of its types.
pub fn debug_name(value: impl std::fmt::Debug) -> proc_macro2::Ident {
    ident(format_args!("{value:?}"))
}
