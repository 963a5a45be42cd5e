//! Putting the interposer into a program, and the library into a replay.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use apic_record::c::{LIBRARY_NOTE, LIBRARY_VARIABLE, Library};

use super::Glue;
use crate::Trace;
use crate::show::quoted;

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

/// A path to `contents` that lasts as long as this process, and leaves nothing behind.
fn in_memory(contents: &[u8]) -> io::Result<String> {
    // SAFETY: The name ends in a NUL.
    let descriptor = unsafe { libc::memfd_create(c"apic-interposer".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: The descriptor is new, so nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(contents)?;
    Ok(format!("/proc/{}/fd/{}", std::process::id(), file.into_raw_fd()))
}

/// A file's absolute path, or a bare name for the loader to search for.
fn chosen(library: &Path) -> Result<PathBuf> {
    if library.components().count() == 1 && !library.exists() {
        return Ok(library.to_owned());
    }
    ensure!(library.is_file(), "cannot load {}: there is no such file", library.display());
    Ok(std::path::absolute(library)?)
}

pub(super) fn load<G: Glue>(library: &Library, path: Option<&Path>, trace: &Trace) -> Result<()> {
    match path {
        Some(path) => {
            // SAFETY: The user chose it.
            unsafe { library.open(chosen(path)?.as_os_str()) }
                .map_err(|reason| anyhow!("cannot load the library: {reason}"))?;
            let (path, api) = (path.display(), &trace.schema().api);
            ensure!(library.path().is_some(), "{path} has none of the functions of `{api}`");
        }
        None => search::<G>(library, trace)?,
    }
    (library.interface().check)(library).map_err(|reason| anyhow!(reason))
}

fn search<G: Glue>(library: &Library, trace: &Trace) -> Result<()> {
    let recorded = trace.note(LIBRARY_NOTE);
    let mut names: Vec<OsString> = library.interface().libraries.iter().map(Into::into).collect();
    if names.is_empty() {
        // Only the file name is taken, so the system's own list of folders decides what is loaded.
        let name = recorded.and_then(|path| path.rsplit('/').next());
        names.extend(name.filter(|name| name.starts_with("lib")).map(Into::into));
        names.push(format!("lib{}.so", trace.schema().api).into());
    }
    let places = G::library_places().map(PathBuf::into_os_string);
    // SAFETY: Each is where the user or the system has installed a library.
    let opens = |name: OsString| unsafe { library.open(&name) }.is_ok() && library.path().is_some();
    if !places.chain(names).any(opens) {
        let hint = recorded.map(|path| format!(" (the program used {})", quoted(path)));
        bail!("cannot find the library{}; name it with --library PATH", hint.unwrap_or_default());
    }
    Ok(())
}
