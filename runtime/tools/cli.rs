//! The `<api>-trace` command line.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{diff, dump, export, record, replay, state, stats, trim, verify};
use crate::output::is_closed_pipe;
use crate::page::{report, view};
use crate::progress::say;
use crate::{Api, OwnCommands, Replaying, reduce};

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
        if is_closed_pipe(&error) {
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
