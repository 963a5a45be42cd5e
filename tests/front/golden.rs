//! Adding a description to `dump/` or `errors/` adds a test.

use apic::source::Disk;
use apic::{Options, dump};

use crate::support::golden;

#[test]
fn dumps() {
    golden("tests/front/dump", "json", |path| {
        let mut json = Vec::new();
        dump::write_json(&apic::load(path, &Options::default()).unwrap().api, &mut json).unwrap();
        String::from_utf8(json).unwrap()
    });
}

#[test]
fn rendered_errors() {
    golden("tests/front/errors", "txt", |path| {
        let analysis = apic::analyze_files(&Disk, path, &Options::default());
        assert!(!analysis.diagnostics.is_empty(), "{} has no problem", path.display());
        analysis.to_string()
    });
}
