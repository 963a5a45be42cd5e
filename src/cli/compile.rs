use std::path::PathBuf;

use super::session::{Format, write};
use super::{Failure, Session};
use crate::generate::{Error, Options, Target, generate};

/// Generate a cargo project from a description
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic compile apis/wgpu/wgpu.api --target model -o out")]
pub struct Args {
    /// The description's root file
    file: PathBuf,
    /// What to generate
    #[arg(long, value_enum, default_value_t)]
    target: Target,
    /// The project's folder. Files that apic did not write there are left alone
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Keep only these commands, and what they need
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    only: Vec<String>,
    /// Replace built-in templates with those of the same names in DIR
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let Self { file, target, output, only, templates } = self;
        let parameters = session.settings.iter().cloned().collect();
        let options = Options { target, parameters, only, templates };
        let loading = session.options_for(target);
        let project = match generate(session.load_with(&file, &loading)?, &options) {
            Err(Error::Description(problem)) => {
                return session.report(&problem.sources, &[problem.diagnostic], Format::Text);
            }
            Err(error @ (Error::Parameter(_) | Error::UnknownCommand(_))) => {
                return Err(Failure::Usage(error.to_string()));
            }
            project => project?,
        };
        write(&project, &output)
    }
}
