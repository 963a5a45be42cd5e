//! Runs the jobs by turns, and prints the best time of each.

use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::{Job, Recorder, Run, Took, Work};

const ROUNDS: usize = 7;

const JOBS: [(&str, Job); 5] = [
    ("bind and draw", job(Work::Draw, 300_000)),
    ("dispatch", job(Work::Dispatch, 200_000)),
    ("256 B upload", job(Work::SmallUpload, 100_000)),
    ("create and drop", job(Work::CreateAndDrop, 200_000)),
    ("4 MiB upload, half repeated", job(Work::LargeUpload, 40)),
];

/// More uploads, whose capture is timed but not their replay.
const UPLOADS: [(&str, Job); 8] = [
    ("4 MiB upload, 8 bytes changed", job(Work::EditedUpload, 40)),
    ("4 MiB upload of vertices, half repeated", job(Work::MeshUpload, 40)),
    ("256 B `create_buffer_init`", job(Work::InitBuffer(256), 60_000)),
    ("1 MiB `create_buffer_init`", job(Work::InitBuffer(1 << 20), 80)),
    ("256 B `write_buffer_with`", job(Work::StagedWrite(256), 100_000)),
    ("1 MiB `write_buffer_with`", job(Work::StagedWrite(1 << 20), 80)),
    ("256 B through a staging belt", job(Work::Belt(256), 100_000)),
    ("1 MiB through a staging belt", job(Work::Belt(1 << 20), 80)),
];

const fn job(work: Work, calls: u64) -> Job {
    Job { work, calls, threads: 1, live_buffers: 0 }
}

/// What one call costs, in nanoseconds and in bytes of trace.
#[derive(Clone, Copy)]
struct Cost {
    thread: f64,
    process: f64,
    bytes: f64,
}

/// What each recorder adds to a call.
fn added(run: Run, job: Job, recorders: &[Recorder], rounds: usize) -> Vec<Cost> {
    let all = [&[Recorder::None], recorders].concat();
    let mut best = vec![Cost { thread: f64::MAX, process: f64::MAX, bytes: 0.0 }; all.len()];
    for _ in 0..rounds {
        for (&recorder, best) in all.iter().zip(&mut best) {
            // A file for each upload would take minutes.
            let is_slow = recorder == Recorder::WgpuToDisk
                && matches!(
                    job.work,
                    Work::SmallUpload | Work::InitBuffer(256) | Work::StagedWrite(256)
                );
            let job = Job { calls: job.calls / if is_slow { 20 } else { 1 }, ..job };
            let folder = TempDir::new().unwrap();
            let Took { calling_threads, process } = run(job, recorder, folder.path());
            let calls = (job.calls * job.threads) as f64;
            let sizes = folder
                .path()
                .read_dir()
                .unwrap()
                .map(|file| file.unwrap().metadata().unwrap().len());
            *best = Cost {
                thread: best.thread.min(calling_threads.as_nanos() as f64 / calls),
                process: best.process.min(process.as_nanos() as f64 / calls),
                bytes: sizes.sum::<u64>() as f64 / calls,
            };
        }
    }
    let over_plain = |cost: &Cost| Cost {
        thread: cost.thread - best[0].thread,
        process: cost.process - best[0].process,
        ..*cost
    };
    best[1..].iter().map(over_plain).collect()
}

pub fn cost(run: Run) {
    println!(
        "| Added per call | apic: thread | process | bytes | wgpu to disk | bytes | wgpu in \
         memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let recorders = [Recorder::Apic, Recorder::WgpuToDisk, Recorder::WgpuInMemory];
    for (name, job) in JOBS.into_iter().chain(UPLOADS) {
        let costs = added(run, job, &recorders, ROUNDS);
        let (Cost { thread, process, bytes }, disk, memory) = (costs[0], costs[1], costs[2]);
        println!(
            "| {name} | {thread:.0} ns | {process:.0} ns | {bytes:.1} | {:.0} ns | {:.0} | \
             {:.0} ns |",
            disk.thread, disk.bytes, memory.thread,
        );
    }
}

pub fn flat(run: Run) {
    println!(
        "| Added per call | One thread | Two threads | 5,000 live buffers | 50 million calls |"
    );
    println!("|---|--:|--:|--:|--:|");
    for (name, job) in [JOBS[0], JOBS[3]] {
        let with =
            |job, rounds| format!("{:.0} ns", added(run, job, &[Recorder::Apic], rounds)[0].thread);
        // wgpu 31 scans all live buffers at each drop.
        let calls = job.calls / if job.work == Work::CreateAndDrop { 4 } else { 1 };
        let crowded = Job { live_buffers: 5000, calls, ..job };
        let short = [job, Job { threads: 2, ..job }, crowded].map(|job| with(job, ROUNDS));
        println!(
            "| {name} | {} | {} |",
            short.join(" | "),
            with(Job { calls: 50_000_000, ..job }, 1)
        );
    }
}

pub fn replay(run: Run) {
    println!("| Work, ten times as much | Direct calls | `wgpu-trace replay` | Ratio |");
    println!("|---|--:|--:|--:|");
    let tool = crate::tools::tool_path();
    let best = |work: &dyn Fn()| {
        let timed = |_| {
            let start = Instant::now();
            work();
            start.elapsed()
        };
        (0..3).map(timed).min().unwrap_or(Duration::ZERO).as_secs_f64() * 1e3
    };
    for (name, job) in JOBS {
        let (job, folder) = (Job { calls: job.calls * 10, ..job }, TempDir::new().unwrap());
        run(job, Recorder::Apic, folder.path());
        let direct = best(&|| _ = run(job, Recorder::None, folder.path()));
        let replayed = best(&|| {
            let output =
                Command::new(&tool).arg("replay").arg(folder.path().join("trace")).output();
            let output = output.expect("build wgpu-trace first");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        });
        println!("| {name} | {direct:.0} ms | {replayed:.0} ms | {:.2} |", replayed / direct);
    }
}
