//! Reading a trace file, which may be unfinished, damaged or crafted.

mod calls;
mod exit;
mod layout;
mod migrate;
mod payloads;
mod replaced;
mod scan;
mod tail;
mod writer;

use std::cell::RefCell;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use apic_record::format::block::{BlockInfo, Counts, FrameMarks};
use apic_record::format::segment::{Kind, Segment};
use apic_record::format::{EXIT, FIRST_SEGMENT, INCOMPLETE};
#[cfg(feature = "c")]
pub use calls::Overlaps;
pub use calls::{Call, Calls};
pub use exit::{Exit, Panic, conclude};
use migrate::Migration;
pub(crate) use replaced::NewBlocks;
use scan::Contents;
pub use writer::TraceWriter;

use crate::schema::{Role, Schema};

/// How a trace's file ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The program exited, or finished the trace itself.
    Finished,
    /// The program crashed, was killed or still runs. Every call that had begun is there.
    Unfinished,
    /// The file was cut short. Its whole blocks can be read.
    Truncated,
    /// The calls before the damage can be read, and then reading fails with this message.
    Damaged(String),
}

/// An open trace. Opening reads only headers and notes.
pub struct Trace {
    path: PathBuf,
    file: File,
    contents: Contents,
    marks: FrameMarks,
    /// Present if calls are read in another schema than the recorded one.
    migration: Option<Migration>,
    payload_cache: RefCell<payloads::Cache>,
}

impl Trace {
    /// Opens a trace to read its calls as `schema` lays them out, whichever version recorded it.
    pub fn open(path: impl AsRef<Path>, schema: &str) -> Result<Self> {
        Self::open_as_recorded(path)?.in_schema(schema)
    }

    /// Has the calls read as `schema` lays them out.
    pub fn in_schema(self, schema: &str) -> Result<Self> {
        let mut trace = self;
        if trace.contents.schema_json != schema {
            let migration = Migration::new(&trace.contents.schema, schema)?;
            let (recorded, wanted) = (&trace.contents.schema.api, &migration.schema.api);
            ensure!(
                recorded == wanted,
                "{} is a trace of `{recorded}`, not of `{wanted}`; use {recorded}-trace",
                trace.path.display()
            );
            trace.migration = Some(migration);
        }
        Ok(trace)
    }

    /// Opens a trace to read its calls in the schema that it carries.
    pub fn open_as_recorded(path: impl AsRef<Path>) -> Result<Self> {
        Self::scan(path.as_ref().to_owned(), true)
    }

    /// Opens a trace for its notes and its counts, but not its calls. For a finished one that
    /// saves parsing the schema, which takes most of the time.
    pub(crate) fn open_for_summary(path: PathBuf) -> Result<Self> {
        match Self::scan(path.clone(), false) {
            Ok(trace) if trace.is_sealed() && *trace.ending() == Ending::Finished => Ok(trace),
            _ => Self::scan(path, true),
        }
    }

    fn scan(path: PathBuf, reads_schema: bool) -> Result<Self> {
        let open = || {
            // Opening a named pipe would wait for a writer.
            ensure!(path.metadata()?.is_file(), "it is not a regular file");
            let file = File::open(&path)?;
            Ok((scan::scan(&file, reads_schema)?, file))
        };
        let (contents, file) = open().with_context(|| format!("cannot read {}", path.display()))?;
        let marks = frame_marks(&contents.schema);
        Ok(Self { path, file, contents, marks, migration: None, payload_cache: RefCell::default() })
    }

    /// The path that the trace was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The schema that calls are read in.
    #[inline]
    pub fn schema(&self) -> &Schema {
        self.migration.as_ref().map_or(&self.contents.schema, |migration| &migration.schema)
    }

    fn schema_json(&self) -> &str {
        self.migration.as_ref().map_or(&self.contents.schema_json, |migration| &migration.json)
    }

    /// The first note with this key.
    pub fn note(&self, key: &str) -> Option<&str> {
        self.notes().find(|note| note.0 == key).map(|note| note.1)
    }

