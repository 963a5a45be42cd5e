//! Recovery from syntax errors.
//!
//! The statement, member or item around an error is replaced with one `Damaged` token, which the
//! grammar accepts in all those places, and the item is parsed again. Line starts and indentation
//! mean nothing in the language, but here they are the best evidence of what the author meant.

use super::ast::File;
use super::expected::{Expected, describe_token, own_construct};
use super::{Token, TokenKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};

/// How often one item is repaired before the rest of it is skipped. This keeps parsing linear.
const MAX_REPAIRS_PER_ITEM: u32 = 64;

pub struct Recovery<'a> {
    file: FileId,
    text: &'a str,
    /// The first token of the item under repair, and how often it has been.
    repairs: (usize, u32),
    /// For each `{`, the position of its `}`. Made at the first error.
    closers: Vec<Option<u32>>,
}

impl<'a> Recovery<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        Self { file, text, repairs: (0, 0), closers: Vec::new() }
    }

    /// Marks tokens as damaged for an error at token `at`, in the item that starts at token `item`.
    /// Returns the error, unless it is one that was already reported.
    pub fn repair(
        &mut self,
        tokens: &mut [Token],
        item: usize,
        at: usize,
        expected: &[String],
    ) -> Option<Diagnostic> {
        if self.closers.is_empty() {
            self.closers = self.match_braces(tokens);
        }
        self.repairs = (item, if self.repairs.0 == item { self.repairs.1 + 1 } else { 1 });
        let found = tokens.get(at).map(|token| token.kind);
        let is_reported = matches!(found, Some(TokenKind::Invalid | TokenKind::Damaged));
        let open = open_brackets(tokens, item, at);

        if let Some(next_item) = self.item_after_unclosed_brace(tokens, item, &open, at) {
            let ends_in_damage = tokens
                .last()
                .is_some_and(|last| matches!(last.kind, TokenKind::Damaged | TokenKind::Skipped));
            let error = self.unclosed_brace(tokens, open[0], next_item);
            damage(tokens, item, next_item);
            return (!ends_in_damage || next_item < tokens.len()).then_some(error);
        }
        let error =
            (!is_reported).then(|| self.unexpected(tokens, item, at, &open, Expected(expected)));

        // A `Damaged` token that does not fit means that the last repair started too late.
        let latest = if found.is_none_or(|kind| kind == TokenKind::Damaged) {
            at.saturating_sub(1)
        } else {
            at
        };
        let gives_up = self.repairs.1 > MAX_REPAIRS_PER_ITEM || found.is_none();
        let mut start =
            if gives_up { item } else { self.start_of_run(tokens, item, latest.max(item)) };
        let is_in_braces = open
            .iter()
            .any(|&opener| opener < start && tokens[opener].kind == TokenKind::OpenBrace);
        // Taking in the token at fault makes sure that parsing gets further.
        let least_end = if gives_up { at + 1 } else { at };
        let mut end = self.end_of_run(tokens, start, least_end, is_in_braces);
        if !gives_up && let Some(header) = header_around(tokens, start, at, end) {
            (start, end) = header;
        }
        damage(tokens, start, end);
        error
    }

    /// The start of the innermost statement, member or item that could hold token `at`.
    fn start_of_run(&self, tokens: &[Token], item: usize, at: usize) -> usize {
        let mut start = item;
        // For each open bracket, the start outside it.
        let mut outer: Vec<(TokenKind, usize)> = Vec::new();
        let mut before = TokenKind::Skipped;
        for (index, token) in visible(tokens, item, at + 1) {
            let in_parentheses =
                outer.last().is_some_and(|(kind, _)| *kind != TokenKind::OpenBrace);
            let follows_brace = matches!(before, TokenKind::OpenBrace | TokenKind::CloseBrace);
            let begins = follows_brace || self.indentation(tokens, index).is_some();
            let is_stray = index == at && (outer.is_empty() || token.kind != TokenKind::CloseBrace);
            if begins && !in_parentheses && (can_start(token.kind) || is_stray) {
                start = index;
            }
            if token.kind.is_opener() && index < at {
                outer.push((token.kind, start));
            } else if index < at
                && outer.last().is_some_and(|(opener, _)| closes(token.kind, *opener))
            {
                start = outer.pop().map_or(start, |(_, start)| start);
            }
            before = token.kind;
        }
        start
    }

    /// The first token from `at` on that plausibly starts what follows the run at `start`.
    fn end_of_run(&self, tokens: &[Token], start: usize, at: usize, is_in_braces: bool) -> usize {
        let margin = self.indentation(tokens, start);
        let mut depth = 0usize;
        let mut before = TokenKind::Skipped;
        for (index, token) in visible(tokens, start, tokens.len()) {
            if index >= at && index > start {
                let indentation = self.indentation(tokens, index);
                let is_level =
                    indentation.is_some_and(|own| margin.is_none_or(|margin| own <= margin));
                let ends = match token.kind {
                    TokenKind::CloseBrace => depth == 0 && is_in_braces,
                    kind => {
                        depth == 0
                            && can_start(kind)
                            && (is_level || before == TokenKind::CloseBrace)
                    }
                };
                if ends {
                    return index;
                }
            }
            match token.kind {
                TokenKind::OpenBrace if self.closers[index].is_some() => depth += 1,
                TokenKind::CloseBrace => depth = depth.saturating_sub(1),
                _ => {}
            }
            before = token.kind;
        }
        tokens.len()
    }

    /// If the item's first `{` has no `}` and the error lies past the item's lines, where they end.
    fn item_after_unclosed_brace(
        &self,
        tokens: &[Token],
        item: usize,
        open: &[usize],
        at: usize,
    ) -> Option<usize> {
        let &first = open.first()?;
        if tokens[first].kind != TokenKind::OpenBrace || self.closers[first].is_some() {
            return None;
        }
        let margin = self.indentation(tokens, item).unwrap_or(0);
        let next = visible(tokens, first + 1, at + 1).find(|&(index, token)| {
            can_start(token.kind)
                && self.indentation(tokens, index).is_some_and(|own| own <= margin)
        });
        next.map(|(index, _)| index).or((at == tokens.len()).then_some(at))
    }

    /// Blames the first `{` whose `}` is further left than the line that opened it.
    fn unclosed_brace(&self, tokens: &[Token], outermost: usize, next_item: usize) -> Diagnostic {
        let mut margin = 0;
        let mut culprit = outermost;
        for (index, _) in visible(tokens, outermost + 1, next_item) {
            margin = self.indentation(tokens, index).unwrap_or(margin);
            let closer =
                self.closers[index].and_then(|closer| self.indentation(tokens, closer as usize));
            if closer.is_some_and(|own| own < margin) {
                culprit = index;
            }
        }
        let error = Diagnostic::error(
            Code::UNCLOSED,
            self.span(tokens[culprit]),
            "this `{` is never closed",
        );
        match tokens.get(next_item) {
            Some(&next) => error
                .primary("it has no `}`")
                .label(self.span(next), "the next declaration starts here"),
            None => error.primary("the file ends before its `}`"),
        }
    }

    fn unexpected(
        &self,
        tokens: &[Token],
        item: usize,
        at: usize,
        open: &[usize],
        expected: Expected<'_>,
    ) -> Diagnostic {
        let wanted = expected.describe();
        let before = visible(tokens, item, at).next_back().map(|(_, token)| token);
        let mut error = match tokens.get(at) {
            Some(&token) => {
                let found = describe_token(token.kind, &self.text[self.span(token).range()]);
                let after =
                    tokens.get(at + 1).filter(|next| next.start == token.end).map(|next| next.kind);
                let first = tokens[self.start_of_run(tokens, item, at)];
                let first_word = &self.text[self.span(first).range()];
                Diagnostic::error(
                    Code::SYNTAX,
                    self.span(token),
                    format!("expected {wanted}, found {found}"),
                )
                .primary(format!("expected {wanted}"))
                .maybe_help(expected.help(before.map(|token| token.kind), token.kind, after))
                .maybe_help(own_construct(first_word))
            }
            None => {
                let span = before.map_or(Span::new(self.file, 0, 0), |token| self.span(token));
                Diagnostic::error(
                    Code::SYNTAX,
                    span,
                    format!("expected {wanted}, found the end of the file"),
                )
                .primary(format!("expected {wanted} after this"))
            }
        };
        let starts_line = at == tokens.len() || self.indentation(tokens, at).is_some();
        if let Some(&opener) = open.last()
            && tokens[opener].kind != TokenKind::OpenBrace
            && (expected.has(")") || expected.has("]"))
            && (starts_line
                || matches!(tokens[at].kind, TokenKind::OpenBrace | TokenKind::CloseBrace))
        {
            error = error.label(self.span(tokens[opener]), "this is still open");
        }
        if let Some(last) = before.filter(|_| at < tokens.len() && starts_line)
            && error.labels.is_empty()
            && !expected.could_end_here()
        {
            error = error.label(self.span(last), "this is left unfinished");
        }
        error
    }

    /// No brace is matched across the start of a declaration, so one that is missing does not pair
    /// off with a surplus one further down.
    fn match_braces(&self, tokens: &[Token]) -> Vec<Option<u32>> {
        use TokenKind::*;
        let mut closers = vec![None; tokens.len()];
        let mut open = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            match token.kind {
                OpenBrace => open.push(index),
                CloseBrace => {
                    if let Some(opener) = open.pop() {
                        closers[opener] = Some(index as u32);
                    }
                }
                Bitfield | Class | Cmd | Enum | Extern | Macro | Sub
                    if tokens.get(index + 1).is_some_and(|next| next.kind == Ident)
                        && self.indentation(tokens, index) == Some(0) =>
                {
                    open.clear();
                }
                _ => {}
            }
        }
        closers
    }

    /// The width of the gap before a token, if it is the first on its line.
    fn indentation(&self, tokens: &[Token], index: usize) -> Option<usize> {
        let gap_start = index.checked_sub(1).map_or(0, |before| tokens[before].end);
        let gap = self.text.get(gap_start as usize..tokens.get(index)?.start as usize)?;
        match gap.rfind(['\n', '\r']) {
            Some(line_end) => Some(gap.len() - line_end - 1),
            None => (index == 0).then_some(gap.len()),
        }
    }

    fn span(&self, token: Token) -> Span {
        Span::new(self.file, token.start, token.end)
    }
}

