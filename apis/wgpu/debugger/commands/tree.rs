//! An answer as indented text.

use apic_tools::console::object_name;
use serde_json::Value as Json;

use super::{number, text};

const WIDTH: usize = 100;

/// A value on one line. Fields that are null are left out.
pub fn inline(value: &Json) -> String {
    match value {
        Json::String(text) => text.replace('\n', " "),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        _ if is_object(value) => {
            object_name(number(&value["id"]), text(&value["type"]), value["label"].as_str())
        }
        Json::Object(fields) => {
            let fields = fields.iter().filter(|field| !field.1.is_null());
            let fields: Vec<_> = fields.map(|(key, it)| format!("{key}: {}", inline(it))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        _ => value.to_string(),
    }
}

/// Whether it names one of wgpu's objects. No member of a shader's struct is text.
fn is_object(value: &Json) -> bool {
    value["id"].is_u64() && value["type"].is_string() && value.get("label").is_some()
}

/// Writes a value on one line if that is short, and otherwise each of its parts below the key.
pub fn write_tree(out: &mut String, depth: usize, key: &str, value: &Json) {
    let (inset, line) = ("  ".repeat(depth), inline(value));
    let is_long = inset.len() + key.len() + line.len() + 2 > WIDTH && !is_object(value);
    match value {
        Json::Null => {}
        Json::Array(items) if is_long && items.iter().any(|it| it.is_array() || it.is_object()) => {
            *out += &format!("{inset}{key}:\n");
            (0..)
                .zip(items)
                .for_each(|(at, it)| write_tree(out, depth + 1, &format!("[{at}]"), it));
        }
        Json::Object(fields) if is_long => {
            *out += &format!("{inset}{key}:\n");
            fields.iter().for_each(|(key, field)| write_tree(out, depth + 1, key, field));
        }
        _ => *out += &format!("{inset}{key}: {line}\n"),
    }
}
