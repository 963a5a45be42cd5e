//! Status 0 means that the recorded run came back, and the other tools agree with `replay`.

use apic_tools::{Trace, TraceWriter};

use crate::shell::{Shell, assert_has};
use crate::wheel::with_program;

const REPLAY: &str = "webgpu-trace replay t.trace 2>&1";
const EXPORT: &str = "rm -rf out; webgpu-trace export t.trace -o out; \
    make -s -C out run CFLAGS='-Wall -Werror' 2>&1";

fn faults() -> Shell {
    with_program("$PROGRAMS/faults.c", "-lX11")
}

/// Records to `t.trace`, and gives the program's status.
fn record(shell: &Shell, case: &str) -> i32 {
    let display = if case.starts_with("window") { "xvfb-run -a" } else { "" };
    let record = format!("webgpu-trace record -o t.trace -- ./program {case}");
    // The status of `xvfb-run` can be one of its own.
    shell.try_run(&format!("rm -f t.trace status; {display} sh -c '{record}; echo $? > status'"));
    shell.run("cat status").trim().parse().unwrap()
}

/// Copies `t.trace` to `edited.trace`, with the calls to one command left out or made to another.
fn replace(shell: &Shell, command: &str, with: Option<&str>) {
    let trace = Trace::open_as_recorded(shell.path("t.trace")).unwrap();
    let mut writer = TraceWriter::create(&trace, shell.path("edited.trace")).unwrap();
    let mut calls = trace.calls();
    while let Some(mut call) = calls.next_call().unwrap() {
        if call.definition().name != command {
            writer.copy(&call).unwrap();
        } else if let Some(other) = with {
            call.command = trace.schema().command(other).unwrap();
            writer.copy(&call).unwrap();
        }
    }
    writer.finish().unwrap();
}

#[test]
fn the_loss_of_a_device_is_compared() {
    let shell = faults();
    assert_eq!(record(&shell, "lost"), 0);
    // This library tells of it with an error at the next use.
    assert_has(&shell.run(REPLAY), "Parent device is lost");
    assert_has(&shell.run(EXPORT), "Parent device is lost");
    replace(&shell, "wgpuDeviceDestroy", None);
    assert_has(&shell.fail("webgpu-trace replay edited.trace >&2"), "1 recorded, 1 missing");
    replace(&shell, "uncapturedError", Some("deviceLost"));
    let replayed = shell.fail("webgpu-trace replay edited.trace >&2");
    assert_has(&replayed, "the recorded loss of a device did not recur");
}

#[test]
fn an_error_that_aborted_the_program_comes_back() {
    let shell = faults();
    assert_eq!(record(&shell, "unhandled"), 134);
    let replayed = shell.run(REPLAY);
    assert_has(&replayed, "the error for which the library aborted the program recurred");
}

#[test]
fn the_tools_agree_about_timestamps() {
    let shell = faults();
    assert_eq!(record(&shell, "reused"), 0);
    assert_has(&shell.run(REPLAY), "1 readback matched; 1 with varying bytes not compared");
    assert_has(&shell.run(EXPORT), "checks passed");
    assert_eq!(shell.run("grep -c 'hash(' out/main.c"), "1\n");
    assert_has(&shell.fail("webgpu-trace reduce t.trace -o small.trace"), "no error, mismatch");
    shell.run("webgpu-trace record -o again.trace -- ./program reused");
    assert_has(
        &shell.run("webgpu-trace diff t.trace again.trace"),
        "1 readback with varying bytes",
    );
    replace(&shell, "wgpuRenderPassEncoderEnd", None);
    shell.fail("webgpu-trace replay edited.trace");

    shell.run("rm t.trace; webgpu-trace record --keep-results -o t.trace -- ./program reused");
    assert_has(&shell.run(REPLAY), "2 readbacks matched, 1 apart from varying bytes\n");
    assert_has(&shell.run(EXPORT), "checks passed");
    assert_has(&shell.run("cat out/main.c"), " + 16, 240) == ");
}

#[test]
fn readbacks_take_little_address_space() {
    let shell = faults();
    assert_eq!(record(&shell, "readbacks"), 0);
    assert_has(&shell.run(&format!("ulimit -v 8000000; {REPLAY}")), "100 readbacks matched");
}

#[test]
fn a_crash_is_known_by_its_message() {
    const MESSAGE: &str = "Buffer with 'cache' label has been destroyed";
    let shell = faults();
    assert_eq!(record(&shell, "destroyed"), 134);
    assert_has(
        &shell.fail("webgpu-trace replay t.trace"),
        "the recorded run also ends at this call",
    );
    assert_has(&shell.run("webgpu-trace reduce t.trace -o small.trace --match cache"), MESSAGE);
    shell.run("webgpu-trace reduce t.trace -o small.trace");
    assert_has(&shell.fail("webgpu-trace replay small.trace"), MESSAGE);
    assert_has(&shell.run("webgpu-trace report t.trace -o page.html; cat page.html"), MESSAGE);
}

#[test]
fn a_trace_cannot_switch_validation_off() {
    let shell = faults();
    assert_eq!(record(&shell, "indirect"), 0);
    assert_has(&shell.fail("webgpu-trace replay t.trace"), "readback mismatch");
    assert_has(&shell.try_run(EXPORT).stdout, "not what was recorded");
    shell.run("webgpu-trace replay t.trace --trust");
    shell.run("webgpu-trace export t.trace -o trusted --trust; make -s -C trusted run");
}

#[test]
fn windows_give_their_errors_again() {
    let shell = faults();
    assert_eq!(record(&shell, "window discard"), 0);
    shell.run(REPLAY);
    shell.run(EXPORT);
    assert_eq!(record(&shell, "window copy"), 0);
    assert_has(&shell.run(REPLAY), "1 error raised, 1 recorded\n");
    assert_has(&shell.run(EXPORT), "COPY_SRC");
    for (case, message) in [("present", "has been destroyed"), ("reconfigure", "configured again")]
    {
        assert_eq!(record(&shell, &format!("window {case}")), 134);
        assert_has(&shell.fail("webgpu-trace replay t.trace"), message);
        let exported = shell.try_run(EXPORT);
        assert_ne!(exported.status, Some(0));
        assert_has(&exported.stdout, message);
    }
}

#[test]
fn awkward_labels_and_values_export() {
    let shell = faults();
    for seed in 1..4 {
        assert_eq!(record(&shell, &format!("awkward {seed}")), 0);
        assert_has(&shell.run(REPLAY), "31 readbacks matched");
        assert_has(&shell.run(EXPORT), "checks passed");
        assert_eq!(shell.run("grep -c 'hash(.*) == ' out/main.c"), "31\n");
    }
}

#[test]
fn one_objects_state_takes_less_memory_than_all() {
    let shell = faults();
    assert_eq!(record(&shell, "many_objects"), 0);
    let peak = |options: &str| -> u64 {
        let state = format!("webgpu-trace state t.trace {options} > state.txt");
        shell
            .run(&format!("command time --format %M -o peak {state}; cat peak"))
            .trim()
            .parse()
            .unwrap()
    };
    let (all, one) = (peak(""), peak("--object one"));
    assert!(one * 2 < all, "{one} KiB against {all} KiB");
    assert_has(&shell.run("cat state.txt"), "size: 16");
}
