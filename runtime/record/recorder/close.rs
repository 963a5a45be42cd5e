//! Finishing a trace. At every step the file is a readable trace of all calls.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Mutex, TryLockError};
use std::time::{Duration, Instant};

use super::ring::Consumer;
use super::session::{Session, lock};
use super::warn;
use crate::format::block::{BlockBuilder, BlockCursor, BlockInfo, Record};
use crate::format::log::{Log, create_private};
use crate::format::segment::{Kind, Packed, Segment};
use crate::format::{FIRST_SEGMENT, damaged, words};
use crate::os;

/// Copying a larger trace would hold up the program's exit.
const MAX_REPACK: u64 = 64 << 20;

const SAMPLE: u64 = 2048;

/// How long an exiting process waits for a thread that is writing.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// Finishes, unless a signal handler is exiting from inside the recorder, which would deadlock.
pub(super) fn finish_at_exit(session: &Session) {
    fn comes_free<T>(mutex: &Mutex<T>) -> bool {
        let start = Instant::now();
        while matches!(mutex.try_lock(), Err(TryLockError::WouldBlock)) {
            if start.elapsed() > EXIT_PATIENCE {
                return false;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        true
    }
    if session.end()
        && comes_free(&session.merger)
        && comes_free(&session.log)
        && comes_free(&session.known_payloads)
    {
        close(session);
    }
}

pub(super) fn finish(session: &Session) {
    if session.end() {
        close(session);
    }
}

fn close(session: &Session) {
    let mut merger = lock(&session.merger);
    let drained = merger.drain(session);
    let Some(mut log) = lock(&session.log).take() else { return };
    if let Err(error) = drained.and_then(|()| log.finish()) {
        let path = session.path.display();
        return warn(format_args!("{path} holds every call, but could not be finished: {error}"));
    }
    let detached = merger.lanes.iter_mut().all(Consumer::detach);
    let lanes = || merger.lanes.iter().map(|lane| &lane.segment);
    *lock(&session.known_payloads) = Default::default();
    let worth_repacking =
        log.end() <= MAX_REPACK && savings(&log).is_ok_and(|it| it >= log.end() / 8);
    // The trace is whole already, so what follows only tidies up and may fail.
    if !(worth_repacking && repack(session, &log).is_ok()) && detached {
        let _ = lanes().try_for_each(|lane| blank(&log, lane));
    }
}

/// About how many bytes [`repack`] would save, judged by a sample of each payload.
fn savings(log: &Log) -> io::Result<u64> {
    let (mut file, mut offset, mut total) = (log.file(), FIRST_SEGMENT, 0);
    while let Some(segment) = Segment::read(file, offset, log.end())? {
        let len = segment.header.stored_len;
        if segment.header.kind == Kind::LANE {
            total += len;
        } else if segment.header.kind == Kind::PAYLOAD {
            let mut sample = vec![0; len.min(SAMPLE) as usize];
            file.seek(SeekFrom::Start(segment.body_offset() + (len - len.min(SAMPLE)) / 2))?;
            file.read_exact(&mut sample)?;
            let left = Packed::compressed(Kind::PAYLOAD, &sample).header.stored_len;
            total += len - len * left / len.clamp(1, SAMPLE);
        }
        offset = segment.end();
    }
    Ok(total)
}

/// Turns a lane into padding, which a checksum covers.
fn blank(log: &Log, lane: &Segment) -> io::Result<()> {
    let padding = Packed::plain(Kind::PADDING, vec![0; lane.header.stored_len as usize]);
    log.write_at(lane.body_offset(), Vec::new(), &padding.body)?;
    log.write_at(lane.offset, padding.header.encode(lane.offset), &[])
}

/// Replaces the file with a copy that has no lanes, and whose payloads are compressed.
fn repack(session: &Session, log: &Log) -> io::Result<()> {
    let temporary = session.path.with_added_extension(format!("{}.tmp", std::process::id()));
    let file = create_private(&temporary)?;
    let replace = || {
        copy(log.file(), log.end(), &mut Log::start(file, session.description.schema)?)?;
        if !os::same_file(&log.file().metadata()?, &fs::symlink_metadata(&session.path)?) {
            return Err(io::Error::other("another file has taken the trace's name"));
        }
        fs::rename(&temporary, &session.path)
    };
    replace().inspect_err(|_| drop(fs::remove_file(&temporary)))
}

fn copy(file: &File, len: u64, to: &mut Log) -> io::Result<()> {
    let mut moved = HashMap::new();
    let mut offset = FIRST_SEGMENT;
    while let Some(segment) = Segment::read(file, offset, len)? {
        match segment.header.kind {
            Kind::SCHEMA | Kind::LANE | Kind::PADDING => {}
            Kind::PAYLOAD => {
                let copy = to.append(&Packed::compressed(Kind::PAYLOAD, &segment.body(file)?))?;
                moved.insert(offset, copy.offset);
            }
            Kind::BLOCK if !moved.is_empty() => {
                let block = relocate(&segment.body(file)?, &moved);
                let (info, block) = BlockInfo::parse(&segment.header.fields)
                    .zip(block)
                    .ok_or_else(|| damaged(offset, "a block is malformed"))?;
                to.append(&info.pack(block.records()))?;
            }
            _ => {
                let body = segment.stored(file)?.into();
                to.append(&Packed { header: segment.header.clone(), body })?;
            }
        }
        offset = segment.end();
    }
    Ok(())
}

/// The same records, referring to their payloads' new positions.
fn relocate(records: &[u8], moved: &HashMap<u64, u64>) -> Option<BlockBuilder> {
    let (mut cursor, mut block) = (BlockCursor::default(), BlockBuilder::default());
    while !cursor.is_done(records) {
        let record = cursor.read(records)?;
        let payloads = words(record.payloads).map(|old| Some(moved.get(&old)?.to_le_bytes()));
        let payloads: Vec<_> = payloads.collect::<Option<_>>()?;
        block.push(Record { payloads: payloads.as_flattened(), ..record });
    }
    Some(block)
}
