//! Moves an [`Output`] into a folder without ever losing a user's file or the last good output.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::ledger::{Entry, LEDGER, Ledger, fingerprint};
use super::{Error, Output};

/// What a run did to the output folder.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// Files created or replaced.
    pub changed: Vec<String>,
    /// Files of an earlier run that this one no longer generates.
    pub removed: Vec<String>,
    /// Files that are no longer generated but have been edited, and so were left in place.
    pub abandoned: Vec<String>,
}

pub(super) fn write(output: &Output, folder: &Path) -> Result<Written, Error> {
    let before = Ledger::read(folder)?;
    let (written, after) = plan(output, folder, &before)?;
    if written.changed.is_empty() && written.removed.is_empty() && before == after {
        return Ok(written);
    }

    fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let stage = tempfile::Builder::new().prefix(".apic-").tempdir_in(folder);
    let stage = stage.map_err(Error::io(folder))?;
    let staged = |role: &str, index: usize| stage.path().join(format!("{role}{index}"));

    // Until the last move the ledger lists both versions, so a killed run can be repeated.
    let both = before.union(&after).text();
    let after = after.text();
    let steps: Vec<(&str, Option<&[u8]>)> = [(LEDGER, Some(both.as_bytes()))]
        .into_iter()
        .chain(written.removed.iter().map(|name| (name.as_str(), None)))
        .chain(written.changed.iter().map(|name| (name.as_str(), output.get(name))))
        .chain([(LEDGER, Some(after.as_bytes()))])
        .collect();
    for (index, (name, contents)) in steps.iter().enumerate() {
        if let Some(contents) = contents {
            fs::write(staged("new", index), contents).map_err(Error::io(&folder.join(name)))?;
        }
    }

    let mut moves = Moves::default();
    for (index, (name, contents)) in steps.iter().enumerate() {
        let path = folder.join(name);
        let new = contents.map(|_| staged("new", index));
        if let Err(error) = moves.replace(&path, new, staged("old", index)) {
            moves.undo();
            return Err(Error::io(&path)(error));
        }
    }
    for name in &written.removed {
        // Removing a folder fails, as it should, when anything is left in it.
        let parents = Path::new(name).ancestors().skip(1).filter(|p| *p != Path::new(""));
        parents.for_each(|parent| drop(fs::remove_dir(folder.join(parent))));
    }
    Ok(written)
}

/// Decides what to change, and what the ledger says afterwards.
fn plan(output: &Output, folder: &Path, before: &Ledger) -> Result<(Written, Ledger), Error> {
    let (mut written, mut after, mut foreign) = (Written::default(), Ledger::default(), Vec::new());
    for (name, contents) in output.files() {
        let hash = fingerprint(contents);
        match inspect(folder, name)? {
            Found::File(found) if found == hash && !before.lists(name) => continue,
            Found::File(found) if found == hash => {}
            Found::File(found) if before.owns(name, found) => written.changed.push(name.into()),
            Found::Nothing => written.changed.push(name.into()),
            Found::File(_) => foreign.push(folder.join(name)),
            Found::Obstacle(path) => foreign.push(path),
        }
        after.add(Entry { name: name.to_owned(), hash, maker: output.maker });
    }
    if !foreign.is_empty() {
        foreign.dedup();
        return Err(Error::Foreign(foreign));
    }
    let earlier = before.entries().filter(|entry| output.get(&entry.name).is_none());
    let (own, others): (Vec<_>, Vec<_>) = earlier.partition(|entry| entry.maker == output.maker);
    others.into_iter().for_each(|entry| after.add(entry.clone()));
    for name in BTreeSet::from_iter(own.into_iter().map(|entry| &entry.name)) {
        match inspect(folder, name)? {
            Found::File(found) if before.owns(name, found) => written.removed.push(name.clone()),
            Found::Nothing => {}
            Found::File(_) | Found::Obstacle(_) => written.abandoned.push(name.clone()),
        }
    }
    Ok((written, after))
}

enum Found {
    Nothing,
    File(u128),
    /// A link, or a file and a folder in each other's place.
    Obstacle(PathBuf),
}

/// Looks at `name` without following links, which could lead out of `folder`.
fn inspect(folder: &Path, name: &str) -> Result<Found, Error> {
    let mut path = folder.to_owned();
    let mut parts = name.split('/').peekable();
    while let Some(part) = parts.next() {
        path.push(part);
        let metadata = match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Found::Nothing),
            other => other.map_err(Error::io(&path))?,
        };
        if !(if parts.peek().is_some() { metadata.is_dir() } else { metadata.is_file() }) {
            return Ok(Found::Obstacle(path));
        }
    }
    Ok(Found::File(fingerprint(&fs::read(&path).map_err(Error::io(&path))?)))
}

/// The renames and folders made so far, so that they can be taken back.
#[derive(Default)]
struct Moves {
    renames: Vec<(PathBuf, PathBuf)>,
    folders: BTreeSet<PathBuf>,
}

impl Moves {
    /// Moves what is at `path` to `backup`, and then `new` to `path`.
    fn replace(&mut self, path: &Path, new: Option<PathBuf>, backup: PathBuf) -> io::Result<()> {
        if path.is_file() {
            self.rename(path.to_owned(), backup)?;
        }
        if let (Some(new), Some(parent)) = (new, path.parent()) {
            let missing = parent.ancestors().take_while(|folder| !folder.exists());
            self.folders.extend(missing.map(Path::to_owned));
            fs::create_dir_all(parent)?;
            self.rename(new, path.to_owned())?;
        }
        Ok(())
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to)?;
        self.renames.push((from, to));
        Ok(())
    }

    /// Goes on past failures: the error worth reporting is the one that made this necessary.
    fn undo(self) {
        self.renames.into_iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
        self.folders.into_iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
