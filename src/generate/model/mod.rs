//! The state model, as a folder of modules that any crate can hold or `include!`.

mod bridge;
mod types;

use std::collections::BTreeSet;

use serde::Serialize;
use tera::Context;

use super::{Error, Job};
use crate::analyze::uses::{Analysis, find_commands};
use crate::interface::Schema;
use crate::lower::{self, Program, SourceMap, Timing};
use crate::model::{Api, FunctionId, FunctionKind, GlobalId, TypeId};
use crate::rust::text::doc_comment;
use crate::stack::side_by_side;

/// Adds the model's modules to `folder`, with `mod.rs` as their root. They need `apic_record` with
/// its feature `state`.
///
/// With a `schema`, `State` also gets `apply`, which runs one call of a trace.
pub fn add(job: &mut Job<'_>, folder: &str, schema: Option<&Schema>) -> Result<(), Error> {
    let program = Program::new(job.api);
    let selection = Selection::new(job.api, &job.options.only)?;
    if let Some(schema) = schema {
        let mut context = job.context();
        bridge::fill(&program, schema, &selection, &mut context)?;
        job.emit("model/trace.rs.tera", &format!("{folder}/trace.rs"), &context)?;
    }
    add_part(job, (&program, &selection), folder, schema.is_some())
}

/// An API that is ready to be lowered, and the part of it to generate.
pub(super) type Part<'a> = (&'a Program<'a>, &'a Selection);

/// Like [`add`], for any API. If it `has_trace`, the caller adds the module `trace`.
pub(super) fn add_part(
    job: &mut Job<'_>,
    (program, selection): Part<'_>,
    folder: &str,
    has_trace: bool,
) -> Result<(), Error> {
    types::check_sizes(program, selection)?;
    let common = job.context();
    let listing = |kind| {
        let ids = selection.functions.iter().filter(|&&id| program.api[id].kind == kind);
        let mut context = common.clone();
        context.insert("methods", &Vec::from_iter(ids.flat_map(|&id| Method::all(program, id))));
        context
    };
    let mut module = |name: &str, context: Context| {
        let text = job.host.render(&format!("model/{name}.rs.tera"), &context, &mut job.output)?;
        // A context is several times as large as its text, and what follows can reuse that memory.
        drop(context);
        let (code, map) = SourceMap::extract(&text);
        if map != SourceMap::default() {
            job.output.add(&format!("{folder}/{name}.rs.map"), map.to_json())?;
        }
        job.output.add(&format!("{folder}/{name}.rs"), code)
    };
    let (commands, others) = side_by_side(
        || listing(FunctionKind::Command),
        || {
            let mut context = common.clone();
            types::declarations(program, selection, &mut context);
            module("types", context)?;
            let mut context = common.clone();
            context.insert("globals", &types::globals(program, &selection.globals));
            context.insert("initialiser", &program.initialiser(&selection.globals));
            module("state", context)?;
            module("subroutines", listing(FunctionKind::Subroutine))?;
            module("externs", listing(FunctionKind::Extern))
        },
    );
    others?;
    module("commands", commands)?;
    let mut context = common;
    context.insert("has_trace", &has_trace);
    module("mod", context)
}

/// The part of an API that is generated. Each list is in order of id.
pub(super) struct Selection {
    pub functions: Vec<FunctionId>,
    globals: Vec<GlobalId>,
    pub types: BTreeSet<TypeId>,
}

impl Selection {
    pub fn new(api: &Api, only: &[String]) -> Result<Self, Error> {
        if only.is_empty() {
            let is_emitted = |&id: &FunctionId| match api[id].kind {
                FunctionKind::Command => !api[id].is_imported,
                _ => !api[id].is_inline(),
            };
            let functions = api.functions.ids().filter(is_emitted).collect();
            let types = api.types.iter().map(|(id, _)| id).collect();
            return Ok(Self { functions, globals: api.globals.ids().collect(), types });
        }
        Ok(Self::of(api, &find_commands(api, only)?))
    }

    /// These commands, and what they need.
    pub fn of(api: &Api, commands: &[FunctionId]) -> Self {
        let uses = Analysis::new(api).needed_by(commands);
        let globals = uses.reads.union(&uses.writes).copied().collect();
        Self { functions: uses.functions.into_iter().collect(), globals, types: uses.types }
    }
}

#[derive(Serialize)]
struct Method {
    docs: String,
    #[serde(flatten)]
    code: lower::Method,
}

impl Method {
    /// The methods for one function: two for a command that has work on both sides of its fence.
    fn all(program: &Program<'_>, id: FunctionId) -> Vec<Self> {
        let function = &program.api[id];
        let name = program.api.qualified_name(function);
        let docs = match function.decl.docs.trim() {
            "" => format!("`{name}`"),
            docs => docs.to_owned(),
        };
        let mut methods = vec![Self { docs: doc_comment(&docs, 4), code: program.method(id) }];
        if function.kind == FunctionKind::Command && program.timing(id) == Timing::Around {
            let docs = format!("`{name}` up to the real call. Returns what must run after it.");
            methods.push(Self { docs: doc_comment(&docs, 4), code: program.first_half(id) });
        }
        methods
    }
}
