//! The protocol's ways to name a file and a place in it, and to refuse a request.

use std::path::{Path, PathBuf};

use lsp_server::ErrorCode;
use lsp_types::{Position, Range};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use crate::source::{SourceFile, Span};

/// Most requests may be answered with nothing.
pub type Answer<T> = Result<Option<T>, Refusal>;

/// An error in answer to a request. Editors show its message.
pub struct Refusal {
    pub code: i32,
    pub message: String,
}

impl Refusal {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code: code as i32, message: message.into() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::RequestFailed, message)
    }
}

/// The parameter at `pointer`, such as `/textDocument/uri`.
pub fn parameter<'a, T: Deserialize<'a>>(params: &'a Value, pointer: &str) -> Result<T, Refusal> {
    T::deserialize(params.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|error| Refusal::new(ErrorCode::InvalidParams, format!("{pointer}: {error}")))
}

/// Counts from 0, and columns in UTF-16 code units.
fn position_of(file: &SourceFile, offset: u32) -> Position {
    let line = file.position(offset).line;
    let before = file.text().get(file.line_range(line).start..offset as usize).unwrap_or_default();
    Position { line: line - 1, character: utf16_length(before) }
}

/// A position past the end of a line means that end.
pub fn offset_of(file: &SourceFile, position: Position) -> u32 {
    let (line, mut units) = (file.line_range(position.line.saturating_add(1)), 0);
    let within = file.text()[line.clone()].find(|next: char| {
        units += next.len_utf16();
        units > position.character as usize
    });
    within.map_or(line.end, |within| line.start + within) as u32
}

pub fn range_of(file: &SourceFile, span: Span) -> Range {
    Range { start: position_of(file, span.start), end: position_of(file, span.end) }
}

pub fn utf16_length(text: &str) -> u32 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as u32
}

/// The file that a URI names. One of another scheme, such as `untitled:`, stands for itself.
pub fn path_of(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file:") else { return uri.into() };
    let rest = rest.strip_prefix("//localhost").unwrap_or(rest);
    let path = percent_decode_str(
        rest.strip_prefix("//").filter(|it| it.starts_with('/')).unwrap_or(rest),
    )
    .decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    path[usize::from(has_drive)..].into()
}

pub fn uri_of(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        path = path.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "/").replace('\\', "/");
    }
    let authority = if path.starts_with("//") { "" } else { "//" };
    format!("file:{authority}{}", utf8_percent_encode(&path, ESCAPED))
}
