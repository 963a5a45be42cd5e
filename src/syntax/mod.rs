//! Text to syntax trees. Parsing always gives a tree, and reports what it had to leave out.

pub mod ast;
mod build;
mod comment;
mod expected;
mod layout;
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
use crate::source::{FileId, Span};
use build::Builder;
use recover::Recovery;
use token::Quoting;

/// Parses one file into `arena`, adding its errors to `diagnostics`.
pub fn parse<'a>(
    arena: &'a Bump,
    id: FileId,
    text: &'a str,
    diagnostics: &mut Vec<Diagnostic>,
) -> ast::File<'a> {
    let mut parsed = Parsed::new(arena, id, text, Quoting::AcrossLines);
    // One missing quote turns every later string inside out.
    if parsed.suspects_quote {
        let within_lines = Parsed::new(arena, id, text, Quoting::WithinLine);
        if within_lines.errors.len() <= parsed.errors.len() {
            parsed = within_lines;
        }
    }
    diagnostics.append(&mut parsed.errors);
    parsed.file
}

struct Parsed<'a> {
    file: ast::File<'a>,
    errors: Vec<Diagnostic>,
    /// Whether there are errors, and a string that spans lines.
    suspects_quote: bool,
}

impl<'a> Parsed<'a> {
    fn new(arena: &'a Bump, id: FileId, text: &'a str, quoting: Quoting) -> Self {
        let mut errors = Vec::new();
        let Lexed { mut tokens, comments, has_multiline_string } =
            lexer::lex_with(id, text, quoting, &mut errors);
        let mut builder = Builder::new(arena, id, text);
        let mut recovery = Recovery::new(id, text);
        // Each round starts after the last whole item, with one more run of tokens marked as
        // damaged.
        while let Err((offset, expected)) = parse_items(&mut builder, &tokens) {
            errors.extend(recovery.repair(&mut builder, &mut tokens, offset, &expected));
        }
        let items = builder.finish(&mut errors);
        let mut file = ast::File { text, items, comments, damaged: Vec::new() };
        if errors.is_empty() {
            return Self { file, errors, suspects_quote: false };
        }
        let damaged = tokens.iter().filter(|token| token.kind == TokenKind::Damaged);
        file.damaged = damaged.map(|token| Span::new(id, token.start, token.end)).collect();
        recover::drop_echoes(&mut errors, &file);
        Self { file, errors, suspects_quote: has_multiline_string }
    }
}

/// Parses the items that `builder` lacks. An error is where it lies and what could have stood
/// there.
fn parse_items(builder: &mut Builder<'_>, tokens: &[Token]) -> Result<(), (u32, Vec<String>)> {
    let first = recover::index_of(tokens, builder.parsed_to());
    let visible = tokens[first..].iter().filter(|token| token.kind != TokenKind::Skipped);
    let triples = visible.map(|token| (token.start, token.kind, token.end));
    grammar::FileParser::new().parse(builder, triples).map_err(|error| match error {
        ParseError::UnrecognizedToken { token, expected } => (token.0, expected),
        ParseError::UnrecognizedEof { expected, .. } => (u32::MAX, expected),
        // The grammar has no fallible action and reads to the end, so nothing else arises.
        _ => (u32::MAX, Vec::new()),
    })
}
