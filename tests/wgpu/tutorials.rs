//! The commands in the manual run, and print what it shows.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use libtest_mimic::Trial;

use crate::manual::{script, steps};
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

    // The page on viewing goes on with this trace.
    let (views, reports): (Vec<_>, Vec<_>) = script(include_str!("../../docs/viewing.md"))
        .into_iter()
        .partition(|line| line.starts_with("wgpu-trace view"));
    for line in reports.iter().filter(|line| !DEBUGGING.contains(&format!("$ {line}\n"))) {
        run(&mut shell(&folder, line)).exits(0);
    }
    add_program(&folder, "xdg-open", "echo \"$1\" >opened");
    for line in views {
        let wait = "timeout 60 sh -c 'until [ -s opened ]; do sleep 0.05; done'";
        let line = format!("{line} & {wait}; kill $!; cat opened; rm opened");
        run(&mut shell(&folder, &line)).exits(0).says("http://127.0.0.1:");
    }
}

fn frames() {
    let page = include_str!("../../docs/frames.md");
    let folder = follow(page);
    let source = include_str!("programs/planted.wgsl");
    std::fs::write(folder.path("mended.wgsl"), source).unwrap();
    script(page)
        .iter()
        .for_each(|line| _ = run(&mut shell(&folder, line)).exits(0).says("replayed"));
}

fn the_readme_only_repeats_tested_steps() {
    let tested = [DEBUGGING, include_str!("../../docs/capturing-c.md")].map(steps).concat();
    for step in steps(include_str!("../../README.md")) {
        assert!(tested.contains(&step), "no tutorial has {step:?}");
    }
    let attaching = script(include_str!("../../docs/capturing-wgpu.md"));
    for line in script(include_str!("../../README.md")) {
        let is_in_ci = |name| include_str!("../../.ci/run").lines().any(|it| it == name);
        // scripts/check-install runs the lines that install.
        let is_run = attaching.contains(&line)
            || line.split(' ').next().is_some_and(is_in_ci)
            || line.starts_with("cargo install ");
        assert!(is_run, "nothing runs {line:?}");
    }
}

fn add_program(folder: &Recorded, name: &str, script: &str) {
    std::fs::write(folder.path(name), format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(folder.path(name), std::fs::Permissions::from_mode(0o700)).unwrap();
}

/// Runs a line in the folder, whose programs it finds.
fn shell(folder: &Recorded, line: &str) -> Command {
    let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    let mut shell = command(&["sh", "-c", &format!("({line}) 2>&1")]);
    shell.current_dir(folder.path("")).env("PATH", path).env("PROGRAMS", this());
    shell
}

/// Runs each `$` line in a shell. What follows it must be printed, whatever the digits.
fn follow(page: &str) -> Recorded {
    let folder = Recorded::empty();
    std::os::unix::fs::symlink(TOOL, folder.path("wgpu-trace")).unwrap();
    add_program(&folder, "wgpu-example", "exec \"$PROGRAMS\" example \"$@\"");
    add_program(&folder, "app", "exec \"$PROGRAMS\" program 30 planted");
    let plain = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == ' ', "");

    for (line, shown) in steps(page) {
        let ran = run(&mut shell(&folder, line));
        assert!(ran.code == Some(0) || !shown.trim().is_empty(), "{line}\n{}", ran.stdout);
        for piece in shown.lines().flat_map(|line| line.split("...")) {
            assert!(plain(&ran.stdout).contains(&plain(piece)), "{line}\n{piece}\n{}", ran.stdout);
        }
    }
    folder
}
