//! Unmodified programs on wgpu-py and pygfx.

use std::path::Path;
use std::sync::LazyLock;

use crate::shell::{Shell, assert_has};
use crate::wheel::{ROOT, shell};

/// Records a program to `t.trace`. It must print the hash that it does without the recorder.
fn record(program: &str) -> Shell {
    let (shell, python) = (shell(), format!("python $PROGRAMS/{program}"));
    let recorded = shell.try_run(&format!("webgpu-trace record -o t.trace -- {python}"));
    assert_eq!((recorded.status, recorded.stdout), (Some(0), shell.run(&python)));
    assert!(!recorded.stderr.contains("incomplete"), "{}", recorded.stderr);
    shell
}

fn replays_every_time(shell: &Shell, readbacks: usize) {
    let dump = shell.run("webgpu-trace dump t.trace --command readMapped");
    assert_eq!(dump.lines().count(), readbacks);
    let printed = shell.run("for run in $(seq 20); do webgpu-trace replay t.trace; done");
    assert_eq!(printed.matches(&format!(" {readbacks} readback")).count(), 20, "{printed}");
    shell.run("webgpu-trace export t.trace -o out; make -s -C out run CFLAGS='-Wall -Werror'");
    let repeated = shell.run("uniq --repeated out/main.c");
    assert!(!repeated.contains("wgpuDevicePoll"), "a spin is written out in full");
}

/// A shell with a copy of one recording of the pygfx scene.
fn scene() -> Shell {
    static TRACE: LazyLock<Vec<u8>> =
        LazyLock::new(|| std::fs::read(record("scene.py").path("t.trace")).unwrap());
    let shell = shell();
    std::fs::write(shell.path("t.trace"), &*TRACE).unwrap();
    shell
}

#[test]
fn a_compute_program_replays() {
    replays_every_time(&record("compute.py"), 1);
}

#[test]
fn a_stored_trace_of_each_format_replays() {
    for format in [1, 2] {
        let trace = format!("{ROOT}/tests/webgpu/format-{format}/compute.trace");
        assert_has(&shell().run(&format!("webgpu-trace replay '{trace}'")), "1 readback matched");
    }
}

#[test]
fn bundles_queries_and_mappings_replay() {
    replays_every_time(&record("features.py"), 1);
}

#[test]
fn a_pygfx_scene_replays() {
    replays_every_time(&scene(), 5);
}

#[test]
fn the_scene_can_be_inspected() {
    let shell = scene();
    assert_eq!(shell.json("webgpu-trace stats t.trace --format json")[0]["frames"], 5);
    let state = shell.json("webgpu-trace state t.trace --at 500 --format json").remove(0);
    assert_eq!(shell.try_run("webgpu-trace state t.trace").stderr, "", "no body fails");
    let textures = state["Textures"].as_object().unwrap();
    let (id, _) = textures.iter().find(|it| it.1["descriptor"]["size"]["width"] == 32).unwrap();
    assert_has(
        &shell.run(&format!("webgpu-trace state t.trace --object {id}")),
        "wgpuQueueWriteTexture",
    );
    shell.run(&format!("webgpu-trace replay t.trace --at 500 --save {id} -o texture.png"));
    assert_eq!(
        std::fs::read(shell.path("texture.png")).unwrap()[16..24],
        [0, 0, 0, 32, 0, 0, 0, 32]
    );
    assert_has(
        &shell.run("webgpu-trace report t.trace -o page.html"),
        "5 thumbnails and 0 problems",
    );
    assert_has(&std::fs::read_to_string(shell.path("page.html")).unwrap(), "@fragment");
}

#[test]
fn each_frame_of_the_scene_stands_alone() {
    let shell = scene();
    for frame in [0, 2, 4] {
        shell.run(&format!("webgpu-trace trim t.trace --frames {frame} -o {frame}.trace"));
        assert_has(&shell.run(&format!("webgpu-trace replay {frame}.trace")), "matched");
        assert_eq!(
            shell
                .run(&format!("webgpu-trace dump {frame}.trace --command readMapped"))
                .lines()
                .count(),
            1
        );
    }
    shell.run("webgpu-trace diff t.trace t.trace");
    shell.fail("webgpu-trace diff t.trace 4.trace");
}

#[test]
fn the_scene_reduces_to_what_a_test_looks_for() {
    let shell = scene();
    let test = "sh -c '! webgpu-trace dump $0 | grep -q wgpuQueueWriteTexture' {}";
    shell.run(&format!("webgpu-trace reduce t.trace -o small.trace -- {test}"));
    let dump = shell.run("webgpu-trace dump small.trace");
    assert!(dump.contains("wgpuQueueWriteTexture") && dump.lines().count() <= 10, "{dump}");
    shell.run("webgpu-trace replay small.trace");
}

#[test]
fn the_manual_works() {
    let shell = shell();
    shell.run("cp $PROGRAMS/scene.py .");
    shell.follow(&Path::new(ROOT).join("docs/capturing-c.md"));
    assert_eq!(shell.run("ls frames").lines().count(), 5);
    shell.run("rm -r frames");
    shell.run(&crate::manual::script(include_str!("../../docs/capturing-c.md")).join("\n"));
    assert_eq!(shell.run("ls frames rust-repro/src/main.rs | grep -c 'png\\|rs'"), "6\n");
}
