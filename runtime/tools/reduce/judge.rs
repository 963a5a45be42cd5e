//! Finding which fault a trace shows, in a child process that may crash or hang.

use std::ffi::OsString;
use std::fmt;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use foldhash::HashSet;

use super::probe::{CANDIDATE_VARIABLE, TASK_VARIABLE, Task, Verdict};
use crate::output::unwritable;
use crate::supervise::{self, Child, uninterrupted};
use crate::{OWN_VARIABLE, Trace};

/// What a trace is reduced for.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    /// The index and command of the call that shows it, where that is known.
    pub call: Option<(u64, String)>,
    message: String,
    /// What a library printed as it crashed.
    last_words: String,
    /// The recorded and the replayed hash of a readback. Removing almost any call gives a
    /// mismatch, but not the same one.
    hashes: Option<[u64; 2]>,
    /// How many other faults come first, and how many errors are not where the trace has them.
    trouble: u64,
}

impl Fault {
    fn new(message: String) -> Self {
        Self { call: None, message, last_words: String::new(), hashes: None, trouble: 0 }
    }

    /// Whether this is the same fault, reached with no more other trouble.
    pub fn repeats(&self, first: &Self) -> bool {
        let command = |fault: &Self| fault.call.as_ref().map(|(_, command)| command.clone());
        (command(self), &self.message, self.hashes)
            == (command(first), &first.message, first.hashes)
            && wording(&self.last_words).eq(wording(&first.last_words))
            && self.trouble <= first.trouble
    }

    pub fn is_mismatch(&self) -> bool {
        self.hashes.is_some()
    }
}

/// The words that are not numbers. Addresses and ids change as calls go.
fn wording(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((index, command)) = &self.call {
            write!(f, "call {index} ({command}): ")?;
        }
        write!(f, "{}{}", self.message.trim_end(), self.last_words)
    }
}

/// Runs candidates.
pub(super) struct Judge<'a> {
    pub folder: &'a Path,
    /// The user's command, or nothing for a replay.
    pub test: &'a [OsString],
    pub matching: Option<&'a str>,
    pub limit: Duration,
    /// Whether this user recorded the first trace, and so in effect every candidate.
    pub is_own: bool,
    /// The recorded hashes of the readbacks that differ in every run.
    pub unstable: Vec<u64>,
}

impl Judge<'_> {
    pub fn fault_of(&self, trace: &Trace) -> Result<Option<Fault>> {
        let Some((program, args)) = self.test.split_first() else { return self.replay(trace) };
        // The command may move or change its file, which must be neither the input nor the result.
        let path = self.folder.join("tested.trace");
        // The last copy may be read-only, or gone.
        let _ = fs::remove_file(&path);
        uninterrupted(|| fs::copy(trace.path(), &path)).with_context(|| unwritable(&path))?;
        let mut command = Command::new(program);
        command.args(args.iter().map(|arg| if arg == "{}" { path.as_os_str() } else { arg }));
        command.args(args.iter().all(|arg| arg != "{}").then_some(&path));
        Ok(Some(Fault::new(match self.run(command.stderr(Stdio::null()), &path)? {
            Some(status) if status.success() => return Ok(None),
            Some(status) => format!("the command fails with {status}"),
            None => "the command passes its time limit".to_owned(),
        })))
    }

    /// Replays the trace twice, and from then on passes over the readbacks that differ.
    pub fn find_unstable(&mut self, trace: &Trace) -> Result<()> {
        let survey = || -> Result<HashSet<_>> {
            let verdicts = self.start(trace, &Task::Survey)?.0.place.messages()?.into_iter();
            let hashes = |it| if let Verdict::Found { hashes, .. } = it { hashes } else { None };
            Ok(verdicts.filter_map(hashes).collect())
        };
        let (first, second) = (survey()?, survey()?);
        // Results that are not bytes have no recorded hash to be known by.
        let recorded = first.symmetric_difference(&second).map(|[recorded, _]| *recorded);
        self.unstable = HashSet::from_iter(recorded.filter(|it| *it != 0)).into_iter().collect();
        Ok(())
    }

    fn replay(&self, trace: &Trace) -> Result<Option<Fault>> {
        let (child, status) = self.start(trace, &Task::Find { unstable: self.unstable.clone() })?;
        let fault = match (child.place.messages()?.pop(), status) {
            (Some(Verdict::Found { message, hashes, trouble }), _) => {
                Fault { hashes, trouble, ..Fault::new(message) }
            }
            (Some(Verdict::Clean), _) => return Ok(None),
            (Some(Verdict::Unable(why)), _) => bail!("{why}"),
            (None, Some(status)) => Fault {
                last_words: child.last_words(),
                ..Fault::new(format!("the replay crashes with {status}"))
            },
            (None, None) => Fault::new("the replay hangs".to_owned()),
        };
        let has = |text| fault.message.contains(text) || fault.last_words.contains(text);
        let is_wanted = self.matching.is_none_or(has);
        Ok(is_wanted.then(|| Fault { call: child.place.call(trace.schema()), ..fault }))
    }

    fn start(&self, trace: &Trace, task: &Task) -> Result<(Child, Option<ExitStatus>)> {
        let (path, task_path) = (std::path::absolute(trace.path())?, self.folder.join("task"));
        let task = serde_json::to_vec(task)?;
        uninterrupted(|| fs::write(&task_path, task))?;
        let mut child = Child::new()?.quiet()?;
        child.command.env(CANDIDATE_VARIABLE, &path).env(TASK_VARIABLE, task_path);
        let status = self.run(&mut child.command, &path)?;
        Ok((child, status))
    }

    fn run(&self, command: &mut Command, candidate: &Path) -> Result<Option<ExitStatus>> {
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.envs(self.is_own.then_some((OWN_VARIABLE, candidate)));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let start = Instant::now();
        supervise::run(command, || start.elapsed() > self.limit)
    }
}
