//! `verify`: checking a whole trace without replaying it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::announce;
use crate::progress::{bar, tick, with_caveats};
use crate::show::counted;
use crate::{Ending, Trace};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
}

/// Says whether the file is as its recorder left it.
pub(crate) fn run(options: &Options) -> Result<bool> {
    let trace = with_caveats(Trace::open_as_recorded(&options.file)?);
    let path = options.file.display();
    let progress = bar("checking", trace.size());
    trace
        .verify(|end| progress.set_position(end))
        .with_context(|| format!("cannot read {path}"))?;
    drop(progress);
    let progress = bar("decoding", trace.call_count());
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call()? {
        tick(&progress, call.index);
        call.values()?;
    }
    drop(progress);
    announce(format_args!("{path}: {} can be read", counted(trace.call_count(), "call")));
    Ok(*trace.ending() != Ending::Truncated)
}
