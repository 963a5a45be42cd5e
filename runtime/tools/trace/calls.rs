//! Streaming the calls of a trace.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use apic_record::format::attachment::{Attachment, SHARED_SIZE};
use apic_record::format::block::{BlockCursor, BlockInfo, Record};
use apic_record::format::shift::shift_ids;
use apic_record::{Blob, DecodeError, Decoder, Encoder, Payloads};

use super::payloads::CallPayloads;
use super::scan::Records;
use super::{Ending, Trace};
use crate::Value;
use crate::schema::{Command, Schema};

/// How many calls may wait for their outcomes at once. Older ones are taken never to return.
const MAX_OPEN: usize = 1024;

/// A call, or the outcome of one, laid out as [`Trace::schema`] says.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Counts calls from 0. An outcome has the index and frame of its call.
    pub index: u64,
    pub frame: u64,
    /// Counts from 1. A thread may take over the number of one that has ended.
    pub thread: u32,
    pub command: u16,
    /// The id of the `this` parameter, or 0.
    pub receiver: u64,
    pub is_outcome: bool,
    /// How many calls of this thread still wait for their outcomes, as they do around a callback.
    pub depth: u16,
    pub args: &'a [u8],
    /// False in format 1, and once its arguments have changed, since overlaps are positions in them.
    pub(super) knows_overlaps: bool,
    pub(super) id_limit: u64,
    pub(super) payloads: &'a CallPayloads<'a>,
}

impl<'a> Call<'a> {
    /// Reads the arguments, then the result if the record has it.
    #[inline]
    pub fn decoder(&self) -> Decoder<'a> {
        Decoder::new(self.args, self.payloads)
    }

    /// The schema that the call is laid out in.
    #[inline]
    pub fn schema(&self) -> &'a Schema {
        self.payloads.trace.schema()
    }

    /// The command's definition.
    #[inline]
    pub fn definition(&self) -> &'a Command {
        &self.schema().commands[usize::from(self.command)]
    }

    /// A value for each of [`Command::fields`].
    pub fn values(&self) -> Result<Vec<Value<'a>>> {
        let decoder = &mut self.decoder();
        let fields = self.definition().fields(self.is_outcome);
        let values = Value::decode_fields(self.schema(), fields, decoder);
        values
            .and_then(|values| decoder.finish().map(|()| values))
            .with_context(|| self.to_string())
    }

    /// The bytes of one of this call's values.
    pub fn load(&self, blob: Blob<'a>) -> Result<&'a [u8]> {
        blob.load(self.payloads).with_context(|| self.to_string())
    }

    /// The same call with other arguments, whose payloads keep their positions.
    pub fn with_args(self, args: &'a [u8]) -> Self {
        Self { args, knows_overlaps: self.knows_overlaps && std::ptr::eq(args, self.args), ..self }
    }

    /// Whether any of the call's data is stored apart from [`Self::args`].
    pub fn has_payloads(&self) -> bool {
        self.payloads.attachments().any(|it| matches!(it, Attachment::Data(_)))
    }

    /// When the call began, from the start of the recording. Calls that can end a frame have this.
    pub fn time(&self) -> Option<Duration> {
        self.payloads.attachments().find_map(|attachment| match attachment {
            Attachment::Time(microseconds @ 1..) => Some(Duration::from_micros(microseconds)),
            _ => None,
        })
    }

    /// Its pointers that lead into the same buffer as another does.
    pub fn overlaps(&self) -> Overlaps {
        let place = |attachment| match attachment {
            Attachment::Overlap { position, offset } if self.knows_overlaps => {
                Some((self.args.len().checked_sub(position as usize)?, offset.into()))
            }
            _ => None,
        };
        Overlaps(self.payloads.attachments().filter_map(place).collect())
    }

    /// Whether the pointers of two calls are known to overlap in different ways.
    pub fn overlaps_unlike(&self, other: &Self) -> bool {
        self.knows_overlaps
            && other.knows_overlaps
            && self.overlaps().distances() != other.overlaps().distances()
    }

    /// Where the program made the call, if that was kept: a line for each function, the innermost
    /// first, as `FUNCTION at FILE:LINE:COLUMN` or, without debug information, `FUNCTION`.
    pub fn stack(&self) -> Result<Option<&'a str>> {
        let position =
            self.payloads.attachments().position(|it| matches!(it, Attachment::Stack(_)));
        let text = |position| anyhow::Ok(str::from_utf8(self.payloads.get(position)?)?);
        position.map(text).transpose().with_context(|| self.to_string())
    }
}

/// Offsets in one block, each by how much of the arguments is left where its pointer starts.
#[derive(Default)]
pub struct Overlaps(BTreeMap<usize, u64>);

impl Overlaps {
    /// For each pointer but the last, how far it lies from the next if they share a buffer.
    fn distances(&self) -> Vec<Option<i64>> {
        // The buffers are spread evenly over the block, and each has two pointers or more.
        let apart = SHARED_SIZE / 2 / self.0.len().next_power_of_two() as u64;
        let offsets = || self.0.values().rev().map(|offset| *offset as i64);
        let distances = offsets().zip(offsets().skip(1)).map(|(this, next)| next - this);
        distances.map(|distance| Some(distance).filter(|it| it.unsigned_abs() < apart)).collect()
    }

    /// The offset of the pointer that is read next, if it has one.
    #[inline]
    pub fn offset(&self, from: &Decoder) -> Option<u64> {
        self.0.get(&from.rest().len()).copied()
    }
}

impl std::fmt::Display for Call<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "call {} ({})", self.index, self.definition().name)
    }
}

/// A call that waits for its outcome.
struct Open {
    thread: u32,
    command: u16,
    index: u64,
    frame: u64,
}

