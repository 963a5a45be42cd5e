//! Comments, and which declaration a documentation comment belongs to.

use super::ast::Decl;
use super::{Token, TokenKind};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct Comment {
    pub span: Span,
    /// Whether it is `/// ...` or `/** ... */`.
    pub is_doc: bool,
}

/// Every comment of a file.
#[derive(Debug, Default)]
pub struct Comments {
    all: Vec<Comment>,
    /// Documentation after a token on the same line, by the end of that token.
    trailing: Vec<(u32, Span)>,
    /// All other documentation, by the start of the next token.
    leading: Vec<(u32, Span)>,
}

impl Comments {
    /// In source order.
    pub fn all(&self) -> &[Comment] {
        &self.all
    }

    /// A declaration's documentation: the comment that trails it, or else those that stand in
    /// front of it, between its annotations and before its name.
    pub fn docs(&self, text: &str, decl: &Decl<'_>) -> String {
        let mut found = between(&self.trailing, decl.span.end, decl.span.end);
        if found.is_empty() {
            found = between(&self.leading, decl.span.start, decl.name.span.start);
        }
        if found.is_empty() {
            return String::new();
        }
        let lines: Vec<_> =
            found.iter().flat_map(|(_, span)| doc_lines(&text[span.range()])).collect();
        lines.join("\n").trim_matches('\n').to_owned()
    }

    pub(super) fn push(&mut self, text: &str, span: Span, before: &[Token]) {
        let is_doc = match text[span.range()].as_bytes() {
            [b'/', b'/', b'/', b'/', ..] | [b'/', b'*', b'*', b'*' | b'/', ..] => false,
            [b'/', b'/', b'/', ..] | [b'/', b'*', b'*', ..] => true,
            _ => false,
        };
        self.all.push(Comment { span, is_doc });
        if !is_doc {
            return;
        }
        let ends_line = |token: &Token| {
            // From the right, so that a row of comments does not each look through the same gap.
            let mut gap = text[token.end as usize..span.start as usize].chars().rev();
            gap.all(|next| next.is_whitespace() && !matches!(next, '\n' | '\r'))
        };
        match before {
            [.., owner, comma] if comma.kind == TokenKind::Comma && ends_line(comma) => {
                self.trailing.push((owner.end, span));
            }
            [.., owner] if !owner.kind.is_opener() && ends_line(owner) => {
                self.trailing.push((owner.end, span));
            }
            _ => self.leading.push((before.len() as u32, span)),
        }
    }

    /// `push` knows only the index of the token after a comment. This turns that into its offset.
    pub(super) fn finish(&mut self, tokens: &[Token]) {
        for (next, _) in &mut self.leading {
            *next = tokens.get(*next as usize).map_or(u32::MAX, |token| token.start);
        }
    }
}

fn between(docs: &[(u32, Span)], first: u32, last: u32) -> &[(u32, Span)] {
    &docs[docs.partition_point(|doc| doc.0 < first)..docs.partition_point(|doc| doc.0 <= last)]
}

/// The text without its markers and the one space after them, so that indentation survives.
fn doc_lines(comment: &str) -> impl Iterator<Item = &str> {
    let is_block = comment.starts_with("/*");
    let body = if is_block { &comment[3..comment.len() - 2] } else { &comment[3..] };
    body.split("\r\n").flat_map(|part| part.split(['\r', '\n'])).map(move |mut line| {
        if is_block {
            line = line.trim_start();
            line = line
                .strip_prefix('*')
                .filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
                .unwrap_or(line);
        }
        line.strip_prefix(char::is_whitespace).unwrap_or(line).trim_end()
    })
}
