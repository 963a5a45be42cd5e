//! The errors for a file that is not text.

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};
use crate::syntax;

/// `lost` is where decoding has replaced bytes that matter, if it has.
pub fn encoding_error(file: FileId, text: &str, lost: Option<usize>) -> Option<Diagnostic> {
    let (at, message) = match memchr::memchr(0, text.as_bytes()) {
        Some(at) => {
            (at, "the file holds a zero byte, so it is binary, or UTF-16 without a byte-order mark")
        }
        None => (lost?, "the file is not valid UTF-8"),
    };
    let span = Span::new(file, at as u32, text.ceil_char_boundary(at + 1) as u32);
    Some(
        Diagnostic::error(Code::ENCODING, span, message)
            .primary("first here")
            .help("save the file as UTF-8"),
    )
}

/// Where decoding first lost something that matters. A plain comment may be in any encoding.
pub fn first_lost_character(file: FileId, text: &str) -> Option<usize> {
    let comments = syntax::lex(file, text, &mut Vec::new()).comments;
    let mut ignored = comments.all().iter().filter(|comment| !comment.is_doc).peekable();
    text.match_indices(char::REPLACEMENT_CHARACTER).map(|(at, _)| at).find(|&at| {
        while ignored.next_if(|comment| comment.span.range().end <= at).is_some() {}
        ignored.peek().is_none_or(|comment| !comment.span.range().contains(&at))
    })
}
