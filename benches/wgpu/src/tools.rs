//! Times `wgpu-trace` on a trace of many frames, and on one ten times as long.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::measure::{Cost, measure};
use crate::{Job, Recorder, Work};

/// About how many calls a frame has.
pub const FRAME: u64 = 2000;

/// With this first argument the program records, so that the one that measures stays small.
pub const RECORD: &str = "record-frames";

/// Writes a file called `trace` in the current folder.
pub fn record(frames: u64) {
    let job = Job { work: Work::Frames, calls: frames * FRAME, threads: 1, live_buffers: 0 };
    crate::on_30::workloads::run(job, Recorder::Apic, Path::new(""));
}

/// A folder with a file called `trace` that has this many frames.
pub fn recorded(frames: u64) -> TempDir {
    recorded_by(&format!("{RECORD} {frames}"))
}

/// A new folder, in which this program has run with these arguments.
pub fn recorded_by(line: &str) -> TempDir {
    let (this, folder) = (std::env::current_exe().unwrap(), TempDir::new().unwrap());
    let status = Command::new(this).args(line.split(' ')).current_dir(&folder).status();
    assert!(status.unwrap().success());
    folder
}

pub fn tool_path() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("wgpu-trace")
}

/// `wgpu-trace` with these arguments, in that folder.
pub fn tool(folder: &TempDir, line: &str) -> Command {
    let mut tool = Command::new(tool_path());
    tool.args(line.split(' ')).current_dir(folder);
    tool
}

pub fn table() {
    let lines = [
        "stats trace",
        "dump trace --frames LATE",
        "dump trace",
        "state trace",
        "trim trace --frames LATE --no-replay -o trimmed",
        "diff trace trace",
        "verify trace",
    ];
    let [small, large] = [500, 5000].map(|frames| {
        let folder = recorded(frames);
        lines.map(|line| -> Cost {
            measure(
                &mut tool(&folder, &line.replace("LATE", &(frames - 10).to_string())),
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
