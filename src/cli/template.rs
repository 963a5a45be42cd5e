use std::path::PathBuf;

use super::session::write;
use super::{Failure, Session};
use crate::generate::{Options, render_template};

/// Render a Tera template of your own for a description
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic template apis/webgpu/webgpu.api \
                  examples/c-header/header.tera -o out --set prefix=WGPU")]
pub struct Args {
    /// The description's root file
    file: PathBuf,
    /// The template. Its text goes to a file of the same name without `.tera`
    template: PathBuf,
    /// The folder to write to. Files that apic did not write there are left alone
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Also load every .tera file under DIR, such as those that define components
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let parameters = session.settings.iter().cloned().collect();
        let options = Options { parameters, templates: self.templates, ..Options::default() };
        write(&render_template(session.load(&self.file)?, &self.template, &options)?, &self.output)
    }
}
