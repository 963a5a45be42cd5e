//! `wgpu-trace` on traces of `webgpu.h`. It must be built too, as it is by `cargo test
//! --workspace`.

use crate::shell::{Shell, assert_has};
use crate::wheel::{ROOT, shell, with_program};

/// Runs `wgpu-trace` with nothing that leads to wgpu-native.
const TOOL: &str = "env -u VIRTUAL_ENV -u RESOURCES -u LIBRARY wgpu-trace";

fn record(shell: Shell, program: &str) -> Shell {
    shell.run(&format!("rm -f t.trace; webgpu-trace record -o t.trace -- {program}"));
    shell
}

/// Both tools must come to the same verdict, after as many calls.
fn replays_alike(shell: &Shell) -> String {
    let verdict = |tool| {
        let printed = shell.run(&format!("{tool} replay t.trace"));
        let (calls, rest) = printed.lines().last().unwrap().split_once(" calls").unwrap();
        let readbacks = rest.split_once(" readback").and_then(|it| it.0.rsplit(' ').next());
        (calls.to_owned(), readbacks.map(str::to_owned), printed)
    };
    let (native, mapped) = (verdict("webgpu-trace"), verdict(TOOL));
    assert_eq!((&native.0, &native.1), (&mapped.0, &mapped.1), "{}{}", native.2, mapped.2);
    mapped.2
}

#[test]
fn every_python_program_replays() {
    let folder = std::fs::read_dir(format!("{ROOT}/tests/webgpu/programs")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let programs: Vec<_> = paths.filter(|it| it.extension().is_some_and(|it| it == "py")).collect();
    assert!(programs.len() >= 3);
    for program in programs {
        let shell = record(shell(), &format!("python '{}'", program.display()));
        assert_has(&replays_alike(&shell), " matched");
        assert_has(&shell.run(&format!("{TOOL} replay t.trace --wgpu 31")), " matched");
    }
}

#[test]
fn a_trace_of_format_1_replays() {
    let replay = format!("{TOOL} replay '{ROOT}/tests/webgpu/format-1/compute.trace'");
    assert_has(&shell().run(&replay), "1 readback matched");
}

#[test]
fn mappings_errors_and_timestamps_carry_over() {
    let mut shell = with_program("$PROGRAMS/cases.c", "");
    for case in ["mappings", "upload", "errors", "timestamps"] {
        shell = record(shell, &format!("./program {case}"));
        replays_alike(&shell);
    }
}

#[test]
fn a_window_carries_over() {
    let shell = with_program("$PROGRAMS/window.c", "-lX11");
    shell.run("xvfb-run -a webgpu-trace record -o t.trace -- ./program");
    assert_has(&replays_alike(&shell), "3 readbacks matched");
    shell.run(&format!("webgpu-trace replay t.trace --png a; {TOOL} replay t.trace --png b"));
    shell.run("diff --recursive a b; test -f b/frame-00002.png");
}

#[test]
fn every_command_opens_it_and_calls_keep_their_indices() {
    let shell = record(shell(), "python $PROGRAMS/features.py");
    let indices = |dump: &str| {
        let calls = shell.json(&format!("{dump} --format json"));
        calls.iter().map(|call| call["index"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    let draws = indices(&format!("{TOOL} dump t.trace --command RenderPass.draw_indexed"));
    assert_eq!(draws.len(), 2);
    assert_eq!(
        draws,
        indices("webgpu-trace dump t.trace --command wgpuRenderPassEncoderDrawIndexed")
    );
    for (command, expected) in [
        ("stats t.trace", "RenderPass.draw_indexed"),
        ("state t.trace --object pattern", "Queue.write_texture"),
        ("diff t.trace t.trace", ""),
        ("report t.trace -o page.html", "0 problems"),
        ("trim t.trace --frames 0 -o small.trace", "kept"),
        ("replay small.trace", "1 readback matched"),
        ("export t.trace -o repro", ""),
    ] {
        assert_has(&shell.run(&format!("{TOOL} {command}")), expected);
    }
    let program = shell.run("cat repro/src/main.rs");
    assert_has(&program, ".draw_indexed(0..6, 0, 0..1)");
    assert_has(&program, ".on_uncaptured_error(");
}

#[test]
fn what_the_mapping_lacks_names_its_call() {
    let shell = with_program("$PROGRAMS/unmapped.c", "");
    for (case, expected) in [
        ("extension", "(wgpuCommandEncoderBeginRenderPass): `RenderPassMaxDrawCount` has no"),
        ("command", "(wgpuDeviceCreateShaderModuleSpirV): the command has no counterpart"),
    ] {
        shell
            .try_run(&format!("rm -f t.trace; webgpu-trace record -o t.trace -- ./program {case}"));
        let message = shell.fail(&format!("{TOOL} replay t.trace"));
        assert_has(&message, "though webgpu-trace may open it: call ");
        assert_has(&message, expected);
    }
}
