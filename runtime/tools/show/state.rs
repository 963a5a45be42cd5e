//! A model's state as text.

use serde_json::Value as Json;

use super::text::MAX_TEXT;
use super::{printable, quoted};

/// Each global that holds something. A map gets a line for each entry.
///
/// `name` gives the name of the live object that a key may be the id of.
pub(crate) fn globals(state: &Json, full: bool, name: impl Fn(u64) -> Option<String>) -> String {
    let mut out = String::new();
    for (global, value) in state.as_object().into_iter().flatten() {
        match value.as_object() {
            Some(entries) if entries.is_empty() && !full => {}
            Some(entries) => {
                out.extend([global, ":\n"]);
                for (key, value) in entries {
                    let key = key.parse().ok().and_then(&name).unwrap_or_else(|| word(key, true));
                    out.extend(["  ", &key, ": ", &inline(value, full), "\n"]);
                }
            }
            None => out.extend([global, ": ", &inline(value, full), "\n"]),
        }
    }
    printable(&out)
}

fn inline(value: &Json, full: bool) -> String {
    match value {
        Json::String(text) => word(text, full),
        Json::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| inline(item, full)).collect();
            format!("[{}]", items.join(", "))
        }
        Json::Object(members) => {
            // A variant without a payload is one null member, and unlike a field has a capital.
            if let (1, Some((name, Json::Null))) = (members.len(), members.iter().next())
                && name.starts_with(char::is_uppercase)
            {
                return name.clone();
            }
            let is_empty =
                |it: &Json| it.is_null() || it.as_object().is_some_and(|it| it.is_empty());
            let shown = members.iter().filter(|(_, value)| full || !is_empty(value));
            let member = |(name, value)| format!("{}: {}", word(name, true), inline(value, full));
            let members: Vec<_> = shown.map(|(name, value)| member((&**name, value))).collect();
            format!("{{{}}}", members.join(", "))
        }
        _ => value.to_string(),
    }
}

/// Names and flags stand bare, and any other text in quotes.
fn word(text: &str, full: bool) -> String {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    match text.char_indices().nth(MAX_TEXT).filter(|_| !full) {
        Some((cut, _)) => format!("{}... <{} bytes>", quoted(&text[..cut]), text.len()),
        None if text.split(" | ").all(is_name) => text.to_owned(),
        None => quoted(text),
    }
}
