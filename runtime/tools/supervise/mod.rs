//! Replaying in a child process, since a library can crash, exit or hang.

mod place;
mod signals;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
pub(crate) use place::Place;
pub(crate) use signals::{Litter, tidy_on_signals, uninterrupted};
use tempfile::TempPath;

use crate::schema::Schema;

/// How much of what a library prints as it crashes is kept.
const MAX_LAST_WORDS: u64 = 8 << 10;

/// This program, run again with the same arguments. The child knows that it is one because
/// [`Place::own`] gives it the file through which it reports.
pub(crate) struct Child {
    pub command: Command,
    pub place: Place,
    stderr: Option<File>,
    _path: TempPath,
}

impl Child {
    pub fn new() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1));
        let (place, _path) = Place::create(&mut command)?;
        Ok(Self { command, place, stderr: None, _path })
    }

    /// Keeps its stderr from the user, for [`Self::last_words`].
    pub fn quiet(mut self) -> Result<Self> {
        let stderr = self.stderr.insert(tempfile::tempfile()?);
        self.command.stderr(stderr.try_clone()?).env("RUST_BACKTRACE", "0");
        self.place.follow_stderr();
        Ok(self)
    }

    /// Runs it, and gives the status that it set, or else says where and how it ended.
    pub fn watch(&mut self, timeout: Duration, schema: &str) -> Result<Result<u8, String>> {
        let place = &self.place;
        let mut seen = (place.progress(), Instant::now());
        let status = run(&mut self.command, || {
            if seen.0 != place.progress() {
                seen = (place.progress(), Instant::now());
            }
            seen.1.elapsed() > timeout
        })?;
        if let Some(status) = place.status() {
            return Ok(Ok(status));
        }
        let what = self.ending(status, timeout);
        Ok(Err(match place.call(&Schema::parse(schema.as_bytes())?) {
            Some((index, command)) => format!("call {index} ({command}): {what}"),
            None => format!("before the first call: {what}"),
        }))
    }

    /// Says how it ended before it had finished. With no status, it was stopped at the timeout.
    pub fn ending(&self, status: Option<ExitStatus>, timeout: Duration) -> String {
        match status {
            Some(status) if crate::launch::signal_of(status).is_some() => {
                format!("the library crashed with {status}{}", self.last_words())
            }
            Some(status) => {
                format!("the library ended the process with {status}{}", self.last_words())
            }
            None => format!("stopped after {timeout:?}; a longer --timeout may help"),
        }
    }

    /// What a quiet child printed during its last call, on lines that can follow a message.
    pub fn last_words(&self) -> String {
        let mut bytes = Vec::new();
        if let Some(mut file) = self.stderr.as_ref() {
            let start = file.seek(SeekFrom::Start(self.place.stderr_offset()));
            // Without them, the crash is still known by its call and its signal.
            let _ = start.and_then(|_| file.take(MAX_LAST_WORDS).read_to_end(&mut bytes));
        }
        let text = String::from_utf8_lossy(&bytes);
        // Of a library in Rust, only the message of the first panic says anything.
        let starts_panic = |line: &&str| line.starts_with("thread '") && line.contains("panicked");
        let is_after_panic = |line: &&str| {
            starts_panic(line) || line.starts_with("note: run with") || *line == "stack backtrace:"
        };
        let first = text.lines().position(|line| starts_panic(&line)).map_or(0, |at| at + 1);
        let lines = text.lines().skip(first).take_while(|line| !is_after_panic(line));
        lines.filter(|line| !line.trim().is_empty()).flat_map(|line| ["\n  ", line]).collect()
    }
}

/// Runs a command to its end. Gives `None` if it was stopped because `is_late` said so.
///
/// A request to stop this process stops the command first, and is then an error.
pub(crate) fn run(
    command: &mut Command,
    mut is_late: impl FnMut() -> bool,
) -> Result<Option<ExitStatus>> {
    #[cfg(target_os = "linux")]
    // SAFETY: The call touches no memory, and is safe between a fork and an exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    uninterrupted(|| {
        let (start, spawned) = (Instant::now(), command.spawn());
        let mut child =
            spawned.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break Some(status);
            }
            if is_late() || signals::is_pending() {
                stop(&mut child)?;
                break None;
            }
            std::thread::sleep((start.elapsed() / 64).min(Duration::from_millis(20)));
        };
        ensure!(!signals::take_pending(), "interrupted");
        Ok(status)
    })
}

/// Ends a child and, if it leads a process group, whatever it started.
fn stop(child: &mut std::process::Child) -> std::io::Result<()> {
    #[cfg(unix)]
    // SAFETY: No memory is involved. The child has not been waited for, so the id is still its own.
    unsafe {
        libc::killpg(child.id() as i32, libc::SIGKILL);
    }
    child.kill()?;
    child.wait().map(drop)
}

/// Reads a time limit on the command line.
pub(crate) fn parse_seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?)?;
    anyhow::ensure!(!time.is_zero(), "it must be more than 0");
    Ok(time)
}
