//! The time that capture adds to each call, beside wgpu's own trace, and the speed of `wgpu-trace`.
//!
//! Usage: `wgpu-benchmarks TABLE [30|31]`. It needs `wgpu-trace` beside itself.

#![allow(clippy::duplicate_mod, clippy::expect_used, clippy::unwrap_used)]

mod attach;
#[path = "../../../tests/support/chromium.rs"]
mod chromium;
mod debugger;
#[path = "../../support/measure.rs"]
mod measure;
mod picture;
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
use std::process::ExitCode;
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

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["cost", wanted @ ..] => on_each_major(tables::cost, wanted),
        ["flat", wanted @ ..] => on_each_major(tables::flat, wanted),
        ["replay", wanted @ ..] => on_each_major(tables::replay, wanted),
        ["tools"] => tools::table(),
        ["sharing"] => sharing::table(),
        ["debugger"] => debugger::commands(),
        ["view"] => debugger::view(),
        ["attach"] => attach::table(),
        [tools::RECORD, frames] => tools::record(frames.parse().unwrap()),
        [picture::RECORD, frames, draws] => {
            picture::record(frames.parse().unwrap(), draws.parse().unwrap());
        }
        _ => {
            eprintln!("name a table: cost, flat, replay, tools, sharing, debugger, view or attach");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

/// Prints a table for each major version of wgpu, or only for those that are `wanted`.
fn on_each_major(table: fn(Run), wanted: &[&str]) {
    let majors: [(_, Run); 2] = [("30", on_30::workloads::run), ("31", on_31::workloads::run)];
    for (major, run) in majors {
        if wanted.is_empty() || wanted.contains(&major) {
            println!("\n### wgpu {major}\n");
            table(run);
        }
    }
}
