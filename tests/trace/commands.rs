//! `dump`, `stats`, `state` and `diff`, and what all commands share.

use std::process::Stdio;

use libtest_mimic::Trial;
use serde_json::json;

use crate::folder::Folder;
use crate::ran::{run, this, trials};
use crate::toy::Library;

pub fn all() -> Vec<Trial> {
    trials![
        dump_reads_like_source,
        dump_filters,
        dump_finds_early_labels_from_a_late_frame,
        stats_counts,
        state_shows_the_model_and_a_history,
        diff_ignores_ids_and_polls,
        labels_stay_text,
        a_closed_pipe_ends_quietly,
        #[cfg(unix)]
        long_work_shows_progress_on_a_terminal,
        #[cfg(unix)]
        output_never_replaces_the_input,
        every_command_has_an_example,
    ]
}

fn sample(library: &mut Library) {
    let (a, b) = (library.create("a"), library.create("the b"));
    library.set(a, 5);
    library.set(a, 5);
    library.load(b, &[1, 2]);
    library.read(a);
    let c = library.copy(a, "c", |library| library.add(a, &[b]));
    library.show(c, 7, 0.1, None);
    library.drop(a);
}

fn dump_reads_like_source() {
    let folder = Folder::with(sample);
    let lines = folder.dump("a.trace");
    assert!(lines[5].starts_with("Cell.read(a#1, pixels: <8 bytes, hash "));
    let expected = [
        "a#1 = create(label: \"a\")",
        "\"the b\"#2 = create(label: \"the b\")",
        "Cell.set(a#1, value: 5)",
        "Cell.set(a#1, value: 5)",
        "Cell.load(\"the b\"#2, data: <2 bytes: 0102>)",
        &lines[5],
        "Cell.copy(a#1, label: \"c\") -> out: &c#3",
        "  Cell.add(a#1, others: [\"the b\"#2])",
        "Cell.show(c#3, look: {style: BOLD | WIDE | 0x4, scale: 0.1})",
        "Cell.drop(a#1)",
    ];
    assert_eq!(lines, expected);
    let args = json!({
        "cell": {"type": "Cell", "id": 3, "label": "c"},
        "look": {"style": ["BOLD", "WIDE", 4], "scale": 0.1, "font": null},
    });
    let show = json!({
        "index": 8, "frame": 1, "thread": 1, "command": "Cell.show", "args": args, "result": null
    });
    assert_eq!(folder.json("dump a.trace")[8], show);
}

fn dump_filters() {
    let folder = Folder::with(sample);
    let filters: [(_, &[u64]); 6] = [
        ("--frames 1", &[6, 7, 8, 9]),
        ("--calls 5-6", &[5, 6]),
        ("--command set,Cell.drop", &[2, 3, 9]),
        ("--object c", &[6, 8]),
        ("--object Cell#2", &[1, 4, 7]),
        ("--object a --frames 0 --calls 3-", &[3, 5]),
    ];
    for (filter, indices) in filters {
        let calls = folder.json(&format!("dump a.trace {filter}"));
        assert_eq!(
            calls.iter().map(|call| &call["index"]).collect::<Vec<_>>(),
            indices,
            "{filter}"
        );
    }
    folder.run("dump a.trace --frames 2").exits(1).says("there is no frame 2");
    folder.run("dump a.trace --command sett").exits(1).says("no command or type named `sett`");
    folder.run("dump a.trace --calls 3-1").exits(2);
}

fn long(library: &mut Library) {
    let first = library.create("first");
    for frame in 0..300 {
        (0..800).for_each(|value| library.set(first, value));
        let cell = library.create(&format!("of_{frame}"));
        library.add(cell, &[first, cell.div_ceil(2)]);
        library.read(cell);
    }
}

fn dump_finds_early_labels_from_a_late_frame() {
    let folder = Folder::with(long);
    assert!(folder.open("a.trace").block_of_frame(298) > 3);
    let lines = folder.dump("a.trace --frames 298 --command add");
    assert_eq!(lines, ["Cell.add(of_298#300, others: [first#1, of_148#150])"]);
}

fn stats_counts() {
    let folder = Folder::with(sample);
    let stats = folder.json("stats a.trace").remove(0);
    let names = ["calls", "frames", "uploaded_bytes", "read_back_bytes", "redundant_state_changes"];
    assert_eq!(names.map(|name| stats[name].as_u64().unwrap()), [10, 1, 2, 8, 1]);
    let first_leaked = ["\"the b\"#2", "c#3"];
    let cells =
        json!({"type": "Cell", "created": 3, "peak": 3, "leaked": 2, "first_leaked": first_leaked});
    assert_eq!(stats["objects"], json!([cells]));
    folder.run("stats a.trace").exits(0).says("2  Cell (\"the b\"#2, c#3)");
}

