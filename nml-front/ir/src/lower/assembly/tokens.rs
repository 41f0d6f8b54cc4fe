//! The tokens of a pattern.

use crate::EnumId;

/// A part of a pattern, as the runtime's `grammar::Token` describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Token {
    Text(String),
    Number,
    Digits(u32),
    Target,
    Label,
    Name(EnumId),
    /// The position of a parser.
    Operand(usize),
    Keywords(Vec<String>),
}

pub fn push_text(tokens: &mut Vec<Token>, text: &str) {
    match tokens.last_mut() {
        _ if text.is_empty() => {}
        Some(Token::Text(last)) => last.push_str(text),
        _ => tokens.push(Token::Text(text.into())),
    }
}

/// Takes `0x` or the like off the end, if a word starts with it. An expression then has it.
pub fn strip_prefix(tokens: &mut Vec<Token>, prefix: &str) -> bool {
    let Some(Token::Text(text)) = tokens.last_mut() else {
        return false;
    };
    let Some(rest) = text
        .strip_suffix(prefix)
        .filter(|rest| !rest.ends_with(is_word))
    else {
        return false;
    };
    text.truncate(rest.len());
    tokens.pop_if(|last| *last == Token::Text(String::new()));
    true
}

/// Whether the tokens end with `word =`.
pub fn awaits_keyword_value(tokens: &[Token]) -> bool {
    matches!(tokens.last(), Some(Token::Text(text)) if split_keyword(text).is_some())
}

/// Makes one token of a list of operands that starts `word = number, word = number`.
pub fn gather_keywords(tokens: &mut Vec<Token>) {
    let item = |at: usize| match tokens.get(at..)? {
        [Token::Text(text), Token::Number, ..] => split_keyword(text),
        _ => None,
    };
    let Some((first, (before, word))) = (0..tokens.len()).find_map(|at| Some((at, item(at)?)))
    else {
        return;
    };
    let starts_list = match before {
        "" => first == 0,
        _ => before.ends_with(' ') && !before.trim_end().ends_with(','),
    };
    if !starts_list {
        return;
    }
    let later = (first + 2..)
        .step_by(2)
        .map_while(|at| item(at).filter(|it| it.0.trim() == ","));
    let words = Vec::from_iter(
        [word]
            .into_iter()
            .chain(later.map(|it| it.1))
            .map(String::from),
    );
    let (end, mut gathered) = (first + 2 * words.len(), Vec::new());
    push_text(&mut gathered, before);
    gathered.push(Token::Keywords(words));
    tokens.splice(first..end, gathered);
}

/// What comes before `word =` at the end of a text, and the word.
fn split_keyword(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_end().strip_suffix('=')?.trim_end();
    let (before, word) = text.split_at(text.trim_end_matches(is_word).len());
    (!word.is_empty()).then_some((before, word))
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.')
}
