//! Choosing the trace's file and starting to record.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::session::{Session, State};
use super::stacks::IsLibrarys;
use super::{Description, Recorder, process, warn};
use crate::format::log::create_private;
use crate::format::{PORTABLE, PROCESS, RUN};

/// The environment variable that names the trace.
pub const TRACE_VARIABLE: &str = "APIC_TRACE";

/// The environment variable that keeps the bytes of readbacks, unless it is empty or `0`.
pub const KEEP_RESULTS_VARIABLE: &str = "APIC_KEEP_RESULTS";

/// Like [`KEEP_RESULTS_VARIABLE`], for showing the program only what most devices have.
pub const PORTABLE_VARIABLE: &str = "APIC_PORTABLE";

/// Like [`KEEP_RESULTS_VARIABLE`], for keeping the call stacks of calls that raise no error.
pub const STACKS_VARIABLE: &str = "APIC_STACKS";

/// The environment variable by which the `record` of a C library keeps the trace for its
/// interposer, in a program that links a capture crate too.
pub const INTERPOSED_VARIABLE: &str = "APIC_INTERPOSED";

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

/// What a recording keeps.
#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub keep_results: bool,
    pub is_portable: bool,
    pub keeps_stacks: bool,
    /// The commands whose stacks are then kept, in order.
    pub stacked: Vec<u16>,
    pub is_librarys: IsLibrarys,
}

impl Settings {
    pub fn first_state(&self) -> State {
        if self.keeps_stacks && !self.stacked.is_empty() {
            State::RecordingStacks
        } else {
            State::Recording
        }
    }
}

/// A recording that has not started.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(super) description: &'static Description,
    path: PathBuf,
    pub(super) settings: Settings,
    run: Option<String>,
}

impl Builder {
    pub(super) fn new(description: &'static Description, path: PathBuf) -> Self {
        let settings = Settings {
            keep_results: false,
            is_portable: false,
            keeps_stacks: false,
            stacked: Vec::new(),
            is_librarys: |_| false,
        };
        Self { description, path, settings, run: None }
    }

    /// The recording that the environment asks for, if `APIC_TRACE` names a file.
    pub fn from_env(description: &'static Description) -> Option<Self> {
        Self::from_variables(description, |name| std::env::var_os(name))
    }

    pub(crate) fn from_variables(
        description: &'static Description,
        lookup: fn(&str) -> Option<OsString>,
    ) -> Option<Self> {
        let variable = |name| lookup(name).filter(|value| !value.is_empty());
        let is_on = |name| variable(name).is_some_and(|value| value != "0");
        let builder = Self::new(description, variable(TRACE_VARIABLE)?.into())
            .keep_results(is_on(KEEP_RESULTS_VARIABLE))
            .portable(is_on(PORTABLE_VARIABLE))
            .stacks(is_on(STACKS_VARIABLE));
        Some(Self { run: variable(RUN_VARIABLE).and_then(|run| run.into_string().ok()), ..builder })
    }

    /// Keeps the bytes of readbacks and not only their hashes.
    pub fn keep_results(mut self, keep_results: bool) -> Self {
        self.settings.keep_results = keep_results;
        self
    }

    /// Asks the capture layer to show the program only what most devices have.
    pub fn portable(mut self, is_portable: bool) -> Self {
        self.settings.is_portable = is_portable;
        self
    }

    /// Keeps the call stacks of the commands given to [`Self::stacks_of`].
    pub fn stacks(mut self, keeps_stacks: bool) -> Self {
        self.settings.keeps_stacks = keeps_stacks;
        self
    }

    /// Says which commands' stacks are worth keeping, and which frames to leave out of them.
    pub fn stacks_of(mut self, mut commands: Vec<u16>, is_librarys: IsLibrarys) -> Self {
        commands.sort_unstable();
        (self.settings.stacked, self.settings.is_librarys) = (commands, is_librarys);
        self
    }

    /// Like [`Self::start`], but it tells stderr of a failure.
    pub fn start_or_warn(self) -> Option<Recorder> {
        self.start().inspect_err(|error| warn(format_args!("not recording: {error}"))).ok()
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
        let session =
            Session::start(Self { path: wanted.clone(), ..self.clone() }, path.clone(), file)
                .inspect_err(|_| drop(fs::remove_file(&path)))?;
        if self.settings.is_portable {
            session.note(PORTABLE, "yes");
        }
        if let Some(run) = &self.run {
            session.note(RUN, run);
            session.note(PROCESS, &session.process.to_string());
        } else if path != wanted {
            // Under `record`, that command says where each trace went.
            super::mention(format_args!(
                "{} exists; recording to {}",
                wanted.display(),
                path.display()
            ));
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
