//! Whatever is long or deep is accepted, or refused with one located error.

use std::fs::File;

use apic::diagnostic::Code;
use apic::{Analysis, Options, limits};

use crate::support::analyze;

/// Far past the limit on nesting, and more than a stack would take if any pass recursed that deep.
const FAR: usize = 20_000;

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| piece(index) + "\n").collect()
}

fn codes(analysis: &Analysis) -> Vec<Code> {
    analysis.diagnostics.iter().map(|found| found.code).collect()
}

#[track_caller]
fn assert_refused(text: &str) {
    let analysis = analyze(text);
    assert_eq!(codes(&analysis), [Code::LIMIT], "{}", &text[..text.len().min(200)]);
    assert!(analysis.to_string().contains("test.api:"));
}

#[track_caller]
fn assert_accepted(text: &str) {
    assert_eq!(codes(&analyze(text)), [], "{}", &text[..text.len().min(200)]);
}

#[test]
fn every_construct_nests_up_to_the_limit() {
    let around =
        "class C { ref!C c }  sub u32 f(u32 n, bool b, C c, u32[] s) { _ = 0 HERE return n }";
    // What comes first, what opens a level, the core, what closes a level, and what comes last.
    for [first, open, core, close, last] in [
        ["x := ", "(", "n", ")", ""],
        ["x := ", "!", "b", "", ""],
        ["x := ", "- ", "1", "", ""],
        ["x := ", "", "n", " + 1", ""],
        ["x := ", "", "b", " || b", ""],
        ["x := ", "", "c", ".c", ""],
        ["x := ", "s[", "0", "]", ""],
        ["x := ", "", "s", "[1:]", ""],
        ["x := ", "as!u32(", "n", ")", ""],
        ["x := ", "f(", "n", ", b, c, s)", ""],
        ["x := ", "switch n { default: ", "n", "}", ""],
        ["x := as!", "", "u8", "*", "(null)"],
        ["x := as!", "", "u8", "[1]", "(null)"],
        ["x := as!", "ref!", "u8", "", "(null)"],
        ["x := as!", "map!(u8, ", "u8", ")", "(null)"],
        ["", "if b {", "", "}", ""],
        ["", "if b ", "abort", "", ""],
        ["", "if b {} else ", "{}", "", ""],
        ["", "while b {", "", "}", ""],
        ["", "for _ in s {", "", "}", ""],
        ["", "switch n { case 0: ", "abort", "}", ""],
    ] {
        let nested = |depth: usize| {
            let construct = [first, &open.repeat(depth), core, &close.repeat(depth), last].concat();
            around.replace("HERE", &construct)
        };
        assert_accepted(&nested(usize::from(limits::NESTING) - 4));
        assert_refused(&nested(FAR));
    }
}

#[test]
fn unclosed_brackets_are_one_error() {
    for open in ["(", "s[", "if b {", "f(", "switch n { default: "] {
        let analysis = analyze(&format!("cmd void f() {{ x := s {}", open.repeat(FAR)));
        assert_eq!(analysis.diagnostics.len(), 1, "{open}");
    }
}

#[test]
fn lists_and_chains_of_any_length_are_accepted() {
    let numbered = |form: &str| {
        each(FAR / 4, |n| form.replace("NEXT", &(n + 1).to_string()).replace('#', &n.to_string()))
    };
    let last = FAR / 4;
    for text in [
        format!("enum E {{ E0 = 0 {} }}", numbered("ENEXT = E# + 1")),
        format!("class C {{ {} }}  C G = C({})", numbered("u32 f#"), numbered("f#: #,")),
        format!("sub void f({}) {{ f({}) }}", numbered("u32 p#,"), numbered("p#,")),
        format!("cmd void f(u32 n) {{ switch n {{ {} }} }}", numbered("case #: {}")),
        format!("cmd void f(u8* p) {{ x0 := ? {} p[0] = x{last} }}", numbered("xNEXT := x#")),
        format!("{} type u8 T{last}", numbered("type TNEXT T#")),
        format!("{} class C{last} {{}}", numbered("class C# { CNEXT inner }")),
        format!("{} u8 G{last}", numbered("u8 G# = GNEXT")),
        format!(
            "cmd void f(u8* p) {{ s0(p) }} {} sub void s{last}(u8* p) {{ fence }}",
            numbered("sub void s#(u8* p) { sNEXT(p) }")
        ),
    ] {
        assert_accepted(&text);
    }
}

