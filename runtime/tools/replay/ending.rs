//! Whether the recorded program died inside the library, which a replay must then do too.

use anyhow::Result;
use foldhash::HashMap;

use super::{Finding, Kind, Replayer};
use crate::launch::CRASHES;
use crate::schema::Role;
use crate::{Ending, Exit, Trace};

/// How sure it is that a program which died inside a call was not killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crash {
    Certain,
    /// The trace does not say how its program ended, or another thread may have crashed.
    Possible,
    /// The replay raised an error in that call, which a library may abort for if nobody handles it.
    AtError,
}

/// A thread's last record.
#[derive(Clone, Copy)]
struct Last {
    index: u64,
    command: u16,
    is_outcome: bool,
}

/// The crash that a replay of the whole trace has missed, if it came to its end.
pub(super) fn crash(trace: &Trace, replayer: &dyn Replayer) -> Result<Option<(Crash, Finding)>> {
    let exit = trace.exit();
    let (crash, is_librarys) = match &exit {
        Some(Exit::Panic(all)) => (Crash::Certain, all.iter().any(|it| replayer.is_librarys(it))),
        Some(Exit::Signal(signal)) if CRASHES.contains(signal) => (Crash::Certain, false),
        None if *trace.ending() == Ending::Unfinished && !trace.is_live() => {
            (Crash::Possible, false)
        }
        _ => return Ok(None),
    };
    let (mut threads, mut calls) = (HashMap::default(), trace.calls());
    while let Some(call) = calls.next_call()? {
        let (index, command, is_outcome) = (call.index, call.command, call.is_outcome);
        threads.insert(call.thread, Last { index, command, is_outcome });
    }
    let is_inside = |thread: u32, last: &Last| {
        let command = &trace.schema().commands[usize::from(last.command)];
        // After an event the program's own callback was running, and one that is killed has most
        // likely been waiting.
        let is_excused = command.is(Role::Event)
            || command.is(Role::Error)
            || ((command.is(Role::Poll) || command.is(Role::Blocks)) && exit.is_none());
        let is_open = command.outcome.is_some() && !last.is_outcome;
        !is_excused && (is_open || trace.threads_in_a_call().any(|it| it == thread))
    };
    let is_dead = *trace.ending() == Ending::Unfinished;
    let crash = if threads.len() > 1 && !is_librarys { Crash::Possible } else { crash };
    let suspects = threads
        .into_iter()
        .filter(|(thread, last)| is_librarys || is_dead && is_inside(*thread, last));
    let Some((thread, last)) = suspects.max_by_key(|(_, last)| last.index) else { return Ok(None) };
    // A thread also counts as inside while the arguments of its next call are being stored.
    let inside = "the program ended inside this call or at the start of its next";
    let message = match exit {
        Some(exit) if is_librarys => format!("at this call or before it, the program met {exit}"),
        Some(exit) if crash == Crash::Certain => format!("{inside}, by {exit}"),
        Some(exit) => format!("{inside}, by {exit}; if another thread crashed, pass --best-effort"),
        None => format!("{inside}; if it was killed, pass --best-effort"),
    };
    let command = trace.schema().commands[usize::from(last.command)].name.clone();
    Ok(Some((crash, Finding { kind: Kind::Missing, index: last.index, thread, command, message })))
}
