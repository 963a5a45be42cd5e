//! Times `attach` and `detach` in a cargo workspace, and in one with ten times as many packages.

use std::fs;

use tempfile::TempDir;

use crate::measure::{growth, measure, median};
use crate::tools::tool;

/// With the versions that built this program, cargo has nothing to download.
const LOCK: &str = include_str!("../../../Cargo.lock");

pub fn table() {
    let [small, large] = [30, 300].map(|packages| {
        let folder = workspace(packages);
        let run = |line| measure(tool(&folder, line).env("CARGO_NET_OFFLINE", "true"), 1, 0);
        let (attaches, detaches): (Vec<_>, Vec<_>) =
            (0..3).map(|_| (run("attach"), run("detach"))).unzip();
        [attaches, detaches].map(|costs| median(costs.into_iter()))
    });
    println!("| `wgpu-trace` | 30 packages | Peak | 300 packages | Peak | Ratio |");
    println!("|---|--:|--:|--:|--:|--:|");
    for ((line, small), large) in ["attach", "detach"].iter().zip(small).zip(large) {
        println!("| `{line}` | {} |", growth([small, large]));
    }
}

/// A workspace whose packages all depend on wgpu.
fn workspace(packages: usize) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write("Cargo.toml", "[workspace]\nmembers = [\"parts/*\"]\nresolver = \"3\"\n");
    write("Cargo.lock", LOCK);
    for number in 0..packages {
        let package = format!("[package]\nname = \"part{number}\"\nedition = \"2024\"\n");
        let manifest = package + "[dependencies]\nwgpu = \"30\"\n";
        write(&format!("parts/{number}/Cargo.toml"), &manifest);
        write(&format!("parts/{number}/src/lib.rs"), "");
    }
    folder
}
