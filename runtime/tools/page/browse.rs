//! Any of a trace's calls and objects, a batch at a time.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::outline::Outline;
use super::rows::{Object, Row, Rows};
use super::sources::Sources;
use crate::progress::{bar, tick};
use crate::{Names, Trace};

const MAX_BATCH: usize = 20_000;

/// A search gives what it has after this long, so that the page can show progress or leave.
const SLICE: Duration = Duration::from_millis(200);

/// How many calls past a batch are read for the outcomes that it lacks.
const MAX_WAIT: u64 = 10_000;

/// Up to `count` calls or objects, from the index or id `from` on.
#[derive(Deserialize)]
pub(super) struct Wanted {
    from: u64,
    count: usize,
    /// In lower case. Each must be in the text.
    #[serde(default)]
    words: Vec<String>,
    /// Only calls that mention this.
    object: Option<u64>,
}

impl Wanted {
    fn matches(&self, text: impl FnOnce() -> String) -> bool {
        self.words.is_empty() || {
            let text = text().to_lowercase();
            self.words.iter().all(|word| text.contains(word))
        }
    }

    fn matches_row(&self, row: &Row) -> bool {
        self.matches(|| format!("{} {}", row.index, row.text))
    }
}

/// Every object and shader source.
#[derive(Default)]
pub(super) struct Catalog {
    pub objects: BTreeMap<u64, Object>,
    pub sources: Sources,
}

impl Catalog {
    pub fn of(trace: &Trace) -> Result<Self> {
        let (mut catalog, mut calls) = (Self::default(), trace.calls());
        let (mut names, progress) = (Names::new(trace, 0), bar("listing", trace.call_count()));
        // The page tells of damage after the last call that can be read.
        while let Ok(Some(call)) = calls.next_call() {
            tick(&progress, call.index);
            for (id, _) in names.observe_creation(&call)?.to_vec() {
                catalog.objects.extend(Object::new(id, &call, &names).map(|it| (id, it)));
            }
            if !call.is_outcome {
                catalog.sources.add(&call, true)?;
            }
            names.observe_drop(&call);
        }
        Ok(catalog)
    }

    /// `{items, next}`, where `next` is the `from` of the next batch if there may be one.
    pub fn objects(&self, wanted: &Wanted) -> Json {
        let all = self.objects.range(wanted.from..);
        let mut found =
            all.filter(|(_, it)| wanted.matches(|| format!("{} {}", it.r#type, it.name)));
        let items = Vec::from_iter(found.by_ref().take(wanted.count.min(MAX_BATCH)).map(|it| it.1));
        json!({ "items": items, "next": found.next().map(|it| it.0) })
    }
}

/// Like [`Catalog::objects`].
pub(super) fn calls(trace: &Trace, outline: &Outline, wanted: &Wanted) -> Result<Json> {
    let (count, end) = (wanted.count.clamp(1, MAX_BATCH), outline.call_count());
    let is_search = !wanted.words.is_empty() || wanted.object.is_some();
    // A call's place among passes and groups shows only from the start of its frame.
    let start =
        if is_search || count == 1 { wanted.from } else { outline.frame_start(wanted.from) };
    let block = trace.block_of_call(start.min(end.saturating_sub(1)));
    let (mut calls, mut names) = (trace.calls_in(block..usize::MAX), Names::new(trace, block));
    let (mut rows, mut next, began) = (Rows::new(trace.schema()), None, Instant::now());
    let mut slice = SLICE;
    while let Ok(Some(call)) = calls.next_call() {
        let index = call.index;
        let is_due = !call.is_outcome && index >= wanted.from;
        if index == wanted.from {
            // Each batch first skips to its start, which must not be most of its work.
            slice += began.elapsed() * 8;
        }
        let is_late =
            || index > wanted.from && index.is_multiple_of(256) && began.elapsed() > slice;
        if is_due && next.is_none() && (rows.rows.len() >= count || is_search && is_late()) {
            next = Some(index);
        }
        if next.is_some_and(|next| !rows.awaits_any() || index > next + MAX_WAIT) {
            break;
        }
        names.observe_creation(&call)?;
        let mut is_listed =
            if call.is_outcome { rows.awaits(index) } else { is_due && next.is_none() };
        if let Some(object) = wanted.object.filter(|_| is_listed && !call.is_outcome) {
            is_listed = false;
            rows.mentions.each(&call, |id, _| is_listed |= id == object)?;
        }
        if !is_listed {
            rows.nest(&call)?;
        } else if !wanted.matches_row(rows.add(&call, &mut names)?) && !rows.awaits(index) {
            rows.remove(index);
        }
        names.observe_drop(&call);
    }
    let items = Vec::from_iter(rows.rows.values().filter(|row| wanted.matches_row(row)));
    Ok(json!({ "items": items, "next": next }))
}
