//! Traces that were cut short or changed on their way.

use std::fs::File;
#[cfg(unix)]
use std::os::unix::fs::FileExt;
use std::path::Path;

use apic_record::format::FIRST_SEGMENT;
use apic_record::format::block::BlockInfo;
use apic_record::format::segment::{Kind, Segment};
use apic_tools::anyhow::Result;
use apic_tools::{Ending, Trace};
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::ran::trials;
use crate::toy::{LOAD, Library};

pub fn all() -> Vec<Trial> {
    trials![
        #[cfg(unix)]
        a_cut_at_any_byte_leaves_exactly_the_whole_blocks,
        a_cut_in_a_crashed_trace_leaves_its_first_calls,
        #[cfg(unix)]
        no_flipped_byte_is_misread,
        what_is_no_trace_gets_a_clear_error,
    ]
}

/// Fills several blocks, since a large call gets one of its own, and stores payloads between them.
fn program(library: &mut Library) {
    let cell = library.create("cell");
    for round in 1..4 {
        library.load(cell, &[round; 17_000]);
        library.recorder.call(LOAD, cell, |out| (0..40).for_each(|_| out.bytes(&[round; 1000])));
        library.copy(cell, "copy", |library| library.read(cell));
    }
}

/// Adds each record to `seen`, with its data, until the trace ends or fails.
fn read(path: &Path, seen: &mut Vec<(u64, u16, u64, Vec<u8>)>) -> Result<Ending> {
    let trace = Trace::open_as_recorded(path)?;
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call()? {
        let data = if call.has_payloads() { call.decoder().bytes()? } else { call.args };
        seen.push((call.index, call.command, call.receiver, data.to_vec()));
    }
    trace.verify(drop)?;
    Ok(trace.ending().clone())
}

/// Where each block ends, and how many calls come before that.
fn block_ends(file: &File) -> Vec<(u64, u64)> {
    let (len, mut offset, mut ends) = (file.metadata().unwrap().len(), FIRST_SEGMENT, Vec::new());
    while let Some(segment) = Segment::read(file, offset, len).unwrap() {
        offset = segment.end();
        if segment.header.kind == Kind::BLOCK {
            ends.push((offset, BlockInfo::parse(&segment.header.fields).unwrap().end.calls));
        }
    }
    ends
}

fn edit(path: &Path) -> File {
    File::options().read(true).write(true).open(path).unwrap()
}

#[cfg(unix)]
fn a_cut_at_any_byte_leaves_exactly_the_whole_blocks() {
    let folder = Folder::with(program);
    let (path, mut whole) = (&folder.path("a.trace"), Vec::new());
    assert_eq!(read(path, &mut whole).unwrap(), Ending::Finished);
    let file = edit(path);
    let ends = block_ends(&file);
    assert!(ends.len() > 5);
    for len in (0..file.metadata().unwrap().len()).rev() {
        file.set_len(len).unwrap();
        let mut seen = Vec::new();
        match read(path, &mut seen) {
            Ok(ending) => assert_eq!(ending, Ending::Truncated),
            Err(error) => assert!(len == 0 || format!("{error:#}").contains("truncated before")),
        }
        let calls = ends.iter().rfind(|(end, _)| *end <= len).map_or(0, |(_, calls)| *calls);
        assert_eq!(seen.iter().map(|call| call.0 + 1).max().unwrap_or(0), calls, "at {len}");
        assert!(whole.starts_with(&seen), "at {len}");
    }
}

fn a_cut_in_a_crashed_trace_leaves_its_first_calls() {
    let folder = Folder::new();
    let path = &folder.path("crashed");
    Library::record(&folder.path("a.trace"), false, |library| {
        program(library);
        library.load(1, &[0; 17_000]);
        std::fs::copy(library.recorder.path(), path).unwrap();
    });
    let mut whole = Vec::new();
    assert_eq!(read(path, &mut whole).unwrap(), Ending::Unfinished);
    let file = edit(path);
    for len in (2000..file.metadata().unwrap().len()).rev().step_by(331) {
        file.set_len(len).unwrap();
        let mut seen = Vec::new();
        assert_eq!(read(path, &mut seen).unwrap(), Ending::Truncated, "at {len}");
        assert!(whole.starts_with(&seen), "at {len}");
    }
}

#[cfg(unix)]
fn no_flipped_byte_is_misread() {
    let folder = Folder::with(program);
    let (path, bytes, mut whole) = (&folder.path("a.trace"), folder.read("a.trace"), Vec::new());
    read(path, &mut whole).unwrap();
    let (file, mut random) = (edit(path), fastrand::Rng::with_seed(3));
    for (offset, byte) in (0..).zip(bytes) {
        file.write_all_at(&[byte ^ random.u8(1..)], offset).unwrap();
        let mut seen = Vec::new();
        let ending = read(path, &mut seen);
        assert!(!matches!(ending, Ok(Ending::Finished | Ending::Unfinished)), "at {offset}");
        assert!(whole.starts_with(&seen), "at {offset}");
        file.write_all_at(&[byte], offset).unwrap();
    }
}

fn what_is_no_trace_gets_a_clear_error() {
    let folder = Folder::with(|library| _ = library.create("cell"));
    let mut newer = folder.read("a.trace");
    newer[12] = 3;
    let files: [(&[u8], _); 3] = [
        (b"", "the file is empty"),
        (b"{\"not\": \"a trace\"}", "it is not an apic trace"),
        (&newer, "it has format version 3, and this tool reads versions up to 2"),
    ];
    for (bytes, message) in files {
        std::fs::write(folder.path("b"), bytes).unwrap();
        for command in
            ["dump b", "stats b", "replay b", "state b", "trim b --call 0 -o c", "verify b"]
        {
            folder.run(command).exits(1).says(&format!("error: cannot read b: {message}"));
        }
    }
    folder.run("dump .").exits(1).says("it is not a regular file");
}
