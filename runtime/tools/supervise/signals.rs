//! Leaving no unfinished file behind when the process is asked to stop.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};

/// The signal that has come and has not been acted on, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

/// A signal is acted on with this locked.
static LITTER: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn litter() -> MutexGuard<'static, Vec<PathBuf>> {
    apic_record::lock(&LITTER)
}

/// While it lives, a signal that ends the process removes a temporary file or folder first.
pub(crate) struct Litter(PathBuf);

impl Litter {
    /// Makes the file or folder, whose own drop must remove it in the ordinary way.
    pub fn make<T: AsRef<Path>>(
        make: impl FnOnce() -> std::io::Result<T>,
    ) -> std::io::Result<(T, Self)> {
        let mut all = litter();
        let made = make()?;
        all.push(made.as_ref().to_owned());
        let path = made.as_ref().to_owned();
        Ok((made, Self(path)))
    }
}

impl Drop for Litter {
    fn drop(&mut self) {
        litter().retain(|path| *path != self.0);
    }
}

/// Holds signals back until `work` is done. It must neither make nor drop a [`Litter`].
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = litter();
    work()
}

pub(super) fn is_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// Says whether a signal has come, which is then for the caller to act on.
pub(super) fn take_pending() -> bool {
    PENDING.swap(0, SeqCst) != 0
}

/// From now on, a request to stop removes all litter before it ends the process.
pub(crate) fn tidy_on_signals() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use std::io::Read;
        use std::os::fd::IntoRawFd;

        static WAKER: AtomicI32 = AtomicI32::new(-1);
        extern "C" fn note(signal: i32) {
            PENDING.store(signal, SeqCst);
            // SAFETY: It reads one byte of the array, and is safe in a signal handler.
            unsafe { libc::write(WAKER.load(SeqCst), [0_u8].as_ptr().cast(), 1) };
        }
        let (mut woken, waker) = std::io::pipe()?;
        WAKER.store(waker.into_raw_fd(), SeqCst);
        std::thread::Builder::new().spawn(move || {
            while woken.read_exact(&mut [0]).is_ok() {
                let all = litter();
                let signal @ 1.. = PENDING.load(SeqCst) else { continue };
                for path in all.iter() {
                    // Nothing can be done about a failure now.
                    let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
                }
                // SAFETY: No memory is involved.
                unsafe {
                    libc::signal(signal, libc::SIG_DFL);
                    libc::raise(signal);
                }
            }
        })?;
        catch_signals(note);
    }
    Ok(())
}

/// Has `handler`, which must be safe in a signal handler, run when this process is asked to stop.
#[cfg(unix)]
fn catch_signals(handler: extern "C" fn(i32)) {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: The handler is a function with the signature that `signal` expects.
        unsafe {
            // What `nohup` ignores stays ignored.
            if libc::signal(signal, handler as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}
