//! Replaying in a child process, since a library can crash, exit or hang.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use memmap2::{MmapOptions, MmapRaw};

use crate::schema::Schema;

/// Names the file of a child's [`Place`].
const PLACE_VARIABLE: &str = "APIC_PLACE";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Where a child's replay has got to, in memory that its parent shares.
pub(crate) struct Place(MmapRaw);

impl Place {
    /// The command that runs this program again with the same arguments, and its place.
    pub fn for_child(folder: &Path) -> Result<(Command, Self)> {
        let path = folder.join("place");
        std::fs::write(&path, [0; 16])?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).env(PLACE_VARIABLE, &path);
        Ok((command, Self::open(&path)?))
    }

    /// The place of this process, if it is such a child.
    pub fn own() -> Result<Option<Self>> {
        let path = std::env::var_os(PLACE_VARIABLE);
        path.map(|path| Self::open(path.as_ref()).context("cannot reach the parent")).transpose()
    }

    /// Runs that command, and gives the status that it set, or else says where and how it ended.
    pub fn watch(
        &self,
        command: &mut Command,
        timeout: Duration,
        schema: &Schema,
    ) -> Result<Result<u8, String>> {
        let mut seen = (self.progress(), Instant::now());
        let status = run(command, || {
            if seen.0 != self.progress() {
                seen = (self.progress(), Instant::now());
            }
            seen.1.elapsed() > timeout
        })?;
        let what = match (self.status(), status) {
            (Some(status), _) => return Ok(Ok(status)),
            (None, Some(status)) if status.code().is_none() => {
                format!("the library crashed with {status}")
            }
            (None, Some(status)) => format!("the library ended the process with {status}"),
            (None, None) => format!("stopped after {timeout:?}; a longer --timeout may help"),
        };
        Ok(Err(match self.call(schema) {
            Some((index, command)) => format!("call {index} ({command}): {what}"),
            None => format!("before the first call: {what}"),
        }))
    }

    fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        ensure!(file.metadata()?.len() == 16, "{} has the wrong size", path.display());
        Ok(Self(MmapOptions::new().map_raw(&file)?))
    }

    /// The call and the exit status, each one more than it is, so that zero is none.
    #[inline]
    fn words(&self) -> &[AtomicU64; 2] {
        // SAFETY: The mapping is aligned, of this size, and only used through atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }

    #[inline]
    pub fn set_call(&self, index: u64, command: u16) {
        self.words()[0].store((index + 1) << 16 | u64::from(command), Relaxed);
    }

    /// The index and command of the call that began last.
    pub fn call(&self, schema: &Schema) -> Option<(u64, String)> {
        let word = self.progress();
        let command = schema.commands.get(usize::from(word as u16))?;
        Some(((word >> 16).checked_sub(1)?, command.name.clone()))
    }

    /// A number that changes with each call.
    pub fn progress(&self) -> u64 {
        self.words()[0].load(Relaxed)
    }

    /// Says that the child has said all that it has to, and means to end with this status.
    pub fn set_status(&self, status: u8) {
        self.words()[1].store(u64::from(status) + 1, Relaxed);
    }

    pub fn status(&self) -> Option<u8> {
        self.words()[1].load(Relaxed).checked_sub(1).map(|status| status as u8)
    }
}

/// Runs a command to its end. Gives `None` if it was stopped because `is_late` said so.
///
/// A request to stop this process stops the command first, and is then an error.
pub(crate) fn run(
    command: &mut Command,
    mut is_late: impl FnMut() -> bool,
) -> Result<Option<ExitStatus>> {
    #[cfg(unix)]
    {
        extern "C" fn note(_: i32) {
            INTERRUPTED.store(true, Relaxed);
        }
        catch_signals(note);
    }
    let (start, spawned) = (Instant::now(), command.spawn());
    let mut child =
        spawned.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break Some(status);
        }
        if is_late() || INTERRUPTED.load(Relaxed) {
            stop(&mut child)?;
            break None;
        }
        std::thread::sleep((start.elapsed() / 64).min(Duration::from_millis(20)));
    };
    ensure!(!INTERRUPTED.load(Relaxed), "interrupted");
    Ok(status)
}

/// Ends a child and, if it leads a process group, whatever it started.
fn stop(child: &mut Child) -> std::io::Result<()> {
    #[cfg(unix)]
    // SAFETY: No memory is involved. The child has not been waited for, so the id is still its own.
    unsafe {
        libc::killpg(child.id() as i32, libc::SIGKILL);
    }
    child.kill()?;
    child.wait().map(drop)
}

/// Has `handler`, which must be safe in a signal handler, run when this process is asked to stop.
#[cfg(unix)]
pub(crate) fn catch_signals(handler: extern "C" fn(i32)) {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: The handler is a function with the signature that `signal` expects.
        unsafe {
            // What `nohup` ignores stays ignored.
            if libc::signal(signal, handler as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// Reads a time limit on the command line.
pub(crate) fn parse_seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?)?;
    anyhow::ensure!(!time.is_zero(), "it must be more than 0");
    Ok(time)
}
