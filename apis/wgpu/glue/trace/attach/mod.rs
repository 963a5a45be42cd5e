//! `attach` and `detach`: a `[patch]` that gives a cargo project a wgpu that records.
//!
//! Text is added to the end of the workspace's manifest. All else is in one folder beside that,
//! with what it takes to undo the change.

mod cargo;
mod packages;

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use apic_tools::Staged;
use apic_tools::anyhow::{Context, Result, bail, ensure};
use cargo::Wgpu;
use include_dir::Dir;
use toml_edit::DocumentMut;

use crate::sources::LAYERS;

const FOLDER: &str = ".wgpu-capture";

/// What starts the key of each patch.
const KEY: &str = "wgpu-attached";

// In the folder: the text that the manifest gained, and the lock file before and after.
const ADDED: &str = "undo/added.toml";
const LOCK_BEFORE: &str = "undo/before.lock";
const LOCK_AFTER: &str = "undo/after.lock";

pub fn attach(folder: &Path) -> Result<()> {
    let project = Project::find(folder)?;
    // Starting afresh brings the packages up to date with this tool and with the project.
    if project.is_attached() {
        project.undo()?;
    }
    let own = project.root.join(FOLDER);
    ensure!(!own.exists(), "{} is in the way, and `attach` did not write it", own.display());
    // The error worth reporting is the first.
    project.begin().inspect_err(|_| drop(fs::remove_dir_all(&own)))?;
    let (attached, passed_over) = project.patch().inspect_err(|_| {
        _ = project.note_lock(LOCK_AFTER).and_then(|()| project.undo());
    })?;

    let mut out = io::stdout().lock();
    writeln!(out, "attached to wgpu {} in {}", versions(&attached), project.root.display())?;
    writeln!(out, "  Cargo.toml: added a [patch] for wgpu at the end")?;
    writeln!(out, "  Cargo.lock: updated for that patch")?;
    writeln!(out, "  {FOLDER}/: added a copy of wgpu that records, which git ignores")?;
    if !passed_over.is_empty() {
        writeln!(out, "wgpu {} will not be recorded: {}", versions(&passed_over), supported())?;
    }
    let name = crate::NAME;
    writeln!(
        out,
        "record with `{name} record -- cargo run`, and `{name} detach` before you commit"
    )?;
    Ok(())
}

pub fn detach(folder: &Path) -> Result<()> {
    let project = Project::find(folder)?;
    let (root, mut out) = (project.root.display(), io::stdout().lock());
    ensure!(project.is_attached(), "{root} is not attached");
    let has_old_lock = project.undo()?;
    writeln!(out, "detached {root}")?;
    if !has_old_lock {
        // Asking cargo anything takes the patch out of the lock file.
        let has_updated = cargo::wgpus(&project.root).is_ok();
        let who = if has_updated { "cargo has brought" } else { "cargo must still bring" };
        writeln!(out, "Cargo.lock had changed since `attach`, so {who} it up to date")?;
    }
    Ok(())
}

struct Project {
    root: PathBuf,
}

impl Project {
    fn find(folder: &Path) -> Result<Self> {
        Ok(Self { root: cargo::workspace(folder)? })
    }

    fn own(&self, name: &str) -> PathBuf {
        self.root.join(FOLDER).join(name)
    }

    fn is_attached(&self) -> bool {
        // The folder is gone after `git clean`, and in a clone of a project that was attached.
        let manifest = read(&self.root.join("Cargo.toml")).unwrap_or_default();
        self.own(ADDED).is_file() || without_patch(&manifest).is_some()
    }

    fn begin(&self) -> Result<()> {
        packages::write(&self.own(".gitignore"), "*\n")?;
        self.note_lock(LOCK_BEFORE)?;
        packages::write(&self.own(ADDED), "")
    }

    /// Keeps the lock file under `name`. An empty file stands for none.
    fn note_lock(&self, name: &str) -> Result<()> {
        packages::write(&self.own(name), read(&self.root.join("Cargo.lock"))?)
    }

