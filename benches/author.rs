//! The tools for authors: `cargo bench --bench author -- [FILE.api...]`.

#![allow(clippy::unwrap_used, dead_code)]

#[path = "../tests/author/client.rs"]
mod client;
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use client::{Client, uri};
use serde_json::json;
use support::{Cost, SMALL_BYTES, SOUND, apic, generate, measure, median};

const HEADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/c-header/header.tera");

fn main() {
    println!("| Input | Work | Time | Peak |\n|---|---|---|---|");
    for path in support::paths().map(PathBuf::from) {
        report(&path.file_name().unwrap().to_string_lossy(), &path.canonicalize().unwrap(), 11);
    }
    // The larger is the size of Vulkan, since `doc` writes a file for each declaration.
    for (name, bytes, runs) in
        [("Generated, 110 kB", SMALL_BYTES / 10, 5), ("Generated, 1.1 MB", SMALL_BYTES, 3)]
    {
        let folder = tempfile::tempdir().unwrap();
        generate(&folder.path().join("generated.api"), SOUND, bytes);
        report(name, &folder.path().join("generated.api"), runs);
    }
}

fn report(name: &str, root: &Path, runs: usize) {
    let row = |work: &str, cost: Cost| println!("| {name} | {work} | {cost} |");
    let folder = root.parent().unwrap();
    let files = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|it| it == "api")).collect();
    // Each run that writes starts in a new folder.
    let afresh = |run: &dyn Fn(&Path) -> Cost| {
        median((0..runs).map(|_| run(tempfile::tempdir().unwrap().path())))
    };

    let rewrite = |copy: &Path| {
        for (number, file) in files.iter().enumerate() {
            fs::copy(file, copy.join(format!("{number}.api"))).unwrap();
        }
        measure(apic().arg("fmt").arg(copy), 1, 0)
    };
    row("`fmt`, rewriting", afresh(&rewrite));
    let formatted = tempfile::tempdir().unwrap();
    rewrite(formatted.path());
    row("`fmt --check`", measure(apic().args(["fmt", "--check"]).arg(formatted.path()), runs, 0));
    row("`lint`", measure(apic().arg("lint").arg(root), runs, 0));
    row("`doc`", afresh(&|out| measure(apic().arg("doc").arg(root).arg("-o").arg(out), 1, 0)));
    row(
        "`template`, C header",
        afresh(&|out| {
            measure(apic().arg("template").arg(root).args([HEADER, "-o"]).arg(out), 1, 0)
        }),
    );

    let edited = files.iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    let text = fs::read_to_string(edited).unwrap();
    let mut client = Client::start(json!({ "rootUri": uri(folder), "capabilities": {} }));
    client.open(edited, &text);
    let mut time = |work: &dyn Fn(&mut Client, usize)| {
        median((0..runs).map(|run| {
            let start = Instant::now();
            work(&mut client, run);
            Cost { time: start.elapsed(), peak_bytes: peak_of(client.server.id()) }
        }))
    };
    row(
        "`lsp`, edit to error",
        time(&|client, run| {
            assert!(!client.change(edited, &format!("Missing{run} Added\n{text}")).is_empty());
        }),
    );
    row(
        "`lsp`, edit to lints",
        time(&|client, run| {
            assert!(!client.change(edited, &format!("define SPARE{run} 1\n{text}")).is_empty());
        }),
    );
    let position = json!({ "line": 0, "character": 8 });
    let place = json!({ "textDocument": { "uri": uri(edited) }, "position": position });
    for method in ["completion", "references", "semanticTokens/full"] {
        let cost = time(&|client, _| {
            _ = client.request(&format!("textDocument/{method}"), place.clone()).unwrap()
        });
        row(&format!("`lsp`, {method}"), cost);
    }
}

/// The peak memory so far of a running process, on Linux.
fn peak_of(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let kibibytes = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    kibibytes.parse::<u64>().unwrap() << 10
}
