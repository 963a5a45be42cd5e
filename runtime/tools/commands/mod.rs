//! The commands of the command line, one a file.

pub(crate) mod diff;
pub(crate) mod dump;
pub(crate) mod export;
pub(crate) mod filter;
pub(crate) mod history;
pub(crate) mod record;
pub(crate) mod replay;
mod save;
pub(crate) mod state;
pub(crate) mod stats;
pub(crate) mod trim;
pub(crate) mod verify;

use std::io::Write;

/// Who the output is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Prints a verdict. The exit status carries it too, so a closed pipe must not change that.
pub(crate) fn announce(verdict: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{}", crate::show::printable(&verdict.to_string()));
}
