//! `vulkan-trace` on programs from `vulkan-tools` and on one of our own, with lavapipe.

#![allow(clippy::unwrap_used, clippy::panic, dead_code)]

#[path = "../support/manual.rs"]
mod manual;
#[path = "../c/shell.rs"]
mod shell;

use std::path::Path;

use shell::{Shell, assert_has};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const RECORD: &str = "vulkan-trace record -o t.trace --";

fn shell() -> Shell {
    let tool = Path::new(env!("CARGO_BIN_EXE_vulkan-trace")).parent().unwrap();
    Shell::new(&[tool]).with("ROOT", ROOT).with("NODEVICE_SELECT", "1")
}

/// Gives the variables with which a command sees a device that is unlike lavapipe.
fn other_device(shell: &Shell) -> &'static str {
    shell.run(
        "cp $ROOT/tests/vulkan/other_device.* .; cc -shared -o other_device.so other_device.c",
    );
    "VK_LAYER_PATH=$PWD VK_INSTANCE_LAYERS=VK_LAYER_TEST_other_device"
}

fn with_program() -> Shell {
    let shell = shell();
    shell.run(
        "cp $ROOT/tests/vulkan/* .
        glslangValidator --quiet -V --vn add -o add.h add.comp
        cc -o program program.c -lvulkan -pthread",
    );
    shell
}

/// Replays under the validation layer, which must have nothing to say.
fn replay(shell: &Shell, arguments: &str) -> String {
    shell.run("ls /usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json");
    let layer = "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation";
    let printed = shell.run(&format!("{layer} vulkan-trace replay {arguments} 2>&1"));
    assert!(!printed.contains("Validation"), "{printed}");
    printed
}

/// Records a case of the program, which must print this.
fn record_with(shell: &Shell, variables: &str, case: &str, printed: u32) {
    let recorded = shell.try_run(&format!("rm -f t.trace; {variables} {RECORD} ./program {case}"));
    let wanted = (Some(0), format!("{printed}\n"));
    assert_eq!((recorded.status, recorded.stdout), wanted, "{}", recorded.stderr);
    assert!(!recorded.stderr.contains("incomplete"), "{}", recorded.stderr);
}

fn record(case: &str, printed: u32) -> Shell {
    let shell = with_program();
    assert_eq!(shell.run(&format!("./program {case}")), format!("{printed}\n"));
    record_with(&shell, "", case, printed);
    shell
}

/// The first byte and the size of each record of mapped memory, counted from the first buffer.
fn ranges(shell: &Shell, command: &str) -> Vec<[u64; 2]> {
    let dump =
        |name| shell.json(&format!("vulkan-trace dump t.trace --command {name} --format json"));
    let first = dump("vkMapMemory")[0]["args"]["offset"].as_u64().unwrap();
    let range = |call: &serde_json::Value| {
        let number = |name| call["args"][name].as_u64().unwrap();
        [number("offset") - first, number("size")]
    };
    dump(command).iter().map(range).collect()
}

