//! `apic compile --target c` as a whole process: `cargo bench --bench interposer -- [FILE.api...]`.

#![allow(clippy::unwrap_used)]

mod support;

use std::path::Path;

use support::{SMALL_BYTES, SOUND, apic, generate, measure, median};

fn main() {
    println!("| Input | `compile --target c` | Peak |\n|---|---|---|");
    for path in support::paths().chain(["apis/webgpu/webgpu.api".to_owned()]) {
        let path = Path::new(&path);
        row(&path.file_name().unwrap().to_string_lossy(), path, 11);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("generated.api");
    for (name, bytes, runs) in
        [("Generated, 110 kB", SMALL_BYTES / 10, 11), ("Generated, 1.1 MB", SMALL_BYTES, 5)]
    {
        generate(&path, SOUND, bytes);
        row(name, &path, runs);
    }
}

fn row(name: &str, path: &Path, runs: usize) {
    let compile = |_| {
        let folder = tempfile::tempdir().unwrap();
        measure(apic().args(["compile", "--target", "c", "-o"]).arg(folder.path()).arg(path), 1, 0)
    };
    println!("| {name} | {} |", median((0..runs).map(compile)));
}
