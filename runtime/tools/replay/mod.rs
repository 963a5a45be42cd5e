//! Driving an API's replayer over a trace, and judging what comes out.

mod distance;
mod image;
mod objects;
mod outputs;
mod route;

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
pub use image::{ImageLayout, PixelFormat};
pub use objects::Objects;
pub use outputs::{Layout, Outputs};
pub(crate) use route::Route;

use crate::reduce::Probe;
use crate::report::Observer;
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

    /// Says, before the first call, that this object must be made so that it can be saved.
    fn will_save(&mut self, _id: u64) {}

    /// Reads that object's contents, after [`Self::finish`]. Its drop has been left out.
    fn save(&mut self, _id: u64) -> Result<Saved> {
        Err(anyhow!("this API has no way to read it"))
    }
}

/// The contents of an object.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    pub bytes: Vec<u8>,
    /// Present if the object is an image.
    pub image: Option<ImageLayout>,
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
    /// How many of the matched and mismatched were values that a call gave back, not bytes.
    pub results: u64,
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
        let compared = match (self.matched + self.mismatched - self.results, self.results) {
            (readbacks, 0) => counted(readbacks, "readback"),
            (0, results) => counted(results, "result"),
            (readbacks, results) => {
                format!("{} and {}", counted(results, "result"), counted(readbacks, "readback"))
            }
        };
        match self.first_mismatches.first() {
            Some(Finding { index, command, .. }) => write!(
                f,
                "mismatch in {} of {compared}, first at call {index} ({command})",
                self.mismatched
            )?,
            None if self.matched == 0 && self.not_compared > 0 => write!(f, "nothing compared")?,
            None if self.matched == 0 => write!(f, "no readbacks to compare")?,
            None => write!(f, "{compared} matched")?,
        }
        if self.tolerated > 0 {
            write!(f, ", {} within the tolerance", self.tolerated)?;
        }
        if self.not_compared > 0 {
            let count = self.not_compared;
            write!(f, "; {count} with varying bytes not compared (that needs --keep-results)")?;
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
    Ok(Replay::new(trace, settings)?.run(start)?.0)
}

/// A replay that has not started.
pub(crate) struct Replay<'t> {
    trace: &'t Trace,
    outputs: Outputs,
    pub route: Route,
    pub saved_object: Option<u64>,
}

impl<'t> Replay<'t> {
    pub fn new(trace: &'t Trace, settings: Settings) -> Result<Self> {
        let outputs = Outputs::new(trace, settings)?;
        Ok(Self { trace, outputs, route: Route::plainly_to(u64::MAX), saved_object: None })
    }

    pub fn watch(&mut self, probe: Probe) {
        self.outputs.probe = Some(probe);
    }

    pub fn observe(&mut self, observer: Observer) {
        self.outputs.observer = Some(observer);
    }

    pub fn run(
        mut self,
        start: impl FnOnce() -> Result<Box<dyn Replayer>>,
    ) -> Result<(Report, Option<Saved>)> {
        let mut replayer = None;
        let replayed = catch_panic(|| self.drive(replayer.insert(start()?).as_mut()));
        let replayed = replayed.unwrap_or_else(|message| {
            Err(anyhow!("the library panicked: {message}").context(self.outputs.place()))
        });
        if replayed.is_err() {
            // The library may be in no state to release anything.
            std::mem::forget(replayer.take());
        }
        let saved = replayed?;
        catch_panic(|| drop(replayer))
            .map_err(|message| anyhow!("the library panicked after the last call: {message}"))?;
        Ok((self.outputs.into_report()?, saved))
    }

    fn drive(&mut self, replayer: &mut dyn Replayer) -> Result<Option<Saved>> {
        let Self { trace, outputs, route, saved_object } = self;
        let is_error: Vec<_> = trace.schema().commands.iter().map(|c| c.is(Role::Error)).collect();
        saved_object.inspect(|id| replayer.will_save(*id));
        let (mut calls, mut awaits_outcome) = (trace.calls(), false);
        while let Some(mut call) = calls.next_call()? {
            let is_error = is_error[usize::from(call.command)];
            if call.index == route.last {
                awaits_outcome = !call.is_outcome && call.definition().outcome.is_some();
                let args = route.last_args.as_deref().filter(|_| !call.is_outcome);
                call = call.with_args(args.unwrap_or(call.args));
            } else if call.index > route.last && !awaits_outcome && !is_error {
                break;
            }
            if (!route.skipped.is_empty() && route.skipped.contains(&call.index))
                || (*saved_object == Some(call.receiver) && call.definition().is(Role::Drop))
            {
                continue;
            }
            outputs.begin(&call, is_error);
            replayer.call(&call, outputs).with_context(|| call.to_string())?;
        }
        replayer.finish(outputs).context("after the last call")?;
        saved_object.map(|id| replayer.save(id).context("cannot save the object")).transpose()
    }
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
