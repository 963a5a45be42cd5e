//! Taking the lanes out of a finished trace. At every step the file is a whole trace.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::FIRST_SEGMENT;
use super::descriptor::Descriptor;
use super::log::{Log, create_private};
use super::segment::{Kind, Packed, Segment};
use crate::os;

/// Copying a file of this size does not hold up the program's exit.
const SMALL_FILE: u64 = 8 << 20;

/// Rewrites the file at `path` without its lanes, if it is small or they are an eighth of it.
/// Otherwise it turns them into padding, if nothing writes to them any more.
pub fn remove_lanes(mut log: Log, path: &Path, lanes: &[Segment], are_idle: bool) {
    let waste: u64 = lanes.iter().map(|lane| lane.header.stored_len).sum();
    // The trace is whole already, so any step may fail.
    if log.end() <= SMALL_FILE.max(waste * 8)
        && let Ok(repacked) = repack(&mut log, path)
    {
        // Windows may refuse to replace a file that is open.
        drop(log);
        let _ = fs::rename(&repacked, path).or_else(|_| fs::remove_file(&repacked));
    } else if are_idle {
        let _ = lanes.iter().try_for_each(|lane| blank(&mut log, lane));
    }
}

/// Removes the lanes that a process had to leave in a trace that it finished. It must have ended.
pub fn remove_left_lanes(path: &Path) -> io::Result<()> {
    let file = fs::File::options().read(true).write(true).open(path)?;
    let (len, mut offset, mut lanes) = (file.metadata()?.len(), FIRST_SEGMENT, Vec::new());
    while let Some(segment) = Segment::read(&file, offset, len)? {
        offset = segment.end();
        lanes.extend((segment.header.kind == Kind::LANE).then_some(segment));
    }
    if !lanes.is_empty() {
        remove_lanes(Log::resume(file, len)?, path, &lanes, true);
    }
    Ok(())
}

/// Turns a lane into padding, which a checksum covers.
fn blank(log: &mut Log, lane: &Segment) -> io::Result<()> {
    let padding = Packed::plain(Kind::PADDING, vec![0; lane.header.stored_len as usize]);
    log.write_at(lane.body_offset(), Vec::new(), &padding.body)?;
    log.write_at(lane.offset, padding.header.encode(lane.offset), &[])
}

/// Writes a copy without lanes beside the trace, and gives its path.
fn repack(log: &mut Log, path: &Path) -> io::Result<PathBuf> {
    let temporary = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let file = create_private(&temporary)?;
    let write = || {
        copy(log, &mut Log::begin(Descriptor::own(file))?)?;
        if os::file_id(log.file()?)? != os::path_id(path)? {
            return Err(io::Error::other("another file has taken the trace's name"));
        }
        Ok(())
    };
    write().inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    Ok(temporary)
}

fn copy(from: &mut Log, to: &mut Log) -> io::Result<()> {
    let (len, mut offset) = (from.end(), FIRST_SEGMENT);
    let file = from.file()?;
    while let Some(segment) = Segment::read(file, offset, len)? {
        offset = segment.end();
        if ![Kind::LANE, Kind::PADDING].contains(&segment.header.kind) {
            let body = segment.stored(file)?.into();
            to.append(&Packed { header: segment.header, body })?;
        }
    }
    Ok(())
}
