//! Replay where the trace was not made, and of traces that cannot be trusted.

use apic_tools::{Blob, Value};
use libtest_mimic::Trial;

use crate::tool::{Recorded, TOOL, command, example, program, run};
use crate::{MAJORS, trials};

pub fn all() -> Vec<Trial> {
    trials![
        replays_on_opengl,
        the_examples_record_and_replay_as_vulkan,
        missing_commands_are_named_first,
        missing_device_is_an_error,
        wrong_choices_are_named,
        unchecked_calls_need_trust,
        kept_results_say_how_far_apart,
        timestamps_are_never_a_mismatch,
        overwritten_timestamps_hide_no_mismatch,
        what_is_computed_from_timestamps_varies_and_nothing_else,
        stored_traces_of_each_format_replay,
        crafted_arguments_end_in_an_error_or_a_result,
    ]
}

fn replays_on_opengl() {
    let (compute, cubes) = (Recorded::of(&example("compute")), Recorded::of(&example("cubes")));
    for major in MAJORS {
        compute.replay(&["--backend", "gl", "--wgpu", major]).exits(0).says("1 readback matched");
        cubes.replay(&["--backend", "gl", "--wgpu", major, "--png", major]).says("3 images saved");
    }
    // The noop backend draws nothing, so it is sure to differ.
    cubes.replay(&["--backend", "noop"]).exits(1).says("recorded on").says("but replayed on");
}

fn the_examples_record_and_replay_as_vulkan() {
    let tool = std::path::Path::new(TOOL).with_file_name("vulkan-trace");
    for name in ["compute", "cubes", "ui"] {
        let folder = Recorded::empty();
        let vulkan = |line: &[&str]| {
            let mut command = command(&[&[tool.to_str().unwrap()], line].concat());
            run(command.current_dir(folder.path("")).env("XDG_STATE_HOME", folder.path("state")))
        };
        let plain = run(&mut command(&example(name))).exits(0);
        let recorded = vulkan(&[&["record", "-o", "app.trace", "--"], &*example(name)].concat());
        assert_eq!(recorded.exits(0).stdout, plain.stdout);
        // The example's own capture crate leaves the trace to the layer.
        assert!(!folder.path("app.1.trace").exists());
        vulkan(&["replay", "app.trace"]).exits(0).says("readbacks matched");
    }
}

fn missing_commands_are_named_first() {
    let recorded = Recorded::of(&program("31", "newest"));
    recorded
        .replay(&["--trust", "--best-effort", "--wgpu", "30"])
        .exits(1)
        .says("wgpu 30 does not have Device.create_ray");
}

fn missing_device_is_an_error() {
    let trace = Recorded::of(&example("compute"));
    let mut replay = command(&[TOOL, "replay", "--backend", "vulkan"]);
    replay.arg(trace.path("app.trace")).env("VK_ICD_FILENAMES", trace.path("none.json"));
    run(&mut replay).exits(1).says("found no adapter");
}

fn wrong_choices_are_named() {
    let trace = Recorded::of(&example("compute"));
    trace.replay(&["--wgpu", "29"]).exits(2).says("wgpu 30 or 31");
    let absent = trace.replay(&["--backend", "metal"]).exits(1).says("no adapter for metal");
    assert!(!absent.stderr.contains("lavapipe"), "{}", absent.stderr);
    let mut replay = command(&[TOOL, "replay"]);
    replay.arg(trace.path("app.trace")).env("WGPU_BACKEND", "glide");
    run(&mut replay).exits(1).says("WGPU_BACKEND names no backend");
}

fn unchecked_calls_need_trust() {
    let recorded = Recorded::of(&program("30", "unchecked"));
    recorded.replay(&[]).exits(1).says("create_shader_module_passthrough").says("--trust");
}

fn kept_results_say_how_far_apart() {
    let recorded = Recorded::with(&["--keep-results"], &example("cubes"));
    let duller = recorded.edited("Queue.write_texture", |values| {
        let texels = (0..64).map(|at| if (at + at / 8) % 2 == 0 { 252 } else { 150 });
        values[1] = Value::Blob(Blob::Inline(texels.collect::<Vec<u8>>().leak()));
    });
    duller.replay(&["--png", "out"]).exits(1).says("it differs in");
    let first =
        duller.calls().into_iter().find(|call| call["command"] == "Buffer.read_mapped").unwrap();
    let [recorded, replayed, difference] = ["recorded", "replayed", "difference"]
        .map(|what| duller.png(&format!("out/call-{}-{what}.png", first["index"])));
    assert!(recorded != replayed && difference.0 == [512, 384]);
    duller.replay(&["--tolerance", "1", "--png", "out"]).exits(1);
    duller.replay(&["--tolerance", "3"]).exits(0).says("3 within the tolerance");
}

