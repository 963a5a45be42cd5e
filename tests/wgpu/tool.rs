//! Runs programs and `wgpu-trace` as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;

use apic_tools::{Trace, TraceWriter, Value};
use tempfile::TempDir;

pub use crate::ran::{Ran, run, this};

pub const TOOL: &str = env!("CARGO_BIN_EXE_wgpu-trace");

/// A command with no display, and nothing else in its environment that would change a result.
pub fn command(line: &[&str]) -> Command {
    let mut command = Command::new(line[0]);
    command.args(&line[1..]).env("NODEVICE_SELECT", "1");
    // On one core lavapipe would use one thread, and shaders that are meant to race would not.
    command.env("LP_NUM_THREADS", "2");
    for variable in ["APIC_TRACE", "DISPLAY", "WAYLAND_DISPLAY", "WGPU_BACKEND"] {
        command.env_remove(variable);
    }
    command
}

/// The command line of one of `programs/`.
pub fn program<'a>(major: &'a str, name: &'a str) -> Vec<&'a str> {
    let display = if name.starts_with("window") { &XVFB[..] } else { &[] };
    [display, &[this(), "program", major, name]].concat()
}

/// The command line of one of the examples.
pub fn example(name: &str) -> Vec<&str> {
    let display = if name == "window" { &XVFB[..] } else { &[] };
    [display, &[this(), "example", name]].concat()
}

const XVFB: [&str; 2] = ["xvfb-run", "--auto-servernum"];

/// A folder that holds a trace called `app.trace`.
pub struct Recorded {
    folder: TempDir,
}

impl Recorded {
    pub fn empty() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    /// Records a program that must succeed.
    #[track_caller]
    pub fn of(line: &[&str]) -> Self {
        Self::with(&[], line)
    }

    #[track_caller]
    pub fn with(options: &[&str], line: &[&str]) -> Self {
        let recorded = Self::empty();
        recorded.record(options, line).exits(0);
        recorded
    }

    pub fn record(&self, options: &[&str], line: &[&str]) -> Ran {
        // Two servers that start at once may choose the same display.
        static DISPLAY: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _alone = line.starts_with(&XVFB).then(|| DISPLAY.lock());
        self.tool(&[&["record", "-o", "app.trace"], options, &["--"], line].concat())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs `wgpu-trace` in the folder.
    pub fn tool(&self, arguments: &[&str]) -> Ran {
        run(command(&[&[TOOL], arguments].concat()).current_dir(&self.folder))
    }

    pub fn replay(&self, options: &[&str]) -> Ran {
        self.tool(&[&["replay", "app.trace"], options].concat())
    }

    /// Replays, and requires that readbacks were compared and no error was raised.
    #[track_caller]
    pub fn replays(&self, options: &[&str]) -> Ran {
        let ran = self.replay(options).exits(0).says(" matched");
        assert!(!ran.stderr.contains("error") && !ran.stderr.contains("warning"), "{}", ran.stderr);
        ran
    }

    pub fn open(&self) -> Trace {
        Trace::open_as_recorded(self.path("app.trace")).unwrap()
    }

    pub fn calls(&self) -> Vec<serde_json::Value> {
        let dump = self.tool(&["dump", "app.trace", "--format", "json"]).exits(0).stdout;
        dump.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// A copy of the trace in which `edit` has seen the values of each call to `command`.
    pub fn edited(&self, command: &str, mut edit: impl FnMut(&mut Vec<Value>)) -> Self {
        let (trace, copy) = (self.open(), Self::empty());
        let mut writer = TraceWriter::create(&trace, copy.path("app.trace")).unwrap();
        let mut calls = trace.calls();
        while let Some(call) = calls.next_call().unwrap() {
            let mut values = call.values().unwrap();
            if call.definition().name == command {
                edit(&mut values);
            }
            writer.copy_with(&call, &values).unwrap();
        }
        writer.finish().unwrap();
        copy
    }

    /// A copy of the trace that has each call to `command` this many times.
    pub fn repeating(&self, command: &str, times: usize) -> Self {
        let (trace, copy) = (self.open(), Self::empty());
        let mut writer = TraceWriter::create(&trace, copy.path("app.trace")).unwrap();
        let mut calls = trace.calls();
        while let Some(call) = calls.next_call().unwrap() {
            let times = if call.definition().name == command { times } else { 1 };
            (0..times).for_each(|_| writer.copy(&call).unwrap());
        }
        writer.finish().unwrap();
        copy
    }

    /// The size and the RGBA bytes of an image in the folder.
    pub fn png(&self, name: &str) -> ([u32; 2], Vec<u8>) {
        let file =
            std::fs::File::open(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        let mut reader = png::Decoder::new(std::io::BufReader::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        ([frame.width, frame.height], bytes)
    }
}
