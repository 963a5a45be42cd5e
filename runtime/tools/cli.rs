//! The `<api>-trace` command line.

use std::io;
use std::path::Path;
use std::process::{self, ExitCode};

use anyhow::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{diff, dump, export, record, replay, state, stats, trim, verify};
use crate::export::Project;
use crate::page::{self, report, view};
use crate::progress::say;
use crate::{Call, EncodedUse, Model, Replayer, Trace, Value, reduce};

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

    /// Opens a trace to read its calls as this tool's description lays them out.
    fn open(path: &Path) -> Result<Trace> {
        Self::translate(Trace::open_as_recorded(path)?)?.in_schema(Self::SCHEMA)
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

#[derive(Parser)]
#[command(about = "Records, replays and inspects the calls that a program makes")]
enum Command<Record: Args, Replay: Args, Own: Subcommand> {
    /// Run a program with capture on, and exit with its status
    Record {
        #[command(flatten)]
        api: Record,
        #[command(flatten)]
        options: record::Options,
    },
    /// Make the recorded calls again, and compare every readback
    Replay {
        #[command(flatten)]
        api: Replay,
        #[command(flatten)]
        options: replay::Options,
    },
    /// List the calls, one a line
    Dump(dump::Options),
    /// Count calls, frames, uploads, objects and redundant state changes
    Stats(stats::Options),
    /// Show the model's state at a call, or an object's history
    State(state::Options),
    /// Keep some frames or one call, and what they depend on
    Trim {
        #[command(flatten)]
        options: trim::Options,
        #[command(flatten)]
        api: Replay,
    },
    /// Shrink a trace for as long as it shows the same error, mismatch or crash
    Reduce {
        #[command(flatten)]
        api: Replay,
        #[command(flatten)]
        options: reduce::Options,
    },
    /// Show where two traces part, ignoring ids and polling
    Diff(diff::Options),
    /// Write a program that makes the same calls and checks the same results, and stands alone
    Export {
        #[command(flatten)]
        options: export::Options,
        #[command(flatten)]
        api: Replay,
    },
    /// Look through a trace in a browser
    View {
        #[command(flatten)]
        options: view::Options,
        #[command(flatten)]
        api: Replay,
    },
    /// Write one offline page with the frames, calls, objects, shaders and errors
    Report {
        #[command(flatten)]
        options: report::Options,
        #[command(flatten)]
        api: Replay,
    },
    /// Check a trace's checksums, and that every call in it can be read
    Verify(verify::Options),
    #[command(flatten)]
    Own(Own),
    /// Print a script that completes this tool's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

/// Each starts with the command whose help shows it.
const EXAMPLES: &[&str] = &[
    "record -o app.trace -- ./app --level 3",
    "replay app.trace",
    "replay app.trace --png frames --tolerance 2",
    "replay app.trace --at 5120 --save shadow_map -o shadow.png",
    "replay app.trace --shader sky=sky.wgsl --png frames",
    "dump app.trace --frames 900",
    "dump app.trace --object vertices --format json",
    "stats app.trace",
    "state app.trace --at 5120",
    "state app.trace --object vertices",
    "trim app.trace --frames 900 -o small.trace",
    "trim app.trace --call 5120 --no-replay -o draw.trace",
    "reduce app.trace -o tiny.trace",
    "reduce app.trace -o tiny.trace -- ./still-wrong.sh {}",
    "diff good.trace bad.trace",
    "export tiny.trace -o repro",
    "view app.trace",
    "report app.trace -o app.html",
    "report app.trace --frames 900-905 -o app.html",
    "verify app.trace",
    "completions bash",
];

const EXIT_STATUS: &str =
    "Exit status: 0 on success, 1 on an error or a difference, 2 on wrong usage.";

/// Runs the command line.
pub fn main<A: Api>() -> ExitCode {
    let mut definition = definition::<A>();
    let command = Command::from_arg_matches(&definition.get_matches_mut());
    run::<A>(command.unwrap_or_else(|error| error.exit())).unwrap_or_else(|error| {
        let cause = error.downcast_ref::<io::Error>();
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        say(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

fn definition<A: Api>() -> clap::Command {
    let examples = |command: &str| {
        let own = EXAMPLES
            .iter()
            .copied()
            .chain(A::Commands::examples())
            .filter(|it| it.starts_with(command));
        own.fold("Examples:".to_owned(), |text, example| format!("{text}\n  {} {example}", A::NAME))
    };
    Command::<A::RecordOptions, Replaying<A::ReplayOptions>, A::Commands>::command()
        .name(A::NAME)
        .version(A::VERSION)
        .propagate_version(true)
        .after_help(format!("{}\n\n{EXIT_STATUS}", examples("")))
        .mut_subcommands(|command| {
            let examples = examples(command.get_name());
            command.after_help(examples)
        })
}

fn run<A: Api>(
    command: Command<A::RecordOptions, Replaying<A::ReplayOptions>, A::Commands>,
) -> Result<ExitCode> {
    if !matches!(command, Command::Record { .. }) {
        crate::supervise::tidy_on_signals()?;
    }
    let is_success = match command {
        Command::Record { api, options } => return record::run::<A>(&options, &api),
        Command::Replay { api, options } => replay::run::<A>(&options, &api)?,
        Command::Dump(options) => dump::run::<A>(&options).map(|()| true)?,
        Command::Stats(options) => stats::run::<A>(&options).map(|()| true)?,
        Command::State(options) => state::run::<A>(&options).map(|()| true)?,
        Command::Trim { options, api } => trim::run::<A>(&options, &api)?,
        Command::Reduce { api, options } => reduce::run::<A>(&options, &api).map(|()| true)?,
        Command::Diff(options) => diff::run::<A>(&options)?,
        Command::Export { options, api } => export::run::<A>(&options, &api).map(|()| true)?,
        Command::View { options, api } => view::run::<A>(&options, &api).map(|()| true)?,
        Command::Report { options, api } => report::run::<A>(&options, &api).map(|()| true)?,
        Command::Verify(options) => verify::run(&options)?,
        Command::Own(command) => command.run()?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition::<A>(), A::NAME, &mut script);
            io::Write::write_all(&mut io::stdout(), &script).map(|()| true)?
        }
    };
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
