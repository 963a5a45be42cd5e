use std::path::PathBuf;

use super::session::{Format, write};
use super::{Failure, Session};
use crate::Options;
use crate::source::Disk;

/// Write an API's reference as static HTML pages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic doc apis/wgpu/wgpu.api -o reference   # then open \
                  reference/index.html")]
pub struct Args {
    /// The description's root file
    file: PathBuf,
    /// The folder of the pages. Files that apic did not write there are left alone
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let options = Options { mentions: true, ..session.options() };
        let analysis = crate::analyze_files(&Disk, &self.file, &options);
        session.report(&analysis.api.sources, &analysis.diagnostics, Format::Text)?;
        write(&crate::doc::generate(&analysis.api, &analysis.mentions)?, &self.output)
    }
}
