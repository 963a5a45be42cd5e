//! What each piece of a file is, for colouring it.

use super::{BUILT_IN, Names};
use crate::model::{Api, Target};
use crate::source::{FileId, Span};
use crate::syntax::{self, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Keyword,
    Comment,
    String,
    Number,
    Annotation,
    Name(Target),
}

/// The pieces of `file` that have a style, in order. Punctuation and unknown names have none.
pub fn highlight(api: &Api, names: &Names, file: FileId) -> Vec<(Span, Style)> {
    let lexed = syntax::lex(file, api.sources[file].text(), &mut Vec::new());
    let mut pieces: Vec<_> =
        lexed.comments.all().iter().map(|it| (it.span, Style::Comment)).collect();
    let mut previous = TokenKind::Invalid;
    for token in &lexed.tokens {
        let span = Span::new(file, token.start, token.end);
        let style = match (std::mem::replace(&mut previous, token.kind), token.kind) {
            (TokenKind::At, _) | (_, TokenKind::At) => Some(Style::Annotation),
            (_, TokenKind::String) => Some(Style::String),
            (_, TokenKind::Number) => Some(Style::Number),
            (_, kind) if kind.is_word() => match names.at(span) {
                Some(name) => Some(Style::Name(name.target)),
                None => (kind != TokenKind::Ident || BUILT_IN.contains(&api.sources.text(span)))
                    .then_some(Style::Keyword),
            },
            _ => None,
        };
        pieces.extend(style.map(|style| (span, style)));
    }
    pieces.sort_by_key(|piece| piece.0);
    pieces
}
