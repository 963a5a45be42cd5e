//! `trim` stores what a frame reads in place of its history.

use std::collections::BTreeSet;

use apic_tools::{Blob, Value};
use libtest_mimic::Trial;

use crate::exported::Exported;
use crate::on_30::programs::formats::{FRAMES, SHARES};
use crate::tool::{Ran, Recorded, TOOL, command, program, run};

pub fn all() -> Vec<Trial> {
    let mut all = crate::trials![
        a_late_frame_has_only_its_own_draws,
        what_is_mapped_dropped_or_unwritable_comes_back_and_exports,
        a_replay_that_had_differed_is_told,
        without_a_device_it_keeps_dependencies_and_says_so,
        one_command_buffer_does_not_keep_its_whole_submission,
        a_draw_keeps_its_submission,
        images_that_the_frame_clears_are_not_stored,
        an_error_about_usage_stays,
    ];
    let formats = |seed| crate::trial(format!("snapshots::formats_{seed}"), move || formats(seed));
    all.extend((0..SHARES).map(formats));
    all
}

fn trim(source: &Recorded, options: &[&str]) -> (Recorded, Ran) {
    let result = Recorded::empty();
    let output = result.path("app.trace");
    let line = [&["trim", "app.trace", "-o", output.to_str().unwrap()], options].concat();
    (result, source.tool(&line).exits(0))
}

fn calls(trace: &Recorded, command: &str) -> Vec<serde_json::Value> {
    trace.calls().into_iter().filter(|call| call["command"] == command).collect()
}

fn formats(seed: u64) {
    let source = Recorded::empty();
    let name = format!("formats-{seed}");
    let printed = source.record(&[], &program(crate::MAJORS[seed as usize % 2], &name)).exits(0);
    let trace = source.open();
    let all = trace.schema().types.iter().find(|ty| ty.name() == Some("TextureFormat")).unwrap();
    let share = all.fields().iter().skip(seed as usize).step_by(SHARES as usize);
    let tried = BTreeSet::from_iter(printed.stdout.lines().filter_map(|it| it.split(' ').nth(1)));
    assert_eq!(share.filter(|format| !tried.contains(&*format.name)).count(), 0, "{tried:?}");
    assert!(printed.stdout.matches("has ").count() >= 12, "{}", printed.stdout);

    let mut random = fastrand::Rng::with_seed(seed);
    for frame in [random.u32(1..FRAMES / 2), random.u32(FRAMES / 2..FRAMES)] {
        let (trimmed, ran) = trim(&source, &["--frames", &frame.to_string()]);
        assert_eq!(ran.says(" to restore ").stderr, "", "every object has a snapshot");
        trimmed.replays(&[]).says(": 1 readback matched");
        let dispatches = calls(&source, "ComputePass.dispatch_workgroups");
        let own = dispatches.iter().filter(|call| call["frame"] == frame).count();
        assert_eq!(calls(&trimmed, "ComputePass.dispatch_workgroups").len(), own);
    }
}

fn a_late_frame_has_only_its_own_draws() {
    let (frame, ran) = trim(&Recorded::of(&program("31", "accumulate")), &["--frames", "9"]);
    // The buffer that it reads back through is filled anew, so only the canvas is stored.
    assert_eq!(ran.says("to restore 1 object\n").stderr, "");
    frame.replays(&[]);
    assert_eq!(calls(&frame, "RenderPass.draw").len(), 3);
    // A trace with snapshots is a trace like any other.
    trim(&frame, &["--frames", "0"]).0.replays(&[]);
}

fn what_is_mapped_dropped_or_unwritable_comes_back_and_exports() {
    let (frame, ran) = trim(&Recorded::of(&program("30", "carried")), &["--frames", "2-4"]);
    let notes = ran.says("to restore 5 objects").says("result of an earlier frame").stderr;
    assert_eq!(notes.lines().count(), 1, "{notes}");
    frame.replays(&[]).says(": 3 readbacks matched");
    let mut exported = Exported::new("30");
    exported.add("carried", &frame, "app.trace", &[]);
    exported.build();
    exported.run("carried").exits(0);
}

