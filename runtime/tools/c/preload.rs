//! Putting the interposer into a program.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use apic_record::c::LIBRARY_VARIABLE;
use rustix::fs::{MemfdFlags, memfd_create};

use super::setup::chosen;

pub(super) fn preload(
    interposer: &[u8],
    library: Option<&Path>,
    program: &mut Command,
) -> Result<()> {
    let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    preloaded.push(if preloaded.is_empty() { "" } else { ":" });
    preloaded.push(in_memory(interposer).context("cannot unpack the interposer")?);
    program.env("LD_PRELOAD", preloaded);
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
