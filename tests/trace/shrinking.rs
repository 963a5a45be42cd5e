//! `trim` and `reduce`.

use fastrand::Rng;
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::ran::{run, trials};
use crate::toy::{Library, WITHOUT_MODEL};

pub fn all() -> Vec<Trial> {
    trials![
        trim_keeps_only_what_is_needed,
        random_programs_read_back_the_same_when_trimmed,
        trim_seeks_across_blocks,
        an_error_reduces_to_its_causes,
        crashes_and_hangs_reduce,
        a_mismatch_keeps_its_wrong_bytes,
        #[cfg(unix)]
        a_test_command_decides,
        #[cfg(unix)]
        a_trace_with_no_fault_is_refused,
        #[cfg(unix)]
        an_interrupted_reduction_leaves_its_best_trace,
    ]
}

fn commands(folder: &Folder, name: &str) -> Vec<String> {
    folder.dump(name).iter().map(|line| line.split(", pixels").next().unwrap().to_owned()).collect()
}

fn trim_keeps_only_what_is_needed() {
    let folder = Folder::with(|library| {
        let [a, b, unused] = ["a", "b", "unused"].map(|label| library.create(label));
        library.set(a, 1);
        library.set(a, 2);
        library.add(b, &[a]);
        library.set(a, 3);
        library.drop(a);
        library.poll();
        library.read(b);
        library.drop(unused);
        library.read(b);
        library.drop(b);
    });
    folder.run("trim a.trace --frames 1 -o b.trace").exits(0).says("kept 6 of 13 calls");
    let expected = [
        "a#1 = create(label: \"a\")",
        "b#2 = create(label: \"b\")",
        "Cell.set(a#1, value: 2)",
        "Cell.add(b#2, others: [a#1])",
        "Cell.drop(a#1)",
        "Cell.read(b#2",
    ];
    assert_eq!(commands(&folder, "b.trace"), expected);
    folder.run("trim a.trace --call 5 -o b.trace").exits(0);
    assert_eq!(commands(&folder, "b.trace"), expected[..4]);
    folder.run("trim a.trace --frames 3 -o c").exits(1).says("there is no frame 3");
    folder.run("trim a.trace -o c").exits(2);
}

/// Makes about this many calls on cells of its own, with a readback now and then.
fn noise(library: &mut Library, random: &mut Rng, calls: u32) {
    let mut cells: Vec<_> = (0..5).map(|_| library.create("noise")).collect();
    for _ in 0..calls {
        random.shuffle(&mut cells);
        let (a, b, value) = (cells[0], cells[1], random.u64(..1000));
        match random.u32(..9) {
            0 | 1 => library.set(a, value),
            2 | 3 => library.add(a, &cells[1..random.usize(1..4)]),
            4 => library.load(a, &vec![value as u8; random.choice([3, 17_000]).unwrap()]),
            5 => {
                cells[1] = library.copy(a, "copy", |library| library.add(b, &[a]));
                library.drop(b);
            }
            6 => library.poll(),
            _ => library.read(a),
        }
    }
}

fn random_programs_read_back_the_same_when_trimmed() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let folder = Folder::with(|library| noise(library, random, 150));
        let frame = random.u64(..folder.open("a.trace").frame_count() - 2);
        for has_model in [true, false] {
            let mut trim =
                folder.command(&format!("trim a.trace --frames {frame}-{} -o b", frame + 2));
            run(trim.envs((!has_model).then_some((WITHOUT_MODEL, "1")))).exits(0);
            let ran = folder.run("replay b --in-process").exits(0);
            ran.says(if has_model { ": 3 readbacks matched" } else { "readbacks matched" });
        }
    }
}

fn trim_seeks_across_blocks() {
    let folder = Folder::with(|library| {
        let [total, filler] = ["total", "filler"].map(|label| library.create(label));
        let fill = |library: &mut Library| (0..20_000).for_each(|value| library.set(filler, value));
        for value in 1..5 {
            let copy = library.copy(total, "copy", fill);
            library.set(copy, value);
            fill(library);
            library.add(total, &[copy]);
        }
        library.read(total);
    });
    let last = folder.open("a.trace").call_count() - 1;
    folder.run(&format!("trim a.trace --call {last} -o b")).exits(0).says("kept 14 of");
    folder.run("replay b").exits(0).says("14 calls: 1 readback matched");
}

