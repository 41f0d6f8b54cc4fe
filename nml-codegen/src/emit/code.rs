//! Rust expressions that know when they need parentheses, and other small pieces of syntax.

use std::fmt::Display;
use std::str::FromStr;

use proc_macro2::{Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// How tightly an expression holds together, from loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tightness {
    Match,
    Conditional,
    Or,
    And,
    Comparison,
    BitOr,
    /// Any other binary operator. A mix of them is always in parentheses.
    Binary,
    Cast,
    Prefix,
    Atom,
}

/// An expression.
#[derive(Clone)]
pub struct Code {
    tokens: TokenStream,
    tightness: Tightness,
}

impl ToTokens for Code {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }

    fn into_token_stream(self) -> TokenStream {
        self.tokens
    }
}

/// A name, literal, call or field access, written as for `quote!`.
macro_rules! atom {
    ($($tokens:tt)*) => {
        $crate::emit::code::Code::new(quote::quote!($($tokens)*), $crate::emit::code::Tightness::Atom)
    };
}
pub(super) use atom;

impl Code {
    pub fn new(tokens: TokenStream, tightness: Tightness) -> Self {
        Self { tokens, tightness }
    }

    /// This expression where at least this tightness is needed.
    fn at(self, needed: Tightness) -> TokenStream {
        let tokens = self.tokens;
        if self.tightness >= needed {
            tokens
        } else {
            quote!((#tokens))
        }
    }

    /// This expression before `.member`.
    pub fn dot(self, member: TokenStream) -> Self {
        let receiver = self.at(Tightness::Atom);
        atom!(#receiver.#member)
    }

    pub fn cast(self, ty: impl ToTokens) -> Self {
        let value = self.at(Tightness::Cast);
        Self::new(quote!(#value as #ty), Tightness::Cast)
    }

    pub fn prefix(self, operator: TokenStream) -> Self {
        let value = self.at(Tightness::Prefix);
        Self::new(quote!(#operator #value), Tightness::Prefix)
    }

    pub fn binary(self, operator: &str, right: Self) -> Self {
        use Tightness::*;
        let (tightness, left_needs, right_needs) = match operator {
            "||" if self.tightness == Or => (Or, Or, Comparison),
            "||" => (Or, Comparison, Comparison),
            "&&" => (And, And, And),
            // After a type, `<` would start its arguments.
            "<" => (Comparison, Prefix, Cast),
            "<<" => (Binary, Prefix, Cast),
            "==" | "!=" | ">=" => (Comparison, Cast, Cast),
            "|" if self.tightness == BitOr => (BitOr, BitOr, Cast),
            "|" => (BitOr, Cast, Cast),
            _ => (Binary, Cast, Cast),
        };
        let (mut tokens, operator) = (self.at(left_needs), parse(operator));
        tokens.extend([operator, right.at(right_needs)]);
        Self::new(tokens, tightness)
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let otherwise = match otherwise.tightness {
            Tightness::Conditional => otherwise.tokens,
            _ => quote!({ #otherwise }),
        };
        let tokens = quote!(if #self { #then } else #otherwise);
        Self::new(tokens, Tightness::Conditional)
    }
}

/// An operator or a number.
pub fn parse(text: impl Display) -> TokenStream {
    TokenStream::from_str(&text.to_string()).expect("operators and numbers are tokens")
}

pub fn ident(name: impl Display) -> Ident {
    Ident::new(&name.to_string(), Span::call_site())
}

/// `name: value` in a struct expression, or just `name` if that is the value.
pub fn initializer(name: &Ident, value: impl ToTokens) -> TokenStream {
    let value = value.into_token_stream();
    let mut tokens = value.clone().into_iter();
    match (tokens.next(), tokens.next()) {
        (Some(TokenTree::Ident(only)), None) if only == *name => value,
        _ => quote!(#name: #value),
    }
}

/// Whether code reads a variable, as opposed to a field, path, type or macro of the same name.
pub fn mentions(code: &TokenStream, variable: &Ident) -> bool {
    let tokens: Vec<_> = code.clone().into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => mentions(&group.stream(), variable),
        TokenTree::Ident(name) => name == variable && is_value(&tokens[..at], tokens.get(at + 1)),
        _ => false,
    })
}

/// Whether a name between these tokens stands for a value.
fn is_value(before: &[TokenTree], after: Option<&TokenTree>) -> bool {
    use TokenTree::{Ident, Punct};
    let is_alone = |punct: &proc_macro2::Punct, symbol| {
        punct.as_char() == symbol && punct.spacing() == Spacing::Alone
    };
    let is_member_or_type = match before {
        [.., Punct(first), Punct(second)] if first.as_char() == ':' => second.as_char() == ':',
        [.., Punct(last)] => is_alone(last, '.'),
        [.., Ident(last)] => last == "as",
        _ => false,
    };
    let is_prefix =
        matches!(after, Some(Punct(next)) if next.as_char() == ':' || is_alone(next, '!'));
    !is_member_or_type && !is_prefix
}

/// The name of a parameter, marked as unused if the body does not read it.
pub fn parameter(name: impl Display, body: &TokenStream) -> Ident {
    let name = ident(name);
    if mentions(body, &name) {
        name
    } else {
        ident(format!("_{name}"))
    }
}

/// A doc comment. The text stays text: nothing in it can become a code block, which tests run.
pub fn doc(text: &str) -> TokenStream {
    let is_blank = |letter: char| {
        let sets_direction = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        letter.is_whitespace() || letter.is_control() || sets_direction
    };
    let lines = text.lines().map(|line| {
        let words = line.split(is_blank).filter(|word| !word.is_empty());
        let line: String = words.flat_map(|word| [" ", word]).collect();
        line.replace("```", r"\`\`\`").replace("~~~", r"\~\~\~")
    });
    quote!(#(#[doc = #lines])*)
}
