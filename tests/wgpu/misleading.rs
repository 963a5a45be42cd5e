//! Frames that the debugger must show rightly, or else refuse with the reason.

use apic_tools::{Blob, Value};
use libtest_mimic::Trial;
use serde_json::json;

use crate::debugging::column;
use crate::tool::{Recorded, program};

pub fn all() -> Vec<Trial> {
    let mut all = crate::trials![
        a_discard_that_wgpu_notices_is_followed,
        a_bad_index_costs_only_its_own_vertex,
        a_failed_encoder_is_listed_and_inspected,
        a_clipped_draw_is_listed,
        a_failed_depth_test_gives_each_samples_depth,
        a_pixel_says_where_clipped_draws_cannot_be_looked_for,
        queries_are_seen_as_they_were_resolved,
        a_pass_is_refused_once_its_structure_is_rebuilt,
        what_a_ray_tracing_pass_may_write_is_refused,
        a_layer_is_shown_before_its_frame_uses_it,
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

fn a_clipped_draw_is_listed() {
    for major in crate::MAJORS {
        let recorded = Recorded::of(&program(major, "clipping"));
        let draws = recorded.entries(0, "draw");
        let history = recorded.json(&format!("pixel square 1,1 --at {}", draws[4]));
        assert_eq!(column(&history, "outcome"), json!(["clear", "clipped", "clipped", "drawn"]));
        assert_eq!(column(&history[1..], "index"), json!([draws[0], draws[1], draws[4]]));
        assert_eq!(history[2]["value"], history[0]["value"]);
    }
}

fn a_failed_depth_test_gives_each_samples_depth() {
    let sloping = include_str!("programs/questioned.wgsl").replace(">= 6);", ">= 6) + at.x / 10;");
    let source = Value::Blob(Blob::Inline(sloping.leak().as_bytes()));
    let recorded = Recorded::of(&program("30", "questioned"));
    let recorded = recorded.edited("Device.create_shader_module", |values| {
        let Value::Group(desc) = &mut values[0] else { panic!("no descriptor") };
        desc[1] = Value::Variant(0, source.clone().into());
    });
    let end = recorded.entries(0, "copy").last().unwrap().to_string();
    let history = recorded.tool(&["pixel", "app.trace", "canvas", "1,2", "--at", &end]).exits(0);
    history.says("rejected by the depth test; the pixel's samples have the depths [0.154");
}

fn a_pixel_says_where_clipped_draws_cannot_be_looked_for() {
    let recorded = Recorded::of(&program("30", "experimental"));
    let outline = recorded.json("outline --backend noop --trust");
    let pass = outline.iter().position(|it| it["targets"][0].is_object()).unwrap();
    let (target, at) = (&outline[pass]["targets"][0]["id"], &outline[pass + 2]["index"]);
    let history = recorded.json(&format!("pixel {target} 1,1 --at {at} --backend noop --trust"));
    assert_eq!(column(&history, "outcome"), json!(["clear", "maybe_clipped"]));
    assert!(history[1]["why"].as_str().unwrap().ends_with("it has no vertex shader"));
}

fn queries_are_seen_as_they_were_resolved() {
    let recorded = Recorded::of(&program("30", "requeried"));
    let state = recorded.json(&format!("inspect --at {}", recorded.entries(0, "draw")[1]));
    // The shader takes the count of samples for a float.
    assert!(state[0]["bindings"][0]["value"][0].as_f64().unwrap() > 0.0, "{}", state[0]);
}

fn a_pass_is_refused_once_its_structure_is_rebuilt() {
    let recorded = Recorded::of(&program("30", "rebuilt"));
    let outline = recorded.json("outline --backend noop --trust");
    let index_of = |command: &str| {
        let entries =
            outline.iter().filter(|it| it["command"].as_str().unwrap().ends_with(command));
        Vec::from_iter(entries.map(|it| it["index"].to_string()))
    };
    let (dispatches, builds) = (index_of("workgroups"), index_of("build_acceleration_structures"));
    let inspect =
        |at| recorded.tool(&["inspect", "app.trace", "--at", at, "--backend", "noop", "--trust"]);
    inspect(&dispatches[0]).exits(0);
    inspect(&dispatches[1]).exits(1).says(&format!("call {} then rebuilds", builds[1]));
    inspect(&dispatches[2]).exits(0);
    // The external texture is made again from its plane, so its being destroyed is no obstacle.
    assert_eq!(recorded.json("profile --frames 1 --backend noop --trust").len(), 2);
}

fn what_a_ray_tracing_pass_may_write_is_refused() {
    let recorded = Recorded::of(&program("31", "newest"));
    let outline = recorded.json("outline --backend noop --trust");
    let [rays, dispatch] = ["begin_ray_tracing_pass", "dispatch_workgroups"].map(|method| {
        let entry = outline.iter().find(|it| it["command"].as_str().unwrap().ends_with(method));
        entry.unwrap()["index"].to_string()
    });
    let inspect = ["inspect", "app.trace", "--at", &dispatch, "--backend", "noop", "--trust"];
    recorded.tool(&inspect).exits(1).says(&format!("what call {rays} writes cannot be shown"));
}

fn a_layer_is_shown_before_its_frame_uses_it() {
    let recorded = Recorded::of(&program("30", "layered"));
    let picture = |frame| {
        let at = json!({ "frame": frame, "step": 0, "item": null });
        json!({ "ask": "picture", "at": at, "image": { "layer": 1 } })
    };
    let answers = recorded.answers("8", &[picture(1), picture(0)]);
    // Frame 1 finds what frame 0 cleared it to, whose blue is 1. Frame 0 finds it new.
    assert_eq!(
        json!(answers.iter().map(|it| &it["answer"]["range"]).collect::<Vec<_>>()),
        json!([[0.0, 1.0], [0.0, 0.0]]),
        "{answers:?}"
    );
}
