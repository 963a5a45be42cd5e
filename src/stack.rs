//! Room for passes that recurse over a description.

use std::{panic, thread};

/// Enough for the deepest trees that the limits allow, unoptimised. Only what is used is resident.
const NEEDED_BYTES: usize = 128 << 20;

/// Runs `work` on a large stack, whatever the calling thread has. Nested calls share one.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED_BYTES / 2, NEEDED_BYTES, work)
}

/// Runs `work` on another thread, with a large stack, and `meanwhile` on this one.
pub(crate) fn side_by_side<T: Send, U>(
    work: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce() -> U,
) -> (T, U) {
    thread::scope(|scope| {
        let (thread, other) = (scope.spawn(|| with_stack(work)), meanwhile());
        (thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), other)
    })
}
