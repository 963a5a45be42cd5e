//! Times the commands that replay a frame on a device. A trace can grow in two ways, so each
//! command runs on a small one, on one with ten times the frames and on one with ten times the draws.

use std::process::Command;

use tempfile::TempDir;

use crate::measure::measure;
use crate::picture;
use crate::tools::{recorded_by, tool, tool_path};

#[derive(Clone, Copy)]
struct Size {
    frames: u32,
    /// In each frame.
    draws: u32,
}

const SIZES: [Size; 3] = [
    Size { frames: 20, draws: 100 },
    Size { frames: 200, draws: 100 },
    Size { frames: 20, draws: 1000 },
];

/// `LATE` is the last frame but one, and `DRAW` is the last draw of its scene.
const LINES: [&str; 7] = [
    "replay trace",
    "outline trace --frames LATE",
    "inspect trace --at DRAW",
    "pixel trace scene 128,128 --at DRAW",
    "profile trace --frames LATE",
    "trim trace --frames LATE -o trimmed",
    "report trace --frames LATE -o page.html",
];

impl Size {
    fn record(self) -> TempDir {
        recorded_by(&format!("{} {} {}", picture::RECORD, self.frames, self.draws))
    }

    fn late_frame(self) -> String {
        (self.frames - 2).to_string()
    }

    fn title(self) -> String {
        format!("{} frames of {} draws", self.frames, self.draws)
    }
}

pub fn commands() {
    let columns = SIZES.map(|size| {
        let (folder, late) = (size.record(), size.late_frame());
        let draw = last_draw(&folder, &late);
        let runs = if size.frames * size.draws > 2000 { 1 } else { 3 };
        LINES.map(|line| {
            let line = line.replace("LATE", &late).replace("DRAW", &draw);
            measure(&mut tool(&folder, &line), runs, 0)
        })
    });
    println!("| `wgpu-trace` | {} | Peak |", SIZES.map(Size::title).join(" | Peak | "));
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (row, line) in LINES.iter().enumerate() {
        println!("| `{line}` | {} |", columns.map(|costs| costs[row].to_string()).join(" | "));
    }
}

pub fn view() {
    for size in SIZES {
        println!("\n### {}\n", size.title());
        let folder = size.record();
        let mut client = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../view"));
        client.arg(tool_path()).args(["trace", &size.late_frame()]).current_dir(&folder);
        assert!(client.status().unwrap().success());
    }
}

/// The number of the call that makes the last indexed draw of a frame.
fn last_draw(folder: &TempDir, frame: &str) -> String {
    let line = format!("dump trace --frames {frame} --command draw_indexed");
    let calls = String::from_utf8(tool(folder, &line).output().unwrap().stdout).unwrap();
    calls.lines().last().unwrap().split_whitespace().next().unwrap().to_owned()
}
