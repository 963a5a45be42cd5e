//! The file through which a child tells its parent how a replay goes.
//!
//! It starts with a few words that both have mapped. Messages follow, a line of JSON each.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use memmap2::{MmapOptions, MmapRaw};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempPath};

use crate::Call;
use crate::replay::{Listener, Stage, Step};
use crate::schema::Schema;

/// Names the file.
const PLACE_VARIABLE: &str = "APIC_PLACE";

/// Each holds one more than its value, so that zero is none.
#[repr(C)]
struct Words {
    call: AtomicU64,
    status: AtomicU64,
    /// How much the child had written to stderr before that call.
    stderr: AtomicU64,
}

const SIZE: usize = size_of::<Words>();

pub(crate) struct Place {
    file: File,
    map: MmapRaw,
}

impl Place {
    pub(super) fn create(child: &mut Command) -> Result<(Self, TempPath)> {
        let (mut file, path) = NamedTempFile::new()?.into_parts();
        file.write_all(&[0; SIZE])?;
        child.env(PLACE_VARIABLE, &path);
        Ok((Self::open(&path)?, path))
    }

    /// The place of this process, if it is such a child. It can be had once.
    pub fn own() -> Result<Option<Self>> {
        let own = |path: &Path| {
            let place = Self::open(path)?;
            // Both have it open, and from now on not even a kill leaves it behind.
            std::fs::remove_file(path)?;
            anyhow::Ok(place)
        };
        let path = std::env::var_os(PLACE_VARIABLE);
        path.map(|path| own(path.as_ref()).context("cannot reach the parent")).transpose()
    }

    fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        ensure!(file.metadata()?.len() == SIZE as u64, "{} has the wrong size", path.display());
        Ok(Self { map: MmapOptions::new().map_raw(&file)?, file })
    }

    #[inline]
    fn words(&self) -> &Words {
        // SAFETY: The mapping is aligned, of this size, and only used through atomics.
        unsafe { &*self.map.as_ptr().cast() }
    }

    #[inline]
    pub fn set_call(&self, call: &Call) {
        self.words().call.store((call.index + 1) << 16 | u64::from(call.command), Relaxed);
    }

    /// The index and command of the call that began last.
    pub fn call(&self, schema: &Schema) -> Option<(u64, String)> {
        let word = self.progress();
        let command = schema.commands.get(usize::from(word as u16))?;
        Some(((word >> 16).checked_sub(1)?, command.name.clone()))
    }

    /// A number that changes with each call.
    pub(super) fn progress(&self) -> u64 {
        self.words().call.load(Relaxed)
    }

    /// Says that the child has said all that it has to, and means to end with this status.
    pub fn set_status(&self, status: u8) {
        self.words().status.store(u64::from(status) + 1, Relaxed);
    }

    pub(super) fn status(&self) -> Option<u8> {
        self.words().status.load(Relaxed).checked_sub(1).map(|status| status as u8)
    }

    pub(super) fn follow_stderr(&self) {
        self.words().stderr.store(1, Relaxed);
    }

    pub(super) fn stderr_offset(&self) -> u64 {
        self.words().stderr.load(Relaxed).saturating_sub(1)
    }

    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        let (line, mut file) = (serde_json::to_string(message)? + "\n", &self.file);
        file.seek(SeekFrom::End(0))?;
        Ok(file.write_all(line.as_bytes())?)
    }

    /// What the child sent, but for a last message that a crash cut short.
    pub fn messages<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(SIZE as u64))?;
        let lines = BufReader::new(file).lines();
        Ok(lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()).collect())
    }
}

impl Listener for &Place {
    fn before(&mut self, call: &Call, _: &mut Stage) -> Result<Step> {
        self.set_call(call);
        #[cfg(unix)]
        let words = self.words();
        #[cfg(unix)]
        if words.stderr.load(Relaxed) > 0 {
            // SAFETY: It only asks for a number.
            let offset = unsafe { libc::lseek(libc::STDERR_FILENO, 0, libc::SEEK_CUR) };
            words.stderr.store(offset.max(0) as u64 + 1, Relaxed);
        }
        Ok(Step::Make)
    }
}
