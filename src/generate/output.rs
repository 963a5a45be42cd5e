//! The files of a generated project, held in memory until all of them are ready.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::ledger::LEDGER;
use super::{Error, Written, writer};

/// Generated files by relative path, with `/` between folders.
#[derive(Debug, Default)]
pub struct Output {
    files: BTreeMap<String, Vec<u8>>,
    inputs: Vec<PathBuf>,
    warnings: Vec<String>,
    /// Zero for a target's project.
    pub(super) maker: u32,
}

impl Output {
    /// An output that can share a folder with those of other makers. Writing it removes only the
    /// files that an earlier output of the same maker had.
    pub fn made_by(maker: &str) -> Self {
        Self { maker: xxhash_rust::xxh3::xxh3_64(maker.as_bytes()) as u32, ..Self::default() }
    }

    /// Notes a file from which this was made.
    pub fn depends_on(&mut self, input: PathBuf) {
        self.inputs.push(input);
    }

    /// Adds a file. Its path must be new, and stay inside the output folder.
    pub fn add(&mut self, path: &str, contents: impl Into<Vec<u8>>) -> Result<(), Error> {
        if !is_inside(path) || path == LEDGER {
            return Err(Error::BadPath(path.to_owned()));
        }
        let as_folder = format!("{path}/");
        let below = self.files.range(as_folder.clone()..).next();
        let mut above = path.match_indices('/').map(|(end, _)| &path[..end]);
        let clash = (above.find(|&folder| self.files.contains_key(folder)))
            .or(below.filter(|(name, _)| name.starts_with(&as_folder)).map(|_| path));
        if let Some(clash) = clash {
            return Err(Error::FileAndFolder(clash.to_owned()));
        }
        match self.files.entry(path.to_owned()) {
            Entry::Occupied(_) => return Err(Error::Repeated(path.to_owned())),
            Entry::Vacant(entry) => entry.insert(contents.into()),
        };
        Ok(())
    }

    /// Copies the files under `folder`, hidden ones aside, to the output folder `to`.
    pub fn copy_folder(&mut self, folder: &Path, to: &str) -> Result<(), Error> {
        for (name, path) in files_under(folder)? {
            self.add(&format!("{to}/{name}"), fs::read(&path).map_err(Error::io(&path))?)?;
        }
        self.inputs.push(folder.to_owned());
        Ok(())
    }

    /// Adds all that another output holds.
    pub(super) fn merge(&mut self, other: Self) -> Result<(), Error> {
        self.inputs.extend(other.inputs);
        self.warnings.extend(other.warnings);
        other.files.into_iter().try_for_each(|(path, contents)| self.add(&path, contents))
    }

    pub(super) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// What the user should know about the generated code.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The contents of one file.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    /// Every file, in order of path.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, contents)| (path.as_str(), contents.as_slice()))
    }

    /// The templates that were read and the folders that were copied, which a build script should
    /// watch.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// Brings `folder` up to date: wholly, or on an error not at all.
    ///
    /// Only files that an earlier run wrote, and that nobody has edited since, are replaced or
    /// removed. Unchanged files are not touched.
    pub fn write(&self, folder: &Path) -> Result<Written, Error> {
        writer::write(self, folder)
    }
}

/// Whether `path` names a file below a folder, and the same one on every system.
pub(super) fn is_inside(path: &str) -> bool {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && !part.contains(|c: char| c.is_control() || matches!(c, '\\' | ':'))
    };
    path.split('/').all(is_plain)
}

/// The visible files under `folder`, each with its relative name.
pub(super) fn files_under(folder: &Path) -> Result<Vec<(String, PathBuf)>, Error> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    let is_visible =
        |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(folder).to_owned();
            let looped = || io::Error::other("this link leads to a folder that contains it");
            Error::Io { path, source: error.into_io_error().unwrap_or_else(looped) }
        })?;
        if entry.file_type().is_file() {
            let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
            files.push((parts.join("/"), entry.path().to_owned()));
        }
    }
    Ok(files)
}
