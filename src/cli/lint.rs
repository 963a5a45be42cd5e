use std::path::PathBuf;

use clap::builder::PossibleValuesParser;

use super::session::{Format, descriptions};
use super::{Failure, Session};
use crate::lint::{self, Level, Levels, Lint};
use crate::load::imports;
use crate::load::roots::Imports;
use crate::source::{Disk, Files};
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
        let analyses = self.roots(session)?.iter().map(analyze).collect::<Vec<_>>().leak();
        let reports = lint::check_all(&Disk, &Vec::from_iter(&*analyses), &self.levels());
        let mut outcome = Ok(());
        for (analysis, diagnostics) in analyses.iter().zip(reports) {
            outcome = outcome.and(session.report(&analysis.api.sources, &diagnostics, self.format));
        }
        outcome
    }

    /// The given files, and those in the given folders, without any that another of them imports.
    fn roots(&self, session: &Session) -> Result<Vec<PathBuf>, Failure> {
        let mut files = Vec::new();
        for path in &self.paths {
            files.extend(descriptions(path)?);
        }
        if files.len() > 1 {
            let identify = |path: &PathBuf| Disk.identify(path).unwrap_or_else(|_| path.clone());
            let identities: Vec<_> = files.iter().map(identify).collect();
            let graph = Imports::new(identities.clone(), |file| {
                imports::direct(&Disk, file, &session.search)
            });
            let mut roots = rustc_hash::FxHashSet::from_iter(
                graph.roots_of(identities.iter().map(PathBuf::as_path)),
            );
            let mut is_root = identities.iter().map(|identity| roots.remove(identity.as_path()));
            files.retain(|_| is_root.next() == Some(true));
        }
        Ok(files)
    }

    fn levels(&self) -> Levels {
        let mut levels = Levels::default();
        let given =
            [(&self.allow, Level::Allow), (&self.warn, Level::Warn), (&self.deny, Level::Deny)];
        for (names, level) in given {
            for name in names {
                match Lint::named(name) {
                    Some(lint) => levels.set(lint, level),
                    None => levels.set_others(level),
                }
            }
        }
        levels
    }
}
