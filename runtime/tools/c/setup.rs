//! Finding and loading the library for a replay.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use apic_record::c::{Interface, LIBRARY_NOTE, Library, stem};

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
    paths: &[PathBuf],
    trace: &Trace,
    is_own: bool,
) -> Result<()> {
    let groups = names(library.interface(), trace, is_own);
    let unloadable = |reason| anyhow!("cannot load the library: {reason}");
    match paths.first() {
        Some(path) => {
            // SAFETY: The user chose it.
            unsafe { library.open(chosen(path)?.as_os_str()) }.map_err(unloadable)?;
            let (path, api) = (path.display(), &trace.schema().api);
            ensure!(library.path().is_some(), "{path} has none of the functions of `{api}`");
        }
        None => search::<G>(library, trace, groups.concat())?,
    }
    for path in paths.iter().skip(1) {
        // SAFETY: The user chose it.
        unsafe { library.open_also(chosen(path)?.as_os_str()) }.map_err(unloadable)?;
    }
    // One that is missing is missed only by a call of its functions, which then says so.
    for group in groups.iter().filter(|group| groups.len() > 1 && !is_among(group, paths)) {
        // SAFETY: It is where the user or the system has installed a library.
        let _ = group.iter().any(|name| unsafe { library.open_also(name.as_ref()) }.is_ok());
    }
    (library.interface().check)(library).map_err(|reason| anyhow!(reason))
}

/// Whether one of `paths` is a version of the library with these names.
pub(super) fn is_among(names: &[String], paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| names.iter().any(|name| stem(name) == stem(&path.to_string_lossy())))
}

/// For each library, the file names to look for. A trace has a say only if this user recorded it.
pub(super) fn names(interface: &Interface, trace: &Trace, is_own: bool) -> Vec<Vec<String>> {
    if !interface.libraries.is_empty() {
        let owned = |group: Vec<&str>| group.into_iter().map(str::to_owned).collect();
        return interface.library_groups().into_iter().map(owned).collect();
    }
    let recorded = trace.notes().filter(|note| is_own && note.0 == LIBRARY_NOTE);
    let files = recorded.filter_map(|(_, path)| path.rsplit('/').next());
    let mut groups: Vec<_> = files.map(|file| vec![file.to_owned()]).collect();
    groups.resize(groups.len().max(1), Vec::new());
    groups[0].push(format!("lib{}.so", trace.schema().api));
    groups
}

fn search<G: Glue>(library: &Library, trace: &Trace, names: Vec<String>) -> Result<()> {
    let names = names.into_iter().map(PathBuf::from);
    let opens = |name: PathBuf| {
        // SAFETY: Each is where the user or the system has installed a library.
        unsafe { library.open(name.as_os_str()) }.is_ok() && library.path().is_some()
    };
    if !G::library_places().chain(names).any(opens) {
        let recorded = trace.note(LIBRARY_NOTE);
        let hint = recorded.map(|path| format!(" (the program used {})", quoted(path)));
        bail!("cannot find the library{}; name it with --library PATH", hint.unwrap_or_default());
    }
    Ok(())
}
