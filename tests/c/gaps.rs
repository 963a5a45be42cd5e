//! What could slip past the recorder is recorded, or else the trace says that it is missing.

use crate::engine::{RECORD, REPLAY, count, record, shell};
use crate::shell::assert_has;

/// Records a case, whose trace must be incomplete for this reason.
fn assert_marked(case: &str, reason: &str) {
    let (shell, messages) = record(&format!("gaps {case}"));
    assert_has(&messages, &format!("incomplete: {reason}"));
    assert_has(&shell.fail(REPLAY), "the trace lacks part of the run");
}

#[test]
fn a_child_is_recorded_whatever_its_environment() {
    let (shell, messages) = record("gaps starts_children");
    assert!(!messages.contains("incomplete"), "{messages}");
    for number in 1..=14 {
        assert_eq!(count(&shell, &format!("t.{number}.trace"), "engine_add"), 1, "{number}");
    }
}

#[test]
fn a_child_can_ask_not_to_be_recorded() {
    let (_, messages) = record("sh -c 'env -i $BIN/gaps child; env APIC_TRACE= gaps child'");
    assert_eq!(messages.matches("recorded 2 calls").count(), 1, "{messages}");
}

#[test]
fn a_function_that_is_found_by_its_version_is_recorded() {
    let (shell, messages) =
        record("sh -c 'LD_PRELOAD=$LD_PRELOAD:$BIN/versioned.so gaps takes_versions'");
    assert!(!messages.contains("incomplete"), "{messages}");
    assert_eq!(count(&shell, "t.trace", "engine_add"), 2);
    assert_has(&shell.run(REPLAY), "1 result matched");
}

#[test]
fn another_namespace_is_named() {
    assert_marked("opens_apart", "the program opens code with dlmopen");
}

#[test]
fn returned_memory_that_no_body_follows_is_named() {
    assert_marked("writes_to_a_result", "`engine_total` returns writable memory");
    let (shell, _) = record("gaps reads_a_result");
    assert_has(&shell.run(REPLAY), "the data behind 1 returned pointer not compared");
}

#[test]
fn a_function_that_the_library_hands_out_is_named() {
    assert_marked("calls_a_method", "`engine_methods` hands out a function, `twice`");
}

#[test]
fn a_call_that_crashes_the_recorder_is_named() {
    for (case, command) in
        [("passes_a_wild_text", "engine_find"), ("passes_wild_numbers", "engine_add_all")]
    {
        let shell = shell();
        assert_eq!(shell.try_run(&format!("{RECORD} gaps {case}")).status, Some(139));
        assert_has(&shell.fail(REPLAY), &format!("the arguments of `{command}` were read"));
    }
}

