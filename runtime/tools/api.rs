//! What an API gives the tools: the trait that its generated code implements, and its options.

use std::path::Path;
use std::process;

use anyhow::Result;
use clap::{Args, Subcommand};

use crate::export::Project;
use crate::{Call, EncodedUse, Model, Replayer, Trace, Value, page};

/// What the tools need to know of one API. Generated code implements it.
pub trait Api {
    /// The name of the binary, `<api>-trace`.
    const NAME: &'static str;
    const VERSION: &'static str;
    /// The description's schema, as JSON.
    const SCHEMA: &'static str;
    /// The types of the objects that [`Replayer::save`] can read.
    const SAVED_TYPES: &'static [&'static str] = &[];
    /// The types of the objects that [`Replayer::snapshot`] can store.
    const STORED_TYPES: &'static [&'static str] = &[];
    /// What to check when `record` finds that a program made no call.
    const CAPTURE_HINT: &'static str = "Check that it is set up for capture, and that it passes on \
        APIC_TRACE to any program that it starts";
    /// What the API adds to the page of `view` and `report`.
    const PAGE: Option<page::Debugger<Self::ReplayOptions>> = None;

    /// The types of the objects whose source [`Self::with_source`] can replace.
    const SHADER_TYPES: &'static [&'static str] = &[];
    /// The commands that finish an encoder or submit what it made, if the library raises an encoded
    /// call's error only there.
    const LATE_ERRORS: &'static [&'static str] = &[];

    /// The API's own options of `record`.
    type RecordOptions: Args;
    /// The API's own options of `replay`, `trim`, `reduce`, `export` and `report`.
    type ReplayOptions: Args;
    /// The commands that only this API's tool has.
    type Commands: OwnCommands;

    /// Sets up a program to be recorded, beyond the environment variables that name the trace.
    fn prepare(_options: &Self::RecordOptions, _program: &mut process::Command) -> Result<()> {
        Ok(())
    }

    /// Gives a trace of another API as this one's calls if there is a mapping, or else unchanged.
    fn translate(trace: Trace) -> Result<Trace> {
        Ok(trace)
    }

    /// Opens a trace to show its calls, which needs no description of the API that it recorded.
    fn open_to_show(path: &Path) -> Result<Trace> {
        Self::translate(Trace::open_as_recorded(path)?)
    }

    /// Opens a trace to read its calls as this tool's description lays them out.
    fn open(path: &Path) -> Result<Trace> {
        Self::open_to_show(path)?.in_schema(Self::SCHEMA)
    }

    /// Makes the description's state model, as it is before any call.
    fn model() -> Result<Box<dyn Model>> {
        Ok(Box::new(()))
    }

    /// Whether making the calls changes nothing outside the process, so they can be made twice.
    fn is_harmless() -> bool {
        true
    }

    /// Notes that this user recorded the trace on this machine, or made it from such a trace.
    fn note_own(_trace: &Path) {}

    /// Whether [`Self::note_own`] has seen a trace with these very bytes.
    fn is_own(_trace: &Path) -> bool {
        false
    }

    /// Makes a replayer, or says what this machine lacks before any call is made.
    fn replayer(
        options: &Replaying<Self::ReplayOptions>,
        trace: &Trace,
    ) -> Result<Box<dyn Replayer>>;

    /// The values of a call that makes a shader, with this source in place of the recorded one.
    fn with_source<'a>(call: &Call<'a>, _source: &'a str) -> Result<Vec<Value<'a>>> {
        call.values()
    }

    /// The encoded calls through which submissions, at least up to call `last`, use these objects.
    fn encoded_uses(_trace: &Trace, _objects: &[u64], _last: u64) -> Result<Vec<EncodedUse>> {
        Ok(Vec::new())
    }

    /// Why the calls up to `last` may give other results if any earlier one is left out, where that
    /// is something that the description cannot say.
    fn needs_every_call(_trace: &Trace, _last: u64) -> Result<Option<String>> {
        Ok(None)
    }

    /// Writes a program that does what a replay with these options would.
    fn export(_: &Replaying<Self::ReplayOptions>, _: &Trace, _: &mut Project) -> Result<()> {
        Err(anyhow::anyhow!("{} cannot export programs", Self::NAME))
    }
}

/// The options of every command that makes the calls. It dereferences to the API's own.
#[derive(Args, Clone, Debug, Default)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct Replaying<O: Args> {
    #[command(flatten)]
    pub api: O,
    /// Go on without what the trace or this machine lacks, and judge what is there
    #[arg(long)]
    pub best_effort: bool,
}

impl<O: Args> std::ops::Deref for Replaying<O> {
    type Target = O;

    fn deref(&self) -> &O {
        &self.api
    }
}

/// For an API that adds no options to a command.
#[derive(Args, Clone, Copy, Debug, Default)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct NoOptions {}

/// Commands beside those of every tool.
pub trait OwnCommands: Subcommand {
    /// Each starts with the command whose help shows it.
    const EXAMPLES: &[&str];

    /// Those, and the examples of any commands that it holds.
    fn examples() -> Vec<&'static str> {
        Self::EXAMPLES.to_vec()
    }

    /// Gives whether it succeeded and found no difference.
    fn run(self) -> Result<bool>;
}

/// For an API that adds no command.
#[derive(Subcommand)]
pub enum NoCommands {}

impl OwnCommands for NoCommands {
    const EXAMPLES: &[&str] = &[];

    fn run(self) -> Result<bool> {
        match self {}
    }
}
