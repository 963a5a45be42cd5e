//! Headless Chromium, for tests of generated pages. Any test binary can take this file alone, with
//! `#[path]`; it needs only `tempfile`.

#![allow(dead_code, clippy::expect_used, clippy::unwrap_used)]

use std::path::Path;
use std::process::Command;

const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// The document of `page` once its scripts have run. `suffix` is a `?query`, a `#fragment` or empty.
pub fn dom(page: &Path, suffix: &str) -> String {
    open(page, suffix, &["--dump-dom"])
}

/// Saves a picture of `page` as a PNG.
pub fn screenshot(page: &Path, suffix: &str, png: &Path) {
    open(page, suffix, &["--window-size=1280,900", &format!("--screenshot={}", png.display())]);
}

/// What Chromium is started with, to keep its files in `profile`.
pub fn arguments(profile: &Path) -> Vec<String> {
    let mut arguments = Vec::from_iter(FLAGS.iter().map(|flag| flag.to_string()));
    arguments.push(format!("--user-data-dir={}", profile.display()));
    // Chromium refuses to start its sandbox for the superuser.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&profile.metadata().unwrap()) == 0 {
        arguments.push("--no-sandbox".to_owned());
    }
    arguments
}

pub fn url(page: &Path) -> String {
    let path = page.canonicalize().unwrap().display().to_string();
    format!("file://{}", path.replace('%', "%25").replace('#', "%23").replace('?', "%3F"))
}

fn open(page: &Path, suffix: &str, actions: &[&str]) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut command = Command::new("chromium");
    command.args(arguments(profile.path())).args(actions).arg(url(page) + suffix);
    let output = command.output().expect("chromium must be installed; scripts/test does that");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
