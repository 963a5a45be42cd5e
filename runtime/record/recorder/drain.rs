//! Merging the lanes into blocks.

use std::io;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use super::ring::{self, Consumer, LARGE_RING, Producer, TINY_RING};
use super::session::{Session, lock};
use crate::format::block::{BlockBuilder, Counts, FrameMarks, Record};
use crate::format::lane;
use crate::format::segment::MAX_BODY;
use crate::os;

/// A block ends once its records fill this much.
const BLOCK_SIZE: usize = 1 << 20;

/// How many lanes get a large ring.
const LARGE_LANES: usize = 8;

/// How long the background thread stays without work.
const IDLE: Duration = Duration::from_secs(2);

/// Owns the reading ends of the lanes, and writes the blocks.
pub(super) struct Merger {
    pub lanes: Vec<Consumer>,
    block: BlockBuilder,
    blocks: u64,
    threads: u32,
    large_lanes: usize,
}

impl Merger {
    pub fn new(marks: FrameMarks) -> Self {
        Self {
            lanes: Vec::new(),
            block: BlockBuilder::new(marks, Counts::default()),
            blocks: 0,
            threads: 0,
            large_lanes: 0,
        }
    }

    /// A tiny lane for a new thread, which keeps the trace of an early crash small.
    pub fn add_lane(&mut self, session: &Session) -> io::Result<Producer> {
        self.threads += 1;
        self.add(session, self.threads, TINY_RING)
    }

    /// A large lane for a busy thread, if one may still be added and the disk has room for it.
    pub fn add_large_lane(&mut self, session: &Session, thread: u32) -> Option<Producer> {
        self.large_lanes += 1;
        (self.large_lanes <= LARGE_LANES)
            .then(|| self.add_next_lane(session, thread, LARGE_RING))?
            .ok()
    }

    /// A lane for a thread that has outgrown its own.
    pub fn add_next_lane(
        &mut self,
        session: &Session,
        thread: u32,
        capacity: usize,
    ) -> io::Result<Producer> {
        let producer = self.add(session, thread, capacity)?;
        // The thread's next call must sort after all those in its old lane.
        session.clock.fetch_add(1, AcqRel);
        Ok(producer)
    }

    fn add(&mut self, session: &Session, thread: u32, capacity: usize) -> io::Result<Producer> {
        let count = self.lanes.len() + 1;
        let (producer, mut consumer) = session.with_log(|log| ring::add(log, thread, capacity))?;
        consumer.checkpoint(self.blocks, 0);
        consumer.release(self.blocks);
        session.first_lane.get_or_init(|| consumer.ring);
        self.lanes.push(consumer);
        self.lanes.iter().for_each(|lane| lane.set_lane_count(count));
        Ok(producer)
    }

    /// Moves every call that has been published so far into blocks.
    pub fn drain(&mut self, session: &Session) -> io::Result<()> {
        // A call with a lower key took it before this tick, so whatever had to come before that
        // call was published before this tick too, and will be seen below.
        let limit = (session.clock.fetch_add(1, AcqRel) + 1) * 2;
        while !self.write_block(session, limit, None)? {}
        Ok(())
    }

    /// Writes a record that is too large for a lane, after everything published so far.
    #[cold]
    pub fn write_alone(&mut self, session: &Session, record: Record) -> io::Result<()> {
        if (record.args.len() + record.payloads.len()) as u64 > MAX_BODY - 64 {
            return Err(io::Error::other("a call has over 64 MiB of arguments besides its data"));
        }
        self.drain(session)?;
        self.write_block(session, 0, Some(record)).map(drop)
    }

    /// Writes a block of the entries below `limit`, and says whether it took them all.
    fn write_block(
        &mut self,
        session: &Session,
        limit: u64,
        extra: Option<Record>,
    ) -> io::Result<bool> {
        // Closed lanes read as empty, so a producer that waits for room must learn of it here.
        session.with_log(|_| Ok(()))?;
        let Self { lanes, block, blocks, .. } = self;
        if !block.records().is_empty() {
            return Err(io::Error::other("an earlier block could not be written"));
        }
        let mut pending: Vec<_> = lanes.iter_mut().map(Consumer::pending).collect();
        let took_all = lane::merge(&mut pending, limit, |record| {
            block.push(record);
            block.records().len() < BLOCK_SIZE
        });
        extra.into_iter().for_each(|record| block.push(record));
        if block.records().is_empty() {
            return Ok(true);
        }
        let left: Vec<_> = pending.iter().map(lane::Pending::left).collect();
        lanes.iter_mut().zip(left).for_each(|(lane, left)| lane.checkpoint(*blocks + 1, left));
        if let Err(error) = session.append(&block.pack(session.next_id.load(Relaxed))) {
            // Stopping under the lock makes this the error that the user is told of.
            let kind = error.kind();
            session.or_stop::<()>(Err(error));
            return Err(kind.into());
        }
        *blocks += 1;
        lanes.iter_mut().for_each(|lane| lane.release(*blocks));
        block.next_block();
        Ok(took_all)
    }
}

/// Asks the background thread to drain the lanes. Without one, their producers do.
pub(super) fn wake(session: &'static Session) {
    session.drain_wanted.store(true, Relaxed);
    let mut drainer = lock(&session.drainer);
    if drainer.is_none() {
        let builder = thread::Builder::new().name("apic-record".into());
        let spawned = os::without_signals(|| builder.spawn(move || run(session)));
        *drainer = spawned.ok().map(|handle| handle.thread().clone());
    }
    drainer.iter().for_each(thread::Thread::unpark);
}

fn run(session: &Session) {
    loop {
        while session.drain_wanted.swap(false, Relaxed) && session.is_recording() {
            session.or_stop(lock(&session.merger).drain(session));
        }
        let since = Instant::now();
        thread::park_timeout(IDLE);
        let mut drainer = lock(&session.drainer);
        if !session.drain_wanted.load(Relaxed) && since.elapsed() >= IDLE {
            return *drainer = None;
        }
    }
}
