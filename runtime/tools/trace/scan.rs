//! Finding what a trace file holds, from its segments' headers.

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use apic_record::format::block::{BlockInfo, Counts};
use apic_record::format::payload::PayloadInfo;
use apic_record::format::segment::{Kind, Segment};
use apic_record::format::{EXIT, FIRST_SEGMENT, INSIDE, MAGIC, VERSION, damaged};

use super::{Ending, Exit, frame_marks, payloads, tail};
use crate::schema::Schema;

/// How many bytes of notes a trace may hold.
const MAX_NOTES: u64 = 16 << 20;

/// How often a reader tries to catch up with a recorder that is writing.
const TRIES: usize = 8;

pub(super) struct Contents {
    pub version: u32,
    pub len: u64,
    pub schema: Schema,
    pub schema_json: String,
    pub notes: Vec<(String, String)>,
    pub blocks: Vec<Block>,
    pub payloads: payloads::Index,
    pub ending: Ending,
    /// Whether its program still runs.
    pub is_live: bool,
    /// Present if the file has no end, and its lanes gave all the calls that they hold.
    pub unsealed: Option<Unsealed>,
}

pub(super) struct Unsealed {
    /// Where the whole segments end.
    pub end: u64,
    pub lanes: Vec<Segment>,
    /// The status, if the process said that it was exiting.
    pub status: Option<u8>,
    /// The commands whose arguments were being read from the program's memory.
    pub reading: Vec<u64>,
}

pub(super) struct Block {
    pub info: BlockInfo,
    pub records: Records,
}

pub(super) enum Records {
    Stored(Segment),
    /// Merged from the lanes of an unfinished trace.
    Recovered(Vec<u8>),
}

impl Contents {
    /// The counts after the last call.
    pub fn counts(&self) -> Counts {
        self.blocks.last().map(|block| block.info.end).unwrap_or_default()
    }
}

/// Without `reads_schema`, the contents have an empty one.
pub(super) fn scan(file: &File, reads_schema: bool) -> Result<Contents> {
    let is_live = apic_record::is_being_recorded(file);
    let (len, version) = (file.metadata()?.len(), read_version(file)?);
    let first = Segment::read(file, FIRST_SEGMENT, len)?;
    let first = first.context("the trace is truncated before its first call")?;
    ensure!(first.header.kind == Kind::SCHEMA, damaged(FIRST_SEGMENT, "there is no schema"));
    let (mut schema, mut schema_json) = <(Schema, String)>::default();
    if reads_schema {
        schema_json = String::from_utf8(first.body(file)?).context("the schema is malformed")?;
        schema = Schema::parse(schema_json.as_bytes())?;
    }
    let contents = Contents {
        version,
        len,
        schema,
        schema_json,
        notes: Vec::new(),
        blocks: Vec::new(),
        payloads: payloads::Index::default(),
        ending: Ending::Truncated,
        is_live,
        unsealed: None,
    };
    let mut scan = Scan { file, contents, offset: first.end(), lanes: Vec::new(), note_bytes: 0 };
    let ending = if is_live { scan.catch_up() } else { scan.rest() };
    scan.contents.payloads.sort();
    scan.contents.ending = match ending {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Ending::Damaged(error.to_string())
        }
        ending => ending?,
    };
    Ok(scan.contents)
}

fn read_version(file: &File) -> Result<u32> {
    let mut preamble = Vec::new();
    file.take(FIRST_SEGMENT).read_to_end(&mut preamble)?;
    ensure!(!preamble.is_empty(), "the file is empty");
    ensure!(MAGIC.iter().zip(&preamble).all(|(a, b)| a == b), "it is not an apic trace");
    let version = preamble.get(MAGIC.len()..).and_then(|rest| rest.first_chunk());
    match version.copied().map(u32::from_le_bytes) {
        None => bail!("the trace is truncated before its first call"),
        Some(version @ 1..=VERSION) => Ok(version),
        Some(other) => {
            bail!("it has format version {other}, and this tool reads versions up to {VERSION}")
        }
    }
}

struct Scan<'f> {
    file: &'f File,
    contents: Contents,
    /// Where the next segment starts.
    offset: u64,
    lanes: Vec<Segment>,
    note_bytes: u64,
}

