//! `replay`: making the recorded calls again.

use std::path::PathBuf;

use anyhow::Result;

use super::announce;
use crate::progress::with_caveats;
use crate::replay::{self, Settings};
use crate::{Api, Trace};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

/// Says whether the replay agreed with the recording.
pub(crate) fn run<A: Api>(options: Options, api: &A::ReplayOptions) -> Result<bool> {
    let trace = with_caveats(Trace::open(&options.file, A::SCHEMA)?);
    let report = replay::run(&trace, options.settings, || A::replayer(api, &trace))?;
    announce(&report);
    Ok(report.is_faithful())
}
