//! Measures whole processes.

use std::fmt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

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

/// The cost in the middle, for work that has to be set up anew before each run.
pub fn median(costs: impl Iterator<Item = Cost>) -> Cost {
    let mut costs: Vec<_> = costs.collect();
    costs.sort_by_key(|cost| cost.time);
    costs[costs.len() / 2]
}

/// Five cells: the cost for an input, that for one ten times as large, and the ratio of the times.
pub fn growth([small, large]: [Cost; 2]) -> String {
    format!("{small} | {large} | {:.1}", large.time.div_duration_f64(small.time))
}
