//! Loading a call's large payloads when they are asked for.

use std::cell::{Cell, OnceCell};
use std::io;
use std::rc::Rc;

use apic_record::format::attachment::Attachment;
use apic_record::format::payload::{
    MAX_EXPANSION, MAX_PATCHES, PART, PayloadInfo, Recipe, apply_patch,
};
use apic_record::format::segment::Segment;
use apic_record::format::{damaged, words};
use apic_record::{DecodeError, Payloads, Recent};

use super::Trace;

/// Payloads by number, since programs upload the same data again and again.
pub(super) type Cache = Recent<u64, Rc<Vec<u8>>, { 24 << 20 }>;

/// What a cache entry costs beyond its bytes.
const ENTRY_WEIGHT: usize = 128;

/// Where each payload is in the file.
#[derive(Default)]
pub(super) struct Index(Vec<(u64, u64)>);

impl Index {
    pub fn add(&mut self, number: u64, offset: u64) {
        self.0.push((number, offset));
    }

    /// Makes those that were added ready to be found.
    pub fn sort(&mut self) {
        self.0.sort_unstable();
    }

    pub fn offset(&self, number: u64) -> Option<u64> {
        Some(self.0[self.0.binary_search_by_key(&number, |entry| entry.0).ok()?].1)
    }
}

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
    pub fn reset(&mut self, numbers: &[u8]) {
        if !(self.slots.is_empty() && numbers.is_empty()) {
            self.slots.clear();
            self.slots.extend(words(numbers).map(|number| (number, OnceCell::new())));
            self.loaded.set(0);
        }
    }

    pub fn attachments(&self) -> impl Iterator<Item = Attachment> {
        self.slots.iter().map(|slot| Attachment::from_word(slot.0))
    }

    fn load(&self, number: u64) -> io::Result<Rc<Vec<u8>>> {
        let trace = self.trace;
        if let Some(bytes) = trace.cached(number) {
            return Ok(bytes);
        }
        let (segment, recipe) = trace.payload(number)?;
        let len = match recipe {
            Recipe::Whole => segment.header.raw_len,
            Recipe::Joined { len } | Recipe::Patch { len, .. } => len,
        };
        self.loaded.set(self.loaded.get().saturating_add(len));
        if self.loaded.get() > trace.size() + MAX_EXPANSION {
            return Err(damaged(segment.offset, "one call's payloads expand by over 4 GiB"));
        }
        let bytes = match recipe {
            Recipe::Whole => segment.body(&trace.file)?,
            Recipe::Joined { len } => trace.joined(&segment, len)?,
            Recipe::Patch { .. } => return trace.patched(number),
        };
        Ok(trace.cache(number, bytes))
    }
}

impl Payloads for CallPayloads<'_> {
    fn get(&self, position: usize) -> Result<&[u8], DecodeError> {
        let missing = || DecodeError::new("the call refers to a payload that it lacks");
        let (word, slot) = self.slots.get(position).ok_or_else(missing)?;
        if let Some(bytes) = slot.get() {
            return Ok(bytes);
        }
        let bytes = self
            .load(Attachment::from_word(*word).payload().ok_or_else(missing)?)
            .map_err(DecodeError::new)?;
        Ok(slot.get_or_init(|| bytes))
    }
}

impl Trace {
    pub(super) fn payload(&self, number: u64) -> io::Result<(Segment, Recipe)> {
        let missing = || damaged(self.size(), "a payload is missing");
        let offset = self.contents.payloads.offset(number).ok_or_else(missing)?;
        let segment = Segment::read(&self.file, offset, self.size())?.ok_or_else(missing)?;
        let recipe = PayloadInfo::parse(&segment).ok_or_else(missing)?.recipe;
        Ok((segment, recipe))
    }

    fn cached(&self, number: u64) -> Option<Rc<Vec<u8>>> {
        self.payload_cache.borrow_mut().get(number)
    }

    fn cache(&self, number: u64, bytes: Vec<u8>) -> Rc<Vec<u8>> {
        let bytes = Rc::new(bytes);
        self.payload_cache.borrow_mut().insert(number, bytes.clone(), bytes.len() + ENTRY_WEIGHT);
        bytes
    }

    fn joined(&self, list: &Segment, len: u64) -> io::Result<Vec<u8>> {
        let numbers = list.body(&self.file)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(usize::try_from(len).map_err(io::Error::other)?)?;
        for number in words(&numbers) {
            let start = bytes.len();
            match self.payload(number)? {
                (part, Recipe::Whole) if is_part(&part) => {
                    part.append_body(&self.file, &mut bytes)?
                }
                _ => bytes.extend_from_slice(&self.patched(number)?),
            }
            if bytes.len() as u64 > len || bytes.len() == start {
                break;
            }
        }
        if bytes.len() as u64 == len { Ok(bytes) } else { Err(malformed(list)) }
    }

    /// The bytes of a part, with the patches that lead to it applied.
    pub(super) fn patched(&self, number: u64) -> io::Result<Rc<Vec<u8>>> {
        let (mut patches, mut next) = (Vec::new(), number);
        let mut bytes = loop {
            match self.cached(next).filter(|bytes| bytes.len() <= PART) {
                Some(bytes) if patches.is_empty() => return Ok(bytes),
                Some(bytes) => break bytes.to_vec(),
                None => {}
            }
            match self.payload(next)? {
                (part, Recipe::Whole) if is_part(&part) => break part.body(&self.file)?,
                (patch, Recipe::Patch { len, base, changed })
                    if is_part(&patch) && patches.len() < MAX_PATCHES =>
                {
                    patches.push((patch, len as usize, changed));
                    next = base;
                }
                (segment, _) => return Err(malformed(&segment)),
            }
        };
        for (patch, len, changed) in patches.iter().rev() {
            let applied = apply_patch(&mut bytes, *len, *changed, &patch.body(&self.file)?);
            applied.ok_or_else(|| malformed(patch))?;
        }
        Ok(self.cache(number, bytes))
    }
}

fn is_part(segment: &Segment) -> bool {
    segment.header.raw_len <= PART as u64
}

fn malformed(segment: &Segment) -> io::Error {
    damaged(segment.offset, "a payload is malformed")
}
