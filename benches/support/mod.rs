//! What the benchmarks of `apic` share. Each has `mod support;`.

#![allow(dead_code, reason = "each benchmark uses a part")]

mod measure;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

pub use measure::*;

/// About the size of a description of Vulkan.
pub const SMALL_BYTES: usize = 1_100_000;

/// A piece for [`generate`] that has no errors.
pub const SOUND: &str = include_str!("sound.api.in");

/// The `apic` that was built for the benchmark.
pub fn apic() -> Command {
    Command::new(env!("CARGO_BIN_EXE_apic"))
}

/// The paths after `cargo bench --`, without the flag that cargo adds.
pub fn paths() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|argument| !argument.starts_with("--"))
}

/// Writes about `bytes` of `piece` over and over, with a new number in place of `#` each time.
pub fn generate(path: &Path, piece: &str, bytes: usize) {
    let numbered = |number: usize| piece.replace('#', &format!("{number:06}"));
    let mut file = BufWriter::new(File::create(path).unwrap());
    for number in 0..bytes / numbered(0).len() {
        file.write_all(numbered(number).as_bytes()).unwrap();
    }
}
