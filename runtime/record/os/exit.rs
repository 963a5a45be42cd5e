//! Running last when the process exits.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub(crate) use hook::last_at_exit;

static HAS_LOST_ITS_THREADS: AtomicBool = AtomicBool::new(false);

/// Whether the system has ended all other threads, so that the locks they held stay held.
pub(crate) fn has_lost_its_threads() -> bool {
    HAS_LOST_ITS_THREADS.load(SeqCst)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod hook {
    use std::ffi::{c_int, c_void};
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    static HOOK: OnceLock<fn(Option<i32>)> = OnceLock::new();

    /// Has `hook` run with the status after all the program's exit handlers and destructors.
    ///
    /// Exit handlers run newest first, and the oldest runs the destructors of every library. So a
    /// handler that one of those destructors adds is the last.
    pub(crate) fn last_at_exit(hook: fn(Option<i32>)) {
        HOOK.get_or_init(|| hook);
        arrive();
    }

    #[used]
    #[unsafe(link_section = ".fini_array")]
    static DESTRUCTOR: extern "C" fn() = arrive;

    /// Whichever comes second, the hook or the destructor, adds the handler.
    extern "C" fn arrive() {
        unsafe extern "C" {
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        }
        extern "C" fn handler(status: c_int, _: *mut c_void) {
            HOOK.get().into_iter().for_each(|hook| hook(Some(status)));
        }
        static HAS_ARRIVED: AtomicBool = AtomicBool::new(false);
        if HAS_ARRIVED.swap(true, SeqCst) {
            // SAFETY: The handler has this signature, and code that records is never unloaded.
            unsafe { on_exit(handler, std::ptr::null_mut()) };
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod hook {
    static HOOK: std::sync::OnceLock<fn(Option<i32>)> = std::sync::OnceLock::new();

    /// Has `hook` run when the process exits. This system does not tell it the status.
    pub(crate) fn last_at_exit(hook: fn(Option<i32>)) {
        HOOK.get_or_init(|| hook);
        #[cfg(windows)]
        std::hint::black_box(&ON_DETACH);
        #[cfg(any(unix, windows))]
        {
            extern "C" fn handler() {
                HOOK.get().into_iter().for_each(|hook| hook(None));
            }
            // SAFETY: The handler is a function, so it outlives the process's code.
            unsafe { libc::atexit(handler) };
        }
    }

    /// `process::exit` skips the C library's handlers on Windows, but not the loader's callbacks.
    #[cfg(windows)]
    #[used]
    #[unsafe(link_section = ".CRT$XLY")]
    static ON_DETACH: extern "system" fn(usize, u32, usize) = {
        extern "system" fn callback(_module: usize, reason: u32, _: usize) {
            const PROCESS_DETACH: u32 = 0;
            if reason == PROCESS_DETACH {
                super::HAS_LOST_ITS_THREADS.store(true, super::SeqCst);
                HOOK.get().into_iter().for_each(|hook| hook(None));
            }
        }
        callback
    };
}
