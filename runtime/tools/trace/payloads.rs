//! Loading a call's large payloads when they are asked for.

use std::cell::{Cell, OnceCell};
use std::io;
use std::rc::Rc;

use apic_record::format::segment::{Kind, Segment};
use apic_record::format::{damaged, words};
use apic_record::{DecodeError, Payloads, Recent};

use super::Trace;

/// Payloads by position in the file, since programs upload the same data again and again.
pub(super) type Cache = Recent<u64, Rc<Vec<u8>>, { 24 << 20 }>;

/// What a cache entry costs beyond its bytes.
const ENTRY_WEIGHT: usize = 128;

/// How far one call's payloads may exceed the size of the file once they are loaded.
const MAX_EXPANSION: u64 = 1 << 30;

/// The payloads of the current call.
pub(super) struct CallPayloads<'t> {
    pub trace: &'t Trace,
    slots: Vec<(u64, OnceCell<Rc<Vec<u8>>>)>,
    loaded: Cell<u64>,
}

impl<'t> CallPayloads<'t> {
    pub fn new(trace: &'t Trace) -> Self {
        Self { trace, slots: Vec::new(), loaded: Cell::new(0) }
    }

    /// Moves on to a call with these payloads.
    #[inline]
    pub fn reset(&mut self, offsets: &[u8]) {
        if !(self.slots.is_empty() && offsets.is_empty()) {
            self.slots.clear();
            self.slots.extend(words(offsets).map(|offset| (offset, OnceCell::new())));
            self.loaded.set(0);
        }
    }

    /// The payloads' positions in the file.
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.slots.iter().map(|slot| slot.0)
    }

    fn load(&self, offset: u64) -> io::Result<Rc<Vec<u8>>> {
        let mut cache = self.trace.payload_cache.borrow_mut();
        if let Some(bytes) = cache.get(offset) {
            return Ok(bytes);
        }
        let segment = self.trace.payload_segment(offset)?;
        self.loaded.set(self.loaded.get() + segment.header.raw_len);
        if self.loaded.get() > self.trace.size() + MAX_EXPANSION {
            return Err(damaged(offset, "one call's payloads expand by over 1 GiB"));
        }
        let bytes = Rc::new(segment.body(&self.trace.file)?);
        cache.insert(offset, bytes.clone(), bytes.len() + ENTRY_WEIGHT);
        Ok(bytes)
    }
}

impl Payloads for CallPayloads<'_> {
    fn get(&self, position: usize) -> Result<&[u8], DecodeError> {
        let missing = || DecodeError::new("the call refers to a payload that it lacks");
        let (offset, slot) = self.slots.get(position).ok_or_else(missing)?;
        if let Some(bytes) = slot.get() {
            return Ok(bytes);
        }
        let bytes = self.load(*offset).map_err(DecodeError::new)?;
        Ok(slot.get_or_init(|| bytes))
    }
}

impl Trace {
    pub(super) fn payload_segment(&self, offset: u64) -> io::Result<Segment> {
        let segment = Segment::read(&self.file, offset, self.size())?;
        let segment = segment.filter(|segment| segment.header.kind == Kind::PAYLOAD);
        segment.ok_or_else(|| damaged(offset, "a payload is missing"))
    }
}
