//! What holds for any input. The property tests and the fuzzer share this file.

use std::io;
use std::path::Path;

use apic::diagnostic::{Code, Renderer};
use apic::model::{Node, TypeId};
use apic::source::MemoryFiles;
use apic::{Options, dump};

/// Checks `text`, with a file `lib.api` that it may import, and panics if the outcome is unsound.
pub fn check(text: &str) {
    let files = MemoryFiles::default()
        .with("main.api", text)
        .with("lib.api", "class A { u8 a }  enum B { C = 1 }  define D 2  u8 E  sub void f!T() {}");
    let options = Options { mentions: true, ..Options::default() };
    let analysis = apic::analyze_files(&files, Path::new("main.api"), &options);
    let api = &analysis.api;

    // The name of the type that stands for an error, unless it is the input's own text.
    let shows_error_type = |shown: &str| shown.contains("{unknown}") && !text.contains("{unknown}");

    assert!(analysis.diagnostics.is_sorted_by_key(|diagnostic| diagnostic.span));
    let renderer = Renderer::new(&api.sources, false);
    for diagnostic in &analysis.diagnostics {
        assert!(Code::ALL.contains(&diagnostic.code));
        assert!(!shows_error_type(&diagnostic.message), "{}", diagnostic.message);
        for span in diagnostic.labels.iter().map(|label| label.span).chain([diagnostic.span]) {
            assert!(api.sources[span.file].text().get(span.range()).is_some());
        }
        renderer.write_json(diagnostic, &mut io::sink()).unwrap();
    }
    assert_eq!(analysis.to_string().is_empty(), analysis.diagnostics.is_empty());
    analysis.mentions.iter().for_each(|mention| _ = mention.target.definition(api));
    if analysis.has_errors() {
        return;
    }

    // No error may be swallowed: a checked model has no placeholder.
    let mut json = Vec::new();
    dump::write_json(api, &mut json).unwrap();
    assert!(!shows_error_type(&String::from_utf8(json).unwrap()));
    for function in api.functions.values() {
        Node::Block(&function.body).walk(&mut |node| {
            assert!(!matches!(node, Node::Expr(expr) if expr.ty == TypeId::ERROR));
        });
    }
    assert!(api.commands().all(|(_, command)| command.has_fence));
}
