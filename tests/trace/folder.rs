//! A folder to record and run the tool in.

use std::path::PathBuf;
use std::process::Command;

use apic_tools::Trace;
use serde_json::Value;
use tempfile::TempDir;

use crate::ran::{Ran, run, this};
use crate::toy::Library;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds the program's trace as `a.trace`.
    pub fn with(program: impl FnOnce(&mut Library)) -> Self {
        let folder = Self::new();
        Library::record(&folder.path("a.trace"), false, program);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn open(&self, name: &str) -> Trace {
        Trace::open_as_recorded(self.path(name)).unwrap()
    }

    /// This binary with the words of `line`, among which `SELF` stands for it too.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(this());
        command.args(line.split(' ').map(|word| if word == "SELF" { this() } else { word }));
        command.current_dir(&self.0).env(crate::AS_TOOL, "1").env("TMPDIR", self.0.path());
        command.env("APIC_TRACE", "a.trace").env("RUST_BACKTRACE", "0");
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        run(&mut self.command(line))
    }

    /// What a command that must succeed prints, a JSON value a line.
    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        let printed = self.run(&format!("{line} --format json")).exits(0).stdout;
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The lines of a dump, without their margins.
    #[track_caller]
    pub fn dump(&self, arguments: &str) -> Vec<String> {
        let printed = self.run(&format!("dump {arguments}")).exits(0).stdout;
        printed.lines().map(|line| line[14..].to_owned()).collect()
    }
}