impl Scan<'_> {
    /// Reads a trace that grows meanwhile. If the lanes keep moving on, its blocks have to do.
    fn catch_up(&mut self) -> io::Result<Ending> {
        for _ in 0..TRIES {
            match self.rest() {
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {}
                Ok(Ending::Truncated) => {}
                ending => return ending,
            }
            self.contents.blocks.pop_if(|block| matches!(block.records, Records::Recovered(_)));
            self.contents.len = self.file.metadata()?.len();
        }
        Ok(if self.segments()? { self.sealed_ending() } else { Ending::Unfinished })
    }

    fn rest(&mut self) -> io::Result<Ending> {
        if self.segments()? {
            return Ok(self.sealed_ending());
        }
        let Self { file, contents, lanes, offset, .. } = self;
        contents.payloads.sort();
        let marks = frame_marks(&contents.schema);
        let Some(tail) = tail::recover(file, lanes, contents, marks)? else {
            return Ok(Ending::Truncated);
        };
        if !tail.block.records().is_empty() {
            let records = Records::Recovered(tail.block.records().to_vec());
            contents.blocks.push(Block { info: tail.block.info(u64::MAX), records });
        }
        if !tail.is_whole {
            return Ok(if contents.is_live { Ending::Unfinished } else { Ending::Truncated });
        }
        contents.unsealed = Some(Unsealed {
            end: *offset,
            lanes: lanes.clone(),
            status: tail.status,
            reading: tail.reading,
        });
        let inside = tail.inside.iter().filter(|_| tail.status.is_none());
        contents.notes.extend(inside.map(|thread| (INSIDE.to_owned(), thread.to_string())));
        let exit = tail.status.map(|status| Exit::Status(status.into()));
        contents.notes.extend(exit.iter().map(|exit| (EXIT.to_owned(), exit.to_string())));
        Ok(if exit.is_some() { Ending::Finished } else { Ending::Unfinished })
    }

    /// The ending of a file that has its end, which `record` also gives to that of a crash.
    fn sealed_ending(&self) -> Ending {
        let exit = self.contents.notes.iter().find(|note| note.0 == EXIT);
        match exit.map(|note| Exit::parse(&note.1)) {
            None | Some(Some(Exit::Status(_))) => Ending::Finished,
            Some(_) => Ending::Unfinished,
        }
    }

    /// Reads the whole segments that are left, and says whether the last is the end.
    fn segments(&mut self) -> io::Result<bool> {
        while let Some(segment) = Segment::read(self.file, self.offset, self.contents.len)? {
            let end = segment.end();
            match segment.header.kind {
                Kind::END if end == self.contents.len => return Ok(true),
                Kind::END => return Err(damaged(end, "bytes follow its end")),
                _ => self.add(segment)?,
            }
            self.offset = end;
        }
        Ok(false)
    }

    fn add(&mut self, segment: Segment) -> io::Result<()> {
        let contents = &mut self.contents;
        let wrong = |what| damaged(segment.offset, what);
        match segment.header.kind {
            Kind::BLOCK => {
                let info = BlockInfo::parse(&segment.header.fields)
                    .filter(|info| info.start == contents.counts() && is_possible(info, &segment))
                    .ok_or_else(|| wrong("a block does not follow the one before it"))?;
                contents.blocks.push(Block { info, records: Records::Stored(segment) });
            }
            Kind::PAYLOAD => {
                let info = PayloadInfo::parse(&segment);
                let number = info.ok_or_else(|| wrong("a payload is malformed"))?.number;
                contents.payloads.add(number, segment.offset);
            }
            Kind::NOTE => {
                self.note_bytes += segment.header.size() + segment.header.raw_len;
                if self.note_bytes > MAX_NOTES {
                    return Err(wrong("it has over 16 MiB of notes"));
                }
                let text = String::from_utf8_lossy(&segment.body(self.file)?).into_owned();
                let (key, value) = text.split_once('=').unwrap_or((&text, ""));
                contents.notes.push((key.to_owned(), value.trim_end_matches(' ').to_owned()));
            }
            Kind::LANE => self.lanes.push(segment),
            kind if kind.is_optional() => {}
            _ => return Err(wrong("a segment is of a kind that this tool does not know")),
        }
        Ok(())
    }
}

/// Whether the block is large enough for what it claims, which keeps all counts far from overflow.
fn is_possible(BlockInfo { start, end, .. }: &BlockInfo, segment: &Segment) -> bool {
    let calls = end.calls.wrapping_sub(start.calls);
    calls <= segment.header.raw_len / 2
        && end.presents.wrapping_sub(start.presents) <= calls
        && end.readbacks.wrapping_sub(start.readbacks) <= calls
}