fn a_replay_that_had_differed_is_told() {
    let source = Recorded::of(&program("30", "carried")).edited("Buffer.write_mapped", |values| {
        values[1] = Value::Blob(Blob::Inline(&[9; 16]));
    });
    trim(&source, &["--frames", "3"]).1.says("the replay had already differed").says("mismatch");
}

fn without_a_device_it_keeps_dependencies_and_says_so() {
    let source = Recorded::of(&program("30", "accumulate"));
    let (by_choice, ran) = trim(&source, &["--frames", "9", "--no-replay"]);
    assert_eq!(ran.says("by dependencies only").stderr, "");
    let output = source.path("frame.trace");
    let mut line = command(&[TOOL, "trim", "--frames", "9", "--backend", "vulkan", "-o"]);
    line.arg(&output).arg(source.path("app.trace"));
    let line = line.env("VK_ICD_FILENAMES", source.path("none")).env_remove("VK_DRIVER_FILES");
    run(line).exits(0).says("found no adapter").says("by dependencies only");
    source.tool(&["diff", "frame.trace", by_choice.path("app.trace").to_str().unwrap()]).exits(0);
    by_choice.replays(&[]);
}

fn one_command_buffer_does_not_keep_its_whole_submission() {
    let source = Recorded::of(&program("30", "layers"));
    let (frame, _) = trim(&source, &["--frames", "2", "--no-replay"]);
    frame.replays(&[]);
    let passes = calls(&frame, "CommandEncoder.begin_render_pass");
    let labels = Vec::from_iter(passes.iter().map(|it| it["args"]["desc"]["label"].clone()));
    assert_eq!(labels, ["lasting", "cleared"]);
}

fn images_that_the_frame_clears_are_not_stored() {
    let (frame, _) = trim(&Recorded::of(&program("30", "layers")), &["--frames", "2"]);
    frame.replays(&[]);
    let [upload] = &calls(&frame, "Queue.write_texture")[..] else { panic!("one upload") };
    assert_eq!(upload["args"]["texture"]["origin"]["z"], 1);
    assert_eq!(upload["args"]["size"]["depth_or_array_layers"], 1);
}

fn a_draw_keeps_its_submission() {
    let source = Recorded::of(&program("30", "accumulate"));
    let draws = calls(&source, "RenderPass.draw");
    let (draw, passes) =
        (&draws[3 * 9 + 1]["index"], calls(&source, "CommandEncoder.begin_render_pass"));
    let pass = passes.iter().rfind(|pass| pass["index"].as_u64() < draw.as_u64()).unwrap();
    let at = draw.to_string();
    let view = &pass["args"]["desc"]["color_attachments"][0]["view"]["id"];
    let views = calls(&source, "Texture.create_view");
    let creation = views.iter().find(|call| call["result"]["id"] == *view).unwrap();
    let texture = creation["args"]["texture"]["id"].to_string();
    let save = ["--save", &texture, "-o", "saved.png"];
    source.replay(&[&["--at", &at][..], &save].concat()).exits(0);
    for options in [&["--call", &at][..], &["--call", &at, "--no-replay"]] {
        let (trimmed, _) = trim(&source, options);
        assert_eq!(trimmed.calls().last().unwrap()["command"], "Queue.submit");
        trimmed.replay(&save).exits(0);
        assert!(trimmed.png("saved.png") == source.png("saved.png"));
    }
}

fn an_error_about_usage_stays() {
    let (frame, ran) = trim(&Recorded::of(&program("30", "misused")), &["--frames", "1"]);
    ran.says("keeps its history");
    frame.replay(&[]).exits(0).says("1 error raised, 1 recorded");
}
