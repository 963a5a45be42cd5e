//! `report`: one page that shows a trace in any browser, offline.

mod choose;
mod listing;
mod observe;

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use serde_json::json;

use crate::commands::announce;
use crate::commands::filter::{check_frame, parse_range};
use crate::output::unwritable;
use crate::progress::{say, with_caveats};
use crate::show::{counted, printable};
use crate::supervise::{Place, parse_seconds};
use crate::{Api, Replaying, Staged, Trace};
use choose::Outline;
use listing::Listing;
use observe::Observed;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Show only these frames [default: all, or of a long trace its start, errors and end]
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
    let frames = options.frames.clone().unwrap_or(0..=u64::MAX);
    if let Some(place) = Place::own()? {
        observe::in_child::<A>(&place, &options.file, api, frames)?;
        place.set_status(0);
        return Ok(());
    }
    let trace = with_caveats(A::translate(Trace::open_as_recorded(&options.file)?)?);
    check_frame(&trace, *frames.start())?;
    Staged::create(&options.output, &options.file)?;
    let mut outline = Outline::of(&trace)?;
    let observed =
        if options.no_replay { Observed::default() } else { observe::child::<A>(options.timeout)? };
    outline.add_problems(observed.problems);
    let listing = Listing::of(&trace, &outline.choose(&frames), outline.call_count())?;

    let mut notices: Vec<_> = outline.damage.iter().cloned().chain(trace.caveats()).collect();
    let name = options.file.file_name().unwrap_or_default().to_string_lossy();
    // The page is for passing on, so it names no folder of this machine.
    let path = options.file.display().to_string();
    let images = match (&observed.failure, observed.thumbnails.len()) {
        _ if options.no_replay => Some("No thumbnails: the trace was not replayed.".to_owned()),
        (Some(failure), 0) => Some(format!("No thumbnails: {failure}")),
        (Some(failure), _) => Some(format!("The replay ended early: {failure}")),
        (None, 0) => Some("No thumbnails: these calls present and read back no image.".to_owned()),
        (None, _) => None,
    };
    observed.failure.iter().flat_map(|_| &images).for_each(|it| say(format_args!("warning: {it}")));
    notices.extend(images.into_iter().chain(omissions(&trace, &outline, &listing)));
    if observed.skipped_frames {
        let shown = observed.thumbnails.len();
        notices.push(format!("Only {shown} evenly spaced frames have thumbnails."));
    }

    let facts = [
        format!("{} trace", trace.schema().api),
        counted(trace.call_count(), "call"),
        counted(trace.frame_count(), "frame"),
        HumanBytes(trace.size()).to_string(),
    ];
    let adapters = trace.notes().filter(|note| note.0 == apic_record::ADAPTER).take(4);
    let facts = facts.into_iter().chain(adapters.map(|note| printable(note.1)));
    let data = json!({
        "title": printable(&name),
        "facts": Vec::from_iter(facts.chain(observed.summary)),
        "notices": Vec::from_iter(notices.iter().map(|it| printable(&it.replace(&path, &name)))),
        "callCount": trace.call_count(),
        "thumbnails": observed.thumbnails,
        "problems": outline.problems,
        "calls": Vec::from_iter(listing.rows.values()),
        "objects": listing.objects,
        "sources": listing.sources,
    });
    let (mut file, staged) = Staged::create(&options.output, &options.file)?;
    file.write_all(page(&data).as_bytes()).with_context(|| unwritable(&options.output))?;
    staged.commit()?;
    announce(format_args!(
        "wrote {} with {} of {}, {} and {}",
        options.output.display(),
        listing.rows.len(),
        counted(trace.call_count(), "call"),
        counted(observed.thumbnails.len() as u64, "thumbnail"),
        counted(outline.problem_count, "problem"),
    ));
    Ok(())
}

/// A sentence for each kind of thing that the page leaves out.
fn omissions(trace: &Trace, outline: &Outline, listing: &Listing) -> Vec<String> {
    let calls = trace.call_count().saturating_sub(listing.rows.len() as u64);
    let problems = outline.problem_count - outline.problems.len() as u64;
    let sentences = [
        (calls, "call", "; the list marks each gap. `report --frames A-B` shows other frames"),
        (problems, "later problem", "; `dump` lists every recorded error"),
        (listing.omitted_sources, "shader source", "; `dump --full` shows each one"),
    ];
    let sentences = sentences.into_iter().filter(|(count, ..)| *count > 0);
    sentences
        .map(|(count, noun, hint)| format!("Left out: {}{hint}.", counted(count, noun)))
        .collect()
}

fn page(data: &serde_json::Value) -> String {
    // With no `<`, no text from the trace can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = concat!(include_str!("text.js"), include_str!("list.js"), include_str!("page.js")),
        data = data,
    )
}
