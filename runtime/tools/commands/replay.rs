//! `replay`: making the recorded calls again.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use apic_record::format::{DOUBT, INCOMPLETE};
use indicatif::ProgressBar;

use super::filter::check_call;
use super::record::functions_left_out;
use super::{announce, save};
use crate::console::Supervision;
use crate::progress::{bar, say, tick, with_caveats};
use crate::replay::{
    Blame, Finding, Kind, Listener, Mismatches, Pictures, Replay, Route, Side, Stage, Swap, Swaps,
};
use crate::schema::{Role, Schema};
use crate::show::Shown;
use crate::supervise::{Child, Place};
use crate::{Api, Call, Ending, Names, Replaying, Trace};

/// How many mismatches, and how many errors, are told in full.
const MAX_TOLD: usize = 10;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// Save each frame in this folder as a PNG
    #[arg(long, value_name = "DIR")]
    png: Option<PathBuf>,
    /// Accept results whose channels or bytes are this close, out of 255, to those that
    /// `record --keep-results` kept
    #[arg(long, value_name = "N", default_value_t)]
    tolerance: u8,
    /// Stop when this call has taken effect. What its encoder holds after it is left out
    #[arg(long, value_name = "CALL")]
    at: Option<u64>,
    #[command(flatten)]
    save: save::Options,
    /// Replace a shader's source with this file's. `--png` then saves the old pictures, the new
    /// ones and their differences
    #[arg(long = "shader", value_name = "OBJECT=FILE", value_parser = Swap::parse)]
    shaders: Vec<Swap>,
    #[command(flatten)]
    supervision: Supervision,
}

/// Says whether the recorded run came back.
pub(crate) fn run<A: Api>(options: &Options, api: &Replaying<A::ReplayOptions>) -> Result<bool> {
    match Place::own()? {
        Some(place) => {
            let agreed = replay::<A>(options, api, Some(&place)).unwrap_or_else(|error| {
                say(format_args!("error: {error:#}"));
                false
            });
            place.set_status((!agreed).into());
            Ok(agreed)
        }
        None if options.supervision.in_process => replay::<A>(options, api, None),
        None => watch_child::<A>(options),
    }
}

fn watch_child<A: Api>(options: &Options) -> Result<bool> {
    let mut child = Child::new().context("cannot start the replay; try --in-process")?;
    let failure = match child.watch(options.supervision.timeout, A::SCHEMA)? {
        Ok(status) => return Ok(status == 0),
        Err(failure) => failure,
    };
    let schema = Schema::parse(A::SCHEMA.as_bytes())?;
    let ends_here = |(trace, (index, _)): (Trace, _)| {
        *trace.ending() == Ending::Unfinished && trace.call_count() - 1 == index
    };
    let trace = Trace::open_as_recorded(&options.file).ok().filter(|it| it.call_count() > 0);
    trace.iter().for_each(tell_doubts);
    match trace.zip(child.place.call(&schema)).is_some_and(ends_here) {
        true => bail!("{failure}\n  the recorded run also ends at this call"),
        false => bail!("{failure}"),
    }
}

