//! The kinds of token, and the patterns that logos matches.

use logos::{Lexer, Logos};
use memchr::{memchr, memchr2, memchr3, memmem};

use super::number;

/// A token and its bytes in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub start: u32,
    pub end: u32,
}

/// Whether a string may span lines. It may, but reading it otherwise can explain a file's errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quoting {
    #[default]
    AcrossLines,
    WithinLine,
}

/// The patterns are all ASCII, which keeps the automaton small. [`lex`](super::lex) does the rest.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = Quoting)]
#[logos(skip r"[ \t\r\n\x0B\x0C]+")]
pub enum TokenKind {
    #[regex(r"\$?[A-Za-z_][A-Za-z0-9_]*")]
    Ident,
    #[regex(r"\.?[0-9]", finish_number)]
    Number,
    #[regex("[\"`]", finish_string)]
    String,
    #[token("//", finish_line_comment)]
    #[token("/*", finish_block_comment)]
    Comment,
    /// A `return` directly before `}`.
    BareReturn,
    /// Text that is no token. The lexer has reported it.
    Invalid,
    /// Stands for a run of tokens that holds a reported error.
    Damaged,
    /// The rest of such a run, which the parser does not see.
    Skipped,

    #[token("abort")]
    Abort,
    #[token("alias")]
    Alias,
    #[token("api_index")]
    ApiIndex,
    #[token("bitfield")]
    Bitfield,
    #[token("break")]
    Break,
    #[token("callback")]
    Callback,
    #[token("case")]
    Case,
    #[token("class")]
    Class,
    #[token("clear")]
    Clear,
    #[token("cmd")]
    Cmd,
    #[token("const")]
    Const,
    #[token("continue")]
    Continue,
    #[token("default")]
    Default,
    #[token("define")]
    Define,
    #[token("delete")]
    Delete,
    #[token("else")]
    Else,
    #[token("enum")]
    Enum,
    #[token("extend")]
    Extend,
    #[token("extern")]
    Extern,
    #[token("false")]
    False,
    #[token("fence")]
    Fence,
    #[token("for")]
    For,
    #[token("if")]
    If,
    #[token("import")]
    Import,
    #[token("in")]
    In,
    #[token("label")]
    Label,
    #[token("macro")]
    Macro,
    #[token("null")]
    Null,
    #[token("return")]
    Return,
    #[token("sub")]
    Sub,
    #[token("switch")]
    Switch,
    #[token("this")]
    This,
    #[token("true")]
    True,
    #[token("type")]
    Type,
    #[token("union")]
    Union,
    #[token("while")]
    While,
    #[token(":=")]
    ColonEq,
    #[token("+=")]
    PlusEq,
    #[token("-=")]
    MinusEq,
    #[token("==")]
    EqEq,
    #[token("!=")]
    BangEq,
    #[token("<=")]
    LessEq,
    #[token(">=")]
    GreaterEq,
    #[token("<<")]
    LessLess,
    #[token(">>")]
    GreaterGreater,
    #[token("&&")]
    AndAnd,
    #[token("||")]
    OrOr,
    #[token("..")]
    DotDot,
    #[token("?")]
    Question,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
    #[token("=")]
    Eq,
    #[token(".")]
    Dot,
    #[token("@")]
    At,
    #[token("!")]
    Bang,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("&")]
    And,
    #[token("|")]
    Or,
    #[token("^")]
    Caret,
    #[token("~")]
    Tilde,
}

impl TokenKind {
    /// Whether this is an identifier or a keyword.
    pub fn is_word(self) -> bool {
        matches!(self, Self::Ident | Self::BareReturn)
            || (Self::Abort as u8..=Self::While as u8).contains(&(self as u8))
    }

    pub fn is_closer(self) -> bool {
        matches!(self, Self::CloseBrace | Self::CloseBracket | Self::CloseParen)
    }

    pub fn is_opener(self) -> bool {
        matches!(self, Self::OpenBrace | Self::OpenBracket | Self::OpenParen)
    }
}

fn finish_number(lexer: &mut Lexer<'_, TokenKind>) {
    let length = number::length(&lexer.source().as_bytes()[lexer.span().start..]);
    lexer.bump(length - lexer.slice().len());
}

fn finish_string(lexer: &mut Lexer<'_, TokenKind>) -> bool {
    let (quote, rest) = (lexer.slice().as_bytes()[0], lexer.remainder().as_bytes());
    let end = match lexer.extras {
        Quoting::WithinLine if quote == b'"' => memchr3(quote, b'\n', b'\r', rest),
        _ => memchr(quote, rest),
    };
    let is_closed = end.is_some_and(|at| rest[at] == quote);
    finish_at(lexer, end.map(|at| at + usize::from(is_closed))) && is_closed
}

fn finish_line_comment(lexer: &mut Lexer<'_, TokenKind>) {
    finish_at(lexer, memchr2(b'\n', b'\r', lexer.remainder().as_bytes()));
}

fn finish_block_comment(lexer: &mut Lexer<'_, TokenKind>) -> bool {
    finish_at(lexer, memmem::find(lexer.remainder().as_bytes(), b"*/").map(|at| at + 2))
}

/// Extends the token by `length`, or to the end of the file if its end was not found.
fn finish_at(lexer: &mut Lexer<'_, TokenKind>, length: Option<usize>) -> bool {
    lexer.bump(length.unwrap_or(lexer.remainder().len()));
    length.is_some()
}
