//! Taking the patch out of a `Cargo.lock` that has changed since `attach`.

use toml_edit::{DocumentMut, Item, Table, value};

use super::cargo::CRATES_IO;
use super::packages::COPY;

/// The lock file with each attached wgpu marked as one from crates.io, or `None` if it has none.
///
/// Cargo mends the rest. Left to itself, it would take the newest wgpu, not the version that the
/// project had.
pub fn with_versions_kept(lock: &str) -> Option<String> {
    let mut document: DocumentMut = lock.parse().ok()?;
    let packages = document.get_mut("package")?.as_array_of_tables_mut()?;
    let fronts = packages.iter_mut().filter(|package| is_front(package));
    let marked = fronts.map(|front| front["source"] = value(CRATES_IO)).count();
    (marked > 0).then(|| document.to_string())
}

fn is_front(package: &Table) -> bool {
    let dependencies = package.get("dependencies").and_then(Item::as_array).into_iter().flatten();
    let mut names = dependencies.filter_map(|entry| entry.as_str()?.split(' ').next());
    package.get("name").and_then(Item::as_str) == Some("wgpu") && names.any(|name| name == COPY)
}
