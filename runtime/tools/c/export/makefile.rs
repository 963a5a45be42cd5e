//! An exported program's makefile, which searches for the library and so names no user's folder.

use std::path::Path;

use anyhow::Result;

use crate::export::Project;

/// `places` are the glue's, and `chosen` is the library that the user named, for their eyes only.
pub(in crate::c) fn write_makefile(
    names: &[String],
    (places, chosen): (&str, Option<&Path>),
    project: &mut Project,
) -> Result<()> {
    // Neither make nor the shell must find anything but a path in it.
    let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/._+-".contains(c));
    let names: Vec<_> = names.iter().map(String::as_str).filter(is_plain).collect();
    let text = include_str!("Makefile").replace("@NAMES@", &names.join(" "));
    project.write("Makefile", text.replace("@PLACES@", places))?;
    project.runs_with(&match chosen.map(std::path::absolute).transpose()? {
        Some(path) => {
            format!("make run LIBRARY={}", path.to_str().filter(is_plain).unwrap_or("PATH"))
        }
        None => "make run".to_owned(),
    });
    Ok(())
}
