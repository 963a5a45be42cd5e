//! A trace holds every call that had begun, however the program ends.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use libtest_mimic::Trial;

use crate::tool::{Recorded, command, example, program, run};
use crate::{MAJORS, trials};

pub fn all() -> Vec<Trial> {
    trials![
        kills_lose_no_call,
        abort_and_segfault_lose_no_call,
        each_instance_and_run_gets_a_private_file,
        program_runs_on_when_the_trace_cannot_grow,
        program_runs_on_when_the_trace_cannot_start,
    ]
}

/// How many markers the trace holds. They must count up from 0.
fn markers(recorded: &Recorded) -> usize {
    let (trace, mut count) = (recorded.open(), 0);
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call().unwrap() {
        if call.definition().name == "ComputePass.insert_debug_marker" {
            assert_eq!(call.decoder().string().unwrap(), count.to_string());
            count += 1;
        }
    }
    count
}

fn kills_lose_no_call() {
    let mut random = fastrand::Rng::with_seed(5);
    for major in MAJORS.iter().cycle().take(200) {
        let recorded = Recorded::empty();
        let mut command = command(&program(major, "crash"));
        command.env("APIC_TRACE", recorded.path("app.trace"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut output, mut printed) =
            (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut printed).unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..5000)));
        child.kill().unwrap();
        child.wait().unwrap();
        output.read_to_string(&mut printed).unwrap();
        let (returned, held) = (printed.lines().count(), markers(&recorded));
        assert!(returned > 0 && (returned..=returned + 1).contains(&held), "{held} of {returned}");
    }
}

fn abort_and_segfault_lose_no_call() {
    for major in MAJORS {
        for (ending, signal) in
            [("ENDING=abort", libc::SIGABRT), ("ENDING=segfault", libc::SIGSEGV)]
        {
            let recorded = Recorded::empty();
            recorded
                .record(&[], &[&["env", ending], &program(major, "crash")[..]].concat())
                .exits(128 + signal);
            assert_eq!(markers(&recorded), 101);
            recorded.replay(&[]).exits(0);
        }
    }
}

fn each_instance_and_run_gets_a_private_file() {
    let recorded = Recorded::of(&program("30", "twice"));
    let first = std::fs::read(recorded.path("app.trace")).unwrap();
    let again = recorded.record(&[], &program("31", "staging")).exits(0);
    assert_eq!(std::fs::read(recorded.path("app.trace")).unwrap(), first);
    let paths: Vec<_> = apic_record::trace_paths(&recorded.path("app.trace")).take(3).collect();
    again.says(paths[2].file_name().unwrap().to_str().unwrap());
    for path in paths {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        recorded.tool(&["replay", path.to_str().unwrap()]).exits(0).says("1 readback matched");
    }
}

fn program_runs_on_when_the_trace_cannot_grow() {
    let plain = run(&mut command(&example("cubes"))).exits(0);
    let recorded = Recorded::empty();
    // The three frames take about 120 KiB.
    let limited = [&["prlimit", "--fsize=60000"], &example("cubes")[..]].concat();
    let ran = recorded.record(&["--keep-results"], &limited).exits(0).says("incomplete");
    assert_eq!(ran.stdout, plain.stdout);
    recorded.tool(&["dump", "app.trace"]).says("incomplete");

    let own = recorded.path("own");
    let redirected = [&["sh", "-c", r#"exec "$@" 2>"$0""#, own.to_str().unwrap()], &limited[..]];
    recorded.record(&["--keep-results"], &redirected.concat()).exits(0).says("incomplete");
    assert!(!std::fs::read_to_string(own).unwrap().contains("apic:"));
}

fn program_runs_on_when_the_trace_cannot_start() {
    let nowhere = Recorded::empty().path("missing/app.trace");
    let ran = run(command(&example("compute")).env("APIC_TRACE", nowhere));
    ran.exits(0).says("not recording").says("read back 4096 bytes");
}
