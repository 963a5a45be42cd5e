//! The frame debugger's part of the page that `view` serves and `report` writes.

use std::ops::RangeInclusive;

use apic_tools::page::{self, Keep};
use serde_json::{Value as Json, json};

use crate::glue::ReplayOptions;

/// How many frames before the one in view can be shown with no new replay.
const NEARBY: u64 = 8;

/// How much a report holds of each array, of each mesh, and of each side of a bound texture.
const ELEMENTS: usize = 16;
const VERTICES: usize = 96;
const SIDE: u32 = 128;

pub const PAGE: page::Debugger<ReplayOptions> = page::Debugger {
    script: concat!(
        include_str!("answers.js"),
        include_str!("paint.js"),
        include_str!("passes.js"),
        include_str!("texture.js"),
        include_str!("pixel.js"),
        include_str!("state.js"),
        include_str!("mesh.js"),
        include_str!("event.js"),
        include_str!("editor.js"),
        include_str!("extras.js"),
    ),
    style: include_str!("style.css"),
    start: |trace, options, observer| super::Debugger::new(trace, options, observer, NEARBY).0,
    bake,
};

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

/// What matters most in each frame comes first, in case the report fills up.
fn bake(frames: RangeInclusive<u64>, keep: Keep<'_>) {
    for frame in frames {
        let Some(outline) = keep(json!({ "ask": "outline", "frame": frame })) else { return };
        keep(json!({ "ask": "times", "frame": frame }));
        for entry in items(&outline).filter(|entry| items(&entry["targets"]).next().is_some()) {
            let first = keep(json!({ "ask": "picture", "at": entry["at"] })).unwrap_or_default();
            for target in items(&entry["targets"]).filter(|it| **it != first["texture"]) {
                let (at, id, image) =
                    (&entry["at"], &target["id"], json!({ "mip": 0, "layer": 0 }));
                keep(json!({ "ask": "picture", "at": at, "object": id, "image": image }));
            }
        }
        let works = items(&outline).filter(|entry| !entry["pipeline"].is_null());
        let inspect =
            |it: &Json| keep(json!({ "ask": "inspect", "at": it["at"], "limit": ELEMENTS }));
        for state in Vec::from_iter(works.filter_map(inspect)) {
            bake_work(&state, keep);
        }
    }
}

fn bake_work(state: &Json, keep: Keep<'_>) {
    let at = &state["at"];
    let mut first = Json::Null;
    if !state["attachments"].is_null() {
        first = keep(json!({ "ask": "picture", "at": at })).unwrap_or_default();
        keep(json!({ "ask": "coverage", "at": at }));
        keep(json!({ "ask": "vertices", "at": at, "limit": VERTICES }));
    }
    let targets = items(&state["attachments"]).flat_map(|it| [(it, None), (&it["resolve"], None)]);
    let used = items(&state["bindings"]).filter(|it| it["is_used"] == true);
    for (view, fit) in targets.chain(used.map(|it| (&it["value"], Some(SIDE)))) {
        let image = json!({ "mip": view["mip"], "layer": view["layer"] });
        // The page shows the first target by the query above.
        let is_first = fit.is_none() && view["texture"] == first["texture"];
        if let Some(id) = view["texture"]["id"].as_u64().filter(|_| !is_first) {
            keep(json!({ "ask": "picture", "at": at, "object": id, "image": image, "fit": fit }));
        }
    }
}
