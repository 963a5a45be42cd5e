//! What the compiler makes of the annotations that declare the shape of C data.

use std::fs;

use crate::generating::compile;
use crate::manual::blocks;
use crate::shell::assert_has;
use crate::support::analyze;

fn file(text: &str, name: &str) -> String {
    let output = compile(text).unwrap();
    let (_, bytes) = output.files().find(|(path, _)| path.ends_with(name)).unwrap();
    str::from_utf8(bytes).unwrap().to_owned()
}

#[test]
fn editing_a_body_leaves_a_declared_pointers_schema_alone() {
    let schema = |body: &str| {
        let text = format!(
            "class Item {{ u32 size  @length(size) @in u8* data }}  class Other {{ u64 a }}
             u64 Last
             sub void look(Item* items) {{ Last = as!Other*(items)[0].a }}
             sub void fill(u8* bytes) {{ write(bytes[0:1]) }}
             cmd void put(u32 n, @in @length(n) Item* items, @in @length(?) u8* bytes) {{ {body} }}"
        );
        file(&text, "shared/schema.json")
    };
    let bodies = [
        "read(items[0:n])  read(bytes[0:n])",
        "look(items)",
        "for item in items[0:n] { read(item.data[0:item.size]) }",
        "fence  Last = as!u64(items[0].size)  fill(bytes)",
    ];
    bodies.iter().for_each(|body| assert_eq!(schema(body), schema(""), "{body}"));
}

#[test]
fn recording_runs_no_body_for_a_declared_pointer() {
    let text = "u32 Sum  cmd void add(u32 n, @length(n) const u32* numbers) {
                  for number in numbers[0:n] { Sum += number }
                }";
    assert_has(&file(text, "src/interposer.rs"), "c::plain::list(");
    assert!(!file(text, "shared/tables.rs").contains("is_observed"));
}

#[test]
fn a_formula_casts_to_bool_by_comparing_with_zero() {
    let tables = |condition: &str| {
        let text = format!("cmd void f(u32 n, @when({condition} == true) u8 value) {{}}");
        file(&text, "shared/tables.rs")
    };
    assert_eq!(tables("as!bool(n)"), tables("(n != 0)"));
}

#[test]
fn a_formula_is_checked_like_any_expression() {
    for (text, expected) in [
        ("cmd void f(u32 count, @length(cuont) const u8* p) {}", "cannot find `cuont`"),
        ("cmd void f(f32 n, @length(n) const u8* p) {}", "gives an integer"),
        ("cmd void f(u32 n, @when(n) u8 p) {}", "gives a `bool`"),
        ("cmd void f(@length(2) u32 n) {}", "belongs on a pointer"),
        ("class C { @bits(0) u32 n }", "from 1 to 64"),
    ] {
        assert_has(&analyze(text).to_string(), expected);
    }
}

#[test]
fn facts_that_cannot_be_acted_on_are_refused_with_advice() {
    let chain = "class H { @tag u32 tag  @chain(H) void* next }  cmd void f(@in const H* h) {}";
    for (text, expected) in [
        ("cmd void f(u32 n, @length(n) u8* p) {}", "exactly one of `@in`, `@out` and `@inout`"),
        ("cmd void f(@in const void* p) {}", "needs a `@length`"),
        ("cmd void f(@out char* p) {}", "or a `@capacity`"),
        ("cmd u32 f(@out @length(result) u8* p) { return ? }", "also needs a `@capacity`"),
        ("cmd void f(@out u32* n, @out @length(n[0]) u8* p) {}", "known only after the call"),
        ("cmd void f(u32* n, @out @length(n[0]) u8* p) {}", "mark this `@in`, `@out` or"),
        ("u32 N  cmd void f(@length(N) const u8* p) {}", "say it in the body"),
        ("cmd void f(@inert u32 n, @length(n) const u8* p) {}", "what is not recorded"),
        ("cmd void f(@offset @length(2) const u8* p) {}", "give `@offset` a condition"),
        ("class C { @bits(9) u8 n }  cmd void f(C c) {}", "no more than its type has"),
        ("class C { u8 n }  cmd void f(u8 k, @selector(k) C c) {}", "belongs on a `@union`"),
        ("@blocks(n == 0) cmd int f(int n) { return ? }", "can use only `result`"),
        ("@records(\"read\") cmd void f(u64 a, u64 b) {}", "marks a `@synthetic` command"),
        ("cmd void f(@drop u32 n) {}", "only a handle"),
        ("@handle type u32 H  @drop cmd void f(H a, H b) {}", "move `@drop` to the parameter"),
        ("class H { u32 tag }  cmd void f(@chain(H) void* p) {}", "an integer `@tag`"),
        (&format!("{chain}  @link(H, 1) class A {{ u8 a }}"), "must start as `H` does"),
        (
            &format!("{chain}  @link(H, 1) class A : H {{}}  @link(H, 1) class B : H {{}}"),
            "already",
        ),
    ] {
        assert_has(&compile(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn the_examples_in_the_manual_compile() {
    let page = fs::read_to_string("docs/describing-data.md").unwrap();
    let compiled = blocks(&page, "api").map(|text| compile(text).unwrap());
    assert_eq!(compiled.count(), 7);
}

#[test]
fn the_manuals_device_tells_the_recorder_what_it_does() {
    let [page, externs] =
        ["docs/describing-devices.md", "apis/device.api"].map(|it| fs::read_to_string(it).unwrap());
    let text = blocks(&page, "text").next().unwrap().replace("import \"device.api\"", &externs);
    assert_has(&file(&text, "shared/tables.rs"), "records_written: true");
    assert_has(&file(&text, "observer/externs.rs"), "effects.sees_idle(");
}
