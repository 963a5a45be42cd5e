use std::fs;

use apic::lint::{Level, Levels, Lint};
use apic::source::MemoryFiles;
use apic::{Options, analyze_files};

use crate::project::{Project, repository};
use crate::support;

/// The line and lint of each finding, with every lint on.
pub fn findings(text: &str) -> Vec<(usize, &'static str)> {
    let files = MemoryFiles::default().with("test.api", text);
    let options = Options { mentions: true, ..Options::default() };
    let checked = analyze_files(&files, "test.api".as_ref(), &options).into_checked().unwrap();
    let mut levels = Levels::default();
    Lint::ALL.iter().for_each(|&lint| levels.set(lint, Level::Warn));
    let findings = apic::lint::check(&checked.api, &checked.mentions, &levels);
    let mut findings: Vec<_> = findings
        .iter()
        .map(|it| (checked.api.sources.location(it.span).line as usize, it.code.0))
        .collect();
    findings.sort_unstable();
    findings
}

#[test]
fn exactly_the_marked_lines_are_reported() {
    support::for_each_description(repository("tests/author/lints"), |path| {
        let text = fs::read_to_string(path).unwrap();
        let marks = text
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
        let mut expected: Vec<_> = marks
            .flat_map(|(number, names)| names.split(' ').map(move |name| (number, name)))
            .collect();
        expected.sort_unstable();
        let found = findings(&text);
        let only_in = |one: &[(usize, &str)], other: &[(usize, &str)]| {
            format!("{:?}", Vec::from_iter(one.iter().filter(|it| !other.contains(it))))
        };
        let (missing, extra) = (only_in(&expected, &found), only_in(&found, &expected));
        (found == expected).then_some(()).ok_or(format!("missing {missing}, extra {extra}"))
    });
}

#[test]
fn the_manual_shows_each_lint_and_its_fix() {
    assert_eq!(Lint::explanations().count(), Lint::ALL.len());
    for lint in Lint::ALL {
        let section = lint.explanation().unwrap();
        let examples = crate::manual::blocks(section, "api");
        let has_finding = |example| findings(example).iter().any(|found| found.1 == lint.name());
        assert_eq!(examples.map(has_finding).collect::<Vec<_>>(), [true, false], "{lint:?}");
    }
    assert!(
        Project::new(&[])
            .apic(&["explain", "missing-case"])
            .exits(0)
            .stdout
            .contains("Add the cases")
    );
}

#[test]
fn lints_are_allowed_and_denied_by_name() {
    let project = Project::new(&[("a.api", "define SPARE 1\ncmd void f() { x := 1 - 2 - 3 }")]);
    let run = |flags: &str, status| {
        let args: Vec<_> = ["validate", "a.api", "--format", "json"]
            .into_iter()
            .chain(flags.split_whitespace())
            .collect();
        let summary = |line| {
            let found: serde_json::Value = serde_json::from_str(line).unwrap();
            format!("{} {}", found["severity"], found["code"]).replace('"', "")
        };
        project.apic(&args).exits(status).stdout.lines().map(summary).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(run("", 0), "warning unused-define, warning unused-local");
    assert_eq!(run("--deny unused-local", 1), "warning unused-define, error unused-local");
    assert_eq!(run("-A unused-local -D all", 1), "error unused-define");
    assert_eq!(run("-A all -W legacy-grouping", 0), "warning legacy-grouping");
    assert_eq!(run("-A unused-local,unused-define -D all", 0), "");
    project.apic(&["lint", "a.api", "-D", "unused-locl"]).exits(2).complains("unused-local");
}

#[test]
fn errors_fail_and_hide_findings() {
    let ran = Project::new(&[("a.api", "define SPARE 1\nMissing X")]).apic(&["lint", "a.api"]);
    assert!(!ran.exits(1).complains("Missing").stderr.contains("unused"));
}

#[test]
fn a_shared_file_is_judged_by_all_its_roots() {
    let project = Project::new(&[
        (
            "shared/both.api",
            "sub void left() { x := 1 }\nsub void right() {}\nsub void neither() {}",
        ),
        ("left.api", "import \"shared/both.api\"\ncmd void f() { left() }"),
        ("right.api", "import \"shared/both.api\"\ncmd void f() { right() }"),
    ]);
    let messages = |path| {
        let ran = project.apic(&["lint", path]).exits(0);
        Vec::from_iter(
            ran.stderr.lines().filter_map(|line| Some(line.split_once("]: ")?.1.to_owned())),
        )
    };
    assert_eq!(
        messages("."),
        ["the local `x` is never used", "the subroutine `neither` is never used"]
    );
    assert_eq!(messages("left.api").len(), 3);
}

#[test]
fn check_finds_the_roots_in_a_folder_too() {
    let project = Project::new(&[
        ("root.api", "import \"part.api\"\nu32 Level"),
        ("part.api", "cmd void off() { Level = 0 }"),
    ]);
    project.apic(&["check", "."]).exits(0);
    project.apic(&["check", "root.api", "part.api"]).exits(1).complains("`Level`");
}
