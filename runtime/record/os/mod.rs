//! The few things that the recorder asks of the operating system beyond `std`.

pub(crate) use exit::last_at_exit;
pub use platform::is_being_recorded;
pub(crate) use platform::*;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exit {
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
mod exit {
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
                HOOK.get().into_iter().for_each(|hook| hook(None));
            }
        }
        callback
    };
}

/// The bytes of the addresses on this thread's stack, if this system can list them quickly.
pub(crate) fn return_addresses() -> Option<Vec<u8>> {
    #[cfg(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos"))]
    {
        let mut addresses = [std::ptr::null_mut(); 256];
        // SAFETY: It is told how many addresses there is room for.
        let count = unsafe { libc::backtrace(addresses.as_mut_ptr(), addresses.len() as _) };
        let addresses = addresses.iter().take(usize::try_from(count).ok()?);
        Some(addresses.flat_map(|address| address.addr().to_le_bytes()).collect())
    }
    #[cfg(not(any(all(target_os = "linux", target_env = "gnu"), target_os = "macos")))]
    None
}

/// Tells the file system of a coming write, which makes a large one faster.
pub(crate) fn preallocate(file: &std::fs::File, offset: u64, len: u64) {
    #[cfg(target_os = "linux")]
    if let (Ok(offset), Ok(len)) = (offset.try_into(), len.try_into()) {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        // SAFETY: The descriptor is open. The write that follows reports any lack of space.
        unsafe { libc::fallocate(descriptor, libc::FALLOC_FL_KEEP_SIZE, offset, len) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (file, offset, len);
}

/// Fails if the disk is nearly full on macOS. Its file system copies on write, so there even a
/// store to a mapping that has its room can find none, which kills the program.
pub(crate) fn check_room(_file: &std::fs::File) -> std::io::Result<()> {
    #[cfg(target_os = "macos")]
    {
        const RESERVE: u64 = 256 << 20;
        // SAFETY: The descriptor is open, and the struct is valid for writing and when zero.
        let (status, disk) = unsafe {
            let mut disk: libc::statfs = std::mem::zeroed();
            (libc::fstatfs(std::os::fd::AsRawFd::as_raw_fd(_file), &mut disk), disk)
        };
        if status == 0 && disk.f_bavail.saturating_mul(disk.f_bsize.into()) < RESERVE {
            return Err(std::io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}

/// Creates a file that did not exist, and that only its owner can read.
#[cfg(not(windows))]
pub fn create_private(path: &std::path::Path) -> std::io::Result<std::fs::File> {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create_new(true).open(path)
}

#[cfg(windows)]
pub use windows::create_private;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
mod platform {
    use std::fs::{File, Metadata, TryLockError};
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsRawFd, FromRawFd};
    use std::os::unix::fs::MetadataExt;

    use memmap2::MmapRaw;

    /// Has `hook` run in the child of every fork.
    pub(crate) fn at_fork(hook: extern "C" fn()) {
        // SAFETY: The caller's hook only touches atomics, as a child of a fork may.
        unsafe { libc::pthread_atfork(None, None, Some(hook)) };
    }

    /// Fails if a file may not grow to `end`, since trying would kill the process.
    pub(crate) fn check_size_limit(end: u64) -> io::Result<()> {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: `limit` is valid for writing.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        if limit.rlim_cur != libc::RLIM_INFINITY && i128::from(end) > i128::from(limit.rlim_cur) {
            return Err(io::Error::from_raw_os_error(libc::EFBIG));
        }
        Ok(())
    }

    /// Runs `spawn` so that the thread which it starts gets none of the program's signals.
    pub(crate) fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
        let (mut all, mut usual) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        // SAFETY: Each set is written before it is read.
        unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), usual.as_mut_ptr());
            let spawned = spawn();
            libc::pthread_sigmask(libc::SIG_SETMASK, usual.as_ptr(), std::ptr::null_mut());
            spawned
        }
    }

    pub(crate) fn is_stderr_a_file() -> bool {
        let copy = std::os::fd::AsFd::as_fd(&std::io::stderr()).try_clone_to_owned();
        copy.and_then(|copy| File::from(copy).metadata()).is_ok_and(|it| it.is_file())
    }

    /// Whether stderr is a pipe that nobody reads, so that writing would kill the program.
    pub(crate) fn is_stderr_broken() -> bool {
        let mut stderr = libc::pollfd { fd: libc::STDERR_FILENO, events: 0, revents: 0 };
        // SAFETY: It is given one valid entry, and does not wait.
        unsafe { libc::poll(&mut stderr, 1, 0) > 0 }
    }

    /// Marks a trace as being recorded for as long as it is open or mapped. It moves to a high
    /// descriptor, so that the program's own files get the numbers that they would without it.
    pub(crate) fn hold(file: File) -> File {
        let _ = file.try_lock_shared();
        // SAFETY: The descriptor is open, and nothing else owns its copy.
        unsafe {
            let lowest = libc::sysconf(libc::_SC_OPEN_MAX).clamp(0, 1024) as i32 * 7 / 8;
            match libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest) {
                ..0 => file,
                high => File::from_raw_fd(high),
            }
        }
    }

    /// Whether some process still records to this trace.
    pub fn is_being_recorded(file: &File) -> bool {
        matches!(file.try_lock().map(|()| file.unlock()), Err(TryLockError::WouldBlock))
    }

    /// Keeps the shared library that holds this code from being unloaded, if one does.
    pub(crate) fn stay_loaded() {
        // SAFETY: `dladdr` fills the struct with a name that ends in a NUL, and nothing is loaded.
        unsafe {
            let mut info = std::mem::zeroed();
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            if libc::dladdr(stay_loaded as *const _, &mut info) != 0
                && libc::dlopen(info.dli_fname, flags).is_null()
            {
                libc::dlerror();
            }
        }
    }

    /// Cuts a mapping off from its file, so that late writes do no harm. Says whether it did.
    ///
    /// # Safety
    /// Nothing may hold a reference to plain bytes of the mapping, as they become zeros.
    pub(crate) unsafe fn detach(map: &MmapRaw) -> bool {
        // SAFETY: The range is the whole pages of `map`, and stays readable and writable.
        unsafe {
            let slack = map.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = map.as_mut_ptr().sub(slack).cast();
            let access = libc::PROT_READ | libc::PROT_WRITE;
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
            libc::mmap(start, map.len() + slack, access, flags, -1, 0) != libc::MAP_FAILED
        }
    }

    /// What tells a file from all others.
    pub(crate) type FileId = (u64, u64);

    pub(crate) fn file_id(metadata: &Metadata) -> FileId {
        (metadata.dev(), metadata.ino())
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::{File, Metadata};

    pub(crate) fn at_fork(_: extern "C" fn()) {}

    pub(crate) fn check_size_limit(_: u64) -> std::io::Result<()> {
        Ok(())
    }

    pub(crate) fn without_signals<T>(spawn: impl FnOnce() -> T) -> T {
        spawn()
    }

    pub(crate) fn is_stderr_a_file() -> bool {
        false
    }

    pub(crate) fn is_stderr_broken() -> bool {
        false
    }

    pub(crate) fn hold(file: File) -> File {
        file
    }

    /// Whether some process still records to this trace, which this system cannot tell.
    pub fn is_being_recorded(_: &File) -> bool {
        false
    }

    pub(crate) fn stay_loaded() {}

    pub(crate) unsafe fn detach(_: &memmap2::MmapRaw) -> bool {
        false
    }

    pub(crate) type FileId = Option<std::time::SystemTime>;

    pub(crate) fn file_id(metadata: &Metadata) -> FileId {
        metadata.created().ok()
    }
}
