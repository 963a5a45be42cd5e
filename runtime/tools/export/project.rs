//! The folder of an exported program, which appears whole and replaces nothing.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use apic_record::format::content_hash;
use foldhash::HashMap;
use tempfile::TempDir;

use super::Identifiers;
use crate::supervise::{Litter, uninterrupted};

/// The most that a program's files may hold together.
const MAX_BYTES: u64 = 2 << 30;

/// Windows takes a file with one of these names for a device.
const DEVICES: &str = "aux con nul prn com1 com2 com3 com4 com5 com6 com7 com8 com9 \
                       lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9";

/// The files of an exported program.
pub struct Project {
    folder: PathBuf,
    staging: TempDir,
    _litter: Litter,
    /// The paths of payloads, by content and extension.
    payloads: HashMap<(u128, String), String>,
    stems: Identifiers,
    bytes: u64,
    command: String,
}

impl Project {
    /// Fails unless `folder` is new or empty.
    pub(crate) fn create(folder: &Path) -> Result<Self> {
        let start = || {
            let folder = std::path::absolute(folder)?;
            if folder.exists() {
                ensure!(folder.is_dir(), "it is not a folder");
                ensure!(folder.read_dir()?.next().is_none(), "it is not empty; name a new folder");
            }
            let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(&folder);
            #[cfg_attr(not(unix), expect(unused_mut))]
            let mut builder = tempfile::Builder::new();
            // The program holds all that the trace does, which only its owner can read.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let (staging, _litter) = Litter::make(|| builder.tempdir_in(nearest))?;
            Ok(Self {
                staging,
                _litter,
                folder,
                payloads: HashMap::default(),
                stems: Identifiers::reserving(DEVICES.split_whitespace()),
                bytes: 0,
                command: String::new(),
            })
        };
        start().with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Adds a file. `path` is relative, and must not come from the trace.
    pub fn write(&mut self, path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.bytes += contents.as_ref().len() as u64;
        ensure!(self.bytes <= MAX_BYTES, "the program's data is over 2 GiB; trim the trace first");
        let staged = self.staging.path().join(path);
        let made = || staged.parent().map_or(Ok(()), fs::create_dir_all);
        uninterrupted(|| made().and_then(|()| fs::write(&staged, contents)))
            .with_context(|| format!("cannot write {}", self.folder.join(path).display()))
    }

    /// Stores bytes in `folder` under a name made from `label`, unless an earlier payload has the
    /// same, and gives the file's path.
    pub fn payload(
        &mut self,
        folder: &str,
        label: &str,
        extension: &str,
        bytes: &[u8],
    ) -> Result<String> {
        let key = (content_hash(bytes), extension.to_owned());
        if let Some(path) = self.payloads.get(&key) {
            return Ok(path.clone());
        }
        let path = format!("{folder}/{}.{extension}", self.stems.claim(Some(label), "data"));
        self.write(&path, bytes)?;
        self.payloads.insert(key, path.clone());
        Ok(path)
    }

    /// Says which command builds and runs the program in its folder.
    pub fn runs_with(&mut self, command: &str) {
        command.clone_into(&mut self.command);
    }

    /// Moves the files into place, and gives that command.
    pub(crate) fn commit(self) -> Result<String> {
        let Self { folder, staging, command, _litter, .. } = self;
        let moved = || {
            if !folder.exists() {
                folder.parent().map_or(Ok(()), fs::create_dir_all)?;
                return fs::rename(&staging, &folder);
            }
            // The folder itself stays, since a shell may be standing in it.
            let move_up =
                |entry: fs::DirEntry| fs::rename(entry.path(), folder.join(entry.file_name()));
            staging.path().read_dir()?.try_for_each(|entry| move_up(entry?))
        };
        uninterrupted(moved).with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(command)
    }
}
