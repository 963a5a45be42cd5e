use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Failure, Session};

/// Print a script with which a shell completes apic's commands and options
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(apic completions bash)")]
pub struct Args {
    /// The shell that is to run the script
    shell: Shell,
}

impl Args {
    pub fn run(self, _: &Session) -> Result<(), Failure> {
        // Given a closed pipe, the generator would panic.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "apic", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
