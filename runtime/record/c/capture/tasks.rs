//! Noticing the library's own tasks on threads that the program started.
//!
//! What such a task calls is recorded as the program's, and a replay would do it twice.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::stack::each_frame;
use crate::c::dynamic::Dynamic;
use crate::c::{Interface, linker};

pub(super) struct Tasks {
    /// Those of the library's files that call described functions through the linker.
    callers: Vec<Range<usize>>,
    last_thread: AtomicUsize,
}

fn this_thread() -> usize {
    // SAFETY: It only gives a number.
    unsafe { libc::pthread_self() as usize }
}

impl Tasks {
    pub fn new(interface: &Interface, mut files: Vec<Range<usize>>) -> Self {
        files.retain(|file| {
            // SAFETY: The program is calling the library, so that is loaded.
            let file = unsafe { Dynamic::holding(file.start) };
            file.is_some_and(|it| it.binds(|name| interface.find(name.to_bytes()).is_some()))
        });
        Self { callers: files, last_thread: this_thread().into() }
    }

    /// Whether a task makes the call that is being recorded. A task follows a call on another
    /// thread, so the stack is searched only when the thread changes.
    #[inline(always)]
    pub fn is_calling(&self) -> bool {
        !self.callers.is_empty() && self.search()
    }

    #[inline(never)]
    fn search(&self) -> bool {
        if self.last_thread.swap(this_thread(), Relaxed) == this_thread() {
            return false;
        }
        let own = linker::extent_of(this_thread as *const () as usize);
        let mut entry = None;
        each_frame(&mut |frame| {
            if self.callers.iter().any(|file| file.contains(&frame.address)) {
                entry = Some(frame.function);
                return false;
            }
            // Below the library, the interposer means that a recorded call is running.
            !own.contains(&frame.address) || entry.take().is_some()
        });
        // The program may call a function that the description leaves out, but not a private one.
        entry.is_some_and(|function| !linker::is_exported(function))
    }
}
