//! The calling thread's side of recording: its lane, and the order of its calls.

use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::ring::{MAX_ENTRY, Producer, Ring, SMALL_RING};
use super::session::{Session, lock};
use super::{Affinity, drain};
use crate::Encoder;
use crate::format::attachment::Attachment;
use crate::format::block::Record;
use crate::format::lane::ENTRY_HEADER;

thread_local! {
    /// This thread's leases, the one used last first.
    static LEASES: Cell<Option<Box<Lease>>> = const { Cell::new(None) };
}

/// What a call must keep its order with.
#[derive(Clone, Copy)]
pub(super) enum Order<'a> {
    Global,
    Receiver(&'a Affinity),
}

/// A thread's use of one lane, which goes back to the session when the thread ends.
#[repr(align(128))]
pub(super) struct Lease {
    session: &'static Session,
    /// Only `None` while the lease is dropped.
    producer: Option<Producer>,
    encoder: Encoder,
    /// The thread's lease from another session.
    other: Option<Box<Lease>>,
}

/// Takes this thread's lease for the length of one record.
#[inline]
pub(super) fn take(session: &'static Session) -> Option<Box<Lease>> {
    match LEASES.try_with(Cell::take).ok().flatten() {
        Some(lease) if std::ptr::eq(lease.session, session) => Some(lease),
        others => find_or_start(session, others),
    }
}

#[cold]
fn find_or_start(session: &'static Session, mut rest: Option<Box<Lease>>) -> Option<Box<Lease>> {
    let (mut found, mut others) = (None, None);
    while let Some(mut lease) = rest {
        rest = lease.other.take();
        if std::ptr::eq(lease.session, session) {
            found = Some(lease);
        } else if lease.session.is_recording() {
            lease.other = others;
            others = Some(lease);
        }
    }
    let mut lease = found.or_else(|| {
        let idle = lock(&session.idle).pop();
        let producer = idle.or_else(|| session.or_stop(lock(&session.merger).add_lane(session)))?;
        let encoder = Encoder::with_sink(session, session.settings.keep_results);
        Some(Box::new(Lease { session, producer: Some(producer), encoder, other: None }))
    })?;
    lease.other = others;
    Some(lease)
}

/// Attaches something to this thread's next record.
pub(super) fn attach(session: &'static Session, attachment: Attachment) {
    if let Some(mut lease) = take(session) {
        lease.encoder.attach(attachment);
        put_back(lease);
    }
}

/// The ring that this thread writes to.
#[inline]
pub(super) fn ring(session: &'static Session) -> Option<&'static Ring> {
    let lease = take(session)?;
    let ring = lease.producer.as_ref().map(|producer| producer.ring);
    put_back(lease);
    ring
}

/// Publishes what the lease's encoder holds as the arguments of `record`.
// A copy in every command would be over a third of a capture layer's code in a debug build.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn commit(mut lease: Box<Lease>, record: Record, order: Order) {
    lease.publish(record, order);
    lease.encoder.clear();
    put_back(lease);
}

#[inline(always)]
fn put_back(lease: Box<Lease>) {
    // A thread that is ending can keep nothing, and leases a lane for each record.
    let _ = LEASES.try_with(|leases| leases.set(Some(lease)));
}

impl Lease {
    #[inline]
    pub fn encoder(&mut self) -> &mut Encoder {
        &mut self.encoder
    }

    #[cfg(feature = "c")]
    #[inline]
    pub fn set_reading(&self, command: Option<u16>) {
        self.producer.as_ref().inspect(|producer| producer.ring.set_reading(command));
    }

    #[inline(always)]
    fn publish(&mut self, record: Record, order: Order) {
        if let Self { session, producer: Some(producer), encoder, .. } = self
            && encoder.payloads.is_empty()
            && encoder.args.len() <= MAX_ENTRY - ENTRY_HEADER
            && producer.has_room(ENTRY_HEADER + encoder.args.len())
        {
            let key = key(session, producer.thread(), order);
            return producer.push(key, &Record { args: &encoder.args, payloads: &[], ..record });
        }
        self.publish_any(record, order);
    }

    #[inline(never)]
    fn publish_any(&mut self, record: Record, order: Order) {
        let Self { session, producer: Some(producer), encoder, .. } = self else { return };
        let (thread, payloads, args) = (producer.thread(), &*encoder.payloads, &*encoder.args);
        let record = Record { thread, payloads, args, ..record };
        let size = ENTRY_HEADER + payloads.len() + args.len();
        if !session.is_recording() {
            // Its payloads may not have been stored.
            session.miss_call();
        } else if size > MAX_ENTRY {
            session.or_stop(lock(&session.merger).write_alone(session, record));
            *encoder = Encoder::with_sink(*session, session.settings.keep_results);
        } else if producer.has_room(size)
            || session.or_stop(make_room(session, producer, size)).is_some()
        {
            producer.push(key(session, thread, order), &record);
        }
    }
}

/// The sort key of a call. Most calls move the clock on; the others sort between two ticks.
#[inline]
fn key(session: &Session, thread: u32, order: Order) -> u64 {
    if let Order::Receiver(Affinity(last_thread)) = order {
        if last_thread.load(Relaxed) == thread {
            return session.clock.load(Acquire) * 2;
        }
        last_thread.store(thread, Relaxed);
    }
    session.clock.fetch_add(1, AcqRel) * 2 + 1
}

#[cold]
fn make_room(session: &'static Session, producer: &mut Producer, size: usize) -> io::Result<()> {
    if producer.has_filled_tiny_ring(size) {
        *producer = lock(&session.merger).add_next_lane(session, producer.thread(), SMALL_RING)?;
    } else if producer.is_due() {
        if producer.has_outgrown_ring()
            && let Some(larger) = lock(&session.merger).add_large_lane(session, producer.thread())
        {
            *producer = larger;
        }
        drain::wake(session);
    }
    while !producer.find_room(size) {
        // The background thread is behind or busy, so wait for it and then do its work.
        let mut merger = lock(&session.merger);
        if !producer.find_room(size) {
            merger.drain(session)?;
        }
    }
    Ok(())
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.session.is_recording() {
            lock(&self.session.idle).extend(self.producer.take());
        }
    }
}