/// Sorts a file's errors, and drops the stray characters that follow an error on its damaged line.
pub fn drop_echoes(errors: &mut Vec<Diagnostic>, file: &File<'_>) {
    errors.sort_by_key(|error| error.span);
    let mut previous: Option<Span> = None;
    errors.retain(|error| {
        let Some(earlier) = previous.replace(error.span) else { return true };
        let damage = file.damaged.get(file.damaged.partition_point(|run| run.end <= earlier.start));
        let both = earlier.merge(error.span);
        error.code != Code::STRAY_CHARACTER
            || damage.is_none_or(|run| !run.contains(both))
            || file.text[both.range()].contains(['\n', '\r'])
    });
}

/// If the error is between `if`, `while`, `switch` or `for ... in` and its `{`, just those tokens,
/// so that the block is still checked.
fn header_around(tokens: &[Token], start: usize, at: usize, end: usize) -> Option<(usize, usize)> {
    use TokenKind::*;
    if tokens.get(at)?.kind == Damaged {
        return None;
    }
    let is_brace = |token: Token| matches!(token.kind, OpenBrace | CloseBrace);
    let before = visible(tokens, start, at).rev().take_while(|&(_, token)| !is_brace(token));
    let is_keyword = |&(index, token): &(usize, Token)| match token.kind {
        If | While | Switch => index == 0 || !matches!(tokens[index - 1].kind, At | Dot),
        In => tokens[start].kind == For,
        _ => false,
    };
    let (keyword, _) = before.into_iter().find(is_keyword)?;
    let (brace, token) = visible(tokens, at, end).find(|&(_, token)| is_brace(token))?;
    let is_fresh = brace > keyword + 1 && tokens[keyword + 1].kind != Damaged;
    (token.kind == OpenBrace && is_fresh).then_some((keyword + 1, brace))
}

