//! `trim`: keeping some calls, and snapshots or the history of what they depend on.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::announce;
use super::filter::{absent, check_call, check_frame, parse_range};
use crate::depend::{Cut, Goal, Graph, Needed};
use crate::progress::{bar, say, with_caveats};
use crate::replay::{Route, catch_panic};
use crate::show::counted;
use crate::snapshot::{Snapshots, candidates};
use crate::supervise::{Child, Place, parse_seconds};
use crate::{Api, Replaying, Staged, Trace};

/// How many of the objects that have no snapshot are named.
const MAX_TOLD: usize = 10;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// Keep these frames, counted from 0
    #[arg(long, alias = "frame", value_name = "A[-B]", value_parser = parse_range)]
    #[arg(required_unless_present = "call", conflicts_with = "call")]
    frames: Option<RangeInclusive<u64>>,
    /// Keep this call, counted from 0, or these calls
    #[arg(long, alias = "calls", value_name = "N[-M]", value_parser = parse_range)]
    call: Option<RangeInclusive<u64>>,
    /// Where the new trace goes
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the calls that they depend on, and no snapshots. This needs no device
    #[arg(long)]
    no_replay: bool,
    /// Give up the snapshots if a call takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
    timeout: Duration,
}

/// Says whether it wrote the trace.
pub(crate) fn run<A: Api>(options: &Options, api: &Replaying<A::ReplayOptions>) -> Result<bool> {
    if let Some(place) = Place::own()? {
        let trimmed = trim::<A>(options, Some((api, &place)));
        let is_done = trimmed.inspect_err(|error| say(format_args!("error: {error:#}"))).is_ok();
        place.set_status((!is_done).into());
        return Ok(is_done);
    }
    if !options.no_replay && !A::STORED_TYPES.is_empty() {
        let mut child = Child::new().context("cannot start the replay; try --no-replay")?;
        match child.watch(options.timeout, A::SCHEMA)? {
            Ok(status) => return Ok(status == 0),
            Err(failure) => warn_of_history(failure),
        }
    }
    trim::<A>(options, None).map(|()| true)
}

fn warn_of_history(reason: impl std::fmt::Display) {
    say(format_args!("warning: keeping dependencies only, since the replay failed: {reason:#}"));
}

fn trim<A: Api>(
    options: &Options,
    replaying: Option<(&Replaying<A::ReplayOptions>, &Place)>,
) -> Result<()> {
    let trace = with_caveats(A::open(&options.file)?);
    Staged::create(&options.output, &options.file)?;
    let (wanted, route) = match (&options.frames, &options.call) {
        (Some(frames), _) => {
            let wanted = calls_of(&trace, frames)?;
            (wanted.clone(), Route::plainly_to(*wanted.end()))
        }
        (None, calls) => {
            let wanted = calls.clone().unwrap_or(0..=u64::MAX);
            check_call(&trace, *wanted.start())?;
            (wanted.clone(), Route::to(&trace, A::model, *wanted.end())?)
        }
    };
    let wanted = if needs_every_call::<A>(&trace, route.last) { 0..=*wanted.end() } else { wanted };
    let progress = bar("trimming", route.last.min(trace.call_count()));
    let graph = Graph::new(&trace, A::model, route.last, &progress)?;
    drop(progress);
    let mut goal = Goal::of(*wanted.start() as usize..=*wanted.end() as usize);
    goal.submission = route.carrier.map(|carrier| (route.last as usize, carrier));
    let among = graph.without(|index| route.skipped.contains(&(index as u64)));

    let mut snapshots = None;
    if let Some((api, place)) = replaying {
        let at = start_of_frame(&trace, *wanted.start())?;
        goal.cut = graph.cut(at as usize, &candidates::<A>(&trace, at)?);
        let needed = graph.slice(&goal, among.clone()).1;
        snapshots = take::<A>(&trace, api, (at, &needed), place);
    }
    let is_history = snapshots.is_none() && !A::STORED_TYPES.is_empty();
    let snapshots = snapshots.unwrap_or_default();
    goal.cut = Cut::of(snapshots.taken.iter().map(|(needed, it)| (needed, it.helpers())));
    let selection = graph.slice(&goal, among).0;
    if let Some(index) = graph.reading_stored(&goal.cut, &goal.calls).first() {
        say(format_args!(
            "note: call {index} reads the result of an earlier frame, which is stored as it was; \
             start earlier to keep the work that gave it"
        ));
    }
    let kept = selection.indices().count();
    ensure!(kept > 0, "there is nothing to keep: the chosen calls only drop, close or wait");
    let written = graph.written_before(&goal.cut, &selection);
    let added = snapshots.write(&trace, &selection, &written, &options.output)?;
    if A::is_own(&options.file) {
        A::note_own(&options.output);
    }
    let how = match added.objects {
        _ if is_history => ", by dependencies only".to_owned(),
        0 => String::new(),
        objects => format!(", and added {} to restore {}", added.calls, counted(objects, "object")),
    };
    let all = counted(trace.call_count(), "call");
    announce(format_args!("kept {kept} of {all} in {}{how}", options.output.display()));
    Ok(())
}

/// Whether no earlier call may be left out, which the user is then told. If the API cannot find
/// out, trimming goes on with a warning.
fn needs_every_call<A: Api>(trace: &Trace, last: u64) -> bool {
    let reason = catch_panic(|| A::needs_every_call(trace, last));
    match reason.and_then(|reason| reason.map_err(|error| format!("{error:#}"))) {
        Ok(None) => {}
        Ok(Some(reason)) => {
            say(format_args!("note: keeping every earlier call too, since {reason}"));
            return true;
        }
        Err(why) => say(format_args!("warning: cannot check the order of discards: {why}")),
    }
    false
}

/// Takes the snapshots and says what fell short, or gives none if the replay fails.
fn take<A: Api>(
    trace: &Trace,
    api: &Replaying<A::ReplayOptions>,
    (at, needed): (u64, &[Needed]),
    place: &Place,
) -> Option<Snapshots> {
    if needed.is_empty() {
        return Some(Snapshots::default());
    }
    let taken = Snapshots::take::<A>(trace, api, (at, needed), place);
    let (snapshots, report) = taken.map_err(warn_of_history).ok()?;
    if !report.is_faithful(false) {
        say(format_args!(
            "warning: the replay had already differed from the recording, and the snapshots hold \
             the replay's contents; --no-replay keeps the recorded history instead\n  {report}"
        ));
    }
    for (id, reason) in snapshots.refused.iter().take(MAX_TOLD) {
        say(format_args!("note: object {id} keeps its history, and has no snapshot: {reason:#}"));
    }
    Some(snapshots)
}

/// The first call of this call's frame. Snapshots are taken there, so that the new trace has the
/// work of the frame that led to the call.
fn start_of_frame(trace: &Trace, index: u64) -> Result<u64> {
    trace.with_call(index, |call| trace.first_call_of(call.frame))?.unwrap_or(Ok(index))
}

fn calls_of(trace: &Trace, frames: &RangeInclusive<u64>) -> Result<RangeInclusive<u64>> {
    check_frame(trace, *frames.start())?;
    let first = trace.first_call_of(*frames.start())?;
    let end = trace.first_call_of(frames.end().saturating_add(1))?;
    ensure!(first < end, absent(trace, "frame", *frames.start(), trace.frame_count()));
    Ok(first..=end - 1)
}
