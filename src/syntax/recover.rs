//! Recovery from syntax errors.
//!
//! The statement, member or item around an error is replaced with one `Damaged` token, which the
//! grammar accepts in all those places, and the item is parsed again. A declaration whose braces
//! do not pair up is replaced whole, since none of its scopes can be trusted.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::Range;

use super::ast::File;
use super::build::Builder;
use super::expected::{Expected, describe_token, own_construct};
use super::layout::{self, BraceFault, can_start};
use super::{Token, TokenKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};

/// How often one item is repaired before the rest of it is skipped. This keeps parsing linear.
const MAX_REPAIRS_PER_ITEM: u32 = 64;

/// How many items before an error, on its line, are taken to be misread parts of the same one.
const MAX_ITEMS_MISREAD: usize = 2;

pub struct Recovery<'a> {
    file: FileId,
    text: &'a str,
    /// The first token of the item under repair.
    item: usize,
    /// How often that item has been repaired.
    repairs: u32,
    /// Those that parsing has not reached. Found at the first error.
    brace_faults: Option<VecDeque<BraceFault>>,
}

impl<'a> Recovery<'a> {
    pub fn new(file: FileId, text: &'a str) -> Self {
        Self { file, text, item: 0, repairs: 0, brace_faults: None }
    }

    /// Marks tokens as damaged for an error at `offset`, and takes back the items that they made.
    /// Returns the error, unless it is one that was already reported.
    pub fn repair(
        &mut self,
        builder: &mut Builder<'_>,
        tokens: &mut [Token],
        offset: u32,
        expected: &[String],
    ) -> Option<Diagnostic> {
        let (item, at) = (index_of(tokens, builder.parsed_to()), index_of(tokens, offset));
        self.repairs = if self.item == item { self.repairs + 1 } else { 1 };
        self.item = item;
        let found = tokens.get(at).map(|token| token.kind);
        let is_reported = matches!(found, Some(TokenKind::Invalid | TokenKind::Damaged));
        let open = open_brackets(tokens, item, at);
        let error =
            (!is_reported).then(|| self.unexpected(tokens, item, at, &open, Expected(expected)));

        if let Some(fault) = self.brace_fault_at(tokens, at) {
            let error = self.blame_brace(tokens, &fault, at, error);
            while tokens[fault.culprit].kind == TokenKind::CloseBrace
                && index_of(tokens, builder.parsed_to()) > fault.region.start
                && builder.take_back_item()
            {}
            damage(tokens, index_of(tokens, builder.parsed_to()), fault.end);
            return error;
        }

        // A `Damaged` token that does not fit means that the last repair started too late.
        let latest = if found.is_none_or(|kind| kind == TokenKind::Damaged) {
            at.saturating_sub(1)
        } else {
            at
        };
        let gives_up = self.repairs > MAX_REPAIRS_PER_ITEM || found.is_none();
        let mut start =
            if gives_up { item } else { self.start_of_run(tokens, item, latest.max(item)) };
        if start == item {
            // Any two words make a global, so a misspelt keyword shifts the rest of its line.
            for _ in 0..MAX_ITEMS_MISREAD {
                if self.begins(tokens, start) || !builder.take_back_item() {
                    break;
                }
                start = index_of(tokens, builder.parsed_to());
            }
        }
        let is_in_braces = open
            .iter()
            .any(|&opener| opener < start && tokens[opener].kind == TokenKind::OpenBrace);
        // Taking in the token at fault makes sure that parsing gets further.
        let least_end = if gives_up { at + 1 } else { at };
        let mut end = self.end_of_run(tokens, start, least_end, is_in_braces);
        if !gives_up && let Some(header) = header_around(tokens, start, at, end) {
            Range { start, end } = header;
        }
        damage(tokens, start, end);
        error
    }

