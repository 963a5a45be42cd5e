//! A trace whose calls are replaced by others in memory. Their data stays in the file.

use anyhow::{Result, bail, ensure};
use apic_record::format::attachment::Attachment;
use apic_record::format::block::{BlockBuilder, Counts, Record};
use apic_record::format::{ABSENT, LIBRARY};

use super::scan::{Block, Records};
use super::writer::BLOCK_SIZE;
use super::{Call, Trace, frame_marks};
use crate::data::{Encoded, Payload};
use crate::schema::Schema;

/// Enough for over 100 million calls. A small crafted file can hold more.
const MAX_SIZE: usize = 1 << 31;

pub(crate) struct NewBlocks {
    blocks: Vec<Block>,
    block: BlockBuilder,
    id_limit: u64,
    size: usize,
}

impl NewBlocks {
    pub fn new(schema: &Schema) -> Self {
        let block = BlockBuilder::new(frame_marks(schema), Counts::default());
        Self { blocks: Vec::new(), block, id_limit: 0, size: 0 }
    }

    pub fn call_count(&self) -> u64 {
        self.block.info(0).end.calls
    }

    pub fn push(&mut self, call: &Encoded, receiver: u64, thread: u32) -> Result<()> {
        let mut payloads = Vec::new();
        for payload in &call.payloads {
            let Payload::Stored(stored) = payload else { bail!("its data is not in the file") };
            payloads.extend(stored.to_word().to_le_bytes());
        }
        let (command, args, payloads) = (call.command, call.args.as_bytes(), &*payloads);
        self.block.push(Record { command, is_outcome: false, thread, receiver, payloads, args });
        self.id_limit = self.id_limit.max(call.id_limit);
        if self.block.records().len() > BLOCK_SIZE {
            self.flush();
        }
        ensure!(self.size < MAX_SIZE, "the calls fill over 2 GiB");
        Ok(())
    }

    fn flush(&mut self) {
        let (info, records) = (self.block.info(self.id_limit), self.block.records().to_vec());
        self.size += records.len();
        self.blocks.push(Block { info, records: Records::Recovered(records) });
        self.block.next_block();
    }
}

impl Call<'_> {
    /// Its time and its stack, as far as it has them.
    pub(crate) fn origin(&self) -> Vec<Attachment> {
        self.payloads
            .attachments()
            .filter(|it| matches!(it, Attachment::Time(_) | Attachment::Stack(_)))
            .collect()
    }

    /// The number in the file of the payload that the call has at this position.
    pub(crate) fn payload_number(&self, position: usize) -> Option<u64> {
        self.payloads.attachments().nth(position)?.payload()
    }
}

impl Trace {
    /// Higher than the id of any object.
    pub(crate) fn id_limit(&self) -> u64 {
        self.contents.blocks.iter().map(|block| block.info.id_limit).max().unwrap_or(0)
    }

    /// The same file and ending, with these calls of another API, and with more notes.
    pub(crate) fn with_calls(
        mut self,
        schema: Schema,
        json: &str,
        mut calls: NewBlocks,
        notes: &[(&str, &str)],
    ) -> Self {
        calls.flush();
        (self.marks, self.migration) = (frame_marks(&schema), None);
        let contents = &mut self.contents;
        (contents.schema, contents.schema_json) = (schema, json.to_owned());
        contents.blocks = calls.blocks;
        contents.notes.retain(|(key, _)| ![LIBRARY, ABSENT].contains(&&**key));
        contents.notes.extend(notes.iter().map(|&(key, value)| (key.into(), value.into())));
        self
    }
}
