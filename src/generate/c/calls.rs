//! The typed functions and arguments through which glue meets the library.

use serde::Serialize;

use crate::interface::tables::{Command, Tables};
use crate::lower::Program;
use crate::model::{Api, FunctionId};
use crate::rust::names::{Case, Names};

#[derive(Serialize)]
pub(super) struct Call<'a> {
    index: usize,
    /// The function that makes it, if the library has it.
    function: Option<String>,
    /// The struct of its arguments, if glue is shown its calls.
    arguments: Option<String>,
    params: Vec<Param<'a>>,
    result: &'a str,
}

#[derive(Serialize)]
struct Param<'a> {
    name: String,
    ty: &'a str,
}

/// `program` gives the types their names, and `api` has the commands' whole signatures.
pub(super) fn calls<'a>(
    api: &Api,
    program: &'a Program<'_>,
    ids: &[FunctionId],
    tables: &Tables,
) -> Vec<Call<'a>> {
    let types = api.types.iter().map(|(ty, _)| program.types[ty].name.as_str());
    let mut names = Names::reserving(types.chain(["Call", "Frame", "Library", "Missing"]));
    let call = |(index, (&id, row)): (usize, (&FunctionId, &Command))| {
        let (command, mut locals) = (&api[id], Names::reserving(["frame", "library"]));
        let params = command.params.iter().map(|param| Param {
            name: locals.claim(Case::Snake, &param.decl.name),
            ty: &program.types[param.ty].name,
        });
        let has_glue = row.flags.has_capture_glue || row.flags.has_replay_glue;
        Call {
            index,
            function: row.function.map(|_| names.claim(Case::Snake, &row.symbol)),
            arguments: has_glue.then(|| names.claim(Case::Pascal, &row.symbol)),
            params: params.collect(),
            result: &program.types[command.result].name,
        }
    };
    ids.iter().zip(&tables.commands).enumerate().map(call).collect()
}
