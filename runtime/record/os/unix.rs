//! Linux and macOS.

use std::fs::{File, TryLockError};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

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

pub(crate) fn file_id(file: &File) -> io::Result<FileId> {
    file.metadata().map(|it| (it.dev(), it.ino()))
}

/// The id of what has this name. A link is not followed.
pub(crate) fn path_id(path: &Path) -> io::Result<FileId> {
    path.symlink_metadata().map(|it| (it.dev(), it.ino()))
}

/// Creates a file that did not exist, and that only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().mode(0o600).read(true).write(true).create_new(true).open(path)
}
