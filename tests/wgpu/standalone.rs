//! `apic compile --target wgpu` gives a project that stands alone.

use std::fs;
use std::path::{Path, PathBuf};

use apic::generate::{Options, Target, generate};
use libtest_mimic::Trial;

use crate::coverage::DESCRIPTION;
use crate::tool::{Recorded, command, example, run};
use crate::trials;

pub fn all() -> Vec<Trial> {
    trials![project_builds_without_warnings_and_outlives_edits]
}

fn project_builds_without_warnings_and_outlives_edits() {
    let folder = Recorded::of(&example("compute"));
    replay_with_tool_of(Path::new(DESCRIPTION), &folder);

    // The new command comes first, so that every other one gets a new number.
    run(command(&["cp", "-r"]).args([checkout().join("apis"), folder.path("apis")])).exits(0);
    let edit = |file: &str, old: &str, new: &str| {
        let text = fs::read_to_string(folder.path(file)).unwrap();
        fs::write(folder.path(file), text.replacen(old, &format!("{new}\n{old}"), 1)).unwrap();
    };
    edit(
        "apis/wgpu/bindings.api",
        "cmd BindGroupLayout",
        "@synthetic cmd void note(string text) {}",
    );
    edit("apis/wgpu/buffers.api", "  BufferUsages ", "  @synthetic u32 priority = 3");
    let tool = replay_with_tool_of(&folder.path("apis/wgpu/wgpu.api"), &folder);
    let dump = run(command(&[&tool, "state", "--at", "12"]).arg(folder.path("app.trace")));
    dump.exits(0).says("priority: 3");
}

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// Builds the description's project beside the trace, replays that, and gives the tool's path.
fn replay_with_tool_of(description: &Path, folder: &Recorded) -> String {
    let project = folder.path("project");
    let api = apic::load(description, &Default::default()).unwrap().api;
    let options = Options { target: Target::Wgpu, ..Default::default() };
    generate(api, &options).unwrap().write(&project).unwrap();
    // With its slash, since a checkout at `/apic` is also the start of `/apic-record`.
    run(command(&["grep", "-rlF"]).args([&checkout().join(""), &project])).exits(1);

    // The same versions as the workspace's need no download.
    fs::copy(checkout().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let target = format!("{}/standalone-wgpu", env!("CARGO_TARGET_TMPDIR"));
    let mut build =
        command(&[env!("CARGO"), "build", "--offline", "--config=profile.dev.debug=false"]);
    let built = run(build.current_dir(&project).env("CARGO_TARGET_DIR", &target)).exits(0);
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let tool = format!("{target}/debug/wgpu-trace");
    let replay = run(command(&[&tool, "replay"]).arg(folder.path("app.trace")));
    replay.exits(0).says("1 readback matched");
    tool
}
