//! Finishing a trace. At every step the file is a readable trace of all calls.

use std::io;
use std::sync::{Mutex, TryLockError};
use std::time::{Duration, Instant};

use super::ring::Consumer;
use super::session::{Session, State, lock};
use super::warn;
use crate::format::log::Log;
use crate::format::segment::Packed;
use crate::format::{EXIT, EXITED, INCOMPLETE, tidy};

/// How long an exiting process waits for a thread that is writing.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// Finishes, unless a signal handler is exiting from inside the recorder, which would deadlock.
pub(super) fn finish_at_exit(session: &Session, status: Option<i32>) {
    fn comes_free<T>(mutex: &Mutex<T>) -> bool {
        let start = Instant::now();
        while matches!(mutex.try_lock(), Err(TryLockError::WouldBlock)) {
            if start.elapsed() > EXIT_PATIENCE || crate::os::has_lost_its_threads() {
                return false;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        true
    }
    if session.end(State::Exited)
        && comes_free(&session.merger)
        && comes_free(&session.log)
        && comes_free(&session.known_payloads)
    {
        let note = |status| Packed::note(EXIT, &format!("status {}", status as u8));
        close(session, Some(status.map_or_else(|| Packed::note(EXITED, ""), note)));
    }
}

pub(super) fn finish(session: &Session) {
    if session.end(State::Ended) {
        close(session, None);
    }
}

fn close(session: &Session, exit: Option<Packed>) {
    let mut merger = lock(&session.merger);
    let drained = merger.drain(session);
    let Some(mut log) = lock(&session.log).take() else { return };
    let finished = drained.and_then(|()| {
        exit.iter().try_for_each(|note| log.append(note).map(drop))?;
        log.finish()
    });
    if let Err(error) = finished {
        let path = session.path.display();
        return warn(format_args!("{path} holds every call, but could not be finished: {error}"));
    }
    let are_idle = merger.lanes.iter_mut().all(Consumer::detach);
    let lanes: Vec<_> = merger.lanes.iter().map(|lane| lane.segment.clone()).collect();
    *lock(&session.known_payloads) = Default::default();
    // Windows does not let a file be replaced while it is mapped, so there `record` does this.
    if !cfg!(windows) {
        tidy::remove_lanes(log, &session.path, &lanes, are_idle);
    }
}

/// Says in a trace that was finished at exit that its program made another call after all.
pub(super) fn note_late_call(session: &Session) -> io::Result<()> {
    let note = Packed::note(INCOMPLETE, "the program made calls after its last exit handler");
    Log::add_to_finished(&session.path, &note)
}
