//! What a trace holds when its program dies or its disk fills.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use apic_tools::{Ending, Trace};
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::programs::{ABORT, counters, data_of};
use crate::ran::trials;

pub fn all() -> Vec<Trial> {
    trials![
        a_thousand_kills_lose_no_call,
        a_crashed_trace_is_small_and_replays,
        #[cfg(unix)]
        a_full_disk_stops_the_recording_and_not_the_program,
        an_unwritable_place_stops_the_recording_and_not_the_program,
        exiting_while_threads_record_finishes_the_trace,
    ]
}

/// How many calls each thread of the program `count` has in its trace, which must have no hole.
pub fn calls_by_thread(trace: &Trace) -> [u64; 4] {
    let (mut counts, mut calls) = ([0; 4], trace.calls());
    while let Some(call) = calls.next_call().unwrap() {
        let count = &mut counts[call.receiver as usize - 1];
        match data_of(*count) {
            Some(data) => assert!(call.decoder().bytes().unwrap() == data),
            None => assert_eq!(call.decoder().u64().unwrap(), *count),
        }
        *count += 1;
    }
    counts
}

fn a_thousand_kills_lose_no_call() {
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..1000 {
        let (folder, threads) = (Folder::new(), [1, 4][round % 2]);
        let counters = counters(&folder.path(""));
        let mut child = folder.command(&format!("program count {threads}")).spawn().unwrap();
        // From the first call to well after the rings have grown and wrapped.
        let calls = random.u64(1..[50, 5000, 40_000][round % 3]);
        while counters.iter().map(|it| it.load(Relaxed)).sum::<u64>() < calls {
            std::thread::sleep(Duration::from_micros(50));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let trace = folder.open("a.trace");
        assert_eq!(*trace.ending(), Ending::Unfinished, "round {round}");
        for (held, begun) in calls_by_thread(&trace).into_iter().zip(counters) {
            let begun = begun.load(Relaxed);
            assert!(held == begun || held == begun + 1, "round {round}: {held} of {begun}");
        }
    }
}

fn a_crashed_trace_is_small_and_replays() {
    for signal in [
        ABORT,
        libc::SIGSEGV,
        #[cfg(unix)]
        libc::SIGKILL,
    ] {
        let folder = Folder::new();
        let recorded = folder.run(&format!("record -o a.trace -- SELF program crash {signal}"));
        recorded.exits(128 + signal).says("it holds the 3 calls that had begun");
        folder.run("replay a.trace").exits(0).says("1 readback matched");
        folder.run("verify a.trace").exits(0);
        assert!(folder.open("a.trace").size() < 160 << 10);
    }
}

#[cfg(unix)]
fn a_full_disk_stops_the_recording_and_not_the_program() {
    // Too small for a lane, for a second lane, for the large rings, and for the last calls.
    for limit in [20_000, 200_000, 600_000, 4_000_000] {
        let folder = Folder::new();
        let ran = folder.run(&format!("program limited {limit}")).exits(0).says("ran to its end");
        assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
        ran.says("recording stopped").says("File too large");
        let held: u64 = calls_by_thread(&folder.open("a.trace")).iter().sum();
        assert!(held < 200_000 && (held > 0 || limit < 600_000), "{held} calls in {limit} bytes");
        folder.run("stats a.trace").exits(0).says("a.trace is incomplete: recording stopped");
    }
}

fn an_unwritable_place_stops_the_recording_and_not_the_program() {
    let folder = Folder::new();
    for path in ["missing/a.trace", "."] {
        let ran = crate::ran::run(folder.command("program short 7").env("APIC_TRACE", path));
        assert_eq!(ran.exits(7).says("not recording: cannot write").stderr.lines().count(), 1);
    }
    #[cfg(unix)]
    folder.run("program limited 100").exits(0).says("not recording").says("ran to its end");
    folder.run("record -o missing/a.trace -- SELF program short 0").exits(1).says("cannot write");
    assert_eq!(folder.files(), [""; 0]);
}

fn exiting_while_threads_record_finishes_the_trace() {
    for _ in 0..5 {
        let folder = Folder::new();
        assert_eq!(folder.run("program exit").exits(0).stderr, "");
        let trace = folder.open("a.trace");
        assert_eq!(*trace.ending(), Ending::Finished);
        trace.verify(drop).unwrap();
        assert!(calls_by_thread(&trace)[1] >= 20_000);
    }
}
