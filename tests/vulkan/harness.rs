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

fn with_program() -> Shell {
    let shell = shell();
    shell.run("cc -o program $ROOT/tests/vulkan/program.c -lvulkan -pthread");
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

fn record(case: &str) -> Shell {
    let shell = with_program();
    let recorded = shell.try_run(&format!("{RECORD} ./program {case}"));
    let plain = shell.run(&format!("./program {case}"));
    assert_eq!((recorded.status, recorded.stdout), (Some(0), plain), "{}", recorded.stderr);
    assert!(!recorded.stderr.contains("incomplete"), "{}", recorded.stderr);
    shell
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
    let export =
        "vulkan-trace export t.trace -o out; make -s -C out run CFLAGS='-Wall -Werror' 2>&1";
    assert_has(&shell.run(export), "checks passed");
}

#[test]
fn a_lasting_mapping_is_recorded_as_what_changed_and_compared() {
    let shell = record("copies");
    let writes = shell.json("vulkan-trace dump t.trace --command Memory.written --format json");
    let offsets: Vec<_> = writes.iter().map(|it| it["args"]["offset"].as_u64().unwrap()).collect();
    assert_eq!(offsets, [0, 1000, 2000]);
    assert_has(&replay(&shell, "t.trace"), "4 readbacks matched");

    shell.run("vulkan-trace export t.trace -o out; make -s -C out run");
    shell.run("sed -i /vkCmdCopyBuffer/s/vkCmdCopyBuffer/\\(void\\)/ out/main.c");
    assert_has(&shell.try_run("make -s -C out run").stderr, "not what was recorded");
}

#[test]
fn threads_with_instances_of_their_own_share_a_trace() {
    assert_has(&replay(&record("threads"), "t.trace"), " matched");
}

#[test]
fn threads_that_work_at_once_give_a_complete_trace() {
    // Each run interleaves them in another way.
    for _ in 0..8 {
        assert_has(&record("race").run("vulkan-trace dump t.trace"), "// thread 2");
    }
}

#[test]
fn the_call_that_crashes_ends_the_trace() {
    let shell = with_program();
    assert_eq!(shell.try_run(&format!("{RECORD} ./program crashes")).status, Some(139));
    assert_has(&shell.run("vulkan-trace dump t.trace | tail -1"), "vkGetBufferMemoryRequirements(");
}
