//! Measures whole processes. Each benchmark that needs this has `mod support;`.

use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

/// About the size of a description of Vulkan.
pub const SMALL_BYTES: usize = 1_100_000;

/// A piece for [`generate`] that has no errors.
pub const SOUND: &str = include_str!("sound.api.in");

/// Displays as two cells of a Markdown table.
#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    /// The system counts the caller's own peak too, so a benchmark must stay small itself.
    pub peak_bytes: u64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mebibytes = self.peak_bytes as f64 / f64::from(1 << 20);
        write!(f, "{:.1} ms | {mebibytes:.1} MiB", self.time.as_secs_f64() * 1e3)
    }
}

/// The `apic` that was built for the benchmark.
pub fn apic() -> Command {
    Command::new(env!("CARGO_BIN_EXE_apic"))
}

/// The median time and the greatest peak of `runs` runs, each of which must exit with `status`.
pub fn measure(command: &mut Command, runs: usize, status: i32) -> Cost {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut peak_bytes = 0;
    let run = |_| {
        let start = Instant::now();
        let ended = command.spawn().and_then(|child| child.wait4()).unwrap();
        assert_eq!(ended.status.code(), Some(status), "{command:?}");
        peak_bytes = peak_bytes.max(ended.rusage.maxrss);
        start.elapsed()
    };
    let mut times: Vec<_> = (0..runs).map(run).collect();
    times.sort();
    Cost { time: times[runs / 2], peak_bytes }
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
