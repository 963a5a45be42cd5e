//! A trace is judged by what it uses, on an adapter that has less than the recorded one.

use apic_tools::Trace;

use crate::shell::{Shell, assert_has};
use crate::wheel::{shell, with_program};

/// Leaves only OpenGL, and so one adapter fewer.
const NO_VULKAN: &str = "VK_ICD_FILENAMES=/nonexistent";
const LEFT_OUT: &str = "note: left out of the request for a device: ";

fn record(options: &str, argument: &str) -> (Shell, String) {
    let shell = with_program("$PROGRAMS/adapters.c", "");
    let printed =
        shell.run(&format!("webgpu-trace record {options} -o t.trace -- ./program {argument}"));
    (shell, printed)
}

#[test]
fn replay_and_export_take_the_nearest_adapter() {
    let (shell, printed) = record("", "");
    assert_has(&printed, "2 adapters, side 16384, statistics 1, native features 1");
    let here = shell.run("webgpu-trace replay t.trace 2>&1");
    assert!(here.contains("1 readback matched") && !here.contains(LEFT_OUT), "{here}");
    shell.run("webgpu-trace export t.trace -o out; make -s -C out program CFLAGS='-Wall -Werror'");
    assert!(!shell.run("out/program 2>&1").contains(LEFT_OUT));
    for (setting, option) in [(NO_VULKAN, ""), ("WGPU_BACKEND=gl", ""), ("", "--backend gl")] {
        let replayed = shell.run(&format!("{setting} webgpu-trace replay t.trace {option} 2>&1"));
        assert_eq!(replayed.matches(LEFT_OUT).count(), 1, "{replayed}");
        ["PipelineStatisticsQuery", "1 readback matched"]
            .iter()
            .for_each(|it| assert_has(&replayed, it));
        shell.run(&format!("rm -r out; webgpu-trace export t.trace -o out {option}"));
        assert_has(&shell.run(&format!("{setting} make -s -C out run 2>&1")), LEFT_OUT);
    }
    assert_has(&shell.fail("webgpu-trace replay t.trace --backend metal"), "no adapter for metal");
    let nothing = format!("{NO_VULKAN} __EGL_VENDOR_LIBRARY_FILENAMES=/nonexistent");
    assert_has(&shell.fail(&format!("{nothing} webgpu-trace replay t.trace")), "found no adapter");
}

#[test]
fn a_request_that_was_refused_is_refused_again() {
    let (shell, _) = record("", "probe");
    assert!(!shell.run("webgpu-trace replay t.trace 2>&1").contains(LEFT_OUT));
    let exported = shell.run("webgpu-trace export t.trace -o out; make -s -C out run 2>&1");
    assert_has(&exported, "the adapter gave no device");
    assert_has(&exported, "checks passed");
}

#[test]
fn the_call_that_needs_a_missing_feature_is_named() {
    let (shell, _) = record("", "statistics");
    shell.run("webgpu-trace replay t.trace");
    let refused = shell.fail("webgpu-trace replay t.trace --backend gl");
    assert_has(
        &refused,
        "(wgpuDeviceCreateQuerySet): it needs the feature PipelineStatisticsQuery",
    );
    assert_has(&refused, "record --portable");
}

#[test]
fn a_portable_recording_shows_only_what_most_adapters_have() {
    let (shell, printed) = record("--portable", "");
    assert_has(&printed, "side 8192, statistics 0, native features 0");
    let limits = shell.run("webgpu-trace dump t.trace --full --command wgpuAdapterGetLimits");
    assert_has(&limits, "maxTextureDimension2D: 8192");
    assert_has(&shell.run("webgpu-trace replay t.trace"), "1 readback matched");
}

#[test]
fn a_pygfx_scene_replays_on_opengl() {
    let shell = shell();
    shell.run("webgpu-trace record --keep-results -o t.trace -- python $PROGRAMS/scene.py 2");
    let replay = format!("{NO_VULKAN} webgpu-trace replay t.trace --png frames");
    assert_has(&shell.run(&format!("{replay} --tolerance 24")), "2 readbacks matched");
    assert_eq!(shell.fail(&replay).matches(LEFT_OUT).count(), 1);
    let trace = Trace::open_as_recorded(shell.path("t.trace")).unwrap();
    let (mut calls, mut times) = (trace.calls(), Vec::new());
    while let Some(call) = calls.next_call().unwrap() {
        times.extend(call.time());
    }
    assert!(times.len() == 2 && times[0] < times[1], "each frame has its time: {times:?}");
}

#[test]
fn a_feature_is_named_even_if_the_error_does_not_name_it() {
    let shell = shell();
    shell.run("webgpu-trace record -o t.trace -- python $PROGRAMS/filtering.py");
    let refused = shell.fail("webgpu-trace replay t.trace --backend gl");
    assert_has(&refused, "(wgpuDeviceCreateBindGroup): it needs the feature Float32Filterable");
}
