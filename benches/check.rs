//! `apic check` and `apic dump` as whole processes: `cargo bench --bench check -- [FILE.api...]`.

#![allow(clippy::unwrap_used)]

mod support;

use std::path::Path;

use support::{SMALL_BYTES, SOUND, apic, generate, growth, measure};

const UNKNOWN_NAMES: &str = "class Record# { Missing# field }
cmd void call#(Absent# value) { local := undeclared# + Record#().nothing }
";
const WRONG_TYPES: &str = "u8 Global# = \"text\"
cmd void call#(u32 count, u8* data) { Global# = count  read(data)  if count {} }
";
const BAD_SYNTAX: &str = "class Record# { u8 field[4] }
cmd void call#(u32 count) {
  sum := count + * 2
  if count = 1 { abort; }
}
";

fn main() {
    println!("| Input | Command | Time | Peak |\n|---|---|---|---|");
    for path in support::paths() {
        let name = Path::new(&path).file_name().unwrap().display();
        for command in ["check", "dump"] {
            println!(
                "| {name} | `{command}` | {} |",
                measure(apic().args([command, &path]), 31, 0)
            );
        }
    }

    println!("\n| Generated input | Command | 1.1 MB | Peak | 11 MB | Peak | Ratio |");
    println!("|---|---|---|---|---|---|---|");
    let folder = tempfile::tempdir().unwrap();
    for (name, piece, command, status) in [
        ("No errors", SOUND, "check", 0),
        ("No errors", SOUND, "dump", 0),
        ("Unknown names", UNKNOWN_NAMES, "check", 1),
        ("Wrong types", WRONG_TYPES, "check --format json", 1),
        ("Bad syntax", BAD_SYNTAX, "check", 1),
    ] {
        let costs = [(1, 7), (10, 3)].map(|(scale, runs)| {
            let path = folder.path().join("generated.api");
            generate(&path, piece, scale * SMALL_BYTES);
            measure(apic().args(command.split(' ')).arg(&path), runs, status)
        });
        println!("| {name} | `{command}` | {} |", growth(costs));
    }
}
