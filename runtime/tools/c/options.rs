//! What the command line of a C library's tool has beyond every tool's.

use std::marker::PhantomData;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use apic_record::ADAPTER;
use clap::builder::{PossibleValuesParser, ValueParser};

use super::Glue;
use crate::Trace;

#[derive(clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct RecordOptions<G: Glue> {
    /// Forward the calls to this library, not to the one that the program loads
    #[arg(long, value_name = "PATH")]
    pub(super) library: Option<PathBuf>,
    /// Show the program only the limits and features that most devices have
    #[arg(long, hide = !G::HAS_ADAPTERS)]
    portable: bool,
    #[arg(skip)]
    glue: PhantomData<G>,
}

#[derive(clap::Args)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct ReplayOptions<G: Glue> {
    /// The library to call, or one of several. By default it is looked for where it is usually
    /// installed
    #[arg(long, value_name = "PATH")]
    pub(super) library: Vec<PathBuf>,
    /// Make the calls of a trace that someone else recorded, and those that switch off the
    /// library's own safety checks
    #[arg(long)]
    pub(super) trust: bool,
    /// The backend to replay on [default: the recorded one, if it is here]
    #[arg(long, hide = G::BACKENDS.is_empty(), value_parser = backends::<G>())]
    backend: Option<String>,
    #[arg(skip)]
    glue: PhantomData<G>,
}

/// Where there is none, [`ReplayOptions::backend`] says so.
fn backends<G: Glue>() -> ValueParser {
    match G::BACKENDS {
        [] => ValueParser::string(),
        names => PossibleValuesParser::new(names).into(),
    }
}

impl<G: Glue> RecordOptions<G> {
    pub(super) fn is_portable(&self) -> Result<bool> {
        ensure!(
            G::HAS_ADAPTERS || !self.portable,
            "this API has no adapters, and so no --portable"
        );
        Ok(self.portable)
    }
}

impl<G: Glue> ReplayOptions<G> {
    /// The backend that `--backend` names, or else the library's own variable.
    pub(super) fn backend(&self) -> Result<Option<String>> {
        ensure!(
            !G::BACKENDS.is_empty() || self.backend.is_none(),
            "this API has no backends to choose from"
        );
        let variable = || std::env::var(G::BACKEND_VARIABLE?).ok().filter(|name| !name.is_empty());
        Ok(self.backend.clone().or_else(variable))
    }

    /// The macros that tell an exported program's glue which adapter to look for.
    pub(super) fn export_macros(&self, trace: &Trace) -> Result<String> {
        self.backend()?;
        if !G::HAS_ADAPTERS {
            return Ok(String::new());
        }
        let names = trace.notes().filter(|note| note.0 == ADAPTER).map(|note| note.1);
        // They are a stranger's text, and only serve to be searched.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " (),.-".contains(c);
        let names = Vec::from_iter(names).join(", ").replace(|c| !is_plain(c), "_");
        let backend = self.backend.as_deref().unwrap_or_default();
        Ok(format!(
            "#define RECORDED_ADAPTERS \"{names}\"\n#define CHOSEN_BACKEND \"{backend}\"\n\n"
        ))
    }
}