fn timestamps_are_never_a_mismatch() {
    for options in [&[][..], &["--keep-results"]] {
        let replayed = Recorded::with(options, &program("30", "timestamps")).replays(&[]);
        replayed.says("1 readback matched; 1 with varying bytes not compared\n");
    }
    let replayed = Recorded::of(&program("30", "profiled")).replay(&[]).exits(0);
    replayed.says("20 with varying bytes not compared (that needs --keep-results)");
    let replayed = Recorded::with(&["--keep-results"], &program("30", "profiled")).replays(&[]);
    replayed.says("20 readbacks matched, 20 apart from varying bytes");
}

fn what_is_computed_from_timestamps_varies_and_nothing_else() {
    let recorded = Recorded::of(&program("31", "timed"));
    recorded.replays(&[]).says("4 readbacks matched; 4 with varying bytes not compared\n");
    let altered = recorded.edited("Buffer.read_mapped", |values| {
        let Value::Readback { hash, .. } = &mut values[1] else { panic!("no readback") };
        *hash ^= 1;
    });
    altered.replay(&[]).exits(1).says("mismatch in 4 of 4 readbacks").says("; 4 with varying");
    // A snapshot of such a result would be compared, and would not match.
    for frame in ["1", "4", "6"] {
        recorded.tool(&["trim", "app.trace", "--frames", frame, "-o", "part.trace"]).exits(0);
        recorded.tool(&["replay", "part.trace"]).exits(0).says("1 with varying bytes not compared");
    }
}

fn overwritten_timestamps_hide_no_mismatch() {
    let recorded = Recorded::of(&program("30", "reused"));
    recorded.replays(&[]).says("4 readbacks matched");
    let altered = recorded.edited("Buffer.read_mapped", |values| match &mut values[1] {
        Value::Readback { hash, .. } => *hash ^= 1,
        other => panic!("{other:?} is no readback"),
    });
    altered.replay(&[]).exits(1).says("mismatch in 4 of 4 readbacks");
}

fn stored_traces_of_each_format_replay() {
    for (name, summary) in [
        ("format-1/compute-30", "38 calls: 1 readback matched"),
        ("format-1/staging-31", "65 calls: 1 readback matched"),
        ("format-1/killed-30", "108 calls: no readbacks"),
        ("format-2/repeating-30", "96065 calls: 4 readbacks matched"),
        ("format-2/stacks-31", "65 calls: 1 readback matched"),
        ("format-2/killed-30", "108 calls: no readbacks"),
    ] {
        let trace = format!("{}/../../tests/wgpu/{name}.trace", env!("CARGO_MANIFEST_DIR"));
        for major in MAJORS {
            run(&mut command(&[TOOL, "replay", &trace, "--wgpu", major])).exits(0).says(summary);
        }
    }
}

/// Checksums stop damage, but not someone who writes a well-formed trace with absurd arguments.
fn crafted_arguments_end_in_an_error_or_a_result() {
    fn distort(value: &mut Value, random: &mut fastrand::Rng) {
        match value {
            Value::Uint(number) => {
                *number = random.choice([0, 1, 3, 1 << 20, u32::MAX.into()]).unwrap()
            }
            Value::Handle(id) => *id = random.u64(..40),
            Value::Variant(_, inner) | Value::Optional(Some(inner)) => distort(inner, random),
            Value::List(items) | Value::Group(items) if !items.is_empty() => {
                distort(random.choice(items).unwrap(), random)
            }
            _ => {}
        }
    }
    let mut random = fastrand::Rng::with_seed(11);
    for name in ["passes", "mapping", "copies"] {
        let recorded = Recorded::of(&program("30", name));
        let calls = recorded.calls();
        for major in MAJORS.iter().cycle().take(30) {
            let target = random.choice(&calls).unwrap()["command"].as_str().unwrap();
            let crafted = recorded.edited(target, |values| {
                random.choice(values).into_iter().for_each(|value| distort(value, &mut random));
            });
            let ran = crafted.replay(&["--backend", "noop", "--wgpu", major]);
            assert!(matches!(ran.code, Some(0 | 1)), "{target} on {major}: {ran:?}");
        }
    }
}
