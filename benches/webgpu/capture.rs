//! What `webgpu-trace` adds to a C program's draws, beside GFXReconstruct, and how fast it replays:
//! `cargo bench -p webgpu-trace`. It needs Debian's `gfxreconstruct` and `time`.

#![allow(clippy::unwrap_used, clippy::panic, dead_code)]

#[path = "../../tests/support/manual.rs"]
mod manual;
#[path = "../../tests/c/shell.rs"]
mod shell;
#[path = "../../tests/webgpu/wheel.rs"]
mod wheel;

use shell::Shell;

const RUNS: usize = 7;

/// Each way to run the program, and the file that it leaves.
const WAYS: [(&str, &str); 3] = [
    ("", "/dev/null"),
    ("webgpu-trace record -o t.trace --", "t.trace"),
    (
        "env VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct GFXRECON_CAPTURE_FILE=t.gfxr \
         GFXRECON_CAPTURE_FILE_TIMESTAMP=false GFXRECON_LOG_LEVEL=error",
        "t.gfxr",
    ),
];

fn main() {
    let shell = wheel::with_program(&format!("{}/benches/webgpu/draws.c", wheel::ROOT), "");
    println!(
        "| Work | Draws | Unrecorded | apic adds | GFXReconstruct adds | Ratio \
         | apic, all threads | Bytes: apic | GFXReconstruct | Replay | Replay's peak |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|");
    for (work, binds) in [("Draw", 0), ("Bind and draw", 1)] {
        for draws in [30_000, 300_000] {
            let [plain, ours, theirs] = measure(&shell, draws, binds);
            let (added, peer) = (ours[0] - plain[0], theirs[0] - plain[0]);
            let replay =
                shell.run("/usr/bin/time -f '%e %M' webgpu-trace replay t.trace 2>&1 >/dev/null");
            let [seconds, peak] = numbers(&replay);
            println!(
                "| {work} | {draws} | {:.0} ns | {added:.1} ns | {peer:.0} ns | 1/{:.1} | {:.1} ns \
                 | {:.1} | {:.0} | {seconds} s | {:.0} MiB |",
                plain[0],
                peer / added,
                ours[1] - plain[1],
                ours[2],
                theirs[2],
                peak / 1024.0,
            );
        }
    }
}

/// For each way, the least time on the clock and on all processors, and the bytes, for one draw.
fn measure(shell: &Shell, draws: u32, binds: u32) -> [[f64; 3]; 3] {
    let mut best = [[f64::MAX; 3]; 3];
    for _ in 0..RUNS {
        for (best, (prefix, file)) in best.iter_mut().zip(WAYS) {
            let script = format!(
                "test -f {file} && rm {file}; {prefix} ./program {draws} {binds}; wc -c < {file}"
            );
            let [clock, processors, bytes] = numbers(&shell.run(&script));
            *best = [best[0].min(clock), best[1].min(processors), bytes / f64::from(draws)];
        }
    }
    best
}

/// The last numbers in some text.
fn numbers<const N: usize>(text: &str) -> [f64; N] {
    let all: Vec<_> = text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    *all.last_chunk().unwrap()
}
