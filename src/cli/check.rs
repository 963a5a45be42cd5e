use std::path::{Path, PathBuf};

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
    /// Also compare every signature, layout and value with this C header's
    #[cfg(feature = "import")]
    #[arg(long, value_name = "HEADER")]
    header: Vec<PathBuf>,
    /// Arguments for clang, such as -I and -D
    #[cfg(feature = "import")]
    #[arg(value_name = "CLANG_ARGS", last = true, requires = "header")]
    clang_args: Vec<String>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let roots = self.paths.iter().map(|path| session.roots(std::slice::from_ref(path)));
        let files = roots.collect::<Result<Vec<_>, _>>()?.concat();
        let mut outcome = Ok(());
        for (position, file) in files.iter().enumerate() {
            let analysis = self.analyze(session, file)?;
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

    fn analyze(
        &self,
        session: &Session,
        file: &Path,
    ) -> Result<&'static mut crate::Analysis, Failure> {
        #[cfg(feature = "import")]
        if !self.header.is_empty() {
            let options = session.options_for(crate::generate::Target::C);
            let analysis = super::session::analyze_with(file, &options);
            if !analysis.has_errors() {
                let source =
                    crate::import::Source { files: &self.header, clang_args: &self.clang_args };
                analysis.diagnostics.extend(crate::import::differences(&analysis.api, &source)?);
                crate::diagnostic::sort(&mut analysis.diagnostics);
            }
            return Ok(analysis);
        }
        Ok(session.analyze(file))
    }
}
