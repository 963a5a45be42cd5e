//! Builds traces whose checksums are right and whose contents are anything. The fuzzer shares this.

use std::fs::File;
use std::path::Path;

use apic_record::format::block::{BlockCursor, BlockInfo, FrameMarks};
use apic_record::format::log::Log;
use apic_record::format::segment::{Kind, Packed};
use apic_tools::anyhow::Result;
use apic_tools::schema::{Role, Schema};
use apic_tools::{Names, Trace};

/// Writes a trace of segments with these kinds and bodies. Blocks get headers that fit them.
pub fn forge(path: &Path, schema: &str, segments: &[(u8, Vec<u8>)]) -> Result<()> {
    let mut log = Log::start(File::create(path)?, schema)?;
    let parsed = Schema::parse(schema.as_bytes()).unwrap_or_default();
    let marks = FrameMarks::new(
        &parsed.commands_with(Role::Present),
        &parsed.commands_with(Role::Readback),
    );
    let mut info = BlockInfo { id_limit: u64::MAX, ..BlockInfo::default() };
    for (kind, body) in segments {
        if Kind(*kind) != Kind::BLOCK {
            log.append(&Packed::plain(Kind(*kind), body))?;
            continue;
        }
        let mut cursor = BlockCursor::default();
        info.start = info.end;
        while let Some(record) = cursor.read(body) {
            info.commands.insert(record.command);
            if !record.is_outcome {
                marks.count(record.command, &mut info.end);
            }
        }
        log.append(&info.pack(body))?;
    }
    Ok(())
}

/// Reads all that a trace holds, as it was recorded and then as `schema` has it.
pub fn read_all(path: &Path, schema: &str) -> Result<()> {
    let read = |trace: Trace| {
        let (mut names, mut calls) = (Names::new(&trace, 0), trace.calls());
        while let Some(call) = calls.next_call()? {
            names.observe(&call)?;
            call.values()?;
        }
        trace.verify(drop)
    };
    read(Trace::open_as_recorded(path)?).and(Trace::open(path, schema).and_then(read))
}
