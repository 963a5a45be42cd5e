//! Runs commands in a folder of their own, as a user would.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Shell {
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    /// `programs` are folders to search before the usual ones.
    pub fn new(programs: &[&Path]) -> Self {
        let usual: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
        let path = std::env::join_paths(programs.iter().map(PathBuf::from).chain(usual)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        // The tools note there which traces the user recorded.
        let state = folder.path().join(".state").into();
        Self { folder, variables: vec![("PATH", path), ("XDG_STATE_HOME", state)] }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn try_run(&self, script: &str) -> Ran {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.folder).envs(self.variables.iter().cloned());
        let output = bash.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Ran { status: output.status.code(), stdout, stderr }
    }

    /// What a script that must succeed prints.
    pub fn run(&self, script: &str) -> String {
        let ran = self.try_run(script);
        assert_eq!(ran.status, Some(0), "{script}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    /// The messages of a script that must end with status 1.
    pub fn fail(&self, script: &str) -> String {
        let ran = self.try_run(script);
        assert_eq!(ran.status, Some(1), "{script}\n{}{}", ran.stdout, ran.stderr);
        ran.stderr
    }

    /// The lines of JSON that a script prints.
    pub fn json(&self, script: &str) -> Vec<Value> {
        self.run(script).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Runs the commands in a page's `console` blocks, and checks the output that follows each.
    /// There, `...` stands for any text.
    pub fn follow(&self, page: &Path) {
        let page = fs::read_to_string(page).unwrap();
        let mut variables = String::new();
        for (command, expected) in crate::manual::steps(&page) {
            if command.starts_with("export ") {
                variables += &format!("{command}\n");
            }
            let printed = self.run(&format!("{variables}{command}"));
            let mut rest = printed.as_str();
            for part in expected.split("...").map(str::trim_end) {
                let found = rest.split_once(part);
                rest = found.unwrap_or_else(|| panic!("{command}\nlacks {part:?}:\n{printed}")).1;
            }
        }
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text}");
}
