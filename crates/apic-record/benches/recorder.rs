//! What the recorder alone costs the threads that call it, and the whole process.

#![allow(clippy::unwrap_used)]

use std::hint::black_box;
use std::time::Duration;

use apic_record::{Affinity, Description, Recorder};
use cpu_time::{ProcessTime, ThreadTime};

static DESCRIPTION: Description = Description { schema: "{}", presents: &[], readbacks: &[] };

const LARGE: usize = 4 << 20;
const BATCH: usize = 3000;
const REAL_CALL: Duration = Duration::from_nanos(40);

/// Makes the call with this number. The bytes are random.
type Call = fn(Recorder, &Affinity, u64, &[u8]);

fn draw(recorder: Recorder, pass: &Affinity, number: u64, noise: &[u8]) {
    let vertices = u32::from(noise[number as usize % LARGE]) * 3;
    recorder.call_on(pass, 20, 1 + (number >> 12), |out| {
        black_box([0, vertices, 0, 1]).into_iter().for_each(|value| out.u32(value));
    });
}

fn create_or_drop(recorder: Recorder, _: &Affinity, number: u64, _: &[u8]) {
    if number % 2 == 1 {
        return recorder.call(3, number / 2, |_| {});
    }
    let id = recorder.new_id();
    recorder
        .call(2, 1, |out| [0, number % 64 * 16, 32, 0, id].into_iter().for_each(|it| out.u64(it)));
}

fn small_upload(recorder: Recorder, _: &Affinity, number: u64, noise: &[u8]) {
    recorder.call(4, 1, |out| out.bytes(&noise[number as usize * 257 % LARGE..][..256]));
}

fn large_upload(recorder: Recorder, _: &Affinity, number: u64, noise: &[u8]) {
    let start = if number.is_multiple_of(2) { 0 } else { number as usize * 64 };
    recorder.call(4, 1, |out| out.bytes(&noise[start..][..LARGE]));
}

/// The CPU time of the calling threads and of the process, and the size of the trace.
fn measure(
    call: impl Fn(Recorder, &Affinity, u64) + Sync,
    calls: u64,
    threads: u64,
) -> (Duration, Duration, u64) {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let recorder = Recorder::builder(&DESCRIPTION, folder.path().join("trace")).start().unwrap();
    let process = ProcessTime::now();
    let work = || {
        let (affinity, mut calling, mut paused) =
            (Affinity::default(), Duration::ZERO, Duration::ZERO);
        for first in (0..calls / threads).step_by(BATCH) {
            let start = ThreadTime::now();
            let batch = (first..calls / threads).take(BATCH);
            batch.for_each(|number| call(recorder, &affinity, number));
            let (taken, pause) = (start.elapsed(), ThreadTime::now());
            // Stands for the real calls, during which the background thread keeps up.
            while pause.elapsed() < REAL_CALL * BATCH as u32 {}
            (calling, paused) = (calling + taken, paused + pause.elapsed());
        }
        (calling, paused)
    };
    let times: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    recorder.finish();
    let process = process.elapsed() - times.iter().map(|(_, paused)| *paused).sum();
    (
        times.iter().map(|(calling, _)| *calling).sum(),
        process,
        recorder.path().metadata().unwrap().len(),
    )
}

fn main() {
    let mut noise = vec![0; 2 * LARGE];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let rows: [(_, Call, u64, u64); 9] = [
        ("draw", draw, 200_000, 1),
        ("draw", draw, 5_000_000, 1),
        ("draw", draw, 50_000_000, 1),
        ("draw", draw, 10_000_000, 2),
        ("create and drop", create_or_drop, 5_000_000, 1),
        ("create and drop", create_or_drop, 5_000_000, 2),
        ("256 B upload", small_upload, 500_000, 1),
        ("4 MiB upload, half repeated", large_upload, 20, 1),
        ("4 MiB upload, half repeated", large_upload, 200, 1),
    ];
    println!("| Call | Calls | Threads | Calling thread | Whole process | In the file |");
    println!("|---|---|---|---|---|---|");
    for (name, call, calls, threads) in rows {
        let call = |recorder, affinity: &Affinity, number| call(recorder, affinity, number, &noise);
        let (calling, process, size) = measure(call, calls, threads);
        let [calling, process] =
            [calling, process].map(|time| time.as_secs_f64() * 1e9 / calls as f64);
        let size = size as f64 / calls as f64;
        println!(
            "| {name} | {calls} | {threads} | {calling:.1} ns | {process:.1} ns | {size:.1} B |"
        );
    }
}
