//! `apic compile --target wgpu` gives a project that stands alone.

use std::path::Path;

use apic::generate::{Options, Target, generate};
use libtest_mimic::Trial;

use crate::coverage::DESCRIPTION;
use crate::tool::{Recorded, command, example, run};
use crate::trials;

pub fn all() -> Vec<Trial> {
    trials![project_builds_without_warnings_and_replays]
}

fn project_builds_without_warnings_and_replays() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap();
    let folder = Recorded::of(&example("compute"));
    let project = folder.path("project");
    let api = apic::load(Path::new(DESCRIPTION), &Default::default()).unwrap().api;
    let options = Options { target: Target::Wgpu, ..Default::default() };
    generate(api, &options).unwrap().write(&project).unwrap();
    run(command(&["grep", "-rlF"]).args([&checkout, &project])).exits(1);

    // The same versions as the workspace's need no download.
    std::fs::copy(checkout.join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("standalone-wgpu");
    let mut build =
        command(&[env!("CARGO"), "build", "--offline", "--config=profile.dev.debug=false"]);
    let built = run(build.current_dir(&project).env("CARGO_TARGET_DIR", &target)).exits(0);
    assert!(!built.stderr.contains("warning"), "{}", built.stderr);
    let tool = target.join("debug/wgpu-trace");
    let replay = run(command(&[tool.to_str().unwrap(), "replay"]).arg(folder.path("app.trace")));
    replay.exits(0).says("1 readback matched");
}