/// The calls of a trace, one block in memory at a time.
pub struct Calls<'t> {
    trace: &'t Trace,
    blocks: Range<usize>,
    records: Cow<'t, [u8]>,
    cursor: BlockCursor,
    /// The current block's header, whose start moves on with each call.
    info: BlockInfo,
    has_presents: bool,
    /// For each recorded command, whether an outcome follows it.
    has_outcome: Vec<bool>,
    open: VecDeque<Open>,
    payloads: CallPayloads<'t>,
    migrated: Encoder,
}

impl<'t> Calls<'t> {
    pub(super) fn new(trace: &'t Trace, blocks: Range<usize>) -> Self {
        let commands = &trace.contents.schema.commands;
        Self {
            trace,
            blocks,
            records: Cow::Borrowed(&[]),
            cursor: BlockCursor::default(),
            info: BlockInfo::default(),
            has_presents: trace.has_presents(),
            has_outcome: commands.iter().map(|command| command.outcome.is_some()).collect(),
            open: VecDeque::new(),
            payloads: CallPayloads::new(trace),
            migrated: Encoder::default(),
        }
    }

    /// The next call or outcome, or `None` after the last.
    // Copying a call out of the result would cost as much as reading it.
    #[inline(always)]
    pub fn next_call(&mut self) -> Result<Option<Call<'_>>> {
        let (record, args_len, index, frame) = loop {
            if self.cursor.is_done(&self.records) && !self.next_block()? {
                return Ok(None);
            }
            let at = self.info.start;
            let frame = if self.has_presents { at.presents } else { at.readbacks };
            // A header must not hide a command from those who skip blocks by it.
            let is_listed = |record: &Record| self.info.commands.contains(record.command);
            let Some(record) = self.cursor.read(&self.records).filter(is_listed) else {
                return Err(self.malformed());
            };
            let Some(&has_outcome) = self.has_outcome.get(usize::from(record.command)) else {
                return Err(self.malformed());
            };
            self.payloads.reset(record.payloads);
            let args_len = record.args.len();
            let record = Record { payloads: &[], args: &[], ..record };
            if !record.is_outcome {
                self.trace.marks.count(record.command, &mut self.info.start);
                if has_outcome {
                    self.begin(&record, at.calls, frame);
                }
                break (record, args_len, at.calls, frame);
            }
            if let Some(Open { index, frame, .. }) = self.end(&record) {
                break (record, args_len, index, frame);
            }
        };
        let Record { mut command, thread, receiver, is_outcome, .. } = record;
        let mut args = &self.records[self.cursor.position() - args_len..self.cursor.position()];
        let mut knows_overlaps = self.trace.contents.version > 1;
        if let Some(migration) = &self.trace.migration {
            let old = args;
            let recorded = &self.trace.contents.schema;
            let decoder = Decoder::new(args, &self.payloads);
            (command, args) = migration
                .apply(recorded, command, is_outcome, decoder, &mut self.migrated)
                .map_err(|error| unreadable(recorded, command, index, error))?;
            knows_overlaps &= old == args;
        }
        let around = self.open.iter().filter(|open| open.thread == thread && open.index < index);
        let depth = if self.open.is_empty() { 0 } else { around.count() as u16 };
        let (id_limit, payloads) = (self.info.id_limit, &self.payloads);
        Ok(Some(Call {
            index,
            frame,
            thread,
            command,
            receiver,
            is_outcome,
            depth,
            args,
            knows_overlaps,
            id_limit,
            payloads,
        }))
    }

    /// The block that was read last, or else the first to read.
    pub(crate) fn block(&self) -> usize {
        self.blocks.start.saturating_sub((!self.records.is_empty()).into())
    }

    fn begin(&mut self, record: &Record, index: u64, frame: u64) {
        if self.open.len() == MAX_OPEN {
            self.open.pop_front();
        }
        self.open.push_back(Open { thread: record.thread, command: record.command, index, frame });
    }

    fn end(&mut self, record: &Record) -> Option<Open> {
        let is_its_call =
            |open: &Open| (open.thread, open.command) == (record.thread, record.command);
        self.open.remove(self.open.iter().rposition(is_its_call)?)
    }

    /// Loads the next block that has records, and says whether there was one.
    #[cold]
    fn next_block(&mut self) -> Result<bool> {
        let Trace { contents, path, file, .. } = self.trace;
        let unreadable = || format!("cannot read {}", path.display());
        loop {
            ensure!(self.info.start == self.info.end, self.malformed());
            let Some(number) = self.blocks.next() else { return Ok(false) };
            let Some(block) = contents.blocks.get(number) else {
                if let Ending::Damaged(message) = &contents.ending {
                    bail!("{}: {message}", unreadable());
                }
                return Ok(false);
            };
            self.records = match &block.records {
                Records::Stored(segment) => {
                    let mut records = segment.body(file).with_context(unreadable)?;
                    if block.info.is_shifted {
                        shift_ids(&mut records);
                    }
                    records.into()
                }
                Records::Recovered(records) => records.into(),
            };
            (self.cursor, self.info) = (BlockCursor::default(), block.info);
            if !self.records.is_empty() {
                return Ok(true);
            }
        }
    }

    #[cold]
    fn malformed(&self) -> anyhow::Error {
        let (path, index) = (self.trace.path.display(), self.info.start.calls);
        anyhow!("cannot read {path}: the trace is damaged at call {index}")
    }
}

#[cold]
fn unreadable(recorded: &Schema, command: u16, index: u64, error: DecodeError) -> anyhow::Error {
    let name = &recorded.commands[usize::from(command)].name;
    anyhow!("call {index} ({name}) does not fit this tool's description of the API: {error}")
}
