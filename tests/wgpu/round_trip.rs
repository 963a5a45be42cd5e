//! Capture changes nothing that a program sees, and replay gives what the program got.

use libtest_mimic::Trial;

use crate::tool::{Recorded, TOOL, command, example, program, run};
use crate::{MAJORS, trial, trials};

/// The programs that either major version can replay, with the options that they need.
const PORTABLE: [(&str, &[&str]); 14] = [
    ("abandoned", &[]),
    ("callbacks", &[]),
    ("copies", &[]),
    ("equality", &[]),
    ("lifetimes", &[]),
    ("mapping", &[]),
    ("passes", &[]),
    ("shaders", &[]),
    ("staging", &[]),
    ("thread_end", &[]),
    ("threads", &[]),
    ("timestamps", &[]),
    ("unchecked", &["--trust"]),
    ("twice", &[]),
];

/// Those that use what the other version lacks, or ask for limits that only their own grants.
const BOUND: [(&str, &[&str]); 3] =
    [("experimental", &["--trust"]), ("naga", &[]), ("newest", &["--trust"])];

pub fn all() -> Vec<Trial> {
    let mut all = trials![altered_upload_is_a_mismatch, eframe_application_is_recorded];
    for &(name, _) in wgpu_examples::HEADLESS {
        all.push(trial(format!("round_trip::example::{name}"), move || {
            let recorded = unchanged_by_capture(&example(name), 0);
            MAJORS.iter().for_each(|major| drop(recorded.replays(&["--wgpu", major])));
        }));
    }
    for major in MAJORS {
        for (name, options) in PORTABLE {
            all.push(trial(format!("round_trip::{major}::{name}"), move || {
                let recorded = unchanged_by_capture(&program(major, name), 0);
                MAJORS
                    .iter()
                    .for_each(|on| drop(recorded.replays(&[options, &["--wgpu", on]].concat())));
            }));
        }
        for (name, options) in BOUND {
            all.push(trial(format!("round_trip::{major}::{name}"), move || {
                unchanged_by_capture(&program(major, name), 0).replays(options);
            }));
        }
        let others: [(_, fn(&str)); 4] =
            [("errors", errors), ("fatal", fatal), ("churn", churn), ("window", window)];
        all.extend(others.map(|(name, test)| {
            trial(format!("round_trip::{major}::{name}"), move || test(major))
        }));
    }
    all
}

pub fn unchanged_by_capture(line: &[&str], status: i32) -> Recorded {
    let plain = run(&mut command(line)).exits(status);
    let recorded = Recorded::empty();
    let captured = recorded.record(&[], line).exits(status);
    assert_eq!(captured.stdout, plain.stdout);
    assert!(!captured.stderr.contains("incomplete"), "{}", captured.stderr);
    recorded
}

fn altered_upload_is_a_mismatch() {
    let altered = Recorded::of(&example("compute")).edited("Buffer.write_mapped", |values| {
        values[1] = apic_tools::Value::Blob(apic_tools::Blob::Inline(&[9, 0, 0, 0]));
    });
    let calls = altered.calls();
    let readback = calls.iter().find(|call| call["command"] == "Buffer.read_mapped").unwrap();
    let place = format!("mismatch at call {} (Buffer.read_mapped)", readback["index"]);
    altered.replay(&[]).exits(1).says(&place);
}

fn errors(major: &str) {
    let recorded = unchanged_by_capture(&program(major, "errors"), 0);
    let replayed = recorded.replay(&[]).exits(0).says("1 readback matched");
    let calls = recorded.calls();
    for name in ["Queue.write_buffer", "Device.create_shader_module", "CommandEncoder.finish"] {
        let first = calls.iter().find(|call| call["command"] == name).unwrap();
        let place = format!("error raised at call {} ({name})", first["index"]);
        assert!(replayed.stderr.contains(&place), "{place} is not in {}", replayed.stderr);
    }
    let ignored = unchanged_by_capture(&program(major, "ignored"), 0);
    ignored.replay(&[]).exits(0).says("2 errors raised, 2 recorded");
}

fn fatal(major: &str) {
    let recorded = unchanged_by_capture(&program(major, "fatal"), 101);
    recorded
        .replay(&[])
        .says("(Queue.write_buffer)")
        .says("COPY_DST")
        .says("1 error raised, 1 recorded");
}

fn churn(major: &str) {
    let recorded = Recorded::empty();
    let trace = recorded.path("app.trace");
    let trace = trace.to_str().unwrap();
    let record = [&[TOOL, "record", "-o", trace, "--"], &program(major, "churn")[..]].concat();
    for line in [&record[..], &[TOOL, "replay", trace]] {
        let ran = run(&mut command(&[&["time", "--format", "%M"], line].concat())).exits(0);
        let peak_kib: u64 = ran.stderr.lines().last().unwrap().parse().unwrap();
        assert!(peak_kib < 400 << 10, "{line:?} took {peak_kib} KiB");
    }
}

fn window(major: &str) {
    let plain = Recorded::empty();
    let printed = plain.record(&[], &program(major, "window")).exits(0).stdout;
    plain.replay(&["--png", "frames"]).exits(0).says("3 images saved");
    for (frame, red) in [0, 51, 255].into_iter().enumerate() {
        let (size, pixels) = plain.png(&format!("frames/frame-{frame:05}.png"));
        assert_eq!((size, &pixels[..4]), ([100, 60], &[red, 0, 255, 255][..]));
    }
    // Keeping frames needs another usage on the window's textures, which the program must not see.
    let kept = Recorded::empty();
    assert_eq!(
        kept.record(&["--keep-results"], &program(major, "window")).exits(0).stdout,
        printed
    );
    MAJORS.iter().for_each(|on| drop(kept.replays(&["--wgpu", on]).says("3 readbacks matched")));
    kept.replays(&["--png", "frames"]).says("; 3 images saved");
}

fn eframe_application_is_recorded() {
    let recorded = Recorded::with(&["--keep-results"], &example("window"));
    recorded.replays(&["--png", "frames"]);
    let (size, pixels) = recorded.png("frames/frame-00002.png");
    assert_eq!(size, [384, 256]);
    assert!(pixels.chunks(4).any(|pixel| pixel != &pixels[..4]));
}
