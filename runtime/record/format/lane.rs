//! Lanes: the rings that threads write to, which hold the last calls of a trace that crashed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::block::Record;
use super::first_words;

/// A lane's state starts at a file position that is a multiple of this.
pub const ALIGN: u64 = 64;

/// The size of the state, which the ring follows.
pub const STATE_SIZE: usize = 128;

/// The word of the state that counts the bytes ever written. Only the lane's thread writes to its
/// cache line.
pub const HEAD: usize = 0;
/// The word of the state that is 1 while the lane's thread is in the library.
pub const INSIDE: usize = 1;
/// The word of the state that is one more than the command whose C pointers are being followed.
pub const READING: usize = 2;
/// The word of the state that holds the lane's thread number.
pub const THREAD: usize = 8;
/// The word of the state that counts the trace's lanes.
pub const LANES: usize = 9;

/// The word of the first lane's state that holds one more than the status of an exiting process.
pub const EXIT: usize = 14;

/// The first of the two words that say which position is reached by this many blocks.
pub const fn checkpoint(blocks: u64) -> usize {
    10 + 2 * (blocks & 1) as usize
}

/// The block count of a checkpoint that must not be used.
pub const NO_CHECKPOINT: u64 = u64::MAX;

/// The size of an entry's header.
pub const ENTRY_HEADER: usize = 24;

const OUTCOME: u64 = 1 << 48;

/// The header that sends a reader to the start of the ring.
pub const WRAP: [u64; 3] = [0, 0, u64::MAX];

/// The header of an entry whose payload numbers and arguments each fill less than 64 KiB.
#[inline]
pub fn entry_header(key: u64, record: &Record) -> [u64; 3] {
    let sizes = (record.args.len() as u64) << 16 | (record.payloads.len() as u64) << 32;
    let outcome = if record.is_outcome { OUTCOME } else { 0 };
    [key, record.receiver, u64::from(record.command) | sizes | outcome]
}

/// The entries of one lane that no block holds yet.
#[derive(Debug)]
pub struct Pending<'a> {
    thread: u32,
    /// Up to the end of the ring, and then from its start.
    parts: [&'a [u8]; 2],
}

impl<'a> Pending<'a> {
    /// The entries in these two parts of a ring.
    pub fn new(thread: u32, parts: [&'a [u8]; 2]) -> Self {
        Self { thread, parts }
    }

    /// How many bytes have not been merged.
    pub fn left(&self) -> usize {
        self.parts[0].len() + self.parts[1].len()
    }

    /// The key of the last entry.
    pub fn last_key(mut self) -> Option<u64> {
        let next = || {
            let (key, _, size) = self.peek()?;
            self.parts[0] = &self.parts[0][size..];
            Some(key)
        };
        std::iter::from_fn(next).last()
    }

    /// The next entry's key, record and size.
    #[inline(always)]
    fn peek(&mut self) -> Option<(u64, Record<'a>, usize)> {
        let [key, receiver, word] = match first_words(self.parts[0]) {
            Some(header) if header[2] != WRAP[2] => header,
            _ => {
                self.parts = [self.parts[1], &[]];
                first_words(self.parts[0])?
            }
        };
        let rest = &mut &self.parts[0][ENTRY_HEADER..];
        let payloads = rest.split_off(..usize::from((word >> 32) as u16))?;
        let args = rest.split_off(..usize::from((word >> 16) as u16))?;
        let (command, is_outcome) = (word as u16, word & OUTCOME != 0);
        let record = Record { command, is_outcome, thread: self.thread, receiver, payloads, args };
        Some((key, record, ENTRY_HEADER + payloads.len() + args.len()))
    }
}

/// The ranges of a ring of `capacity` bytes that lie between two positions.
pub fn ranges(tail: u64, head: u64, capacity: usize) -> Option<[std::ops::Range<usize>; 2]> {
    let len = usize::try_from(head.checked_sub(tail)?).ok().filter(|&len| len <= capacity)?;
    let start = tail.checked_rem(capacity as u64)? as usize;
    let first = len.min(capacity - start);
    Some([start..start + first, 0..len - first])
}

/// Hands `take` the entries with keys below `limit`, in order, until it answers false.
///
/// Returns whether it reached the last of them.
pub fn merge(lanes: &mut [Pending], limit: u64, mut take: impl FnMut(Record) -> bool) -> bool {
    let first_key = |(index, lane): (usize, &mut Pending)| Some(Reverse((lane.peek()?.0, index)));
    let mut queue: BinaryHeap<_> = lanes.iter_mut().enumerate().filter_map(first_key).collect();
    while let Some(Reverse((_, index))) = queue.pop() {
        let rival = queue.peek().map_or(u64::MAX, |Reverse((key, _))| *key);
        let lane = &mut lanes[index];
        while let Some((key, record, size)) = lane.peek().filter(|(key, ..)| *key < limit) {
            if key > rival {
                queue.push(Reverse((key, index)));
                break;
            }
            lane.parts[0] = &lane.parts[0][size..];
            if !take(record) {
                return false;
            }
        }
    }
    true
}