fn state_shows_the_model_and_a_history() {
    let folder = Folder::with(sample);
    assert_eq!(folder.json("state a.trace --at 3"), [json!({"Cells": {"1": 5, "2": 0}})]);
    assert_eq!(folder.json("state a.trace --at 6"), [json!({"Cells": {"1": 8, "2": 3, "3": 8}})]);
    assert_eq!(folder.run("state a.trace").stdout, "Cells:\n  \"the b\"#2: 3\n  c#3: 8\n");
    let history = folder.json("state a.trace --object 2").remove(0);
    let events = history["history"].as_array().unwrap().iter();
    let events: Vec<_> = events.map(|it| json!([it["index"], it["does"][0]])).collect();
    assert_eq!(json!(events), json!([[1, "creates"], [4, "overwrites"], [7, "reads"]]));
    assert_eq!(history["objects"][0]["state"], json!({"Cells": {"2": 3}}));
    folder.run("state a.trace --object a").exits(0).says("9 f1    drops a#1");
    folder.run("state a.trace --object c --at 2").exits(1).says("no object is called `c`");
}

fn diff_ignores_ids_and_polls() {
    let folder = Folder::with(sample);
    let compare = |name: &str, program: &dyn Fn(&mut Library)| {
        Library::record(&folder.path(name), false, program);
        folder.run(&format!("diff a.trace {name}"))
    };
    let same = compare("same", &|library| {
        library.recorder.new_id();
        library.poll();
        sample(library);
    });
    same.exits(0).says("no difference in 10 calls");
    let other = compare("other", &|library| {
        let (a, b) = (library.create("a"), library.create("the b"));
        library.set(b, 5);
        library.set(a, 6);
        library.load(b, &[1, 3]);
    });
    (other.exits(1).says("call 2 (Cell.set) differs in `cell`: a#1 against \"the b\"#2"))
        .says("call 3 (Cell.set) differs in `value`: 5 against 6")
        .says("call 4 (Cell.load) differs in `data`, from byte 1")
        .says("+ (the trace ends)");
}

fn labels_stay_text() {
    let label = "\u{1b}]0;x\u{7}\n\u{9b}2J\u{202e}/../..";
    let folder = Folder::with(|library| {
        library.recorder.mark_incomplete("on purpose, in a test");
        library.recorder.note("note", label);
        library.create(label);
    });
    for line in [
        "dump",
        "dump --format json",
        "stats",
        "stats --format json",
        "state",
        "state --object 1",
        "replay --save 1 --best-effort",
    ] {
        let ran = folder.run(&format!("{line} a.trace")).exits(0).says("is incomplete: on purpose");
        assert!(ran.stdout.bytes().all(|it| it == b'\n' || (b' '..=b'~').contains(&it)), "{line}");
    }
    assert_eq!(folder.json("dump a.trace")[0]["args"]["label"], label);
    assert!(folder.files()[1].ends_with("-1.bin"), "{:?}", folder.files());
}

fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(sample);
    let commands =
        ["dump", "stats", "state", "state --object a", "replay", "verify", "diff a.trace"];
    for line in commands.into_iter().chain(["trim --call 3 -o b", "stats --format json"]) {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder
            .command(&format!("{line} a.trace"))
            .stdout(Stdio::from(closed))
            .output()
            .unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]), "{line}");
    }
}

#[cfg(unix)]
fn long_work_shows_progress_on_a_terminal() {
    let folder = Folder::with(long);
    let lines =
        [("stats", "counting"), ("replay", "replaying"), ("trim --frames 9- -o b", "trimming")];
    for (line, verb) in lines {
        assert_eq!(folder.run(&format!("{line} a.trace")).exits(0).stderr, "");
        let mut terminal = std::process::Command::new("script");
        terminal.args(["-qec", &format!("\"$TOOL\" {line} a.trace"), "/dev/null"]);
        terminal.env("TOOL", this()).env(crate::AS_TOOL, "1").env("TERM", "xterm");
        run(terminal.current_dir(folder.path(""))).exits(0).says(verb);
    }
}

#[cfg(unix)]
fn output_never_replaces_the_input() {
    let folder = Folder::with(sample);
    let before = folder.read("a.trace");
    std::os::unix::fs::symlink("a.trace", folder.path("link")).unwrap();
    for line in ["trim --frames 0", "reduce --skew 1", "replay --save a"] {
        for output in ["./a.trace", "link"] {
            folder.run(&format!("{line} a.trace -o {output}")).exits(1).says("it is the input");
        }
    }
    assert_eq!((folder.read("a.trace"), folder.files().len()), (before, 2));
}

fn every_command_has_an_example() {
    let folder = Folder::new();
    let help = folder.run("--help").exits(0).stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = lines.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.len() > 10);
    for name in names.into_iter().filter(|name| *name != "help") {
        folder
            .run(&format!("{name} --help"))
            .exits(0)
            .says(&format!("Examples:\n  toy-trace {name} "));
    }
}
