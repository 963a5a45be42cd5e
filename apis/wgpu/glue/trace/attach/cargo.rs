//! What cargo says of a project.

use std::path::{Path, PathBuf};
use std::process::Command;

use apic_tools::anyhow::{Context, Result, ensure};
use serde_json::Value;

/// How cargo names crates.io as the source of a package.
pub const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

/// One version of wgpu that a project uses.
pub struct Wgpu {
    pub version: String,
    /// The folder with its source.
    pub folder: PathBuf,
    pub is_from_crates_io: bool,
    pub features: Vec<String>,
}

impl Wgpu {
    pub fn major(&self) -> &str {
        self.version.split('.').next().unwrap_or_default()
    }
}

/// The folder of the workspace that `folder` lies in, whose manifest is the one that can patch.
pub fn workspace(folder: &Path) -> Result<PathBuf> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let found = ask(folder, &["locate-project", "--workspace"])?;
    let manifest = found["root"].as_str().context("cargo names no manifest")?;
    Ok(Path::new(manifest).parent().unwrap_or(folder).to_owned())
}

/// Every version in the project's dependencies, however indirect. This updates the lock file.
pub fn wgpus(workspace: &Path) -> Result<Vec<Wgpu>> {
    let arguments =
        ["metadata", "--format-version=1", "--all-features", "--filter-platform=host-tuple"];
    let metadata = ask(workspace, &arguments)?;
    let describe = |package: &Value| {
        Some(Wgpu {
            version: package["version"].as_str()?.to_owned(),
            folder: Path::new(package["manifest_path"].as_str()?).with_file_name(""),
            is_from_crates_io: package["source"] == CRATES_IO,
            features: package["features"].as_object()?.keys().cloned().collect(),
        })
    };
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let found = packages.filter(|package| package["name"] == "wgpu").map(describe);
    found.collect::<Option<_>>().context("cargo's metadata is not understood")
}

fn ask(folder: &Path, arguments: &[&str]) -> Result<Value> {
    // The folder chooses the toolchain and cargo's settings, as it does for the user's builds.
    let output = Command::new("cargo").args(arguments).current_dir(folder).output();
    let output = output.context("cannot run cargo")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`cargo {}` failed:\n{}", arguments[0], complaint.trim_end());
    serde_json::from_slice(&output.stdout).context("cargo's answer is not understood")
}
