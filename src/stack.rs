//! Room for passes that recurse over a description.

use std::cell::Cell;
use std::{panic, thread};

/// Enough for the deepest trees that the limits allow, unoptimised. Only what is used is resident.
const STACK_BYTES: usize = 128 << 20;

thread_local! {
    static HAS_ROOM: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a large stack, whatever the calling thread has. Nested calls cost nothing.
pub fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if HAS_ROOM.get() {
        return work();
    }
    side_by_side(work, || ()).0
}

/// Runs `work` on a thread with a large stack, and `meanwhile` on this one.
pub(crate) fn side_by_side<T: Send, U>(
    work: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce() -> U,
) -> (T, U) {
    let mut work = Some(work);
    let (result, other) = thread::scope(|scope| {
        let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            HAS_ROOM.set(true);
            work.take().map(|work| work())
        });
        let other = meanwhile();
        let joined = spawned.ok().map(|thread| thread.join());
        (joined.and_then(|it| it.unwrap_or_else(|payload| panic::resume_unwind(payload))), other)
    });
    // Where no thread can be started, the caller's stack still does for an ordinary description.
    match (result, work) {
        (Some(result), _) => (result, other),
        (None, Some(work)) => (work(), other),
        (None, None) => unreachable!("the thread took the work, so it gave a result"),
    }
}
