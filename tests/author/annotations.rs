//! What comes from the one table of annotations.

use std::fs;
use std::path::Path;

use apic::generate::{Options, Target, generate};
use apic::model::Known;

use crate::project::Project;
use crate::support::{analyze, checked, compare};

#[test]
fn the_reference_page_is_fresh() {
    compare(Path::new("docs/annotations.md"), &Known::reference_page())
        .unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn each_topic_starts_with_a_clean_example() {
    for section in Known::reference_page().split("\n## ") {
        let examples: Vec<_> = crate::manual::blocks(section, "api").collect();
        let [example] = examples[..] else { panic!("not one example in {section}") };
        assert_eq!(analyze(example).to_string(), "");
    }
}

#[test]
fn a_misused_annotation_is_a_located_error() {
    for (text, place, advice) in [
        (r#"@since("31") cmd void f() {}"#, r#""31""#, "write 31 without quotes"),
        (r#"@glue("captur") cmd void f() {}"#, r#""captur""#, r#"did you mean "capture"?"#),
        ("callback void C()  cmd void f(@repeats C c) {}", "@repeats", "belongs on a callback"),
        ("@poll(1) cmd void f() {}", "1", "takes no arguments"),
        ("@library cmd void f() {}", "@library", "needs a text in quotes"),
        (r#"@calls("a b") cmd void f() {}"#, r#""a b""#, "a name or a path"),
        ("@since(1) @since(2) cmd void f() {}", "@since(2)", "given twice"),
        ("cmd void e() {}  @awaits(e) cmd void f() {}", "e", "`@reports` a callback"),
        ("class A { @slice u8 a }  class B : A {}", "@slice", "belongs on a parameter"),
        ("cmd void f(u8 a) { switch a { @inline case 1: {} } }", "@inline", "a subroutine"),
        ("cmd void f(@out const u32* p) {}", "@out", "cannot write through a `const` pointer"),
        ("@handle type void CURL", "@handle", "declare it as `type void* CURL`"),
        // Those that had two meanings name their replacements.
        ("cmd void f(@readback u8[] data) {}", "@readback", "write `@digest` here"),
        ("@transient cmd void f() {}", "@transient", "write `@transient_result` here"),
        ("class C { @default(8) u32 n }", "@default(8)", "write `@native_default` here"),
        (r#"@handle @glue("result") type u64 H"#, r#""result""#, "write `@glue_new`"),
    ] {
        let analysis = analyze(text);
        let [error] = &analysis.diagnostics[..] else { panic!("{text}\n{analysis}") };
        assert_eq!((error.code.0, analysis.api.sources.text(error.span)), ("E0212", place));
        assert!(analysis.to_string().contains(advice), "{text}\n{analysis}");
    }
}

#[test]
fn other_names_and_googles_versions_stay_legal() {
    checked(r#"@mine(1, "a") @since("1.1") cmd void f(@mine u8 a) {}  @internal class C {}"#);
}

#[test]
fn the_wgpu_target_refuses_what_it_cannot_act_on() {
    for (field, advice) in [("@inert", "`@informative`"), (r#"@since("1.1")"#, "such as 31")] {
        let text = format!(
            "@handle type u64 H  class C {{ {field} u32 n }}
             @drop cmd void drop(this H h) {{}}  cmd void f(this H h, C c) {{}}"
        );
        let project = Project::new(&[("a.api", &text), ("glue/mod.rs", "")]);
        let api = apic::load(project.path("a.api"), &Default::default()).unwrap().api;
        let options = Options { target: Target::Wgpu, ..Options::default() };
        let error = generate(api, &options).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn no_target_reads_an_annotation() {
    let entries = walkdir::WalkDir::new("src/generate").into_iter().map(Result::unwrap);
    let templates = ["c", "wgpu", "model"].map(|name| Path::new("templates").join(name));
    let templates = templates.iter().flat_map(walkdir::WalkDir::new).map(Result::unwrap);
    let files: Vec<_> = entries.chain(templates).filter(|it| it.file_type().is_file()).collect();
    assert!(files.len() > 50, "only {} files", files.len());
    for file in files {
        let text = fs::read_to_string(file.path()).unwrap();
        for word in [".annotations", "Known::", "| annotation("] {
            assert!(!text.contains(word), "{} has `{word}`", file.path().display());
        }
    }
}
