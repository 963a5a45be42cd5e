//! One allocation of device memory: who may have changed which of its bytes, and recording those.

use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::{RangeMap, RangeSet};

use super::queues::Batch;
use crate::c::capture::changes::copy_changes;

/// Is shown an offset in the allocation, and the bytes to record from there on.
pub type Record<'r> = &'r dyn Fn(u64, &[u8]);

/// Results that lie closer together, as an image's rows do, share a record. A replay has the bytes
/// between them as they were last recorded.
const PADDING: u64 = 256;

#[derive(Default)]
pub struct Allocation {
    pub size: u64,
    /// Work uses it in ways that no body tells.
    pub is_untracked: bool,
    /// By start and name, the ends of the resources of plain bytes that lie here.
    pub resources: BTreeMap<(u64, u64), u64>,
    /// The same for the opaque ones.
    pub opaque: BTreeMap<(u64, u64), u64>,
    /// Bytes that differ from run to run, such as timestamps.
    pub varying: RangeSet<u64>,
    /// Bytes that may be anything in a replay, such as those of an image in a driver's own layout.
    pub unknown: RangeSet<u64>,
    /// By queue, the number of the last batch that can write each byte, until that is compared.
    writers: BTreeMap<u64, RangeMap<u64, u64>>,
    /// By queue, the last of those that may leave some of its bytes to the program.
    partial_writers: BTreeMap<u64, u64>,
    /// Present from the first time that the program maps it.
    mapping: Option<Mapping>,
}

struct Mapping {
    base: usize,
    /// What a replay has in the memory. Both start as zeros.
    known: Vec<u8>,
    /// The parts of that which may no longer be zeros.
    used: RangeSet<u64>,
    /// What the program has mapped now.
    open: Option<Range<u64>>,
    /// What it has had mapped since those bytes were last looked at.
    exposed: RangeSet<u64>,
}

impl Allocation {
    pub fn new(size: u64) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn was_mapped(&self) -> bool {
        self.mapping.is_some()
    }

