//! Calls as JSON.

use std::fmt::Write;

use anyhow::Result;
use serde_json::{Map, Value as Json, json};

use super::{Parts, Shown, is_unsafe_to_print};
use crate::Value;
use crate::schema::{Type, TypeId};

/// Unless all is shown, longer data is given by its length alone.
const MAX_DATA: u64 = 256;

/// JSON on one line, with every character that a terminal obeys escaped.
pub fn line(json: &Json) -> String {
    let text = json.to_string();
    if !text.contains(is_unsafe_to_print) {
        return text;
    }
    text.chars().fold(String::new(), |mut line, c| {
        let _ = match c {
            c if is_unsafe_to_print(c) => write!(line, "\\u{:04x}", u32::from(c)),
            c => line.write_char(c),
        };
        line
    })
}

impl<'a> Shown<'_, 'a, '_> {
    /// The receiver and parameters or, for an outcome, what the call wrote, by name.
    pub fn named_json(&mut self, parts: &Parts<'a>) -> Result<Json> {
        let receiver = self.call.definition().receiver.as_ref().filter(|_| !self.call.is_outcome);
        let this = Value::Handle(self.call.receiver);
        let named = parts.named.iter().map(|(field, value)| (*field, value));
        (receiver.map(|field| (field, &this)).into_iter().chain(named))
            .map(|(field, value)| Ok((field.name.clone(), self.json(field.ty, value)?)))
            .collect::<Result<Map<_, _>>>()
            .map(Json::Object)
    }

    pub fn result_json(&mut self, parts: &Parts<'a>) -> Result<Json> {
        parts.result.as_ref().map_or(Ok(Json::Null), |(field, value)| self.json(field.ty, value))
    }

    fn json(&mut self, ty: TypeId, value: &Value<'a>) -> Result<Json> {
        let ty = &self.call.schema()[ty];
        Ok(match (ty, value) {
            (_, Value::Void | Value::Handle(0) | Value::Optional(None) | Value::Pointer(None)) => {
                Json::Null
            }
            (_, Value::Bool(value)) => json!(value),
            (Type::Flags { .. }, Value::Uint(bits)) => {
                let (names, unnamed) = ty.flag_names(*bits);
                let unnamed = (unnamed != 0).then(|| json!(unnamed));
                names.into_iter().map(Json::from).chain(unnamed).collect()
            }
            (_, Value::Uint(value)) => {
                ty.entry_name(*value).map_or(json!(ty.number(*value)), Json::from)
            }
            (_, Value::Int(value)) => json!(value),
            // The shortest digits of an `f32` are not those of the `f64` that it widens to.
            (_, Value::F32(value)) => float(value.to_string().parse()?),
            (_, Value::F64(value)) => float(*value),
            (Type::String, Value::Blob(blob)) => {
                String::from_utf8_lossy(self.call.load(*blob)?).into()
            }
            (_, Value::Blob(blob)) if self.full || blob.size() <= MAX_DATA => {
                json!({ "len": blob.size(), "hex": hex::encode(self.call.load(*blob)?) })
            }
            (_, Value::Blob(blob)) => json!({ "len": blob.size() }),
            (_, Value::Readback { len, hash, kept }) => {
                let mut readback = json!({ "len": len, "hash": format!("{hash:016x}") });
                readback["kept"] = kept.is_some().into();
                if let Some(blob) = kept.filter(|_| self.full) {
                    readback["hex"] = hex::encode(self.call.load(blob)?).into();
                }
                readback
            }
            (_, Value::Handle(id)) => {
                json!({ "type": ty.name(), "id": id, "label": self.names.label(*id)?.as_deref() })
            }
            _ => {
                let members = value.members(ty).map(|(_, ty, member)| self.json(ty, member));
                let mut members = members.collect::<Result<Vec<_>>>()?;
                match ty {
                    Type::Union { .. }
                        if value
                            .members(ty)
                            .all(|it| it.0.is_some_and(|variant| variant.name.is_empty())) =>
                    {
                        members.pop().into()
                    }
                    Type::Class { .. } | Type::Union { .. } => {
                        let names = value.members(ty).filter_map(|(field, ..)| field);
                        names.map(|field| &field.name).zip(members).collect()
                    }
                    Type::Optional(_) => members.pop().into(),
                    Type::Map(..) => members.chunks(2).map(Json::from).collect(),
                    _ => members.into(),
                }
            }
        })
    }
}

/// JSON has no NaN or infinity, so those become text.
fn float(value: f64) -> Json {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}
