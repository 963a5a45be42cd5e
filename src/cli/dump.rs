use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::{Failure, Session};

/// Print a description's checked model as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic dump apis/wgpu/wgpu.api | jq '.commands[].name'")]
pub struct Args {
    /// The description's root file
    file: PathBuf,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let api = session.load(&self.file)?;
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        crate::dump::write_json(api, &mut out)?;
        Ok(out.flush()?)
    }
}
