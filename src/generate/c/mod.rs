//! `--target c`: an interposer for a C library, and its trace tool.
//!
//! Both are driven by tables, which `apic_record::c` interprets. The only generated logic is the
//! model: whole for the tool, and cut down to its observations for recording and for checking.

mod calls;
mod dispatch;
mod exports;
mod plain;
mod signatures;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
pub(super) use signatures::adapt;

use super::model::{self, Selection};
use super::runtime::Runtime;
use super::{Error, Host, Job, Output};
use crate::analyze::is_live_effect;
use crate::analyze::slice::Observers;
use crate::analyze::uses::find_commands;
use crate::interface::Schema;
use crate::interface::tables::{Form, Shape, Tables};
use crate::interface::wire::Role;
use crate::lower::Program;
use crate::model::{FunctionId, FunctionKind, TypeId};
use crate::rust::names;
use crate::stack::side_by_side;

/// The folder of what the interposer and the tool both compile.
const SHARED: &str = "interposer/src/shared";

/// The modules that a `glue` folder may hold.
const GLUE: [&str; 4] = ["capture", "externs", "library", "replay"];

pub(super) fn project(job: &mut Job<'_>) -> Result<(), Error> {
    let Job { api, options, .. } = *job;
    options.parameters.expect_only(&[])?;
    let mut commands = find_commands(api, &options.only)?;
    commands.sort();

    let glue = job.glue();
    let (recording, modelled) = side_by_side(
        || {
            let host = Host::new(options.target.templates(), options.templates.as_deref())?;
            let mut job = Job { api, options, host, output: Output::default() };
            recording(&mut job, &commands, glue.as_deref()).map(|()| job.output)
        },
        || {
            let (program, selection) = (Program::new(api), Selection::new(api, &options.only)?);
            dispatch::add(job, (&program, &selection), "trace/src/model", &commands, None)
        },
    );
    job.output.merge(recording?)?;
    modelled?;
    job.add_scaffold(&[Runtime::Record, Runtime::Tools, Runtime::Embed])?;
    glue.map_or(Ok(()), |folder| job.output.copy_folder(&folder, "glue"))
}

/// Adds all but the whole model.
fn recording(job: &mut Job<'_>, commands: &[FunctionId], glue: Option<&Path>) -> Result<(), Error> {
    let observers = Observers::new(job.api, commands);
    let sliced = &observers.api;
    let (program, mut selection) =
        (Program::new(sliced), Selection::of(sliced, &observers.working));
    let (schema, tables) = Schema::in_memory(job.api, commands, &observers)?;

    let modules: BTreeMap<_, _> = GLUE
        .iter()
        .filter_map(|name| {
            let files = [format!("{name}.rs"), format!("{name}/mod.rs")];
            let file =
                files.into_iter().find(|file| glue.is_some_and(|it| it.join(file).is_file()))?;
            Some((name, file))
        })
        .collect();
    // Glue that meets the library may use any of its types.
    let has_calls = modules.keys().any(|name| **name != "externs");
    if has_calls {
        selection.types.extend(sliced.types.iter().map(|(ty, _)| ty));
        let mut context = job.context();
        context.insert("calls", &calls::calls(job.api, &program, commands, &tables));
        job.emit("c/calls.rs.tera", &format!("{SHARED}/calls.rs"), &context)?;
    }
    let read_glue = |file: &str| std::fs::read_to_string(glue?.join(file)).ok();
    let externs = read_glue("externs.rs");
    note_missing_externs(
        &mut job.output,
        (&program, &selection),
        externs.as_deref().unwrap_or_default(),
    );
    let externs = externs.map(|_| "crate::shared::externs::Glue");
    dispatch::add(job, (&program, &selection), &format!("{SHARED}/observer"), commands, externs)?;

    let name = &job.api.name;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        && name.starts_with(|c: char| c.is_ascii_alphabetic());
    let mut context = job.context();
    context.insert(
        "tool",
        &format!("{}-trace", if is_plain { name.clone() } else { names::package(name) }),
    );
    context.insert("glue", &modules);
    context.insert("has_calls", &has_calls);
    context.insert("glue_dependencies", &read_glue("dependencies.toml").unwrap_or_default());
    context.insert("has_export_glue", &glue.is_some_and(|it| it.join("export.h").is_file()));
    context.insert("tables", &tables);
    context.insert("abi", &exports::Abi::new(job.api, &program.symbols, &tables)?);
    context.insert("observed", &observed_types((&program, &selection), &tables));
    context.insert("presents", &schema.with_role(Role::Present));
    context.insert("readbacks", &schema.with_role(Role::Readback));
    job.output.add(&format!("{SHARED}/schema.json"), schema.json().as_str())?;
    for (path, code) in
        [("interposer/src/lib.rs", "interposer.rs"), ("trace/src/main.rs", "tool.rs")]
    {
        let mut context = job.context();
        context.insert("code", code);
        job.emit("c/root.rs.tera", path, &context)?;
    }
    [
        ("workspace.toml", "Cargo.toml"),
        ("interposer.toml", "interposer/Cargo.toml"),
        ("interposer.rs", "interposer/src/interposer.rs"),
        ("shared.rs", &format!("{SHARED}/mod.rs")),
        ("tables.rs", &format!("{SHARED}/tables.rs")),
        ("trace.toml", "trace/Cargo.toml"),
        ("trace.rs", "trace/src/tool.rs"),
    ]
    .into_iter()
    .try_for_each(|(template, path)| job.emit(&format!("c/{template}.tera"), path, &context))
}

/// A type that a pointer may lead to, and its Rust type if recording's bodies have one.
#[derive(Serialize)]
struct ObservedType<'a> {
    index: usize,
    name: Option<&'a str>,
}

fn observed_types<'a>(
    (program, selection): model::Part<'a>,
    tables: &Tables,
) -> Vec<ObservedType<'a>> {
    let forms = tables.types.iter().flat_map(|ty| match &ty.shape {
        Shape::Pointer { forms, .. } => &forms[..],
        _ => &[],
    });
    let indices = forms.filter_map(|form| match *form {
        Form::Elements { observed, .. } | Form::Partial { observed, .. } => Some(observed),
        _ => None,
    });
    let describe = |index| {
        let ty = TypeId::from_index(index);
        ObservedType {
            index,
            name: selection.types.contains(&ty).then(|| &*program.types[ty].name),
        }
    };
    BTreeSet::from_iter(indices).into_iter().map(describe).collect()
}

fn note_missing_externs(output: &mut Output, (program, selection): model::Part<'_>, glue: &str) {
    let is_missing = |&&id: &&FunctionId| {
        let method = format!("fn {}(", program.symbols.function(id));
        let function = &program.api[id];
        function.kind == FunctionKind::Extern
            && !is_live_effect(function)
            && !glue.contains(&method)
    };
    let missing = selection.functions.iter().filter(is_missing);
    let names: String = missing.map(|&id| format!("\n  {}", program.api[id].decl.name)).collect();
    if !names.is_empty() {
        output.warn(format!(
            "recording needs these externs, which glue/externs.rs does not implement; \
             a call that reaches one marks its trace incomplete:{names}"
        ));
    }
}
