//! `apic compile`, `locate` and `uses`, as a user runs them.

use std::fs;
use std::process::Command;

const LIBRARY: &str = "tests/generate/golden/library.api";

/// The exit status, and what was printed on both streams.
fn apic(args: &[&str]) -> (i32, String) {
    let ran = Command::new(env!("CARGO_BIN_EXE_apic")).args(args).output().unwrap();
    (ran.status.code().unwrap(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

#[test]
fn locate_answers_from_what_compile_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    assert_eq!(apic(&["compile", LIBRARY, "--target", "model", "-o", out]), (0, String::new()));

    let file = format!("{out}/src/model/commands.rs");
    let code = fs::read_to_string(&file).unwrap();
    let line = code.lines().position(|line| line.contains("rt::abort")).unwrap() + 1;
    let answer = (0, "library.api:32\ninlined at library.api:48\n".to_owned());
    assert_eq!(apic(&["locate", &format!("{file}:{line}")]), answer);
    assert_eq!(apic(&["locate", &format!("{file}:{line}:17")]), answer);
    assert_eq!(apic(&["locate", &format!("{file}:1")]).0, 1);
    assert_eq!(apic(&["locate", &format!("{out}/absent.rs:1")]).0, 1);
    assert_eq!(apic(&["locate", &file]).0, 2);
}

#[test]
fn an_unknown_command_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let (status, message) = apic(&["compile", LIBRARY, "--only", "addBook,Book.lent", "-o", out]);
    assert!(status == 2 && message.contains(r#"did you mean "Book.lend"?"#), "{message}");
    assert_eq!(fs::read_dir(out).unwrap().count(), 0);
}

#[test]
fn uses_prints_a_table_or_json() {
    let table = "\
discardUnread
  types           Access Book BookObject Days Holder
  reads           Books
  writes          Books
  fields read     BookObject.due
";
    assert_eq!(apic(&["uses", LIBRARY, "discardUnread"]), (0, table.to_owned()));

    let (_, json) = apic(&["uses", LIBRARY, "Book.lend", "--cases", "--format", "json"]);
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["commands"][0]["subroutines"], serde_json::json!(["find", "larger!Days"]));
    let case = &json["switches"][0]["cases"][0];
    assert_eq!((&case["labels"][0], &case["externs"][0]), (&"Member".into(), &"notify".into()));
}
