//! Data whose shape a description declares, from capture to replay, model and export.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::json;

use crate::project::{builder, target};
use crate::shell::{Shell, assert_has};

static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (shell, _turn) = builder();
    let built = shell.try_run(
        r#"S=$ROOT/tests/c/shapes BIN=$TARGET/../shapes
        apic compile "$S/shapes.api" --target c -o project
        cp "$ROOT/Cargo.lock" project
        cargo build --quiet --manifest-path project/Cargo.toml
        mkdir -p "$BIN"; cp project/target/debug/shapes-trace "$BIN"; cd "$BIN"
        cc -shared -fPIC -o libshapes.so "$S/shapes.c"
        for change in SHIFTED WRONG; do cc -shared -fPIC -D$change -o $change.so "$S/shapes.c"; done
        cc -o program "$S/program.c" -L. -lshapes -Wl,-rpath,"$BIN""#,
    );
    assert!(built.status == Some(0) && built.stderr.is_empty(), "{}", built.stderr);
    target().with_file_name("shapes")
});

fn shell() -> Shell {
    Shell::new(&[&BUILT]).with("BIN", &*BUILT).with("ROOT", env!("CARGO_MANIFEST_DIR"))
}

/// Records one case of the program, which must print what it does without the recorder.
fn record(case: &str) -> Shell {
    let shell = shell();
    let recorded = shell.try_run(&format!("shapes-trace record -o t.trace -- program {case}"));
    assert_eq!(
        (recorded.status, recorded.stdout),
        (Some(0), shell.run(&format!("program {case}")))
    );
    assert_eq!(recorded.stderr.contains("incomplete"), case == "gaps", "{}", recorded.stderr);
    shell
}

/// Records a case, finds these parts in its dump, and runs it again on other handles.
fn round_trip(case: &str, parts: &[&str]) -> Shell {
    let shell = record(case);
    let dump = shell.run("shapes-trace dump t.trace");
    parts.iter().for_each(|part| assert_has(&dump, part));
    assert_has(&shell.run("shapes-trace replay t.trace --library $BIN/SHIFTED.so"), " matched");
    shell.run("shapes-trace export t.trace -o out");
    let make = "make -s -C out run LIBRARY=$BIN/SHIFTED.so CFLAGS='-Wall -Werror' 2>&1";
    assert_has(&shell.run(make), "checks passed");
    shell
}

/// Asserts that both replay and the exported program notice a library that writes other data.
fn assert_caught(shell: &Shell, calls: &[&str]) {
    let replayed = shell.try_run("shapes-trace replay t.trace --library $BIN/WRONG.so");
    assert_eq!(replayed.status, Some(1));
    let said = replayed.stdout + &replayed.stderr;
    calls.iter().for_each(|call| assert_has(&said, &format!("({call})")));
    let exported = shell.try_run("make -s -C out run LIBRARY=$BIN/WRONG.so").stderr;
    assert!(exported.matches("not what was recorded").count() >= calls.len(), "{exported}");
}

#[test]
fn inputs_are_lists_optionals_and_unions() {
    round_trip(
        "inputs",
        &[
            "add_numbers(count: 3, numbers: [1, -2, 3])",
            "add_numbers(count: 2000, numbers: bytes(<8000 bytes>))",
            "add_numbers(count: 2, numbers: null)",
            "add_numbers(count: -1, numbers: [])",
            "[{x: 1.0, y: 2.0, tags: [3, -4], buffer: Buffer#2}, {x: 5.0,",
            "bytes: <4 bytes: 61626364>",
            r#"lines: ["one", "three"]"#,
            "blob: {data: <5 bytes: 68656c6c6f>, size: 5}",
            "first: {value: 1, next: {value: 2}}",
            "indices: <3 bytes: 78797a>",
            "indices: offset(8192)",
            "value: Buffer([Buffer#2])",
            "set_argument(size: 1, value: <1 byte: 61>)",
            "add_if(is_used: 0, value: null)",
            "add_if(is_used: 1, value: 9)",
            "release_with(release: number(-1))",
        ],
    );
}

#[test]
fn outputs_are_recorded_within_their_room_and_compared() {
    let shell = round_trip(
        "outputs",
        &[
            "list_items(count: 3, items: {room: 3}) -> count: 3, items: [10, 11, 12]",
            "list_items(count: 2, items: {room: 2}) -> count: 3, items: [10, 11]",
            r#"-> text: "shapes 0""#,
            "capacity: 32) -> bytes: <5 bytes",
            "capacity: 3) -> bytes: <3 bytes",
            "-> values: [2.0, 4.0]",
            "-> batch: {doubled: [8, 10]}",
            "-> values: [0, 1, 2, 3]",
            "3 = count_inline(count: &8) -> count: &3",
            "3 = count_in_sub(count: &8) -> count: &3",
        ],
    );
    assert_eq!(shell.json("shapes-trace state t.trace --format json")[0]["LastItem"], 11);
    assert_caught(&shell, &["list_items", "describe", "fetch", "scale", "run_batch"]);
}

