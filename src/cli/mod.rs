//! The `apic` command line. Each command is a file with an `Args` that has a `run`.

mod breaking;
mod check;
mod compile;
mod completions;
mod doc;
mod dump;
mod explain;
mod fmt;
#[cfg(feature = "import")]
mod import;
mod lint;
mod locate;
#[cfg(feature = "lsp")]
mod lsp;
mod replace;
mod session;
mod template;
mod uses;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use session::Session;

use crate::diagnostic::printable;

macro_rules! commands {
    ($($(#[$only:meta])? $variant:ident $module:ident,)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($(#[$only])? $variant($module::Args),)*
        }

        impl Command {
            fn run(self, session: &Session) -> Result<(), Failure> {
                match self {
                    $($(#[$only])? Self::$variant(args) => args.run(session),)*
                }
            }
        }
    };
}

commands! {
    Breaking breaking,
    Check check,
    Compile compile,
    Completions completions,
    Doc doc,
    Dump dump,
    Explain explain,
    Fmt fmt,
    #[cfg(feature = "import")]
    Import import,
    Lint lint,
    Locate locate,
    #[cfg(feature = "lsp")]
    Lsp lsp,
    Template template,
    Uses uses,
}

/// Compiles a typed API description into code that records, replays and models calls to that API.
#[derive(Parser)]
#[command(name = "apic", version, propagate_version = true)]
#[command(after_help = "Example:\n  apic compile apis/wgpu/wgpu.api --target wgpu -o out")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    session: Session,
}

/// Why a command did not succeed. `?` turns any error into one.
enum Failure {
    /// The input has errors, which have been shown. Exits with 1.
    Reported,
    /// Exits with 1.
    Error(Box<dyn std::error::Error>),
    /// The command was used wrongly. Exits with 2.
    Usage(String),
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(Box::new(error))
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    crate::with_stack(run)
}

fn run() -> ExitCode {
    let Cli { command, session } = Cli::parse();
    let fail = |message: &str, status| {
        complain(message);
        ExitCode::from(status)
    };
    match command.run(&session) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Reported) => ExitCode::FAILURE,
        Err(Failure::Error(error)) if error.downcast_ref().is_some_and(is_closed_pipe) => {
            ExitCode::SUCCESS
        }
        Err(Failure::Error(error)) => fail(&error.to_string(), 1),
        Err(Failure::Usage(message)) => fail(&message, 2),
    }
}

fn complain(message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With nowhere to write, the status still tells.
    _ = io::Write::write_all(
        &mut io::stderr(),
        format!("error: {}\n", lines.join("\n")).as_bytes(),
    );
}

fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
