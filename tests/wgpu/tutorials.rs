//! The commands in the manual run, and print what it shows.

use std::os::unix::fs::PermissionsExt;

use libtest_mimic::Trial;

use crate::manual::steps;
use crate::tool::{Recorded, TOOL, command, run, this};

const DEBUGGING: &str = include_str!("../../docs/debugging.md");

pub fn all() -> Vec<Trial> {
    crate::trials![capturing, debugging, frames, the_readme_only_repeats_tested_steps]
}

fn capturing() {
    follow(include_str!("../../docs/capturing-wgpu.md"));
}

fn debugging() {
    let folder = follow(DEBUGGING);
    let calls = |name| apic_tools::Trace::open_as_recorded(folder.path(name)).unwrap().call_count();
    assert!(calls("app.trace") >= 10_000 && calls("tiny.trace") <= 30);
}

fn frames() {
    follow(include_str!("../../docs/frames.md"));
}

fn the_readme_only_repeats_tested_steps() {
    let tested = [DEBUGGING, include_str!("../../docs/capturing-c.md")].map(steps).concat();
    for step in steps(include_str!("../../README.md")) {
        assert!(tested.contains(&step), "no tutorial has {step:?}");
    }
}

/// Runs each `$` line in a shell. What follows it must be printed, whatever the digits.
fn follow(page: &str) -> Recorded {
    let folder = Recorded::empty();
    std::os::unix::fs::symlink(TOOL, folder.path("wgpu-trace")).unwrap();
    for (name, arguments) in [("wgpu-example", "example \"$@\""), ("app", "program 30 planted")] {
        let script = folder.path(name);
        std::fs::write(&script, format!("#!/bin/sh\nexec \"$PROGRAMS\" {arguments}\n")).unwrap();
        std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o700)).unwrap();
    }
    let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    let plain = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == ' ', "");

    for (line, shown) in steps(page) {
        let mut shell = command(&["sh", "-c", &format!("({line}) 2>&1")]);
        let ran =
            run(shell.current_dir(folder.path("")).env("PATH", &path).env("PROGRAMS", this()));
        assert!(ran.code == Some(0) || !shown.trim().is_empty(), "{line}\n{}", ran.stdout);
        for piece in shown.lines().flat_map(|line| line.split("...")) {
            assert!(plain(&ran.stdout).contains(&plain(piece)), "{line}\n{piece}\n{}", ran.stdout);
        }
    }
    folder
}
