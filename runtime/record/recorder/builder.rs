//! Choosing the trace's file and starting to record.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::session::Session;
use super::{Description, Recorder, process, warn};
use crate::format::log::create_private;
use crate::format::{PROCESS, RUN};

/// The environment variable that names the trace.
pub const TRACE_VARIABLE: &str = "APIC_TRACE";

/// The environment variable that keeps the bytes of readbacks, unless it is empty or `0`.
pub const KEEP_RESULTS_VARIABLE: &str = "APIC_KEEP_RESULTS";

/// The environment variable by which a `record` command marks the traces of its program.
pub const RUN_VARIABLE: &str = "APIC_RUN";

/// The files that recordings to `path` take in turn: `a.trace`, `a.1.trace`, `a.2.trace`.
pub fn trace_paths(path: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = move |number: u32| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{number}"));
        path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
    };
    std::iter::once(path.to_owned()).chain((1..1_000_000).map(numbered))
}

/// The settings of a recording that has not started.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    description: &'static Description,
    path: PathBuf,
    keep_results: bool,
    run: Option<String>,
}

impl Builder {
    pub(super) fn new(description: &'static Description, path: PathBuf) -> Self {
        Self { description, path, keep_results: false, run: None }
    }

    pub(super) fn from_env(description: &'static Description) -> Option<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let keep = variable(KEEP_RESULTS_VARIABLE).is_some_and(|value| value != "0");
        let run = variable(RUN_VARIABLE).and_then(|run| run.into_string().ok());
        Some(Self { description, path: variable(TRACE_VARIABLE)?.into(), keep_results: keep, run })
    }

    /// Keeps the bytes of readbacks and not only their hashes.
    pub fn keep_results(self, keep_results: bool) -> Self {
        Self { keep_results, ..self }
    }

    /// Creates the file and starts recording.
    pub fn start(self) -> io::Result<Recorder> {
        self.open().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", self.path.display()))
        })
    }

    fn open(&self) -> io::Result<Recorder> {
        // The program may change its directory before the trace is finished.
        let wanted = std::path::absolute(&self.path)?;
        process::make_room()?;
        let (path, file) = create_beside(&wanted)?;
        let session = Session::start(self.description, path.clone(), file, self.keep_results)
            .inspect_err(|_| drop(fs::remove_file(&path)))?;
        if let Some(run) = &self.run {
            session.note(RUN, run);
            session.note(PROCESS, &session.process.to_string());
        } else if path != wanted {
            // Under `record`, that command says where each trace went.
            warn(format_args!("{} exists; recording to {}", wanted.display(), path.display()));
        }
        Ok(Recorder(process::register(session)))
    }
}

fn create_beside(wanted: &Path) -> io::Result<(PathBuf, File)> {
    if fs::metadata(wanted).is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    for path in trace_paths(wanted) {
        match create_private(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((path, created?)),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}
