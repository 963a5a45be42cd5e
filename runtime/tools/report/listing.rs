//! The calls of a page as text, with the objects and shader sources that they mention.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use apic_record::format::content_hash;
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::mentions::{Mention, Mentions};
use crate::progress::{bar, tick};
use crate::schema::{Role, Type};
use crate::show::text::{MAX_TEXT, Written};
use crate::show::{Parts, Shown, printable};
use crate::{Call, Names, Trace, Value};

/// How many times the trace is read to find the objects that other objects were made from.
const MAX_READINGS: usize = 6;

/// Past these, no more calls are listed for the sake of their objects, and no more sources kept.
const MAX_ROWS: usize = 60_000;
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// The text of one call is cut after this many characters, and all further ones much sooner once
/// the page has `MAX_TEXT_BYTES`.
const MAX_ROW: usize = 20_000;
const SHORT_ROW: usize = 200;
const MAX_TEXT_BYTES: usize = 24 << 20;

#[derive(Serialize)]
pub(super) struct Row {
    index: u64,
    frame: u64,
    text: String,
    /// The call that began the pass or the debug group that this one is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<u32>,
    objects: Vec<u64>,
}

#[derive(Serialize)]
pub(super) struct Object {
    name: String,
    r#type: String,
    call: u64,
}

/// A long text that a call passed to make an object.
#[derive(Serialize)]
pub(super) struct Source {
    text: String,
    calls: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub rows: BTreeMap<u64, Row>,
    pub objects: BTreeMap<u64, Object>,
    pub sources: Vec<Source>,
    pub omitted_sources: u64,
    /// By hash, each source's position unless it was left out.
    known_sources: HashMap<u128, Option<usize>>,
    source_bytes: usize,
    text_bytes: usize,
    /// The objects that rows mention and no row makes, and the calls whose outcomes make some.
    wanted_objects: HashSet<u64>,
    wanted_calls: HashSet<u64>,
    /// The listed calls that wait for their outcomes.
    open: HashMap<u64, Written>,
    /// By receiver, the calls that began its passes and debug groups.
    groups: HashMap<u64, Vec<u64>>,
}

impl Listing {
    /// Lists the `chosen` calls, those that bring a source, and those that make what these mention.
    /// The trace can be read up to call `count`.
    pub fn of(trace: &Trace, chosen: &[Range<u64>], count: u64) -> Result<Self> {
        let mut listing = Self::default();
        listing.read(trace, Some(chosen), count)?;
        for _ in 1..MAX_READINGS {
            let before = (listing.rows.len(), listing.wanted_calls.len());
            if listing.wanted_objects.is_empty() {
                break;
            }
            listing.groups.clear();
            listing.read(trace, None, count)?;
            if before == (listing.rows.len(), listing.wanted_calls.len()) {
                break;
            }
        }
        Ok(listing)
    }

    fn read(&mut self, trace: &Trace, chosen: Option<&[Range<u64>]>, count: u64) -> Result<()> {
        let progress = bar("listing", count);
        let (mut names, mentions) = (Names::new(trace, 0), Mentions::new(trace.schema()));
        let (mut calls, mut ranges) = (trace.calls(), chosen.unwrap_or_default());
        let mut is_read = count == 0;
        loop {
            let call = match calls.next_call() {
                Ok(Some(call)) => call,
                // The page tells of damage after the last call that can be read.
                Err(error) if !is_read => return Err(error),
                _ => return Ok(()),
            };
            tick(&progress, call.index);
            is_read |= call.index + 1 == count;
            let created = names.observe_creation(&call)?;
            let is_needed = self.rows.len() < MAX_ROWS
                && created.iter().any(|(id, _)| self.wanted_objects.contains(id));
            let is_listed = if call.is_outcome {
                self.wanted_calls.extend(is_needed.then_some(call.index));
                self.open.contains_key(&call.index)
            } else {
                while ranges.first().is_some_and(|range| range.end <= call.index) {
                    ranges = &ranges[1..];
                }
                let is_wanted = is_needed
                    || ranges.first().is_some_and(|range| range.contains(&call.index))
                    || !self.wanted_calls.is_empty() && self.wanted_calls.contains(&call.index);
                match is_wanted {
                    true if self.rows.contains_key(&call.index) => false,
                    true => self.add_sources(&call, true)?,
                    false => chosen.is_some() && self.add_sources(&call, false)?,
                }
            };
            if is_listed {
                self.add(&call, &mut names, &mentions)?;
            }
            names.observe_drop(&call);
        }
    }

    fn add(&mut self, call: &Call, names: &mut Names, mentions: &Mentions) -> Result<()> {
        let (index, command) = (call.index, call.definition());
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
        self.text_bytes += text.len();
        if command.outcome.is_some() && !call.is_outcome {
            self.open.insert(index, written);
        }

        let parent = if call.is_outcome { None } else { self.nest(call) };
        let (frame, thread) = (call.frame, Some(call.thread).filter(|&thread| thread > 1));
        let new = || Row { index, frame, parent, thread, text: String::new(), objects: Vec::new() };
        let row = self.rows.entry(index).or_insert_with(new);
        row.text = text;
        mentions.each(call, |id, mention| {
            if row.objects.len() < room / 8 {
                row.objects.push(id);
            }
            if self.objects.contains_key(&id) {
                return;
            }
            let known = names.get(id).zip(names.name(id)).filter(|_| mention == Mention::Receives);
            let Some((object, name)) = known else {
                self.wanted_objects.insert(id);
                return;
            };
            let r#type = call.schema()[object.ty].name().unwrap_or_default().to_owned();
            self.objects.insert(id, Object { name, r#type, call: index });
            self.wanted_objects.remove(&id);
            if command.is(Role::Scope) {
                self.groups.insert(id, vec![index]);
            }
        })
    }

    /// The call's parent. Notes the group that it begins or ends.
    fn nest(&mut self, call: &Call) -> Option<u64> {
        let parent = self.groups.get(&call.receiver).and_then(|open| open.last().copied());
        for role in &call.definition().roles {
            match role {
                Role::PushGroup => self.groups.entry(call.receiver).or_default().push(call.index),
                Role::PopGroup => _ = self.groups.get_mut(&call.receiver).map(Vec::pop),
                Role::Drop => _ = self.groups.remove(&call.receiver),
                _ => {}
            }
        }
        parent
    }

    /// Keeps the texts that are too long for the call's row, and says whether it is to have one.
    fn add_sources(&mut self, call: &Call, mut is_listed: bool) -> Result<bool> {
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
            let position = *self.known_sources.entry(content_hash(text)).or_insert_with(|| {
                if self.source_bytes + text.len() > MAX_SOURCE_BYTES || self.rows.len() >= MAX_ROWS
                {
                    self.omitted_sources += 1;
                    return None;
                }
                self.source_bytes += text.len();
                let text =
                    String::from_utf8_lossy(text).replace("\r\n", "\n").replace('\t', "    ");
                self.sources.push(Source { text: printable(&text), calls: Vec::new() });
                is_listed = true;
                Some(self.sources.len() - 1)
            });
            if let Some(position) = position.filter(|_| is_listed) {
                self.sources[position].calls.push(call.index);
            }
        }
        Ok(is_listed)
    }
}
