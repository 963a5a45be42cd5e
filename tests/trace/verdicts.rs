//! Listeners, traces that lack something, and what a command leaves behind when it is stopped.

#[cfg(unix)]
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use apic_record::format::FIRST_SEGMENT;
use apic_record::format::segment::{self, Segment};
use apic_tools::anyhow::Result;
use apic_tools::replay::{Finding, Listener, Replay, Stage, Step};
use apic_tools::{Api, Call, Value};
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::ran::trials;
use crate::toy::{CHECK, COPY, DROP, HANG_IN_EXPORT, Library, SET, Toy};

pub fn all() -> Vec<Trial> {
    trials![
        listeners_add_skip_and_stop_calls,
        #[cfg(unix)]
        a_trace_that_lacks_something_needs_best_effort,
        a_crash_inside_a_call_must_recur,
        every_command_names_damage,
        diff_says_where_uploads_differ,
        #[cfg(unix)]
        nothing_outlives_a_command_that_is_stopped,
    ]
}

fn frames(library: &mut Library) {
    let cell = library.create("cell");
    for value in [5, 6] {
        library.set(cell, value);
        library.read(cell);
    }
    library.drop(cell);
}

fn listeners_add_skip_and_stop_calls() {
    #[derive(Default)]
    struct Meddler(Vec<String>);

    impl Listener for Meddler {
        fn before(&mut self, call: &Call, _: &mut Stage) -> Result<Step> {
            Ok(match call.command {
                SET if call.index == 3 => Step::Skip,
                DROP => Step::Stop,
                _ => Step::Make,
            })
        }

        fn after(&mut self, call: &Call, stage: &mut Stage) -> Result<()> {
            self.0.push(call.to_string());
            if call.command == SET {
                let limit = Value::encode_all(&[Value::Uint(4)]);
                let mut check = call.with_args(limit.as_bytes());
                check.command = CHECK;
                self.0.extend(stage.add(&check)?);
            }
            Ok(())
        }

        fn found(&mut self, finding: &Finding) -> Result<()> {
            self.0.push(format!("found at {}", finding.index));
            Ok(())
        }
    }

    let (trace, mut meddler) = (Folder::with(frames).open("a.trace"), Meddler::default());
    let mut replay = Replay::new(&trace, Toy::model);
    replay.listen(&mut meddler);
    let (report, _) = replay.run(|| Toy::replayer(&Default::default(), &trace)).unwrap();
    assert_eq!((report.calls, report.matched, report.mismatched, report.errors), (4, 1, 1, 0));
    let expected = [
        "call 0 (create)",
        "call 1 (Cell.set)",
        "the cell is over its limit",
        "call 2 (Cell.read)",
        "found at 4",
        "call 4 (Cell.read)",
    ];
    assert_eq!(meddler.0, expected);
}

#[cfg(unix)]
fn a_trace_that_lacks_something_needs_best_effort() {
    let folder = Folder::with(|library| {
        frames(library);
        library.recorder.mark_incomplete("a cell was hidden");
    });
    let whole = Folder::with(frames).read("a.trace");
    std::fs::write(folder.path("cut"), &whole[..whole.len() - 1]).unwrap();
    for name in ["a.trace", "cut"] {
        folder.run(&format!("replay {name}")).exits(1).says("pass --best-effort");
        folder.run(&format!("replay {name} --best-effort")).exits(0).says("2 readbacks matched");
        folder.run(&format!("replay {name} --best-effort --skew 1")).exits(1);
    }
}

fn a_crash_inside_a_call_must_recur() {
    let folder = Folder::new();
    Library::record(&folder.path("a.trace"), false, |library| {
        let cell = library.create("cell");
        library.recorder.call(COPY, cell, |out| out.string("copy"));
        std::fs::copy(library.recorder.path(), folder.path("crashed")).unwrap();
    });
    let replayed = folder.run("replay crashed").exits(1);
    replayed.says("call 1 (Cell.copy): the program ended inside").says("did not recur");
    folder.run("replay crashed --best-effort").exits(0);
    for (signal, status) in [(libc::SIGSEGV, 1), (libc::SIGTERM, 0), (9, 0)] {
        std::fs::copy(folder.path("crashed"), folder.path("b")).unwrap();
        apic_tools::conclude(&folder.path("b"), Some(apic_tools::Exit::Signal(signal))).unwrap();
        folder.run("replay b").exits(status);
        folder.run("replay b --best-effort").exits(status);
        folder.run("stats b").says(&format!("ended by                 signal {signal}\n"));
    }
    folder.run("replay crashed --at 0").exits(0);
}

