//! The frame debugger's commands. Each asks a few [queries](query), and prints the answers.

mod ask;
mod history;
mod inspect;
mod outline;
mod page;
mod pixel;
mod profile;
// The compiler puts it here, so rustfmt cannot find it.
#[rustfmt::skip]
pub mod query;
mod source;
mod tree;

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use apic_tools::anyhow::Result;
use apic_tools::console::{Supervision, check_frame, parse_range, printable, say};
use apic_tools::page::Engine;
use apic_tools::replay::Observer;
use apic_tools::texels::Texels;
use apic_tools::{OwnCommands, Replaying, Trace, clap};
pub use history::{encoded_uses, needs_every_call};
pub use page::PAGE;
use query::{At, Query};
use serde_json::Value as Json;
pub use source::with_source;

use crate::glue::{ReplayOptions, Wgpu};

#[derive(clap::Subcommand)]
pub enum Commands {
    /// List a frame's passes, draws and dispatches in the order in which they ran
    Outline(outline::Options),
    /// Show a draw's or a dispatch's pipeline, bindings and vertices
    Inspect(inspect::Options),
    /// Show each clear, copy and draw that reached a pixel
    Pixel(pixel::Options),
    /// Time each pass on the GPU, beside each frame's recorded time
    Profile(profile::Options),
    /// Answer the frame debugger's queries, one a line
    #[command(hide = true)]
    Ask(ask::Options),
}

impl OwnCommands for Commands {
    const EXAMPLES: &[&str] = &[
        "outline app.trace --frames 900",
        "inspect app.trace --at 5120",
        "pixel app.trace hdr 320,200 --at 5300",
        "profile app.trace --frames 900-905 -o times.json",
    ];

    fn run(self) -> Result<bool> {
        match self {
            Self::Outline(options) => options.run(),
            Self::Inspect(options) => options.run(),
            Self::Pixel(options) => options.run(),
            Self::Profile(options) => options.run(),
            Self::Ask(options) => options.run(),
        }
    }
}

/// The trace, and how to replay it.
#[derive(clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
struct Input {
    /// The trace
    file: PathBuf,
    #[command(flatten)]
    replaying: Replaying<ReplayOptions>,
    #[command(flatten)]
    supervision: Supervision,
}

impl Input {
    /// Runs `work` in a child process. For `nearby`, see [`Debugger::new`].
    fn debug(
        &self,
        nearby: u64,
        work: impl FnOnce(&Trace, &mut Debugger<'_>) -> Result<()>,
    ) -> Result<bool> {
        self.supervision.run::<Wgpu>(&self.file, |trace, observer| {
            work(trace, &mut Debugger::new(trace, &self.replaying, observer, nearby))
        })
    }
}

#[derive(clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
struct Frames {
    /// Only these frames, counted from 0
    #[arg(long, alias = "frame", value_name = "A[-B]", value_parser = parse_range)]
    frames: Option<RangeInclusive<u64>>,
}

impl Frames {
    /// The chosen frames that the trace has. Fails if it ends before the first.
    fn within(&self, trace: &Trace) -> Result<RangeInclusive<u64>> {
        let (first, last) = self.frames.clone().unwrap_or(0..=u64::MAX).into_inner();
        check_frame(trace, first)?;
        Ok(first..=last.min(trace.frame_count()))
    }
}

/// Starts the engine of one major version.
pub type Start = for<'t> fn(&'t Trace, &Replaying<ReplayOptions>, Observer<'t>, u64) -> Engine<'t>;

/// The [`Start`] of a replay crate.
macro_rules! start {
    ($replay:ident) => {
        |trace, options, observer, nearby| {
            let model = <$crate::glue::Wgpu as apic_tools::Api>::model;
            let options = $crate::glue::options!($replay, options);
            let mut session = $replay::Session::new(trace, model, options, observer, nearby);
            Box::new(move |query| session.ask(query))
        }
    };
}
pub(crate) use start;

/// A replay that answers queries, in this process.
pub struct Debugger<'t>(Engine<'t>);

impl<'t> Debugger<'t> {
    /// The `nearby` frames before the latest one asked about need no new replay.
    pub fn new(
        trace: &'t Trace,
        options: &Replaying<ReplayOptions>,
        observer: Observer<'t>,
        nearby: u64,
    ) -> Self {
        Self(crate::DEBUGGERS[options.chosen(trace)](trace, options, observer, nearby))
    }

    /// An answer, with its texels if it has any.
    pub fn answer(&mut self, query: &Query) -> Result<(Json, Option<Texels>)> {
        self.0(serde_json::to_value(query)?)
    }

    fn ask(&mut self, query: Query) -> Result<Json> {
        Ok(self.answer(&query)?.0)
    }

    fn list(&mut self, query: Query) -> Result<Vec<Json>> {
        Ok(serde_json::from_value(self.ask(query)?)?)
    }

    fn locate(&mut self, call: u64) -> Result<At> {
        Ok(serde_json::from_value(self.ask(Query::Locate { call })?)?)
    }

    fn warn_of_mismatches(&mut self) -> Result<()> {
        if self.ask(Query::Verdict { to_end: false })?["mismatched"] != 0 {
            say("warning: the replay has differed from the recorded run, so these values may too");
        }
        Ok(())
    }
}

/// Prints lines that may hold text from a trace.
fn print(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", printable(text.as_ref().trim_end()))?)
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// What to call an entry's call. A pass ends by being dropped, which tells a reader nothing.
fn method(entry: &Json) -> &str {
    match text(&entry["command"]).rsplit('.').next().unwrap_or_default() {
        "drop" => "end of pass",
        method => method,
    }
}

fn number(json: &Json) -> u64 {
    json.as_u64().unwrap_or_default()
}

/// A label in quotes, or nothing.
fn label(json: &Json) -> String {
    json.as_str().map(apic_tools::console::quoted).unwrap_or_default()
}
