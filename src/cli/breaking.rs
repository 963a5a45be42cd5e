use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::session::Format;
use super::{Failure, Session};
use crate::diagnostic::printable;
use crate::generate::{self, Error, Target};
use crate::interface::{breaks, wire};

/// List the changes to a description that would stop an old trace from opening
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic breaking released/lamp.api lamp.api")]
pub struct Args {
    /// The root file of the description that recorded the traces
    old: PathBuf,
    /// The root file of the changed description
    new: PathBuf,
    /// The target that records [default: c, unless OLD has types that C lacks]
    #[arg(long, value_enum)]
    target: Option<Target>,
    /// How to list the changes
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let target = self.target.unwrap_or_else(|| {
            let options = session.options_for(Target::C);
            let checked = crate::load(&self.old, &options);
            match checked.map(|it| generate::schema(it.api, Target::C)) {
                Ok(Err(_)) => Target::Wgpu,
                _ => Target::C,
            }
        });
        let (old, new) = (schema(session, &self.old, target)?, schema(session, &self.new, target)?);
        let found = breaks(&old, &new);
        for it in &found {
            let line = match self.format {
                Format::Text => printable(&format!("{}: {}", it.place, it.change)),
                Format::Json => serde_json::to_string(it)?,
            };
            // If nobody reads these, the status still tells.
            _ = writeln!(io::stdout(), "{line}");
        }
        if found.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }
}

fn schema(session: &Session, file: &Path, target: Target) -> Result<wire::Schema, Failure> {
    match generate::schema(session.load_with(file, &session.options_for(target))?.clone(), target) {
        Err(Error::Description(problem)) => {
            session.report(&problem.sources, &[problem.diagnostic], Format::Text)?;
            Err(Failure::Reported)
        }
        schema => Ok(schema?),
    }
}
