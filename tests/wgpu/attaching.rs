//! `attach` and `detach`, on cargo projects that know nothing of capture.

use std::fs;

use libtest_mimic::Trial;

use crate::manual::script;
use crate::tool::{Ran, Recorded, TOOL, command, run};
use crate::trials;

pub fn all() -> Vec<Trial> {
    trials![
        unmodified_programs_record_and_replay,
        the_newest_version_is_patched_and_later_edits_are_kept,
        a_patch_that_was_reformatted_or_lost_its_folder_is_removed,
        a_project_that_cannot_be_attached_is_left_alone,
    ]
}

const LOCK: &str = include_str!("../../Cargo.lock");

const EFRAME: &str = r#"pollster = "0.4"
wgpu = "30"

[dependencies.eframe]
version = "0.38"
default-features = false
features = ["default_fonts", "wgpu_no_default_features", "x11"]
"#;

/// A project in a folder where it can also be recorded.
struct Project(Recorded);

impl Project {
    /// The workspace's versions need no download.
    fn new(dependencies: &str) -> Self {
        let project = Self(Recorded::empty());
        let package = "[package]\nname = \"game\"\nedition = \"2024\"\n\n[dependencies]\n";
        project.write("Cargo.toml", &format!("{package}{dependencies}"));
        project.write("Cargo.lock", LOCK);
        project.write("src/lib.rs", "");
        project
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.0.path(name).parent().unwrap()).unwrap();
        fs::write(self.0.path(name), text).unwrap();
    }

    /// The manifest, the lock file, and whether `attach` has its folder.
    fn state(&self) -> (String, Option<String>, bool) {
        let read = |name| fs::read_to_string(self.0.path(name)).ok();
        (read("Cargo.toml").unwrap(), read("Cargo.lock"), self.0.path(".wgpu-capture").exists())
    }

    fn run(&self, line: &[&str]) -> Ran {
        let mut command = command(line);
        command.current_dir(self.0.path("")).env("CARGO_NET_OFFLINE", "true");
        command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        run(command.env("CARGO_TARGET_DIR", built("")))
    }

    #[track_caller]
    fn builds_quietly(&self, how: &str) {
        let built = self.run(&["cargo", how, "--quiet"]).exits(0);
        assert_eq!(built.stderr, "");
    }
}

fn built(name: &str) -> String {
    format!("{}/standalone-wgpu/{name}", env!("CARGO_TARGET_TMPDIR"))
}

fn unmodified_programs_record_and_replay() {
    let project = Project::new(EFRAME);
    let manifest = project.state().0.replacen("\n", "\ndefault-run = \"strict\"\n", 1);
    project.write("Cargo.toml", &manifest);
    let [attach, record, detach] = script(include_str!("../../docs/capturing-wgpu.md"))[..] else {
        panic!("the manual has other steps")
    };
    let typed =
        |line: &str| project.run(&[&[TOOL], &line.split(' ').collect::<Vec<_>>()[1..]].concat());
    project.write("src/bin/window.rs", include_str!("attached/window.rs"));
    project.write("src/bin/strict.rs", include_str!("attached/strict.rs"));
    let before = project.state();
    typed(attach).exits(0).says("attached to wgpu 30.").says("Cargo.toml");
    project.builds_quietly("build");

    let window = built("debug/window");
    let recorded = Recorded::with(&["--keep-results"], &["xvfb-run", "--auto-servernum", &window]);
    recorded.replays(&["--png", "frames"]);
    let (size, pixels) = recorded.png("frames/frame-00002.png");
    assert_eq!(size, [200, 100]);
    assert!(pixels.chunks(4).any(|pixel| pixel != &pixels[..4]));

    let unrecorded = project.run(&["cargo", "run"]).exits(0).says("STRICT_WEBGPU_COMPLIANCE");
    assert_eq!(typed(record).exits(0).stdout, unrecorded.stdout);
    project.0.replay(&["--trust"]).exits(0).says("2 errors raised, 2 recorded");
    project.0.tool(&["export", "app.trace", "--trust", "-o", "repro"]).exits(0);
    let exported = fs::read_to_string(project.0.path("repro/src/main.rs")).unwrap();
    assert!(exported.contains("| InstanceFlags::STRICT_WEBGPU_COMPLIANCE"), "{exported}");

    typed(detach).exits(0);
    assert_eq!(project.state(), before);
}

fn the_newest_version_is_patched_and_later_edits_are_kept() {
    // With a patch of its own, Windows line ends, and none at the end.
    let project = Project::new("wgpu = { version = \"31\", default-features = false }\n");
    let manifest = (project.state().0 + "\n[patch.crates-io]").replace('\n', "\r\n");
    project.write("Cargo.toml", &manifest);
    project.write("src/lib.rs", "pub fn start() -> wgpu::Instance { Default::default() }");
    for _ in 0..2 {
        project.run(&[TOOL, "attach"]).exits(0).says("attached to wgpu 31.");
    }
    project.builds_quietly("check");
    let rename = |text: &str| text.replace("\"game\"", "\"toy\"");
    project.write("Cargo.toml", &rename(&project.state().0));
    project.run(&[TOOL, "detach", "src"]).exits(0);
    assert_eq!(project.state(), (rename(&manifest), Some(LOCK.to_owned()), false));
    project.run(&[TOOL, "detach"]).exits(1).says("is not attached");
}

fn a_patch_that_was_reformatted_or_lost_its_folder_is_removed() {
    let project = Project::new("wgpu = { version = \"31\", default-features = false }\n");
    let manifest = project.state().0;
    project.run(&[TOOL, "attach"]).exits(0);
    project.write("Cargo.toml", &project.state().0.replace("package = ", "\npackage="));
    fs::remove_dir_all(project.0.path(".wgpu-capture")).unwrap();
    project.run(&[TOOL, "detach"]).exits(0).says("cargo has brought it up to date");
    let (restored, lock, _) = project.state();
    assert_eq!(restored, manifest);
    assert!(!lock.unwrap().contains("capture"));
}

fn a_project_that_cannot_be_attached_is_left_alone() {
    for (dependencies, reason) in [
        ("", "does not depend on wgpu"),
        ("wgpu = { path = \"old\" }", "wgpu 29.0.0 from"),
        ("wgpu = { path = \"old\" }", "supports wgpu 30 and 31 from crates.io"),
        ("absent = { path = \"absent\" }", "`cargo metadata` failed"),
    ] {
        let project = Project::new(dependencies);
        project.write("old/Cargo.toml", "[package]\nname = \"wgpu\"\nversion = \"29.0.0\"");
        project.write("old/src/lib.rs", "");
        fs::remove_file(project.0.path("Cargo.lock")).unwrap();
        let before = project.state();
        project.run(&[TOOL, "attach"]).exits(1).says(reason);
        assert_eq!(project.state(), before);
    }
    let project = Project::new("");
    project.write(".wgpu-capture/mine.txt", "");
    project.run(&[TOOL, "attach"]).exits(1).says("is in the way");
    assert!(project.0.path(".wgpu-capture/mine.txt").exists());
}
