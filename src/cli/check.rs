use std::path::PathBuf;

use super::session::Format;
use super::{Failure, Session};

/// Report the errors in descriptions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic check apis/wgpu/wgpu.api --format json")]
pub struct Args {
    /// The root file of each description, or folders to search for root files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let roots = self.paths.iter().map(|path| session.roots(std::slice::from_ref(path)));
        let files = roots.collect::<Result<Vec<_>, _>>()?.concat();
        let mut outcome = Ok(());
        for (position, file) in files.iter().enumerate() {
            let analysis = session.analyze(file);
            outcome = outcome.and(session.report(
                &analysis.api.sources,
                &analysis.diagnostics,
                self.format,
            ));
            if position + 1 < files.len() {
                analysis.api = Default::default();
            }
        }
        outcome
    }
}
