//! Blocks: runs of records in their final order.

use super::segment::{Codec, Kind, Packed};
use super::shift::{RECENT, shift_ids};
use super::{copy_short, first_words, put_varint, take_varint};

const NEW_RECEIVER: u64 = 1;
const NEW_THREAD: u64 = 2;
const HAS_PAYLOADS: u64 = 4;
const OUTCOME: u64 = 8;
const OLD_RECEIVER: u64 = 16;
const FLAG_BITS: u32 = 5;

/// Ids are shifted in a block that has a new receiver in this many calls. It takes time to read.
const SHIFT_FROM: u64 = 256;

/// A call, or the outcome of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record<'a> {
    pub command: u16,
    pub is_outcome: bool,
    pub thread: u32,
    pub receiver: u64,
    /// Its [attachments](super::attachment), eight bytes each.
    pub payloads: &'a [u8],
    pub args: &'a [u8],
}

/// How many calls of each sort come before some point of a trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub calls: u64,
    pub presents: u64,
    pub readbacks: u64,
}

/// Some commands, and any whose numbers differ from theirs by a multiple of 256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CommandSet([u64; 4]);

impl CommandSet {
    #[inline]
    pub fn insert(&mut self, command: u16) {
        self.0[usize::from(command / 64 % 4)] |= 1 << (command % 64);
    }

    #[inline]
    pub fn contains(&self, command: u16) -> bool {
        self.0[usize::from(command / 64 % 4)] & 1 << (command % 64) != 0
    }
}

/// What a block's header says about its records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockInfo {
    pub start: Counts,
    pub end: Counts,
    /// No object with an id this high has been created by the end of the block.
    pub id_limit: u64,
    /// Holds the command of each record.
    pub commands: CommandSet,
    /// Whether the stored records have been through [`shift_ids`].
    pub is_shifted: bool,
}

impl BlockInfo {
    /// Reads a block header's own fields.
    pub fn parse(fields: &[u8]) -> Option<Self> {
        let [a, b, c, d, e, f, id_limit, commands @ ..] = first_words::<11>(fields)?;
        let counts = |calls, presents, readbacks| Counts { calls, presents, readbacks };
        let commands = CommandSet(commands);
        let is_shifted = fields.get(11 * 8) == Some(&1);
        Some(Self { start: counts(a, b, c), end: counts(d, e, f), id_limit, commands, is_shifted })
    }

    /// A block with this header and these records.
    pub fn pack<'a>(&self, records: &'a [u8]) -> Packed<'a> {
        // Calls that make few objects can come so fast that the compressor's time matters most.
        let codec = if self.is_shifted { Codec::Zstd } else { Codec::Lz4 };
        let mut packed = Packed::compressed(Kind::BLOCK, codec, records);
        let counts = [self.start, self.end].map(|at| [at.calls, at.presents, at.readbacks]);
        let words = counts.as_flattened().iter().chain([&self.id_limit]).chain(&self.commands.0);
        packed.header.fields = words.flat_map(|word| word.to_le_bytes()).collect();
        packed.header.fields.push(self.is_shifted.into());
        packed
    }
}

/// Which commands can end a frame, by command number.
#[derive(Clone, Debug, Default)]
pub struct FrameMarks(Vec<[bool; 2]>);

impl FrameMarks {
    /// Marks these commands.
    pub fn new(presents: &[u16], readbacks: &[u16]) -> Self {
        let mut marks = Vec::new();
        for (sort, commands) in [presents, readbacks].into_iter().enumerate() {
            for command in commands.iter().copied().map(usize::from) {
                marks.resize(marks.len().max(command + 1), [false; 2]);
                marks[command][sort] = true;
            }
        }
        Self(marks)
    }

    /// Adds one call of `command` to `counts`.
    #[inline]
    pub fn count(&self, command: u16, counts: &mut Counts) {
        counts.calls += 1;
        if let Some(&[present, readback]) = self.0.get(usize::from(command)) {
            counts.presents += u64::from(present);
            counts.readbacks += u64::from(readback);
        }
    }
}

/// Gathers records into one block after another.
#[derive(Debug, Default)]
pub struct BlockBuilder {
    marks: FrameMarks,
    info: BlockInfo,
    bytes: Vec<u8>,
    thread: u32,
    receiver: u64,
    /// The last receiver that was not old.
    anchor: u64,
    /// The highest receiver, and how often that has changed.
    newest: u64,
    new_receivers: u64,
}

impl BlockBuilder {
    /// A builder whose first block follows `start`.
    pub fn new(marks: FrameMarks, start: Counts) -> Self {
        Self {
            marks,
            info: BlockInfo { start, end: start, ..BlockInfo::default() },
            ..Self::default()
        }
    }

    /// The records of the current block.
    #[inline]
    pub fn records(&self) -> &[u8] {
        &self.bytes
    }

    /// The header of the current block.
    pub fn info(&self, id_limit: u64) -> BlockInfo {
        BlockInfo { id_limit, ..self.info }
    }

