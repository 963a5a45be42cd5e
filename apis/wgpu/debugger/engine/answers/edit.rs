//! Whether an edited shader can take the place of the recorded one.

use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result};
use serde_json::{Value as Json, json};
use wgpu::naga;

use crate::debugger::follow::*;
use crate::debugger::frame::{Bench, Run, Variant};

/// What naga finds wrong with the text itself.
pub fn objection(source: &str) -> Option<Json> {
    let (message, place) = match naga::front::wgsl::parse_str(source) {
        Err(error) => (error.emit_to_string(source), error.location(source)),
        Ok(module) => {
            let error = validator().validate(&module).err()?;
            (error.emit_to_string(source), error.location(source))
        }
    };
    let (line, column) = place.map(|it| (it.line_number, it.line_position)).unzip();
    Some(json!({ "message": message, "line": line, "column": column }))
}

/// Builds those of the `live` pipelines that use the modules, and runs the passes that do.
pub fn try_modules(bench: &mut Bench, modules: &[u64], live: &[Rc<Pipeline>]) -> Result<()> {
    let frame = bench.frame.clone();
    let is_edited = |pipeline: &Pipeline| modules.iter().any(|module| pipeline.uses(*module));
    for pipeline in live.iter().filter(|it| is_edited(it)) {
        let built = bench.pipelines.get(pipeline, Variant::Recorded);
        built.with_context(|| format!("it does not fit the pipeline {}", pipeline.name))?;
    }
    for (position, step) in frame.steps.iter().enumerate() {
        let mut works = step.pass().into_iter().flat_map(|it| &it.items).filter_map(Item::work);
        if works.any(|work| is_edited(&work.pipeline)) {
            let ran = step.gpu.checked(|| bench.run_whole(position, Run::default()));
            ran.with_context(|| format!("it does not fit the pass at call {}", step.origin.index))?;
        }
    }
    Ok(())
}
