//! Small descriptions with a known verdict. A rejected one marks the line of its first error.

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
fn rejected_with_one_error_on_the_marked_line() {
    for_each_description("tests/cases/reject", |path| {
        let text = fs::read_to_string(path).unwrap();
        let marked = text.lines().position(|line| line.contains("// error:")).unwrap() + 1;
        let analysis = apic::load(path, &Options::default()).err().ok_or("was accepted")?;
        let errors = analysis.diagnostics.iter().filter(|found| found.is_error());
        let lines: Vec<_> =
            errors.map(|error| analysis.api.sources.location(error.span).line as usize).collect();
        (lines == [marked]).then_some(()).ok_or(analysis.to_string())
    });
}
