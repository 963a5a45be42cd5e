//! Descriptions that check, but that no target can generate.

use apic::diagnostic::Problem;
use apic::generate::{Error, Options, generate};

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

    let classes: String = (0..33).map(|n| format!("class C{} {{ C{n} inner }}\n", n + 1)).collect();
    let (message, lines) = refusal(&format!("{classes}type u32 C0"));
    assert_eq!((message.ends_with("32 types deep"), lines), (true, vec![33]));
}

/// Classes whose defaults each build the one before twice.
fn doubling_defaults(first: &str) -> String {
    let class = |n: usize| {
        format!("class C{} {{ ref!C{n} a = new!C{n}()  ref!C{n} b = new!C{n}() }}\n", n + 1)
    };
    let classes: String = (0..40).map(class).collect();
    format!("u32 X class C0 {{ {first} }}\n{classes}cmd void c() {{ _ = C40() }}")
}

#[test]
fn runaway_defaults_are_refused() {
    assert!(refusal(&doubling_defaults("u32 v = X")).0.ends_with("expressions in its defaults"));
    assert!(refusal(&doubling_defaults("u8[100000] v")).0.ends_with("256 MiB"));
}

#[test]
fn the_locals_that_place_an_unknown_are_evaluated_once() {
    let locals: String = (0..40).map(|n| format!("a{} := a{n} + a{n}\n", n + 1)).collect();
    let source = format!("cmd void c(u32* p) {{ x := ?  a0 := 1\n{locals}p[a40] = x }}");
    let output = generate(checked(&source), &Options::default()).unwrap();
    assert!(output.get("src/model/commands.rs").unwrap().len() < 8000);
}
