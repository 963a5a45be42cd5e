//! Driving an API's replayer over a trace, and judging what comes out.

mod distance;
mod image;
mod objects;
mod outputs;

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
pub use image::{ImageLayout, PixelFormat};
pub use objects::Objects;
pub use outputs::{Layout, Outputs};

use crate::schema::Role;
use crate::show::counted;
use crate::{Call, Trace};

/// Makes recorded calls on the real library. Generated code implements it.
pub trait Replayer {
    /// Makes one call, or takes in the outcome of an earlier one. An error ends the replay.
    fn call(&mut self, call: &Call, outputs: &mut Outputs) -> Result<()>;

    /// Runs after the last call, to wait for work that is under way.
    fn finish(&mut self, _outputs: &mut Outputs) -> Result<()> {
        Ok(())
    }
}

/// How a replay judges and keeps its results.
#[derive(clap::Args, Clone, Debug, Default)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Settings {
    /// Save each frame in this folder as a PNG
    #[arg(long, value_name = "DIR")]
    pub png: Option<PathBuf>,
    /// Accept results whose channels or bytes are this close, out of 255, to those that
    /// `record --keep-results` kept
    #[arg(long, value_name = "N", default_value_t)]
    pub tolerance: u8,
}

/// Something that happened during one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub index: u64,
    pub command: String,
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {} ({}): {}", self.index, self.command, self.message)
    }
}

/// How a replay went.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub calls: u64,
    /// Readbacks that were equal, or within the tolerance.
    pub matched: u64,
    /// How many of those needed the tolerance.
    pub tolerated: u64,
    /// Readbacks that hold varying bytes, and whose hash therefore says nothing.
    pub not_compared: u64,
    pub mismatched: u64,
    /// How many errors the library raised, and how many the trace holds.
    pub errors: u64,
    pub recorded_errors: u64,
    /// The first few of each.
    pub first_mismatches: Vec<Finding>,
    pub first_errors: Vec<Finding>,
    pub frames_saved: u64,
}

impl Report {
    /// Whether every readback matched, with no error in a trace that holds none.
    pub fn is_faithful(&self) -> bool {
        self.mismatched == 0 && (self.errors == 0 || self.recorded_errors > 0)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "replayed {}: ", counted(self.calls, "call"))?;
        let compared = counted(self.matched + self.mismatched, "readback");
        match self.first_mismatches.first() {
            Some(Finding { index, command, .. }) => write!(
                f,
                "mismatch in {} of {compared}, first at call {index} ({command})",
                self.mismatched
            )?,
            None if self.matched == 0 => write!(f, "no readbacks to compare")?,
            None => write!(f, "{compared} matched")?,
        }
        if self.tolerated > 0 {
            write!(f, ", {} within the tolerance", self.tolerated)?;
        }
        if self.not_compared > 0 {
            write!(f, "; {} with varying bytes not compared", self.not_compared)?;
        }
        if self.errors + self.recorded_errors > 0 {
            write!(
                f,
                "; {} raised, {} recorded",
                counted(self.errors, "error"),
                self.recorded_errors
            )?;
        }
        if self.frames_saved > 0 {
            write!(f, "; {} saved", counted(self.frames_saved, "image"))?;
        }
        Ok(())
    }
}

/// Replays a whole trace, telling stderr of mismatches and errors as they come.
///
/// A panic in the library becomes an error that names the call. The process's panic hook is
/// replaced meanwhile.
pub fn run(
    trace: &Trace,
    settings: Settings,
    start: impl FnOnce() -> Result<Box<dyn Replayer>>,
) -> Result<Report> {
    let mut outputs = Outputs::new(trace, settings)?;
    let mut replayer = None;
    let replayed = catch_panic(|| drive(trace, replayer.insert(start()?).as_mut(), &mut outputs));
    match replayed {
        Ok(Ok(())) => catch_panic(|| drop(replayer))
            .map_err(|message| anyhow!("the library panicked after the last call: {message}"))?,
        // The library may be in no state to release anything.
        Ok(Err(error)) => return Err(error).inspect_err(|_| std::mem::forget(replayer)),
        Err(message) => {
            std::mem::forget(replayer);
            return Err(anyhow!("the library panicked: {message}").context(outputs.place()));
        }
    }
    outputs.into_report()
}

fn drive(trace: &Trace, replayer: &mut dyn Replayer, outputs: &mut Outputs) -> Result<()> {
    let is_error: Vec<_> = trace.schema().commands.iter().map(|c| c.is(Role::Error)).collect();
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call()? {
        outputs.begin(&call, is_error[usize::from(call.command)]);
        replayer.call(&call, outputs).with_context(|| call.to_string())?;
    }
    replayer.finish(outputs).context("after the last call")
}

/// Runs `work`, giving the message of its first panic in place of the usual report.
fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let message = Arc::new(OnceLock::new());
    let (slot, thread) = (message.clone(), std::thread::current().id());
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        // A second panic aborts the process, so both must be told now.
        let is_ours = std::thread::current().id() == thread;
        if !is_ours || slot.set(info.payload_as_str().unwrap_or("no message").to_owned()).is_err() {
            slot.get().into_iter().for_each(crate::progress::say);
            crate::progress::say(info);
        }
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(usual);
    result.map_err(|_| message.get().cloned().unwrap_or_default())
}
