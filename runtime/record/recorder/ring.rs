//! A lane in memory: a ring with one producer and one consumer, mapped from the trace file.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use memmap2::{MmapOptions, MmapRaw};

use super::session::Apart;
use crate::format::block::Record;
use crate::format::copy_short;
use crate::format::lane::{self, ENTRY_HEADER, NO_CHECKPOINT, Pending, STATE_SIZE};
use crate::format::log::Log;
use crate::format::segment::{FIXED_HEADER, Kind, Packed, Segment};
use crate::os;

/// The largest entry. A small ring has room for it wherever its head stands.
pub(super) const MAX_ENTRY: usize = 32 << 10;
/// What each thread starts with, since a program may have thousands that make few calls. It never
/// wraps: the thread moves on when it is full.
pub(super) const TINY_RING: usize = 8 << 10;
pub(super) const SMALL_RING: usize = 4 * MAX_ENTRY;
pub(super) const LARGE_RING: usize = 1 << 20;

const CLAIM_AHEAD: usize = 1024;

pub(super) struct Ring {
    map: MmapRaw,
    capacity: usize,
    thread: u32,
    /// Bytes before this position are safe in blocks, and may be overwritten.
    released: Apart<AtomicU64>,
}

impl Ring {
    /// Says in the file whether the lane's thread is in the library.
    #[inline]
    pub fn set_inside(&self, is_inside: bool) {
        self.store(lane::INSIDE, is_inside.into());
    }

    /// Says in the file whose arguments the lane's thread is reading from the program's memory.
    #[cfg(feature = "c")]
    #[inline]
    pub fn set_reading(&self, command: Option<u16>) {
        self.store(lane::READING, command.map_or(0, |command| u64::from(command) + 1));
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
    }

    /// Says in the file that the process is ending with this status.
    pub fn set_exit(&self, status: u8) {
        self.store(lane::EXIT, u64::from(status) + 1);
    }

    #[inline]
    fn word(&self, index: usize) -> &AtomicU64 {
        // SAFETY: The state is aligned, lives as long as `self` and is only used through atomics.
        let state = unsafe { &*self.map.as_ptr().cast::<[AtomicU64; STATE_SIZE / 8]>() };
        &state[index]
    }

    #[inline]
    fn store(&self, index: usize, value: u64) {
        self.word(index).store(value.to_le(), Release);
    }

    #[inline]
    fn data(&self) -> *mut u8 {
        self.map.as_mut_ptr().wrapping_add(STATE_SIZE)
    }
}

/// Adds a lane to the file. Zeros are written, as a hole would raise SIGBUS on a full disk.
pub(super) fn add(log: &mut Log, thread: u32, capacity: usize) -> io::Result<(Producer, Consumer)> {
    let body = log.end() + FIXED_HEADER as u64;
    let state = body.next_multiple_of(lane::ALIGN);
    let zeros = vec![0; (state - body) as usize + STATE_SIZE + capacity];
    let segment = log.append(&Packed::plain(Kind::LANE, zeros))?;
    let map = MmapOptions::new().offset(state).len(STATE_SIZE + capacity).map_raw(log.file()?)?;
    // One system call is cheaper than a fault for each page. Older kernels refuse it.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::PopulateWrite);
    let released = Apart(AtomicU64::new(0));
    let ring = &*Box::leak(Box::new(Ring { map, capacity, thread, released }));
    ring.store(lane::THREAD, thread.into());
    let producer = Producer { ring, head: 0, index: 0, room: 0, announced: 0 };
    Ok((producer, Consumer { ring, segment, tail: 0, next_tail: 0 }))
}

/// The writing end of a lane.
pub(super) struct Producer {
    pub ring: &'static Ring,
    /// How many bytes were ever written, and where that falls in the ring.
    head: u64,
    index: usize,
    /// How many bytes from `index` on are known to be free and inside the ring.
    room: usize,
    /// The head when the consumer was last asked to run.
    announced: u64,
}

impl Producer {
    #[inline]
    pub fn thread(&self) -> u32 {
        self.ring.thread
    }

    #[inline]
    pub fn has_room(&self, size: usize) -> bool {
        size <= self.room
    }

    /// Whether this is a thread's first ring, and an entry does not fit in what is left of it.
    pub fn has_filled_tiny_ring(&self, size: usize) -> bool {
        self.ring.capacity == TINY_RING && self.index + size > TINY_RING
    }

