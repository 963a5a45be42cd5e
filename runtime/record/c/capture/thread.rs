//! Whose code a thread is running, so that the library's calls to itself are not recorded.

use std::cell::Cell;
use std::ffi::c_void;

use crate::c::linker::Hidden;

/// Any value but the constants is the stack address of a call that has gone to the library.
///
/// The program's code can run on the library's side too, so the [stack](super::stack) decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Side(pub usize);

thread_local! {
    static SIDE: Cell<Side> = const { Cell::new(Side::PROGRAM) };
}

/// Goes back to the side that the thread came from.
pub(crate) struct Visit {
    pub from: Side,
    /// Finding a shared library's thread-local takes a call, so it is done once.
    side: *const Cell<Side>,
}

impl Side {
    pub const PROGRAM: Self = Self(0);
    pub const RECORDER: Self = Self(1);
    const LIBRARY_THREAD: Self = Self(2);

    #[inline]
    pub fn enter(self) -> Visit {
        SIDE.with(|side| Visit { from: side.replace(self), side })
    }
}

impl Visit {
    /// Leaves the recorder for the real function, unless the recorder itself is the caller.
    #[inline]
    pub fn go_to_library(&self) {
        let call = Side(std::ptr::from_ref(self) as usize);
        let side = if self.from == Side::RECORDER { Side::RECORDER } else { call };
        // SAFETY: As for `drop`.
        unsafe { (*self.side).set(side) }
    }

    /// Comes back from the real function.
    #[inline]
    pub fn go_to_recorder(&self) {
        // SAFETY: As for `drop`.
        unsafe { (*self.side).set(Side::RECORDER) }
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

/// Starts a thread of the library's. A search of the stack ends at this function's frame.
pub(super) unsafe extern "C-unwind" fn start_inside(task: *mut c_void) -> *mut c_void {
    SIDE.set(Side::LIBRARY_THREAD);
    // SAFETY: It is the box made below, and the pair is what the thread was to start with.
    std::hint::black_box(unsafe {
        let (start, arg) = *Box::from_raw(task.cast::<(Start, *mut c_void)>());
        start(arg)
    })
}

/// `pthread_create`, but a thread that the program does not start is on the library's side.
///
/// # Safety
/// As for `pthread_create`.
pub unsafe fn create_thread(thread: usize, options: usize, start: Start, arg: *mut c_void) -> i32 {
    type Create = Option<unsafe extern "C" fn(usize, usize, Start, *mut c_void) -> i32>;
    // SAFETY: That is its signature. The box goes to the new thread, or is freed if there is none.
    unsafe {
        let create = std::mem::transmute::<usize, Create>(Hidden::CreateThread.address());
        let Some(create) = create else { return libc::EAGAIN };
        if SIDE.get() == Side::PROGRAM {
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
