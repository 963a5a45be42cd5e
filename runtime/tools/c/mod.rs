//! The trace tools for a C library, from the tables that `--target c` generates.

mod compare;
mod events;
mod export;
mod glue;
mod guarded;
mod model;
mod preload;
mod reader;
mod replayer;
mod setup;

use std::marker::PhantomData;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use apic_record::c::{Bodies, Interface, Library};
use apic_record::state;
pub use glue::{Glue, Rebuilt};

use crate::export::Project;
use crate::{Api, Model, Replayer, Trace};

/// What differs between the tools of two C libraries. Generated code implements it.
pub trait Described {
    /// The name of the binary, `<api>-trace`.
    const NAME: &'static str;
    const VERSION: &'static str;
    const SCHEMA: &'static str;
    /// The interposer, as a shared library's file.
    const INTERPOSER: &'static [u8];

    /// The C code that an exported program needs in place of [`Self::Glue`].
    const EXPORT_GLUE: Option<&'static str>;

    type Glue: Glue;

    /// The real library, before anything is loaded.
    fn library() -> &'static Library;

    /// The state model, as it is before any call.
    fn state() -> state::Result<Box<dyn Bodies>>;

    fn interface() -> &'static Interface {
        Self::library().interface()
    }
}

/// The [`Api`] of a C library.
pub struct Tool<D>(PhantomData<D>);

#[derive(clap::Args, Clone, Debug)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct RecordOptions {
    /// Forward the calls to this library, not to the one that the program loads
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Debug)]
#[group(skip)]
#[command(about = None, long_about = None)]
pub struct ReplayOptions {
    /// The library to call. By default it is looked for where it is usually installed
    #[arg(long, value_name = "PATH")]
    library: Option<PathBuf>,
    /// Also make the calls that switch off the library's own safety checks
    #[arg(long)]
    trust: bool,
}

impl<D: Described> Api for Tool<D> {
    const NAME: &'static str = D::NAME;
    const VERSION: &'static str = D::VERSION;
    const SCHEMA: &'static str = D::SCHEMA;
    const SAVED_TYPES: &'static [&'static str] = <D::Glue as Glue>::SAVED_TYPES;

    type RecordOptions = RecordOptions;
    type ReplayOptions = ReplayOptions;

    fn prepare(options: &RecordOptions, program: &mut Command) -> Result<()> {
        preload::preload(D::INTERPOSER, options.library.as_deref(), program)
    }

    fn export(options: &ReplayOptions, trace: &Trace, project: &mut Project) -> Result<()> {
        let mut chosen = None;
        if let Some(path) = &options.library {
            setup::load::<D::Glue>(D::library(), Some(path), trace)?;
            chosen = D::library().path();
        }
        export::write(D::interface(), trace, D::EXPORT_GLUE, project)?;
        let places = (<D::Glue as Glue>::MAKE_PLACES, chosen.as_deref());
        export::write_makefile(D::interface(), trace, places, project)
    }

    fn model() -> Result<Box<dyn Model>> {
        Ok(Box::new(model::TraceModel::new(D::interface(), D::state()?)))
    }

    fn replayer(options: &ReplayOptions, trace: &Trace) -> Result<Box<dyn Replayer>> {
        let library = D::library();
        setup::load::<D::Glue>(library, options.library.as_deref(), trace)?;
        Ok(Box::new(replayer::CReplayer::<D::Glue>::new(library, trace.schema(), options.trust)?))
    }
}
