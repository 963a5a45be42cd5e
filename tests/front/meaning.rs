//! What accepted text means: grouping, the types of literals, members, documentation and mentions.

use std::path::Path;

use apic::Options;
use apic::model::{Constant, Type};
use apic::source::MemoryFiles;

use crate::support::checked;

#[test]
fn operators_group_as_in_rust() {
    for (ty, expression, expected) in [
        ("s32", "10 - 3 - 2", Constant::Int(5)),
        ("s32", "2 * 3 + 4", Constant::Int(10)),
        ("s32", "24 / 4 % 4", Constant::Int(2)),
        ("s32", "-2 + 3", Constant::Int(1)),
        ("u32", "1 << 2 + 1", Constant::Int(8)),
        ("u32", "1 | 6 ^ 3 & 2", Constant::Int(5)),
        ("u8", "~1 & 7", Constant::Int(6)),
        ("u8", "200 + 100", Constant::Int(44)),
        ("u64", "1 << 40", Constant::Int(1 << 40)),
        ("u32", "0755", Constant::Int(493)),
        ("size", "as!size(18446744073709551615)", Constant::Int(u64::MAX.into())),
        ("bool", "6 & 3 == 2", Constant::Bool(true)),
        ("bool", "!true && false", Constant::Bool(false)),
        ("bool", "!1 == 2", Constant::Bool(true)),
        ("bool", "true || true && false", Constant::Bool(true)),
    ] {
        let api = checked(&format!("{ty} Value = {expression}"));
        let value = api.globals.values().next().unwrap().initial.as_ref().unwrap();
        assert_eq!(api.constant(value), Some(expected), "{expression}");
    }
}

#[test]
fn expressions_have_these_types() {
    for (expression, expected) in [
        ("1", "s32"),
        ("1.5", "f64"),
        ("3000000000", "f64"),
        ("2 * 4 * small", "u8"),
        ("(2) + id", "Id"),
        ("TWO * small", "u8"),
        ("1 << small", "u8"),
        ("1 << 2", "u32"),
        ("wide + (1 << small)", "u64"),
        ("len(bytes)", "s32"),
        ("wide + len(bytes)", "u64"),
        ("fixed[0:1]", "u8[]"),
        ("new!u8[]()", "ref!u8[]"),
        ("make!(ref!u8)(1)", "ref!(u8)[]"),
        ("grid[0]", "f32[5]"),
        ("$Thread", "u64"),
    ] {
        let api = checked(&format!(
            "type u16 Id  define TWO 2
             sub void f(u8 small, u64 wide, Id id, u8[] bytes, const u8* fixed, f32[5][3] grid) {{
               value := {expression}
             }}"
        ));
        let (_, function) = api.subroutines().next().unwrap();
        let ty = function.locals.values().next().unwrap().ty;
        assert_eq!(api.types.spelling(ty), expected, "{expression}");
    }
}

#[test]
fn types_are_interned_by_structure() {
    let api =
        checked("class cell {}  class Cell {}  cell* A  Cell* B  const Cell* C  Cell const* D");
    let types: Vec<_> = api.globals.values().map(|global| global.ty).collect();
    let names: Vec<_> = types.iter().map(|&ty| api.types.name(ty)).collect();
    assert_eq!(names, ["Cellᵖ", "Cellᵖ", "Cellᶜᵖ", "Cellᶜᵖ"]);
    assert_ne!(types[0], types[1]);
    assert_eq!(types[2], types[3]);
    assert_eq!(api.types.iter().filter(|(_, ty)| matches!(ty, Type::Slice(_))).count(), 2);
}

#[test]
fn a_diamond_gives_each_member_once() {
    let api = checked(
        "class D : B, C { u8 d }  class B : A { u8 b }  class C : A { u8 c }  class A { u8 a }
         enum H : F, G { h = 3 }  enum F : E { f = 1 }  enum G : E { g = 2 }  enum E { e = 0 }",
    );
    let fields = &api.classes.values().next().unwrap().fields;
    assert_eq!(fields.iter().map(|field| &*field.decl.name).collect::<String>(), "abcd");
    let entries = &api.enums.values().next().unwrap().entries;
    let entries: Vec<_> = entries.iter().map(|entry| (&*entry.decl.name, entry.value)).collect();
    assert_eq!(entries, [("h", 3), ("f", 1), ("e", 0), ("g", 2)]);
}

#[test]
fn documentation_finds_its_declaration() {
    let api = checked(
        "/// One.\n/// Two.\n@a u8 A
         /// Loses.\nu8 B /// Wins.
         //// A banner.\n// A comment.\nu8 C
         @a /** Between. */\n@b u8 D, /// After the comma.",
    );
    let docs: Vec<_> = api.globals.values().map(|global| &*global.decl.docs).collect();
    assert_eq!(docs, ["One.\nTwo.", "Wins.", "", "After the comma."]);
}

#[test]
fn each_mention_leads_to_its_declaration() {
    let text = "class Box { u8 n }  Box Held  cmd void f(u8 p) { x := p  Held.n = x }";
    let files = MemoryFiles::default().with("a.api", text);
    let options = Options { mentions: true, ..Options::default() };
    let analysis = apic::analyze_files(&files, Path::new("a.api"), &options);
    let links = analysis.mentions.iter().filter_map(|mention| {
        let definition = mention.target.definition(&analysis.api)?;
        Some((analysis.api.sources.text(mention.span), definition.start))
    });
    assert_eq!(
        links.collect::<Vec<_>>(),
        [("Box", 6), ("p", 44), ("Held", 24), ("n", 15), ("x", 49)]
    );
}
