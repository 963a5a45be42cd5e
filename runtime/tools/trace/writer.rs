//! Writing some of a trace's calls to a new trace.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use apic_record::format::attachment::Attachment;
use apic_record::format::block::{BlockBuilder, Counts, Record};
use apic_record::format::log::Log;
use apic_record::format::payload::{PayloadInfo, Recipe};
use apic_record::format::segment::{Codec, Kind, MAX_BODY, Packed};
use apic_record::format::{EXIT, EXITED, INCOMPLETE, INSIDE, LIBRARY, PANIC, PROCESS, RUN, words};
use foldhash::HashSet;

use super::{Call, Ending, Trace, frame_marks};
use crate::data::{NewCall, Payload, Rules, Writer};
use crate::output::unwritable;
use crate::{Staged, Value};

/// Smaller blocks make seeking faster, and larger ones compress little better.
pub(super) const BLOCK_SIZE: usize = 1 << 20;

/// Added bytes of this size or more are kept apart, so that reading a call does not load them.
const PAYLOADS_FROM: usize = 1 << 10;

/// Far above what a recorder numbers, and within what an [`Attachment`] holds.
const FIRST_ADDED: u64 = 1 << 60;

/// The notes on how the program ended, which hold only for a trace that has its last call.
const ENDING_NOTES: [&str; 4] = [EXIT, EXITED, PANIC, INSIDE];

/// A new trace, made of calls that are copied from another with their ids and notes.
///
/// Copy a call's outcome if and only if you copy the call. Nothing appears at the path until
/// [`Self::finish`], which replaces what is there, unless that is the source.
pub struct TraceWriter<'t> {
    source: &'t Trace,
    staged: Staged,
    log: Log,
    block: BlockBuilder,
    id_limit: u64,
    /// The payloads that have been copied. They keep their numbers.
    copied: HashSet<u64>,
    has_last_call: bool,
    /// Encodes the calls that are added, once there is one.
    encoder: Option<Writer<'t>>,
    /// The next number for an added payload. These count down, away from the source's.
    added: u64,
}

impl<'t> TraceWriter<'t> {
    /// Starts a trace in the schema that `source` is read in.
    pub fn create(source: &'t Trace, path: impl AsRef<Path>) -> Result<Self> {
        let (file, staged) = Staged::create(path.as_ref(), &source.path)?;
        let start = || {
            let mut log = Log::start(file, source.schema_json())?;
            let cut = (*source.ending() == Ending::Truncated)
                .then_some((INCOMPLETE, "it was made from a truncated trace"));
            let lasts = |key| ![RUN, PROCESS].contains(&key) && !ENDING_NOTES.contains(&key);
            for (key, value) in source.notes().filter(|note| lasts(note.0)).chain(cut) {
                // Traces of format 1 have the library's folder too.
                let file = value.rsplit('/').next().filter(|_| key == LIBRARY);
                log.append(&Packed::note(key, file.unwrap_or(value)))?;
            }
            let block = BlockBuilder::new(frame_marks(source.schema()), Counts::default());
            io::Result::Ok(Self {
                source,
                staged,
                log,
                block,
                id_limit: 0,
                copied: HashSet::default(),
                has_last_call: false,
                encoder: None,
                added: FIRST_ADDED,
            })
        };
        start().with_context(|| unwritable(path.as_ref()))
    }

    /// Adds a call or outcome of the source.
    #[inline]
    pub fn copy(&mut self, call: &Call) -> Result<()> {
        self.push(call).with_context(|| unwritable(self.staged.path()))
    }

    /// Adds a call of the source with other values, one for each that [`Call::values`] gives.
    pub fn copy_with(&mut self, call: &Call, values: &[Value]) -> Result<()> {
        self.copy(&call.with_args(Value::encode_all(values).as_bytes()))
    }

    /// Adds a call that the source does not hold. Any object that it makes needs an unused id.
    pub fn add(&mut self, call: &NewCall, thread: u32) -> Result<()> {
        let encoder = self.encoder.get_or_insert_with(|| {
            let mut encoder = Writer::new(self.source.schema(), Rules::default());
            encoder.payloads_from = PAYLOADS_FROM;
            encoder
        });
        let encoded = encoder.encode(call).with_context(|| call.command.clone())?;
        let mut add = || {
            let mut payloads = Vec::new();
            for payload in &encoded.payloads {
                let word = match payload {
                    Payload::Stored(attachment) => self.copy_attachment(*attachment),
                    Payload::New(bytes) => self.add_payload(bytes),
                };
                payloads.extend(word?.to_le_bytes());
            }
            let (command, receiver, args) =
                (encoded.command, call.receiver, encoded.args.as_bytes());
            let record =
                Record { command, is_outcome: false, thread, receiver, payloads: &payloads, args };
            self.push_record(record, encoded.id_limit)
        };
        add().with_context(|| unwritable(self.staged.path()))
    }

