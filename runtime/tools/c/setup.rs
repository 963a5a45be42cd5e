//! Finding and loading the library for a replay.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use apic_record::c::{Interface, LIBRARY_NOTE, Library};

use super::Glue;
use crate::Trace;
use crate::show::quoted;

/// A file's absolute path, or a bare name for the loader to search for.
pub(super) fn chosen(library: &Path) -> Result<PathBuf> {
    if library.components().count() == 1 && !library.exists() {
        return Ok(library.to_owned());
    }
    ensure!(library.is_file(), "cannot load {}: there is no such file", library.display());
    Ok(std::path::absolute(library)?)
}

pub(super) fn load<G: Glue>(
    library: &Library,
    path: Option<&Path>,
    trace: &Trace,
    is_own: bool,
) -> Result<()> {
    match path {
        Some(path) => {
            // SAFETY: The user chose it.
            unsafe { library.open(chosen(path)?.as_os_str()) }
                .map_err(|reason| anyhow!("cannot load the library: {reason}"))?;
            let (path, api) = (path.display(), &trace.schema().api);
            ensure!(library.path().is_some(), "{path} has none of the functions of `{api}`");
        }
        None => search::<G>(library, trace, is_own)?,
    }
    (library.interface().check)(library).map_err(|reason| anyhow!(reason))
}

/// The file names to look for. A trace has a say only if this user recorded it.
pub(super) fn names(interface: &Interface, trace: &Trace, is_own: bool) -> Vec<String> {
    if !interface.libraries.is_empty() {
        return interface.libraries.iter().map(|name| name.to_string()).collect();
    }
    let recorded = trace.note(LIBRARY_NOTE).filter(|_| is_own);
    let recorded = recorded.and_then(|path| path.rsplit('/').next()).map(str::to_owned);
    recorded.into_iter().chain([format!("lib{}.so", trace.schema().api)]).collect()
}

fn search<G: Glue>(library: &Library, trace: &Trace, is_own: bool) -> Result<()> {
    let names = names(library.interface(), trace, is_own).into_iter().map(PathBuf::from);
    // SAFETY: Each is where the user or the system has installed a library.
    let opens = |name: PathBuf| {
        unsafe { library.open(name.as_os_str()) }.is_ok() && library.path().is_some()
    };
    if !G::library_places().chain(names).any(opens) {
        let recorded = trace.note(LIBRARY_NOTE);
        let hint = recorded.map(|path| format!(" (the program used {})", quoted(path)));
        bail!("cannot find the library{}; name it with --library PATH", hint.unwrap_or_default());
    }
    Ok(())
}
