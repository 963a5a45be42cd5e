//! Copies tokens and comments to the page, with the white space that the layout asks for.

use super::page::{Column, Page, Table};
use crate::source::Span;
use crate::syntax::{Comment, Lexed, Token, TokenKind};

/// How far the contents of brackets are indented.
pub const INDENT: usize = 2;

/// How far the rest of a broken line is indented, so that it does not look like a body.
pub const HANG: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Break {
    #[default]
    AsWritten,
    Always,
    /// Unless a comment is in the way.
    Never,
}

/// What goes in front of the next token.
#[derive(Default)]
struct Gap {
    has_space: bool,
    line_break: Break,
    /// Where the token goes if it starts a line. By default it hangs.
    indent: Option<usize>,
    /// Where comments go that start a line. By default, where the token would.
    comment_indent: Option<usize>,
    row: Option<Table>,
    column: Option<(Table, Column)>,
}

pub struct Printer<'a> {
    text: &'a str,
    tokens: &'a [Token],
    comments: &'a [Comment],
    /// For each opening bracket, the position of its closing one.
    closers: Vec<u32>,
    next: usize,
    gap: Gap,
    pub page: Page,
    /// The indentation of a line that continues the current construct.
    pub hang: usize,
}

impl<'a> Printer<'a> {
    pub fn new(text: &'a str, lexed: &'a Lexed) -> Self {
        let (mut closers, mut open) = (vec![0; lexed.tokens.len()], Vec::new());
        for (position, token) in lexed.tokens.iter().enumerate() {
            if token.kind.is_opener() {
                open.push(position);
            } else if let Some(opener) = open.pop_if(|_| token.kind.is_closer()) {
                closers[opener] = position as u32;
            }
        }
        let (tokens, comments, page) = (&lexed.tokens[..], lexed.comments.all(), Page::like(text));
        Self { text, tokens, comments, closers, next: 0, gap: Gap::default(), page, hang: 0 }
    }

    pub fn finish(mut self) -> String {
        self.comments_until(self.text.len(), &Gap { indent: Some(0), ..Gap::default() });
        self.page.finish()
    }

    pub fn sees(&self, kind: TokenKind) -> bool {
        self.tokens.get(self.next).is_some_and(|token| token.kind == kind)
    }

    pub fn follows(&self, kind: TokenKind) -> bool {
        self.tokens[..self.next].last().is_some_and(|token| token.kind == kind)
    }

    /// Whether the author broke the line in front of `span`.
    pub fn starts_line(&self, span: Span) -> bool {
        self.is_broken_before(self.tokens.partition_point(|token| token.start < span.start))
    }

    pub fn next_starts_line(&self) -> bool {
        self.is_broken_before(self.next)
    }

    /// Whether the bracket that comes next is closed at the start of a line.
    pub fn closer_starts_line(&self) -> bool {
        self.is_broken_before(self.closers[self.next] as usize)
    }

    pub fn spans_lines(&self, span: Span) -> bool {
        has_line_break(&self.text[span.range()])
    }

    fn is_broken_before(&self, position: usize) -> bool {
        let start = self.tokens[..position].last().map_or(0, |token| token.end);
        has_line_break(&self.text[start as usize..self.tokens[position].start as usize])
    }

    pub fn space(&mut self) -> &mut Self {
        self.gap.has_space = true;
        self
    }

    pub fn line_break(&mut self, line_break: Break) -> &mut Self {
        self.gap.line_break = line_break;
        self
    }

    /// Pulls the next token up to the line before.
    pub fn joined(&mut self) -> &mut Self {
        self.line_break(Break::Never)
    }

    /// Says where the next token goes if it starts a line.
    pub fn at(&mut self, indent: usize) -> &mut Self {
        self.gap.indent = Some(indent);
        self
    }

    /// Makes the line a row of `table`, if the next token starts it.
    pub fn row(&mut self, table: Option<Table>) -> &mut Self {
        self.gap.row = table;
        self
    }

    pub fn column(&mut self, table: Option<Table>, column: Column) -> &mut Self {
        self.gap.column = table.map(|table| (table, column));
        self.space()
    }

    pub fn comma(&mut self) {
        if self.sees(TokenKind::Comma) {
            self.joined().token();
        }
    }

    /// Writes a closing bracket. Comments in front of it belong with the contents.
    pub fn close(&mut self, outer: usize, inner: usize) {
        self.gap.comment_indent = Some(inner);
        self.at(outer).token();
    }

    /// Writes the next token, after the comments in front of it.
    pub fn token(&mut self) -> &mut Self {
        let (gap, token) = (std::mem::take(&mut self.gap), self.tokens[self.next]);
        let comments = self.comments.len();
        let breaks = self.comments_until(token.start as usize, &gap);
        let has_comments = comments != self.comments.len();
        let starts_line = match gap.line_break {
            Break::AsWritten => breaks > 0,
            Break::Always => true,
            Break::Never => breaks > 0 && has_comments,
        };
        if starts_line {
            let is_edge = token.kind.is_closer() || (self.follows_opener() && !has_comments);
            self.page.break_line(gap.indent.unwrap_or(self.hang), breaks > 1 && !is_edge);
            gap.row.into_iter().for_each(|table| self.page.join(table));
        } else {
            let hugs_comment = token.kind.is_closer() || token.kind == TokenKind::Comma;
            if gap.has_space || (has_comments && !hugs_comment) {
                self.page.push(" ");
            }
            gap.column.into_iter().for_each(|(table, column)| self.page.align(table, column));
        }
        let text = &self.text[token.start as usize..token.end as usize];
        match token.kind {
            TokenKind::String => self.page.push_lines(text),
            _ => self.page.push(text),
        }
        self.next += 1;
        self
    }

    /// Writes the comments in front of `end`, and counts the line breaks after the last.
    fn comments_until(&mut self, end: usize, gap: &Gap) -> usize {
        let mut from = self.tokens[..self.next].last().map_or(0, |token| token.end as usize);
        let mut is_first = true;
        while let [comment, rest @ ..] = self.comments
            && (comment.span.start as usize) < end
        {
            let span = comment.span.range();
            let breaks = line_breaks(&self.text[from..span.start]);
            let follows_opener = is_first && self.follows_opener();
            let text = &self.text[span.clone()];
            if breaks > 0 || self.page.is_empty() {
                let indent = gap.comment_indent.or(gap.indent).unwrap_or(self.hang);
                self.page.break_line(indent, breaks > 1 && !follows_opener);
            } else if text.starts_with("//") {
                self.page.push(" ");
                self.page.align_comment();
            } else if !follows_opener || self.follows(TokenKind::OpenBrace) {
                self.page.push(" ");
            }
            self.page.push_lines(text.trim_end_matches([' ', '\t']));
            (self.comments, from, is_first) = (rest, span.end, false);
        }
        line_breaks(&self.text[from..end])
    }

    fn follows_opener(&self) -> bool {
        self.tokens[..self.next].last().is_some_and(|token| token.kind.is_opener())
    }
}

fn has_line_break(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'\n' | b'\r'))
}

fn line_breaks(space: &str) -> usize {
    let mut previous = 0;
    let starts_break = |&byte: &u8| {
        let follows_return = std::mem::replace(&mut previous, byte) == b'\r';
        byte == b'\r' || (byte == b'\n' && !follows_return)
    };
    space.bytes().filter(starts_break).count()
}
