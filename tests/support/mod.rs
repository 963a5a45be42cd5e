//! Shared by the test binaries, each of which has `#[path = "../support/mod.rs"] mod support;`.
//!
//! A golden test compares output with a checked-in file. `APIC_BLESS=1 cargo test` rewrites those.

// No one binary uses all of it, and a helper that fails should fail its test.
#![allow(dead_code, clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::path::{Path, PathBuf};

use apic::source::MemoryFiles;
use apic::{Analysis, Options};
use similar::TextDiff;

/// The `.api` files directly in `folder`, sorted. There must be some.
pub fn descriptions(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let folder = folder.as_ref();
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "api")).collect();
    assert!(!paths.is_empty(), "{} holds no description", folder.display());
    paths.sort();
    paths
}

/// Runs `test` on every description in `folder`, and then fails with all the complaints.
pub fn for_each_description(folder: impl AsRef<Path>, test: impl Fn(&Path) -> Result<(), String>) {
    let failures: Vec<_> = descriptions(folder)
        .iter()
        .filter_map(|path| test(path).err().map(|failure| format!("{}: {failure}", path.display())))
        .collect();
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

/// Compares what `produce` makes of each `folder/NAME.api` with `folder/NAME.extension`.
pub fn golden(folder: impl AsRef<Path>, extension: &str, produce: impl Fn(&Path) -> String) {
    for_each_description(folder, |path| compare(&path.with_extension(extension), &produce(path)));
}

/// Compares `actual` with one golden file, or rewrites that file when blessing.
pub fn compare(golden: &Path, actual: &str) -> Result<(), String> {
    let expected = fs::read_to_string(golden).map(|text| text.replace("\r\n", "\n")).ok();
    if expected.as_deref() == Some(actual) {
        return Ok(());
    }
    if std::env::var_os("APIC_BLESS").is_some_and(|value| value == "1") {
        fs::create_dir_all(golden.parent().unwrap()).unwrap();
        fs::write(golden, actual).unwrap();
        return Ok(());
    }
    let expected = expected.unwrap_or_default();
    let diff = TextDiff::from_lines(expected.as_str(), actual).unified_diff().to_string();
    Err(format!(
        "differs from {}; `APIC_BLESS=1 cargo test` accepts the change\n{diff}",
        golden.display()
    ))
}

/// Analyses one file of text, called `test.api`.
pub fn analyze(text: &str) -> Analysis {
    let files = MemoryFiles::default().with("test.api", text);
    apic::analyze_files(&files, Path::new("test.api"), &Options::default())
}

/// The model of a description that must have no errors.
pub fn checked(text: &str) -> apic::model::Api {
    analyze(text).into_checked().unwrap().api
}
