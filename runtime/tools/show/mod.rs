//! Showing calls to people and to programs.

pub(crate) mod json;
pub(crate) mod state;
pub(crate) mod text;

use anyhow::Result;

use crate::schema::Field;
use crate::{Call, Names, Value};

/// Shows the values of one call.
pub(crate) struct Shown<'s, 'a, 't> {
    pub call: &'s Call<'a>,
    pub names: &'s mut Names<'t>,
    /// Whether long text, data and lists are shown whole.
    pub full: bool,
}

/// A record's values, sorted by their part in the call.
pub(crate) struct Parts<'a> {
    /// Parameters or, in an outcome, what the call wrote.
    pub named: Vec<(&'a Field, Value<'a>)>,
    pub result: Option<(&'a Field, Value<'a>)>,
}

impl<'a> Parts<'a> {
    pub fn of(call: &Call<'a>) -> Result<Self> {
        let command = call.definition();
        let mut named: Vec<_> = command.fields(call.is_outcome).zip(call.values()?).collect();
        let result = command.result_position(call.is_outcome).map(|at| named.remove(at));
        Ok(Self { named, result })
    }
}

/// Whether a terminal would obey this character, or reorder the text around it.
pub(crate) fn is_unsafe_to_print(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A message with its control characters escaped, but for line ends.
pub fn printable(text: &str) -> String {
    escape(text, |c| c != '\n' && is_unsafe_to_print(c))
}

/// Text in quotes, on one line.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", escape(text, |c| matches!(c, '"' | '\\') || is_unsafe_to_print(c)))
}

fn escape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_special(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped
}

/// A count with its noun, as in `1 call` and `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The text in the `message` parameter of an event.
pub fn message(call: &Call) -> Result<String> {
    let mut text = None;
    for (field, value) in call.definition().fields(false).zip(call.values()?) {
        value.walk(call.schema(), field.ty, &mut |_, value| match value {
            Value::Blob(blob) if field.name == "message" => _ = text.get_or_insert(*blob),
            _ => {}
        });
    }
    let bytes = text.map(|text| call.load(text)).transpose()?;
    Ok(String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned())
}
