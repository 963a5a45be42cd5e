//! What line starts and indentation say of a file with errors. They mean nothing in the language,
//! but they are the best evidence of what the author meant.

use std::ops::Range;

use super::Token;
use super::TokenKind::{self, *};

/// A declaration whose braces do not pair up.
pub struct BraceFault {
    /// The tokens from its keyword up to the next declaration's.
    pub region: Range<usize>,
    /// The brace that most likely lacks its partner.
    pub culprit: usize,
    /// The first token that no longer belongs to the declaration.
    pub end: usize,
}

/// The width of the gap before a token, if it is the first on its line.
pub fn indentation(text: &str, tokens: &[Token], index: usize) -> Option<usize> {
    let gap_start = index.checked_sub(1).map_or(0, |before| tokens[before].end);
    let gap = text.get(gap_start as usize..tokens.get(index)?.start as usize)?;
    match gap.rfind(['\n', '\r']) {
        Some(line_end) => Some(gap.len() - line_end - 1),
        None => (index == 0).then_some(gap.len()),
    }
}

/// Whether a statement, member, case or item can start with this.
pub fn can_start(kind: TokenKind) -> bool {
    kind == At || (kind.is_word() && !matches!(kind, Else | In))
}

/// In source order. No brace is paired across the start of a declaration, so one that is missing
/// does not cancel a surplus one further down.
pub fn brace_faults(text: &str, tokens: &[Token]) -> Vec<BraceFault> {
    let mut starts = vec![0];
    let mut line_start = Skipped;
    for (index, pair) in tokens.windows(2).enumerate() {
        let starts_line = indentation(text, tokens, index).is_some();
        line_start = if starts_line { pair[0].kind } else { line_start };
        if is_declaring(pair[0].kind)
            && matches!(pair[1].kind, Ident | String)
            && indentation(text, tokens, index + 1).is_none()
            && (starts_line || line_start == At || tokens[index - 1].kind == CloseBrace)
        {
            starts.push(index);
        }
    }
    starts.push(tokens.len());
    starts.windows(2).filter_map(|pair| brace_fault(text, tokens, pair[0]..pair[1])).collect()
}

fn is_declaring(kind: TokenKind) -> bool {
    matches!(
        kind,
        Alias
            | Bitfield
            | Callback
            | Class
            | Cmd
            | Define
            | Enum
            | Extend
            | Extern
            | Import
            | Label
            | Macro
            | Sub
            | Type
            | Union
    )
}

struct Opener {
    index: usize,
    /// The first token of its line.
    line: usize,
    /// The indentation of its statement.
    margin: usize,
}

fn brace_fault(text: &str, tokens: &[Token], region: Range<usize>) -> Option<BraceFault> {
    let mut open: Vec<Opener> = Vec::new();
    let (mut line, mut margin, mut parentheses) = (region.start, 0, 0usize);
    let (mut outer_margin, mut last_brace, mut has_surplus) = (None, 0, false);
    // The first `{` that is closed too far left, and the first `}` that is out of its place.
    let (mut unclosed, mut unopened) = (None, None);
    for index in region.clone() {
        let (kind, own) = (tokens[index].kind, indentation(text, tokens, index));
        if let Some(own) = own {
            line = index;
            let continues = parentheses > 0
                || (index > 0 && matches!(tokens[index - 1].kind, Comma | AndAnd | OrOr));
            if kind == CloseBrace || (can_start(kind) && !continues) {
                margin = own;
            }
        }
        match kind {
            OpenParen => parentheses += 1,
            CloseParen => parentheses = parentheses.saturating_sub(1),
            OpenBrace => {
                outer_margin.get_or_insert(margin);
                open.push(Opener { index, line, margin });
            }
            CloseBrace => match open.pop() {
                Some(opener) if opener.line == line || own == Some(opener.margin) => {}
                Some(opener) if own.is_some_and(|own| own < opener.margin) => {
                    unclosed.get_or_insert(opener.index);
                }
                opener => {
                    has_surplus |= opener.is_none();
                    unopened.get_or_insert(index);
                }
            },
            _ => {}
        }
        if matches!(kind, OpenBrace | CloseBrace) {
            (last_brace, parentheses) = (index, 0);
        }
    }
    let culprit = if has_surplus {
        unopened?
    } else {
        unclosed.or(open.last().map(|opener| opener.index)).filter(|_| !open.is_empty())?
    };

    // A global may follow, which only its indentation tells from the rest of an unclosed body.
    let is_level = |index: usize| {
        can_start(tokens[index].kind)
            && indentation(text, tokens, index)
                .is_some_and(|own| own <= outer_margin.unwrap_or(own))
    };
    let is_indented =
        open.first().is_none_or(|first| first.index + 1 < region.end && !is_level(first.index + 1));
    let end = (last_brace + 1..region.end).find(|&index| is_indented && is_level(index));
    Some(BraceFault { culprit, end: end.unwrap_or(region.end), region })
}
