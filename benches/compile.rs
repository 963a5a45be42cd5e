//! `apic compile --target model` and `apic uses` as whole processes:
//! `cargo bench --bench compile -- [FILE.api...]`.

#![allow(clippy::unwrap_used)]

mod support;

use std::path::Path;

use support::{SMALL_BYTES, SOUND, apic, generate, measure, median};

fn main() {
    println!(
        "| Input | `compile`, new folder | Peak | `compile`, unchanged | Peak | `uses` | Peak |"
    );
    println!("|---|---|---|---|---|---|---|");
    for path in support::paths() {
        let path = Path::new(&path);
        row(&path.file_name().unwrap().to_string_lossy(), path, 11);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("generated.api");
    for (name, scale, runs) in [("Generated, 1.1 MB", 1, 5), ("Generated, 11 MB", 10, 3)] {
        generate(&path, SOUND, scale * SMALL_BYTES);
        row(name, &path, runs);
    }
}

fn row(name: &str, path: &Path, runs: usize) {
    let folder = tempfile::tempdir().unwrap();
    let compile = |number: usize, runs| {
        let output = folder.path().join(number.to_string());
        measure(apic().args(["compile", "--target", "model", "-o"]).arg(output).arg(path), runs, 0)
    };
    let fresh = median((0..runs).map(|number| compile(number, 1)));
    let (unchanged, uses) = (compile(0, runs), measure(apic().arg("uses").arg(path), runs, 0));
    println!("| {name} | {fresh} | {unchanged} | {uses} |");
}