    /// Gives the versions that it patched, and those that it could not.
    fn patch(&self) -> Result<(Vec<Wgpu>, Vec<Wgpu>)> {
        let (usable, others): (Vec<_>, Vec<_>) =
            cargo::wgpus(&self.root)?.into_iter().partition(|wgpu| layer(wgpu).is_some());
        match (&usable[..], &others[..]) {
            ([], []) => bail!("{} does not depend on wgpu", self.root.display()),
            ([], _) => bail!("this project uses wgpu {}, but {}", versions(&others), supported()),
            _ => {}
        }
        let mut added =
            format!("\n# `{0} attach` added this, and `{0} detach` removes it.\n", crate::NAME);
        packages::write_recorder(&self.own(""))?;
        for (wgpu, layer) in usable.iter().filter_map(|wgpu| Some((wgpu, layer(wgpu)?))) {
            packages::write_for(wgpu, layer, &self.own(""))?;
            added += &format!(
                "[patch.crates-io.{KEY}-{}]\npackage = \"wgpu\"\npath = \"{FOLDER}/{}\"\n",
                wgpu.major(),
                packages::front(wgpu)
            );
        }
        let manifest = read(&self.root.join("Cargo.toml"))?;
        if manifest.contains("\r\n") {
            added = added.replace('\n', "\r\n");
        }
        packages::write(&self.own(ADDED), &added)?;
        self.replace("Cargo.toml", &(manifest + &added))?;

        let unpatched = cargo::wgpus(&self.root)?.into_iter().any(|wgpu| layer(&wgpu).is_some());
        ensure!(!unpatched, "cargo does not use the patch for wgpu");
        self.note_lock(LOCK_AFTER)?;
        Ok((usable, others))
    }

    /// Keeps whatever the user has changed since. Gives whether the lock file is the old one.
    fn undo(&self) -> Result<bool> {
        let (manifest, added) = (read(&self.root.join("Cargo.toml"))?, read(&self.own(ADDED))?);
        let restored = manifest.replacen(&added, "", 1);
        let restored = without_patch(&restored).unwrap_or(restored);
        if restored != manifest {
            self.replace("Cargo.toml", &restored)?;
        }
        let (lock, before) = (read(&self.root.join("Cargo.lock"))?, read(&self.own(LOCK_BEFORE))?);
        let is_ours = lock != before && lock == read(&self.own(LOCK_AFTER))?;
        if is_ours && before.is_empty() {
            fs::remove_file(self.root.join("Cargo.lock")).context("cannot remove Cargo.lock")?;
        } else if is_ours {
            self.replace("Cargo.lock", &before)?;
        }
        if self.own(ADDED).is_file() {
            fs::remove_dir_all(self.own("")).with_context(|| format!("cannot remove {FOLDER}"))?;
        }
        Ok(is_ours || lock == before)
    }

    /// Rewrites one of the user's files in one step.
    fn replace(&self, name: &str, text: &str) -> Result<()> {
        let path = self.root.join(name);
        let (mut file, staged) = Staged::create(&path, Path::new(""))?;
        file.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        drop(file);
        staged.commit()
    }
}

/// A manifest less the entries that `attach` added, if it has any, however they are laid out now.
fn without_patch(manifest: &str) -> Option<String> {
    let mut document: DocumentMut = manifest.parse().ok()?;
    let patches = document.get_mut("patch")?.get_mut("crates-io")?.as_table_like_mut()?;
    let keys = patches.iter().map(|(key, _)| key.to_owned());
    let ours: Vec<_> = keys.filter(|key| key.starts_with(KEY)).collect();
    ours.iter().for_each(|key| drop(patches.remove(key)));
    // The parser writes every line with a plain line feed.
    let ending = if manifest.contains("\r\n") { "\r\n" } else { "\n" };
    (!ours.is_empty()).then(|| document.to_string().replace("\r\n", "\n").replace('\n', ending))
}

/// The capture layer for a version, if it can be patched.
fn layer(wgpu: &Wgpu) -> Option<&'static Dir<'static>> {
    let found = LAYERS.iter().find(|(major, _)| *major == wgpu.major());
    found.filter(|_| wgpu.is_from_crates_io).map(|(_, layer)| layer)
}

fn supported() -> String {
    let majors = Vec::from_iter(LAYERS.iter().map(|(major, _)| *major)).join(" and ");
    format!("`attach` supports wgpu {majors} from crates.io")
}

fn versions(all: &[Wgpu]) -> String {
    let name = |wgpu: &Wgpu| match wgpu.is_from_crates_io {
        true => wgpu.version.clone(),
        false => format!("{} from {}", wgpu.version, wgpu.folder.display()),
    };
    Vec::from_iter(all.iter().map(name)).join(" and ")
}

/// A file's text, which is empty if there is no such file.
fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => text.with_context(|| format!("cannot read {}", path.display())),
    }
}
