//! What writing may and may not do to a folder.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use apic::generate::{Error, Output, Written};

fn write(folder: &Path, files: &[(&str, &str)]) -> Result<Written, Error> {
    let mut output = Output::default();
    files.iter().try_for_each(|(path, contents)| output.add(path, *contents))?;
    output.write(folder)
}

#[test]
fn unchanged_files_keep_their_timestamps() {
    let dir = tempfile::tempdir().unwrap();
    let kept = dir.path().join("src/kept.rs");
    write(dir.path(), &[("src/kept.rs", "1"), ("changed", "1")]).unwrap();
    File::options().write(true).open(&kept).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let written = write(dir.path(), &[("src/kept.rs", "1"), ("changed", "2")]).unwrap();
    assert_eq!(written.changed, ["changed"]);
    assert_eq!(fs::metadata(kept).unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
}

#[test]
fn foreign_and_edited_files_stop_the_whole_run() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name| dir.path().join(name);
    write(dir.path(), &[("a", "1"), ("edited", "1")]).unwrap();
    fs::write(path("edited"), "mine").unwrap();
    fs::write(path("foreign"), "mine").unwrap();
    let result = write(dir.path(), &[("a", "2"), ("edited", "2"), ("foreign", "2")]);
    assert!(matches!(result, Err(Error::Foreign(all)) if all == [path("edited"), path("foreign")]));
    let contents = ["a", "edited", "foreign"].map(|name| fs::read_to_string(path(name)).unwrap());
    assert_eq!(contents, ["1", "mine", "mine"]);
}

#[test]
fn only_untouched_files_of_an_earlier_run_are_removed() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name| dir.path().join(name);
    fs::write(path("Cargo.lock"), "mine").unwrap();
    fs::write(path("twin"), "1").unwrap();
    write(dir.path(), &[("old/stale", "1\n"), ("edited", "1"), ("twin", "1")]).unwrap();
    fs::write(path("edited"), "mine").unwrap();
    fs::write(path("old/stale"), "1\r\n").unwrap();
    let written = write(dir.path(), &[("new", "1")]).unwrap();
    assert_eq!(
        (written.removed, written.abandoned),
        (vec!["old/stale".into()], vec!["edited".into()])
    );
    let mut left: Vec<_> =
        fs::read_dir(dir.path()).unwrap().map(|e| e.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".apic-files", "Cargo.lock", "edited", "new", "twin"]);
}

#[test]
fn a_run_that_fails_midway_is_taken_back() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path(), &[("a", "1"), ("stale", "1")]).unwrap();
    // That a name is too long shows only once its folder exists.
    let too_long = format!("b/d/{}", "x".repeat(300));
    let result = write(dir.path(), &[("a", "2"), ("b/c", "2"), (&too_long, "2")]);
    assert!(matches!(result, Err(Error::Io { .. })));
    assert!(!dir.path().join("b").exists());
    assert_eq!(write(dir.path(), &[("a", "1"), ("stale", "1")]).unwrap(), Written::default());
}

#[cfg(unix)]
#[test]
fn links_are_not_written_through() {
    let (dir, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(elsewhere.path(), dir.path().join("src")).unwrap();
    assert!(matches!(write(dir.path(), &[("src/lib.rs", "")]), Err(Error::Foreign(_))));
    assert_eq!(fs::read_dir(elsewhere.path()).unwrap().count(), 0);
}
