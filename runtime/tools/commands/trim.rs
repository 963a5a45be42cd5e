//! `trim`: keeping some calls and what they depend on.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::announce;
use super::filter::{absent, check_call, check_frame, parse_range};
use crate::depend::Graph;
use crate::progress::{bar, with_caveats};
use crate::show::counted;
use crate::{Api, Staged, Trace};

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
}

pub(crate) fn run<A: Api>(options: &Options) -> Result<()> {
    let trace = with_caveats(A::open(&options.file)?);
    Staged::create(&options.output, &options.file)?;
    let wanted = match &options.frames {
        Some(frames) => calls_of(&trace, frames)?,
        None => options.call.clone().unwrap_or(0..=u64::MAX),
    };
    check_call(&trace, *wanted.start())?;
    let (first, last) = (*wanted.start(), *wanted.end());
    let progress = bar("trimming", last.min(trace.call_count()));
    let graph = Graph::new(&trace, A::model, last, &progress)?;
    let selection = graph.slice(first as usize..=last as usize, graph.all());
    let kept = selection.indices().count();
    ensure!(kept > 0, "there is nothing to keep: the chosen calls only drop, close or wait");
    selection.write(&trace, &options.output)?;
    drop(progress);
    if A::is_own(&options.file) {
        A::note_own(&options.output);
    }
    let all = counted(trace.call_count(), "call");
    announce(format_args!("kept {kept} of {all} in {}", options.output.display()));
    Ok(())
}

fn calls_of(trace: &Trace, frames: &RangeInclusive<u64>) -> Result<RangeInclusive<u64>> {
    check_frame(trace, *frames.start())?;
    let first = trace.first_call_of(*frames.start())?;
    let end = trace.first_call_of(frames.end().saturating_add(1))?;
    ensure!(first < end, absent(trace, "frame", *frames.start(), trace.frame_count()));
    Ok(first..=end - 1)
}
