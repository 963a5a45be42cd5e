//! From a checked API to the whole project of one target.

use std::borrow::BorrowMut;
use std::path::PathBuf;

use tera::Context;

use super::runtime::Runtime;
use super::{Error, Host, Output, Parameters, c, description, model, wgpu};
use crate::analyze::slice::Observers;
use crate::interface::{Schema, wire};
use crate::lower::inline;
use crate::model::Api;
use crate::rust::names;

/// What to generate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Target {
    /// The types and the state model.
    #[default]
    Model,
    /// Capture and replay through the `custom` backend of wgpu, and the trace tool.
    Wgpu,
    /// An interposer for a C library, and the trace tool.
    C,
}

impl Target {
    /// The folders of `templates/` that it renders.
    pub(super) fn templates(self) -> &'static [&'static str] {
        match self {
            Self::Model => &["shared", "model"],
            Self::Wgpu => &["shared", "model", "wgpu"],
            Self::C => &["shared", "model", "c"],
        }
    }
}

/// How to generate.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    pub parameters: Parameters,
    /// The qualified names of the commands to keep, with only what they need. Empty keeps all.
    pub only: Vec<String>,
    /// A folder of templates that replace the built-in ones of the same names.
    pub templates: Option<PathBuf>,
}

/// One run of the generator, which a target fills with files.
pub struct Job<'a> {
    /// Its inline calls have been expanded.
    pub api: &'a Api,
    pub options: &'a Options,
    pub host: Host,
    pub output: Output,
}

/// The files of the project for `api`, whose inline calls this expands.
pub fn generate(api: impl BorrowMut<Api>, options: &Options) -> Result<Output, Error> {
    run(api, options, |job| match options.target {
        Target::Model => model_project(job),
        Target::Wgpu => wgpu::project(job),
        Target::C => c::project(job),
    })
}

/// The schema of the traces that the target's project records.
pub fn schema(api: Api, target: Target) -> Result<wire::Schema, Error> {
    let mut schema = wire::Schema::default();
    run(api, &Options { target, ..Options::default() }, |Job { api, .. }| {
        schema = if target == Target::C {
            let commands: Vec<_> = api.commands().map(|(id, _)| id).collect();
            Schema::in_memory(api, &commands, &Observers::new(api, &commands))?.0.wire
        } else {
            Schema::new(api)?.wire
        };
        Ok(())
    })?;
    Ok(schema)
}

/// Prepares a job, and lets `fill` add whichever files it wants.
pub fn run(
    mut api: impl BorrowMut<Api>,
    options: &Options,
    fill: impl FnOnce(&mut Job<'_>) -> Result<(), Error>,
) -> Result<Output, Error> {
    let api = api.borrow_mut();
    crate::with_stack(|| {
        let mut host = Host::new(options.target.templates(), options.templates.as_deref())?;
        // No built-in template needs it.
        if options.templates.is_some() {
            host.share("model", description::model(api)?);
        }
        if options.target == Target::C {
            if !api.has_c_integers {
                let message = "for the C target, load the description with `has_c_integers`";
                return Err(Error::Parameter(message.to_owned()));
            }
            c::adapt(api);
        }
        inline::expand(api)?;
        let mut job = Job { api, options, host, output: Output::default() };
        fill(&mut job)?;
        Ok(job.output)
    })
}

pub(super) fn context(api: &Api, options: &Options) -> Context {
    let mut context = Context::new();
    context.insert("api", &api.name);
    context.insert("package", &names::package(&api.name));
    context.insert("parameters", &options.parameters);
    context
}

impl Job<'_> {
    /// What every template is given: `api`, `package` (a cargo name for it) and `parameters`.
    pub fn context(&self) -> Context {
        context(self.api, self.options)
    }

    /// Renders `template` to the file `path`.
    pub fn emit(&mut self, template: &str, path: &str, context: &Context) -> Result<(), Error> {
        self.host.emit(template, path, context, &mut self.output)
    }

    /// The `glue` folder beside the description, if there is one.
    pub fn glue(&self) -> Option<PathBuf> {
        let root = self.api.sources.paths().next()?;
        Some(root.with_file_name("glue")).filter(|folder| folder.is_dir())
    }

    /// Adds what every stand-alone project has: the run-time crates, and settings for rustfmt.
    pub fn add_scaffold(&mut self, runtimes: &[Runtime]) -> Result<(), Error> {
        runtimes.iter().try_for_each(|runtime| runtime.add_to(&mut self.output, &self.host))?;
        self.emit("shared/rustfmt.toml.tera", "rustfmt.toml", &self.context())
    }
}

fn model_project(job: &mut Job<'_>) -> Result<(), Error> {
    job.options.parameters.expect_only(&[])?;
    job.add_scaffold(&[Runtime::Record])?;
    job.emit("model/Cargo.toml.tera", "Cargo.toml", &job.context())?;
    job.emit("model/lib.rs.tera", "src/lib.rs", &job.context())?;
    model::add(job, "src/model", None)
}