    /// Looks again for room for an entry of at most [`MAX_ENTRY`] bytes.
    pub fn find_room(&mut self, size: usize) -> bool {
        let capacity = self.ring.capacity;
        let mut free = capacity - (self.head - self.ring.released.load(Acquire)) as usize;
        let to_end = capacity - self.index;
        if to_end < size && to_end + size <= free {
            self.room = to_end;
            self.write(lane::WRAP, &[], &[]);
            self.head += self.room as u64;
            self.index = 0;
            free -= to_end;
        }
        // Short stretches bring the producer back here often enough to wake the consumer in time.
        self.room = free.min(capacity - self.index).min(size.max(capacity / 8));
        self.has_room(size)
    }

    /// Whether enough has been written since the last time to be worth a block.
    pub fn is_due(&mut self) -> bool {
        let is_due =
            self.head - self.announced >= self.ring.capacity.max(SMALL_RING) as u64 * 3 / 8;
        if is_due {
            self.announced = self.head;
        }
        is_due
    }

    /// Whether this is the first time that a small ring is due. See [`Self::is_due`].
    pub fn has_outgrown_ring(&self) -> bool {
        self.ring.capacity == SMALL_RING && self.announced < SMALL_RING as u64 * 6 / 8
    }

    /// Writes and publishes an entry that there is room for.
    #[inline(always)]
    pub fn push(&mut self, key: u64, record: &Record) {
        self.write(lane::entry_header(key, record), record.payloads, record.args);
        self.ring.store(lane::HEAD, self.head);
    }

    #[inline(always)]
    fn write(&mut self, header: [u64; 3], payloads: &[u8], args: &[u8]) {
        let size = ENTRY_HEADER + payloads.len() + args.len();
        if !self.has_room(size) {
            return;
        }
        // SAFETY: `room` bytes from `index` lie in the ring, and the consumer has released them.
        unsafe {
            let entry = self.ring.data().add(self.index);
            claim(entry.wrapping_add(CLAIM_AHEAD));
            entry.cast::<[u64; 3]>().write_unaligned(header.map(u64::to_le));
            let body = entry.add(ENTRY_HEADER);
            if !payloads.is_empty() {
                body.copy_from_nonoverlapping(payloads.as_ptr(), payloads.len());
            }
            copy_short(args, body.add(payloads.len()));
        }
        self.head += size as u64;
        self.index += size;
        self.room -= size;
    }
}

/// Takes a cache line back from the consumer's core early. Waiting for it would cost more than all
/// the rest of a small call.
#[inline(always)]
fn claim(_line: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: A prefetch changes nothing that a program can see, and takes any address.
    unsafe {
        std::arch::asm!(
            "prefetchw [{}]",
            in(reg) _line,
            options(nostack, readonly, preserves_flags),
        );
    }
}

/// The reading end of a lane.
pub(super) struct Consumer {
    pub ring: &'static Ring,
    pub segment: Segment,
    tail: u64,
    /// Where the tail will be once the block that is being written is safe.
    next_tail: u64,
}

impl Consumer {
    /// The published entries that no block holds.
    pub fn pending(&mut self) -> Pending<'_> {
        self.next_tail = u64::from_le(self.ring.word(lane::HEAD).load(Acquire)).max(self.tail);
        let ranges = lane::ranges(self.tail, self.next_tail, self.ring.capacity);
        let parts = ranges.unwrap_or_default().map(|range| {
            // SAFETY: The range is in the ring, and the producer leaves published bytes alone
            // until `release`, which cannot run while they are borrowed.
            unsafe { std::slice::from_raw_parts(self.ring.data().add(range.start), range.len()) }
        });
        Pending::new(self.ring.thread, parts)
    }

    /// Says in the file that `blocks` blocks hold all but `left` of the bytes last pending.
    pub fn checkpoint(&mut self, blocks: u64, left: usize) {
        self.next_tail -= left as u64;
        self.ring.store(lane::checkpoint(blocks) + 1, self.next_tail);
        self.ring.store(lane::checkpoint(blocks), blocks);
    }

    /// Frees the bytes before the checkpoint, once the file has that many blocks.
    pub fn release(&mut self, blocks: u64) {
        self.ring.store(lane::checkpoint(blocks + 1), NO_CHECKPOINT);
        self.tail = self.next_tail;
        self.ring.released.store(self.tail, Release);
    }

    /// Says in the file how many lanes it has, so that a reader notices a missing one.
    pub fn set_lane_count(&self, lanes: usize) {
        self.ring.store(lane::LANES, lanes as u64);
    }

    /// Cuts the ring off from the file, if the system can.
    pub fn detach(&mut self) -> bool {
        // SAFETY: Only `pending` lends plain bytes, and it borrows `self`.
        unsafe { os::detach(&self.ring.map) }
    }
}
