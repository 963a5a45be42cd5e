//! Linked C programs.

use apic_tools::schema::{Field, Type, TypeId};
use apic_tools::{Trace, TraceWriter, Value};

use crate::shell::{Shell, assert_has};
use crate::wheel::{ROOT, with_program};

const EXPORT: &str =
    "webgpu-trace export t.trace -o out; make -s -C out run CFLAGS='-Wall -Werror' 2>&1";

/// Records one case to `t.trace`. It must print what it does without the recorder.
fn record(case: &str) -> Shell {
    let shell = with_program("$PROGRAMS/cases.c", "");
    let recorded = shell.try_run(&format!("webgpu-trace record -o t.trace -- ./program {case}"));
    assert_eq!(
        (recorded.status, recorded.stdout),
        (Some(0), shell.run(&format!("./program {case}")))
    );
    assert_eq!(
        recorded.stderr.contains("incomplete"),
        case == "unknown_extension",
        "{}",
        recorded.stderr
    );
    shell
}

#[test]
fn a_window_replays_without_a_display() {
    let shell = with_program("$PROGRAMS/window.c", "-lX11");
    let printed = shell.run("xvfb-run -a sh -c './program; webgpu-trace record -o t.trace -- ./program' 2>/dev/null | grep -x '[0-9a-f]*'");
    let sums: Vec<_> = printed.lines().collect();
    assert!(sums.len() == 6 && sums[..3] == sums[3..] && sums[0] != sums[1], "{printed}");
    let printed = shell.run("for run in $(seq 20); do webgpu-trace replay t.trace; done");
    assert_eq!(
        printed.matches(" 3 readbacks matched; 3 frames not compared\n").count(),
        20,
        "{printed}"
    );
    assert_has(
        &shell.run("webgpu-trace replay t.trace --png frames; ls frames"),
        "frame-00002.png",
    );
    assert_has(
        &shell.run("webgpu-trace trim t.trace --frames 1 -o 1.trace; webgpu-trace replay 1.trace"),
        "1 readback matched",
    );
    assert_has(&shell.run(EXPORT), "checks passed");
}

#[test]
fn writes_through_mappings_replay() {
    let shell = record("mappings");
    assert_has(&shell.run("webgpu-trace replay t.trace"), "readbacks matched");
    let dump = shell.run("webgpu-trace dump t.trace --object staging");
    ["data: <8 bytes: 0303030301010101>", "wgpuBufferRelease.shared(staging#"]
        .iter()
        .for_each(|it| assert_has(&dump, it));
    assert_has(&shell.run(EXPORT), "checks passed");
    shell.run("webgpu-trace record -o again.trace -- ./program mappings; webgpu-trace diff t.trace again.trace");
}

#[test]
fn a_buffer_can_be_saved() {
    let shell = record("upload");
    let last = shell.json("webgpu-trace dump t.trace --format json").pop().unwrap();
    shell.run(&format!(
        "webgpu-trace replay t.trace --at {} --save words -o words.bin",
        last["index"]
    ));
    let expected: Vec<u8> = (0..16).chain([0; 48]).collect();
    assert_eq!(std::fs::read(shell.path("words.bin")).unwrap(), expected);
}

#[test]
fn an_upload_is_recorded_as_far_as_it_is_used() {
    let shell = record("upload");
    assert_has(&shell.run("webgpu-trace dump t.trace"), "data: <200 bytes>, dataSize: 1048576");
    assert_has(&shell.run("webgpu-trace replay t.trace"), "1 readback matched");
}

/// Replays `t.trace` with a number in place of one argument of a command, and gives the error.
fn replay_with(shell: &Shell, command: &str, position: usize, number: u64) -> String {
    let trace = Trace::open_as_recorded(shell.path("t.trace")).unwrap();
    let (mut writer, mut calls) =
        (TraceWriter::create(&trace, shell.path("bad.trace")).unwrap(), trace.calls());
    while let Some(call) = calls.next_call().unwrap() {
        let mut values = call.values().unwrap();
        if call.definition().name == command {
            values[position] = Value::Uint(number);
        }
        writer.copy_with(&call, &values).unwrap();
    }
    writer.finish().unwrap();
    shell.fail("webgpu-trace replay bad.trace")
}

