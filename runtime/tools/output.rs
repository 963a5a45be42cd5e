//! Writing a command's result so that it appears whole, and never in place of its input.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use apic_record::format::log::create_private;
use tempfile::{Builder, TempPath};

use crate::supervise::Litter;

/// A file that only its owner can read, and that takes its name in [`Self::commit`].
pub struct Staged {
    path: PathBuf,
    temporary: TempPath,
    _litter: Litter,
}

impl Staged {
    /// Starts a file that will replace whatever is at `path`. Fails if that is `input`.
    pub fn create(path: &Path, input: &Path) -> Result<(File, Self)> {
        let start = || {
            // A link is written through, so the target decides whether this is the input.
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            ensure!(input.canonicalize().ok().as_ref() != Some(&path), "it is the input");
            ensure!(path.is_file() || !path.exists(), "it is not a regular file");
            let folder = path.parent().unwrap_or(&path);
            ensure!(folder.is_dir(), "its folder does not exist");
            let (file, _litter) = Litter::make(|| Builder::new().make_in(folder, create_private))?;
            let (file, temporary) = file.into_parts();
            Ok((file, Self { path, temporary, _litter }))
        };
        start().with_context(|| unwritable(path))
    }

    /// Where the file will be.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Moves the file into place.
    pub fn commit(self) -> Result<()> {
        let moved = self.temporary.persist(&self.path);
        moved.map_err(|error| error.error).with_context(|| unwritable(&self.path))
    }
}

/// The start of an error about `path`.
pub(crate) fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Whether the reader of the output has gone, as `head` does. That is no failure.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<std::io::Error>();
    cause.is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
}
