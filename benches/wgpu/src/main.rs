//! The time that capture adds to each call, beside wgpu's own trace, and the speed of replay.
//!
//! Usage: `wgpu-benchmarks [cost|flat|replay|tools|sharing] [30|31]`. It needs `wgpu-trace` beside
//! itself.

#![allow(clippy::duplicate_mod, clippy::expect_used, clippy::unwrap_used)]

#[path = "../../../tests/support/chromium.rs"]
mod chromium;
#[path = "../../support/measure.rs"]
mod measure;
mod sharing;
mod tables;
mod tools;

#[path = "."]
mod on_30 {
    use {capture_30 as capture, wgpu_30 as wgpu};
    macro_rules! by_major {
        ($old:expr, $new:expr) => {
            $old
        };
    }
    pub mod workloads;
}

#[path = "."]
mod on_31 {
    use {capture_31 as capture, wgpu_31 as wgpu};
    macro_rules! by_major {
        ($old:expr, $new:expr) => {
            $new
        };
    }
    pub mod workloads;
}

use std::path::Path;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Recorder {
    None,
    Apic,
    WgpuToDisk,
    WgpuInMemory,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    Draw,
    Dispatch,
    SmallUpload,
    CreateAndDrop,
    LargeUpload,
    /// Like [`Self::LargeUpload`], of vertices that compress.
    MeshUpload,
    /// The same 4 MiB again and again, with 8 bytes changed.
    EditedUpload,
    /// Uploads of this size through mapped memory: by `create_buffer_init`, `write_buffer_with`
    /// and a staging belt.
    InitBuffer(usize),
    StagedWrite(usize),
    Belt(usize),
    /// Uploads, draws and a readback.
    Frames,
}

#[derive(Clone, Copy)]
struct Job {
    work: Work,
    /// How many calls each thread makes.
    calls: u64,
    threads: u64,
    live_buffers: usize,
}

/// The CPU time of a job.
#[derive(Clone, Copy)]
struct Took {
    calling_threads: Duration,
    /// All threads, up to the end of the trace.
    process: Duration,
}

/// Runs a job, with its trace in a folder.
type Run = fn(Job, Recorder, &Path) -> Took;

const TABLES: &[&str] = &["cost", "flat", "replay", "tools", "sharing"];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    if let [first, frames, folder] = &wanted[..]
        && first == tools::RECORD
    {
        return tools::record(on_30::workloads::run, frames, folder);
    }
    let is_wanted = |name: &str, among: &[&str]| {
        wanted.iter().any(|it| it == name) || !wanted.iter().any(|it| among.contains(&it.as_str()))
    };
    let majors: [(_, Run); 2] = [("30", on_30::workloads::run), ("31", on_31::workloads::run)];
    let tables: [(_, fn(Run)); 3] =
        [("cost", tables::cost), ("flat", tables::flat), ("replay", tables::replay)];
    for (major, run) in majors.into_iter().filter(|(major, _)| is_wanted(major, &["30", "31"])) {
        for (name, table) in tables.into_iter().filter(|(name, _)| is_wanted(name, TABLES)) {
            println!("\n### wgpu {major}: {name}\n");
            table(run);
        }
    }
    if is_wanted("tools", TABLES) {
        println!("\n### The trace tools\n");
        tools::table();
    }
    if is_wanted("sharing", TABLES) {
        println!("\n### Exports and reports\n");
        sharing::table();
    }
}
