//! Builds many exported programs as one binary, against the wgpu that the workspace has built.
//!
//! Building wgpu again for each would take minutes.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tool::{Ran, Recorded, command, run, this};

/// Compiles only against a wgpu with every shader language, and a serde_json that suits its naga.
const PROBE: &str = "use wgpu::ShaderSource::*; use xxhash_rust::xxh3;
    fn main() {
        let module = serde_json::from_str::<_>(\"\").map(std::borrow::Cow::Owned).unwrap();
        let _ = (SpirV, Naga(module));
    }";

pub struct Exported {
    major: &'static str,
    folder: Recorded,
    names: Vec<String>,
}

impl Exported {
    pub fn new(major: &'static str) -> Self {
        Self { major, folder: Recorded::empty(), names: Vec::new() }
    }

    /// Exports a trace, checks its formatting and its manifest, and gives its `main.rs`.
    #[track_caller]
    pub fn add(
        &mut self,
        name: &str,
        recorded: &Recorded,
        trace: &str,
        options: &[&str],
    ) -> String {
        let project = self.folder.path(name);
        let export = ["export", trace, "-o", project.to_str().unwrap()];
        recorded.tool(&[&export, options].concat()).exits(0).says("cargo run");
        run(command(&[env!("CARGO"), "fmt", "--check"]).current_dir(&project)).exits(0);
        let [manifest, main] = ["Cargo.toml", "src/main.rs"]
            .map(|file| fs::read_to_string(project.join(file)).unwrap());
        let wgpu = manifest.lines().find(|line| line.starts_with("wgpu = ")).unwrap();
        assert!(wgpu.contains(self.major) && !manifest.contains("path"), "{manifest}");
        for (used, needed) in [
            ("pollster::", "pollster ="),
            ("xxhash_rust::", "xxhash-rust ="),
            ("serde_json::", "serde_json ="),
            ("ShaderSource::Glsl", "\"glsl\""),
            ("ShaderSource::SpirV", "\"spirv\""),
            ("ShaderSource::Naga", "\"naga-ir\""),
            ("Backends::NOOP", "\"noop\""),
        ] {
            assert_eq!(main.contains(used), manifest.contains(needed), "{used} and {manifest}");
        }
        self.names.push(name.to_owned());
        main
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path(name)
    }

    /// Builds all that were added, with warnings as errors.
    pub fn build(&self) {
        let (mut modules, mut arms) = (String::new(), String::new());
        for name in &self.names {
            let body = format!("include!(\"{name}/src/main.rs\"); pub fn run() {{ main() }}");
            writeln!(modules, "mod {name} {{ {body} }}").unwrap();
            writeln!(arms, "\"{name}\" => {name}::run(),").unwrap();
        }
        let chosen = "&*std::env::args().nth(1).unwrap()";
        let all =
            format!("{modules} fn main() {{ match {chosen} {{ {arms} _ => unreachable!() }} }}");
        fs::write(self.path("all.rs"), all).unwrap();
        run(self.compiler().args(["all.rs", "--deny=warnings"])).exits(0);
    }

    pub fn run(&self, name: &str) -> Ran {
        run(&mut command(&[self.path("all").to_str().unwrap(), name]))
    }

    /// rustc, set up for the libraries. The build folder may hold several builds of each.
    fn compiler(&self) -> Command {
        fs::write(self.path("probe.rs"), PROBE).unwrap();
        let built = Path::new(this()).parent().unwrap();
        let rustc = |libraries: &[&String]| {
            let mut rustc = command(&["rustc", "--edition=2024", "-Cstrip=debuginfo"]);
            rustc.arg(format!("-Ldependency={}", built.display())).args(libraries);
            rustc.current_dir(self.path(""));
            rustc
        };
        let pollster = &builds(built, "pollster", "0.4")[0];
        for wgpu in builds(built, "wgpu", self.major) {
            for json in builds(built, "serde_json", "1") {
                for hash in builds(built, "xxhash-rust", "0.8") {
                    let libraries = [&wgpu, &json, &hash, pollster];
                    if run(rustc(&libraries).args(["probe.rs", "--emit=metadata"])).code == Some(0)
                    {
                        return rustc(&libraries);
                    }
                }
            }
        }
        panic!("{} holds no usable build of wgpu {}", built.display(), self.major);
    }
}

/// An `--extern` option for each build of a package, the newest first.
fn builds(folder: &Path, package: &str, version: &str) -> Vec<String> {
    let (name, mut found) = (package.replace('-', "_"), Vec::new());
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let file = path.file_name().unwrap().to_str().unwrap();
        if let Some(hash) =
            file.strip_prefix(&format!("lib{name}-")).and_then(|it| it.strip_suffix(".rlib"))
        {
            let sources =
                fs::read_to_string(folder.join(format!("{name}-{hash}.d"))).unwrap_or_default();
            if sources.contains(&format!("{package}-{version}.")) {
                found.push((path.metadata().unwrap().modified().unwrap(), path));
            }
        }
    }
    found.sort();
    found.iter().rev().map(|(_, path)| format!("--extern={name}={}", path.display())).collect()
}
