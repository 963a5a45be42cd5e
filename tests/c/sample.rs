//! The tool that is generated for a library with one of each thing that C interfaces do.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::project::{builder, target};
use crate::shell::{Shell, assert_has};

/// Builds the tool, the library with its faulty copies, and the programs. Only the tool's
/// executable is kept, as `cargo install` would keep it.
static BUILT: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
    let (shell, _turn) = builder();
    let built = shell.try_run(
        r#"S=$ROOT/tests/c/sample BIN=$TARGET/../sample
        apic compile "$S/sample.api" --target c -o project 2>/dev/null
        cp "$ROOT/Cargo.lock" project
        cargo build --quiet --manifest-path project/Cargo.toml
        mkdir -p "$BIN"; cp project/target/debug/sample-trace "$BIN"; cd "$BIN"
        cc -shared -fPIC -pthread -o libsample.so "$S/sample.c"
        for fault in WRONG OVERREAD OVERWRITE; do
          cc -shared -fPIC -pthread -D$fault -o $fault.so "$S/sample.c"
        done
        cc -pthread -o program "$S/program.c" -L. -lsample -Wl,-rpath,"$BIN"
        cc -shared -fPIC -o plugin.so "$S/plugin.c" -L. -lsample -Wl,-rpath,"$BIN"
        cc -o loader "$S/loader.c" -ldl"#,
    );
    assert!(built.status == Some(0) && built.stderr.is_empty(), "{}", built.stderr);
    target().with_file_name("sample")
});

fn shell() -> Shell {
    Shell::new(&[&BUILT]).with("BIN", &*BUILT)
}

const REPLAY: &str = "sample-trace replay t.trace --library $BIN/libsample.so";

/// Records one case of the program, which must print what it does without the recorder.
fn record(case: &str) -> Shell {
    let shell = shell();
    let recorded = shell.try_run(&format!("sample-trace record -o t.trace -- program {case}"));
    assert_eq!(
        (recorded.status, recorded.stdout),
        (Some(0), shell.run(&format!("program {case}")))
    );
    assert_eq!(recorded.stderr.contains("incomplete"), case == "gaps", "{}", recorded.stderr);
    shell
}

fn calls(shell: &Shell, command: &str) -> Vec<Value> {
    let all = shell.json("sample-trace dump t.trace --format json").into_iter();
    all.filter(|call| call["command"] == command).collect()
}

#[test]
fn every_case_replays_and_exports() {
    for case in ["handles", "values", "streams", "habits"] {
        let shell = record(case);
        assert_has(&shell.run(REPLAY), " matched");
        let said = shell.run("sample-trace export t.trace -o out --library $BIN/libsample.so");
        assert_has(&said, "sample/libsample.so`");
        assert_eq!(shell.try_run("grep -r sample/ out").status, Some(1), "a folder is named");
        let make = "LD_LIBRARY_PATH=$BIN make -s -C out run CFLAGS='-Wall -Werror' 2>&1";
        assert_has(&shell.run(make), "checks passed");
        if case != "streams" {
            assert_has(
                &shell.try_run("make -s -C out run LIBRARY=$BIN/WRONG.so").stderr,
                "not what was recorded",
            );
        }
    }
}

#[test]
fn a_dump_shows_what_pointers_held() {
    let shell = record("handles");
    let dump = shell.run("sample-trace dump t.trace");
    for line in [
        r#"0 = store_open_into(name: "other", store: &[]) -> store: &Store#3"#,
        r#"store_put_row(Store#3, row: <3 bytes: 78797a>)"#,
        r#"-> text: "helloabab", length: &9"#,
        r#"count: 2, lines: &["one", "two"], store: Store#2})"#,
        r#"next: StoreLink(&{link: {tag: 1, next: Link(&{tag: 0, next: null})}, store: Store#3})"#,
        "store_mix(Store#2, a: -3, b: true, c: 0.5, d: -1e100, level: BELOW, other: Store#3)",
        r#""borrowed" = store_name(Store#3)"#,
    ] {
        assert_has(&dump, line);
    }
    let ids: Vec<_> =
        calls(&shell, "store_open").iter().map(|it| it["result"]["id"].clone()).collect();
    assert_eq!(ids, [json!(1), json!(2), Value::Null], "a reused address is a new object");
}

