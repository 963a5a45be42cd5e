//! `export`: writing a trace as a program.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::announce;
use crate::export::Project;
use crate::progress::with_caveats;
use crate::show::counted;
use crate::{Api, Replaying};

/// A longer program would keep a compiler busy for many minutes.
const MAX_CALLS: u64 = 500_000;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// The program's folder, which must be new or empty
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub(crate) fn run<A: Api>(options: &Options, api: &Replaying<A::ReplayOptions>) -> Result<()> {
    let trace = with_caveats(A::open(&options.file)?);
    let calls = counted(trace.call_count(), "call");
    ensure!(
        trace.call_count() <= MAX_CALLS,
        "the trace has {calls}, and a program can have {MAX_CALLS}; trim or reduce it first"
    );
    let mut project = Project::create(&options.output)?;
    A::export(api, &trace, &mut project)?;
    let command = project.commit()?;
    announce(format_args!(
        "exported {calls} to {}; run `{command}` there",
        options.output.display()
    ));
    Ok(())
}