/// Among other calls, brings a cell to 12 through two others, and hands it to `end`.
fn haystack(end: impl FnOnce(&mut Library, u64)) -> Folder {
    Folder::with(|library| {
        let random = &mut Rng::with_seed(9);
        let [five, seven, zero, sum] =
            ["five", "seven", "zero", "sum"].map(|it| library.create(it));
        for (cell, value) in [(five, 5), (seven, 7), (zero, 0), (sum, 0)] {
            library.set(cell, value);
            noise(library, random, 100);
        }
        library.add(sum, &[five, zero, seven]);
        library.drop(five);
        noise(library, random, 100);
        end(library, sum);
        noise(library, random, 100);
    })
}

const NEEDLE: [&str; 6] = [
    "five#1 = create(label: \"five\")",
    "seven#2 = create(label: \"seven\")",
    "sum#4 = create(label: \"sum\")",
    "Cell.set(five#1, value: 5)",
    "Cell.set(seven#2, value: 7)",
    "Cell.add(sum#4, others: [five#1, seven#2])",
];

#[track_caller]
fn is_needle(folder: &Folder, last: &str) {
    assert_eq!(commands(folder, "b"), [&NEEDLE[..], &[last]].concat());
    assert_eq!(folder.files(), ["a.trace", "b"]);
}

fn an_error_reduces_to_its_causes() {
    let folder = haystack(|library, sum| library.check(sum, 11));
    folder
        .run("reduce a.trace -o b")
        .exits(0)
        .says("call 6 (Cell.check): the cell is over its limit");
    is_needle(&folder, "Cell.check(sum#4, limit: 11)");
    // Mismatches come first here, and the description states no effects.
    let mut reduce = folder.command("reduce a.trace -o b --skew 1 --match limit");
    run(reduce.env(WITHOUT_MODEL, "1")).exits(0);
    is_needle(&folder, "Cell.check(sum#4, limit: 11)");
}

fn crashes_and_hangs_reduce() {
    let traps = [
        (0, "Abort", crate::programs::ABORTED),
        (3, "Panic", "the trap is sprung"),
        (2, "Hang", "hangs"),
    ];
    for (how, name, message) in traps {
        let folder = haystack(|library, sum| library.trap(sum, how, 12));
        folder.run("reduce a.trace -o b --timeout 1").exits(0).says(message);
        is_needle(&folder, &format!("Cell.trap(sum#4, how: {name}, when: 12)"));
    }
}

fn a_mismatch_keeps_its_wrong_bytes() {
    let folder = haystack(|library, sum| {
        library.recorder.call(crate::toy::READ, sum, |out| out.readback(&13_u64.to_le_bytes()));
    });
    folder.run("reduce a.trace -o b").exits(0).says("readback mismatch");
    is_needle(&folder, "Cell.read(sum#4");
}

#[cfg(unix)]
fn a_test_command_decides() {
    let folder = haystack(|library, sum| library.check(sum, 11));
    let script = "! \"$0\" replay --in-process \"$1\" 2>&1 | grep -q 'over its limit'";
    let mut reduce = folder.command("reduce a.trace -o b -- sh -c");
    run(reduce.args([script, crate::ran::this()])).exits(0).says("fails with exit status: 1");
    is_needle(&folder, "Cell.check(sum#4, limit: 11)");
}

#[cfg(unix)]
fn a_trace_with_no_fault_is_refused() {
    let folder = haystack(|_, _| {});
    folder.run("reduce a.trace -o b").exits(1).says("replays with no error, mismatch or crash");
    folder.run("reduce a.trace -o b -- true {}").exits(1).says("the command succeeds");
    folder.run("reduce a.trace -o b -- ./missing").exits(1).says("cannot run ./missing");
    assert_eq!(folder.files(), ["a.trace"]);
}

#[cfg(unix)]
fn an_interrupted_reduction_leaves_its_best_trace() {
    let folder = haystack(|_, _| {});
    let mut reduce = folder.command("reduce a.trace -o b -- sh -c");
    let ran = run(reduce.arg("if test -e b; then kill $PPID; sleep 60; fi; exit 3")).exits(1);
    ran.says("error: interrupted").says("kept ");
    folder.run("verify b").exits(0);
    assert_eq!(folder.files(), ["a.trace", "b"]);
}
