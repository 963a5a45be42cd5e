use std::path::PathBuf;

use super::session::Format;
use super::{Failure, Session};

/// Report the errors in descriptions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic check apis/wgpu/wgpu.api --format json")]
pub struct Args {
    /// The root file of each description
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let mut outcome = Ok(());
        for (position, file) in self.files.iter().enumerate() {
            let analysis = session.analyze(file);
            outcome = outcome.and(session.report(
                &analysis.api.sources,
                &analysis.diagnostics,
                self.format,
            ));
            if position + 1 < self.files.len() {
                analysis.api = Default::default();
            }
        }
        outcome
    }
}
