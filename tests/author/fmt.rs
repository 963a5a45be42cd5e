use std::fs;

use apic::format::format;
use apic::source::FileId;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::project::{Project, repository};
use crate::support;

const UNTIDY: &str = "class A{u32 a // é\nf64 b}";
const TIDY: &str = "class A {\n  u32 a // é\n  f64 b\n}\n";

#[test]
fn layouts() {
    support::golden(repository("tests/author/format"), "formatted", |path| {
        let formatted = format(&fs::read_to_string(path).unwrap()).unwrap();
        assert_eq!(format(&formatted).unwrap(), formatted);
        formatted
    });
}

/// The text of each token and comment, in order.
fn pieces(text: &str) -> Vec<&str> {
    let lexed = apic::syntax::lex(FileId::ROOT, text, &mut Vec::new());
    let tokens = lexed.tokens.iter().map(|token| token.start as usize..token.end as usize);
    let mut ranges: Vec<_> =
        tokens.chain(lexed.comments.all().iter().map(|it| it.span.range())).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.into_iter().map(|range| text[range].trim_end()).collect()
}

/// The dump, documentation included, without what tells of layout.
fn model(text: &str) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(strip),
            Value::Object(fields) => {
                fields.retain(|key, _| key != "span" && key != "text");
                fields.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    let mut json = Vec::new();
    apic::dump::write_json(&support::checked(text), &mut json).unwrap();
    let mut model = serde_json::from_slice(&json).unwrap();
    strip(&mut model);
    model
}

const COMMENTS: &[&str] = &[
    " /* # */ ",
    " /* # */",
    " // #\n",
    "\n// # \n",
    " /// #\n",
    "\n/// #\n",
    " /** # */ ",
    "\n\n\t/* #\n  # */ ",
    " /* # */\n\n",
    " /* # */ /// #\n\n // #\n",
    " /** #\n * # */\n",
];
const SPACES: &[&str] = &[" ", " ", " ", "\t ", "\n", "\n\n\n"];

proptest! {
    #![proptest_config(Config {
        cases: 120,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn comments_in_any_gap_survive(
        name in prop::sample::select(&["declarations", "bodies"][..]),
        commented in prop::sample::select(&[1, 1, 3, 20, 255][..]),
        choices in prop::collection::vec(any::<(u8, u8)>(), 600),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let path = repository(&format!("tests/author/format/{name}.api"));
        // Nothing may stand between a sign and its number.
        let sample = fs::read_to_string(path).unwrap().replace("+9", "9");
        let is_comment = |piece: &str| piece.starts_with("//") || piece.starts_with("/*");
        let tokens = pieces(&sample).into_iter().filter(|it| !is_comment(it));
        let mut text = String::new();
        for (number, token) in tokens.chain([""]).enumerate() {
            let (chance, choice) = choices[number];
            let gaps = if chance % commented == 0 { COMMENTS } else { SPACES };
            text += &gaps[usize::from(choice) % gaps.len()].replace('#', &number.to_string());
            text += token;
        }
        let text = text.replace('\n', line_end);
        let formatted = format(&text).unwrap();
        prop_assert_eq!(pieces(&formatted), pieces(&text));
        prop_assert_eq!(model(&formatted), model(&text));
        let again = format(&formatted).unwrap();
        let difference = similar::TextDiff::from_lines(&formatted, &again);
        prop_assert!(again == formatted, "{}", difference.unified_diff());
        prop_assert!(!formatted.replace(line_end, "").contains(['\r', '\n']));
    }
}

#[test]
fn tokens_never_run_together() {
    for text in
        ["u32 A = 1 .x\n", "u32 A = a / /* c */ b\n", "u32 A = --a - -1\n", "", "// Alone.\n"]
    {
        assert_eq!(format(text).unwrap(), text);
    }
}

#[test]
fn folders_files_and_standard_input() {
    let files = [
        ("a.api", UNTIDY),
        ("in/b.api", UNTIDY),
        ("in/c.api", TIDY),
        ("in/d.txt", UNTIDY),
        ("in/.old/e.api", UNTIDY),
    ];
    let project = Project::new(&files);
    assert_eq!(project.apic(&["fmt", "--check", "in"]).exits(1).stdout, "in/b.api\n");
    assert_eq!(project.read("in/b.api"), UNTIDY);

    let modified = || fs::metadata(project.path("in/c.api")).unwrap().modified().unwrap();
    let before = modified();
    project.apic(&["format", "a.api", "in"]).exits(0);
    assert_eq!(files.map(|(name, _)| project.read(name)), [TIDY, TIDY, TIDY, UNTIDY, UNTIDY]);
    assert_eq!(modified(), before);
    project.apic(&["fmt", "--check", "."]).exits(0);

    assert_eq!(project.apic_reading(&["fmt"], UNTIDY).exits(0).stdout, TIDY);
    assert_eq!(project.apic_reading(&["fmt", "-"], TIDY).exits(0).stdout, TIDY);
    project.apic_reading(&["fmt", "--check"], UNTIDY).exits(1);
    assert_eq!(
        project.apic_reading(&["fmt"], "class {").exits(1).complains("<stdin>:1").stdout,
        ""
    );
}

#[test]
fn bad_files_are_untouched_and_the_rest_formatted() {
    let project =
        Project::new(&[("a.api", "class  A { u32 }"), ("b.api", "u32  a;"), ("z.api", UNTIDY)]);
    project.write("latin.api", b"u32  a /// caf\xe9\n");
    let ran = project.apic(&["fmt", "absent.api", "."]).exits(1);
    ran.complains("absent.api")
        .complains("a.api:1")
        .complains("b.api:1")
        .complains("not valid UTF-8");
    assert_eq!(
        ["a.api", "b.api", "z.api"].map(|name| project.read(name)),
        ["class  A { u32 }", "u32  a;", TIDY]
    );
    assert_eq!(fs::read(project.path("latin.api")).unwrap(), b"u32  a /// caf\xe9\n");
}

#[test]
fn encodings_and_line_ends_are_kept() {
    let marked = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let encodings: [fn(String) -> Vec<u8>; 3] = [
        String::into_bytes,
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let project = Project::new(&[]);
        project.write("a.api", encode(marked(UNTIDY)));
        project.apic(&["fmt", "a.api"]).exits(0);
        assert_eq!(fs::read(project.path("a.api")).unwrap(), encode(marked(TIDY)));
    }
}

#[test]
fn a_file_with_a_comment_in_another_encoding_is_checked_but_not_rewritten() {
    let (project, bytes) = (Project::new(&[]), b"u32  a // caf\xe9\n");
    project.write("a.api", bytes);
    project.apic(&["check", "a.api"]).exits(0);
    project.apic(&["fmt", "a.api"]).exits(1).complains("not valid UTF-8").complains("a.api:1:14");
    assert_eq!(fs::read(project.path("a.api")).unwrap(), bytes);
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Project::new(&[("real/a.api", UNTIDY)]);
    fs::set_permissions(project.path("real/a.api"), fs::Permissions::from_mode(0o751)).unwrap();
    symlink("real/a.api", project.path("link.api")).unwrap();
    project.apic(&["fmt", "link.api"]).exits(0);
    assert!(project.path("link.api").is_symlink());
    assert_eq!(project.read("real/a.api"), TIDY);
    assert_eq!(
        fs::metadata(project.path("real/a.api")).unwrap().permissions().mode() & 0o777,
        0o751
    );
    assert_eq!(fs::read_dir(project.path("real")).unwrap().count(), 1);
}
