//! Frames that the debugger must show rightly, or else refuse with the reason.

use libtest_mimic::Trial;
use serde_json::json;

use crate::debugging::column;
use crate::tool::{Recorded, program};

pub fn all() -> Vec<Trial> {
    let mut all = crate::trials![
        a_discard_that_wgpu_notices_is_followed,
        a_bad_index_costs_only_its_own_vertex,
        a_failed_encoder_is_listed_and_inspected,
    ];
    for major in crate::MAJORS {
        let name = format!("misleading::a_discard_that_wgpu_misses_is_refused_on_{major}");
        all.push(crate::trial(name, move || a_discard_that_wgpu_misses_is_refused(major)));
    }
    all
}

fn a_discard_that_wgpu_notices_is_followed() {
    let recorded = Recorded::of(&program("30", "discarding"));
    let draw = recorded.entries(2, "draw")[0];
    let history = recorded.json(&format!("pixel square 1,1 --at {draw}"));
    assert_eq!(column(&history, "outcome"), json!(["clear", "not_stored", "drawn"]));
    let text = recorded.tool(&["pixel", "app.trace", "square", "1,1", "--at", &draw.to_string()]);
    text.says(&format!("{} end of pass in \"discarding\": not stored", history[1]["index"]));
    let end = &recorded.calls()[history[1]["index"].as_u64().unwrap() as usize];
    assert_eq!(end["command"], "RenderPass.drop");
    let trimmed = recorded.tool(&["trim", "app.trace", "--frames", "2", "-o", "last.trace"]);
    assert_eq!(trimmed.exits(0).stderr, "");
}

fn a_discard_that_wgpu_misses_is_refused(major: &str) {
    let recorded = Recorded::of(&program(major, "discarding-early"));
    let [first, last] = [0, 2].map(|frame| recorded.entries(frame, "draw")[0].to_string());
    let pixel = |at| recorded.tool(&["pixel", "app.trace", "square", "1,1", "--at", at]);
    pixel(&first).exits(0).says("drawn [0.0, 1.0]");
    pixel(&last).exits(1).says("cannot be known").says("before an earlier pass that discards it");
    recorded.tool(&["inspect", "app.trace", "--at", &last]).exits(0).says("vertices: 3");
    assert_eq!(recorded.json("profile --frames 2").len(), 2);
    for options in [&[][..], &["--no-replay"]] {
        let trim = ["trim", "app.trace", "--frames", "2", "-o", "last.trace"];
        recorded.tool(&[&trim[..], options].concat()).exits(0).says("keeping every earlier call");
        recorded.tool(&["replay", "last.trace"]).exits(0).says(" matched");
    }
}

fn a_bad_index_costs_only_its_own_vertex() {
    let recorded = Recorded::of(&program("30", "broken"));
    let at = recorded.entries(0, "draw")[0].to_string();
    let draw = recorded.json(&format!("inspect --at {at}"))[0]["draws"][0].take();
    let counts = ["vertices", "past_buffer", "triangles"].map(|key| &draw["counts"][key]);
    assert_eq!(json!(counts), json!([6, 1, 2]));
    let [a, b, c] = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|[x, y]| [x, y, 0.5, 1.0]);
    let vertices = draw["vertices"].as_array().unwrap();
    assert_eq!(column(vertices, "position"), json!([a, b, c, c, null, a]));
    assert_eq!(vertices[5]["inputs"], json!({ "corner": a }));
    let text = recorded.tool(&["inspect", "app.trace", "--at", &at]).exits(0);
    text.says("1 with an index past the end of a vertex buffer").says("vertex 100: not examined");
}

fn a_failed_encoder_is_listed_and_inspected() {
    let recorded = Recorded::of(&program("31", "broken"));
    let mut refused = recorded.json("outline");
    refused.retain(|entry| entry["refused_at"].is_u64());
    assert_eq!(column(&refused, "pass"), json!(["unbound", "unbound", "aimless", "aimless"]));
    let finish = &refused[1]["refused_at"];
    let calls = recorded.calls();
    assert_eq!(calls[finish.as_u64().unwrap() as usize]["command"], "CommandEncoder.finish");
    let [unbound, aimless] = [1, 3].map(|at| refused[at]["index"].to_string());
    let inspect = |at| recorded.tool(&["inspect", "app.trace", "--at", at]).exits(0);
    inspect(&unbound).says(&format!("wgpu refused call {finish}")).says("unset_groups: [0]");
    inspect(&aimless).says("flat#").says("@group(0) @binding(0) colour (16 bytes of words#");
}
