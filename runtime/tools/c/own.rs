//! Which traces this user recorded on this machine.
//!
//! Each is noted in the user's state folder, as an empty file named by the digest of its bytes. The
//! trace holds nothing of this, so it neither identifies the user nor can claim to be theirs.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::OWN_VARIABLE;
use crate::progress::say;

/// A failure only warns, since the trace itself is whole.
pub(super) fn note(trace: &Path) {
    let note = || {
        let file = File::open(trace)?;
        // SAFETY: It only asks for a number.
        ensure!(file.metadata()?.uid() == unsafe { libc::geteuid() }, "another user owns it");
        DirBuilder::new().recursive(true).mode(0o700).create(folder()?)?;
        Ok(File::create(folder()?.join(digest(file)?)).map(drop)?)
    };
    if let Err(error) = note() {
        let trace = trace.display();
        say(format_args!("warning: {trace} will need --trust, as it cannot be noted: {error:#}"));
    }
}

pub(super) fn is_own(trace: &Path) -> bool {
    let noted = || anyhow::Ok(folder()?.join(digest(File::open(trace)?)?).exists());
    let candidate =
        std::env::var_os(OWN_VARIABLE).and_then(|it| Path::new(&it).canonicalize().ok());
    candidate.is_some_and(|it| trace.canonicalize().is_ok_and(|trace| it == trace))
        || noted().unwrap_or(false)
}

fn folder() -> Result<PathBuf> {
    Ok(dirs::state_dir().context("there is no home folder")?.join("apic/recorded"))
}

fn digest(file: File) -> Result<String> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_string())
}
