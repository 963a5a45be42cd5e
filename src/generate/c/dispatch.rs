//! A model, with the code that runs its commands on arguments in C's layout.

use serde::Serialize;

use crate::analyze::slice::has_work;
use crate::generate::model::{self, Part};
use crate::generate::{Error, Job};
use crate::lower::Timing;
use crate::model::FunctionId;
use crate::rust::names::{Case, Names};

/// An arm of `Bodies::begin`.
#[derive(Serialize)]
struct Arm<'a> {
    index: usize,
    timing: Timing,
    method: &'a str,
    params: Vec<String>,
    has_result: bool,
    has_externs: bool,
}

/// Adds the model to `folder`. `externs` names the value that implements them.
pub(super) fn add(
    job: &mut Job<'_>,
    (program, selection): Part<'_>,
    folder: &str,
    commands: &[FunctionId],
    externs: Option<&str>,
) -> Result<(), Error> {
    let arm = |(index, &id): (usize, &FunctionId)| {
        let (signature, timing) = (program.signature(id), program.timing(id));
        let mut names =
            Names::reserving(["args", "cx", "fields", "finish", "rest", "result", "state"]);
        let params = program.api[id].params.iter();
        Arm {
            index,
            timing,
            method: match timing {
                Timing::Around => program.symbols.first_half(id),
                _ => program.symbols.function(id),
            },
            params: params.map(|param| names.claim(Case::Snake, &param.decl.name)).collect(),
            has_result: signature.result.is_some(),
            has_externs: signature.has_externs,
        }
    };
    let commands = commands.iter().enumerate().filter(|(_, id)| has_work(&program.api[**id]));
    let mut context = job.context();
    context.insert("arms", &commands.map(arm).collect::<Vec<_>>());
    context.insert("externs", externs.unwrap_or("()"));
    job.emit("c/dispatch.rs.tera", &format!("{folder}/trace.rs"), &context)?;
    model::add_part(job, (program, selection), folder, true)
}
