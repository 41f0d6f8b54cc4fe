//! Tells a slice `a<7..0>` from a comparison, which one token of lookahead cannot.
//!
//! `<` opens a slice if it follows something sliceable and a `>` closes it at the same depth, with
//! no comparison, logical operator or terminator between them and no operand after. The lexer gives
//! each `>` alone; those that close nothing are joined into `>>`, `>>>` and `>=` afterwards.

use super::lexer::{Lexeme, Token, token_at};

/// Something that is open at the current token.
enum Open {
    Bracket,
    Angle { position: usize, has_range: bool },
}

/// Marks the ends of every slice, and joins the operators that start with `>`.
pub fn mark_slices(mut lexemes: Vec<Lexeme>) -> Vec<Lexeme> {
    use Token::*;
    let mut open = Vec::new();
    let mut position = 0;
    while let Some(token) = token_at(&lexemes, position) {
        let previous = position.checked_sub(1).map(|before| lexemes[before].token);
        match token {
            Less if matches!(
                previous,
                Some(Name | CloseParen | CloseBracket | CloseSlice)
            ) =>
            {
                open.push(Open::Angle {
                    position,
                    has_range: false,
                });
            }
            Greater => {
                position += close_slices(&mut lexemes, position, &mut open);
                continue;
            }
            Range => {
                if let Some(Open::Angle { has_range, .. }) = open.last_mut() {
                    *has_range = true;
                }
            }
            OpenParen | OpenBracket | OpenBrace => open.push(Open::Bracket),
            CloseParen | CloseBracket | CloseBrace => {
                abandon_angles(&mut open);
                open.pop();
            }
            Name | Number | Dot | Concat | Or | Xor | And | ShiftLeft | RotateLeft | Plus
            | Minus | Star | Slash | Percent | Power | Tilde => {}
            _ => abandon_angles(&mut open),
        }
        position += 1;
    }
    lexemes.dedup_by(|next, first| join(first, next));
    lexemes
}

/// Leaves the innermost run of `<` as comparisons.
fn abandon_angles(open: &mut Vec<Open>) {
    while open
        .pop_if(|last| matches!(last, Open::Angle { .. }))
        .is_some()
    {}
}

/// Closes what the run of `>` at `start` can close, and gives the length of the run.
fn close_slices(lexemes: &mut [Lexeme], start: usize, open: &mut Vec<Open>) -> usize {
    let continues = |lexeme: &&Lexeme| lexeme.token == Token::Greater && lexeme.is_attached;
    let run = 1 + lexemes[start + 1..].iter().take_while(continues).count();
    let after = &lexemes[start + run..];
    let angles = open.iter().rev().take(run);
    let angles = angles
        .take_while(|open| matches!(open, Open::Angle { .. }))
        .count();
    let has_range = matches!(
        open.last(),
        Some(Open::Angle {
            has_range: true,
            ..
        })
    );
    let before_assign = after
        .first()
        .is_some_and(|next| next.token == Token::Assign && next.is_attached);

    let closed = if before_assign || (run == angles && !starts_operand(after)) {
        angles
    } else {
        // A range must be closed: here, unless this is the shift of `a<7..k >> 1>`.
        let closes_later =
            !lexemes[start].is_attached || token_at(after, 1) == Some(Token::Greater);
        usize::from(has_range && (run == 1 || !closes_later))
    };
    for close in start..start + closed {
        if let Some(Open::Angle { position, .. }) = open.pop() {
            lexemes[position].token = Token::OpenSlice;
            lexemes[close].token = Token::CloseSlice;
        }
    }
    if run - closed == 1 {
        abandon_angles(open);
    }
    run
}

/// Whether an operand comes first, as opposed to an operator, an attribute or a declaration.
fn starts_operand(lexemes: &[Lexeme]) -> bool {
    use Token::*;
    match [0, 1, 2, 3, 4].map(|position| token_at(lexemes, position)) {
        [Some(Name), Some(Assign), ..] => false,
        [
            Some(Name),
            Some(OpenParen),
            _,
            Some(CloseParen),
            Some(Assign),
        ] => false,
        [first, ..] => matches!(
            first,
            Some(Name | Number | String | OpenParen | Tilde | Bang)
        ),
    }
}

/// Makes `next` a part of `first`, if together they are one operator.
fn join(first: &mut Lexeme, next: &Lexeme) -> bool {
    first.token = match (first.token, next.token) {
        _ if !next.is_attached => return false,
        (Token::Greater, Token::Greater) => Token::ShiftRight,
        (Token::ShiftRight, Token::Greater) => Token::RotateRight,
        (Token::Greater, Token::Assign) => Token::GreaterOrEqual,
        _ => return false,
    };
    first.text = format!("{}{}", first.text, next.text).into();
    first.span = super::ast::join(first.span, next.span);
    true
}
