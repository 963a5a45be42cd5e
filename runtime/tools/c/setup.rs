//! Finding and loading the library for a replay.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use apic_record::c::{LIBRARY_NOTE, Library};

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