    pub fn is_mapped(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.open.is_some())
    }

    /// Notes that the program has mapped a range, of memory that starts at the address `base`.
    pub fn map(&mut self, base: usize, range: Range<u64>) {
        let mapping = self.mapping.get_or_insert_with(|| {
            let known = zeros(self.size as usize);
            Mapping { base, known, used: RangeSet::new(), open: None, exposed: RangeSet::new() }
        });
        mapping.open = Some(range).filter(|range| !range.is_empty());
        mapping.exposed.extend(mapping.open.clone());
    }

    pub fn unmap(&mut self) {
        self.mapping.iter_mut().for_each(|mapping| mapping.open = None);
    }

    pub fn add_writer(&mut self, range: Range<u64>, batch: Batch, is_partial: bool) {
        self.partial_writers.extend(is_partial.then_some((batch.queue, batch.number)));
        self.writers.entry(batch.queue).or_default().insert(range, batch.number);
    }

    pub fn partial_writers(&self) -> impl Iterator<Item = Batch> {
        self.partial_writers.iter().map(|(&queue, &number)| Batch { queue, number })
    }

    pub fn has_writers(&self) -> bool {
        self.writers.values().any(|writers| !writers.is_empty())
    }

    /// The bytes whose writers are among `chosen`.
    fn written_by(&self, chosen: impl Fn(Batch) -> bool) -> RangeSet<u64> {
        let all = self.writers.iter().flat_map(|(&queue, writers)| {
            writers.iter().map(move |(range, &number)| (range, Batch { queue, number }))
        });
        all.filter(|(_, batch)| chosen(*batch)).map(|(range, _)| range.clone()).collect()
    }

    /// Records what the program has changed, apart from the bytes that work may be writing.
    pub fn record_changes(&mut self, record: Record, is_running: impl Fn(Batch) -> bool) {
        let mut busy = self.written_by(is_running);
        // One resource over all of an allocation is a window on it, and no alias of the others.
        if self.resources.range(..=(0, u64::MAX)).any(|(_, end)| *end == self.size) {
            busy.extend(self.opaque.iter().map(|(&(start, _), &end)| start..end));
        }
        let Some(mapping) = &mut self.mapping else { return };
        let (mut parts, mut reached) = (Vec::new(), 0);
        for (&(start, _), &end) in &self.resources {
            let fresh = start.max(reached)..end;
            reached = reached.max(end);
            for exposed in mapping.exposed.overlapping(&fresh).filter(|_| !fresh.is_empty()) {
                parts.extend(busy.gaps(&(exposed.start.max(fresh.start)..exposed.end.min(end))));
            }
        }
        for part in parts {
            let mut changes = mapping.changes(part.clone());
            let is_unknown = self.unknown.overlaps(&part);
            if is_unknown {
                let unknown = self.unknown.overlapping(&part);
                let within = unknown.map(|it| it.start.max(part.start)..it.end.min(part.end));
                changes = Vec::from_iter(within.chain(changes).collect::<RangeSet<_>>());
                self.unknown.remove(part.clone());
            }
            // A program often loads the same data again, which is stored once if it is whole.
            if changes.iter().map(length).sum::<u64>() > length(&part) / 2 {
                changes = vec![part.clone()];
            }
            for change in changes {
                self.varying.remove(change.clone());
                record(change.start, mapping.known(&change));
            }
            if mapping.open.as_ref().is_none_or(|it| part.start < it.start || it.end < part.end) {
                mapping.exposed.remove(part);
                mapping.exposed.extend(mapping.open.clone());
            }
        }
    }

    /// Records, for replay to compare, the bytes whose writers have all ended.
    pub fn record_results(&mut self, record: Record, has_ended: impl Fn(Batch) -> bool) {
        let (mut ended, busy) = (self.written_by(&has_ended), self.written_by(|it| !has_ended(it)));
        busy.iter().for_each(|range| ended.remove(range.clone()));
        self.partial_writers.retain(|&queue, &mut number| !has_ended(Batch { queue, number }));
        let Some(mapping) = self.mapping.as_mut() else { return };
        let mut parts = Vec::<Range<u64>>::new();
        for range in ended {
            self.writers.values_mut().for_each(|writers| writers.remove(range.clone()));
            self.unknown.insert(range.clone());
            for steady in self.varying.gaps(&range) {
                mapping.changes(steady.clone());
                self.unknown.remove(steady.clone());
                let is_padding = |gap: Range<u64>| {
                    length(&gap) < PADDING && !self.unknown.overlaps(&gap) && !busy.overlaps(&gap)
                };
                match parts.last_mut() {
                    Some(last) if is_padding(last.end..steady.start) => last.end = steady.end,
                    _ => parts.push(steady),
                }
            }
        }
        parts.iter().for_each(|part| record(part.start, mapping.known(part)));
    }
}

impl Mapping {
    /// Brings the copy of a range up to date, and gives the parts of it that were not.
    fn changes(&mut self, range: Range<u64>) -> Vec<Range<u64>> {
        let known = &mut self.known[range.start as usize..range.end as usize];
        let start = (self.base + range.start as usize) as *const u8;
        // SAFETY: The range lies in the allocation, which can be read until it is freed.
        let memory = unsafe { std::slice::from_raw_parts(start, known.len()) };
        let changes = copy_changes(memory, known, !self.used.overlaps(&range));
        self.used.extend((!changes.is_empty()).then(|| range.clone()));
        let place = |it: Range<usize>| range.start + it.start as u64..range.start + it.end as u64;
        changes.into_iter().map(place).collect()
    }

    fn known(&self, range: &Range<u64>) -> &[u8] {
        &self.known[range.start as usize..range.end as usize]
    }
}

fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// Large pages, where they fit, spare most of the faults that filling it would take.
fn zeros(size: usize) -> Vec<u8> {
    const LARGE_PAGE: usize = 2 << 20;
    let zeros = vec![0; size];
    let start = (zeros.as_ptr() as usize).next_multiple_of(LARGE_PAGE);
    let end = (zeros.as_ptr() as usize + size) / LARGE_PAGE * LARGE_PAGE;
    if start < end {
        // SAFETY: The pages lie in the vector, and the advice changes none of their bytes.
        unsafe { libc::madvise(start as _, end - start, libc::MADV_HUGEPAGE) };
    }
    zeros
}