#[test]
fn only_the_programs_own_calls_are_recorded() {
    let puts = calls(&record("handles"), "store_put");
    let data: Vec<_> =
        puts.iter().map(|call| call["args"]["data"]["hex"].as_str().unwrap()).collect();
    assert_eq!(data, ["68656c6c6f", "696e73696465"], "one from `main`, and one from a callback");
}

#[test]
fn the_model_runs_over_a_trace() {
    let state = record("handles").json("sample-trace state t.trace --format json").remove(0);
    let stores = state["Stores"].as_object().unwrap().values();
    let sizes: Vec<_> =
        stores.map(|it| (it["name"].as_str().unwrap(), it["size"].as_u64().unwrap())).collect();
    assert_eq!(sizes, [("second", 17), ("other", 3), ("made", 6)]);
    assert_eq!(record("values").json("sample-trace state t.trace --format json")[0]["LastByte"], 7);
}

#[test]
fn int_is_cs_own_and_errno_survives() {
    let shell = record("values");
    assert_eq!(calls(&shell, "sum_window")[0]["result"], -6);
    assert_has(&shell.run("sample-trace record -o again.trace -- program values"), "\n1 1\n");
}

#[test]
fn a_trimmed_trace_keeps_what_its_call_needs() {
    let shell = record("handles");
    let index = &calls(&shell, "store_get")[0]["index"];
    shell.run(&format!(
        "sample-trace trim t.trace --call {index} -o small.trace; mv small.trace t.trace"
    ));
    assert_has(&shell.run(REPLAY), "1 readback matched");
    assert_eq!((calls(&shell, "store_put_row").len(), calls(&shell, "store_put").len()), (1, 0));
}

#[test]
fn a_trimmed_trace_keeps_what_was_done_through_another_object() {
    let shell = record("habits");
    let index = &calls(&shell, "store_get")[0]["index"];
    shell.run(&format!(
        "sample-trace trim t.trace --call {index} -o small.trace; mv small.trace t.trace"
    ));
    assert_has(&shell.run(REPLAY), "1 readback matched");
}

#[test]
fn numbers_are_shown_as_the_program_wrote_them() {
    let shell = record("habits");
    assert_has(&shell.run("sample-trace dump t.trace"), "-7 = ranks(rank: -7");
    assert_eq!(calls(&shell, "ranks")[0]["result"], -7);
    assert_has(
        &shell.fail("sample-trace replay t.trace --library $BIN/WRONG.so"),
        "`next[1]` was -8 when recorded, and is now -9",
    );
}

#[test]
fn a_program_survives_a_callback_that_repeats_unannounced() {
    let shell = record("misdescribed");
    assert_eq!(calls(&shell, "visited_once").len(), 3);
    assert_has(&shell.fail("sample-trace export t.trace -o out"), "must be `@repeats`");
}

#[test]
fn a_faulty_library_is_caught_at_its_call() {
    let (handles, values) = (record("handles"), record("values"));
    for (shell, fault, expected) in [
        (&handles, "WRONG", "call 9 (store_get): the hash of its 3 bytes"),
        (&values, "WRONG", "call 0 (sum_window): `result` was -6 when recorded, and is now -5"),
        (&handles, "OVERREAD", "call 5 (store_put): the library crashed"),
        (
            &values,
            "OVERWRITE",
            "call 4 (fill): the library wrote past the end of a buffer of 1 bytes",
        ),
    ] {
        assert_has(
            &shell.fail(&format!("sample-trace replay t.trace --library $BIN/{fault}.so")),
            expected,
        );
    }
}

#[test]
fn threads_share_one_trace() {
    assert_has(
        &record("threads").run(REPLAY),
        "replayed 8000 calls: 4000 results and 2000 readbacks matched",
    );
}

#[test]
fn each_process_that_calls_gets_a_file() {
    let shell = record("forks");
    assert_eq!(shell.run("ls"), "t.1.trace\nt.trace\n");
    assert_has(&shell.run("sample-trace dump t.1.trace"), "\"child\"");
    assert_has(&shell.run(REPLAY), "replayed 2 calls");
}

#[test]
fn what_cannot_be_recorded_is_named() {
    let warnings = record("gaps").run("sample-trace stats t.trace 2>&1");
    for reason in
        ["`unknown_size` is not implemented", "the command aborted", "`apply` passes a callback"]
    {
        assert_has(&warnings, reason);
    }
}

