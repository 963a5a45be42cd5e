//! How a trace's program ended, and finishing a trace that its program could not.

use std::fmt;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use apic_record::format::log::Log;
use apic_record::format::segment::{MAX_BODY, Packed};
use apic_record::format::{EXIT, EXITED, INCOMPLETE, INSIDE, PANIC, VERSION, tidy};

use super::scan::{Records, Unsealed};
use super::{Ending, Trace};
use crate::output::unwritable;

/// The status of a Rust program whose main thread panicked, and the signal of one that aborts.
const PANIC_STATUS: i32 = 101;
const ABORT_SIGNAL: i32 = 6;

/// What Linux sends for memory that cannot be read.
const MEMORY_SIGNALS: [i32; 2] = [7, 11];

/// How many of a program's last panics are told.
const MAX_PANICS: usize = 8;

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    /// It has the number that it has on Linux, whichever system the program ran on.
    Signal(i32),
    /// Its last panics, in order. One thread's panic often causes another's.
    Panic(Vec<Panic>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Panic {
    /// The source file and line, without the user's folders.
    pub location: String,
    pub message: String,
}

impl Exit {
    pub(crate) fn is_abort(&self) -> bool {
        *self == Self::Signal(ABORT_SIGNAL)
    }

    /// Reads the value of the note [`EXIT`].
    pub(super) fn parse(note: &str) -> Option<Self> {
        match note.split_once(' ')? {
            ("status", status) => status.parse().ok().map(Self::Status),
            ("signal", signal) => signal.parse().ok().map(Self::Signal),
            _ => None,
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "status {status}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Panic(panics) => {
                let panics = panics.iter().map(|it| format!("at {}: {}", it.location, it.message));
                write!(f, "a panic {}", panics.collect::<Vec<_>>().join("\nand then one "))
            }
        }
    }
}

impl Trace {
    /// How the program ended, if the trace knows.
    pub fn exit(&self) -> Option<Exit> {
        let exit = self.note(EXIT).and_then(Exit::parse);
        let may_have_panicked = match exit {
            Some(Exit::Status(PANIC_STATUS) | Exit::Signal(ABORT_SIGNAL)) => true,
            None => *self.ending() == Ending::Unfinished && !self.is_live(),
            Some(_) => false,
        };
        let notes = self.notes().filter(|note| note.0 == PANIC && may_have_panicked);
        let mut panics: Vec<_> = (notes.filter_map(|note| note.1.split_once('\n')))
            .map(|(location, message)| Panic { location: location.into(), message: message.into() })
            .collect();
        panics.drain(..panics.len().saturating_sub(MAX_PANICS));
        if panics.is_empty() { exit } else { Some(Exit::Panic(panics)) }
    }

    /// Whether [`conclude`] would find nothing to do.
    pub(crate) fn is_sealed(&self) -> bool {
        self.contents.unsealed.is_none()
    }

    /// The threads that were inside their last call when the program died. Calls that only add to
    /// a pass do not count, and a trace of format 1 names no thread.
    pub fn threads_in_a_call(&self) -> impl Iterator<Item = u32> {
        let notes = self.notes().filter(|note| note.0 == INSIDE && !self.is_live());
        notes.filter_map(|note| note.1.parse().ok())
    }
}

/// Finishes the trace of a process that ended without doing so, which makes the file smaller and
/// notes how it ended. A process that could not see its own status gets that noted too. Any other
/// trace is left as it is.
///
/// Give `exit` only if you saw that very process end.
pub fn conclude(path: &Path, exit: Option<Exit>) -> Result<()> {
    let trace = Trace::open_as_recorded(path)?;
    if let (Some(_), None, Some(exit)) = (trace.note(EXITED), trace.note(EXIT), &exit)
        && *trace.ending() == Ending::Finished
    {
        let note = Packed::note(EXIT, &exit.to_string());
        drop(trace);
        let noted = Log::add_to_finished(path, &note);
        return noted
            .and_then(|()| tidy::remove_left_lanes(path))
            .with_context(|| unwritable(path));
    }
    let contents = &trace.contents;
    let Some(Unsealed { end, lanes, status, reading }) = &contents.unsealed else { return Ok(()) };
    if contents.version != VERSION || (exit.is_none() && status.is_none() && trace.is_live()) {
        return Ok(());
    }
    let last_block = match contents.blocks.last().map(|block| (&block.info, &block.records)) {
        Some((_, Records::Recovered(records))) if records.len() as u64 > MAX_BODY => return Ok(()),
        Some((info, Records::Recovered(records))) => Some(info.pack(records)),
        _ => None,
    };
    let exit = status.map(|status| Exit::Status(status.into())).or(exit);
    let may_have_faulted = (exit.as_ref())
        .is_none_or(|exit| matches!(exit, Exit::Signal(it) if MEMORY_SIGNALS.contains(it)));
    let unread = reading.iter().filter(|_| may_have_faulted);
    let unread = unread.filter_map(|at| contents.schema.commands.get(*at as usize)).map(|it| {
        let reason = format!("the program died while the arguments of `{}` were read", it.name);
        Packed::note(INCOMPLETE, &format!("{reason}; one of its pointers may be invalid"))
    });
    let finish = || {
        let mut log = Log::resume(File::options().read(true).write(true).open(path)?, *end)?;
        let note = Packed::note(EXIT, &exit.map_or("unknown".into(), |exit| exit.to_string()));
        let inside = trace.notes().filter(|note| note.0 == INSIDE);
        let notes =
            inside.map(|(key, thread)| Packed::note(key, thread)).chain(unread).chain([note]);
        let appended =
            last_block.into_iter().chain(notes).try_for_each(|it| log.append(&it).map(drop));
        if let Err(error) = appended.and_then(|()| log.finish()) {
            // The lanes count only while they continue from the last block.
            log.file()?.set_len(*end)?;
            return Err(error);
        }
        std::io::Result::Ok(log)
    };
    let log = finish().with_context(|| unwritable(path))?;
    let (lanes, are_idle) = (lanes.clone(), !trace.is_live());
    drop(trace);
    tidy::remove_lanes(log, path, &lanes, are_idle);
    Ok(())
}
