//! Status 0 means that the recorded run came back, and the other tools agree with `replay`.

use apic_tools::{Blob, Exit, Value};
use libtest_mimic::Trial;

use crate::exported::Exported;
use crate::tool::{Recorded, TOOL, command, program, run};
use crate::{MAJORS, trials};

pub fn all() -> Vec<Trial> {
    trials![
        errors_are_matched_by_their_place,
        a_scope_that_never_ends_may_hide_an_error,
        an_error_may_follow_the_calls_of_a_callback,
        trimmed_and_reduced_traces_keep_their_errors_in_place,
        an_instance_flag_is_suggested_for_a_missing_error,
        failing_submissions_replay_whole,
        the_loss_of_a_device_is_compared,
        a_panic_in_wgpu_must_recur_and_the_programs_own_need_not,
        windows_give_their_errors_again,
        diff_passes_over_timestamps_and_nothing_else,
        an_unstable_readback_hides_no_error,
        exports_agree_with_replay,
    ]
}

/// Records a program that ends in a panic, or in an abort if it panics again as it unwinds.
fn panicking(major: &str, name: &str) -> Recorded {
    let recorded = Recorded::empty();
    recorded.record(&[], &program(major, name));
    assert!(matches!(recorded.open().exit(), Some(Exit::Panic(_) | Exit::Status(101))), "{name}");
    recorded
}

fn errors_are_matched_by_their_place() {
    let recorded = Recorded::of(&program("30", "fault-new_error"));
    recorded.replay(&[]).exits(0).says("1 error raised, 1 recorded\n");
    let on_gl = recorded.replay(&["--backend", "gl"]).exits(1);
    on_gl.says("2 errors raised, 1 recorded, 1 new").says("not in the recorded run: call");

    let skipped = panicking("30", "fatal").repeating("Queue.write_buffer", 0);
    skipped.replay(&[]).exits(1).says("0 errors raised, 1 recorded, 1 missing").says("COPY_DST");
    let early = panicking("30", "fatal").repeating("Queue.write_buffer", 2);
    early.replay(&[]).exits(1).says("2 errors raised, 1 recorded, 1 new");
    // As many as were recorded, but one of them elsewhere.
    let mut sizes = [4, 8].into_iter();
    let moved = early.edited("Queue.write_buffer", |values| {
        values[2] = Value::Blob(Blob::Inline(&[0; 8][..12 - sizes.next().unwrap()]));
    });
    let moved = moved.edited("Device.create_buffer", |values| {
        let Value::Group(fields) = &mut values[0] else { panic!("no descriptor") };
        fields[2] = Value::Uint(wgpu_30::BufferUsages::COPY_DST.bits().into());
    });
    moved.replay(&[]).exits(1).says("1 error raised, 1 recorded, 1 new, 1 missing");
}

fn an_error_may_follow_the_calls_of_a_callback() {
    for major in MAJORS {
        let recorded = Recorded::of(&program(major, "fault-failing_map"));
        recorded.replay(&[]).exits(0).says("1 error raised, 1 recorded\n");
    }
}

fn a_scope_that_never_ends_may_hide_an_error() {
    let recorded = Recorded::of(&program("30", "fault-open_scope"));
    recorded.replay(&[]).exits(0).says("1 error raised, 0 recorded, 1 in a scope that never ends");
}

fn trimmed_and_reduced_traces_keep_their_errors_in_place() {
    let recorded = Recorded::of(&program("30", "fault-scoped"));
    recorded.replay(&[]).exits(0).says("2 errors raised, 2 recorded\n");
    let frames = (0..5).map(|frame| ("--frames", frame));
    for (option, number) in frames.chain((0..recorded.open().call_count()).map(|it| ("--call", it)))
    {
        let number = number.to_string();
        recorded.tool(&["trim", "app.trace", option, &number, "-o", "part.trace"]).exits(0);
        let ran = recorded.tool(&["replay", "part.trace"]);
        assert_eq!(ran.code, Some(0), "{option} {number}: {}{}", ran.stdout, ran.stderr);
    }
    recorded.tool(&["reduce", "app.trace", "-o", "tiny.trace"]).exits(0);
    recorded.tool(&["replay", "tiny.trace"]).exits(0).says("1 error raised");
}

fn an_instance_flag_is_suggested_for_a_missing_error() {
    let recorded = panicking("30", "fault-strict");
    recorded.replay(&[]).exits(1).says("1 missing").says("WGPU_STRICT_WEBGPU_COMPLIANCE=1");
    let mut replay = command(&[TOOL, "replay", "--trust"]);
    replay.arg(recorded.path("app.trace")).env("WGPU_STRICT_WEBGPU_COMPLIANCE", "1");
    run(&mut replay).exits(0).says("1 error raised, 1 recorded");
}

fn failing_submissions_replay_whole() {
    for major in MAJORS {
        for name in ["fault-failing_submits", "fault-destroyed_submits"] {
            let recorded = Recorded::of(&program(major, name));
            let calls = recorded.open().call_count();
            recorded.replay(&[]).exits(0).says(&format!("replayed {calls} calls"));
        }
    }
}

