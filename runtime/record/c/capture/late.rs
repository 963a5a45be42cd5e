//! Memory that a call uses though no argument points to it: a mapping, or an array given earlier.
//!
//! A body reaches such memory through a pointer that the state kept. It gets records of its own,
//! which name it by the id of its address: before the call if read, and after it if written.

use std::ops::Range;
use std::sync::Mutex;

use hashbrown::HashMap;

use super::changes::copy_changes;
use super::session::Session;
use crate::Encoder;
use crate::c::{
    Command, Ids, Inputs, Interface, Observed, Origin, Regions, Shape, Writer, load_bits,
};
use crate::lock;

/// How many bytes of copies are kept of mappings that were seen once, and of those seen again.
const MOST_COPIED: [usize; 2] = [64 << 20, 2 << 30];

pub(super) struct Late {
    /// The commands of the two records.
    written: u16,
    read: u16,
    copies: Mutex<Copies>,
}

/// What a replay will have in the memory that the library lent, by its address.
#[derive(Default)]
struct Copies {
    all: HashMap<u64, Shadow>,
    /// Indexed like [`MOST_COPIED`].
    totals: [usize; 2],
}

#[derive(Default)]
struct Shadow {
    id: u64,
    start: usize,
    bytes: Vec<u8>,
    is_seen_again: bool,
}

/// Bytes that one body reached from one address.
struct Span {
    root: u64,
    id: u64,
    is_lent: bool,
    range: Range<usize>,
}

/// Gives no ids, so that trying a record out changes nothing.
struct Unnamed;

impl Ids for Unnamed {
    fn handle(&mut self, _: u16, _: u64, _: Origin) -> u64 {
        0
    }

    fn lend(&mut self, _: u64) -> u64 {
        0
    }

    fn memory(&mut self, _: u64, _: bool) -> Option<u64> {
        None
    }
}

impl Span {
    fn memory(&self) -> &[u8] {
        let start = (self.root as usize).wrapping_add(self.range.start);
        // SAFETY: A body says that the library uses these bytes now. The observer stays locked, so
        // no other thread can have begun a call that frees them.
        unsafe { std::slice::from_raw_parts(start as *const u8, self.range.len()) }
    }
}

impl Late {
    pub fn new(interface: &Interface) -> Self {
        let written = interface.first(|it| it.writes_late).unwrap_or_default();
        let read = interface.first(|it| it.reads_late).unwrap_or_default();
        Self { written, read, copies: Mutex::default() }
    }
}

impl Session {
    /// Records the late memory that a call is about to read. The observer must still be locked.
    pub(super) fn record_late_inputs(&self, command: &Command, args: &[u8], observed: &Observed) {
        let rehearse = |writer: Writer<Unnamed>| drop(writer.call(command, args));
        for span in self.late_spans((command, args), observed, &observed.reads, rehearse) {
            let record = |offset: usize, bytes: &[u8]| {
                self.recorder.call(self.late.written, span.id, |out| {
                    out.u64(offset as u64);
                    out.bytes(bytes);
                });
            };
            match span.is_lent {
                true => lock(&self.late.copies).update(&span, record),
                false => record(span.range.start, span.memory()),
            }
        }
    }

    /// Takes the late memory that a call has written, which follows its outcome. The observer must
    /// still be locked.
    pub(super) fn take_late_outputs(
        &self,
        (command, args, result): (&Command, &[u8], &[u8]),
        observed: &Observed,
        inputs: &Inputs,
    ) -> impl FnOnce() + use<'_> {
        let rehearse =
            |writer: Writer<Unnamed>| _ = writer.outcome(command, (args, result), inputs);
        let spans = self.late_spans((command, args), observed, &observed.writes, rehearse);
        let spans: Vec<_> = spans.into_iter().map(|it| (it.memory().to_vec(), it)).collect();
        move || {
            for (bytes, span) in spans {
                self.recorder.call(self.late.read, span.id, |out| {
                    out.u64(span.range.start as u64);
                    out.readback(&bytes);
                });
                lock(&self.late.copies).overwrite(&span, &bytes);
            }
        }
    }

    /// Finds what `rehearse` leaves out of `regions` but has an id, and counts that as recorded.
    fn late_spans(
        &self,
        (command, args): (&Command, &[u8]),
        observed: &Observed,
        regions: &Regions,
        rehearse: impl FnOnce(Writer<Unnamed>),
    ) -> Vec<Span> {
        let interface = self.library.interface();
        let is_argument = |root| {
            command.params.iter().any(|param| {
                matches!(interface.ty(param.ty).1, Shape::Pointer { .. })
                    && load_bits(&args[param.offset as usize..], 8) == root
            })
        };
        let mut candidates = (regions.0.iter())
            .filter(|seen| !seen.is_optional && !is_argument(seen.root))
            .filter_map(|seen| Some((seen, self.objects.known_memory(seen.root)?)))
            .peekable();
        if candidates.peek().is_some() {
            rehearse(Writer::new(interface, &mut Encoder::default(), Unnamed, observed));
        }
        let mut spans: Vec<Span> = Vec::new();
        for (seen, (id, is_lent)) in candidates.filter(|it| !it.0.is_recorded.replace(true)) {
            let range = seen.start as usize..seen.end as usize;
            match spans.last_mut() {
                Some(last) if last.id == id && range.start <= last.range.end => {
                    last.range.end = last.range.end.max(range.end);
                }
                _ if range.is_empty() => {}
                _ => spans.push(Span { root: seen.root, id, is_lent, range }),
            }
        }
        spans
    }
}

impl Shadow {
    fn part(&mut self, span: &Span) -> Option<&mut [u8]> {
        let start = span.range.start.checked_sub(self.start).filter(|_| self.id == span.id)?;
        self.bytes.get_mut(start..start + span.range.len())
    }
}

impl Copies {
    /// Reads a span once, and shows `record` the offset and bytes of each part that has changed.
    fn update(&mut self, span: &Span, record: impl Fn(usize, &[u8])) {
        if let Some(known) = self.all.get_mut(&span.root).and_then(|copy| copy.part(span)) {
            for change in copy_changes(span.memory(), known, false) {
                record(span.range.start + change.start, &known[change]);
            }
            return;
        }
        let old = self.all.remove(&span.root).unwrap_or_default();
        self.totals[usize::from(old.is_seen_again)] -= old.bytes.len();
        let (bytes, is_seen_again) = (span.memory().to_vec(), old.id == span.id);
        record(span.range.start, &bytes);
        // Nothing says when a mapping ends, so its copy goes when the room is needed.
        let class = usize::from(is_seen_again);
        if self.totals[class] + bytes.len() > MOST_COPIED[class] {
            let others = self.all.values_mut().filter(|it| it.is_seen_again == is_seen_again);
            others.for_each(|copy| copy.bytes = Vec::new());
            self.totals[class] = 0;
        }
        self.totals[class] += bytes.len();
        let copy = Shadow { id: span.id, start: span.range.start, bytes, is_seen_again };
        self.all.insert(span.root, copy);
    }

    /// Takes in bytes that the library wrote, and that it will write in a replay too.
    fn overwrite(&mut self, span: &Span, bytes: &[u8]) {
        let Some(copy) = self.all.get_mut(&span.root).filter(|it| it.id == span.id) else { return };
        let (offset, start) = (span.range.start, span.range.start.max(copy.start));
        let end = span.range.end.min(copy.start + copy.bytes.len());
        if start < end {
            copy.bytes[start - copy.start..end - copy.start]
                .copy_from_slice(&bytes[start - offset..end - offset]);
        }
    }
}
