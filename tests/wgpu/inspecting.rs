//! `state`, `replay --save`, `diff` and `dump`.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::tool::{Recorded, example, program};

pub fn all() -> Vec<Trial> {
    crate::trials![
        the_state_shows_what_is_bound,
        no_body_fails_on_a_valid_program,
        objects_without_copy_usage_are_saved,
        a_texture_is_saved_as_it_is_after_one_draw,
        a_name_and_an_id_must_agree,
        a_replay_stops_inside_a_query,
        two_runs_do_not_differ,
        debug_groups_nest_in_a_dump,
    ]
}

fn indices(recorded: &Recorded, command: &str) -> Vec<String> {
    let calls = recorded.calls().into_iter().filter(|call| call["command"] == command);
    calls.map(|call| call["index"].to_string()).collect()
}

fn state(recorded: &Recorded, options: &[&str]) -> Value {
    let ran = recorded.tool(&[&["state", "app.trace", "--format", "json"], options].concat());
    assert_eq!(ran.stderr, "");
    serde_json::from_str(&ran.exits(0).stdout).unwrap()
}

fn the_state_shows_what_is_bound() {
    let recorded = Recorded::of(&example("cubes"));
    let state = |options: &[&str]| state(&recorded, options);
    let at_draw = state(&["--at", &indices(&recorded, "RenderPass.draw_indexed")[1]]);
    let pass = at_draw["Passes"].as_object().unwrap().values().next().unwrap();
    assert_eq!((&pass["label"], &pass["work_items"]), (&json!("frame"), &json!(1)));
    let indices = &at_draw["Buffers"][pass["index_buffer"]["buffer"].to_string()];
    assert_eq!(indices["descriptor"]["label"], "indices");
    assert_eq!(state(&[])["Buffers"], json!({}));

    let canvas = state(&["--object", "canvas"]);
    let events = canvas["history"].as_array().unwrap().iter();
    let events: Vec<_> = events.map(|it| json!([it["command"], it["does"]])).collect();
    assert_eq!(events[0], json!(["Device.create_texture", ["creates"]]));
    let drawn = json!(["CommandEncoder.begin_render_pass", ["overwrites"]]);
    let copied = json!(["CommandEncoder.copy_texture_to_buffer", ["reads"]]);
    for wanted in [drawn, copied] {
        assert_eq!(events.iter().filter(|event| **event == wanted).count(), 3);
    }
    assert_eq!(events.last(), Some(&json!(["Texture.drop", ["drops"]])));
}

fn no_body_fails_on_a_valid_program() {
    let names = ["callbacks", "copies", "errors", "experimental", "lifetimes", "mapping", "newest"];
    for name in names.into_iter().chain(["passes", "shaders", "staging", "threads", "timestamps"]) {
        let state = state(&Recorded::of(&program("31", name)), &[]);
        let left = state.as_object().unwrap().iter().filter(|(_, global)| **global != json!({}));
        assert_eq!(left.collect::<Vec<_>>(), [], "{name} drops all that it makes");
    }
}

fn objects_without_copy_usage_are_saved() {
    let recorded = Recorded::of(&program("30", "hidden"));
    recorded.replay(&["--save", "../odd one"]).exits(0).says("to odd-one-5.bin");
    assert_eq!(std::fs::read(recorded.path("odd-one-5.bin")).unwrap(), [1, 2, 3, 4, 0, 0]);
    recorded.replay(&["--save", "mapped", "-o", "bytes", "--wgpu", "31"]).exits(0);
    assert_eq!(std::fs::read(recorded.path("bytes")).unwrap(), [1, 2, 3, 4]);
    recorded.replay(&["--save", "destroyed"]).exits(1).says("has been destroyed");
    let images = [
        ("samples", [51, 0, 255, 255]),
        ("srgb", [188, 0, 255, 255]),
        ("ids", [77, 77, 77, 255]),
        ("depth", [102, 102, 102, 255]),
    ];
    for (label, pixel) in images {
        recorded.replay(&["--save", label, "-o", "saved.png"]).exits(0);
        let (size, pixels) = recorded.png("saved.png");
        assert_eq!((size, &pixels[..4]), ([64, 64], &pixel[..]), "{label}");
    }
}

fn a_texture_is_saved_as_it_is_after_one_draw() {
    let recorded = Recorded::of(&program("30", "accumulate"));
    let calls = recorded.calls();
    let copy = calls.iter().find(|call| call["command"] == "CommandEncoder.copy_texture_to_buffer");
    let canvas = copy.unwrap()["args"]["source"]["texture"]["id"].to_string();
    recorded.replay(&["--save", "square", "--at", "30"]).exits(1).says("choose one");
    // Each frame draws to its own column, then to column 15, then in another encoder to column 14.
    let draws = indices(&recorded, "RenderPass.draw");
    for (at, reds) in draws[3..6].iter().zip([[5, 5, 5], [5, 10, 5], [5, 10, 10]]) {
        recorded.replays(&["--at", at, "--save", &canvas, "-o", "saved.png"]);
        let pixels = recorded.png("saved.png").1;
        assert_eq!([1, 15, 14].map(|column| pixels[column * 16]), reds, "at call {at}");
    }
}

fn a_name_and_an_id_must_agree() {
    let recorded = Recorded::of(&program("30", "hidden"));
    let history = |name| recorded.tool(&["state", "app.trace", "--object", name]);
    for name in ["5", "#5", "Buffer#5", "../odd one#5", "\"../odd one\"#5"] {
        history(name).exits(0).says("creates \"../odd one\"#5");
    }
    history("mapped#5").exits(1).says("no object is called `mapped#5`\n");
    recorded.tool(&["dump", "app.trace", "--object", "mapped#5"]).says("no call matches");
    recorded.replay(&["--save", "mapped#5", "--at", "9"]).exits(1).says("`mapped#5` up to call 9");
    recorded.replay(&["--timeout", "0"]).exits(2);
}

fn a_replay_stops_inside_a_query() {
    let recorded = Recorded::of(&program("30", "passes"));
    let first = |command| indices(&recorded, command)[0].parse::<u64>().unwrap();
    for at in
        first("RenderPass.begin_occlusion_query") - 1..=first("RenderPass.end_occlusion_query")
    {
        let ran = recorded.replay(&["--at", &at.to_string()]).exits(0);
        assert_eq!(ran.stderr, "", "at call {at}");
    }
}

fn two_runs_do_not_differ() {
    let [first, second] = ["31"; 2].map(|major| Recorded::of(&program(major, "random-7")));
    let ran = first.tool(&["diff", "app.trace", second.path("app.trace").to_str().unwrap()]);
    ran.exits(0).says("no difference");
}

fn debug_groups_nest_in_a_dump() {
    let recorded = Recorded::of(&program("30", "accumulate"));
    let ran = recorded.tool(&["dump", "app.trace", "--frames", "11"]).exits(0);
    (ran.says("f11   RenderPass#").says("f11     RenderPass.push_debug_group("))
        .says("f11       RenderPass.set_pipeline(")
        .says("f11     RenderPass.pop_debug_group(");
}
