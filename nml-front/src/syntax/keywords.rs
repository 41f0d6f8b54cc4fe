//! Finds the words that are reserved only in context, and where each declaration starts.

use super::lexer::{Lexeme, Token, token_at};

/// Turns a name into a keyword where it starts a declaration or a part of a statement.
pub fn mark_keywords(lexemes: &mut [Lexeme]) {
    use Token::*;
    let mut previous = Semicolon;
    let mut in_loop_header = false;
    // How many braces are open, while in a layout.
    let mut layout_braces = None;
    for position in 0..lexemes.len() {
        let next = token_at(lexemes, position + 1);
        let lexeme = &mut lexemes[position];
        let starts_statement = matches!(previous, Semicolon | OpenBrace | Then | Else | Do);
        if lexeme.token == Name && (starts_statement || may_end_operand(previous)) {
            lexeme.token = match (&*lexeme.text, next) {
                ("cold", Some(Function)) => Cold,
                ("config", Some(Name)) => Config,
                ("context", Some(Reg | Mem | Var | Shared)) => Context,
                ("exception", Some(Name)) => Exception,
                ("on", Some(Name)) => On,
                ("layout", Some(Name)) => Layout,
                ("field", Some(Name)) if layout_braces.is_some() && starts_statement => Field,
                ("padding", _) if layout_braces.is_some() && starts_statement => Padding,
                ("boundary", _) if layout_braces.is_some() && starts_statement => Boundary,
                ("times", _) if layout_braces.is_some() && !starts_statement => Times,
                ("spare", _) if layout_braces.is_some() && !starts_statement => Spare,
                ("defer", Some(Name)) if starts_statement => Defer,
                ("raise", Some(Name)) if starts_statement => Raise,
                ("for", Some(Name)) if starts_statement => For,
                ("in", _) if in_loop_header => In,
                ("do", _) if in_loop_header => Do,
                ("endfor", Some(Semicolon | CloseBrace)) if starts_statement => Endfor,
                _ => Name,
            };
        }
        previous = lexeme.token;
        match previous {
            For => in_loop_header = true,
            Do | Semicolon => in_loop_header = false,
            Layout => layout_braces = Some(0),
            OpenBrace => layout_braces = layout_braces.map(|open| open + 1),
            CloseBrace => layout_braces = layout_braces.filter(|&open| open > 1).map(|n| n - 1),
            _ => {}
        }
    }
}

/// Slices are not yet marked, so any `>` may end one.
fn may_end_operand(token: Token) -> bool {
    use Token::*;
    matches!(
        token,
        Name | Number | String | CloseParen | CloseBracket | CloseBrace | Greater | Endif
    )
}

/// The position of the first token of each declaration.
///
/// Declarations are parsed one by one, so a syntax error spoils only the one that it is in.
pub fn declaration_starts(lexemes: &[Lexeme]) -> Vec<usize> {
    use Token::*;
    let is_modifier = |token| {
        matches!(
            token,
            Shared | Pseudo | Alias | Internal | Label | Context | Cold
        )
    };
    let mut starts = Vec::new();
    let mut braces = 0_usize;
    for (position, lexeme) in lexemes.iter().enumerate() {
        let is_head = match lexeme.token {
            Let | Var => braces == 0,
            Type | Struct | Enum | Config | Reg | Mem | Mode | Op | Function | Exception | On
            | Layout => true,
            token => is_modifier(token),
        };
        // A keyword that is misused as a name has no name after it.
        let has_name = lexemes.get(position + 1).is_some_and(|next| {
            next.is_word() && !matches!(next.token, Then | Elif | Else | Endif)
        });
        if position == 0 || (is_head && has_name && !is_modifier(lexemes[position - 1].token)) {
            starts.push(position);
            braces = 0;
        }
        match lexeme.token {
            OpenBrace => braces += 1,
            CloseBrace => braces = braces.saturating_sub(1),
            _ => {}
        }
    }
    starts
}

/// Marks the `(` of an enumeration's type, if the type has one: then another `(` follows its `)`.
pub fn mark_enum_width(declaration: &mut [Lexeme]) {
    const FIRST_PARENTHESIS: usize = 4;
    if token_at(declaration, 0) != Some(Token::Enum) {
        return;
    }
    let mut depth = 0;
    for position in FIRST_PARENTHESIS..declaration.len() {
        match declaration[position].token {
            Token::OpenParen => depth += 1,
            _ if depth == 0 => return,
            Token::CloseParen => depth -= 1,
            _ => {}
        }
        if depth == 0 && token_at(declaration, position + 1) == Some(Token::OpenParen) {
            declaration[FIRST_PARENTHESIS].token = Token::OpenWidth;
        }
    }
}

/// Marks each `|` that stands directly in the `syntax` of a rule.
pub fn mark_spellings(declaration: &mut [Lexeme]) {
    use Token::*;
    let (mut depth, mut in_syntax) = (0_usize, false);
    // The declaration's own name may be `syntax` too.
    for position in 3..declaration.len() {
        match declaration[position].token {
            OpenParen | OpenBracket | OpenBrace | If => depth += 1,
            CloseParen | CloseBracket | CloseBrace | Endif => depth = depth.saturating_sub(1),
            Assign if depth == 0 => in_syntax = &*declaration[position - 1].text == "syntax",
            Or if depth == 0 && in_syntax => declaration[position].token = NextSpelling,
            _ => {}
        }
    }
}