    /// The unpaired brace that can explain an error at token `at`.
    fn brace_fault_at(&mut self, tokens: &[Token], at: usize) -> Option<BraceFault> {
        let faults =
            self.brace_faults.get_or_insert_with(|| layout::brace_faults(self.text, tokens).into());
        while let Some(fault) = faults.pop_front_if(|fault| fault.region.start <= at) {
            let brace = tokens[fault.culprit].kind;
            // One `}` too many after a body leaves that body sound.
            let is_harmless = brace == TokenKind::CloseBrace
                && at == fault.culprit
                && at > 0
                && tokens[at - 1].kind == brace;
            if matches!(brace, TokenKind::OpenBrace | TokenKind::CloseBrace) && !is_harmless {
                return Some(fault);
            }
        }
        None
    }

    /// Past an unpaired brace, what the parser expects is beside the point.
    fn blame_brace(
        &self,
        tokens: &[Token],
        fault: &BraceFault,
        at: usize,
        error: Option<Diagnostic>,
    ) -> Option<Diagnostic> {
        let brace = tokens[fault.culprit];
        let (message, words) = match brace.kind {
            TokenKind::OpenBrace => ("this `{` is never closed", "it has no `}`"),
            _ => ("this `}` has no `{`", "its place does not match any open brace"),
        };
        match at.cmp(&fault.culprit) {
            Ordering::Less => return Some(error?.label(self.span(brace), message)),
            Ordering::Equal => return error,
            Ordering::Greater => {}
        }
        // The partner may lie in an unclosed string or comment, which is reported.
        if tokens[fault.region.clone()].iter().any(|token| token.kind == TokenKind::Invalid) {
            return None;
        }
        let error = Diagnostic::error(Code::UNCLOSED, self.span(brace), message).primary(words);
        Some(match tokens.get(fault.end).filter(|_| brace.kind == TokenKind::OpenBrace) {
            Some(&next) => error.label(self.span(next), "the next declaration starts here"),
            None => error,
        })
    }

    /// Whether a token is the first of its line, or follows a brace.
    fn begins(&self, tokens: &[Token], index: usize) -> bool {
        self.indentation(tokens, index).is_some()
            || matches!(tokens[index - 1].kind, TokenKind::OpenBrace | TokenKind::CloseBrace)
    }

    /// The start of the innermost statement, member or item that could hold token `at`.
    fn start_of_run(&self, tokens: &[Token], item: usize, at: usize) -> usize {
        let mut start = item;
        // For each open bracket, the start outside it.
        let mut outer: Vec<(TokenKind, usize)> = Vec::new();
        let mut in_labels = false;
        for (index, token) in visible(tokens, item, at + 1) {
            let in_parentheses =
                outer.last().is_some_and(|(kind, _)| *kind != TokenKind::OpenBrace);
            let begins = !in_labels && self.begins(tokens, index);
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
            in_labels = match token.kind {
                TokenKind::Case => true,
                TokenKind::Colon | TokenKind::OpenBrace | TokenKind::CloseBrace => false,
                _ => in_labels,
            };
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
                TokenKind::OpenBrace => depth += 1,
                TokenKind::CloseBrace => depth = depth.saturating_sub(1),
                _ => {}
            }
            before = token.kind;
        }
        tokens.len()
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

    fn indentation(&self, tokens: &[Token], index: usize) -> Option<usize> {
        layout::indentation(self.text, tokens, index)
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
fn header_around(tokens: &[Token], start: usize, at: usize, end: usize) -> Option<Range<usize>> {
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
    (token.kind == OpenBrace && is_fresh).then_some(keyword + 1..brace)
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

/// The first token that starts at `offset` or later.
pub fn index_of(tokens: &[Token], offset: u32) -> usize {
    tokens.partition_point(|token| token.start < offset)
}

/// Replaces the tokens from `start` up to `end`, at least one, with one `Damaged` token.
fn damage(tokens: &mut [Token], start: usize, end: usize) {
    let end = end.max(start + 1).min(tokens.len());
    let damaged =
        Token { kind: TokenKind::Damaged, start: tokens[start].start, end: tokens[end - 1].end };
    tokens[start..end].iter_mut().for_each(|token| token.kind = TokenKind::Skipped);
    tokens[start] = damaged;
}
