//! Recording changes nothing for the program, and keeps only what it gave to the library.

use crate::shell::{Shell, assert_has};
use crate::wheel::{shell, with_program};

/// Records one case to `t.trace`. It must print what it does without the recorder.
fn record(case: &str) -> Shell {
    let shell = with_program("$PROGRAMS/hazards.c", "");
    let recorded = shell.try_run(&format!("webgpu-trace record -o t.trace -- ./program {case}"));
    let plain = shell.run(&format!("./program {case}"));
    assert_eq!((recorded.status, recorded.stdout), (Some(0), plain), "{}", recorded.stderr);
    assert!(!recorded.stderr.contains("incomplete"), "{}", recorded.stderr);
    shell
}

fn written(shell: &Shell) -> Vec<serde_json::Value> {
    shell.json("webgpu-trace dump t.trace --command writeMapped --format json")
}

#[test]
fn a_mapping_is_read_only_while_it_exists() {
    assert_eq!(written(&record("destroys_device")).len(), 0);
    assert_eq!(written(&record("releases_device")).len(), 1);
    record("destroys_meanwhile");
}

#[test]
fn mapped_bytes_are_recorded_once() {
    let shell = record("overlaps_ranges");
    let sizes: Vec<_> = written(&shell).iter().map(|call| call["args"]["size"].clone()).collect();
    assert_eq!(sizes, [48]);
    assert_has(&shell.run("webgpu-trace replay t.trace"), "1 readback matched");
}

#[test]
fn only_a_textures_rows_are_recorded() {
    let shell = record("uploads_rows");
    let calls = shell
        .json("webgpu-trace dump t.trace --command wgpuQueueWriteTexture --format json --full");
    let parts = [(0, 8), (1, 16), (0, 16), (2, 16), (0, 48), (3, 16), (0, 16), (4, 16)];
    let expected = parts.map(|(byte, count)| format!("0{byte}").repeat(count)).concat();
    assert_eq!(calls[0]["args"]["data"]["hex"], expected);
    assert_has(&shell.run("webgpu-trace replay t.trace"), "1 readback matched");
}

#[test]
fn size_follows_what_changed() {
    for (case, most) in [("remaps", 256 << 10), ("crowds", 128 << 10)] {
        let shell = record(case);
        let size = shell.path("t.trace").metadata().map(|it| it.len());
        assert!(size.as_ref().is_ok_and(|size| *size < most), "{case}: {size:?}");
    }
}

#[test]
fn threads_that_race_for_the_queue_replay_as_they_ran() {
    assert_has(&record("races").run("webgpu-trace replay t.trace"), "400 readbacks matched");
}

#[test]
fn a_trace_of_format_1_loses_its_folder_when_trimmed() {
    let shell = shell();
    let old = "$PROGRAMS/../format-1/compute.trace";
    shell.run(&format!("grep -q /libwgpu {old}; webgpu-trace trim {old} --call 3 -o t.trace"));
    assert_eq!(shell.run("grep -ao '.libwgpu' t.trace"), "=libwgpu\n");
}

#[test]
fn random_calls_have_the_same_effects_when_recorded() {
    let shell = with_program("$PROGRAMS/random.c", "");
    let (mut statuses, mut printed) = (Vec::new(), String::new());
    for seed in 0..16 {
        let [plain, recorded] = ["", "webgpu-trace record -o t.trace --"].map(|prefix| {
            shell.try_run(&format!("rm -f t.trace; {prefix} ./program {seed} || exit"))
        });
        assert_eq!(
            (recorded.status, &recorded.stdout),
            (plain.status, &plain.stdout),
            "seed {seed}"
        );
        assert!(!recorded.stderr.contains("incomplete"), "seed {seed}: {}", recorded.stderr);
        statuses.extend(plain.status);
        printed += &plain.stdout;
    }
    assert!(statuses.contains(&134) && statuses.iter().any(|it| *it < 4), "{statuses:?}");
    ["uncaptured", "bytes", "image"].iter().for_each(|it| assert_has(&printed, it));
}
