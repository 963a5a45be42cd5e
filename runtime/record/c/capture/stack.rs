//! Who is calling, on a thread that was last seen on the library's side.
//!
//! The program's code can run there too: after a `longjmp`, in a signal handler, and on a pool of
//! threads that both use.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use super::thread::{Side, start_inside};
use crate::c::{Library, linker};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Library,
    /// The program, which has left the library's call for good.
    Program,
    /// The program, for the moment.
    Guest,
    /// A task on a pool, which ended with this call and so left no frame to tell whose it was.
    Unknown,
}

// The unwinder of the Itanium C++ ABI, which Rust's standard library links.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visitor, search: *mut c_void) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: &mut c_int) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
}

type Visitor = unsafe extern "C" fn(frame: *mut c_void, search: *mut c_void) -> c_int;

struct Search<'a> {
    library: &'a Library,
    side: Side,
    /// Where on the stack the interposer's frames start, once they are reached.
    own_from: Option<usize>,
    /// The object of the last frame, and how often that has changed.
    object: Range<usize>,
    objects: usize,
}

/// One function that is running.
pub(super) struct Frame {
    /// Its own stack pointer, which is where its callee's frame ended.
    stack: usize,
    /// Where it has got to, and where it starts.
    pub address: usize,
    pub function: usize,
    was_interrupted: bool,
}

type Judge<'a> = &'a mut dyn FnMut(Frame) -> bool;

/// Shows this thread's frames to `is_done`, innermost first.
pub(super) fn each_frame(mut is_done: Judge) {
    unsafe extern "C" fn visit(frame: *mut c_void, to: *mut c_void) -> c_int {
        let mut was_interrupted = 0;
        // SAFETY: The unwinder passes a valid frame, and the judge below.
        unsafe {
            let address = _Unwind_GetIPInfo(frame, &mut was_interrupted).wrapping_sub(1);
            let (stack, function) = (_Unwind_GetCFA(frame), _Unwind_GetRegionStart(frame));
            let was_interrupted = was_interrupted != 0;
            (*to.cast::<Judge>())(Frame { stack, address, function, was_interrupted }).into()
        }
    }
    // SAFETY: `visit` has the signature that the unwinder expects.
    unsafe { _Unwind_Backtrace(visit, (&raw mut is_done).cast()) };
}

/// `anchor` is an address in the frame of the function whose caller is wanted.
#[cold]
pub(super) fn caller(library: &Library, side: Side, anchor: usize) -> Caller {
    let mut search = Search { library, side, own_from: None, object: 0..0, objects: 0 };
    let mut found = None;
    each_frame(&mut |frame| {
        found = match frame {
            _ if frame.stack <= anchor => None,
            Frame { was_interrupted: true, .. } => Some(Caller::Guest),
            Frame { stack, address, function, .. } => search.judge(stack, address, function),
        };
        found.is_some()
    });
    found.unwrap_or(Caller::Program)
}

impl Search<'_> {
    fn judge(&mut self, stack: usize, address: usize, function: usize) -> Option<Caller> {
        let is_start = function == start_inside as *const () as usize;
        if !is_start && self.object.contains(&address) {
            return None;
        }
        // Those frames hold the call that went to the library or, if that is over, only a hook.
        if let Some(start) = self.own_from {
            let is_running = (start..stack).contains(&self.side.0);
            return Some(if is_running { Caller::Library } else { Caller::Program });
        }
        if is_start {
            // SAFETY: It only reads what the kernel told this process.
            let program = unsafe { libc::getauxval(libc::AT_ENTRY) } as usize;
            return Some(match self.objects {
                0 => Caller::Library,
                1 if !self.object.contains(&program) => Caller::Unknown,
                _ => Caller::Guest,
            });
        }
        (self.object, self.objects) = (linker::extent_of(address), self.objects + 1);
        self.own_from = self.object.contains(&(caller as *const () as usize)).then_some(stack);
        self.library.reaches_into(&self.object).then_some(Caller::Library)
    }
}