fn the_loss_of_a_device_is_compared() {
    for major in MAJORS {
        let recorded = Recorded::of(&program(major, "fault-lost"));
        recorded.replay(&[]).exits(0).says("a device was lost, as recorded");
        recorded.repeating("Device.destroy", 0).replay(&[]).exits(1).says("did not recur");
        let failed = recorded.edited("Device.lost", |values| {
            let Value::Uint(reason) = &mut values[0] else { panic!("no reason") };
            *reason ^= 1;
        });
        failed.replay(&[]).exits(1).says("a device was lost in another way");
    }
}

fn a_panic_in_wgpu_must_recur_and_the_programs_own_need_not() {
    for (name, status, message) in
        [("fault-panic_in_wgpu", 1, "can not be empty"), ("fault-panic_in_program", 0, "gives up")]
    {
        let recorded = panicking("30", name);
        recorded.replay(&[]).exits(status);
        recorded.tool(&["stats", "app.trace"]).says("ended by                 a panic at");
        recorded.tool(&["report", "app.trace", "-o", "page.html"]).says("1 problem");
        assert!(std::fs::read_to_string(recorded.path("page.html")).unwrap().contains(message));
    }
}

const MISUSES: [(&str, &str); 3] = [
    ("copy", "COPY_SRC"),
    ("present", "'<Surface Texture>' label has been destroyed"),
    ("reconfigure", "must be dropped before re-configuring"),
];

fn windows_give_their_errors_again() {
    for major in MAJORS {
        for (name, message) in MISUSES {
            // The newer wgpu takes the frame away, and complains when it is given back.
            let is_taken = (major, name) == ("31", "reconfigure");
            let message = if is_taken { "No surface image is currently acquired" } else { message };
            let recorded = panicking(major, &format!("window-{name}"));
            recorded.replay(&["--png", "frames"]).exits(0).says(message);
            let error = recorded.calls().into_iter().find(|it| it["command"] == "Device.error");
            let call = (error.unwrap()["index"].as_u64().unwrap() - 1).to_string();
            recorded.tool(&["trim", "app.trace", "--call", &call, "-o", "part.trace"]).exits(0);
            recorded.tool(&["replay", "part.trace"]).exits(0).says(message);
        }
        let kept = Recorded::empty();
        kept.record(&["--keep-results"], &program(major, "window-copy")).says("COPY_SRC");
        kept.replay(&[]).exits(0).says("1 error raised, 1 recorded");
        let discarded = Recorded::of(&program(major, "window-discard")).replay(&[]).exits(0);
        discarded.says("no readbacks to compare; 1 frame not compared\n");
    }
}

fn diff_passes_over_timestamps_and_nothing_else() {
    for (options, summary) in
        [(&[][..], "20 readbacks with varying"), (&["--keep-results"], "calls\n")]
    {
        let line = program("30", "profiled");
        let (first, second) = (Recorded::with(options, &line), Recorded::with(options, &line));
        let diff = |other: &Recorded| {
            first.tool(&["diff", "app.trace", other.path("app.trace").to_str().unwrap()])
        };
        diff(&second).exits(0).says(summary);
        if !options.is_empty() {
            let mut bytes = [0; 64];
            bytes[40] = 7;
            let altered = second.edited("Buffer.read_mapped", |values| {
                let kept = Some(Blob::Inline(bytes.to_vec().leak()));
                values[1] = Value::Readback { len: 64, hash: 1, kept };
            });
            diff(&altered).exits(1).says("different in 1 byte from 40 to 40");
        }
    }
}

const TOO_MANY: &str = "must be less or equal to 65535";

fn an_unstable_readback_hides_no_error() {
    let recorded = panicking("30", "fault-racy");
    recorded
        .replay(&[])
        .exits(1)
        .says("is unstable")
        .says("1 unstable; 1 error raised, 1 recorded");
    recorded.replay(&["--best-effort"]).exits(0);
    let reduced = recorded.tool(&["reduce", "app.trace", "-o", "tiny.trace"]).exits(0);
    reduced.says("passing over 1 unstable readback").says(TOO_MANY);
    recorded.tool(&["replay", "tiny.trace"]).exits(0).says("1 error raised, 1 recorded");
}

fn exports_agree_with_replay() {
    let mut exported = Exported::new("30");
    let seeds = ["awkward_1", "awkward_2", "awkward_3", "awkward_4"];
    for name in seeds {
        let recorded = Recorded::of(&program("30", &name.replace('_', "-")));
        recorded.replays(&[]).says("24 readbacks matched");
        let main = exported.add(name, &recorded, "app.trace", &[]);
        assert_eq!(main.matches("assert_eq!").count(), 24);
    }
    let timed = Recorded::with(&["--keep-results"], &program("30", "profiled"));
    assert_eq!(exported.add("timed", &timed, "app.trace", &[]).matches("[16..64]").count(), 20);
    exported.add("racy", &panicking("30", "fault-racy"), "app.trace", &[]);
    for (name, _) in MISUSES {
        exported.add(name, &panicking("30", &format!("window-{name}")), "app.trace", &[]);
    }

    exported.build();
    seeds.iter().chain(&["timed"]).for_each(|name| drop(exported.run(name).exits(0)));
    exported.run("racy").exits(101).says("this readback is not the recorded one").says(TOO_MANY);
    MISUSES.iter().for_each(|(name, message)| drop(exported.run(name).exits(101).says(message)));
}
