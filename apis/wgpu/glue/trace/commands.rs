//! The commands that only `wgpu-trace` has.

use std::path::PathBuf;

use apic_tools::anyhow::Result;
use apic_tools::{OwnCommands, clap};

use super::attach;
use crate::debugger;

#[derive(clap::Subcommand)]
pub enum Commands {
    /// Set a cargo project up for `record`, with no edit to its source
    Attach {
        /// The project's folder
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Undo `attach`
    Detach {
        /// The project's folder
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    #[command(flatten)]
    Debug(debugger::Commands),
}

impl OwnCommands for Commands {
    const EXAMPLES: &[&str] = &["attach", "attach ../game", "detach"];

    fn examples() -> Vec<&'static str> {
        [Self::EXAMPLES, debugger::Commands::EXAMPLES].concat()
    }

    fn run(self) -> Result<bool> {
        match self {
            Self::Attach { folder } => attach::attach(&folder)?,
            Self::Detach { folder } => attach::detach(&folder)?,
            Self::Debug(command) => return command.run(),
        }
        Ok(true)
    }
}