    /// The current block as a segment. Its records are spoilt until [`Self::next_block`].
    pub fn pack(&mut self, id_limit: u64) -> Packed<'_> {
        let is_shifted =
            self.new_receivers > (self.info.end.calls - self.info.start.calls) / SHIFT_FROM;
        if is_shifted {
            shift_ids(&mut self.bytes);
        }
        BlockInfo { is_shifted, ..self.info(id_limit) }.pack(&self.bytes)
    }

    /// Adds a record.
    #[inline(always)]
    pub fn push(&mut self, record: Record) {
        let Record { command, is_outcome, thread, receiver, payloads, args } = record;
        if (thread, receiver) == (self.thread, self.receiver) && payloads.is_empty() && !is_outcome
        {
            put_varint(&mut self.bytes, u64::from(command) << FLAG_BITS);
        } else {
            self.push_head(record);
        }
        put_varint(&mut self.bytes, args.len() as u64);
        self.bytes.reserve(args.len());
        // SAFETY: The room has just been reserved, and is filled before it counts.
        unsafe {
            copy_short(args, self.bytes.as_mut_ptr().add(self.bytes.len()));
            self.bytes.set_len(self.bytes.len() + args.len());
        }
        self.info.commands.insert(command);
        if !is_outcome {
            self.marks.count(command, &mut self.info.end);
        }
    }

    fn push_head(&mut self, record: Record) {
        let flag = |flag, is_set| if is_set { flag } else { 0 };
        let is_old = self.newest.saturating_sub(record.receiver) > RECENT;
        let head = u64::from(record.command) << FLAG_BITS
            | flag(
                if is_old { OLD_RECEIVER } else { NEW_RECEIVER },
                record.receiver != self.receiver,
            )
            | flag(NEW_THREAD, record.thread != self.thread)
            | flag(HAS_PAYLOADS, !record.payloads.is_empty())
            | flag(OUTCOME, record.is_outcome);
        put_varint(&mut self.bytes, head);
        if head & NEW_RECEIVER != 0 {
            // A difference, since ids only grow and would otherwise never repeat.
            let step = record.receiver.wrapping_sub(self.anchor) as i64;
            put_varint(&mut self.bytes, ((step << 1) ^ (step >> 63)) as u64);
            self.anchor = record.receiver;
            self.new_receivers += u64::from(record.receiver > self.newest);
            self.newest = self.newest.max(record.receiver);
        } else if head & OLD_RECEIVER != 0 {
            put_varint(&mut self.bytes, record.receiver);
        }
        self.receiver = record.receiver;
        if head & NEW_THREAD != 0 {
            put_varint(&mut self.bytes, record.thread.into());
            self.thread = record.thread;
        }
        if head & HAS_PAYLOADS != 0 {
            put_varint(&mut self.bytes, record.payloads.len() as u64 / 8);
            self.bytes.extend_from_slice(record.payloads);
        }
    }

    /// Starts the next block.
    pub fn next_block(&mut self) {
        self.info.start = self.info.end;
        self.info.commands = CommandSet::default();
        self.bytes.clear();
        (self.thread, self.receiver, self.anchor) = (0, 0, 0);
        (self.newest, self.new_receivers) = (0, 0);
    }
}

/// A position in a block's records.
#[derive(Clone, Copy, Debug, Default)]
pub struct BlockCursor {
    position: usize,
    thread: u32,
    receiver: u64,
    anchor: u64,
}

impl BlockCursor {
    /// Whether every record has been read.
    #[inline]
    pub fn is_done(&self, records: &[u8]) -> bool {
        self.position >= records.len()
    }

    /// Where the last record ended, which is where its arguments did.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// Reads the next record. Gives `None` at the end, or at a record that is malformed.
    #[inline(always)]
    pub fn read<'a>(&mut self, records: &'a [u8]) -> Option<Record<'a>> {
        let rest = &mut records.get(self.position..)?;
        let head = take_varint(rest)?;
        let command = u16::try_from(head >> FLAG_BITS).ok()?;
        if head & NEW_RECEIVER != 0 {
            let zigzag = take_varint(rest)?;
            self.anchor = self.anchor.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
            self.receiver = self.anchor;
        } else if head & OLD_RECEIVER != 0 {
            self.receiver = take_varint(rest)?;
        }
        if head & NEW_THREAD != 0 {
            self.thread = take_varint(rest)?.try_into().ok()?;
        }
        let payloads = if head & HAS_PAYLOADS != 0 { take_counted(rest, 8)? } else { &[] };
        let args = take_counted(rest, 1)?;
        self.position = records.len() - rest.len();
        let Self { thread, receiver, .. } = *self;
        Some(Record { command, is_outcome: head & OUTCOME != 0, thread, receiver, payloads, args })
    }
}

#[inline]
fn take_counted<'a>(rest: &mut &'a [u8], item_size: usize) -> Option<&'a [u8]> {
    let count = usize::try_from(take_varint(rest)?).ok()?;
    rest.split_off(..count.checked_mul(item_size)?)
}
