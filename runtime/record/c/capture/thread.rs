//! Whose code a thread is running, so that the library's calls to itself are not recorded.

use std::cell::Cell;
use std::ffi::c_void;

use crate::c::library::lookup;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Program,
    /// The library's code, or the recorder's.
    Library,
}

thread_local! {
    static SIDE: Cell<Side> = const { Cell::new(Side::Program) };
}

/// Goes back to the side that the thread came from.
pub(crate) struct Visit {
    pub from: Side,
    /// Finding a shared library's thread-local takes a call, so it is done once.
    side: *const Cell<Side>,
}

impl Side {
    #[inline]
    pub fn enter(self) -> Visit {
        SIDE.with(|side| Visit { from: side.replace(self), side })
    }
}

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: The pointer keeps a visit on its thread, whose cell has no destructor.
        unsafe { (*self.side).set(self.from) }
    }
}

/// Does the recorder's own work unseen: `errno` stays as it was, and a panic ends here.
#[inline(always)]
pub(crate) fn keeping_errno<T>(work: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: Each thread has an `errno` for as long as it lives.
    unsafe {
        let errno = libc::__errno_location();
        let saved = *errno;
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        *errno = saved;
        result.ok()
    }
}

/// What a thread starts with. Cancelling a thread unwinds through it.
pub type Start = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

/// `pthread_create`, but a thread that the library or the recorder starts stays on that side.
///
/// # Safety
/// As for `pthread_create`.
pub unsafe fn create_thread(thread: usize, options: usize, start: Start, arg: *mut c_void) -> i32 {
    unsafe extern "C-unwind" fn start_inside(task: *mut c_void) -> *mut c_void {
        SIDE.set(Side::Library);
        // SAFETY: It is the box made below, and the pair is what the thread was to start with.
        unsafe {
            let (start, arg) = *Box::from_raw(task.cast::<(Start, *mut c_void)>());
            start(arg)
        }
    }
    type Create = unsafe extern "C" fn(usize, usize, Start, *mut c_void) -> i32;
    let Some(create) = lookup(libc::RTLD_NEXT, c"pthread_create") else { return libc::EAGAIN };
    // SAFETY: That is its signature. The box goes to the new thread, or is freed if there is none.
    unsafe {
        let create = std::mem::transmute::<usize, Create>(create);
        if SIDE.get() == Side::Program {
            return create(thread, options, start, arg);
        }
        let task = Box::into_raw(Box::new((start, arg)));
        let status = create(thread, options, start_inside, task.cast());
        if status != 0 {
            drop(Box::from_raw(task));
        }
        status
    }
}
