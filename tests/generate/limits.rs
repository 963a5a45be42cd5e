//! Descriptions that check, but that no target can generate.

use apic::generate::{Error, Options, Problem, generate};

use crate::support::checked;

/// The message of the error, and the line of each place that it shows.
fn refusal(source: &str) -> (String, Vec<u32>) {
    let Err(Error::Description(problem)) = generate(checked(source), &Options::default()) else {
        panic!("no located error for {source}");
    };
    let Problem { diagnostic, sources } = *problem;
    let spans =
        [diagnostic.span].into_iter().chain(diagnostic.labels.iter().map(|label| label.span));
    let lines = spans.map(|span| sources.location(span).line).collect();
    (diagnostic.message, lines)
}

#[test]
fn recursive_inlining_shows_the_chain_of_calls() {
    let source = "@inline sub void a() { b() }\n@inline sub void b() { a() }\ncmd void c() { a() }";
    assert_eq!(
        refusal(source),
        ("`a` cannot be inlined, because it calls itself".into(), vec![2, 1, 3])
    );
}

/// Subroutines that each call the one before `calls` times.
fn ladder(height: usize, calls: usize) -> String {
    let rung = |n: usize| {
        format!("@inline sub void f{}() {{ {} }}\n", n + 1, format!("f{n}() ").repeat(calls))
    };
    let rungs: String = (0..height).map(rung).collect();
    format!("u32 N @inline sub void f0() {{ N += 1 }}\n{rungs}cmd void c() {{ f{height}() }}")
}

#[test]
fn runaway_inlining_is_refused() {
    assert!(refusal(&ladder(40, 2)).0.starts_with("inlining makes `c` too large"));
    assert_eq!(refusal(&ladder(64, 1)).0, "inlined calls nest more than 64 deep");
    generate(checked(&ladder(63, 1)), &Options::default()).unwrap();
}

#[test]
fn absurd_values_are_refused() {
    let (message, lines) = refusal("\nu64[1000000][1000000] Grid");
    assert!(message.contains("larger than a value may be"), "{message}");
    assert_eq!(lines, [2]);
}
