//! Which files a recording takes, what they hold, and in which order.

#[cfg(unix)]
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

use apic_record::Affinity;
use apic_tools::Ending;
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::ran::trials;
use crate::toy::SET;

pub fn all() -> Vec<Trial> {
    trials![
        no_file_is_ever_overwritten,
        #[cfg(unix)]
        only_the_owner_can_read_a_trace,
        record_exits_as_its_program_does,
        #[cfg(unix)]
        a_fork_leaves_its_parents_trace_alone,
        calls_that_threads_order_stay_in_order,
        threads_that_come_and_go_share_a_lane,
        #[cfg(unix)]
        equal_payloads_are_stored_once,
        a_call_may_be_larger_than_a_lane,
    ]
}

fn no_file_is_ever_overwritten() {
    let folder = Folder::new();
    std::fs::write(folder.path("a.trace"), "precious").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("elsewhere", folder.path("a.1.trace")).unwrap();
    #[cfg(windows)]
    std::fs::write(folder.path("a.1.trace"), "").unwrap();
    let ran = folder.run("record -o a.trace -- SELF program twice").exits(0);
    assert_eq!(ran.says("3 calls to a.2.trace").says("3 calls to a.3.trace").stdout, "");
    let children: Vec<_> = (0..4)
        .map(|_| {
            folder.command("program short 0").stderr(std::process::Stdio::null()).spawn().unwrap()
        })
        .collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    for number in 2..8 {
        assert_eq!(folder.open(&format!("a.{number}.trace")).call_count(), 3);
    }
    assert_eq!((folder.read("a.trace"), folder.files().len()), (b"precious".into(), 8));
}

#[cfg(unix)]
fn only_the_owner_can_read_a_trace() {
    let folder = Folder::new();
    folder.run("program short 0").exits(0);
    folder.run("program crash 9");
    folder.run("trim a.trace --frames 0 -o trimmed").exits(0);
    folder.run("reduce a.trace --skew 1 -o reduced").exits(0);
    assert_eq!(folder.files(), ["a.1.trace", "a.trace", "reduced", "trimmed"]);
    for name in folder.files() {
        assert_eq!(folder.path(&name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

fn record_exits_as_its_program_does() {
    let folder = Folder::new();
    folder.run("record -o a.trace -- SELF program short 7").exits(7).says("recorded 3 calls");
    folder.run("record -o a.trace -- SELF program idle").exits(1).says("nothing was recorded");
    folder.run("record -o a.trace -- ./missing").exits(1).says("cannot run ./missing");
    folder.run("record -o a.trace").exits(2);
}

#[cfg(unix)]
fn a_fork_leaves_its_parents_trace_alone() {
    let folder = Folder::new();
    folder.run("program fork").exits(0).says("inherited through a fork are not recorded");
    for (name, calls) in [("a.trace", 6), ("a.1.trace", 0), ("a.2.trace", 3)] {
        let trace = folder.open(name);
        assert_eq!(trace.caveats().concat().contains("inherited through a fork"), calls == 0);
        assert_eq!((trace.call_count(), trace.ending()), (calls, &Ending::Finished));
    }
}

fn calls_that_threads_order_stay_in_order() {
    let folder = Folder::with(|library| {
        let (recorder, next, affinity) = (library.recorder, &Mutex::new(0), &Affinity::default());
        std::thread::scope(|scope| {
            for seed in 0..8 {
                let mut random = fastrand::Rng::with_seed(seed);
                scope.spawn(move || {
                    for _ in 0..20_000 {
                        let mut next = next.lock().unwrap();
                        match random.u8(..) {
                            0..50 => recorder.call(SET, 1, |out| out.u64(*next)),
                            _ => recorder.call_on(affinity, SET, 1, |out| out.u64(*next)),
                        }
                        *next += 1;
                        drop(next);
                        if random.u8(..) < 8 {
                            std::thread::yield_now();
                        }
                    }
                });
            }
        });
    });
    let trace = folder.open("a.trace");
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call().unwrap() {
        assert_eq!(call.decoder().u64().unwrap(), call.index);
    }
    assert_eq!(trace.call_count(), 160_000);
}

fn threads_that_come_and_go_share_a_lane() {
    let folder = Folder::with(|library| {
        let recorder = library.recorder;
        for value in 0..300 {
            std::thread::spawn(move || recorder.call(SET, 1, |out| out.u64(value))).join().unwrap();
        }
        assert!(recorder.path().metadata().unwrap().len() < 160 << 10);
    });
    assert_eq!(folder.open("a.trace").call_count(), 300);
}

#[cfg(unix)]
fn equal_payloads_are_stored_once() {
    let mut noise = vec![0; 100_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let folder = Folder::with(|library| {
        let cell = library.create("cell");
        for _ in 0..50 {
            library.load(cell, &noise);
            library.load(cell, &noise[..4000]);
        }
        library.read(cell);
    });
    assert!(folder.open("a.trace").size() < 112_000);
    folder.run("replay a.trace").exits(0).says("102 calls: 1 readback matched");
}

fn a_call_may_be_larger_than_a_lane() {
    let folder = Folder::with(|library| {
        let [one, total] = ["one", "total"].map(|label| library.create(label));
        library.set(one, 1);
        library.add(total, &vec![one; 300_000]);
        library.read(total);
    });
    folder.run("replay a.trace").exits(0).says("5 calls: 1 readback matched");
}
