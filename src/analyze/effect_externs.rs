//! The `@effect` externs, which the run-time library implements. All take `u64` and give nothing.

use crate::model::{Function, Known, TypeId};

/// Whether `function` is marked `@effect`, and has the name and signature of one of them.
pub fn is_effect(function: &Function) -> bool {
    let name = &*function.decl.name;
    has_signature(function, for_tools(name).or_else(|| for_recording(name)))
}

/// Whether it is one that must run during the call, in the recorder or in a replay.
pub fn is_live_effect(function: &Function) -> bool {
    has_signature(function, for_recording(&function.decl.name))
}

fn has_signature(function: &Function, params: Option<usize>) -> bool {
    params == Some(function.params.len())
        && function.decl.annotations.has(Known::Effect)
        && function.result == TypeId::VOID
        && function.params.iter().all(|param| param.ty == TypeId::U64)
}

/// How many parameters an extern of `apis/effects.api` has.
fn for_tools(name: &str) -> Option<usize> {
    Some(match name {
        "reads" | "writes" | "overwrites" | "invalidates" | "opens" | "within" | "closes" => 1,
        "on_behalf_of" | "catches" | "stops_catching" => 1,
        "overwrites_part" | "reads_back" => 2,
        "reads_range" | "overwrites_range" | "fills_varying" => 3,
        "fills_steady" | "fills_from" => 5,
        "computes_from" => 6,
        _ => return None,
    })
}

/// The same for `apis/images.api` and `apis/device.api`.
fn for_recording(name: &str) -> Option<usize> {
    Some(match name {
        "releases_work" => 0,
        "clears_mark" | "sees_mark" => 2,
        "will_mark" => 3,
        "frees" | "unmaps" | "ends_resource" | "loses_track" | "starts_list" => 1,
        "ends_program" | "clears_set" | "ends_semaphore" | "starts_batch" | "sees_idle" => 1,
        "sees_fence" => 1,
        "allocates" | "includes_list" | "links_program" | "makes_queue" | "makes_timeline" => 2,
        "raises" | "batch_runs" | "batch_fences" | "sees_value" => 2,
        "makes_resource" | "places_resource" | "adds_code" | "binds_program" => 3,
        "batch_awaits" | "batch_signals" => 3,
        "maps" | "binds_set" | "reads_image" => 4,
        "will_write" | "copies_descriptors" => 5,
        "will_copy" | "sets_descriptor" | "binds_descriptor" => 6,
        _ => return None,
    })
}
