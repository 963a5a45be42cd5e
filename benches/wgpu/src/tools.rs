//! Times `wgpu-trace` on a trace of many frames, and on one ten times as long.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::measure::{Cost, measure};
use crate::{Job, Recorder, Run, Work};

/// About how many calls a frame has.
pub const FRAME: u64 = 2000;

/// With this first argument the program records, so that the one that measures stays small.
pub const RECORD: &str = "record-frames";

pub fn record(run: Run, frames: &str, folder: &str) {
    let calls = frames.parse::<u64>().unwrap() * FRAME;
    run(
        Job { work: Work::Frames, calls, threads: 1, live_buffers: 0 },
        Recorder::Apic,
        Path::new(folder),
    );
}

pub fn table() {
    let this = std::env::current_exe().unwrap();
    let lines = [
        "stats trace",
        "dump trace --frames LATE",
        "dump trace",
        "state trace",
        "trim trace --frames LATE -o trimmed",
        "diff trace trace",
        "verify trace",
    ];
    let [small, large] = [500, 5000].map(|frames| {
        let folder = TempDir::new().unwrap();
        let recorded =
            Command::new(&this).args([RECORD, &frames.to_string()]).arg(folder.path()).status();
        assert!(recorded.unwrap().success());
        lines.map(|line| -> Cost {
            let mut tool = Command::new(this.with_file_name("wgpu-trace"));
            tool.args(line.replace("LATE", &(frames - 10).to_string()).split(' '));
            measure(
                tool.current_dir(&folder),
                if frames > 500 && !line.contains("dump trace -") { 1 } else { 3 },
                0,
            )
        })
    });
    println!("| `wgpu-trace` | 1 million calls | Peak | 10 million calls | Peak |");
    println!("|---|--:|--:|--:|--:|");
    for ((line, small), large) in lines.iter().zip(small).zip(large) {
        println!("| `{line}` | {small} | {large} |");
    }
}
