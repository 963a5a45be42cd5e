//! `trim` and `reduce` on real programs.

use apic_tools::Value;
use libtest_mimic::Trial;

use crate::tool::{Recorded, example, program};

pub fn all() -> Vec<Trial> {
    let mut all = crate::trials![
        a_bundle_from_frame_0_runs_in_frame_100,
        a_texture_keeps_the_frames_since_it_was_cleared,
        a_copy_outlives_its_source,
        an_upload_keeps_the_submission_that_delivers_it,
        reused_queries_and_readback_buffers_tie_no_frames_together,
        a_presented_frame_is_the_same_alone,
        an_error_in_the_middle_of_egui_reduces,
        a_mismatch_reduces,
        a_command_that_removes_its_file_loses_nothing,
        a_write_that_fails_in_a_scope_replaces_nothing,
        a_frame_of_drops_gives_no_empty_trace,
    ];
    let random =
        |seed| crate::trial(format!("shrinking::random_{seed}"), move || random_program(seed));
    all.extend((1..=4).map(random));
    all
}

/// The trace that a command writes.
fn derived(source: &Recorded, arguments: &[&str]) -> Recorded {
    let result = Recorded::empty();
    let output = result.path("app.trace");
    source.tool(&[arguments, &["app.trace", "-o", output.to_str().unwrap()]].concat()).exits(0);
    result
}

fn count(trace: &Recorded, command: &str) -> usize {
    trace.calls().iter().filter(|call| call["command"] == command).count()
}

/// Trims to these frames, which must read back what they did and hold no unused buffer, both with
/// snapshots and without. Gives the trace without.
fn trimmed(source: &Recorded, frames: &str, readbacks: &str) -> Recorded {
    let [_, result] = [&[][..], &["--no-replay"]].map(|options| {
        let result = derived(source, &[&["trim", "--frames", frames], options].concat());
        result.replays(&[]).says(&format!(": {readbacks} matched"));
        assert!(!result.tool(&["dump", "app.trace"]).exits(0).stdout.contains("unused"));
        result
    });
    result
}

fn a_bundle_from_frame_0_runs_in_frame_100() {
    let source = Recorded::of(&program("30", "bundle"));
    let frame = trimmed(&source, "100", "1 readback");
    assert_eq!(count(&frame, "Queue.submit"), 2);
    // The parents of the pipeline and of the view go when they did.
    assert_eq!(count(&frame, "ShaderModule.drop"), 1);
    assert_eq!(count(&frame, "Texture.drop"), 1);
    let before = trimmed(&source, "98-99", "2 readbacks");
    assert_eq!(count(&before, "Device.create_render_pipeline"), 0);
}

fn a_texture_keeps_the_frames_since_it_was_cleared() {
    let frame = trimmed(&Recorded::of(&program("31", "accumulate")), "9", "1 readback");
    assert_eq!(count(&frame, "RenderPass.draw"), 3 * (4..=9).count());
    assert_eq!(count(&frame, "Queue.submit"), (4..=9).count() + 2);
}

fn a_copy_outlives_its_source() {
    let frame = trimmed(&Recorded::of(&program("30", "late_copy")), "2", "1 readback");
    assert_eq!((count(&frame, "Queue.submit"), count(&frame, "Queue.write_buffer")), (2, 1));
}

fn an_upload_keeps_the_submission_that_delivers_it() {
    let source = Recorded::of(&program("30", "uploads"));
    for frame in ["1", "2"] {
        assert_eq!(count(&trimmed(&source, frame, "1 readback"), "Queue.submit"), 1);
    }
}

fn reused_queries_and_readback_buffers_tie_no_frames_together() {
    let frame = derived(&Recorded::of(&program("30", "profiled")), &["trim", "--frames", "19"]);
    frame.replay(&[]).exits(0);
    assert_eq!(count(&frame, "Queue.submit"), 1);
}

fn a_write_that_fails_in_a_scope_replaces_nothing() {
    let source = Recorded::of(&program("30", "caught"));
    for frame in ["2", "4"] {
        derived(&source, &["trim", "--frames", frame]).replay(&[]).says(": 1 readback matched");
    }
}

fn a_frame_of_drops_gives_no_empty_trace() {
    let source = Recorded::of(&program("30", "late_copy"));
    let ran = source.tool(&["trim", "app.trace", "--frames", "3", "-o", "last.trace"]);
    ran.exits(1).says("nothing to keep");
    assert!(!source.path("last.trace").exists());
}

fn a_presented_frame_is_the_same_alone() {
    let source = Recorded::with(&["--keep-results"], &example("window"));
    let frame = trimmed(&source, "2", "1 readback");
    assert_eq!(count(&frame, "Queue.present"), 1);
    let calls = frame.calls();
    let present = calls.iter().find(|call| call["command"] == "Queue.present").unwrap();
    let (at, texture) =
        (present["index"].to_string(), present["args"]["texture"]["id"].to_string());
    frame.replays(&["--png", ".", "--at", &at, "--save", &texture, "-o", "saved.png"]);
    let colours = |name| frame.png(name).1.chunks(4).map(|it| it[..3].to_vec()).collect::<Vec<_>>();
    assert!(colours("saved.png") == colours("frame-00000.png"));
}

fn random_program(seed: u64) {
    let source =
        Recorded::of(&program(crate::MAJORS[seed as usize % 2], &format!("random-{seed}")));
    let mut kept = 0;
    for frame in [5, 9, 12, 14, 15] {
        kept += trimmed(&source, &frame.to_string(), "1 readback").open().call_count();
    }
    trimmed(&source, "7-10", "4 readbacks");
    assert!(kept < 5 * source.open().call_count() * 2 / 3, "{kept} calls were kept");
}

/// The error needs egui's pipeline, bind groups and buffers, all from the first frame.
fn an_error_in_the_middle_of_egui_reduces() {
    let mut draws = 0;
    let source = Recorded::of(&example("ui")).edited("RenderPass.draw_indexed", |values| {
        draws += 1;
        if draws == 4 {
            values[0] = Value::Group(vec![Value::Uint(0), Value::Uint(3_000_000)]);
        }
    });
    let reduced = derived(&source, &["reduce"]);
    reduced.replay(&[]).exits(1).says("3000000").says("1 error raised");
    assert!(reduced.open().call_count() <= 30, "{}", reduced.tool(&["dump", "app.trace"]).stdout);
}

fn a_mismatch_reduces() {
    let source = Recorded::of(&program("30", "late_copy")).edited("Queue.write_buffer", |values| {
        values[2] = Value::Blob(apic_tools::Blob::Inline(&[4, 0, 0, 0]));
    });
    let reduced = derived(&source, &["reduce"]);
    reduced.replay(&[]).exits(1).says("mismatch in 1 of 1 readback");
    assert_eq!((count(&reduced, "Queue.write_buffer"), count(&reduced, "Queue.submit")), (1, 2));
}

fn a_command_that_removes_its_file_loses_nothing() {
    let source = Recorded::of(&program("30", "late_copy"));
    let test = ["sh", "-c", "rm \"$0\"; false"];
    let ran = source.tool(&[&["reduce", "app.trace", "-o", "out.trace", "--"][..], &test].concat());
    ran.exits(0).says("with no calls at all");
    source.replays(&[]);
}
