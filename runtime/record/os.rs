//! The few things that the recorder asks of the operating system beyond `std`.

pub(crate) use platform::*;

/// Has `hook` run when the process exits.
pub(crate) fn at_exit(hook: extern "C" fn()) {
    #[cfg(any(unix, windows))]
    // SAFETY: `hook` is a function, so it outlives the process's code.
    unsafe {
        libc::atexit(hook);
    }
    #[cfg(not(any(unix, windows)))]
    let _ = hook;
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

#[cfg(unix)]
mod platform {
    use std::fs::Metadata;
    use std::io;
    use std::mem::MaybeUninit;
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

    /// Leaves the program's signals to the program's own threads.
    pub(crate) fn block_signals() {
        let mut all = MaybeUninit::uninit();
        // SAFETY: `sigfillset` initialises the set before it is read.
        unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), std::ptr::null_mut());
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

    /// Whether both describe one file.
    pub(crate) fn same_file(a: &Metadata, b: &Metadata) -> bool {
        (a.dev(), a.ino()) == (b.dev(), b.ino())
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::Metadata;

    pub(crate) fn at_fork(_: extern "C" fn()) {}

    pub(crate) fn check_size_limit(_: u64) -> std::io::Result<()> {
        Ok(())
    }

    pub(crate) fn block_signals() {}

    pub(crate) unsafe fn detach(_: &memmap2::MmapRaw) -> bool {
        false
    }

    pub(crate) fn same_file(a: &Metadata, b: &Metadata) -> bool {
        (a.len(), a.created().ok()) == (b.len(), b.created().ok())
    }
}
