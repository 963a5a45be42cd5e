//! Calls as text that reads like source.

use std::fmt::Write;

use anyhow::Result;

use super::{Parts, Shown, quoted};
use crate::schema::{Field, Type, TypeId};
use crate::{Blob, Value};

/// Unless all is shown, this many characters of text, bytes of data and items of a list are.
pub(crate) const MAX_TEXT: usize = 100;
const MAX_DATA: u64 = 32;
const MAX_ITEMS: usize = 32;

/// An object's name: its label or else its type, and its id.
pub fn object_name(id: u64, type_name: &str, label: Option<&str>) -> String {
    match label {
        None => format!("{type_name}#{id}"),
        Some(label) if label.chars().all(|c| c.is_alphanumeric() || c == '_') => {
            format!("{label}#{id}")
        }
        Some(label) => format!("{}#{id}", quoted(label)),
    }
}

/// A call as `result = Type.method(receiver, name: value)`, which its outcome may complete.
pub(crate) struct Written {
    result: String,
    invocation: String,
}

impl std::fmt::Display for Written {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.result, self.invocation)
    }
}

impl<'a> Shown<'_, 'a, '_> {
    /// The record on one line.
    pub fn text(&mut self) -> Result<String> {
        Ok(self.written(&Parts::of(self.call)?)?.to_string())
    }

    pub fn written(&mut self, parts: &Parts<'a>) -> Result<Written> {
        Ok(Written { result: self.result_text(parts)?, invocation: self.invocation_text(parts)? })
    }

    /// Adds this outcome to the line of its call.
    pub fn complete(&mut self, written: &mut Written, parts: &Parts<'a>) -> Result<()> {
        written.result = self.result_text(parts)?;
        if !parts.named.is_empty() {
            written.invocation.extend([" -> ", &self.named_text(parts)?]);
        }
        Ok(())
    }

    /// `result = `, if the record has a result.
    pub fn result_text(&mut self, parts: &Parts<'a>) -> Result<String> {
        let Some((field, value)) = &parts.result else { return Ok(String::new()) };
        Ok(self.value_text(field.ty, value)? + " = ")
    }

    /// The command with its arguments or, for an outcome, with what it wrote.
    pub fn invocation_text(&mut self, parts: &Parts<'a>) -> Result<String> {
        let command = self.call.definition();
        let mut out = format!("{}(", command.name);
        if let Some(receiver) = &command.receiver {
            self.write(&mut out, receiver.ty, &Value::Handle(self.call.receiver))?;
            out += if parts.named.is_empty() { "" } else { ", " };
        }
        Ok(out + &self.named_text(parts)? + ")")
    }

    /// `name: value` for each parameter or written value.
    pub fn named_text(&mut self, parts: &Parts<'a>) -> Result<String> {
        let mut out = String::new();
        self.fields(&mut out, parts.named.iter().map(|(field, value)| (*field, value)))?;
        Ok(out)
    }

    pub fn value_text(&mut self, ty: TypeId, value: &Value<'a>) -> Result<String> {
        let mut out = String::new();
        self.write(&mut out, ty, value)?;
        Ok(out)
    }

    fn fields<'v>(
        &mut self,
        out: &mut String,
        fields: impl Iterator<Item = (&'v Field, &'v Value<'a>)>,
    ) -> Result<()>
    where
        'a: 'v,
    {
        for (at, (field, value)) in fields.enumerate() {
            out.extend([if at == 0 { "" } else { ", " }, &field.name, ": "]);
            match field.is_text.then(|| self.chars(value)).flatten() {
                Some(text) => *out += &text,
                None => self.write(out, field.ty, value)?,
            }
        }
        Ok(())
    }

    /// The text in an array of `char`. Where that would hide bytes after its end, `...` follows it,
    /// and a full listing has the numbers instead.
    fn chars(&self, array: &Value) -> Option<String> {
        let Value::Group(items) = array else { return None };
        let byte =
            |item: &Value| if let Value::Uint(it) = *item { u8::try_from(it).ok() } else { None };
        let bytes: Vec<u8> = items.iter().map(byte).collect::<Option<_>>()?;
        let (text, rest) = bytes.split_at(bytes.iter().take_while(|it| **it != 0).count());
        let text = quoted(str::from_utf8(text).ok()?);
        if rest.iter().all(|it| *it == 0) { Some(text) } else { (!self.full).then(|| text + "...") }
    }