fn every_command_names_damage() {
    let folder = Folder::with(|library| {
        let cell = library.create("cell");
        for value in 0..40_000 {
            library.set(cell, value);
            library.read(cell);
        }
    });
    let (file, mut bytes) =
        (std::fs::File::open(folder.path("a.trace")).unwrap(), folder.read("a.trace"));
    let (mut offset, mut last_block) = (FIRST_SEGMENT, 0);
    while let Some(segment) = Segment::read(&file, offset, bytes.len() as u64).unwrap() {
        last_block = if segment.header.kind == segment::Kind::BLOCK { offset } else { last_block };
        offset = segment.end();
    }
    bytes[last_block as usize + 9] ^= 1;
    std::fs::write(folder.path("b"), bytes).unwrap();
    for (line, status) in [
        ("dump b --frames 39999", 1),
        ("dump b --calls 0-3", 0),
        ("trim b --frames 39999 -o c", 1),
        ("trim b --call 80000 -o c", 1),
        ("state b --at 80000", 1),
        ("replay b --at 80000", 1),
        ("replay b", 1),
        ("report b --frames 39999 -o c", 1),
        ("stats b", 1),
        ("diff a.trace b", 1),
    ] {
        let ran = folder.run(line).exits(status).says("the trace is damaged at byte");
        assert!(!ran.stderr.contains("there is no"), "{line}: {}", ran.stderr);
    }
    folder.run("report b --no-replay -o c").exits(0).says("damaged at byte").says("1 problem");
}

fn diff_says_where_uploads_differ() {
    let upload = |data: &[u8]| {
        Folder::with(|library| {
            let cell = library.create("cell");
            library.load(cell, data);
        })
    };
    let mut data = vec![0; 20_000];
    let folder = upload(&data);
    (data[19_000], data[19_998]) = (0xab, 1);
    std::fs::write(folder.path("b"), upload(&data).read("a.trace")).unwrap();
    let ran =
        folder.run("diff a.trace b").exits(1).says("different in 2 bytes from 19000 to 19998");
    ran.says(&format!("starting with {} against ab00", "0".repeat(32)));
}

fn wait_until(is_so: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

#[cfg(unix)]
fn nothing_outlives_a_command_that_is_stopped() {
    let folder = Folder::with(|library| {
        let cell = library.create("cell");
        library.trap(cell, 2, 0);
    });
    let stop = |line: &str, signal, is_under_way: &dyn Fn(u32) -> bool| {
        let mut command = folder.command(line);
        command.env(HANG_IN_EXPORT, "1").stderr(std::process::Stdio::null());
        let mut tool = command.spawn().unwrap();
        wait_until(|| is_under_way(tool.id()));
        // SAFETY: It is this test's own child, which has not been waited for.
        unsafe { libc::kill(tool.id() as i32, signal) };
        tool.wait().unwrap()
    };
    let has_started_writing = |_| folder.files().len() > 1;
    assert_eq!(
        stop("export a.trace -o out", libc::SIGTERM, &has_started_writing).signal(),
        Some(15)
    );
    assert_eq!(folder.files(), ["a.trace"]);

    let child = std::cell::RefCell::new(String::new());
    let is_replaying = |id| {
        child.replace(std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap());
        !child.borrow().is_empty() && folder.files() == ["a.trace"]
    };
    for line in ["replay a.trace", "report a.trace -o out"] {
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            assert!(!stop(line, signal, &is_replaying).success());
            let status = format!("/proc/{}/status", child.borrow().trim());
            wait_until(|| {
                std::fs::read_to_string(&status).map_or(true, |it| it.contains("zombie"))
            });
            assert_eq!(folder.files(), ["a.trace"]);
        }
    }
}
