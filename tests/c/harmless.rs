//! A recorded program runs as it does alone, and its trace has its calls or says what it lacks.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::engine::{BUILT, RECORD, REPLAY, count, record, shell};
use crate::shell::{Shell, assert_has};

#[test]
fn the_programs_calls_are_told_from_the_librarys_on_any_stack() {
    for case in ["jumps", "jumps_deeper", "jumps_in_callback", "shares_a_pool", "handles_a_signal"]
    {
        let (shell, messages) = record(&format!("program {case}"));
        assert!(!messages.contains("incomplete"), "{case}: {messages}");
        assert_eq!(count(&shell, "t.trace", "engine_add"), 100, "{case}");
        assert_eq!(count(&shell, "t.trace", "engine_sum"), 1, "{case}");
    }
    assert_has(&record("program shares_a_pool").0.run(REPLAY), " matched");
}

#[test]
fn the_dynamic_linker_gives_the_same_answers() {
    let (shell, _) = record("loader");
    assert_has(&shell.run("loader"), "default: 0, loader: undefined symbol: engine_new, 0");
    assert_eq!(count(&shell, "t.trace", "engine_new"), 2);
}

#[test]
fn a_plugin_that_binds_past_the_recorder_marks_the_trace() {
    let (shell, _) = record("program binds_deeply");
    assert_has(
        &shell.run("engine-trace stats t.trace 2>&1"),
        "plugin.so was opened with RTLD_DEEP",
    );
}

#[test]
fn callbacks_that_have_run_take_no_memory() {
    let (_, messages) = record("program asks_often");
    let growth = messages.split_once("grew by ").unwrap().1.split(' ').next().unwrap();
    assert!(growth.parse::<u64>().unwrap() < 4096, "{messages}");
}

#[test]
fn no_folder_is_named_in_a_trace() {
    let (shell, _) = record("program adds");
    shell.run("export LD_LIBRARY_PATH=$BIN; engine-trace trim t.trace --call 5 -o small.trace");
    shell.run("engine-trace export small.trace -o out --library $BIN/libengine.so");
    shell.run("grep -q libengine.so t.trace");
    assert_eq!(shell.try_run("grep -r -e /engine/ -e $PWD .").status, Some(1));
}

#[test]
fn a_process_that_outlives_the_program_is_recorded() {
    let shell = shell();
    shell.run("mkfifo go done");
    let late = "(read line <go; program adds; echo >done) >late.txt 2>&1 & exit 5";
    assert_eq!(shell.try_run(&format!("{RECORD} sh -c '{late}'")).status, Some(5));
    assert_eq!(shell.run("echo >go; read line <done; cat late.txt"), "100\n");
    assert_eq!(count(&shell, "t.trace", "engine_add"), 100);
}

#[test]
fn the_program_inherits_the_same_signal_settings_and_files() {
    let shell = shell();
    for settings in ["--default-signal", "--ignore-signal=PIPE,CHLD,HUP --block-signal=USR1,TERM"] {
        for program in ["grep -E 'Sig(Blk|Ign)' /proc/self/status", "ls /proc/self/fd"] {
            let [plain, recorded] = ["", RECORD]
                .map(|prefix| shell.try_run(&format!("env {settings} {prefix} {program} 7<&0")));
            assert!(!plain.stdout.is_empty(), "{}", plain.stderr);
            assert_eq!(recorded.stdout, plain.stdout, "{settings}");
        }
    }
}

#[test]
fn each_signal_reaches_the_program_once() {
    let shell = shell();
    let mut record = Command::new(BUILT.join("engine-trace"));
    record.args(["record", "-o"]).arg(shell.path("t.trace")).arg(BUILT.join("signals"));
    let mut record = record.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(record.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "0");
    for round in 0..40 {
        let (signal, group) = ([1, 2, 3, 10, 15][round % 5], ["-", ""][round / 10 % 2]);
        shell.run(&format!("kill -{signal} -- {group}{}", record.id()));
        assert_eq!(lines.next().unwrap(), signal.to_string(), "round {round}");
    }
    shell.run(&format!("kill -12 {}", record.id()));
    assert_eq!(lines.collect::<Vec<_>>(), ["12"]);
    assert_eq!(record.wait().unwrap().code(), Some(3));
}

fn stats(shell: &Shell, trace: &str) -> String {
    shell.run(&format!("engine-trace stats {trace} 2>&1"))
}

#[test]
fn exit_handlers_are_recorded() {
    assert_eq!(count(&record("program adds_at_exit").0, "t.trace", "engine_add"), 100);
    let shell = shell();
    assert_eq!(shell.try_run(&format!("{RECORD} program crashes_at_exit")).status, Some(137));
    assert_eq!(count(&shell, "t.trace", "engine_raise"), 1);
    assert_has(&stats(&shell, "t.trace"), "signal 9");
}

#[test]
fn a_process_that_skips_its_exit_handlers_still_ends_its_trace() {
    let (shell, messages) = record("program leaves_from_a_child");
    assert!(!messages.contains("warning: t."), "{messages}");
    assert_eq!(count(&shell, "t.trace", "engine_add"), 100);
    assert_has(&stats(&shell, "t.trace"), "status 0");
    assert_has(&stats(&shell, "t.1.trace"), "status 7");
}

#[test]
fn a_process_that_becomes_another_program_ends_its_trace() {
    let (shell, messages) = record("program executes");
    assert!(!messages.contains("warning: t."), "{messages}");
    assert_eq!(count(&shell, "t.trace", "engine_add"), 100);
}

#[test]
fn two_recordings_under_one_name_report_their_own_files() {
    let shell = shell();
    shell.run(&format!(
        "mkfifo ready go
        {RECORD} sh -c 'echo >ready; read line <go; program adds' 2>slow.txt &
        read line <ready; {RECORD} program adds 2>fast.txt; echo >go; wait $!"
    ));
    assert_eq!(
        shell.run("grep -o 't[.1]*trace' fast.txt slow.txt"),
        "fast.txt:t.trace\nslow.txt:t.1.trace\n"
    );
}

#[test]
fn a_file_that_takes_a_closed_descriptor_is_left_alone() {
    let (shell, messages) = record("program closes_descriptors");
    assert!(!messages.contains("warning: t."), "{messages}");
    assert_eq!(shell.run("cat mine.*"), "my data\n".repeat(8));
    assert_eq!(count(&shell, "t.trace", "engine_add"), 50_000);
}
