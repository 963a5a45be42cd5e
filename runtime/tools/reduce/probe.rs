//! Finding which fault a trace shows, in a child process that may crash or hang.

use std::ffi::OsString;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::output::unwritable;
use crate::replay::{Replay, Settings};
use crate::supervise::{self, Place};
use crate::{Api, Trace};

/// These name the trace that a child of `reduce` replays, and the file that it answers in.
pub(super) const CANDIDATE_VARIABLE: &str = "APIC_CANDIDATE";
const VERDICT_VARIABLE: &str = "APIC_VERDICT";

/// What a trace is reduced for.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    /// The index and command of the call that shows it, where that is known.
    pub call: Option<(u64, String)>,
    message: String,
    /// The hashes of a readback. Removing almost any call gives a mismatch, but not the same one.
    hashes: Option<[u64; 2]>,
    /// How many other errors and mismatches come first.
    earlier: u64,
}

impl Fault {
    /// Whether this is the same fault, reached with no more other trouble.
    pub fn repeats(&self, first: &Self) -> bool {
        let command = |fault: &Self| fault.call.as_ref().map(|(_, command)| command.clone());
        (command(self), &self.message, self.hashes)
            == (command(first), &first.message, first.hashes)
            && self.earlier <= first.earlier
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((index, command)) = &self.call {
            write!(f, "call {index} ({command}): ")?;
        }
        f.write_str(self.message.trim_end())
    }
}

#[derive(Serialize, Deserialize)]
enum Verdict {
    Clean,
    Found {
        message: String,
        hashes: Option<[u64; 2]>,
        earlier: u64,
    },
    /// No call could be made, as when the machine has no device.
    Unable(String),
}

/// Runs candidates.
pub(super) struct Judge<'a> {
    pub folder: &'a Path,
    /// The user's command, or nothing for a replay.
    pub test: &'a [OsString],
    pub matching: Option<&'a str>,
    pub limit: Duration,
}

impl Judge<'_> {
    pub fn fault_of(&self, trace: &Trace) -> Result<Option<Fault>> {
        let path = std::path::absolute(trace.path())?;
        let Some((program, args)) = self.test.split_first() else {
            return self.replay(trace, &path);
        };
        // The command may move or change its file, which must be neither the input nor the result.
        let copy = self.folder.join("tested.trace");
        // The last copy may be read-only, or gone.
        let _ = fs::remove_file(&copy);
        fs::copy(path, &copy).with_context(|| unwritable(&copy))?;
        let (mut command, path) = (Command::new(program), copy);
        command.args(args.iter().map(|arg| if arg == "{}" { path.as_os_str() } else { arg }));
        command.args(args.iter().all(|arg| arg != "{}").then_some(&path));
        let message = match self.run(&mut command)? {
            Some(status) if status.success() => return Ok(None),
            Some(status) => format!("the command fails with {status}"),
            None => "the command passes its time limit".to_owned(),
        };
        Ok(Some(Fault { call: None, message, hashes: None, earlier: 0 }))
    }

    fn replay(&self, trace: &Trace, path: &Path) -> Result<Option<Fault>> {
        let verdict = self.folder.join("verdict");
        fs::write(&verdict, [])?;
        let (mut command, place) = Place::for_child(self.folder)?;
        let status =
            self.run(command.env(CANDIDATE_VARIABLE, path).env(VERDICT_VARIABLE, &verdict))?;
        let (message, hashes, earlier) = match (serde_json::from_slice(&fs::read(verdict)?), status)
        {
            (Ok(Verdict::Found { message, hashes, earlier }), _) => (message, hashes, earlier),
            (Ok(Verdict::Clean), _) => return Ok(None),
            (Ok(Verdict::Unable(why)), _) => bail!("{why}"),
            (Err(_), Some(status)) => (format!("the replay crashes with {status}"), None, 0),
            (Err(_), None) => ("the replay hangs".to_owned(), None, 0),
        };
        let is_wanted = self.matching.is_none_or(|text| message.contains(text));
        Ok(is_wanted.then(|| Fault { call: place.call(trace.schema()), message, hashes, earlier }))
    }

    fn run(&self, command: &mut Command) -> Result<Option<ExitStatus>> {
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let start = Instant::now();
        supervise::run(command, || start.elapsed() > self.limit)
    }
}

/// The child's side: it watches a replay, and ends the process at the fault.
#[derive(Clone)]
pub(crate) struct Probe {
    verdict: PathBuf,
    matching: Option<String>,
    earlier: u64,
}

impl Probe {
    /// Takes an error or a mismatch during the current call.
    pub fn found(&mut self, message: String, hashes: Option<[u64; 2]>) {
        if self.matching.as_ref().is_none_or(|text| message.contains(text)) {
            self.end(&Verdict::Found { message, hashes, earlier: self.earlier });
        }
        self.earlier += 1;
    }

    fn end(&self, verdict: &Verdict) -> ! {
        let written = fs::write(&self.verdict, serde_json::to_vec(verdict).unwrap_or_default());
        std::process::exit(written.is_err().into())
    }
}

/// Replays a candidate and ends the process.
pub(super) fn replay<A: Api>(
    candidate: &Path,
    matching: Option<String>,
    api: &A::ReplayOptions,
) -> Result<()> {
    #[cfg(unix)]
    // SAFETY: The limit is valid for reading. Hundreds of crashes must not each leave a core file.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    let verdict = std::env::var_os(VERDICT_VARIABLE).zip(Place::own()?);
    let (verdict, place) = verdict.with_context(|| format!("unset {CANDIDATE_VARIABLE}"))?;
    let mut probe = Probe { verdict: verdict.into(), matching, earlier: 0 };
    let trace = Trace::open(candidate, A::SCHEMA)?;
    let mut replay = Replay::new(&trace, Settings::default())?;
    replay.watch(probe.clone());
    if let Err(error) = replay.run(|| A::replayer(api, &trace)) {
        if place.call(trace.schema()).is_none() {
            probe.end(&Verdict::Unable(format!("{error:#}")));
        }
        probe.found(error.root_cause().to_string(), None);
    }
    probe.end(&Verdict::Clean)
}
