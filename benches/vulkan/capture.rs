//! `vulkan-trace` beside GFXReconstruct: `cargo bench -p vulkan-trace [-- calls|programs]`.
//!
//! It needs Debian's `gfxreconstruct`, `glmark2-es2-x11`, `ffmpeg` and `xvfb`.

#![allow(clippy::unwrap_used, clippy::panic, dead_code)]

#[path = "../../tests/support/manual.rs"]
mod manual;
#[path = "../../tests/c/shell.rs"]
mod shell;

use std::path::Path;

use shell::Shell;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const RUNS: usize = 5;

const PEER: &str = "VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct GFXRECON_CAPTURE_FILE=t.gfxr \
    GFXRECON_CAPTURE_FILE_TIMESTAMP=false GFXRECON_LOG_LEVEL=error";

/// What comes before a program to run it alone, under apic and under GFXReconstruct.
const WAYS: [&str; 3] = ["", "rm -f t.trace; vulkan-trace record -o t.trace --", PEER];

/// Runs a program under apic's layer with no trace, which only hides extensions. Otherwise ffmpeg
/// imports its frames as host memory, which GFXReconstruct leaves out and then cannot replay.
const HIDING: &str = "vulkan-trace record -o none.trace -- env -u APIC_TRACE";

const COMMANDS: [&str; 7] = [
    "vkCmdDraw",
    "vkCmdBindVertexBuffers",
    "vkCmdBindDescriptorSets",
    "vkCmdSetViewport",
    "vkCmdPushConstants",
    "vkCmdCopyBuffer",
    "vkCmdPipelineBarrier",
];

const ZINK: &str =
    "env LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=zink MESA_LOADER_DRIVER_OVERRIDE=zink";

fn main() {
    let tool = Path::new(env!("CARGO_BIN_EXE_vulkan-trace")).parent().unwrap();
    let shell = Shell::new(&[tool]).with("ROOT", ROOT).with("NODEVICE_SELECT", "1");
    let skips = |other: &str| std::env::args().any(|argument| argument == other);
    if !skips("programs") {
        calls(&shell);
    }
    if !skips("calls") {
        programs(&shell);
    }
}

fn calls(shell: &Shell) {
    shell.run("cc -O2 -o calls $ROOT/benches/vulkan/calls.c -I$ROOT/tests/vulkan -lvulkan");
    println!(
        "| Call | Unrecorded | apic adds | GFXReconstruct adds | Ratio |\n|---|--:|--:|--:|--:|"
    );
    for command in COMMANDS {
        let scripts = WAYS.map(|way| format!("{way} ./calls {command} 300000"));
        let [plain, ours, theirs] = least(&scripts, |script| numbers(&shell.run(script))[0]);
        let (added, peer) = (ours - plain, theirs - plain);
        let ratio = peer / added;
        println!("| `{command}` | {plain:.0} ns | {added:.0} ns | {peer:.0} ns | 1/{ratio:.1} |");
    }
}

fn programs(shell: &Shell) {
    let ffmpeg = |source: &str, filter: &str| {
        format!(
            "ffmpeg -v error -init_hw_device vulkan=v -filter_hw_device v -f lavfi -i {source} \
             -vf format=rgba,hwupload,{filter},hwdownload,format=rgba -f md5 -"
        )
    };
    let programs = [
        ("glmark2", format!("{ZINK} glmark2-es2 --validate --size 256x256")),
        ("ffmpeg, hflip", ffmpeg("testsrc=d=1", "hflip_vulkan")),
        ("ffmpeg, libplacebo", ffmpeg("testsrc=d=1", "libplacebo=w=160:h=120")),
        ("ffmpeg, hflip at 720p", ffmpeg("testsrc2=d=2:s=1280x720", "hflip_vulkan")),
    ];
    println!(
        "\n| Program | CPU time | apic adds | GFXReconstruct adds | apic's file | GFXReconstruct's \
         | apic's replay | GFXReconstruct's |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    // Gives the seconds on the clock, in the program and in the kernel, without the X server's.
    let time = |script: &str| {
        let timed = format!("TIMEFORMAT=\"%R %U %S\"; time {{ {script}; }} >/dev/null 2>&1");
        numbers(&shell.run(&format!("xvfb-run -a bash -ec '{timed}' 2>&1")))
    };
    for (name, program) in programs {
        let hidden = |layers: &str| format!("{HIDING} {layers} {program} || true");
        let peers = PEER.replace("gfxreconstruct", "gfxreconstruct:VK_LAYER_APIC_trace");
        let [plain, ours, _] = WAYS.map(|way| format!("{way} {program}"));
        let scripts = [plain, ours, hidden(""), hidden(&peers)];
        let [plain, ours, base, theirs] = least(&scripts, |script| time(script)[1..].iter().sum());
        let sizes = numbers(&shell.run("stat -c %s t.trace t.gfxr"));
        let replays = ["vulkan-trace replay t.trace", "gfxrecon-replay t.gfxr"];
        let works = |replay| shell.try_run(&format!("xvfb-run -a {replay}")).status == Some(0);
        let [replay, peer] = replays.map(|replay| match works(replay) {
            true => format!("{:.2} s", time(replay)[0].min(time(replay)[0])),
            false => "fails".to_owned(),
        });
        println!(
            "| {name} | {plain:.2} s | {:.0} ms | {:.0} ms | {:.0} KiB | {:.0} KiB | {replay} \
             | {peer} |",
            (ours - plain) * 1e3,
            (theirs - base) * 1e3,
            sizes[0] / 1024.0,
            sizes[1] / 1024.0,
        );
    }
}

/// The least that each script measures, when they run in turns.
fn least<const N: usize>(scripts: &[String; N], measure: impl Fn(&str) -> f64) -> [f64; N] {
    (0..RUNS).fold([f64::MAX; N], |best, _| {
        std::array::from_fn(|position| best[position].min(measure(&scripts[position])))
    })
}

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}
