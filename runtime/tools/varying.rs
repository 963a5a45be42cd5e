//! Which bytes of a readback differ from run to run, by the effects that the description states.

use std::ops::Range;

use anyhow::Result;
use apic_record::format::content_hash;
use apic_record::state::Variation;
use foldhash::HashMap;
use rangemap::RangeSet;

use crate::{Call, Calls, NewModel, Readback, Run, Trace};

/// The most rows of one `fills_steady` that are followed. Varying bytes in later rows stay so.
const MAX_ROWS: u64 = 1 << 16;

/// Runs the model over a trace, but only as far as it is asked about.
pub struct Varying<'t> {
    calls: Calls<'t>,
    new_model: NewModel,
    model: Option<Run>,
    /// The index of the record that was run last, and whether it is an outcome.
    reached: Option<(u64, bool)>,
    /// The varying ranges of each object that has any. An entry stays after the object's drop,
    /// since work that is submitted later may still read it.
    objects: HashMap<u64, RangeSet<u64>>,
    /// By call, the varying ranges of its readback.
    readbacks: HashMap<u64, Vec<Range<u64>>>,
    /// A call that has ended, whose entry in `readbacks` the next step removes.
    over: Option<u64>,
}

impl<'t> Varying<'t> {
    pub fn new(trace: &'t Trace, new_model: NewModel) -> Self {
        let (model, reached, objects, readbacks, over) = Default::default();
        Self { calls: trace.calls(), new_model, model, reached, objects, readbacks, over }
    }

    /// The ranges that vary in a record's readback of `len` bytes. Ask in the order of the trace.
    pub fn in_readback(
        &mut self,
        index: u64,
        is_outcome: bool,
        len: u64,
    ) -> Result<Vec<Range<usize>>> {
        while self.reached != Some((index, is_outcome)) && self.step()? {}
        let ranges = self.readbacks.get(&index).into_iter().flatten();
        let within = |range: &Range<u64>| range.start as usize..range.end.min(len) as usize;
        Ok(ranges.filter(|range| range.start < len).map(within).collect())
    }

    /// The parts of a readback that another run can be checked on, with their hashes: all of it,
    /// or those that do not vary if the trace kept its bytes, or else none.
    pub fn checks(&mut self, call: &Call, readback: Readback) -> Result<Vec<(Range<usize>, u64)>> {
        let varies = self.in_readback(call.index, call.is_outcome, readback.len)?;
        let whole = 0..readback.len as usize;
        if varies.is_empty() {
            return Ok(vec![(whole, readback.hash)]);
        }
        let Some(kept) = readback.bytes.filter(|kept| kept.len() == whole.end) else {
            return Ok(Vec::new());
        };
        let hashed = |part: Range<usize>| (part.clone(), content_hash(&kept[part]) as u64);
        Ok(RangeSet::from_iter(varies).gaps(&whole).map(hashed).collect())
    }

    /// The objects that hold such bytes once this call has been made.
    pub(crate) fn objects_after(mut self, index: u64) -> Result<impl Iterator<Item = u64>> {
        while self.reached != Some((index, false)) && self.step()? {}
        Ok(self.objects.into_keys())
    }

    fn step(&mut self) -> Result<bool> {
        let Some(call) = self.calls.next_call()? else { return Ok(false) };
        let model = match &mut self.model {
            Some(model) => model,
            unmade => unmade.insert(Run::new(self.new_model)?),
        };
        self.over.take().map(|index| self.readbacks.remove(&index));
        self.reached = Some((call.index, call.is_outcome));
        // A body that fails states fewer effects, and its bytes are then compared like any others.
        let _ = model.step(&call);
        for &(id, variation) in model.variations() {
            if let Variation::ReadBack { start } = variation {
                let ranges = moved(self.objects.get(&id), start..u64::MAX, 0);
                self.readbacks.extend((!ranges.is_empty()).then_some((call.index, ranges)));
            } else {
                apply(&mut self.objects, id, variation);
            }
        }
        if !self.readbacks.is_empty() && (call.is_outcome || call.definition().outcome.is_none()) {
            self.over = Some(call.index);
        }
        Ok(true)
    }
}

fn apply(objects: &mut HashMap<u64, RangeSet<u64>>, id: u64, variation: Variation) {
    let span = |start: u64, size| start..start.saturating_add(size);
    let (start, size, stride, count, new) = match variation {
        Variation::Varies { start, size } => (start, size, size, 1, vec![span(start, size)]),
        Variation::Steady { start, size, stride, count } => {
            (start, size, stride, count, Vec::new())
        }
        Variation::Copied { start, size, source, from } => {
            (start, size, size, 1, moved(objects.get(&source), span(from, size), start))
        }
        Variation::Computed { start, size, source, from, length } => {
            let input = span(from, length);
            if input.is_empty() || !objects.get(&source).is_some_and(|it| it.overlaps(&input)) {
                return;
            }
            (start, size, size, 1, vec![span(start, size)])
        }
        Variation::ReadBack { .. } => return,
    };
    if new.is_empty() && !objects.contains_key(&id) {
        return;
    }
    let held = objects.entry(id).or_default();
    let (size, count) =
        if stride == size { (size.saturating_mul(count), 1) } else { (size, count) };
    let rows = (0..count.min(MAX_ROWS)).map(|row| start.saturating_add(row.saturating_mul(stride)));
    let rows = rows.map(|start| span(start, size)).filter(|row| !row.is_empty());
    rows.for_each(|row| held.remove(row));
    held.extend(new.into_iter().filter(|range| !range.is_empty()));
    if held.is_empty() {
        objects.remove(&id);
    }
}

/// What varies in `range` of an object, were that range to start at `to`.
fn moved(held: Option<&RangeSet<u64>>, range: Range<u64>, to: u64) -> Vec<Range<u64>> {
    let place = |at: u64| (at.clamp(range.start, range.end) - range.start).saturating_add(to);
    let parts = held.into_iter().flat_map(|held| held.overlapping(&range));
    parts.map(|part| place(part.start)..place(part.end)).filter(|it| !it.is_empty()).collect()
}