#[test]
fn unions_and_bit_fields_pass_as_c_passes_them() {
    let shell = round_trip(
        "unions",
        &[
            "42 = number_whole(",
            "-> payload: whole(5)",
            "payload: buffer(Buffer#1)}",
            r#"payload: text("four")"#,
            "{scale: 3.0, index: 11259376, mask: 8, bias: -3, wide: 576460752303423489} =",
            "5 = spaced_sum(",
        ],
    );
    let state = shell.json("shapes-trace state t.trace --format json").remove(0);
    assert_eq!((&state["LastWhole"], &state["LastPacked"]["bias"]), (&json!(42), &json!(-2)));
    assert_eq!(state["LastPacked"]["mask"], 7);
    assert_caught(&shell, &["floats_swap", "get_property"]);
}

#[test]
fn a_chain_has_any_length() {
    let shell = round_trip(
        "chains",
        &[
            "124750 = total()",
            "get_limits(root: {tag: 1, next: [Limits({tag: 3, room: 16, name: {room: 16}}), \
             Extra({header: {tag: 2}})]})",
            r#"[Limits({tag: 3, most: 64, room: 16, name: "limits"}), Extra("#,
            "Extra({header: {tag: 2}, value: 2})]",
        ],
    );
    assert_caught(&shell, &["get_limits"]);
}

#[test]
fn handles_end_as_declared() {
    let shell = round_trip(
        "handles",
        &["count: 4, buffers: {room: 4}) -> buffers: null", "buffer_size(third#5)"],
    );
    let calls = shell.json("shapes-trace dump t.trace --format json");
    let names = calls.iter().map(|call| call["command"].as_str().unwrap());
    let endings = ["destroy", "delete", "reset", "close", "ended"];
    let names: Vec<_> = names.filter(|name| endings.iter().any(|it| name.ends_with(it))).collect();
    let expected = "buffer_destroy Buffer.ended buffers_delete Buffer.ended Buffer.ended \
        pool_reset Set.ended Set.ended device_close Set.ended Buffer.ended Pool.ended";
    assert_eq!(names.join(" "), expected);
    for label in ["fir", "second", "third"] {
        let history = shell.run(&format!("shapes-trace state t.trace --object {label}"));
        // Each is labelled only after it is made.
        assert_has(history.lines().next().unwrap(), "buffers_new");
        assert_has(&history, "Buffer.ended");
    }
}

#[test]
fn zero_can_be_a_handle_and_a_failed_close_ends_nothing() {
    round_trip(
        "files",
        &[
            "File#1 = file_open(succeeds: 1)",
            "null = file_open(succeeds: 0)",
            "1 = file_is_open(File#1)",
            "0 = file_is_open(null)",
            "1 = file_is_open(File#2)",
        ],
    );
}

#[test]
fn what_is_not_described_is_named() {
    let shell = record("gaps");
    let warnings = shell.run("shapes-trace stats t.trace 2>&1");
    for reason in [
        "`add_unseen` is given a pointer, `data`, that nothing follows",
        "`add_unseen` is given a pointer, `more`, that nothing follows",
        "`add_sized` is given a struct, `sized`, whose end is not described",
        "`get_blob` gives back a pointer, `data`, that nothing follows",
        "`add_nodes` is given pointers that nest too deeply or form a cycle",
        "`add_chain` has a link in `next` whose tag, 77, is not described",
        "`set_property` has a `Payload` of which no selector tells the field",
    ] {
        assert_has(&warnings, reason);
    }
    assert_has(&shell.run("shapes-trace dump t.trace"), "[Extra({header: {tag: 2}, value: 6})]");
}

/// Version 0.1 recorded it from `format-1/shapes.api`, where only bodies follow the pointers.
#[test]
fn a_trace_outlives_declaring_its_pointers_and_adding_a_field() {
    let (shell, trace) = (shell(), "$ROOT/tests/c/format-1/shapes.trace");
    let program = shell.run(&format!("shapes-trace export {trace} -o out >&2; cat out/main.c"));
    assert_has(&program, "add_numbers(3, (int32_t []){1, -2, 3})");
    assert_has(&program, "spaced_sum((Spaced){.scale = 2.0f, .wide = 1})");
    let replay = format!("shapes-trace replay {trace} --trust --library $BIN/libshapes.so");
    assert_has(&shell.run(&replay), " matched");
}
