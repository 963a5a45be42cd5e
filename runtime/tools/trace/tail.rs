//! Recovering the last calls of an unfinished trace from its lanes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use apic_record::format::attachment::Attachment;
use apic_record::format::block::{BlockBuilder, FrameMarks};
use apic_record::format::lane::{self, Pending, STATE_SIZE};
use apic_record::format::segment::Segment;
use apic_record::format::{damaged, words};

use super::scan::Contents;

/// How many bytes may wait in all lanes together.
const MAX_PENDING: usize = 256 << 20;

/// The calls that follow the last block.
pub(super) struct Tail {
    pub block: BlockBuilder,
    /// Whether they are all that the lanes hold.
    pub is_whole: bool,
    /// The status, if the process said that it was exiting.
    pub status: Option<u8>,
    /// The threads that were inside a call.
    pub inside: Vec<u64>,
    /// The commands whose arguments were being read from the program's memory.
    pub reading: Vec<u64>,
}

/// What one lane holds past the last block.
struct Waiting {
    state: Vec<u64>,
    parts: [Vec<u8>; 2],
}

impl Waiting {
    fn pending(&self) -> Pending<'_> {
        Pending::new(self.state[lane::THREAD] as u32, [&self.parts[0], &self.parts[1]])
    }
}

/// Gives `None` if the lanes do not continue from the last block, as when the file was cut.
pub(super) fn recover(
    file: &File,
    lanes: &[Segment],
    contents: &Contents,
    marks: FrameMarks,
) -> io::Result<Option<Tail>> {
    let blocks = contents.blocks.len() as u64;
    let Some(mut waiting) = read_lanes(file, lanes, blocks)? else { return Ok(None) };
    let mut limit = u64::MAX;
    if contents.is_live {
        // Lanes are read one after another. Only a second reading is sure to hold every call that
        // came before those of the first.
        let last = waiting.iter().filter_map(|lane| lane.pending().last_key()).max();
        limit = last.map_or(0, |key| key.saturating_add(1));
        let Some(again) = read_lanes(file, lanes, blocks)? else { return Ok(None) };
        waiting = again;
    }
    let mut pending: Vec<_> = waiting.iter().map(Waiting::pending).collect();
    let mut block = BlockBuilder::new(marks, contents.counts());
    let took_all = lane::merge(&mut pending, limit, |record| {
        let mut numbers =
            words(record.payloads).filter_map(|it| Attachment::from_word(it).payload());
        let is_whole = numbers.all(|it| contents.payloads.offset(it).is_some());
        is_whole.then(|| block.push(record)).is_some()
    });
    let is_whole = took_all && pending.iter().all(|lane| lane.left() == 0);
    let status = waiting[0].state[lane::EXIT].checked_sub(1).map(|status| status as u8);
    let inside = waiting.iter().filter(|lane| lane.state[lane::INSIDE] == 1);
    let inside = inside.map(|lane| lane.state[lane::THREAD]).collect();
    let reading = waiting.iter().filter_map(|lane| lane.state[lane::READING].checked_sub(1));
    Ok(Some(Tail { block, is_whole, status, inside, reading: reading.collect() }))
}

fn read_lanes(file: &File, lanes: &[Segment], blocks: u64) -> io::Result<Option<Vec<Waiting>>> {
    let (mut all, mut total) = (Vec::new(), 0);
    for segment in lanes {
        let Some(lane) = read_lane(file, segment, blocks)? else { return Ok(None) };
        if lane.state[lane::HEAD] != 0 && lane.state[lane::LANES] > lanes.len() as u64 {
            return Ok(None);
        }
        total += lane.parts[0].len() + lane.parts[1].len();
        if total > MAX_PENDING {
            return Err(malformed(segment));
        }
        all.push(lane);
    }
    Ok(Some(all).filter(|all| !all.is_empty()))
}

fn read_lane(mut file: &File, segment: &Segment, blocks: u64) -> io::Result<Option<Waiting>> {
    let start = segment.body_offset().next_multiple_of(lane::ALIGN);
    let ring = start + STATE_SIZE as u64;
    let capacity = segment.end().checked_sub(ring).ok_or_else(|| malformed(segment))?;
    let mut read = |offset: u64, len: usize| {
        let mut bytes = vec![0; len];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    };
    let state: Vec<_> = words(&read(start, STATE_SIZE)?).collect();
    let checkpoint = lane::checkpoint(blocks);
    if state[lane::HEAD] == 0 {
        return Ok(Some(Waiting { state, parts: Default::default() }));
    }
    if state[checkpoint] != blocks {
        return Ok(None);
    }
    let ranges = lane::ranges(state[checkpoint + 1], state[lane::HEAD], capacity as usize);
    let [first, second] =
        ranges.ok_or_else(|| malformed(segment))?.map(|it| read(ring + it.start as u64, it.len()));
    let parts = [first?, second?];
    // A recorder gives up this checkpoint before it writes over those bytes.
    let is_intact = words(&read(start, STATE_SIZE)?).nth(checkpoint) == Some(blocks);
    Ok(is_intact.then_some(Waiting { state, parts }))
}

fn malformed(lane: &Segment) -> io::Error {
    damaged(lane.offset, "a lane is malformed")
}
