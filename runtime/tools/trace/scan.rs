//! Finding what a trace file holds, from its segments' headers.

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};
use apic_record::format::block::{BlockInfo, Counts};
use apic_record::format::segment::{Kind, Segment};
use apic_record::format::{FIRST_SEGMENT, MAGIC, VERSION, damaged};

use super::{Ending, frame_marks, tail};
use crate::schema::Schema;

/// How many bytes of notes a trace may hold.
const MAX_NOTES: u64 = 16 << 20;

pub(super) struct Contents {
    pub len: u64,
    pub schema: Schema,
    pub schema_json: String,
    pub notes: Vec<(String, String)>,
    pub blocks: Vec<Block>,
    pub ending: Ending,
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

pub(super) fn scan(file: &File) -> Result<Contents> {
    let len = file.metadata()?.len();
    check_preamble(file)?;
    let first = Segment::read(file, FIRST_SEGMENT, len)?;
    let first = first.context("the trace is truncated before its first call")?;
    ensure!(first.header.kind == Kind::SCHEMA, damaged(FIRST_SEGMENT, "there is no schema"));
    let schema_json = String::from_utf8(first.body(file)?).context("the schema is malformed")?;
    let schema = Schema::parse(schema_json.as_bytes())?;
    let (notes, blocks, ending) = (Vec::new(), Vec::new(), Ending::Truncated);
    let mut contents = Contents { len, schema, schema_json, notes, blocks, ending };
    contents.ending = match scan_segments(file, first.end(), &mut contents) {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Ending::Damaged(error.to_string())
        }
        ending => ending?,
    };
    Ok(contents)
}

fn check_preamble(file: &File) -> Result<()> {
    let mut preamble = Vec::new();
    file.take(FIRST_SEGMENT).read_to_end(&mut preamble)?;
    ensure!(!preamble.is_empty(), "the file is empty");
    ensure!(MAGIC.iter().zip(&preamble).all(|(a, b)| a == b), "it is not an apic trace");
    let version = preamble.get(MAGIC.len()..).and_then(|rest| rest.first_chunk());
    match version.copied().map(u32::from_le_bytes) {
        None => bail!("the trace is truncated before its first call"),
        Some(VERSION) => Ok(()),
        Some(other) => {
            bail!("it has format version {other}, and this tool reads version {VERSION}")
        }
    }
}

fn scan_segments(file: &File, mut offset: u64, contents: &mut Contents) -> io::Result<Ending> {
    let mut lanes = Vec::new();
    let mut note_bytes = 0;
    while let Some(segment) = Segment::read(file, offset, contents.len)? {
        offset = segment.end();
        let wrong = |what| damaged(segment.offset, what);
        match segment.header.kind {
            Kind::BLOCK => {
                let info = BlockInfo::parse(&segment.header.fields)
                    .filter(|info| info.start == contents.counts() && is_possible(info, &segment))
                    .ok_or_else(|| wrong("a block does not follow the one before it"))?;
                contents.blocks.push(Block { info, records: Records::Stored(segment) });
            }
            Kind::NOTE => {
                note_bytes += segment.header.size() + segment.header.raw_len;
                if note_bytes > MAX_NOTES {
                    return Err(wrong("it has over 16 MiB of notes"));
                }
                let text = String::from_utf8_lossy(&segment.body(file)?).into_owned();
                let (key, value) = text.split_once('=').unwrap_or((&text, ""));
                contents.notes.push((key.to_owned(), value.trim_end_matches(' ').to_owned()));
            }
            Kind::LANE => lanes.push(segment),
            Kind::END if offset == contents.len => return Ok(Ending::Finished),
            Kind::END => return Err(damaged(offset, "bytes follow its end")),
            kind if kind == Kind::PAYLOAD || kind.is_optional() => {}
            _ => return Err(wrong("a segment is of a kind that this tool does not know")),
        }
    }
    let place = tail::Place { blocks: contents.blocks.len() as u64, log_end: offset };
    let marks = frame_marks(&contents.schema);
    let Some((block, is_whole)) = tail::recover(file, &lanes, place, marks, contents.counts())?
    else {
        return Ok(Ending::Truncated);
    };
    let records = Records::Recovered(block.records().to_vec());
    contents.blocks.push(Block { info: block.info(u64::MAX), records });
    Ok(if is_whole { Ending::Unfinished } else { Ending::Truncated })
}

/// Whether the block is large enough for what it claims, which keeps all counts far from overflow.
fn is_possible(BlockInfo { start, end, .. }: &BlockInfo, segment: &Segment) -> bool {
    let calls = end.calls.wrapping_sub(start.calls);
    calls <= segment.header.raw_len / 2
        && end.presents.wrapping_sub(start.presents) <= calls
        && end.readbacks.wrapping_sub(start.readbacks) <= calls
}
