//! The trace tools for a C library, from the tables that `--target c` generates.

mod answers;
mod blocking;
mod compare;
mod events;
mod export;
mod glue;
mod guarded;
mod images;
mod lasting;
mod model;
mod options;
mod own;
mod preload;
mod process;
mod reader;
mod replayer;
mod setup;
mod threads;

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use apic_record::c::{Bodies, Interface, Library};
use apic_record::{PORTABLE_VARIABLE, state};
pub use glue::{Choices, Glue, Rebuilt};
use options::{RecordOptions, ReplayOptions};
pub use preload::scratch_folder;

use crate::export::Project;
use crate::{Api, Model, Replayer, Replaying, Trace, Varying};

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

impl<D: Described> Tool<D> {
    /// Whether it makes any difference who recorded a trace.
    fn asks_who_recorded() -> bool {
        !D::interface().is_harmless || D::interface().libraries.is_empty()
    }
}

impl<D: Described> Api for Tool<D> {
    const NAME: &'static str = D::NAME;
    const VERSION: &'static str = D::VERSION;
    const SCHEMA: &'static str = D::SCHEMA;
    const SAVED_TYPES: &'static [&'static str] = <D::Glue as Glue>::SAVED_TYPES;
    const CAPTURE_HINT: &'static str = "Check that it calls a described function. A program that \
        is linked statically, or that runs set-user-id, cannot be recorded";

    type Commands = crate::NoCommands;
    type RecordOptions = RecordOptions<D::Glue>;
    type ReplayOptions = ReplayOptions<D::Glue>;

    fn prepare(options: &Self::RecordOptions, program: &mut Command) -> Result<()> {
        program.envs(options.is_portable()?.then_some((PORTABLE_VARIABLE, "1")));
        preload::preload::<D::Glue>(D::INTERPOSER, options.library.as_deref(), program)
    }

    fn is_harmless() -> bool {
        D::interface().is_harmless
    }

    fn note_own(trace: &Path) {
        if Self::asks_who_recorded() {
            own::note(trace);
        }
    }

    fn is_own(trace: &Path) -> bool {
        Self::asks_who_recorded() && own::is_own(trace)
    }

    fn export(
        options: &Replaying<Self::ReplayOptions>,
        trace: &Trace,
        project: &mut Project,
    ) -> Result<()> {
        let (mut chosen, is_own) = (Vec::<PathBuf>::new(), Self::is_own(trace.path()));
        if !options.library.is_empty() {
            setup::load::<D::Glue>(D::library(), &options.library, trace, is_own)?;
            chosen = options.library.iter().map(|it| setup::chosen(it)).collect::<Result<_>>()?;
            // A bare name is one that the linker searched for.
            if chosen[0].is_relative() {
                chosen[0] = D::library().path().unwrap_or_default();
            }
        }
        let macros = <D::Glue as Glue>::export_macros(trace)? + &options.export_macros(trace)?;
        let glue = D::EXPORT_GLUE.map(|glue| macros + glue);
        let varying = Varying::new(trace, Self::model);
        let setup = export::Setup {
            glue: glue.as_deref(),
            loaded_suffixes: <D::Glue as Glue>::LOADED_SUFFIXES,
            is_trusted: options.trust,
        };
        export::write(D::interface(), trace, setup, varying, project)?;
        let places = (<D::Glue as Glue>::MAKE_PLACES, &*chosen);
        export::write_makefile(&setup::names(D::interface(), trace, is_own), places, project)
    }

    fn model() -> Result<Box<dyn Model>> {
        Ok(Box::new(model::TraceModel::new(D::interface(), D::state()?)))
    }

    fn replayer(
        options: &Replaying<Self::ReplayOptions>,
        trace: &Trace,
    ) -> Result<Box<dyn Replayer>> {
        let (library, is_own) = (D::library(), Self::is_own(trace.path()));
        ensure!(
            Self::is_harmless() || is_own || options.trust,
            "you did not record this trace on this machine, and its calls can do whatever the \
             library can, such as delete files; read them with `dump`, and pass --trust to make \
             them"
        );
        setup::load::<D::Glue>(library, &options.library, trace, is_own)?;
        let backend = options.backend()?;
        let choices = Choices { backend: backend.as_deref(), best_effort: options.best_effort };
        let glue = <D::Glue as Glue>::start(trace, choices)?;
        Ok(Box::new(replayer::CReplayer::new(library, trace, glue, options.trust)?))
    }
}