    /// Ends the trace and moves it into place.
    pub fn finish(mut self) -> Result<()> {
        let finished = self.flush().and_then(|()| self.end());
        finished.with_context(|| unwritable(self.staged.path()))?;
        self.staged.commit()
    }

    fn end(&mut self) -> io::Result<()> {
        let ending = self.source.notes().filter(|note| ENDING_NOTES.contains(&note.0));
        for (key, value) in ending.filter(|_| self.has_last_call) {
            self.log.append(&Packed::note(key, value))?;
        }
        self.log.finish()
    }

    fn push(&mut self, call: &Call) -> io::Result<()> {
        let mut payloads = Vec::new();
        // Overlaps come last, so the others keep their positions.
        let is_stale =
            |it: &Attachment| !call.knows_overlaps && matches!(it, Attachment::Overlap { .. });
        for attachment in call.payloads.attachments().filter(|it| !is_stale(it)) {
            payloads.extend(self.copy_attachment(attachment)?.to_le_bytes());
        }
        self.has_last_call |= call.index + 1 == self.source.call_count();
        let Call { command, is_outcome, thread, receiver, id_limit, args, .. } = *call;
        let payloads = &payloads;
        self.push_record(Record { command, is_outcome, thread, receiver, payloads, args }, id_limit)
    }

    fn push_record(&mut self, record: Record, id_limit: u64) -> io::Result<()> {
        let size = record.args.len() + record.payloads.len();
        if size as u64 > MAX_BODY - 64 {
            return Err(io::Error::other("a call has over 64 MiB of arguments"));
        }
        if self.block.records().len() + size > BLOCK_SIZE {
            self.flush()?;
        }
        self.block.push(record);
        self.id_limit = self.id_limit.max(id_limit);
        Ok(())
    }

    /// Gives the word by which a record refers to it.
    fn copy_attachment(&mut self, attachment: Attachment) -> io::Result<u64> {
        attachment.payload().map(|number| self.copy_payload(number, true)).transpose()?;
        Ok(match attachment {
            // A frame lasts from the end of the one before, which may not be copied. The attachment
            // keeps its place, by which arguments name the others.
            Attachment::Time(_) => Attachment::Time(0).to_word(),
            _ => attachment.to_word(),
        })
    }

    fn add_payload(&mut self, bytes: &[u8]) -> io::Result<u64> {
        // The source may have added payloads of its own.
        while self.source.contents.payloads.offset(self.added).is_some() {
            self.added -= 1;
        }
        let (number, packed) = (self.added, Packed::compressed(Kind::PAYLOAD, Codec::Zstd, bytes));
        self.log.append(&PayloadInfo { number, recipe: Recipe::Whole }.label(packed))?;
        self.added -= 1;
        Ok(number)
    }

    /// A patch whose base is not copied becomes whole, so no data of a dropped call comes along.
    fn copy_payload(&mut self, number: u64, may_be_joined: bool) -> io::Result<()> {
        if self.copied.contains(&number) {
            return Ok(());
        }
        let (source, (segment, mut recipe)) = (self.source, self.source.payload(number)?);
        let (stored, patched);
        let packed = match recipe {
            Recipe::Patch { base, .. } if !self.copied.contains(&base) => {
                (recipe, patched) = (Recipe::Whole, source.patched(number)?);
                Packed::compressed(Kind::PAYLOAD, Codec::Lz4, &patched)
            }
            _ => {
                if matches!(recipe, Recipe::Joined { .. }) && may_be_joined {
                    let parts = segment.body(&source.file)?;
                    words(&parts).try_for_each(|part| self.copy_payload(part, false))?;
                }
                stored = segment.stored(&source.file)?;
                match segment.header.codec {
                    Codec::Plain => Packed::compressed(Kind::PAYLOAD, Codec::Lz4, &stored),
                    _ => Packed { header: segment.header, body: stored.as_slice().into() },
                }
            }
        };
        self.log.append(&PayloadInfo { number, recipe }.label(packed))?;
        self.copied.insert(number);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.block.records().is_empty() {
            self.log.append(&self.block.pack(self.id_limit))?;
            self.block.next_block();
        }
        Ok(())
    }
}