#[test]
fn a_length_that_the_data_does_not_bear_out_is_refused() {
    let expected =
        "(wgpuQueueWriteBuffer): its arguments claim 64 bytes of data where the trace holds 16";
    assert_has(&replay_with(&record("upload"), "wgpuQueueWriteBuffer", 3, 64), expected);

    let shell = with_program(&format!("{ROOT}/benches/webgpu/draws.c"), "");
    shell.run("webgpu-trace record -o t.trace -- ./program 1000 1");
    let expected = "SetBindGroup): its arguments claim 8 bytes of data where the trace holds 4";
    assert_has(&replay_with(&shell, "wgpuRenderPassEncoderSetBindGroup", 2, 2), expected);
}

#[test]
fn a_trace_outlives_a_pointer_gaining_or_losing_forms() {
    let shell = record("mappings");
    let mut schema = Trace::open_as_recorded(shell.path("t.trace")).unwrap().schema().clone();
    let command = schema.commands.iter_mut().find(|it| it.name == "writeMapped").unwrap();
    let usual = std::mem::replace(&mut command.params[1].ty, TypeId(schema.types.len() as u32));
    schema.types.push(Type::Union { name: "void*".into(), variants: vec![Field::new("", usual)] });

    let trace =
        Trace::open(shell.path("t.trace"), &serde_json::to_string(&schema).unwrap()).unwrap();
    let mut writer = TraceWriter::create(&trace, shell.path("other.trace")).unwrap();
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call().unwrap() {
        writer.copy(&call).unwrap();
    }
    writer.finish().unwrap();
    assert_has(&shell.run("webgpu-trace replay other.trace"), "2 readbacks matched");
}

#[test]
fn errors_are_reproduced_and_reduced() {
    let shell = record("errors");
    let replayed = shell.run("webgpu-trace replay t.trace 2>&1");
    ["(wgpuQueueWriteBuffer): ", "2 errors raised, 2 recorded"]
        .iter()
        .for_each(|it| assert_has(&replayed, it));
    shell.run("webgpu-trace reduce t.trace -o small.trace; mv small.trace t.trace");
    assert!(shell.run("webgpu-trace dump t.trace").lines().count() <= 10);
    assert_has(&shell.run(EXPORT), "overrun");
}

#[test]
fn timestamps_are_not_compared() {
    assert_has(
        &record("timestamps").run("webgpu-trace replay t.trace"),
        "1 with varying bytes not compared",
    );
}

#[test]
fn an_unknown_extension_loses_nothing_else() {
    let dump = record("unknown_extension").run("webgpu-trace dump t.trace 2>&1");
    ["a type that is not described", "after#"].iter().for_each(|it| assert_has(&dump, it));
}

#[test]
fn a_child_that_only_exits_leaves_the_trace_alone() {
    let shell = record("forks");
    assert_eq!(shell.run("ls *.trace"), "t.trace\n");
    assert_has(
        &shell.run("webgpu-trace verify t.trace; webgpu-trace replay t.trace"),
        "readbacks matched",
    );
}

#[test]
fn the_call_that_aborts_is_in_the_trace() {
    let shell = with_program("$PROGRAMS/cases.c", "");
    assert_eq!(
        shell.try_run("webgpu-trace record -o t.trace -- ./program aborts").status,
        Some(134)
    );
    assert_has(
        &shell.fail("webgpu-trace replay t.trace"),
        "(wgpuBufferGetMappedRange): the library crashed",
    );
}

#[test]
fn another_abi_is_refused() {
    let shell = record("mappings");
    shell.run("echo 'unsigned wgpuGetVersion(void) { return 0x1B000400; }' | cc -shared -fPIC -o old.so -x c -");
    for command in [
        "webgpu-trace replay t.trace --library old.so",
        "webgpu-trace record -o old.trace --library old.so -- ./program mappings",
        "webgpu-trace record -o old.trace -- python -c \"import ctypes; ctypes.CDLL('./old.so').wgpuGetVersion\"",
    ] {
        assert_has(
            &shell.fail(command),
            "is wgpu-native 27.0.4.0, but this tool is for the ABI of wgpu-native 29",
        );
    }
}