#[test]
fn declarations_that_wait_on_one_another_are_bounded() {
    let last = 3000;
    for (first, link, end) in [
        ("", "define D# DNEXT + 1", "define D# 0"),
        ("", "alias ANEXT A#", "alias u8 A#"),
        ("", "class C# : CNEXT {}", "class C# {}"),
        ("", "enum E# : ENEXT {}", "enum E# {}"),
        ("enum E {", "E# = ENEXT", "E# = 0 }"),
        ("type u8 T", "label T L# = LNEXT", "label T L# = 0"),
    ] {
        let link =
            |n: usize| link.replace("NEXT", &(n + 1).to_string()).replace('#', &n.to_string());
        assert_refused(&format!(
            "{first} {}{}",
            each(last, link),
            end.replace('#', &last.to_string())
        ));
    }
}

#[test]
fn doubling_is_folded_or_refused() {
    let doubled = each(60, |n| format!("define D{} D{n} + D{n}", n + 1));
    assert_accepted(&format!("define D0 1 {doubled} u64 G = D60"));
    assert_refused(&format!("u64 Seed define D0 Seed {doubled} u64 G = D60"));
    assert_refused(
        &("alias u8 A0 ".to_owned() + &each(60, |n| format!("alias map!(A{n}, A{n}) A{}", n + 1))),
    );
    assert_refused("sub void f!T() { f!T*() f!T[]() f!(ref!T)() }  cmd void run() { f!u8() }");
    let branching = each(40, |n| format!("sub void f{n}!T() {{ f{0}!T*() f{0}!T[1]() }}", n + 1));
    assert_refused(&format!("{branching} sub void f40!T() {{}}  cmd void run() {{ f0!u8() }}"));
}

#[test]
fn repetition_is_bounded() {
    let comment = format!("/* {} */", "x".repeat(100_000));
    let heirs = each(400, |n| format!("class C{n} : Base {{}}"));
    assert_refused(&format!("class Base {{ u8 {comment} field }} {heirs}"));
    let uses = each(400, |n| format!("type u8 T{n}  T{n} G{n} = D"));
    assert_refused(&format!("define D 1 + {comment} 1 {uses}"));
    let calls = each(400, |n| format!("f!(u8[{n}])()"));
    assert_refused(&format!("sub void f!T() {{ {comment} }}  cmd void run() {{ {calls} }}"));
    let labels = each(400, |n| format!("L{n} = 0"));
    assert_refused(&format!("type u8 T  @note({comment}) label T {{ {labels} }}"));
}

#[test]
fn words_annotations_and_type_parameters_are_bounded() {
    let name = |length| format!("u8 {}", "n".repeat(length));
    assert_accepted(&name(limits::WORD_BYTES));
    assert_refused(&format!("u8 G = {}", "n".repeat(limits::WORD_BYTES + 1)));
    assert_refused(&name(limits::WORD_BYTES + 1));
    assert_refused(&format!("f64 G = {}", "1".repeat(limits::WORD_BYTES + 1)));
    let annotated = |count| "@a ".repeat(count) + "u8 G";
    assert_accepted(&annotated(limits::ANNOTATIONS));
    assert_refused(&annotated(limits::ANNOTATIONS + 1));
    let generic = |count| format!("sub void f!({})() {{}}", each(count, |n| format!("T{n},")));
    assert_accepted(&generic(limits::TYPE_PARAMETERS));
    assert_refused(&generic(limits::TYPE_PARAMETERS + 1));
}

#[test]
fn files_are_bounded() {
    let folder = tempfile::tempdir().unwrap();
    let path = |n: usize| folder.path().join(format!("{n}.api"));
    File::create(path(0)).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    assert_eq!(codes(&apic::load(path(0), &Options::default()).unwrap_err()), [Code::LIMIT]);

    for (name, expected) in [("", &[][..]), ("next", &[Code::LIMIT])] {
        let last = 2 * limits::NAMED_IMPORTS;
        for n in 0..last {
            std::fs::write(path(n), format!("import {name} \"{}.api\"", n + 1)).unwrap();
        }
        std::fs::write(path(last), "").unwrap();
        let analysis = apic::analyze_files(&apic::source::Disk, &path(0), &Options::default());
        assert_eq!(codes(&analysis), expected);
    }
}
