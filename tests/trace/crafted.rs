//! Traces made to harm whoever reads them.

#[cfg(unix)]
use std::os::unix::process::CommandExt;

use apic_record::format::block::{BlockBuilder, Record};
use apic_record::format::segment::Kind;
use fastrand::Rng;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::Folder;
use crate::forge::{forge, read_all};
use crate::ran::{Ran, run, trials};
use crate::toy::{SCHEMA, TRAP};

pub fn all() -> Vec<Trial> {
    trials![random_traces_end_in_a_result_or_an_error, bombs_are_refused]
}

const COMMANDS: [&str; 9] = [
    "dump a.trace --full",
    "dump a.trace --format json --object 1",
    "stats a.trace",
    "state a.trace --object 1",
    "diff a.trace a.trace",
    "trim a.trace --call 4-9 -o b.trace",
    "replay a.trace --in-process",
    "replay a.trace --in-process --at 5 --save 1 -o b.bin",
    "verify a.trace",
];

/// Runs the tool, which must end by itself in 10 s of CPU time and 1 GiB.
#[track_caller]
fn bounded(folder: &Folder, line: &str) -> Ran {
    let mut command = folder.command(line);
    #[cfg(unix)]
    // SAFETY: Setting limits is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::setrlimit(libc::RLIMIT_CPU, &libc::rlimit { rlim_cur: 10, rlim_max: 10 });
            libc::setrlimit(
                libc::RLIMIT_AS,
                &libc::rlimit { rlim_cur: 1 << 30, rlim_max: 1 << 30 },
            );
            Ok(())
        })
    };
    let ran = run(&mut command);
    assert!(matches!(ran.code, Some(0 | 1)) && !ran.stderr.contains("panicked"), "{line}: {ran:?}");
    ran
}

/// Changes numbers in the schema, which ties its types together in new ways.
fn shuffle(json: &mut Value, random: &mut Rng) {
    match json {
        Value::Number(_) if random.u8(..) < 20 => *json = random.u64(..13).into(),
        Value::Array(items) => items.iter_mut().for_each(|item| shuffle(item, random)),
        Value::Object(members) => members.values_mut().for_each(|it| shuffle(it, random)),
        _ => {}
    }
}

/// Records that are often nearly right.
fn records(random: &mut Rng) -> Vec<u8> {
    let mut block = BlockBuilder::default();
    for _ in 0..random.u32(..20) {
        let (command, id) = (random.u16(..11), random.u8(..4));
        let usual: [&[u8]; 11] = [
            &[2, b'a', id],
            &[9],
            &[2, 1, id],
            &[4, 1, 2],
            &[8, 0, 0, 0, 0, 0, 0, 0, 0, 0],
            &[],
            &[3],
            &[],
            &[0],
            &[7, 0, 0, 0, 0, 1, 0],
            &[],
        ];
        let is_outcome = random.u8(..) < 50;
        let mut args = if is_outcome { vec![2, id] } else { usual[usize::from(command)].to_vec() };
        while random.u8(..) < 12 {
            args.insert(random.usize(..=args.len()), random.choice([0, 1, 3, 127, 255]).unwrap());
        }
        let payloads = if random.u8(..) < 8 { &random.u64(..3000).to_le_bytes()[..] } else { &[] };
        let (thread, receiver) =
            (random.u32(..3), random.choice([0, 1, 1, 1, 2, u64::MAX]).unwrap());
        if command != TRAP {
            block.push(Record { command, is_outcome, thread, receiver, payloads, args: &args });
        }
    }
    block.records().to_vec()
}

fn random_traces_end_in_a_result_or_an_error() {
    let (folder, mut readable) = (Folder::new(), 0);
    for seed in 0..1500 {
        let (random, mut schema) =
            (&mut Rng::with_seed(seed), serde_json::from_str(SCHEMA).unwrap());
        if random.bool() {
            shuffle(&mut schema, random);
        }
        let segment = |_| match random.u8(..12) {
            kind @ (1 | 3..=7) if random.u8(..) < 80 => (
                kind,
                (0..random.usize(..400))
                    .map(|_| random.choice([0, 0, 0, 1, 40]).unwrap())
                    .collect(),
            ),
            _ => (Kind::BLOCK.0, records(random)),
        };
        let segments: Vec<_> = (0..3).map(segment).collect();
        forge(&folder.path("a.trace"), &schema.to_string(), &segments).unwrap();
        let is_readable = read_all(&folder.path("a.trace"), SCHEMA).is_ok();
        readable += u32::from(is_readable);
        if seed % 50 == 0 || (is_readable && readable < 50) {
            COMMANDS.iter().for_each(|line| _ = bounded(&folder, line));
        }
    }
    assert!((50..1400).contains(&readable), "{readable} traces could be read");
}

fn bombs_are_refused() {
    let class = |part: usize| {
        let fields = json!([{"name": "a", "type": part}, {"name": "b", "type": part}]);
        json!({"class": {"name": "C", "fields": fields}})
    };
    let doubling: Vec<_> = (1..60).map(class).chain([json!("void")]).collect();
    let endless = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    let bombs: [(Value, &[u8], &str); 7] = [
        (json!([class(0)]), &[], "values nest over 128 deep"),
        (json!([{"optional": 0}]), &[1; 100_000], "values nest over 128 deep"),
        (json!(doubling), &[], "the call holds too many values"),
        (json!([{"array": [1, u32::MAX]}, "void"]), &[], "the call holds too many values"),
        (json!([{"list": 1}, "void"]), &endless, "the arguments end too early"),
        (json!([{"list": 7}]), &[], "the schema refers to a type that it lacks"),
        (json!([{"handle": "\u{1b}[2J"}]), &[1], "holds control characters"),
    ];
    let folder = Folder::new();
    for (types, args, message) in bombs {
        let commands = json!([{"name": "create", "params": [{"name": "label", "type": 0}]}]);
        let schema = json!({"api": "toy", "types": types, "commands": commands}).to_string();
        let mut block = BlockBuilder::default();
        block.push(Record { args, ..Record::default() });
        forge(&folder.path("a.trace"), &schema, &[(Kind::BLOCK.0, block.records().to_vec())])
            .unwrap();
        for line in ["dump a.trace", "verify a.trace", "replay a.trace"] {
            bounded(&folder, line).exits(1).says(message);
        }
    }
}
