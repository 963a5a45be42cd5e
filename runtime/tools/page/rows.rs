//! Calls as the rows of a list, and the objects that they make.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use crate::mentions::{Mention, Mentions};
use crate::schema::{Role, Schema};
use crate::show::text::Written;
use crate::show::{Parts, Shown, printable};
use crate::{Call, Names};

/// The text of one call is cut after this many characters, and all further ones much sooner once
/// the rows have `MAX_TEXT_BYTES`.
const MAX_ROW: usize = 20_000;
const SHORT_ROW: usize = 200;
const MAX_TEXT_BYTES: usize = 24 << 20;

const MAX_DEPTH: u8 = 16;

#[derive(Serialize)]
pub(super) struct Row {
    pub index: u64,
    frame: u64,
    pub text: String,
    /// The call that began the pass or the debug group that this one is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u64>,
    depth: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<u32>,
    /// Where the program made the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<String>,
    pub objects: Vec<u64>,
}

#[derive(Serialize)]
pub(super) struct Object {
    id: u64,
    pub name: String,
    pub r#type: String,
    call: u64,
}

impl Object {
    /// An object that `call` has just made.
    pub fn new(id: u64, call: &Call, names: &Names) -> Option<Self> {
        let r#type = call.schema()[names.get(id)?.ty].name().unwrap_or_default().to_owned();
        Some(Self { id, name: names.name(id)?, r#type, call: call.index })
    }
}

pub(super) struct Rows {
    pub rows: BTreeMap<u64, Row>,
    pub mentions: Mentions,
    text_bytes: usize,
    /// The listed calls that wait for their outcomes.
    open: HashMap<u64, Written>,
    /// By receiver, the calls that began its passes and debug groups, with their depths.
    groups: HashMap<u64, Vec<(u64, u8)>>,
}

impl Rows {
    pub fn new(schema: &Schema) -> Self {
        let (rows, text_bytes, open, groups) = Default::default();
        Self { rows, mentions: Mentions::new(schema), text_bytes, open, groups }
    }

    /// Whether this listed call's outcome has yet to come.
    pub fn awaits(&self, index: u64) -> bool {
        self.open.contains_key(&index)
    }

    pub fn awaits_any(&self) -> bool {
        !self.open.is_empty()
    }

    /// Makes a call's row, or completes it with its outcome.
    pub fn add(&mut self, call: &Call, names: &mut Names) -> Result<&Row> {
        let index = call.index;
        let (parts, shown) = (Parts::of(call)?, &mut Shown { call, names, full: false });
        let written = match self.open.remove(&index) {
            Some(mut written) => shown.complete(&mut written, &parts).map(|()| written)?,
            None => shown.written(&parts)?,
        };
        let room = if self.text_bytes < MAX_TEXT_BYTES { MAX_ROW } else { SHORT_ROW };
        let mut text = written.to_string();
        if let Some((cut, _)) = text.char_indices().nth(room) {
            text.replace_range(cut.., "...");
        }
        let stack = call.stack()?.filter(|_| room == MAX_ROW).map(printable);
        self.text_bytes += text.len() + stack.as_ref().map_or(0, String::len);
        if call.definition().outcome.is_some() && !call.is_outcome {
            self.open.insert(index, written);
        }

        let holder = self.nest(call)?;
        let row = self.rows.entry(index).or_insert_with(|| Row {
            index,
            frame: call.frame,
            text: String::new(),
            parent: holder.map(|it| it.0),
            depth: depth_within(holder),
            thread: Some(call.thread).filter(|&thread| thread > 1),
            stack,
            objects: Vec::new(),
        });
        row.text = text;
        self.mentions.each(call, |id, _| {
            if row.objects.len() < room / 8 {
                row.objects.push(id);
            }
        })?;
        Ok(row)
    }

    pub fn remove(&mut self, index: u64) {
        let Some(row) = self.rows.remove(&index) else { return };
        let bytes = row.text.len() + row.stack.map_or(0, |stack| stack.len());
        self.text_bytes = self.text_bytes.saturating_sub(bytes);
    }

    /// Notes the pass or group that a call begins or ends, and gives the one that it is in.
    pub fn nest(&mut self, call: &Call) -> Result<Option<(u64, u8)>> {
        let holder = self.groups.get(&call.receiver).and_then(|open| open.last().copied());
        let own = (call.index, depth_within(holder));
        for role in &call.definition().roles {
            match role {
                Role::Scope => self.mentions.each(call, |id, mention| {
                    if mention == Mention::Receives {
                        self.groups.insert(id, vec![own]);
                    }
                })?,
                _ if call.is_outcome => {}
                Role::PushGroup => self.groups.entry(call.receiver).or_default().push(own),
                Role::PopGroup => _ = self.groups.get_mut(&call.receiver).map(Vec::pop),
                Role::Drop => _ = self.groups.remove(&call.receiver),
                _ => {}
            }
        }
        Ok(holder)
    }

    /// For a new reading of the trace.
    pub fn forget_groups(&mut self) {
        self.groups.clear();
    }
}

fn depth_within(holder: Option<(u64, u8)>) -> u8 {
    holder.map_or(0, |(_, depth)| MAX_DEPTH.min(depth + 1))
}
