use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use super::session::Format;
use super::{Failure, Session};
use crate::lint::{self, Level, Levels, Lint};
use crate::source::Disk;
use crate::{Options, analyze_files};

/// Report likely mistakes in descriptions; `apic explain LINT` describes each
#[derive(clap::Args)]
#[command(visible_alias = "validate")]
#[command(after_help = "Example:\n  apic lint apis --deny all --allow unused-field")]
pub struct Args {
    /// The root file of each description, or folders to search for root files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Do not report these. `all` is every lint that is on, and a name overrides it
    #[arg(short = 'A', long, value_name = "LINT", value_delimiter = ',', value_parser = names())]
    allow: Vec<String>,
    /// Report these as warnings
    #[arg(short = 'W', long, value_name = "LINT", value_delimiter = ',', value_parser = names())]
    #[arg(hide_possible_values = true)]
    warn: Vec<String>,
    /// Report these as errors, and fail if there are any
    #[arg(short = 'D', long, value_name = "LINT", value_delimiter = ',', value_parser = names())]
    #[arg(hide_possible_values = true)]
    deny: Vec<String>,
    /// How to show the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(Lint::ALL.iter().map(|lint| lint.name()).chain(["all"]))
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let options = Options { mentions: true, ..session.options() };
        let analyze = |root: &PathBuf| analyze_files(&Disk, root, &options);
        // Never freed: the process is about to end.
        let analyses = session.roots(&self.paths)?.iter().map(analyze).collect::<Vec<_>>().leak();
        let reports = lint::check_all(&Disk, &Vec::from_iter(&*analyses), &self.levels());
        let mut outcome = Ok(());
        for (analysis, diagnostics) in analyses.iter().zip(reports) {
            outcome = outcome.and(session.report(&analysis.api.sources, &diagnostics, self.format));
        }
        outcome
    }

    fn levels(&self) -> Levels {
        let mut levels = Levels::default();
        let given =
            [(&self.allow, Level::Allow), (&self.warn, Level::Warn), (&self.deny, Level::Deny)];
        for (names, level) in given {
            names.iter().for_each(|name| levels.set_named(name, level));
        }
        levels
    }
}
