//! What a library does beyond one call's arguments is recorded, replayed, trimmed and exported.

use crate::engine::{REPLAY, count, record};
use crate::shell::{Shell, assert_has};

const FAULTY: &str = "engine-trace replay t.trace --library $BIN/faulty.so";
const EXPORT: &str = "rm -rf out; engine-trace export t.trace -o out
    make -s -C out run CFLAGS='-Wall -Werror' LIBRARY=$BIN";

/// Records a case, whose whole trace must replay and export, as must the part that each call needs.
fn reproduce(case: &str) -> Shell {
    let (shell, messages) = record(&format!("habits {case}"));
    assert!(!messages.contains("incomplete"), "{messages}");
    assert_has(&shell.run(REPLAY), " matched");
    assert_has(&shell.run(&format!("{EXPORT}/libengine.so 2>&1")), "checks passed");
    shell.run(
        "export LD_LIBRARY_PATH=$BIN
        for call in $(seq 0 $(($(engine-trace dump t.trace --format json | wc -l) - 1))); do
          engine-trace trim t.trace --call $call -o $call.trace; engine-trace replay $call.trace
        done",
    );
    shell
}

#[test]
fn loaded_functions_are_recorded() {
    let shell = reproduce("loads");
    assert_eq!(["engine_add", "engine_double"].map(|it| count(&shell, "t.trace", it)), [1, 1]);
    assert_has(&shell.run("engine-trace dump t.trace"), "10 = engine_sum(");
}

#[test]
fn what_is_not_described_is_named() {
    let (_, messages) = record("habits loads_a_secret");
    assert_has(&messages, r#"incomplete: `engine_find` gave the program "engine_secret", which"#);
    let (shell, messages) = record("habits averages");
    assert_has(&messages, "incomplete: `engine_average` is not described: it takes any number");
    assert_eq!(count(&shell, "t.trace", "engine_average"), 1);
}

#[test]
fn a_described_function_that_the_library_lacks_is_named() {
    assert_has(&record("habits waits").1, "the library exports no function `engine_double`\n");
}

#[test]
fn callbacks_return_what_they_did_and_come_as_often() {
    let shell = reproduce("visits");
    assert_has(&shell.run("engine-trace dump t.trace"), "305 = engine_visit(");
    assert_has(&shell.fail(FAULTY), "`visited` came more often than it was recorded");
}

#[test]
fn an_output_is_compared_when_it_is_complete() {
    let shell = reproduce("waits");
    assert_has(&shell.fail(FAULTY), "(Memory.read): the hash of its 4 bytes");
    assert_has(&shell.try_run(&format!("{EXPORT}/faulty.so")).stderr, "not what was recorded");
}

#[test]
fn a_lasting_mapping_is_recorded_as_what_changed() {
    let shell = reproduce("maps");
    let writes = shell.json("engine-trace dump t.trace --command Memory.written --format json");
    let offsets: Vec<_> = writes.iter().map(|it| it["args"]["offset"].as_u64().unwrap()).collect();
    assert_eq!(offsets, [0, 0, 10000, 0, 15000, 99999]);
    assert_has(&shell.fail(FAULTY), "(Memory.read)");
}

#[test]
fn each_context_has_its_own_handles_and_its_own_thread() {
    let shell = reproduce("counts_on_two_threads");
    let objects = |command: &str| {
        let dump = format!("engine-trace dump t.trace --command {command}");
        shell.run(&format!("{dump} | grep -o '(.*#[0-9]*' | sort -u")).lines().count()
    };
    assert_eq!([objects("counter_next"), objects("label_value")], [2, 1]);
}

#[test]
fn one_stated_effect_leaves_the_other_commands_safe() {
    let shell = reproduce("adds_to_two");
    assert_eq!(count(&shell, "5.trace", "engine_add"), 2);
}
