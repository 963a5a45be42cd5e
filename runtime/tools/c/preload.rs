//! Putting the interposer into a program.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result};
use apic_record::c::LIBRARY_VARIABLE;
use apic_record::{INTERPOSED_VARIABLE, lock};
use rustix::fs::{MemfdFlags, memfd_create};
use tempfile::TempDir;

use super::Glue;
use super::setup::chosen;

pub(super) fn preload<G: Glue>(
    interposer: &[u8],
    library: Option<&Path>,
    program: &mut Command,
) -> Result<()> {
    let interposer = in_memory(interposer).context("cannot unpack the interposer")?;
    G::install(&interposer, program)?;
    let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preloaded.push(if preloaded.is_empty() { "" } else { ":" });
    preloaded.push(interposer);
    program.env("LD_PRELOAD", preloaded);
    program.env(INTERPOSED_VARIABLE, "1");
    match library {
        Some(library) => program.env(LIBRARY_VARIABLE, chosen(library)?),
        None => program.env_remove(LIBRARY_VARIABLE),
    };
    Ok(())
}

/// A path to `contents` that lasts as long as this process, which outlasts the program's, and
/// leaves nothing behind.
fn in_memory(contents: &[u8]) -> io::Result<String> {
    let mut file = File::from(memfd_create("apic-interposer", MemfdFlags::CLOEXEC)?);
    file.write_all(contents)?;
    Ok(format!("/proc/{}/fd/{}", std::process::id(), file.into_raw_fd()))
}

/// A new folder that lasts as long as this process, for glue whose loader wants a file.
pub fn scratch_folder() -> Result<PathBuf> {
    static FOLDERS: Mutex<Vec<TempDir>> = Mutex::new(Vec::new());
    extern "C" fn remove() {
        lock(&FOLDERS).clear();
    }
    let folder = TempDir::with_prefix("apic-").context("cannot make a temporary folder")?;
    let path = folder.path().to_owned();
    lock(&FOLDERS).push(folder);
    // SAFETY: It is a function, so it outlives the process's code.
    unsafe { libc::atexit(remove) };
    Ok(path)
}
