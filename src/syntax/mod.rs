//! Text to syntax trees. Parsing always gives a tree, and reports what it had to leave out.

pub mod ast;
mod build;
mod comment;
mod expected;
mod lexer;
pub mod number;
mod precedence;
mod recover;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::restriction)]
    grammar,
    "/api.rs"
);

pub use bumpalo::Bump;
pub use comment::{Comment, Comments};
use lalrpop_util::ParseError;
pub use lexer::{Lexed, is_name_char, lex};
pub use token::{Token, TokenKind};

use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use build::Builder;
use recover::Recovery;

/// The greatest height of a tree of expressions, statements or types, so passes may recurse.
pub const MAX_NESTING: u16 = 256;

/// Parses one file into `arena`, adding its errors to `diagnostics`.
pub fn parse<'a>(
    arena: &'a Bump,
    id: FileId,
    text: &'a str,
    diagnostics: &mut Vec<Diagnostic>,
) -> ast::File<'a> {
    let Lexed { mut tokens, comments } = lex(id, text, diagnostics);
    let mut builder = Builder::new(arena, id, text);
    let mut recovery = Recovery::new(id, text);
    // Each round starts after the last whole item, with one more run of tokens marked as damaged.
    loop {
        let first = tokens.partition_point(|token| token.start < builder.parsed_to);
        let visible = tokens[first..].iter().filter(|token| token.kind != TokenKind::Skipped);
        let triples = visible.map(|token| (token.start, token.kind, token.end));
        let (offset, expected) = match grammar::FileParser::new().parse(&mut builder, triples) {
            Ok(()) => break,
            Err(ParseError::UnrecognizedToken { token, expected }) => (token.0, expected),
            Err(ParseError::UnrecognizedEof { expected, .. }) => (u32::MAX, expected),
            // The grammar has no fallible action and reads to the end, so nothing else arises.
            Err(_) => (u32::MAX, Vec::new()),
        };
        let index_of = |offset| tokens.partition_point(|token| token.start < offset);
        let (item, at) = (index_of(builder.parsed_to), index_of(offset));
        diagnostics.extend(recovery.repair(&mut tokens, item, at, &expected));
    }
    let damaged = tokens.iter().filter(|token| token.kind == TokenKind::Damaged);
    let damaged = damaged.map(|token| builder.span(token.start, token.end)).collect();
    let items = builder.finish(diagnostics);
    ast::File { id, text, items, comments, damaged }
}
