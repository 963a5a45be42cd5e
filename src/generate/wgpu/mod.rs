//! The `wgpu` target: a capture layer and a replayer for each major version, and one trace tool.
//!
//! [`from_model`] reads the description's annotations into a [`library::Library`]. The other
//! modules turn that into the contexts of `templates/wgpu`.

mod annotations;
mod capture;
mod converter;
mod export_table;
mod expr;
mod from_model;
mod library;
mod public_call;
mod read;
mod replay;
mod rust_types;
mod stand_in;
mod unwrap;
mod write;

use std::collections::BTreeSet;
use std::path::Path;

use tera::Context;

use super::runtime::Runtime;
use super::{Error, Job};
use crate::interface::Schema;
use crate::interface::wire::Role;
use library::LIBRARY;

/// The major versions whose backend traits the templates fit. The first is the default, since the
/// libraries that programs use with wgpu still depend on it.
const MAJORS: [u32; 2] = [30, 31];

const GLUE: &str = "glue";

/// Adds the whole project to the job.
pub fn project(job: &mut Job<'_>) -> Result<(), Error> {
    let majors = chosen_majors(job)?;
    if !job.options.only.is_empty() {
        let message =
            "`--only` does not suit the wgpu target, since a backend needs all its methods";
        return Err(Error::Parameter(message.into()));
    }
    let Some(glue) = job.glue() else {
        let message = "the wgpu target needs the `glue` folder that comes with wgpu's description, \
                       beside the description's root file";
        return Err(Error::Parameter(message.into()));
    };
    let schema = Schema::new(job.api)?;
    let mut context = job.context();
    context.insert("majors", &majors);
    context.insert("presents", &schema.with_role(Role::Present));
    context.insert("readbacks", &schema.with_role(Role::Readback));
    // With `--set glue=FOLDER`, a capture package reads its glue there, and not from its copy.
    let (capture_glue, shared_glue) = match job.options.parameters.get::<String>(GLUE)? {
        Some(folder) => (format!("{folder}/capture"), format!("{folder}/shared")),
        None => ("glue".to_owned(), "shared".to_owned()),
    };
    context.insert("capture_glue", &capture_glue);
    context.insert("shared_glue", &shared_glue);
    let json = schema.json();

    job.add_scaffold(&[Runtime::Record, Runtime::Tools])?;
    job.emit("wgpu/Cargo.toml.tera", "Cargo.toml", &context)?;
    super::model::add(job, "trace/src/model", Some(&schema))?;
    let mut spellings = Vec::new();
    for &major in &majors {
        let library = from_model::library(job.api, &schema, major)?;
        spellings.push((major, export_table::items(&library)));
        context.insert("major", &major);
        context.insert("layer", &capture::layer(&library));
        context.insert("replayer", &replay::replayer(&library));
        let capture = ["lib", "calls", "command", "objects", "real", "write"];
        for (side, modules) in
            [("capture", &capture[..]), ("replay", &["lib", "calls", "objects", "read"])]
        {
            let folder = format!("{side}-{major}");
            package(job, side, &folder, modules, &glue, &context)?;
            job.emit("wgpu/build.rs.tera", &format!("{folder}/build.rs"), &context)?;
            job.output.copy_folder(&glue.join("shared"), &format!("{folder}/src/shared"))?;
        }
        add_debugger(job, &glue, "engine", &format!("replay-{major}"))?;
        job.output.add(&format!("capture-{major}/src/schema.json"), json.as_str())?;
    }
    context.insert("spellings", &spellings);
    package(job, "trace", "trace", &["main", "sources", "spelling"], &glue, &context)?;
    job.emit("wgpu/trace/build.rs.tera", "trace/build.rs", &context)?;
    job.output.add("trace/src/schema.json", json.as_str())?;
    add_debugger(job, &glue, "commands", "trace")?;
    // Exported programs get some of the shared glue as text.
    for part in ["export", "shared"] {
        job.output.copy_folder(&glue.join(part), &format!("trace/src/{part}"))?;
    }
    Ok(())
}

/// Adds a package to `folder`, from the templates and the glue that are both called `part`.
fn package(
    job: &mut Job<'_>,
    part: &str,
    folder: &str,
    modules: &[&str],
    glue: &Path,
    context: &Context,
) -> Result<(), Error> {
    job.emit(&format!("wgpu/{part}/Cargo.toml.tera"), &format!("{folder}/Cargo.toml"), context)?;
    for module in modules {
        let template = format!("wgpu/{part}/{module}.rs.tera");
        job.emit(&template, &format!("{folder}/src/{module}.rs"), context)?;
    }
    job.output.copy_folder(&glue.join(part), &format!("{folder}/src/glue"))
}

/// Adds one side of the frame debugger to the package in `folder`, with the queries that both know.
fn add_debugger(job: &mut Job<'_>, glue: &Path, side: &str, folder: &str) -> Result<(), Error> {
    let (source, target) = (glue.with_file_name("debugger"), format!("{folder}/src/debugger"));
    job.output.copy_folder(&source.join(side), &target)?;
    job.output.copy_folder(&source.join("query"), &format!("{target}/query"))
}

/// The versions in `--set wgpu=30,31`.
fn chosen_majors(job: &Job<'_>) -> Result<BTreeSet<u32>, Error> {
    job.options.parameters.expect_only(&[LIBRARY, GLUE])?;
    let Some(list) = job.options.parameters.get::<String>(LIBRARY)? else {
        return Ok([MAJORS[0]].into());
    };
    let parse = |major: &str| major.parse().ok().filter(|major| MAJORS.contains(major));
    list.split(',').map(parse).collect::<Option<_>>().ok_or_else(|| {
        let known = MAJORS.map(|major| major.to_string()).join(",");
        Error::Parameter(format!("--set {LIBRARY}={list:?}: choose one or more of {known}"))
    })
}
