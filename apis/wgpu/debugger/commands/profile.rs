//! `profile`: where each frame's time goes.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use apic_tools::anyhow::Result;
use apic_tools::console::{Format, line, say};
use apic_tools::{Staged, Trace, clap};
use serde_json::{Value as Json, json};

use super::{Frames, Input, Query, label, number, print};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    frames: Frames,
    /// Also write the times to this file, which Perfetto opens
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    /// `json` prints one object for each pass
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    input: Input,
}

impl Options {
    pub fn run(&self) -> Result<bool> {
        self.input.debug(0, |trace, debugger| {
            let frames = self.frames.within(trace)?;
            let create = |path: &PathBuf| Staged::create(path, trace.path());
            self.output.as_ref().map(create).transpose()?;
            let (recorded, mut timeline) = (frame_times(trace)?, Timeline::default());
            for frame in frames {
                let (mut passes, cpu_ns) =
                    (debugger.list(Query::Times { frame })?, recorded.get(&frame).copied());
                timeline.add(frame, cpu_ns, &passes);
                if self.format == Format::Text {
                    print_table(frame, cpu_ns, &mut passes)?;
                    continue;
                }
                for mut pass in passes {
                    pass["frame_cpu_ns"] = cpu_ns.into();
                    print(line(&pass))?;
                }
            }
            if let Some(path) = &self.output {
                let (file, staged) = create(path)?;
                let mut file = BufWriter::new(file);
                serde_json::to_writer(&mut file, &timeline.finish())?;
                file.flush()?;
                staged.commit()?;
                say(format_args!("wrote {}", path.display()));
            }
            Ok(())
        })
    }
}

/// By frame, how many nanoseconds it took the recorded program. Older traces do not say.
fn frame_times(trace: &Trace) -> Result<BTreeMap<u64, u64>> {
    let ends = trace.schema().commands_with(trace.frame_end());
    let (mut times, mut start) = (BTreeMap::new(), Some(Duration::ZERO));
    trace.each_call_of(&ends, |call| {
        let length = call.time().zip(start).map(|(end, start)| end.saturating_sub(start));
        times.extend(length.map(|length| (call.frame, length.as_nanos() as u64)));
        start = call.time();
        Ok(())
    })?;
    Ok(times)
}

fn milliseconds(nanoseconds: u64) -> String {
    format!("{:.3} ms", nanoseconds as f64 / 1e6)
}

/// The slowest pass comes first.
fn print_table(frame: u64, cpu_ns: Option<u64>, passes: &mut [Json]) -> Result<()> {
    if passes.is_empty() && cpu_ns.is_none() {
        return Ok(());
    }
    let time = |pass: &Json| number(&pass["gpu_ns"]);
    let total: u64 = passes.iter().map(time).sum();
    let count = format!("{} {}", passes.len(), if passes.len() == 1 { "pass" } else { "passes" });
    let cpu = cpu_ns.map(|it| format!("; {} on the CPU when recorded", milliseconds(it)));
    let (gpu, cpu) = (milliseconds(total), cpu.unwrap_or_default());
    print(format!("frame {frame}: {gpu} on the GPU in {count}{cpu}"))?;
    passes.sort_by_key(|pass| std::cmp::Reverse(time(pass)));
    passes.iter().try_for_each(|pass| {
        let (index, share) =
            (number(&pass["index"]), time(pass) as f64 * 100.0 / total.max(1) as f64);
        let (time, label) = (milliseconds(time(pass)), label(&pass["label"]));
        print(format!("{index:>7} {time:>12} {share:>5.1}% {label}"))
    })
}

/// Events in Chrome's trace format. A frame starts on both tracks at once, since the two kinds of
/// time come from different runs.
#[derive(Default)]
struct Timeline {
    events: Vec<Json>,
    now: u64,
}

impl Timeline {
    const CPU: u32 = 1;
    const GPU: u32 = 2;

    fn add(&mut self, frame: u64, cpu_ns: Option<u64>, passes: &[Json]) {
        let mut span = |track: u32, name: &str, start: u64, length: u64, args: Json| {
            let [ts, dur] = [start, length].map(|nanoseconds| nanoseconds as f64 / 1e3);
            self.events.push(json!({
                "ph": "X", "pid": 1, "tid": track, "name": name, "ts": ts, "dur": dur, "args": args
            }));
        };
        if let Some(length) = cpu_ns {
            span(Self::CPU, &format!("frame {frame}"), self.now, length, json!({ "frame": frame }));
        }
        let mut start = self.now;
        for pass in passes {
            let (name, length) =
                (pass["label"].as_str().unwrap_or("pass"), number(&pass["gpu_ns"]));
            span(Self::GPU, name, start, length, json!({ "frame": frame, "index": pass["index"] }));
            start = start.saturating_add(length);
        }
        self.now = start.max(self.now.saturating_add(cpu_ns.unwrap_or(0)));
    }

    fn finish(mut self) -> Json {
        for (track, name) in [(Self::CPU, "CPU, recorded"), (Self::GPU, "GPU, replayed")] {
            self.events.push(json!({
                "ph": "M", "pid": 1, "tid": track, "name": "thread_name", "args": { "name": name }
            }));
        }
        json!({ "traceEvents": self.events })
    }
}
