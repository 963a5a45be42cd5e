//! An exported program's makefile, which searches for the library and so names no user's folder.

use std::path::PathBuf;

use anyhow::Result;

use crate::c::setup::is_among;
use crate::export::Project;

/// `groups` has each library's names. `places` are the glue's, and `chosen` are the libraries that
/// the user named, for their eyes only.
pub(in crate::c) fn write_makefile(
    groups: &[Vec<String>],
    (places, chosen): (&str, &[PathBuf]),
    project: &mut Project,
) -> Result<()> {
    // Neither make nor the shell must find anything but a path in it.
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/._+-".contains(c));
    // The first that the user named takes the place of its own kind.
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|names| !is_among(names, chosen.get(..1).unwrap_or_default()));
    let mut lists = groups.into_iter().map(|names| {
        names.iter().map(String::as_str).filter(is_plain).collect::<Vec<_>>().join(" ")
    });
    let text = include_str!("Makefile").replace("@NAMES@", &lists.next().unwrap_or_default());
    let others: Vec<_> = lists.map(|names| format!("$(call first,{names})")).collect();
    let text = text.replace("@OTHERS@", &others.join(" ")).replace("@PLACES@", places);
    project.write("Makefile", text)?;
    let paths: Vec<_> =
        chosen.iter().map(|it| it.to_str().filter(is_plain).unwrap_or("PATH")).collect();
    project.runs_with(&match &paths[..] {
        [] => "make run".to_owned(),
        [only] => format!("make run LIBRARY={only}"),
        [first, others @ ..] => {
            format!("make run LIBRARY={first} OTHER_LIBRARIES='{}'", others.join(" "))
        }
    });
    Ok(())
}
