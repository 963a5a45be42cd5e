//! The shader sources of a trace: long texts that calls passed to make objects.

use anyhow::Result;
use apic_record::format::content_hash;
use foldhash::HashMap;
use serde::Serialize;

use crate::schema::Type;
use crate::show::printable;
use crate::show::text::MAX_TEXT;
use crate::{Call, Value};

/// Past this, no more are kept.
const MAX_BYTES: usize = 8 << 20;

#[derive(Serialize)]
pub(super) struct Source {
    text: String,
    calls: Vec<u64>,
    /// What those calls made.
    objects: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Sources {
    pub list: Vec<Source>,
    omitted: u64,
    /// By hash, each source's position unless it was left out.
    known: HashMap<u128, Option<usize>>,
    bytes: usize,
}

impl Sources {
    /// Keeps the texts that are too long for the call's row, and says whether it is to have one: if
    /// it `is_listed` anyway, or brings a new text.
    pub fn add(&mut self, call: &Call, mut is_listed: bool) -> Result<bool> {
        let command = call.definition();
        let is_short = call.args.len() <= MAX_TEXT && !call.has_payloads();
        if !is_listed && is_short || command.result_handle(call.schema()).is_none() {
            return Ok(is_listed);
        }
        let mut texts = Vec::new();
        for (field, value) in command.fields(false).zip(call.values()?) {
            value.walk(call.schema(), field.ty, &mut |ty, value| {
                if let (Type::String, Value::Blob(blob)) = (ty, value) {
                    texts.push(*blob);
                }
            });
        }
        for text in texts {
            let text = call.load(text)?;
            // A short program still has a block, which a label seldom does.
            if text.len() <= MAX_TEXT && !(text.contains(&b'{') && text.contains(&b'(')) {
                continue;
            }
            let position = *self.known.entry(content_hash(text)).or_insert_with(|| {
                if self.bytes + text.len().max(MAX_TEXT * 10) > MAX_BYTES {
                    self.omitted += 1;
                    return None;
                }
                // Each also costs a row, however short it is.
                self.bytes += text.len().max(MAX_TEXT * 10);
                let text =
                    String::from_utf8_lossy(text).replace("\r\n", "\n").replace('\t', "    ");
                self.list.push(Source { text: printable(&text), calls: vec![], objects: vec![] });
                is_listed = true;
                Some(self.list.len() - 1)
            });
            if let Some(source) = position.filter(|_| is_listed).map(|it| &mut self.list[it]) {
                source.calls.push(call.index);
                let made = command.result_position(false).zip(call.values().ok());
                if let Some((at, values)) = made
                    && let Some(Value::Handle(id)) = values.get(at)
                {
                    source.objects.push(*id);
                }
            }
        }
        Ok(is_listed)
    }

    pub fn notice(&self) -> Option<String> {
        super::left_out(self.omitted, "shader source", "`dump --full` shows each one")
    }
}
