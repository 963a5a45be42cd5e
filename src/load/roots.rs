//! Finds descriptions on disk, and tells the root of an API from the files that are part of one.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::imports;
use crate::graph::Graph;
use crate::source::{Disk, Files};

/// How a file starts that holds imported declarations, which nobody edits.
pub const IMPORT_BANNER: &str = "// Written by `apic import`";

pub fn is_description(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("api"))
}

/// All that lies under `folder`, in order of name. It passes over what is hidden, behind a link to
/// a folder, or in a cache such as cargo's `target`.
pub fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<> {
    let is_skipped = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".")
            || entry.file_name() == "node_modules"
            || (entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists())
    };
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| !is_skipped(entry))
}

/// Leaves only the roots: those of `files` that none of the others leads to.
pub fn remove_imported(files: &mut Vec<PathBuf>, search: &[PathBuf]) {
    if files.len() < 2 {
        return;
    }
    let identities: Vec<_> = files.iter().map(|path| Disk.identity_or_path(path)).collect();
    let graph = Imports::new(identities.clone(), |file| imports::direct(&Disk, file, search));
    let mut roots = FxHashSet::from_iter(graph.roots_of(identities.iter().map(PathBuf::as_path)));
    let mut is_root = identities.iter().map(|identity| roots.remove(identity.as_path()));
    files.retain(|_| is_root.next() == Some(true));
}

/// Which files import which, by identity.
pub struct Imports {
    files: IndexSet<PathBuf>,
    edges: Vec<(usize, usize)>,
}

impl Imports {
    /// Starts from `files`, and follows what `imports_of` says of each.
    pub fn new(
        files: impl IntoIterator<Item = PathBuf>,
        mut imports_of: impl FnMut(&Path) -> Vec<PathBuf>,
    ) -> Self {
        let (mut files, mut edges, mut next) = (IndexSet::from_iter(files), Vec::new(), 0);
        while let Some(file) = files.get_index(next) {
            for imported in imports_of(file) {
                edges.push((next, files.insert_full(imported).0));
            }
            next += 1;
        }
        Self { files, edges }
    }

    /// The files that nothing imports and that lead to one of `parts`. Of files that only import
    /// each other, the first stands for all.
    pub fn roots_of<'p>(&self, parts: impl IntoIterator<Item = &'p Path>) -> Vec<&Path> {
        let importers =
            Graph::new(self.files.len(), self.edges.iter().map(|&(from, to)| (to, from)));
        let leads =
            importers.reachable(parts.into_iter().filter_map(|it| self.files.get_index_of(it)));
        let components = importers.components();
        let mut is_covered = vec![false; self.files.len()];
        for &(from, to) in &self.edges {
            is_covered[components[to]] |= components[from] != components[to];
        }
        let is_root = |&(file, _): &(usize, _)| {
            leads[file] && !std::mem::replace(&mut is_covered[components[file]], true)
        };
        self.files.iter().enumerate().filter(is_root).map(|(_, path)| path.as_path()).collect()
    }
}