    /// The keys and values of all notes, in order.
    pub fn notes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.contents.notes.iter().map(|(key, value)| (&**key, &**value))
    }

    /// How the file ends.
    pub fn ending(&self) -> &Ending {
        &self.contents.ending
    }

    /// Whether a program was still writing the file when it was opened.
    pub fn is_live(&self) -> bool {
        self.contents.is_live && *self.ending() != Ending::Finished
    }

    /// What a user must know before trusting the trace to be whole, a sentence each.
    pub fn caveats(&self) -> Vec<String> {
        let reasons = self.notes().filter(|note| note.0 == INCOMPLETE);
        let mut caveats: Vec<_> =
            reasons.map(|note| format!("is incomplete: {}", note.1)).collect();
        let calls = self.call_count();
        let held = format!("it holds the {calls} calls that had begun");
        match self.ending() {
            Ending::Unfinished if self.is_live() && self.note(EXIT).is_none() => {
                caveats.push(format!(
                    "is not finished: its program still runs; it holds {calls} calls"
                ));
            }
            Ending::Unfinished if !caveats.is_empty() => {
                caveats.push(format!("was not finished; it holds {calls} calls"));
            }
            Ending::Unfinished => caveats.push(match self.exit() {
                Some(exit) => {
                    let exit = exit.to_string();
                    let exit = exit.lines().next().unwrap_or_default();
                    format!("was not finished: the program ended by {exit}; {held}")
                }
                None => format!("was not finished, as after a crash; {held}"),
            }),
            Ending::Truncated => {
                caveats.push(format!("is truncated; only its first {calls} calls are whole"));
            }
            Ending::Finished | Ending::Damaged(_) => {}
        }
        caveats.iter().map(|caveat| format!("{} {caveat}", self.path.display())).collect()
    }

    /// The size of the file.
    pub fn size(&self) -> u64 {
        self.contents.len
    }

    /// How many calls can be read.
    pub fn call_count(&self) -> u64 {
        self.contents.counts().calls
    }

    /// How many frames end in the trace. Calls after the last of them have this frame number.
    pub fn frame_count(&self) -> u64 {
        self.frame_at(self.contents.counts())
    }

    /// Whether frames end at presents. If not, they end at readbacks.
    pub fn has_presents(&self) -> bool {
        self.contents.counts().presents > 0
    }

    /// The role of the commands that end a frame in this trace.
    pub fn frame_end(&self) -> Role {
        if self.has_presents() { Role::Present } else { Role::Readback }
    }

    fn frame_at(&self, counts: Counts) -> u64 {
        if self.has_presents() { counts.presents } else { counts.readbacks }
    }

    /// Every call, in order.
    pub fn calls(&self) -> Calls<'_> {
        self.calls_in(0..usize::MAX)
    }

    /// The calls of these blocks. Outcomes of earlier calls are left out.
    pub fn calls_in(&self, blocks: std::ops::Range<usize>) -> Calls<'_> {
        Calls::new(self, blocks)
    }

    /// Shows `visit` every call of these commands, decoding only the blocks that may hold one.
    pub fn each_call_of(
        &self,
        commands: &[u16],
        mut visit: impl FnMut(&Call) -> Result<()>,
    ) -> Result<()> {
        let wanted =
            || commands.iter().filter_map(|&at| self.schema().commands.get(usize::from(at)));
        let recorded = (0..=u16::MAX).zip(&self.contents.schema.commands);
        let recorded = recorded.filter(|(_, command)| wanted().any(|it| it.name == command.name));
        let recorded: Vec<_> = recorded.map(|(number, _)| number).collect();
        for (number, block) in self.contents.blocks.iter().enumerate() {
            if recorded.iter().any(|&command| block.info.commands.contains(command)) {
                let mut calls = self.calls_in(number..number + 1);
                while let Some(call) = calls.next_call()? {
                    if commands.contains(&call.command) {
                        visit(&call)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// What `read` makes of the call with this index, if there is one.
    pub fn with_call<T>(&self, index: u64, read: impl FnOnce(&Call) -> T) -> Result<Option<T>> {
        let mut calls = self.calls_in(self.block_of_call(index)..usize::MAX);
        while let Some(call) = calls.next_call()? {
            if call.index == index {
                return Ok(Some(read(&call)));
            }
        }
        Ok(None)
    }

    /// The [stack](Call::stack) of the call with this index.
    pub fn stack_of(&self, index: u64) -> Result<Option<String>> {
        let stack = self.with_call(index, |call| Ok(call.stack()?.map(str::to_owned)))?;
        stack.unwrap_or(Ok(None))
    }

    /// The block that holds this call.
    pub fn block_of_call(&self, index: u64) -> usize {
        self.first_block(|info| info.end.calls > index)
    }

    /// The first block that can hold a call of this frame.
    pub fn block_of_frame(&self, frame: u64) -> usize {
        self.first_block(|info| self.frame_at(info.end) >= frame)
    }

    /// The index of a frame's first call, or the number of calls if it has none.
    pub fn first_call_of(&self, frame: u64) -> Result<u64> {
        let mut calls = self.calls_in(self.block_of_frame(frame)..usize::MAX);
        while let Some(call) = calls.next_call()? {
            if call.frame >= frame {
                return Ok(call.index);
            }
        }
        Ok(self.call_count())
    }

    /// The first block that can hold the creation of this object.
    pub fn block_of_object(&self, id: u64) -> usize {
        self.first_block(|info| info.id_limit > id)
    }

    fn first_block(&self, is_far_enough: impl Fn(&BlockInfo) -> bool) -> usize {
        self.contents.blocks.partition_point(|block| !is_far_enough(&block.info))
    }

    /// Checks every segment against its checksum, calling `progress` with each one's end.
    pub fn verify(&self, mut progress: impl FnMut(u64)) -> Result<()> {
        let mut offset = FIRST_SEGMENT;
        while let Some(segment) = Segment::read(&self.file, offset, self.size())? {
            if segment.header.kind != Kind::LANE {
                segment.stored(&self.file)?;
            }
            offset = segment.end();
            progress(offset);
        }
        Ok(())
    }
}

fn frame_marks(schema: &Schema) -> FrameMarks {
    FrameMarks::new(&schema.commands_with(Role::Present), &schema.commands_with(Role::Readback))
}