fn visible(
    tokens: &[Token],
    start: usize,
    end: usize,
) -> impl DoubleEndedIterator<Item = (usize, Token)> {
    let indexed = (start..end.min(tokens.len())).map(|index| (index, tokens[index]));
    indexed.filter(|(_, token)| token.kind != TokenKind::Skipped)
}

/// The brackets that are open at token `at`, outermost first.
fn open_brackets(tokens: &[Token], item: usize, at: usize) -> Vec<usize> {
    let mut open: Vec<usize> = Vec::new();
    for (index, token) in visible(tokens, item, at) {
        if token.kind.is_opener() {
            open.push(index);
        } else {
            open.pop_if(|opener| closes(token.kind, tokens[*opener].kind));
        }
    }
    open
}

fn closes(closer: TokenKind, opener: TokenKind) -> bool {
    use TokenKind::*;
    matches!(
        (opener, closer),
        (OpenBrace, CloseBrace) | (OpenBracket, CloseBracket) | (OpenParen, CloseParen)
    )
}

/// Whether a statement, member, case or item can start with this.
fn can_start(kind: TokenKind) -> bool {
    kind == TokenKind::At || (kind.is_word() && !matches!(kind, TokenKind::Else | TokenKind::In))
}

/// Replaces the tokens from `start` up to `end`, at least one, with one `Damaged` token.
fn damage(tokens: &mut [Token], start: usize, end: usize) {
    let end = end.max(start + 1).min(tokens.len());
    let damaged =
        Token { kind: TokenKind::Damaged, start: tokens[start].start, end: tokens[end - 1].end };
    tokens[start..end].iter_mut().for_each(|token| token.kind = TokenKind::Skipped);
    tokens[start] = damaged;
}
