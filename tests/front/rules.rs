//! One rule of the language a line. In `rules/*.api`, a line that ends in `//~ CODE` has that
//! problem, and no other line has any, so these also show that one error brings no others.

use std::fs;

use apic::Options;
use apic::source::Disk;

use crate::support::for_each_description;

#[test]
fn exactly_the_marked_lines_have_problems() {
    for_each_description("tests/front/rules", |path| {
        let text = fs::read_to_string(path).unwrap();
        let marked = text.lines().zip(1..).flat_map(|(text, line)| {
            let codes = text.split_once("//~").map_or("", |(_, codes)| codes);
            codes.split_whitespace().map(move |code| (line, code))
        });
        let marked: Vec<_> = marked.collect();
        let analysis = apic::analyze_files(&Disk, path, &Options::default());
        let found = analysis.diagnostics.iter();
        let found = found.map(|it| ((analysis.api.sources.location(it.span).line, it.code.0), it));
        let found: Vec<_> = found.collect();

        let surplus = found.iter().filter(|(key, _)| !marked.contains(key));
        let surplus = surplus.map(|((line, code), it)| format!("\n{line}: {code} {}", it.message));
        let missing = marked.iter().filter(|&key| found.iter().all(|(own, _)| own != key));
        let missing = missing.map(|(line, code)| format!("\n{line}: lacks {code}"));
        let differences: String = surplus.chain(missing).collect();
        match (differences.is_empty(), found.len() == marked.len()) {
            (true, true) => Ok(()),
            (true, false) => Err(format!("a line has one problem twice\n{analysis}")),
            (false, _) => Err(differences),
        }
    });
}
