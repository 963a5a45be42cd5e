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
        every_layout_of_a_manifest_is_patched_and_restored,
        lines_around_the_patch_and_inside_it_are_kept,
        what_cargo_changes_meanwhile_is_kept,
        an_older_wgpu_stays_locked,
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

    /// Each package that cargo would build, on a line with its folder if it has one.
    fn packages(&self) -> String {
        self.run(&["cargo", "tree", "--workspace", "--prefix=none"]).exits(0).stdout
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

/// A workspace whose member `game` uses both versions of wgpu, beside a crate to patch with.
fn workspace(manifest: &str) -> Project {
    let project = Project(Recorded::empty());
    project.write("Cargo.toml", manifest);
    project.write("Cargo.lock", LOCK);
    let game = r#"package = { name = "game", edition = "2024" }
        [dependencies]
        log = "0.4"
        old = { package = "wgpu", version = "30", default-features = false }
        wgpu = { version = "31", default-features = false }"#;
    let unused = r#"package = { name = "unused", edition = "2024" }"#;
    for (folder, manifest) in [("game", game), ("unused", unused)] {
        project.write(&format!("{folder}/Cargo.toml"), manifest);
        project.write(&format!("{folder}/src/lib.rs"), "");
    }
    project
}

fn every_layout_of_a_manifest_is_patched_and_restored() {
    const PLAIN: &str = "[workspace]\nmembers = [\"game\"]\n";
    const OWN: &str = "unused = { path = \"unused\" }";
    for manifest in [
        "\u{feff}[workspace]\r\nmembers = [\"*\"] # All.".to_owned(),
        "[workspace]\nexclude = [\n  \"target\",\n]\nmembers = [\"./*/\"]\n".to_owned(),
        "workspace.members = [\"*\"]\npatch = {}\n".to_owned(),
        format!("workspace = {{ members = [\"g*\"] }}\npatch = {{ crates-io.{OWN} }}\n"),
        format!("{PLAIN}[patch]\ncrates-io = {{ {OWN} }}\n"),
        format!("[patch.'https://github.com/rust-lang/crates.io-index']\n{OWN}\n{PLAIN}"),
    ] {
        let project = workspace(&manifest);
        let before = project.state();
        project.run(&[TOOL, "attach", "game"]).exits(0).says("attached to wgpu 30.");
        let packages = project.packages();
        assert!(packages.contains("attached-30") && packages.contains("attached-31"), "{manifest}");
        let (_, lock, _) = project.state();
        assert_eq!(lock.unwrap().contains("[[patch.unused]]"), manifest.contains(OWN));
        project.run(&[TOOL, "detach"]).exits(0);
        assert_eq!(project.state(), before);
    }
}

fn lines_around_the_patch_and_inside_it_are_kept() {
    let filled = |text: &str| -> Vec<String> {
        text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
    };
    for (line_end, last) in [("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")] {
        let project = Project::new("wgpu = { version = \"31\", default-features = false }");
        let manifest = project.state().0.replace('\n', line_end) + last;
        for (above, below) in [
            ("# `wgpu-trace", ""),
            ("# `wgpu-trace", "log = \"0.4\"\n"),
            ("[patch", "[profile.release]\n"),
            ("path = ", ""),
            ("[package]", "log = \"0.4\"\n"),
        ] {
            project.write("Cargo.toml", &manifest);
            project.run(&[TOOL, "attach"]).exits(0);
            let edited = project.state().0.replace(above, &format!("# Mine.{line_end}{above}"));
            project.write("Cargo.toml", &(edited + below));
            project.run(&[TOOL, "detach"]).exits(0);
            let expected = match above {
                "[package]" => format!("# Mine.\n{manifest}\n{below}"),
                _ => format!("{manifest}\n# Mine.\n{below}"),
            };
            let restored = project.state().0;
            assert_eq!(filled(&restored), filled(&expected));
            assert!(restored.ends_with('\n'), "{restored}");
        }
    }
}

fn an_older_wgpu_stays_locked() {
    let project = Project::new("wgpu = { version = \"30\", default-features = false }\n");
    let online = |line: &[&str]| run(command(line).current_dir(project.0.path(""))).exits(0);
    online(&["cargo", "update", "wgpu@30", "--precise=30.0.0"]);
    online(&["cargo", "fetch"]);
    let wgpu_entries = || -> Vec<String> {
        let lock = project.state().1.unwrap();
        let entries = lock.split("[[package]]\n").filter(|it| it.starts_with("name = \"wgpu"));
        entries.map(str::to_owned).collect()
    };
    let before = wgpu_entries();

    online(&[TOOL, "attach"]).says("attached to wgpu 30.0.0");
    fs::remove_dir_all(project.0.path(".wgpu-capture")).unwrap();
    online(&[TOOL, "attach"]).says("attached to wgpu 30.0.0");
    online(&[TOOL, "detach"]);
    assert_eq!(wgpu_entries(), before);

    online(&[TOOL, "attach"]);
    project.write("Cargo.toml", &project.state().0.replace("game", "toy"));
    assert!(project.packages().contains("toy"));
    online(&[TOOL, "detach"]);
    assert_eq!(wgpu_entries(), before);
}

fn what_cargo_changes_meanwhile_is_kept() {
    let project = workspace("[workspace]\nmembers = [\"*\"]\n");
    project.run(&[TOOL, "attach"]).exits(0).says("`exclude`");
    project.run(&["cargo", "add", "--package=game", "fastrand@2"]).exits(0);
    project.run(&["cargo", "update", "log"]).exits(0);
    project.write("Cargo.toml", &project.state().0.replace("capture\"]", "capture\", \"target\"]"));
    assert!(project.packages().contains("attached-31"));
    project.run(&[TOOL, "detach"]).exits(0).says("cargo has brought it up to date");
    let (manifest, lock, _) = project.state();
    assert_eq!(manifest.replace(' ', ""), "[workspace]\nmembers=[\"*\"]\nexclude=[\"target\"]\n");
    assert!(lock.is_some_and(|lock| lock.contains("fastrand") && !lock.contains("capture")));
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
