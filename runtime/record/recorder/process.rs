//! What recordings do when their process exits or forks.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use super::close;
use super::session::Session;
use crate::os;

/// Each recording keeps a mapping, of which a process has some 65,000 to share with the program.
const MAX_SESSIONS: usize = 10_000;

/// How long a process may take to vanish once its traces are finished.
const LAST_MOMENT: Duration = Duration::from_secs(1);

/// The first of all sessions, which are linked so that a fork's child needs no lock to walk them.
static FIRST: OnceLock<&Session> = OnceLock::new();

static ARE_FINISHED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
}

/// Has the earlier recordings give back what they can, since they may never be used again.
pub(super) fn make_room() -> io::Result<()> {
    if sessions().inspect(|session| session.rest()).count() >= MAX_SESSIONS {
        return Err(io::Error::other(format!("this process has made {MAX_SESSIONS} traces")));
    }
    Ok(())
}

/// Keeps a session for the rest of the process, since threads may use it at any time.
pub(super) fn register(session: Session) -> &'static Session {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        os::last_at_exit(finish_all);
        os::at_fork(disown_all);
    });
    let session = &*Box::leak(Box::new(session));
    let mut link = &FIRST;
    while link.set(session).is_err() {
        link = &link.wait().next;
    }
    session
}

pub(super) fn sessions() -> impl Iterator<Item = &'static Session> {
    std::iter::successors(FIRST.get().copied(), |session| session.next.get().copied())
}

/// Says in each trace that the process is ending with this status, and runs no exit handler.
///
/// It is safe in a signal handler, and in the child of `vfork`, where it does nothing.
pub fn end_process(status: i32) {
    let process = std::process::id();
    let own = sessions().filter(|session| session.process == process && session.is_recording());
    own.filter_map(|session| session.first_lane.get()).for_each(|lane| lane.set_exit(status as u8));
}

fn finish_all(status: Option<i32>) {
    IS_EXITING.set(true);
    status.into_iter().for_each(end_process);
    sessions().for_each(|session| close::finish_at_exit(session, status));
    ARE_FINISHED.store(true, Relaxed);
}

/// Holds back a thread that calls the library while another ends the process, so that the call
/// never begins. It returns only if the process lives on.
pub(super) fn wait_for_the_end() {
    if !IS_EXITING.get() {
        while !ARE_FINISHED.load(Relaxed) {
            std::thread::sleep(Duration::from_millis(10));
        }
        std::thread::sleep(LAST_MOMENT);
    }
}

extern "C" fn disown_all() {
    sessions().for_each(Session::disown);
}
