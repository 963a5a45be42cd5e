//! `reduce`: shrinking a trace for as long as it shows the same fault.

mod judge;
mod probe;
mod search;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use judge::Judge;
use search::Search;

use crate::commands::announce;
use crate::progress::{say, with_caveats};
use crate::show::counted;
use crate::supervise::{Litter, parse_seconds};
use crate::{Api, Replaying, Staged};

/// The time limit of the first run. Later ones get a multiple of what that took, and some slack.
const FIRST_LIMIT: Duration = Duration::from_secs(600);
const LIMIT_FACTOR: u32 = 5;
const LIMIT_SLACK: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// Where the smallest trace so far goes
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the first error, mismatch or crash whose message has this text [default: the first]
    #[arg(long = "match", value_name = "TEXT", conflicts_with = "test")]
    matching: Option<String>,
    /// How long one run may take. If the first takes longer, that hang is what is kept
    /// [default: 600 for the first, then five times its time and 5 more]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Run this in place of a replay, and keep its failing exit status. It gets the trace in place
    /// of `{}`, or else last
    #[arg(last = true, value_name = "COMMAND")]
    test: Vec<OsString>,
}

pub(crate) fn run<A: Api>(options: &Options, api: &Replaying<A::ReplayOptions>) -> Result<()> {
    if let Some(candidate) = std::env::var_os(probe::CANDIDATE_VARIABLE) {
        return probe::replay::<A>(candidate.as_ref(), options.matching.as_deref(), api);
    }
    let trace = with_caveats(A::open(&options.file)?);
    let (_, staged) = Staged::create(&options.output, &options.file)?;
    let output = staged.path().to_owned();
    drop(staged);
    // Beside the output, so that a candidate can take its place in one step.
    let (folder, _litter) =
        Litter::make(|| tempfile::TempDir::with_prefix_in(".reduce-", output.with_file_name("")))?;
    let is_own = A::is_own(&options.file);
    let mut judge = Judge {
        folder: folder.path(),
        test: &options.test,
        matching: options.matching.as_deref(),
        limit: options.timeout.unwrap_or(FIRST_LIMIT),
        is_own,
        unstable: Vec::new(),
    };

    let (mut start, calls) = (Instant::now(), trace.call_count());
    let mut fault = judge.fault_of(&trace)?;
    if fault.as_ref().is_some_and(judge::Fault::is_mismatch) {
        judge.find_unstable(&trace)?;
    }
    if !judge.unstable.is_empty() {
        let count = counted(judge.unstable.len() as u64, "unstable readback");
        say(format_args!("passing over {count}, whose bytes are different in every replay"));
        start = Instant::now();
        fault = judge.fault_of(&trace)?;
    }
    let Some(fault) = fault else {
        match (&options.matching, options.test.is_empty()) {
            (_, false) => bail!("the command succeeds on this trace; it must fail"),
            (Some(text), _) => bail!("no error, mismatch or crash in the replay has `{text}`"),
            (None, _) => bail!("the trace replays with no error, mismatch or crash to keep"),
        }
    };
    say(format_args!("reducing, to keep this: {fault}"));
    let limit = start.elapsed() * LIMIT_FACTOR + LIMIT_SLACK;
    judge.limit = options.timeout.unwrap_or(limit.min(FIRST_LIMIT));

    let mut search = Search::new(trace, A::model, fault, judge, &output)?;
    let finished = search.run();
    let (runs, best) = search.into_best();
    let Some((kept, fault)) = best else {
        return finished.and(None.context(
            "a second run does not show the same fault, so the trace cannot be reduced; try `trim`",
        ));
    };
    if is_own {
        A::note_own(&output);
    }
    if kept == 0 {
        say("warning: the fault shows with no calls at all, so it does not come from the trace");
    }
    let (calls, runs) = (counted(calls, "call"), counted(runs, "run"));
    announce(format_args!("kept {kept} of {calls} in {}, after {runs}", options.output.display()));
    announce(fault);
    finished
}
