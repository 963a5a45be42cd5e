//! What recordings do when their process exits or forks.

use std::sync::{Once, OnceLock};

use super::close;
use super::session::Session;
use crate::os;

/// The first of all sessions, which are linked so that a fork's child needs no lock to walk them.
static FIRST: OnceLock<&Session> = OnceLock::new();

/// Keeps a session for the rest of the process, since threads may use it at any time.
pub(super) fn register(session: Session) -> &'static Session {
    static HOOKS: Once = Once::new();
    HOOKS.call_once(|| {
        os::at_exit(finish_all);
        os::at_fork(disown_all);
    });
    let session = &*Box::leak(Box::new(session));
    let mut link = &FIRST;
    while link.set(session).is_err() {
        link = &link.wait().next;
    }
    session
}

fn sessions() -> impl Iterator<Item = &'static Session> {
    std::iter::successors(FIRST.get().copied(), |session| session.next.get().copied())
}

extern "C" fn finish_all() {
    sessions().for_each(close::finish_at_exit);
}

extern "C" fn disown_all() {
    sessions().for_each(Session::disown);
}
