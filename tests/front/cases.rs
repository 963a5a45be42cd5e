//! Small descriptions with a known verdict. A rejected one marks its error's line and code.

use std::fs;

use apic::Options;

use crate::support::for_each_description;

#[test]
fn accepted() {
    for_each_description("tests/cases/accept", |path| {
        apic::load(path, &Options::default()).map(drop).map_err(|errors| errors.to_string())
    });
}

#[test]
fn rejected_with_the_marked_error_alone() {
    for_each_description("tests/cases/reject", |path| {
        let text = fs::read_to_string(path).unwrap();
        let mark = |(text, line): (&str, u32)| {
            Some((line, text.split_once("// error ")?.1.split_once(':')?.0.to_owned()))
        };
        let marked = text.lines().zip(1..).find_map(mark).unwrap();
        let analysis = apic::load(path, &Options::default()).err().ok_or("was accepted")?;
        let errors = analysis.diagnostics.iter().filter(|found| found.is_error());
        let found =
            errors.map(|it| (analysis.api.sources.location(it.span).line, it.code.to_string()));
        found.eq([marked]).then_some(()).ok_or(analysis.to_string())
    });
}
