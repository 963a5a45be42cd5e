//! A system with no forks, signals or limits on a file's size.

#[cfg(not(windows))]
pub use files::*;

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

pub(crate) fn stay_loaded() {}

pub(crate) unsafe fn detach(_: &memmap2::MmapRaw) -> bool {
    false
}

/// WebAssembly, where a state model runs but nothing is recorded.
#[cfg(not(windows))]
mod files {
    use std::fs::File;
    use std::io::{self, ErrorKind::Unsupported};
    use std::path::Path;

    pub(crate) type FileId = u64;

    /// Fails, since this system has no private files.
    pub fn create_private(_: &Path) -> io::Result<File> {
        Err(Unsupported.into())
    }

    pub(crate) fn hold(file: File) -> File {
        file
    }

    /// Whether some process still records to this trace, which none does here.
    pub fn is_being_recorded(_: &File) -> bool {
        false
    }

    pub(crate) fn file_id(_: &File) -> io::Result<FileId> {
        Err(Unsupported.into())
    }

    pub(crate) fn path_id(_: &Path) -> io::Result<FileId> {
        Err(Unsupported.into())
    }
}
