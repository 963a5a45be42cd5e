//! `check`, `dump` and `explain`, as processes.

use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

const WRONG: &str = "tests/cases/reject/no_such_field.api";
const RIGHT: &str = "tests/front/dump/functions.api";

fn apic(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_apic"));
    command.args(args).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

fn run(command: &mut Command) -> (i32, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn the_status_tells_success_from_errors_and_wrong_usage() {
    assert_eq!(run(&mut apic(&["check", RIGHT])), (0, String::new(), String::new()));
    for (args, status, words) in [
        (&["check", WRONG, RIGHT][..], 1, "has no field `legs`"),
        (&["check", "absent.api"], 1, "there is no such file"),
        (&["dump", "tests"], 1, "cannot read `tests`"),
        (&["dump", WRONG], 1, "apic explain E0203"),
        (&["check"], 2, "PATH"),
        (&["explain", "E9999"], 2, "there is no code"),
    ] {
        let (code, stdout, stderr) = run(&mut apic(args));
        assert_eq!((code, &*stdout), (status, ""), "{args:?}");
        assert!(stderr.contains(words), "{stderr}");
    }
}

#[test]
fn json_errors_go_to_standard_output() {
    let (status, stdout, stderr) = run(&mut apic(&["check", "--format", "json", WRONG]));
    assert_eq!((status, stdout.lines().count(), &*stderr), (1, 1, ""));
    let declared = json!({
        "message": "declared here",
        "file": WRONG, "line": 1, "column": 7, "end_line": 1, "end_column": 10,
    });
    let expected = json!({
        "severity": "error", "code": "E0203", "message": "`Pet` has no field `legs`",
        "file": WRONG, "line": 3, "column": 16, "end_line": 3, "end_column": 20,
        "label": "unknown field", "related": [declared], "notes": [], "help": null,
    });
    assert_eq!(serde_json::from_str::<Value>(&stdout).unwrap(), expected);
}

#[test]
fn colour_follows_the_stream_and_the_environment() {
    let is_coloured = |args: &[&str], variables: &[&str]| {
        let mut command = apic(&["check", WRONG]);
        run(command.args(args).envs(variables.iter().map(|name| (name, "1")))).2.contains('\x1b')
    };
    assert!(!is_coloured(&[], &[]));
    assert!(is_coloured(&[], &["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[], &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_coloured(&["--color", "always"], &["NO_COLOR"]));
}

#[test]
fn source_text_cannot_drive_the_terminal() {
    let shown =
        crate::support::analyze("import \"\x1b[2J\" // \x1b]0;title\x07 \u{202E}").to_string();
    assert!(shown.contains("[2J") && !shown.contains(['\x1b', '\x07', '\u{202E}']), "{shown:?}");
}

#[test]
fn explain_shows_an_example_and_its_fix() {
    let (status, stdout, _) = run(&mut apic(&["explain", "e0302"]));
    assert_eq!(status, 0);
    assert!(stdout.starts_with("E0302: ") && stdout.contains("\n    u8 Limit = 256\n"), "{stdout}");
    assert!(stdout.ends_with("\n    u16 Limit = 256\n"), "{stdout}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let (status, _, stderr) = run(apic(&["dump", RIGHT]).stdout(Stdio::from(writer)));
    assert_eq!((status, &*stderr), (0, ""));
}
