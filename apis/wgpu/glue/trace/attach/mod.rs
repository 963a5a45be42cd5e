//! `attach` and `detach`: a `[patch]` that gives a cargo project a wgpu that records.
//!
//! The workspace's manifest gains a few lines. All else is in one folder beside it, which also
//! holds what is needed to undo the change.

mod cargo;
mod lock;
mod manifest;
mod packages;

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use apic_tools::Staged;
use apic_tools::anyhow::{Context, Result, bail, ensure};
use cargo::Wgpu;
use include_dir::Dir;
use manifest::Insertion;

use crate::sources::LAYERS;

const FOLDER: &str = ".wgpu-capture";

// In that folder: the texts that the manifest gained, and the lock file before and after.
const INSERTED: &str = "undo/inserted.json";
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
    let exclusion = manifest::exclusion(&project.manifest()?)?;
    let also = if exclusion.is_some() { ", and an `exclude` for the folder below" } else { "" };
    // If cleaning up fails too, the first error is the one to report.
    project.begin().inspect_err(|_| drop(fs::remove_dir_all(&own)))?;
    let (attached, passed_over) = project.patch(exclusion).inspect_err(|_| {
        _ = project.note_lock(LOCK_AFTER).and_then(|()| project.undo());
    })?;

    let mut out = io::stdout().lock();
    writeln!(out, "attached to wgpu {} in {}", versions(&attached), project.root.display())?;
    writeln!(out, "  Cargo.toml: added a [patch] for wgpu{also}")?;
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
    let lock = project.undo()?;
    writeln!(out, "detached {root}")?;
    let who = match lock {
        Lock::AsBefore => return Ok(()),
        Lock::Updated => "cargo has brought",
        Lock::Outdated => "cargo must still bring",
    };
    Ok(writeln!(out, "Cargo.lock had changed since `attach`, so {who} it up to date")?)
}

/// The state of the lock file once the patch is gone.
enum Lock {
    AsBefore,
    Updated,
    Outdated,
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
        self.own(INSERTED).is_file() || self.manifest().is_ok_and(|it| manifest::has_entries(&it))
    }

    fn manifest(&self) -> Result<String> {
        read(&self.root.join("Cargo.toml"))
    }

    fn begin(&self) -> Result<()> {
        packages::write(&self.own(".gitignore"), "*\n")?;
        self.note_lock(LOCK_BEFORE)?;
        packages::write(&self.own(INSERTED), "[]")
    }

    /// Keeps the lock file under `name`. An empty file stands for none.
    fn note_lock(&self, name: &str) -> Result<()> {
        packages::write(&self.own(name), read(&self.root.join("Cargo.lock"))?)
    }

    /// Gives the versions that it patched, and those that it could not.
    fn patch(&self, exclusion: Option<Insertion>) -> Result<(Vec<Wgpu>, Vec<Wgpu>)> {
        if let Some(exclusion) = exclusion {
            self.insert(exclusion)?;
        }
        let (usable, others): (Vec<_>, Vec<_>) =
            cargo::wgpus(&self.root)?.into_iter().partition(|wgpu| layer(wgpu).is_some());
        match (&usable[..], &others[..]) {
            ([], []) => bail!("{} does not depend on wgpu", self.root.display()),
            ([], _) => bail!("this project uses wgpu {}, but {}", versions(&others), supported()),
            _ => {}
        }
        packages::write_recorder(&self.own(""))?;
        for (wgpu, layer) in usable.iter().filter_map(|wgpu| Some((wgpu, layer(wgpu)?))) {
            packages::write_for(wgpu, layer, &self.own(""))?;
            self.insert(manifest::patch(&self.manifest()?, wgpu.major(), &packages::front(wgpu))?)?;
        }
        let now = cargo::wgpus(&self.root).context(
            "cargo cannot add the crates that capture needs (if the project vendors its sources, \
             turn that off in .cargo/config.toml until you detach)",
        )?;
        let unpatched = now.iter().any(|wgpu| layer(wgpu).is_some());
        ensure!(!unpatched, "cargo does not use the patch for wgpu");
        self.note_lock(LOCK_AFTER)?;
        Ok((usable, others))
    }

    /// Notes the text before it edits the manifest, so that a kill in between can be undone.
    fn insert(&self, Insertion { at, text }: Insertion) -> Result<()> {
        let (mut manifest, mut inserted) = (self.manifest()?, self.inserted());
        ensure!(manifest.is_char_boundary(at), "Cargo.toml changed while `attach` ran");
        manifest.insert_str(at, &text);
        inserted.push(text);
        packages::write(&self.own(INSERTED), serde_json::to_string(&inserted)?)?;
        self.replace("Cargo.toml", &manifest)
    }

    /// Gives nothing if the note is lost. The entries are then found by their names.
    fn inserted(&self) -> Vec<String> {
        serde_json::from_str(&read(&self.own(INSERTED)).unwrap_or_default()).unwrap_or_default()
    }

    /// Keeps whatever the user has changed since.
    fn undo(&self) -> Result<Lock> {
        let manifest = self.manifest()?;
        let restored = manifest::restore(&manifest, &self.inserted());
        if restored != manifest {
            self.replace("Cargo.toml", &restored)?;
        }
        let (lock, before) = (read(&self.root.join("Cargo.lock"))?, read(&self.own(LOCK_BEFORE))?);
        let is_ours = lock != before && lock == read(&self.own(LOCK_AFTER))?;
        if is_ours && before.is_empty() {
            fs::remove_file(self.root.join("Cargo.lock")).context("cannot remove Cargo.lock")?;
        } else if is_ours {
            self.replace("Cargo.lock", &before)?;
        } else if let Some(lock) = lock::with_versions_kept(&lock) {
            self.replace("Cargo.lock", &lock)?;
        }
        if self.own(INSERTED).is_file() {
            fs::remove_dir_all(self.own("")).with_context(|| format!("cannot remove {FOLDER}"))?;
        }
        if is_ours || lock == before {
            return Ok(Lock::AsBefore);
        }
        // Asking cargo anything takes the patch out of the lock file.
        Ok(cargo::wgpus(&self.root).map_or(Lock::Outdated, |_| Lock::Updated))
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

/// The capture layer for a version, if it can be patched.
fn layer(wgpu: &Wgpu) -> Option<&'static Dir<'static>> {
    let found = LAYERS.iter().find(|(major, _)| *major == wgpu.major());
    found.filter(|_| wgpu.is_from_crates_io).map(|(_, layer)| layer)
}

fn supported() -> String {
    let majors = Vec::from_iter(LAYERS.iter().map(|(major, _)| *major)).join(" and ");
    format!(
        "`attach` supports wgpu {majors} from crates.io, and `wgpu_capture::wrap` also from a [patch]"
    )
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