#[test]
fn a_text_in_an_array_ends_at_its_nul() {
    let (shell, _) = record("gaps gets_a_name");
    let dump = shell.run("engine-trace dump t.trace --full --command engine_info");
    assert_has(&dump, r#"{name: "engine"}"#);
    assert_has(&shell.run(REPLAY), " matched");
    assert_has(&shell.fail("engine-trace replay t.trace --library $BIN/faulty.so"), "name[6]");
    let make = "make -s -C out run CFLAGS='-Wall -Werror' LIBRARY=$BIN";
    shell.run(&format!("engine-trace export t.trace -o out; {make}/libengine.so"));
    assert_has(&shell.try_run(&format!("{make}/faulty.so")).stderr, "not what was recorded");
}

#[test]
fn an_address_that_is_freed_loses_its_id() {
    let (shell, messages) = record("gaps reuses_an_address");
    assert!(!messages.contains("incomplete"), "{messages}");
    assert!(shell.run("gaps reuses_an_address").starts_with("1\n"));
    let kept = shell.json("engine-trace dump t.trace --command engine_keep --format json");
    assert_ne!(kept[0]["args"], kept[1]["args"]);
    shell.run(REPLAY);
}

#[test]
fn the_librarys_tasks_on_the_programs_threads_are_named() {
    assert_marked("lends_a_pool", "the library calls `engine_add` on a thread that the program");
    let (shell, _) = record("gaps calls_what_is_left_out");
    assert_has(&shell.run(REPLAY), "1 result matched");
}

#[test]
fn functions_that_are_left_out_are_named() {
    let (shell, messages) = record("gaps looks_up_what_is_left_out");
    let note = "unrecorded: `engine_add_one`, `engine_clear`, `engine_negate`, `engine_set`\n";
    assert_has(&messages, note);
    assert_has(&shell.fail(REPLAY), note);
}

#[test]
fn pointers_into_one_buffer_stay_as_far_apart() {
    let (shell, messages) = record("gaps overlaps");
    assert!(!messages.contains("incomplete"), "{messages}");
    assert_has(&shell.run(REPLAY), " matched");
    assert_eq!(shell.json("engine-trace state t.trace --format json")[0]["Counted"], 7);
    shell.run("engine-trace trim t.trace --frames 0- -o u.trace; mv u.trace t.trace");
    assert_has(&shell.run(REPLAY), " matched");
    let make = "make -s -C out run CFLAGS='-Wall -Werror' LIBRARY=$BIN/libengine.so 2>&1";
    assert_has(&shell.run(&format!("engine-trace export t.trace -o out; {make}")), "checks passed");
}

#[test]
fn diff_compares_how_pointers_overlap() {
    let (shell, _) = record("gaps copies_in_place");
    shell.run("engine-trace record -o apart.trace -- gaps copies_apart");
    assert_has(
        &shell.fail("engine-trace diff t.trace apart.trace >&2"),
        "how its pointers overlap",
    );
    shell.run("for n in 1 2; do engine-trace record -o $n.trace -- gaps overlaps; done");
    shell.run("engine-trace diff 1.trace 2.trace");
}

#[test]
fn an_overlap_that_replay_cannot_repeat_is_named() {
    let (shell, _) = record("gaps ends_a_range_untyped");
    assert_has(&shell.fail(REPLAY), "`engine_ends_at` is given pointers that may lead into one");
}

#[test]
fn a_weak_reference_is_null_if_the_library_lacks_the_function() {
    let (shell, _) = record("gaps tests_weak_references");
    assert!(shell.run("gaps tests_weak_references").starts_with("1 0\n"));
}

#[test]
fn a_program_with_a_sanitizer_is_recorded() {
    for sanitizer in ["address", "thread"] {
        let shell = shell();
        let build = "cc -fopenmp -o checked $ROOT/tests/c/engine/program.c -L$BIN -lengine";
        shell.run(&format!("{build} -Wl,-rpath,$BIN -fsanitize={sanitizer}"));
        // The thread sanitizer cannot start where addresses are very random.
        let start = "env ASAN_OPTIONS=detect_leaks=0 setarch -R";
        let recorded = shell.run(&format!("{RECORD} {start} ./checked adds 2>&1"));
        assert_has(&recorded, "recorded 102 calls");
    }
}

#[test]
fn a_static_program_is_refused_with_the_reason() {
    let shell = shell();
    shell.run("echo 'int main(void) {}' | cc -static -x c -o alone -");
    assert_has(&shell.fail(&format!("{RECORD} ./alone")), "is linked statically");
}

#[test]
fn diff_compares_how_the_programs_ended() {
    let (shell, _) = record("program adds");
    shell.try_run("engine-trace record -o u.trace -- program adds_and_fails");
    let compared = shell.fail("engine-trace diff t.trace u.trace >&2");
    assert_has(&compared, "the programs ended differently:\n- status 0\n+ status 3\n1 difference");
}

#[test]
fn an_interrupted_program_interrupts_whoever_waits_for_record() {
    let program = "sh -c 'program adds; kill -INT $$'";
    let ran = shell().try_run(&format!("exec env --default-signal {RECORD} {program}"));
    assert_has(&ran.stderr, "recorded 102 calls");
    assert_eq!(ran.status, None);
}