    fn write(&mut self, out: &mut String, ty: TypeId, value: &Value<'a>) -> Result<()> {
        let ty = &self.call.schema()[ty];
        let name = ty.name().unwrap_or_default();
        match (ty, value) {
            (Type::Callback(_), _) => write!(out, "<{name}>")?,
            (_, Value::Void) => *out += "()",
            (_, Value::Bool(value)) => write!(out, "{value}")?,
            (Type::Flags { .. }, Value::Uint(bits)) => *out += &flags(ty, *bits),
            (_, Value::Uint(value)) => match ty.entry_name(*value) {
                Some(entry) => *out += entry,
                None => write!(out, "{}", ty.number(*value))?,
            },
            (_, Value::Int(value)) => write!(out, "{value}")?,
            (_, Value::F32(value)) => write!(out, "{value:?}")?,
            (_, Value::F64(value)) => write!(out, "{value:?}")?,
            (Type::String, Value::Blob(blob)) => self.string(out, *blob)?,
            (_, Value::Blob(blob)) => {
                write!(out, "<{}", super::counted(blob.size(), "byte"))?;
                if blob.size() > 0 && (self.full || blob.size() <= MAX_DATA) {
                    write!(out, ": {}", hex::encode(self.call.load(*blob)?))?;
                }
                *out += ">";
            }
            (_, Value::Readback { len: 0, .. }) => *out += "<0 bytes>",
            (_, Value::Readback { len, hash, kept }) => {
                let kept = if kept.is_some() { ", kept" } else { "" };
                write!(out, "<{}, hash {hash:016x}{kept}>", super::counted(*len, "byte"))?;
            }
            (_, Value::Handle(0) | Value::Optional(None) | Value::Pointer(None)) => *out += "null",
            (_, Value::Handle(id)) => {
                *out += &object_name(*id, name, self.names.label(*id)?.as_deref());
            }
            (Type::Class { fields, .. }, _) => {
                let full = self.full;
                let is_shown = |value| full || !matches!(value, &Value::Optional(None));
                *out += "{";
                self.fields(out, fields.iter().zip(value.children()).filter(|f| is_shown(f.1)))?;
                *out += "}";
            }
            _ => self.members(out, ty, value)?,
        }
        Ok(())
    }

    fn members(&mut self, out: &mut String, ty: &Type, value: &Value<'a>) -> Result<()> {
        let (open, close) = match (ty, value) {
            (Type::Optional(_), _) => ("", ""),
            (Type::Union { variants, .. }, Value::Variant(position, _))
                if variants[*position as usize].name.is_empty() =>
            {
                ("", "")
            }
            (Type::Union { variants, .. }, Value::Variant(position, payload)) => {
                *out += &variants[*position as usize].name;
                if matches!(**payload, Value::Void) {
                    return Ok(());
                }
                ("(", ")")
            }
            (Type::Pointer(_), _) if value.children().len() == 1 => ("&", ""),
            (Type::Pointer(_), _) => ("&[", "]"),
            (Type::Map(..), _) => ("{", "}"),
            _ => ("[", "]"),
        };
        let per_item = if matches!(ty, Type::Map(..)) { 2 } else { 1 };
        *out += open;
        for (at, (_, ty, member)) in value.members(ty).enumerate() {
            if at > 0 {
                *out += if at % per_item == 0 { ", " } else { ": " };
            }
            if at == MAX_ITEMS * per_item && !self.full {
                write!(out, "... {} more", value.children().len() - MAX_ITEMS)?;
                break;
            }
            self.write(out, ty, member)?;
        }
        *out += close;
        Ok(())
    }

    fn string(&mut self, out: &mut String, blob: Blob<'a>) -> Result<()> {
        let text = String::from_utf8_lossy(self.call.load(blob)?);
        match text.char_indices().nth(MAX_TEXT).filter(|_| !self.full) {
            Some((cut, _)) => write!(out, "{}... <{} bytes>", quoted(&text[..cut]), blob.size())?,
            None => *out += &quoted(&text),
        }
        Ok(())
    }
}

fn flags(ty: &Type, bits: u64) -> String {
    let (mut names, unnamed) = ty.flag_names(bits);
    let number = format!("{unnamed:#x}");
    if bits == 0 {
        names.push(ty.entry_name(0).unwrap_or("0"));
    } else if unnamed != 0 {
        names.push(&number);
    }
    names.join(" | ")
}