#[test]
fn a_crash_is_recorded_replayed_and_reduced() {
    let shell = shell();
    assert_eq!(
        shell.try_run("sample-trace record -o t.trace -- program crashes").status,
        Some(134)
    );
    assert_has(&shell.fail(REPLAY), "call 3 (crash_if): the library crashed");
    shell.run("sample-trace reduce t.trace -o small.trace --library $BIN/libsample.so");
    assert_eq!(shell.run("sample-trace dump small.trace").trim(), "0 f0    crash_if(condition: 1)");
}

#[test]
fn a_library_is_found_however_the_program_loads_it() {
    for how in ["$BIN/libsample.so sum_three", "$BIN/plugin.so plugin_sum"] {
        let shell = shell();
        assert_eq!(
            shell.run(&format!("sample-trace record -o t.trace -- loader {how}")),
            "6 fine 1\n"
        );
        assert_has(&shell.run("sample-trace dump t.trace"), "6 = sum_three(values: &[1, 2, 3])");
    }
    let shell = shell();
    assert_has(
        &shell.run("sample-trace record -o t.trace --library $BIN/WRONG.so -- program values"),
        "-5\n",
    );
    assert_has(&shell.fail("sample-trace record -o t.trace -- true"), "nothing was recorded");
    assert_has(&shell.fail("sample-trace record -o t.trace -- false"), "false failed before any");
}

#[test]
fn replay_loads_no_path_that_only_the_trace_names() {
    let shell = record("streams");
    assert_has(&shell.fail("sample-trace replay t.trace"), "name it with --library");
    assert_has(&shell.run("LD_LIBRARY_PATH=$BIN sample-trace replay t.trace"), "readbacks matched");
    assert_has(
        &shell.fail("sample-trace replay t.trace --library libm.so.6"),
        "has none of the functions",
    );
}

#[test]
fn a_strangers_trace_makes_no_call_without_trust() {
    let shell = shell().with("LD_LIBRARY_PATH", &*BUILT);
    shell.try_run("sample-trace record -o t.trace -- program crashes");
    let refusal = "pass --trust to make them";
    for line in ["replay t.trace", "reduce t.trace -o small.trace", "report t.trace -o page.html"] {
        let said = |script: String| shell.try_run(&format!("{script} 2>&1")).stdout;
        let foreign = said(format!("XDG_STATE_HOME=$PWD/other sample-trace {line}"));
        assert!(foreign.contains(refusal) && !foreign.contains("SIGABRT"), "{foreign}");
        let trusted = said(format!("XDG_STATE_HOME=$PWD/other sample-trace {line} --trust"));
        for said in [trusted, said(format!("sample-trace {line}"))] {
            assert!(!said.contains(refusal) && said.contains("SIGABRT"), "{said}");
        }
    }
    assert_has(&shell.fail("sample-trace replay small.trace"), "SIGABRT");
    let test = "sh -c '! sample-trace replay $0 2>&1 | grep -q SIGABRT'";
    shell.run(&format!("sample-trace reduce t.trace -o tested.trace -- {test}"));
    // What is made from a stranger's trace is theirs, and so is the user's own once it is changed.
    shell.run("XDG_STATE_HOME=$PWD/other sample-trace trim t.trace --call 0 -o theirs.trace");
    assert_has(&shell.fail("XDG_STATE_HOME=$PWD/other sample-trace replay theirs.trace"), refusal);
    assert_has(
        &shell.fail("head -c -1 t.trace > cut.trace; sample-trace replay cut.trace"),
        refusal,
    );
}

#[test]
fn a_strangers_trace_does_not_choose_the_library() {
    let shell = shell().with("LD_LIBRARY_PATH", ".");
    shell.run("cp $BIN/libsample.so libother.so");
    shell.run("sample-trace record -o t.trace --library libother.so -- program values");
    assert_has(&shell.run("sample-trace replay t.trace"), " matched");
    let foreign = "export XDG_STATE_HOME=$PWD/other; sample-trace";
    assert_has(&shell.fail(&format!("{foreign} replay t.trace --trust")), "name it with --library");
    assert!(
        !shell
            .run(&format!("{foreign} export t.trace -o out; cat out/Makefile"))
            .contains("libother")
    );
}

#[test]
fn the_tool_does_not_link_the_exports() {
    assert!(!shell().run("nm $BIN/sample-trace").contains(" store_open\n"));
}