fn replay<A: Api>(
    options: &Options,
    api: &Replaying<A::ReplayOptions>,
    mut place: Option<&Place>,
) -> Result<bool> {
    let trace = with_caveats(A::open(&options.file)?);
    let mut pictures = Pictures::new(options.png.clone())?;
    let route = match options.at {
        Some(at) => check_call(&trace, at).and_then(|()| Route::to(&trace, A::model, at))?,
        None => Route::plainly_to(u64::MAX),
    };
    let saving = options.save.plan::<A>(&trace, options.at)?;
    let mut is_repeat = false;
    let mut run =
        |followers: &mut [&mut dyn Listener], others: &mut [&mut dyn Listener], saved_object| {
            let mut replay = Replay::new(&trace, A::model);
            (replay.route, replay.tolerance) = (route.clone(), options.tolerance);
            replay.saved_object = saved_object;
            place.iter_mut().for_each(|place| replay.listen(place));
            followers.iter_mut().for_each(|listener| replay.listen(*listener));
            others.iter_mut().for_each(|listener| replay.tell(*listener));
            replay.is_repeat = std::mem::replace(&mut is_repeat, true);
            replay.run(|| A::replayer(api, &trace))
        };

    let mut swaps = Swaps::new::<A>(&trace, &options.shaders)?;
    let is_as_recorded = options.shaders.is_empty();
    if !is_as_recorded && options.png.is_some() {
        pictures.side = Some(Side::Old);
        run(&mut [], &mut [&mut pictures], None)?;
        (pictures.side, pictures.saved) = (Some(Side::New), 0);
    }
    let progress = bar("replaying", trace.call_count());
    let mut console = Console { progress, told: [0; 2], awaits_stack: false };
    let mut blame = Blame::new(&trace, A::LATE_ERRORS);
    let (mut mismatches, wanted) =
        (Mismatches::default(), saving.as_ref().map(|it| it.wanted.clone()));
    let mut followers: Vec<&mut dyn Listener> = vec![&mut console];
    if !is_as_recorded {
        followers.push(&mut swaps);
    }
    let (mut report, saved) =
        run(&mut followers, &mut [&mut pictures, &mut mismatches, &mut blame], wanted)?;
    drop(console);
    report.frames_saved = pictures.saved;
    if options.png.is_some() && pictures.saved == 0 {
        say("warning: the trace presents no frame and reads back no image, so no PNG was saved");
    }
    if is_as_recorded && options.at.is_none() && blame.again()? {
        if let Err(error) = run(&mut [&mut blame], &mut [], None) {
            say(format_args!(
                "warning: a second replay, to find the errors' causes, ended: {error:#}"
            ));
        }
        tell_causes(&trace, &blame.causes)?;
    }
    if is_as_recorded && A::is_harmless() && mismatches.again() {
        if let Err(error) = run(&mut [&mut mismatches], &mut [], None) {
            say(format_args!(
                "warning: a second replay, to find unstable results, ended: {error:#}"
            ));
        }
        for index in mismatches.unstable.iter().take(MAX_TOLD) {
            say(format_args!("call {index} is unstable: a second replay gave yet another result"));
        }
        report.unstable = mismatches.unstable_results;
    }
    announce(&report);
    if is_as_recorded && report.mismatched > report.unstable {
        tell_doubts(&trace);
    }
    saving.zip(saved).map(|(saving, saved)| saving.write(saved)).transpose()?;
    let is_whole = trace.note(INCOMPLETE).is_none() && *trace.ending() != Ending::Truncated;
    ensure!(
        is_whole || api.best_effort,
        "the trace lacks part of the run; pass --best-effort to judge only what it has"
    );
    Ok(report.is_faithful(api.best_effort))
}

/// Says what the recorder could not see, which may be why a replay has failed.
fn tell_doubts(trace: &Trace) {
    let doubts = trace.notes().filter(|note| note.0 == DOUBT).map(|note| note.1.to_owned());
    doubts.chain(functions_left_out(trace)).for_each(|it| say(format_args!("note: {it}")));
}

/// Shows the encoded call behind each of these errors.
fn tell_causes(trace: &Trace, causes: &[(u64, u64)]) -> Result<()> {
    for &(error, cause) in causes {
        let block = trace.block_of_call(cause);
        let (mut names, mut calls) = (Names::new(trace, block), trace.calls_in(block..block + 1));
        while let Some(call) = calls.next_call()? {
            names.observe_creation(&call)?;
            if call.index == cause {
                let text = Shown { call: &call, names: &mut names, full: false }.text()?;
                say(format_args!("the error at call {error} is caused by call {cause}: {text}"));
                tell_stack(&call)?;
            }
            names.observe_drop(&call);
        }
    }
    Ok(())
}

fn tell_stack(call: &Call) -> Result<()> {
    let lines = call.stack()?.into_iter().flat_map(str::lines);
    lines.take(MAX_TOLD).for_each(|line| say(format_args!("  from {line}")));
    Ok(())
}

/// Shows progress, and findings as they come.
struct Console {
    progress: ProgressBar,
    /// How many errors there have been, and how many mismatches.
    told: [usize; 2],
    /// An error has been told, whose record may follow and say where the program was.
    awaits_stack: bool,
}

impl Listener for Console {
    fn after(&mut self, call: &Call, _: &mut Stage) -> Result<()> {
        tick(&self.progress, call.index);
        if self.awaits_stack && call.definition().is(Role::Error) {
            self.awaits_stack = false;
            self.progress.suspend(|| tell_stack(call))?;
        }
        Ok(())
    }

    fn found(&mut self, finding: &Finding) -> Result<()> {
        let (what, told) = match finding.kind {
            Kind::Error => ("error raised at", &mut self.told[0]),
            Kind::Mismatch(_) => ("readback mismatch at", &mut self.told[1]),
            Kind::Loss => ("device lost at", &mut 0),
            Kind::New => ("new, and not in the recorded run:", &mut 0),
            Kind::Missing => ("recorded, and missing from the replay:", &mut 0),
        };
        *told += 1;
        self.awaits_stack = finding.kind == Kind::Error && *told <= MAX_TOLD;
        if *told <= MAX_TOLD {
            self.progress.suspend(|| say(format_args!("{what} {finding}")));
        }
        Ok(())
    }
}
