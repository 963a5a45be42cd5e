//! Recovering the last calls of an unfinished trace from its lanes.

use std::fs::File;
use std::io;

use apic_record::format::block::{BlockBuilder, Counts, FrameMarks};
use apic_record::format::lane::{self, Pending, STATE_SIZE};
use apic_record::format::segment::Segment;
use apic_record::format::{damaged, words};

/// How many bytes may wait in all lanes together.
const MAX_PENDING: usize = 256 << 20;

/// How far the whole segments of the file reach.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub blocks: u64,
    pub log_end: u64,
}

/// The calls that follow the last block, and whether they are all there.
///
/// Gives `None` if the lanes do not continue from that block, because the file was cut.
pub(super) fn recover(
    file: &File,
    lanes: &[Segment],
    place: Place,
    marks: FrameMarks,
    start: Counts,
) -> io::Result<Option<(BlockBuilder, bool)>> {
    let mut waiting = Vec::new();
    let mut total = 0;
    for segment in lanes {
        let wrong = || damaged(segment.offset, "a lane is malformed");
        let body = segment.unchecked(file)?;
        let slack = segment.body_offset().next_multiple_of(lane::ALIGN) - segment.body_offset();
        let aligned = body.get(slack as usize..).ok_or_else(wrong)?;
        let (state, ring) = aligned.split_at_checked(STATE_SIZE).ok_or_else(wrong)?;
        let state: Vec<_> = words(state).collect();
        if state[lane::HEAD] == 0 {
            continue;
        }
        let checkpoint = lane::checkpoint(place.blocks);
        if state[checkpoint] != place.blocks || state[lane::LANES] > lanes.len() as u64 {
            return Ok(None);
        }
        let ranges = lane::ranges(state[checkpoint + 1], state[lane::HEAD], ring.len());
        let parts = ranges.ok_or_else(wrong)?.map(|range| ring[range].to_vec());
        total += parts[0].len() + parts[1].len();
        if total > MAX_PENDING {
            return Err(wrong());
        }
        waiting.push((state[lane::THREAD] as u32, parts));
    }
    if lanes.is_empty() {
        return Ok(None);
    }
    let mut pending: Vec<_> =
        waiting.iter().map(|(thread, [a, b])| Pending::new(*thread, [a, b])).collect();
    let mut block = BlockBuilder::new(marks, start);
    let took_all = lane::merge(&mut pending, u64::MAX, |record| {
        let is_whole = words(record.payloads).all(|offset| offset < place.log_end);
        is_whole.then(|| block.push(record)).is_some()
    });
    Ok(Some((block, took_all && pending.iter().all(|lane| lane.left() == 0))))
}
