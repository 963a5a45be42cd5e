//! The examples in the manual are what it says they are.

use std::fs;
use std::path::Path;

use apic::diagnostic::Code;
use apic::source::MemoryFiles;
use apic::{Analysis, Options};

/// The code blocks of the language: what follows `api` on the opening line, and the text.
fn examples(markdown: &str) -> Vec<(&str, &str)> {
    let blocks = markdown.split("\n```").skip(1).step_by(2);
    let blocks = blocks.filter_map(|block| block.strip_prefix("api")?.split_once('\n'));
    blocks.map(|(kind, text)| (kind.trim(), text)).collect()
}

fn analyze(example: &str) -> Analysis {
    let reference = fs::read_to_string("docs/language.md").unwrap();
    let overlaid = examples(reference.split_once("\n## Overlays").unwrap().1)[0].1;
    let files = MemoryFiles::default()
        .with("files.api", overlaid)
        .with("example.api", example)
        .with("shapes.api", "class Circle { f32 radius }")
        .with("units.api", "type f64 Meters");
    apic::analyze_files(&files, Path::new("example.api"), &Options::default())
}

#[test]
fn the_reference_has_only_clean_examples() {
    let reference = fs::read_to_string("docs/language.md").unwrap();
    let examples = examples(&reference);
    assert!(examples.len() > 10);
    for (_, example) in examples {
        assert_eq!(analyze(example).to_string(), "");
    }
}

#[test]
fn every_code_is_explained_with_an_example_and_its_fix() {
    assert_eq!(Code::explanations().count(), Code::ALL.len());
    // Bytes that are not UTF-8 cannot stand in the manual; the tests of files have that example.
    // The tests of importing run the example that needs a header.
    let elsewhere = [Code::ENCODING, Code::HEADER_DIFFERS];
    for &code in Code::ALL.iter().filter(|code| !elsewhere.contains(code)) {
        let [(severity, wrong), ("", fixed)] = examples(Code::explanation(code.0).unwrap())[..]
        else {
            panic!("{code} needs an example and its fix");
        };
        let analysis = analyze(wrong);
        let found = analysis.diagnostics.iter().map(|found| (found.severity.name(), found.code));
        assert_eq!(found.collect::<Vec<_>>(), [(severity, code)], "{analysis}");
        assert_eq!(analyze(fixed).to_string(), "", "the fix of {code}");
    }
}
