//! What an API's [own commands](crate::OwnCommands) need to behave like the others.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

pub use crate::commands::Format;
pub use crate::commands::filter::{check_frame, parse_range};
use crate::output::is_closed_pipe;
pub use crate::progress::say;
use crate::progress::{bar_beside_output, tick, with_caveats};
use crate::replay::Observer;
pub use crate::show::json::line;
pub use crate::show::text::object_name;
pub use crate::show::{counted, printable, quoted};
use crate::supervise::{Child, Place, parse_seconds};
use crate::{Api, Call, Trace};

/// The options of a command that makes calls in a child process.
#[derive(clap::Args, Debug)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Supervision {
    /// Give up on a call that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
    pub(crate) timeout: Duration,
    /// Make the calls in this process, for a debugger. A crash then names no call
    #[arg(long, conflicts_with = "timeout")]
    pub(crate) in_process: bool,
}

impl Supervision {
    /// Opens the trace and runs `work` in a child, so that a crash names the call that the observer
    /// saw last.
    pub fn run<A: Api>(
        &self,
        path: &Path,
        work: impl FnOnce(&Trace, Observer<'_>) -> Result<()>,
    ) -> Result<bool> {
        let place = Place::own()?;
        if place.is_none() && !self.in_process {
            let mut child = Child::new().context("cannot start the replay; try --in-process")?;
            let status = child.watch(self.timeout, A::SCHEMA)?;
            return status.map(|status| status == 0).map_err(|failure| anyhow!(failure));
        }
        // The parent's status is the child's, which is 1 after an error unless a pipe was closed.
        let result = A::open(path).map(with_caveats).and_then(|trace| {
            let progress = bar_beside_output("replaying", trace.call_count());
            work(&trace, &|call: &Call| {
                place.iter().for_each(|place| place.set_call(call));
                tick(&progress, call.index);
                true
            })
        });
        let has_failed = result.as_ref().is_err_and(|error| !is_closed_pipe(error));
        place.inspect(|place| place.set_status(has_failed.into()));
        result.map(|()| true)
    }
}
