//! Rules for this project's own source that rustfmt and the compiler do not enforce.

use std::fs;

use walkdir::WalkDir;

use crate::project::repository;

const FOLDERS: &[&str] = &["src", "fuzz", "tests/author", "tests/front", "tests/generate"];

/// The `path:number` of each line of Rust in `folders` that `is_wrong`.
fn lines(folders: &[&str], is_wrong: impl Fn(&str) -> bool) -> Vec<String> {
    let entries = folders.iter().flat_map(|folder| {
        WalkDir::new(repository(folder)).into_iter().filter_entry(|it| it.file_name() != "target")
    });
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let mut found = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let text = fs::read_to_string(&path).unwrap();
        let wrong = text.lines().zip(1..).filter(|(line, _)| is_wrong(line));
        found.extend(wrong.map(|(_, number)| format!("{}:{number}", path.display())));
    }
    found
}

/// rustfmt leaves a statement alone if any line of it cannot be made to fit.
#[test]
fn no_line_passes_100_columns() {
    assert_eq!(lines(FOLDERS, |line| line.chars().count() > 100), [""; 0]);
}

#[test]
fn no_pass_imports_the_generators() {
    let passes = ["src/resolve", "src/analyze", "src/interface", "src/lower", "src/rust"];
    assert_eq!(lines(&passes, |line| line.contains("crate::generate")), [""; 0]);
}
