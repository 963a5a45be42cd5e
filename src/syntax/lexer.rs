//! Turns a file into tokens and comments.

use logos::Logos;

use super::number::{self, NumberError};
use super::token::Quoting;
use super::{Comments, Token, TokenKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::WORD_BYTES;
use crate::source::{FileId, Span};

/// A file's tokens and comments. All that lies between them is white space, or a reported error.
#[derive(Debug)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Comments,
    /// Whether a string between `"` spans lines, closed or not.
    pub(super) has_multiline_string: bool,
}

/// Whether a character can continue a name.
pub fn is_name_char(character: char) -> bool {
    unicode_ident::is_xid_continue(character)
}

pub fn lex(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Lexed {
    lex_with(file, text, Quoting::AcrossLines, diagnostics)
}

pub(super) fn lex_with(
    file: FileId,
    text: &str,
    quoting: Quoting,
    diagnostics: &mut Vec<Diagnostic>,
) -> Lexed {
    let mut lexer = TokenKind::lexer_with_extras(text, quoting);
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 6);
    let mut comments = Comments::default();
    let mut has_multiline_string = false;
    while let Some(result) = lexer.next() {
        let mut kind = match result {
            Ok(kind) => kind,
            Err(()) => match lexer.slice().chars().next() {
                // A mark is left inside a file when two files are joined.
                Some(first) if first.is_whitespace() || first == '\u{FEFF}' => continue,
                Some(first) if unicode_ident::is_xid_start(first) => TokenKind::Ident,
                _ => TokenKind::Invalid,
            },
        };
        if kind.is_word()
            && (result.is_err() || !lexer.remainder().as_bytes().first().is_none_or(u8::is_ascii))
        {
            let rest = lexer.remainder();
            let length = rest.find(|next| !is_name_char(next)).unwrap_or(rest.len());
            lexer.bump(length);
            kind = if length > 0 { TokenKind::Ident } else { kind };
        }
        let span = Span::new(file, lexer.span().start as u32, lexer.span().end as u32);
        if matches!(kind, TokenKind::String | TokenKind::Invalid) {
            let spelling = lexer.slice().trim_end();
            has_multiline_string |= spelling.starts_with('"') && spelling.contains(['\n', '\r']);
        }
        match kind {
            TokenKind::Comment => {
                comments.push(text, span, &tokens);
                continue;
            }
            TokenKind::Ident | TokenKind::Number if lexer.slice().len() > WORD_BYTES => {
                let message = format!("this name or number is longer than {WORD_BYTES} bytes");
                diagnostics.push(Diagnostic::error(Code::LIMIT, span, message));
                kind = TokenKind::Damaged;
            }
            TokenKind::Number => {
                if let Err(error) = number::parse(lexer.slice()) {
                    diagnostics.push(bad_number(&error, span));
                    kind = TokenKind::Damaged;
                }
            }
            TokenKind::CloseBrace => {
                if let Some(last @ Token { kind: TokenKind::Return, .. }) = tokens.last_mut() {
                    last.kind = TokenKind::BareReturn;
                }
            }
            TokenKind::Invalid => {
                if let Some(last) =
                    tokens.last_mut().filter(|last| last.kind == kind && last.end == span.start)
                {
                    last.end = span.end;
                    continue;
                }
                diagnostics.push(invalid(lexer.slice(), span));
                // The text around a semicolon is most likely right.
                if lexer.slice() == ";" {
                    continue;
                }
            }
            _ => {}
        }
        tokens.push(Token { kind, start: span.start, end: span.end });
    }
    comments.finish(&tokens);
    Lexed { tokens, comments, has_multiline_string }
}

fn bad_number(error: &NumberError, span: Span) -> Diagnostic {
    let diagnostic =
        Diagnostic::error(Code::BAD_NUMBER, span, error.to_string()).primary("not a number");
    match error {
        NumberError::OctalDigit(_) => {
            diagnostic.help("for a decimal number, remove the leading `0`")
        }
        NumberError::NoHexDigits => diagnostic,
        NumberError::Suffix(_) => diagnostic
            .note("numbers are decimal, octal or hexadecimal, with no suffix and no `_`")
            .help(
                "a number takes the type that is expected of it; to choose one, write `as!u64(12)`",
            ),
    }
}

fn invalid(text: &str, span: Span) -> Diagnostic {
    let unclosed = |what: &str, opener: u32, closer: &str| {
        let opener = Span::new(span.file, span.start, span.start + opener);
        Diagnostic::error(Code::UNCLOSED, opener, format!("this {what} is never closed"))
            .primary(format!("it has no closing {closer}"))
    };
    let first = text.chars().next().unwrap_or_default();
    let help = match first {
        '/' => return unclosed("comment", 2, "`*/`"),
        '"' | '`' => return unclosed("string", 1, "quote"),
        ';' => Some("remove it: nothing ends a statement or a declaration"),
        '#' => Some("a comment starts with `//`, and other files are read with `import`"),
        '\'' | '‘' | '’' | '“' | '”' => {
            Some("a string is written between straight double quotes")
        }
        '\\' => Some("strings have no escapes; to hold a `\"`, put the text between backticks"),
        '–' | '—' | '−' => Some("the minus sign is `-`"),
        _ => None,
    };
    let message = if first.is_ascii_graphic() {
        format!("`{first}` is not part of the language")
    } else {
        format!("the character U+{:04X} is not part of the language", u32::from(first))
    };
    Diagnostic::error(Code::STRAY_CHARACTER, span, message).primary("unexpected").maybe_help(help)
}