/// The red, green and blue of each pixel of a PNG file.
fn colours(path: &Path) -> Vec<u8> {
    let file = std::io::Cursor::new(std::fs::read(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let channels = reader.next_frame(&mut pixels).unwrap().color_type.samples();
    pixels.chunks(channels).flat_map(|pixel| &pixel[..3]).copied().collect()
}

const BUFFER: u64 = 1 << 16;
const EXPORT: &str =
    "vulkan-trace export t.trace -o out; make -s -C out run CFLAGS='-Wall -Werror' 2>&1";

#[test]
fn the_manual_can_be_followed() {
    shell().follow(&Path::new(ROOT).join("docs/capturing-vulkan.md"));
}

#[test]
fn vulkaninfo_is_shown_what_can_be_recorded() {
    let shell = shell();
    let recorded = shell.try_run(&format!("{RECORD} vulkaninfo"));
    assert!(
        recorded.status == Some(0) && !recorded.stderr.contains("incomplete"),
        "{}",
        recorded.stderr
    );
    assert_has(&recorded.stderr, "was not shown them: VK_EXT_external_memory_host");
    assert_has(&recorded.stdout, "VK_KHR_swapchain");
    assert!(!recorded.stdout.contains("VK_EXT_external_memory_host"));
    assert_has(&replay(&shell, "t.trace"), " matched");
}

#[test]
fn vkcube_replays_without_a_display() {
    let shell = shell();
    let messages = shell.run(&format!("xvfb-run -a {RECORD} vkcube --c 6 2>&1"));
    assert!(!messages.contains("incomplete"), "{messages}");
    assert_has(&replay(&shell, "t.trace --png frames"), "6 images saved");
    assert_eq!(shell.run("md5sum frames/* | cut -c-32 | sort -u | wc -l"), "6\n", "the cube turns");
    shell.run("vulkan-trace trim t.trace --frames 4 -o part.trace");
    replay(&shell, "part.trace --png part");
    shell.run("cmp frames/frame-00004.png $(ls part/* | tail -1)");
    assert_has(&shell.run(&format!("export FRAMES=$PWD; {EXPORT}")), "checks passed");
    let drawn = std::fs::read(shell.path("frame-00005.ppm")).unwrap();
    assert!(drawn.ends_with(&colours(&shell.path("frames/frame-00005.png"))));
    shell.run(&format!("{} vulkan-trace replay t.trace --png other", other_device(&shell)));
    shell.run("diff -r frames other");
}

#[test]
fn a_lasting_mapping_is_recorded_as_what_changed_and_compared() {
    let shell = record("copies", 6);
    assert_eq!(ranges(&shell, "writeMemory"), [[0, 1], [1000, 1], [2000, 1]]);
    assert_eq!(ranges(&shell, "readMemory"), [[BUFFER, BUFFER]; 3]);
    assert_has(&replay(&shell, "t.trace"), "3 readbacks matched");

    assert_has(&shell.run(EXPORT), "checks passed");
    shell.run("sed -i /vkCmdCopyBuffer/s/vkCmdCopyBuffer/\\(void\\)/ out/main.c");
    assert_has(&shell.try_run("make -s -C out run").stderr, "not what was recorded");
}

#[test]
fn what_a_shader_writes_is_told_from_what_the_program_writes_meanwhile() {
    let shell = record("adds", 19);
    assert_eq!(ranges(&shell, "readMemory"), [[BUFFER, BUFFER]; 3]);
    let resets = ranges(&shell, "writeMemory").into_iter().filter(|it| *it == [BUFFER, 1]);
    assert_eq!(resets.count(), 2);
    assert_has(&replay(&shell, "t.trace"), "3 readbacks matched");
}

#[test]
fn the_program_can_write_in_the_range_that_a_shader_stores_to() {
    for case in ["shares", "shares_late"] {
        let shell = record(case, 19);
        let writes = ranges(&shell, "writeMemory").into_iter().filter(|it| it[0] == BUFFER + 400);
        assert_eq!(writes.count(), 2);
        assert_has(&replay(&shell, "t.trace"), "3 readbacks matched");
        assert_has(&shell.run(EXPORT), "checks passed");
    }
}

#[test]
fn a_program_that_clears_its_environment_is_still_recorded() {
    assert_has(&replay(&record("forgets", 6), "t.trace"), "3 readbacks matched");
}

#[test]
fn a_child_is_recorded_whatever_its_environment_and_its_layers() {
    let shell = with_program();
    let validated = "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation";
    for start in [
        "env -i NODEVICE_SELECT=1",
        "env VK_LOADER_LAYERS_DISABLE=~implicit~",
        &format!("env {validated} VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d"),
    ] {
        shell.run(&format!("rm -f t.trace; {RECORD} {start} ./program copies"));
        assert_has(&replay(&shell, "t.trace"), "3 readbacks matched");
    }
}

#[test]
fn a_program_with_the_address_sanitizer_is_recorded() {
    let shell = with_program();
    shell.run("cc -fsanitize=address -o program program.c -lvulkan -pthread");
    record_with(&shell, "ASAN_OPTIONS=detect_leaks=0", "copies", 6);
    assert_has(&replay(&shell, "t.trace"), "3 readbacks matched");
}

#[test]
fn times_are_not_compared_wherever_they_are_copied() {
    let shell = record("times", 8);
    assert_eq!(ranges(&shell, "readMemory"), [[BUFFER + 8, 4]]);
    assert_has(&replay(&shell, "t.trace"), "1 readback matched");
    assert_has(&shell.run(EXPORT), "checks passed");
}

#[test]
fn a_wait_for_work_that_another_thread_submits_later_ends() {
    for case in ["waits", "polls"] {
        let shell = record(case, 9);
        assert_has(&replay(&shell, "t.trace --timeout 20"), "1 readback matched");
        assert_has(&shell.run(EXPORT), "checks passed");
    }
}

#[test]
fn a_wait_for_any_fence_ends_the_work_of_those_that_are_signalled() {
    assert_has(&replay(&record("chooses", 1), "t.trace"), "2 readbacks matched");
}

#[test]
fn an_event_ends_the_work_before_it() {
    let shell = record("watches", 6);
    assert_eq!(ranges(&shell, "readMemory"), [[BUFFER, 4], [2 * BUFFER, BUFFER]]);
    assert_has(&replay(&shell, "t.trace"), "2 readbacks matched");
}

#[test]
fn work_that_cannot_have_started_hides_no_result() {
    let shell = record("holds", 3);
    assert_eq!(ranges(&shell, "writeMemory"), [[0, 1], [2 * BUFFER, 1]]);
    assert_has(&replay(&shell, "t.trace"), "2 readbacks matched");
}

#[test]
fn linear_images_and_the_gaps_between_copied_rows_are_the_programs_too() {
    assert_has(&replay(&record("tiles", 21), "t.trace"), "4 readbacks matched");
}

#[test]
fn two_runs_of_a_program_do_not_differ() {
    let shell = record("reads", u32::from_le_bytes(*b"\x7fELF"));
    shell.run("for n in 1 2; do vulkan-trace record -o $n.trace -- vulkaninfo; done");
    shell.run("vulkan-trace diff 1.trace 2.trace");
    shell.run("vulkan-trace record -o again.trace -- ./program reads");
    shell.run("vulkan-trace diff t.trace again.trace");
}

#[test]
fn system_calls_signal_handlers_and_short_mappings_work() {
    let shell = record("reads", u32::from_le_bytes(*b"\x7fELF"));
    assert_eq!(ranges(&shell, "writeMemory"), [[0, 4]]);
    assert_has(&replay(&shell, "t.trace"), "1 readback matched");
}

#[test]
fn threads_that_work_at_once_replay() {
    let shell = with_program();
    // Each run interleaves them in another way.
    for _ in 0..6 {
        record_with(&shell, "", "races", 12);
        assert_has(&shell.run("vulkan-trace dump t.trace"), "// thread 2");
        assert_has(&shell.run("vulkan-trace replay t.trace 2>&1"), "6 readbacks matched");
    }
}

#[test]
fn memory_types_and_queue_families_are_mapped_both_ways() {
    let shell = with_program();
    let other = other_device(&shell);
    for (case, printed, verdict) in [("adds", 19, "3 readbacks"), ("relays", 34, "2 readbacks")] {
        record_with(&shell, other, case, printed);
        assert_has(&replay(&shell, "t.trace"), &format!("{verdict} matched"));
        record_with(&shell, "", case, printed);
        let replayed = shell.run(&format!("{other} vulkan-trace replay t.trace 2>&1"));
        assert_has(&replayed, &format!("{verdict} matched"));
    }
    let lacking = shell.run(&format!("NO_TIMELINES=1 {other} vulkan-trace replay t.trace 2>&1"));
    assert_has(&lacking, "features that it lacks (timelineSemaphore)");
}

#[test]
fn a_program_that_is_killed_in_a_wait_leaves_that_as_its_last_call() {
    let shell = with_program();
    assert_ne!(shell.try_run(&format!("{RECORD} ./program hangs")).status, Some(0));
    assert_has(&shell.run("vulkan-trace dump t.trace | tail -1"), "vkWaitForFences(");
    assert_has(&shell.fail("vulkan-trace replay t.trace"), "a fence that no earlier call signals");
}

#[test]
fn the_call_that_crashes_ends_the_trace() {
    let shell = with_program();
    assert_eq!(shell.try_run(&format!("{RECORD} ./program crashes")).status, Some(139));
    assert_has(&shell.run("vulkan-trace dump t.trace | tail -1"), "vkGetBufferMemoryRequirements(");
    shell.run("vulkan-trace reduce t.trace -o small.trace");
    let calls = shell.run("vulkan-trace dump small.trace");
    assert!(calls.lines().count() <= 5, "{calls}");
    assert_has(&shell.fail("vulkan-trace replay small.trace"), "(vkGetBufferMemoryRequirements)");
}
