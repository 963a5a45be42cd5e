//! `report`: the page as one file, which works offline.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::baked::Baked;
use super::listing::Listing;
use super::outline::Outline;
use super::survey::{Plan, Survey};
use super::worker::{self, Wish, Worker};
use super::{Overview, html, left_out};
use crate::commands::announce;
use crate::commands::filter::{check_frame, parse_range};
use crate::output::unwritable;
use crate::progress::{say, with_caveats};
use crate::show::counted;
use crate::supervise::{Place, parse_seconds};
use crate::{Api, Replaying, Staged};

const THUMBNAILS: u64 = 60;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Show only these frames, and more of each [default: all, or of a long trace its start,
    /// errors and end]
    #[arg(long, alias = "frame", value_name = "A[-B]", value_parser = parse_range)]
    frames: Option<RangeInclusive<u64>>,
    /// Do not replay the trace. The page then has no thumbnails, and only the recorded errors
    #[arg(long)]
    no_replay: bool,
    /// Give up the replay at a call that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
}

pub(crate) fn run<A: Api>(options: &Options, api: &Replaying<A::ReplayOptions>) -> Result<()> {
    if let Some(place) = Place::own()? {
        return worker::serve::<A>(&place, &options.file, api);
    }
    let frames = options.frames.clone().unwrap_or(0..=u64::MAX);
    let trace = with_caveats(A::open_to_show(&options.file)?);
    check_frame(&trace, *frames.start())?;
    Staged::create(&options.output, &options.file)?;
    let outline = Outline::of(&trace)?;
    let (mut survey, mut baked) = (Survey::default(), Baked::default());
    if !options.no_replay {
        let plan = Plan { frames: frames.clone(), thumbnails: THUMBNAILS };
        let worker = Worker::start::<A>(options.timeout).context("try --no-replay")?;
        let (chosen, timeout) =
            (*frames.start()..=trace.frame_count().min(*frames.end()), options.timeout);
        baked = std::thread::scope(|scope| {
            // Each has a replay of its own, so they need not take turns.
            std::thread::Builder::new().spawn_scoped(scope, || {
                let ending =
                    worker.survey(plan, &mut |event| survey.add(event), &mut |_| Wish::Wait);
                survey.end(ending);
            })?;
            options.frames.as_ref().map(|_| Baked::of::<A>(chosen, timeout)).transpose()
        })?
        .unwrap_or_default();
        survey.notice().inspect(|notice| say(format_args!("warning: {notice}")));
    }
    let (problems, problem_count) = outline.problems_with(&survey.problems);
    let listing = Listing::of(&trace, &outline.choose(&frames, &problems), outline.call_count())?;
    let rows = &listing.rows.rows;

    let hint = "the list marks each gap. `report --frames A-B` shows other frames";
    let notices = [
        thumbnails_notice(options, &survey, &baked),
        left_out(trace.call_count().saturating_sub(rows.len() as u64), "call", hint),
        listing.sources.notice(),
        baked.notice.clone(),
    ];
    let listed = outline.frames().filter(|it| rows.range(it.calls.clone()).next().is_some());
    let data = json!({
        "overview": Overview::of(&trace).json(&outline, &survey, &notices),
        "tool": A::NAME,
        "callCount": outline.call_count(),
        "objectCount": listing.objects.len(),
        "frames": Vec::from_iter(listed),
        "thumbnails": survey.thumbnails,
        "sources": listing.sources.list,
        "file": {
            "frames": frames,
            "calls": Vec::from_iter(rows.values()),
            "objects": Vec::from_iter(listing.objects.values()),
            "answers": baked.answers,
            "images": baked.images,
        },
    });
    let (mut file, staged) = Staged::create(&options.output, &options.file)?;
    file.write_all(html::<A>(&data).as_bytes()).with_context(|| unwritable(&options.output))?;
    staged.commit()?;
    announce(format_args!(
        "wrote {} with {} of {}, {} and {}",
        options.output.display(),
        rows.len(),
        counted(trace.call_count(), "call"),
        counted(survey.thumbnails.len() as u64, "thumbnail"),
        counted(problem_count, "problem"),
    ));
    Ok(())
}

fn thumbnails_notice(options: &Options, survey: &Survey, baked: &Baked) -> Option<String> {
    survey.notice().or(match survey.thumbnails.len() {
        _ if options.no_replay => Some("No thumbnails: the trace was not replayed.".to_owned()),
        0 if baked.images.is_empty() => {
            Some("No thumbnails: these calls present and read back no image.".to_owned())
        }
        count if survey.skipped_frames => {
            Some(format!("Only {count} evenly spaced frames have thumbnails."))
        }
        _ => None,
    })
}
