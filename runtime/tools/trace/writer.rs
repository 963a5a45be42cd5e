//! Writing some of a trace's calls to a new trace.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use apic_record::Recent;
use apic_record::format::INCOMPLETE;
use apic_record::format::block::{BlockBuilder, Counts, Record};
use apic_record::format::log::Log;
use apic_record::format::segment::{Kind, MAX_BODY, Packed};

use super::{Call, Ending, Trace, frame_marks};
use crate::output::unwritable;
use crate::{Staged, Value};

/// Smaller blocks make seeking faster, and LZ4 gains nothing from larger ones.
const BLOCK_SIZE: usize = 256 << 10;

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
    /// Where payloads of the source have been copied to.
    moved: Recent<u64, u64, 500_000>,
}

impl<'t> TraceWriter<'t> {
    /// Starts a trace in the schema that `source` is read in.
    pub fn create(source: &'t Trace, path: impl AsRef<Path>) -> Result<Self> {
        let (file, staged) = Staged::create(path.as_ref(), &source.path)?;
        let start = || {
            let mut log = Log::start(file, source.schema_json())?;
            let cut = (*source.ending() == Ending::Truncated)
                .then_some((INCOMPLETE, "it was made from a truncated trace"));
            for (key, value) in source.notes().chain(cut) {
                log.append(&Packed::note(key, value))?;
            }
            let block = BlockBuilder::new(frame_marks(source.schema()), Counts::default());
            io::Result::Ok(Self {
                source,
                staged,
                log,
                block,
                id_limit: 0,
                moved: Recent::default(),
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

    /// Ends the trace and moves it into place.
    pub fn finish(mut self) -> Result<()> {
        let finished = self.flush().and_then(|()| self.log.finish());
        finished.with_context(|| unwritable(self.staged.path()))?;
        self.staged.commit()
    }

    fn push(&mut self, call: &Call) -> io::Result<()> {
        let mut payloads = Vec::new();
        for offset in call.payloads.offsets() {
            payloads.extend(self.copy_payload(offset)?.to_le_bytes());
        }
        let size = call.args.len() + payloads.len();
        if size as u64 > MAX_BODY - 64 {
            return Err(io::Error::other("a call has over 64 MiB of arguments"));
        }
        if self.block.records().len() + size > BLOCK_SIZE {
            self.flush()?;
        }
        let Call { command, is_outcome, thread, receiver, id_limit, args, .. } = *call;
        self.block.push(Record {
            command,
            is_outcome,
            thread,
            receiver,
            payloads: &payloads,
            args,
        });
        self.id_limit = self.id_limit.max(id_limit);
        Ok(())
    }

    fn copy_payload(&mut self, offset: u64) -> io::Result<u64> {
        if let Some(moved) = self.moved.get(offset) {
            return Ok(moved);
        }
        let segment = self.source.payload_segment(offset)?;
        let stored = segment.stored(&self.source.file)?;
        let packed = if segment.header.compressed {
            Packed { header: segment.header, body: stored.as_slice().into() }
        } else {
            Packed::compressed(Kind::PAYLOAD, &stored)
        };
        let moved = self.log.append(&packed)?.offset;
        self.moved.insert(offset, moved, 1);
        Ok(moved)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.block.records().is_empty() {
            self.log.append(&self.block.info(self.id_limit).pack(self.block.records()))?;
            self.block.next_block();
        }
        Ok(())
    }
}
