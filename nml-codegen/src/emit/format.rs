//! Tokens as formatted text.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

/// A longer `match` is formatted this many arms at a time. The syntax tree of thousands of arms
/// would take hundreds of megabytes, and miss the cache at every step.
const ARMS_AT_ONCE: usize = 32;
/// How many groups deep a `match` is looked for: in an `impl`, a function and a call.
const MAX_DEPTH: usize = 4;
/// The pattern of an arm that marks a place in the text. No other name has two underscores.
const MARK: &str = "__arms";

pub fn format(items: impl IntoIterator<Item = TokenStream>) -> String {
    Vec::from_iter(items.into_iter().map(format_item)).join("\n")
}

fn format_item(item: TokenStream) -> String {
    let mut arms = Vec::new();
    let frame = take_arms(item, MAX_DEPTH, &mut arms);
    if arms.is_empty() {
        return unparse(frame);
    }
    let (mut text, mut end) = (String::new(), String::new());
    for (position, some) in arms.into_iter().enumerate() {
        let whole = unparse(with_arms(frame.clone(), &some));
        let lines: Vec<_> = whole.split_inclusive('\n').collect();
        let is_mark = |line: &&str| line.trim_start().starts_with(MARK);
        let [start, middle, rest] = Vec::from_iter(lines.split(is_mark))[..] else {
            unreachable!("two marks enclose the arms");
        };
        if position == 0 {
            (text, end) = (start.concat(), rest.concat());
        }
        text.extend(middle.iter().copied());
    }
    text + &end
}

fn unparse(item: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(item).expect("the generator writes valid Rust"))
}

/// Moves the arms of the first long `match` to `arms`, in batches, and leaves a mark.
fn take_arms(code: TokenStream, depth: usize, arms: &mut Vec<TokenStream>) -> TokenStream {
    let tokens: Vec<_> = code.into_iter().collect();
    let ends_arm = |at: &usize| {
        matches!(&tokens[..=*at], [.., TokenTree::Punct(first), TokenTree::Punct(second), TokenTree::Group(body)]
            if [first.as_char(), second.as_char()] == ['=', '>'] && body.delimiter() == Delimiter::Brace)
            && !matches!(tokens.get(at + 1), Some(TokenTree::Punct(_)))
    };
    let ends: Vec<_> = (0..tokens.len()).filter(ends_arm).collect();
    let mut tokens = tokens.into_iter();
    if ends.len() > ARMS_AT_ONCE {
        let mut taken = 0;
        for &end in ends.iter().skip(ARMS_AT_ONCE - 1).step_by(ARMS_AT_ONCE) {
            arms.push(tokens.by_ref().take(end + 1 - taken).collect());
            taken = end + 1;
        }
        // A mark follows the last arm, which may lack its comma.
        let is_open = tokens
            .as_slice()
            .last()
            .is_some_and(|it| !matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
        let (rest, comma) = (tokens, is_open.then(|| quote!(,)));
        arms.push(quote!(#(#rest)* #comma));
        return quote!(__arms);
    }
    let inner = tokens.map(|token| match token {
        TokenTree::Group(group) if depth > 0 && arms.is_empty() => {
            map_group(group, |code| take_arms(code, depth - 1, arms))
        }
        other => other,
    });
    inner.collect()
}

fn with_arms(frame: TokenStream, arms: &TokenStream) -> TokenStream {
    let tokens = frame.into_iter().map(|token| match token {
        TokenTree::Ident(name) if name == MARK => quote!(#name => {} #arms #name => {}),
        TokenTree::Group(group) => map_group(group, |code| with_arms(code, arms)).into(),
        other => other.into(),
    });
    tokens.collect()
}

fn map_group(group: Group, change: impl FnOnce(TokenStream) -> TokenStream) -> TokenTree {
    let (delimiter, code) = (group.delimiter(), group.stream());
    // Tokens that nothing else holds are moved rather than copied.
    drop(group);
    Group::new(delimiter, change(code)).into()
}
